"""From one place of an edit, patterns for `ignore` that would hide it and others of its kind."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from recrawl.detect.wording import wording
from recrawl.exchange.entry import plainly
from recrawl.model.document import EditPlace, Rules
from recrawl.parse.words import TOKEN, UNSPACED, WORD, size

_NUMBER = r"\d+(?:[.,:/-]\d+)*"
_ANCHOR_SIZE = 14  # of the words kept on each side of a place, in letters
_MAX_PHRASE = 200
_LABEL = re.compile(r"[^:：]{2,30}[:：]")
_SENTENCE_REST = r"(?:[^.!?。！？]|\.(?=\S))*[.!?。！？]?"
_DIGITS = re.compile(_NUMBER)
_SPACED_LETTER = re.compile(rf"[^\W{UNSPACED}]")


@dataclass(frozen=True, slots=True)
class Proposal:
    pattern: str
    meaning: str  # in words, for someone who cannot read the pattern


def proposals(place: EditPlace, old_text: str, new_text: str) -> list[Proposal]:
    """The patterns that hide this place of an edit between these texts, the narrowest first."""
    if not (place.removed.strip() or place.added.strip()):
        return []
    before, after = _around(place, old_text, new_text)
    old, new = _joined(before, place.removed, after), _joined(before, place.added, after)
    found: dict[str, Proposal] = {}
    for proposal in _candidates(place, before, after):
        rules = Rules(ignore=(proposal.pattern,))
        if wording(old, rules) == wording(new, rules):
            found.setdefault(proposal.pattern, proposal)
    return list(found.values())


def _candidates(place: EditPlace, before: str, after: str) -> Iterator[Proposal]:
    left, right = _anchor(before, at_end=True), _anchor(after, at_end=False)
    sides = [side for side in (place.removed, place.added) if side]
    shapes = list(dict.fromkeys(map(_shape, sides)))
    is_swap = len(sides) == 2
    phrase = _joined(left, sides[-1], right)
    if is_swap and len(shapes) == 1 and _DIGITS.search(phrase):
        yield Proposal(_bounded(phrase), f"Any figures in “{phrase}”")
    if WORD.search(left) and WORD.search(right):
        reach = max(40, 2 * max(map(len, sides)))
        head, tail = _bounded(left.strip(), end=False), _bounded(right.strip(), start=False)
        yield Proposal(
            f"{head}.{{0,{reach}}}?{tail}",
            f"Whatever stands between “{left.strip()}” and “{right.strip()}”",
        )
    elif WORD.search(left):
        yield Proposal(
            _bounded(left.strip(), end=False) + _SENTENCE_REST,
            f"Whatever follows “{left.strip()}”, to the end of its sentence",
        )
    elif WORD.search(right):
        yield Proposal(
            f"^.*?{_bounded(right.strip(), start=False)}",
            f"Whatever comes before “{right.strip()}” in its paragraph",
        )
    if max(map(len, sides)) <= _MAX_PHRASE and (len(shapes) > 1 or not is_swap):
        quoted = " and ".join(f"“{side}”" for side in sides)
        wherever = "wherever they stand" if is_swap else "wherever it stands"
        longest_first = sorted(sides, key=len, reverse=True)
        yield Proposal("|".join(map(_bounded, longest_first)), f"Just {quoted}, {wherever}")
    paragraph = _joined(before, sides[-1], after)
    label = _LABEL.match(paragraph)
    start = label[0] if label else _anchor(paragraph, at_end=False).strip()
    if WORD.search(start):
        yield Proposal(f"^{_shape(start)}.*", f"Every paragraph that begins “{start}”")


def _around(place: EditPlace, old_text: str, new_text: str) -> tuple[str, str]:
    """What precedes and follows the place in its paragraph.

    Its words may stand elsewhere too, so this takes the spot whose neighbourhood the other text
    lacks, and has with the other side's words.
    """
    words, others = (place.added, place.removed) if place.added else (place.removed, "")
    text, other_text = (new_text, old_text) if place.added else (old_text, new_text)
    best, around = (False, False, False), ("", "")
    for line in (line for line in text.splitlines() if words in line):
        for found in re.finditer(re.escape(words), line):
            before, after = line[: found.start()], line[found.end() :]
            left, right = _anchor(before, at_end=True), _anchor(after, at_end=False)
            near, swapped = _joined(left, words, right), _joined(left, others, right)
            signs = (
                near not in other_text,
                swapped in other_text,
                place.sentence in line or swapped in place.sentence,
            )
            if signs > best:
                best, around = signs, (before, after)
    return around


def _anchor(text: str, *, at_end: bool) -> str:
    """The few whole words at one end of a text, within one sentence."""
    tokens = list(TOKEN.finditer(text))
    kept = ""
    for token in reversed(tokens) if at_end else tokens:
        if size(kept.strip()) >= _ANCHOR_SIZE or token[0] in ".!?。！？":
            break
        kept = text[token.start() :] if at_end else text[: token.end()]
    return kept


def _joined(before: str, words: str, after: str) -> str:
    text = before + words + after
    return " ".join(text.split())


def _shape(text: str) -> str:
    """A pattern for the text with any figures in place of its own."""
    return _NUMBER.join(map(plainly, _DIGITS.split(text)))


def _bounded(text: str, *, start: bool = True, end: bool = True) -> str:
    """`_shape`, kept from matching inside a longer word."""
    head = r"\b" if start and _SPACED_LETTER.match(text[0]) else ""
    tail = r"\b" if end and _SPACED_LETTER.match(text[-1]) else ""
    return head + _shape(text) + tail
