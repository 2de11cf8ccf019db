"""How two texts differ, as sentences with the changed words marked. Pure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from recrawl.detect.align import Hunk, hunks
from recrawl.parse.words import TOKEN, WORD, is_figure, plain, size, tokens

Kind = Literal["same", "removed", "added", "moved", "match"]

_ALIKE = 0.4  # share of words that a paragraph keeps, if it is to count as reworded
_MAX_PAIRINGS = 40_000
_CONTEXT_CHARS = 130
_BRIDGE_CHARS = 4  # between two changed places that read better as one
_SENTENCE_BREAK = re.compile(
    r"""(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|No))(?<!\bMrs)[.!?؟।۔]["'”’»)]*\s+(?![a-z\d])"""
    r"|[。！？][」”）]?\s*"
)


@dataclass(frozen=True, slots=True)
class Piece:
    kind: Kind
    text: str


Excerpt = tuple[Piece, ...]  # a sentence or two, on one line


class Passage(NamedTuple):
    """A paragraph, old and new. One side is empty if it came or went; both agree if it moved."""

    old: str
    new: str


def passages(old: str, new: str, *, ordered: bool = True) -> list[Passage]:
    """The paragraphs that differ. In a listing, which is not `ordered`, a move is no change."""
    before, after = old.splitlines(), new.splitlines()
    if not ordered:
        kept = set(before) & set(after)
        before, after = ([line for line in lines if line not in kept] for lines in (before, after))
    places = [(before[hunk.removed], after[hunk.added]) for hunk in hunks(before, after)]
    moved = {line for gone, _ in places for line in gone}
    moved &= {line for _, come in places for line in come}
    found = []
    for gone, come in places:
        found += [Passage(line, line) for line in come if line in moved]
        went, came = ([line for line in lines if line not in moved] for lines in (gone, come))
        found += _paired(went, came, in_place=ordered)
    # What left a listing matters less than what came.
    return found if ordered else sorted(found, key=lambda passage: not passage.new)


def marked(passage: Passage) -> Excerpt:
    """The whole paragraph, with the words that went and came."""
    old, new = passage
    if old == new or not (old and new):
        return (Piece("moved" if old == new else "added" if new else "removed", old or new),)
    a, b = list(TOKEN.finditer(plain(old))), list(TOKEN.finditer(plain(new)))
    pieces, done = [], 0
    for hunk in _bridged(hunks([token[0] for token in a], [token[0] for token in b]), b):
        (i, j), (k, m) = _extent(a, hunk.removed, old), _extent(b, hunk.added, new)
        before, after = " " * (i < j and old[i - 1 : i] == " " != new[k - 1 : k] and k > 0), ""
        if k == m:  # the words only went: they keep their old distance from their neighbour
            k = m = b[hunk.added.start - 1].end() if hunk.added.start else 0
            before, after = (
                (" " * (old[i - 1] == " "), "") if k else ("", " " * (old[j:][:1] == " "))
            )
        pieces += [Piece("same", new[done:k] + before), Piece("removed", old[i:j])]
        pieces += [Piece("added", new[k:m]), Piece("same", after)]
        done = m
    return _joined([*pieces, Piece("same", new[done:])])


def in_context(pieces: Excerpt) -> list[Excerpt]:
    """The sentences that hold a marked piece, with long unmarked stretches cut short."""
    sentences: list[list[Piece]] = [[]]
    for piece in pieces:
        start = 0
        for end in _SENTENCE_BREAK.finditer(piece.text) if piece.kind == "same" else ():
            sentences[-1].append(Piece("same", piece.text[start : end.end()].rstrip()))
            sentences.append([])
            start = end.end()
        sentences[-1].append(Piece(piece.kind, piece.text[start:]))
    return [
        _trimmed(_joined(sentence))
        for sentence in sentences
        if any(piece.kind != "same" for piece in sentence)
    ]


def excerpts(found: Iterable[Passage]) -> tuple[Excerpt, ...]:
    return tuple(excerpt for passage in found for excerpt in in_context(marked(passage)))


