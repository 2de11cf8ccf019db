"""What a single block is by its own shape: prose, a pointer, a caption, a cell, a figure."""

import re
from collections.abc import Iterable
from itertools import islice

from recrawl.extraction.blocks import HEADLINE_SIZE, PROSE_SIZE, Block
from recrawl.extraction.furniture import is_named
from recrawl.extraction.stamps import has_date, has_figure, is_live_value, is_stamp, without_dates
from recrawl.parse.words import ends_sentence, size, words_of

ADDRESS = re.compile(r"https?://|www\.")

_LABEL = re.compile(r"[^:：|]{2,45}[:：|]|[»>►▶→➤+]|【.{2,12}】")
_LEAST_POINTER = 16  # letters in its link
_LEAST_POINTER_WORDS = 3
_STRUCTURED = frozenset({"td", "th", "dt", "dd", "pre", "caption"})
_SENTENCE_WORDS = 7  # a line with so many, and no date, is more than a stamp
_CAPTION_DEPTH = 3
_LABELLED_FIGURE = re.compile(r"[^\d:：]{3,60}[:：] ?\d[\d., ]*[%*]*")
_READOUT = re.compile(r"°|\d[.,]\d\d?(?!\d)|\d[a-z]+\d|\d{7}", re.IGNORECASE)  # weather, rates, ids


def total_size(blocks: Iterable[Block]) -> int:
    return sum(block.size for block in blocks)


def is_pointer(block: Block) -> bool:
    """A line such as "Read more: <another story>"."""
    if block.linked_size < _LEAST_POINTER or block.box.tag in ("li", "dt", "td"):
        return False
    label = _LABEL.match(block.text)
    if not label or block.size - block.linked_size > size(label[0]) + 2:
        return False
    target = block.text[label.end() :]
    return len(words_of(target)) >= _LEAST_POINTER_WORDS and not ADDRESS.search(target)


def is_prose(block: Block) -> bool:
    if block.size < HEADLINE_SIZE or block.is_link or is_pointer(block):
        return False
    if block.size >= PROSE_SIZE:
        return not is_stamp(block.text) and not is_live_value(block.text)
    return ends_sentence(block.text)


def is_caption(block: Block) -> bool:
    boxes = islice(block.box.outwards(), _CAPTION_DEPTH)
    return any(box.tag == "figcaption" or is_named(box.classes, "caption") for box in boxes)


def is_entry(block: Block) -> bool:
    """An item of a plain list."""
    return block.box.tag == "li" and not block.box.has_classes


def is_structured(block: Block) -> bool:
    """A cell, a term or preformatted text."""
    box = block.box
    return box.tag in _STRUCTURED or bool(box.parent and box.parent.tag in _STRUCTURED)


def may_be_dateline(block: Block) -> bool:
    """Shaped like a date or a counter in any language, and not a cell or a heading."""
    if not is_stamp(block.text) or is_structured(block) or block.box.heading:
        return False
    return has_date(block.text) or len(block.text.split()) < _SENTENCE_WORDS


def is_count(block: Block) -> bool:
    """A line with a whole number that is no date, clock, counter of readers or instrument."""
    text = block.text
    return (
        has_figure(text)
        and not block.is_link
        and not _READOUT.search(text)
        and has_figure(without_dates(text))
        and not is_live_value(text)
    )


def is_labelled_figure(block: Block) -> bool:
    """A line such as "Confirmed cases: 178"."""
    return bool(_LABELLED_FIGURE.fullmatch(block.text)) and is_count(block)
