"""Find a page's headline, and tell it from the name of the site."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from urllib.parse import urlsplit

from rapidfuzz import fuzz

from recrawl.extraction.blocks import HEADLINE_SIZE, PROSE_SIZE, Block, Box
from recrawl.extraction.furniture import Use, is_named
from recrawl.extraction.metadata import Metadata
from recrawl.parse.words import size

FRONT_PAGE = re.compile(r"/|\w+://[^/]+/?")

_SEPARATOR = re.compile(r"(\s+(?:[-–—·•»«/~]|::)\s+|\s*[|｜]\s*)")
_MAX_LENGTH = 300
_MAX_CANDIDATES = 300
_MAX_BLOCKS = 10
_LEAST_HEADLINE = 12  # letters
_ALIKE = 0.65  # the likeness from which a heading is the declared title
_H1_BONUS, _HEADING_BONUS = 0.35, 0.15


@dataclass(frozen=True, slots=True)
class Headline:
    text: str
    box: Box | None = None  # absent when only the page's metadata gives one

    @property
    def position(self) -> int:
        """The index of its first block, or -1."""
        return self.box.start if self.box else -1

    def holds(self, index: int) -> bool:
        return bool(self.box and self.box.holds(index))


def find_headline(blocks: list[Block], metadata: Metadata, url: str) -> Headline:
    """The headline that a reader sees.

    That is the first <h1>, or the heading most like the declared title. Where that heading is
    hidden, or names the site or a section, it is the heading that opens the story below it.
    """
    titles = [_without_site_name(t[:_MAX_LENGTH], metadata.site_name, url) for t in metadata.titles]
    boxes = dict.fromkeys(block.box.heading for block in blocks if block.box.heading)
    candidates = sorted(boxes, key=lambda box: box.tag != "h1")[:_MAX_CANDIDATES]
    headings = filter(None, (_heading_in(box, blocks) for box in candidates))
    best, best_score = Headline(titles[0] if titles else ""), 0.0
    for heading in headings:
        is_h1 = bool(heading.box and heading.box.tag == "h1")
        if not is_h1 and best_score >= 1 + _HEADING_BONUS:
            break  # no lesser heading can score more
        is_site_name = is_h1 and _is_site_name(heading.text, metadata.site_name, url)
        if (score := _score(heading, blocks, titles, is_site_name)) > best_score:
            best, best_score = heading, score
    if not best.box:
        has_logo = any(box.tag == "h1" for box in candidates)
        return (has_logo and _story_heading(blocks, -1)) or best
    below = _story_heading(blocks, best.box.end - 1)
    is_site_name = _is_site_name(best.text, metadata.site_name, url)
    if below and (is_site_name or _gives_way(best, below, blocks, titles)):
        return below
    return best


def _heading_in(box: Box, blocks: list[Block]) -> Headline | None:
    if box.end - box.start > _MAX_BLOCKS:
        return None
    text = " ".join(block.text for block in blocks[box.start : box.end])
    return Headline(text, box) if len(text) <= _MAX_LENGTH else None


def _score(heading: Headline, blocks: list[Block], titles: list[str], is_site_name: bool) -> float:
    box = heading.box
    assert box
    likeness = _best_likeness(heading.text, titles)
    if box.tag == "h1" and not _is_link(box, blocks) and not is_site_name:
        # Capped, so that of two copies of the headline the first stays chosen when reworded.
        return 1 + min(likeness, _ALIKE) - (box.use_beside(-1) >= Use.CHROME) / 2
    return (
        likeness + (_H1_BONUS if box.tag == "h1" else _HEADING_BONUS) if likeness >= _ALIKE else 0
    )


def _story_heading(blocks: list[Block], after: int) -> Headline | None:
    """The highest heading above the next prose, if no other heading on the page is set like it."""
    later = (block for block in blocks[after + 1 :] if not block.box.is_declared_beside(after))
    above = []
    for block in later:
        if block.size >= PROSE_SIZE and not block.is_link and not block.box.heading:
            break
        if block.box.heading and not block.is_link and block.size >= _LEAST_HEADLINE:
            above.append(block.box.heading)
    else:
        return None
    box = min(reversed(above), key=lambda heading: heading.tag, default=None)
    others = (block.box.heading for block in blocks if block.box.heading not in (None, box))
    if not box or any(other and other.style == box.style for other in others):
        return None
    return _heading_in(box, blocks)


def _gives_way(first: Headline, below: Headline, blocks: list[Block], titles: list[str]) -> bool:
    """Whether `first` is hidden, a logo, a breadcrumb or the name of a section."""
    assert first.box and below.box
    names = [box.classes for box in islice(first.box.outwards(), 2)]
    if FRONT_PAGE.fullmatch(blocks[first.position].href):
        return True
    if is_named(names[0], "hidden") or any(is_named(name, "logo") for name in names):
        return True
    is_in_menu = first.box.use_beside(below.position) is Use.CHROME
    if is_in_menu and _best_likeness(below.text, [first.text, *titles]):
        return True
    if size(first.text) >= HEADLINE_SIZE or size(below.text) < HEADLINE_SIZE:
        return False
    is_titled = _best_likeness(below.text, titles) > _best_likeness(first.text, titles)
    articles = (box for box in below.box.outwards() if box.tag == "article")
    return is_titled or any(not box.holds(first.position) for box in articles)


def _is_link(box: Box, blocks: list[Block]) -> bool:
    return all(block.is_link for block in blocks[box.start : box.end])


def _best_likeness(heading: str, titles: list[str]) -> float:
    return max((_likeness(heading, title) for title in titles), default=0.0)


def title_parts(title: str) -> list[str]:
    """The parts of "Headline | Section | Site"."""
    return _SEPARATOR.split(title)[::2]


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
    letters, names = _letters(text), _names_of_site(site_name, url)
    return bool(letters) and not names.isdisjoint({letters, letters.removeprefix("the")})


@lru_cache(maxsize=1)  # every heading of a page is compared with them
def _names_of_site(site_name: str, url: str) -> set[str]:
    host = urlsplit(url).hostname or ""
    return set(map(_letters, (site_name, host.removeprefix("www."), *host.split(".")[:-1])))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _likeness(heading: str, title: str) -> float:
    """From 0 to 1. A title often adds a kicker or a section after the heading's words."""
    heading, title = heading.casefold(), title.casefold()
    first = _SEPARATOR.split(title)[0]
    score = max(fuzz.ratio(heading, title), 0.95 * fuzz.ratio(heading, first)) / 100
    return score if score >= 0.5 else 0.0