def whole(old: str, new: str) -> tuple[Excerpt, ...]:
    """Every paragraph, changed or not."""
    before, after = old.splitlines(), new.splitlines()
    found, done = list[Excerpt](), 0
    for hunk in hunks(before, after):
        found += [(Piece("same", line),) for line in after[done : hunk.added.start]]
        changed = list(map(marked, _paired(before[hunk.removed], after[hunk.added])))
        found += changed or [(Piece("same", line),) for line in after[hunk.added]]
        done = hunk.added.stop
    return (*found, *((Piece("same", line),) for line in after[done:]))


def shortened(excerpt: Excerpt, chars: int) -> Excerpt:
    return tuple(Piece(piece.kind, clipped(piece.text, chars)) for piece in excerpt)


def changes_a_figure(excerpt: Excerpt) -> bool:
    """A number, in digits or in English words, gave way to another."""
    went, came = (
        [
            token.casefold()
            for piece in excerpt
            if piece.kind == kind
            for token in tokens(piece.text)
            if is_figure(token)
        ]
        for kind in ("removed", "added")
    )
    return bool(went and came and went != came)


def clipped(text: str, chars: int) -> str:
    """The start of the text, ending at a word where there is one."""
    if len(text) <= chars:
        return text
    head = text[:chars]
    return f"{head.rpartition(' ')[0] if ' ' in head[-30:] else head} …"


def _paired(gone: Sequence[str], come: Sequence[str], in_place: bool = True) -> Iterator[Passage]:
    """Each reworded paragraph with its former self, and the rest whole.

    A short line that is replaced `in_place` counts as reworded, though no word of it is left.
    """
    if gone and come and len(gone) != len(come):
        old, new = " ".join(gone), " ".join(come)
        if min(len(gone), len(come)) == 1 and _likeness(_words(old), _words(new)) > 0.9:
            if old != new:  # split or joined, which by itself changes no word
                yield Passage(old, new)
            return
    free = dict(enumerate(map(_words, gone))) if len(gone) * len(come) <= _MAX_PAIRINGS else {}
    former = {}
    for number, line in enumerate(come):
        words = _words(line)
        score, best = max(((_likeness(words, free[n]), -n) for n in free), default=(0.0, 0))
        if score >= _ALIKE or (in_place and len(gone) == len(come) == 1 and size(line) < 80):
            former[number] = -best
            del free[-best]
    taken = set(former.values())
    yield from (Passage(line, "") for number, line in enumerate(gone) if number not in taken)
    yield from (Passage(gone[former[n]] if n in former else "", x) for n, x in enumerate(come))


def _words(text: str) -> set[str]:
    return set(WORD.findall(text.casefold()))


def _likeness(a: set[str], b: set[str]) -> float:
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 0.0


def _bridged(found: list[Hunk], new: list[re.Match[str]]) -> list[Hunk]:
    """Without the "the" or the comma that two unrelated phrases happen to share."""
    joined: list[Hunk] = []
    for hunk in found:
        if joined:
            last = joined[-1]
            between = "".join(token[0] for token in new[last.added.stop : hunk.added.start])
            longest = max(side.stop - side.start for side in (*last, *hunk))
            if size(between) <= _BRIDGE_CHARS and longest > 1:
                joined.pop()
                hunk = Hunk(*(slice(x.start, y.stop) for x, y in zip(last, hunk, strict=True)))
        joined.append(hunk)
    return joined


def _extent(found: list[re.Match[str]], span: slice, text: str) -> tuple[int, int]:
    start = found[span.start].start() if span.start < len(found) else len(text)
    return start, found[span.stop - 1].end() if span.stop > span.start else start


def _joined(pieces: Iterable[Piece]) -> Excerpt:
    kept: list[Piece] = []
    for piece in pieces:
        if kept and kept[-1].kind == piece.kind:
            kept[-1] = Piece(piece.kind, kept[-1].text + piece.text)
        elif piece.text:
            kept.append(piece)
    return tuple(kept)


def _trimmed(sentence: Excerpt) -> Excerpt:
    def cut(number: int, text: str) -> str:
        head, tail = clipped(text, _CONTEXT_CHARS), clipped(text[::-1], _CONTEXT_CHARS)[::-1]
        if number in (0, len(sentence) - 1):
            return head if number else tail
        return head + tail[1:] if len(text) > 2 * _CONTEXT_CHARS else text

    return tuple(
        Piece("same", cut(number, piece.text)) if piece.kind == "same" else piece
        for number, piece in enumerate(sentence)
    )
