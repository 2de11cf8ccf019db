"""Find a page's headline, and tell it from the name of the site."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from rapidfuzz import fuzz

from recrawl.extraction.blocks import Block, Box
from recrawl.extraction.furniture import Purpose
from recrawl.extraction.metadata import Metadata

_SEPARATOR = re.compile(r"(\s+(?:[-–—·•»«/~]|::)\s+|\s*[|｜]\s*)")
_MAX_LENGTH = 300
_MAX_CANDIDATES = 300


@dataclass(frozen=True, slots=True)
class Headline:
    text: str
    box: Box | None = None  # absent when only the page's metadata gives one


def find_headline(blocks: list[Block], metadata: Metadata, url: str) -> Headline:
    """The heading most like the declared title, else the first <h1>, else that title."""
    titles = [_without_site_name(t[:_MAX_LENGTH], metadata.site_name, url) for t in metadata.titles]
    boxes = dict.fromkeys(block.box.heading for block in blocks if block.box.heading)
    candidates = sorted(boxes, key=lambda box: box.tag != "h1")[:_MAX_CANDIDATES]
    best, best_score = Headline(titles[0] if titles else ""), 0.0
    for box in candidates:
        members = blocks[box.start : box.end]
        text = " ".join(block.text for block in members[:10])
        if len(members) > 10 or len(text) > _MAX_LENGTH:
            continue
        likeness = max((_likeness(text, title) for title in titles), default=0.0)
        is_link = all(block.is_link for block in members)
        if box.tag == "h1" and not is_link and not _is_site_name(text, metadata.site_name, url):
            # Capped, so that of two copies of the headline the first stays chosen when reworded.
            score = 1 + min(likeness, 0.7) - (box.purpose_beside(-1) is Purpose.CHROME) / 2
        else:
            score = likeness + (0.35 if box.tag == "h1" else 0.15) if likeness >= 0.65 else 0
        if score > best_score:
            best, best_score = Headline(text, box), score
    return best


def title_ends(title: str) -> tuple[str, ...]:
    """The first and last part of "Headline | Section | Site", of which one may name the site."""
    parts = _SEPARATOR.split(title)
    return (parts[0], parts[-1]) if len(parts) > 1 else ()


def without_end(title: str, end: str) -> str:
    parts = _SEPARATOR.split(title)
    return "".join(parts[:-2] if parts[-1] == end else parts[2:]) or title


def _without_site_name(title: str, site_name: str, url: str) -> str:
    ends = title_ends(title)
    for end in reversed(ends):
        if _is_site_name(end, site_name, url):
            return without_end(title, end)
    # A bar, unlike a dash, is hardly ever a headline's own punctuation.
    if ends and re.search(rf"[|｜]\s*{re.escape(ends[1])}$", title):
        return without_end(title, ends[1])
    return title


def _is_site_name(text: str, site_name: str, url: str) -> bool:
    letters, host = _letters(text), urlsplit(url).hostname or ""
    names = {
        _letters(name) for name in (site_name, host.removeprefix("www."), *host.split(".")[:-1])
    }
    return bool(letters) and not names.isdisjoint({letters, letters.removeprefix("the")})


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _likeness(heading: str, title: str) -> float:
    """From 0 to 1. A title often adds a kicker or a section after the heading's words."""
    heading, title = heading.casefold(), title.casefold()
    first = _SEPARATOR.split(title)[0]
    score = max(fuzz.ratio(heading, title), 0.95 * fuzz.ratio(heading, first)) / 100
    return score if score >= 0.5 else 0.0
