"""The byline and the publication date that a story shows to its readers."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from recrawl.extraction.blocks import Block
from recrawl.extraction.details.values import SHOWN, UNLABELLED, DetailValue
from recrawl.extraction.furniture import Use
from recrawl.extraction.lexicon import pattern
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.stamps import CLOCK, has_date
from recrawl.model.document import DetailName
from recrawl.parse.dates import parse_date
from recrawl.parse.words import tidy

_ABOVE = 3  # blocks above the headline in which the credits may stand
_BELOW = 15  # and below it
_MAX_LINE = 160  # letters
_MAX_NAME_WORDS = 12
_NAMING_BOXES = 2  # a block's own, and the one around it


def shown_credits(page: HtmlPage, content: set[int], opening: int) -> list[DetailValue]:
    """The first byline and date between the headline and `opening`, the story's first block.

    A line in `content` is left out: a change to it is an edit.
    """
    headline = page.headline.position
    top = headline if 0 <= headline < opening else opening
    near = [
        block
        for block in page.blocks[max(0, top - _ABOVE) : min(opening, top + _BELOW)]
        if block.index not in content and block.index not in page.cards
        if len(block.text) <= _MAX_LINE and block.box.use_beside(top) <= Use.STAMP
    ]
    near.sort(key=lambda block: block.index < top)
    return [*islice(_bylines(near), 1), *islice(_dates(near), 1)]


def _bylines(blocks: list[Block]) -> Iterator[DetailValue]:
    for block in blocks:
        lead_in, is_named = _lead_in().match(block.text), _is_named_byline(block)
        if lead_in or is_named:
            names = _names_in(block.text[lead_in.end() if lead_in else 0 :])
            is_name = (lead_in and is_named) or not names[:1].islower()  # "By staff", "By the way"
            if names and is_name and len(names.split()) <= _MAX_NAME_WORDS:
                yield DetailValue(DetailName.BYLINE, SHOWN, names)


@cache
def _lead_in() -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern('details', 'by').pattern})(?::\s*|\s+|$)", re.IGNORECASE)


def _is_named_byline(block: Block) -> bool:
    names = [box.classes or "" for box in islice(block.box.outwards(), _NAMING_BOXES)]
    if (element := block.box.element) is not None:
        for child in (element, *element.iterchildren("a", "span")):
            names += [child.get(name, "") for name in ("class", "rel", "itemprop")]
    return bool(pattern("details", "byline_name").search(" ".join(names)))


def _names_in(text: str) -> str:
    """The text up to where its dates, clocks and counters begin."""
    endings = (
        *(pattern("details", "after_names"), CLOCK),
        *(pattern("stamps", "date"), pattern("stamps", "label")),
    )
    starts = [found.start() for ending in endings if (found := ending.search(text))]
    starts += [found.start() for found in _whole_words("day_name").finditer(text)]
    return text[: min(starts, default=len(text))].strip(" ,;:-")


@cache
def _whole_words(name: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern('stamps', name).pattern})\b", re.IGNORECASE)


def _dates(blocks: list[Block]) -> Iterator[DetailValue]:
    """The dates that are not called those of an update, with the labelled ones first."""
    found = []
    for block in blocks:
        update = _whole_words("updated").search(block.text)
        text = block.text[: update.start()] if update else block.text
        if has_date(text) and (spelt := _date_in(block, text)):
            place = SHOWN if pattern("details", "published").search(text) else UNLABELLED
            found.append(DetailValue(DetailName.PUBLISHED, place, spelt))
    return iter(sorted(found, key=lambda value: value.place == UNLABELLED))


def _date_in(block: Block, text: str) -> str:
    element = block.box.element
    times = () if element is None else element.iter("time")
    stated = [time.get("datetime", "") for time in times if tidy(time.text_content()) in text]
    start = pattern("stamps", "date").search(text)
    written = re.split("[|·•(]", text[start.start() :])[0].strip(" ,;-") if start else ""
    return next((each for each in (*stated[:1], written) if each and parse_date(each)), "")
