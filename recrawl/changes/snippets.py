"""The few words of a text that show why it matches a query."""

from typing import NamedTuple

from recrawl.changes.terms import Phrase, spaced
from recrawl.parse.words import TOKEN

_BEFORE_CHARS = 70
_SNIPPET_CHARS = 220
_MAX_LINES_TRIED = 20

Match = tuple[int, int]  # the start and the end of a match, in characters


class Snippet(NamedTuple):
    text: str
    matches: tuple[Match, ...]


def snippet_of(title: str, text: str, phrases: tuple[Phrase, ...]) -> Snippet:
    """From the line that has most of the phrases. The headline is the last choice among equals."""
    best, most, tried = text.partition("\n")[0] or title, 0, 0
    for line in (*text.split("\n"), title):
        words = spaced(line).split()
        found = sum(bool(phrase.starts_in(words)) for phrase in phrases)
        if found > most:
            best, most = line, found
        tried += bool(found)
        if most == len(phrases) or tried == _MAX_LINES_TRIED:
            break
    return _around(best, _matches(best, phrases))


def _matches(line: str, phrases: tuple[Phrase, ...]) -> list[Match]:
    """Where the phrases stand in the line as it is written. Marks that overlap are joined."""
    placed = [(word, t.span()) for t in TOKEN.finditer(line) for word in spaced(t[0]).split()]
    words = [word for word, _ in placed]
    found = (
        (placed[at][1][0], placed[at + len(phrase.words) - 1][1][1])
        for phrase in phrases
        for at in phrase.starts_in(words)
    )
    matches: list[Match] = []
    for start, end in sorted(found):
        if matches and start <= matches[-1][1]:
            matches[-1] = (matches[-1][0], max(end, matches[-1][1]))
        else:
            matches.append((start, end))
    return matches


def _around(line: str, matches: list[Match]) -> Snippet:
    """The part of the line round its first mark, cut between words where it has spaces."""
    first, first_end = matches[0] if matches else (0, 0)
    start = max(0, min(first - _BEFORE_CHARS, len(line) - _SNIPPET_CHARS))
    if start and (space := line.find(" ", start, first)) >= 0:
        start = space + 1
    end = max(start + _SNIPPET_CHARS, first_end)
    if end < len(line) and (space := line.rfind(" ", first_end, end)) >= 0:
        end = space
    lead, trail = "…" * (start > 0), "…" * (end < len(line))
    shift = len(lead) - start
    shown = tuple((a + shift, min(b, end) + shift) for a, b in matches if a < end)
    return Snippet(lead + line[start:end] + trail, shown)
