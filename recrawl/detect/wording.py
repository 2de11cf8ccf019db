"""Whether two texts read the same, or one is a rewording of the other."""

from collections.abc import Iterable

from rapidfuzz.distance import Indel

from recrawl.extraction.reading import Line
from recrawl.extraction.rules import without_ignored
from recrawl.model.document import Rules
from recrawl.parse.words import tokens

_MAX_COMPARED = 10_000  # letters
_MOST_CHANGED = 0.4  # of the words of both texts
_ONE_WORD = 2  # one taken out and one put in


def text_of(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)


def wording(text: str, rules: Rules) -> list[str]:
    """The words and marks that count, given what the user ignores."""
    if rules.ignore:
        text = "\n".join(without_ignored(line, rules.ignore) for line in text.splitlines())
    return tokens(text)


def is_rewording(old: str, new: str, most_changed: float = _MOST_CHANGED) -> bool:
    a, b = tokens(old[:_MAX_COMPARED]), tokens(new[:_MAX_COMPARED])
    return Indel.distance(a, b) <= max(_ONE_WORD, most_changed * (len(a) + len(b)))
