"""Where a text mentions a word or a pattern of a watch rule."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate

from recrawl.changes.terms import BY_ITSELF, folded
from recrawl.config.patterns import Pattern, compile_regex
from recrawl.diff.marking import Excerpt, Piece
from recrawl.parse.words import plain, tidy

_SPACED_LETTER = rf"[^\W{BY_ITSELF}]"  # of a script in which spaces show where a word ends
_folded = lru_cache(maxsize=8)(folded)  # each word of each rule is sought in the same two texts


@dataclass(frozen=True, slots=True)
class Sought:
    """A word, which is found as search finds it, or a regular expression, which is taken as typed.

    Its methods raise TooSlow.
    """

    pattern: Pattern
    word: str | None = None

    def mentions(self, lines: Sequence[str]) -> Counter[str]:
        """How often each term occurs. What a regular expression matches is its own term."""
        if self.word:
            return +Counter({self.word: len(self.pattern.matches(_folded("\n".join(lines))))})
        return Counter(found[0] for line in lines for found in self.pattern.matches(plain(line)))

    def spans(self, line: str) -> list[tuple[int, int]]:
        """The start and the end of each mention, in the line as it is written."""
        text = _folded(line) if self.word else plain(line)
        found = [match.span() for match in self.pattern.matches(text)]
        return _unfolded(found, line) if found and self.word and not line.isascii() else found


@cache
def sought(words: tuple[str, ...], expressions: tuple[str, ...]) -> list[Sought]:
    return [
        *(Sought(_word_pattern(word), word) for word in words),
        *(Sought(compile_regex(expression)) for expression in expressions),
    ]


def highlighted(text: str, spans: Iterable[tuple[int, int]]) -> Excerpt:
    """The text with each of these spans marked as a match."""
    pieces, done = [], 0
    for start, end in spans:
        pieces += [Piece("same", text[done:start]), Piece("match", text[start:end])]
        done = end
    return (*pieces, Piece("same", text[done:]))


def _word_pattern(word: str) -> Pattern:
    """Whole words, with `*` for any letters."""
    typed = folded(tidy(word)).strip()
    text = typed if typed.strip("* ") else word  # folding may leave nothing, which is everywhere
    body = r"\w*".join(map(re.escape, text.split("*")))
    start, end = (bool(re.match(_SPACED_LETTER, edge)) for edge in (text[0], text[-1]))
    before, after = f"(?<!{_SPACED_LETTER})" * start, f"(?!{_SPACED_LETTER})" * end
    return compile_regex(before + body + after, word)


def _unfolded(spans: list[tuple[int, int]], line: str) -> list[tuple[int, int]]:
    """Spans of the folded line as spans of the line itself, each of whole characters."""
    import regex

    characters = regex.findall(r"\X", line)  # each with its accents
    written = [0, *accumulate(map(len, characters))]
    bare = [0, *accumulate(len(folded(character)) for character in characters)]
    found, done = [], 0
    for start, end in spans:
        first = max(done, bisect_right(bare, start) - 1)
        done = min(bisect_left(bare, end), len(characters))
        found.append((written[first], written[done]))
    return found
