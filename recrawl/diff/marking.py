"""Mark the words that went and came in a paragraph, and cut it into the sentences that changed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from recrawl.diff.align import Hunk, hunks
from recrawl.diff.passages import Passage, pair_paragraphs
from recrawl.parse.words import TOKEN, is_figure, plain, size, tokens

_CONTEXT_CHARS = 130  # kept on each side of a change
_WHOLE_SENTENCE_CHARS = 400  # a place keeps the whole of a sentence this short
_BRIDGE_CHARS = 4  # between two changed places that read better as one
_SENTENCE_BREAK = re.compile(
    r"""(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|No))(?<!\bMrs)[.!?؟।۔]["'”’»)]*\s+(?![a-z\d])"""
    r"|[。！？][」”）]?\s*"
)


@dataclass(frozen=True, slots=True)
class Piece:
    """A stretch of text and what became of it. A `match` is what a search for words found."""

    kind: Literal["same", "removed", "added", "moved", "match"]
    text: str


Excerpt = tuple[Piece, ...]  # a sentence or two, on one line


class Place(NamedTuple):
    """One spot in a text where words went, came or both."""

    removed: str
    added: str
    sentence: str  # as it reads afterwards, cut short if long; one that went whole, as it read
    start: int  # of `added` in `sentence`


def marked(passage: Passage) -> Excerpt:
    """The whole paragraph, with the words that went and came."""
    old, new = passage
    if old == new or not (old and new):
        return (Piece("moved" if old == new else "added" if new else "removed", old or new),)
    a, b = list(TOKEN.finditer(plain(old))), list(TOKEN.finditer(plain(new)))
    pieces, done = [], 0
    for hunk in _bridged(tokens(old), tokens(new)):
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


def sentences(pieces: Excerpt) -> list[Excerpt]:
    """The sentences that hold a marked piece."""
    found: list[list[Piece]] = [[]]
    for piece in pieces:
        start = 0
        for end in _SENTENCE_BREAK.finditer(piece.text) if piece.kind == "same" else ():
            found[-1].append(Piece("same", piece.text[start : end.end()].rstrip()))
            found.append([])
            start = end.end()
        found[-1].append(Piece(piece.kind, piece.text[start:]))
    return [_joined(each) for each in found if any(piece.kind != "same" for piece in each)]


def in_context(pieces: Excerpt) -> list[Excerpt]:
    """The sentences that hold a marked piece, with long unmarked stretches cut short."""
    return list(map(_trimmed, sentences(pieces)))


def places(sentence: Excerpt) -> Iterator[Place]:
    """The places of one of `sentences`. A moved paragraph is one, both removed and added."""
    text, start = without("removed", sentence) or without("added", sentence), 0
    for is_same, group in groupby(sentence, lambda piece: piece.kind == "same"):
        pieces = tuple(group)
        removed, added = without("added", pieces), without("removed", pieces)
        if not is_same:
            reach = len(text) if len(text) <= _WHOLE_SENTENCE_CHARS else _CONTEXT_CHARS
            before = text[max(0, start - reach) : start]
            context = before + text[start : start + len(added or removed) + reach]
            at = len(" ".join(f"{before}|".split())) - 1
            yield Place(removed, added, " ".join(context.split()), at)
        start += len(added)


def remarked(found: Sequence[Place]) -> Iterator[tuple[int, Excerpt]]:
    """The marked sentences that these `places` came from, each with the index of its first."""
    first, pieces, done = 0, list[Piece](), 0
    for index, (removed, added, sentence, start) in enumerate(found):
        if sentence == " ".join(removed.split()) and added in ("", removed):
            pieces, done = [Piece("moved" if added else "removed", sentence)], len(sentence)
        else:
            pieces += [Piece("same", sentence.ljust(start)[done:start]), Piece("removed", removed)]
            pieces.append(Piece("added", added := " ".join(added.split())))
            done = start + len(added)
            # Where words only went, one of the two spaces around them has gone too.
            is_spaced = sentence[start - 1 : start] == " " if start else size(removed[-1:]) == 1
            pieces.append(Piece("same", " " * (not added and is_spaced and done < len(sentence))))
        following = found[index + 1] if index + 1 < len(found) else None
        if not following or following.sentence != sentence or following.start <= start:
            yield first, _joined([*pieces, Piece("same", sentence[done:])])
            first, pieces, done = index + 1, [], 0


def excerpts(found: Iterable[Passage]) -> tuple[Excerpt, ...]:
    """The changed sentences of these paragraphs, as they are shown."""
    return tuple(excerpt for passage in found for excerpt in in_context(marked(passage)))


def whole(old: str, new: str) -> tuple[Excerpt, ...]:
    """Every paragraph, changed or not."""
    before, after = old.splitlines(), new.splitlines()
    found, done = list[Excerpt](), 0
    for hunk in hunks(before, after):
        found += [(Piece("same", line),) for line in after[done : hunk.added.start]]
        changed = list(map(marked, pair_paragraphs(before[hunk.removed], after[hunk.added])))
        found += changed or [(Piece("same", line),) for line in after[hunk.added]]
        done = hunk.added.stop
    return (*found, *((Piece("same", line),) for line in after[done:]))


def each_side(old: str, new: str) -> tuple[list[Excerpt], list[Excerpt]]:
    """The lines of each text, to the letter, with what went or what came marked."""
    before, after = (text.split("\n") if text else [] for text in (old, new))
    left, right = ([_joined([Piece("same", line)]) for line in lines] for lines in (before, after))
    for hunk in hunks(before, after):
        went, came = "\n".join(before[hunk.removed]), "\n".join(after[hunk.added])
        changed = _bridged(tokens(went), tokens(came))
        if went:
            left[hunk.removed] = _lines(went, (each.removed for each in changed), "removed")
        if came:
            right[hunk.added] = _lines(came, (each.added for each in changed), "added")
    return left, right


def shortened(excerpt: Excerpt, chars: int) -> Excerpt:
    return tuple(Piece(piece.kind, clipped(piece.text, chars)) for piece in excerpt)


def changes_a_figure(sentence: Excerpt) -> bool:
    """A number, its sign or its currency gave way to another. One that only came did not."""
    changed = [piece for piece in sentence if piece.kind != "same"]
    went, came = (
        [
            token
            for piece in changed
            if piece.kind == kind
            for token in _folded(piece.text)
            if is_figure(token)
        ]
        for kind in ("removed", "added")
    )
    if went != came or not went:
        return bool(went and came)
    # The same figures went and came. They changed places if all the other words stayed in theirs.
    old, new = (_folded(without(kind, sentence)) for kind in ("added", "removed"))
    differing = [
        token for pair in zip(old, new, strict=False) if pair[0] != pair[1] for token in pair
    ]
    return bool(differing) and all(map(is_figure, differing))


def clipped(text: str, chars: int) -> str:
    """The start of the text, ending at a word where there is one."""
    if len(text) <= chars:
        return text
    head = text[:chars]
    return f"{head.rpartition(' ')[0] if ' ' in head[-30:] else head} …"


def without(kind: str, pieces: Excerpt) -> str:
    """The old text is that without the `added` pieces, and the new that without the `removed`."""
    return "".join(piece.text for piece in pieces if piece.kind != kind)


def _folded(text: str) -> list[str]:
    return tokens(text.casefold())


def _bridged(old: list[str], new: list[str]) -> list[Hunk]:
    """Where the tokens differ, passing over a "the" that two unrelated phrases happen to share."""
    joined: list[Hunk] = []
    for hunk in hunks(old, new):
        if joined:
            last = joined[-1]
            between = new[last.added.stop : hunk.added.start]
            longest = max(side.stop - side.start for side in (*last, *hunk))
            is_slight = size("".join(between)) <= _BRIDGE_CHARS and not any(map(is_figure, between))
            if is_slight and longest > 1:
                joined.pop()
                hunk = Hunk(*(slice(x.start, y.stop) for x, y in zip(last, hunk, strict=True)))
        joined.append(hunk)
    return joined


def _extent(found: list[re.Match[str]], span: slice, text: str) -> tuple[int, int]:
    start = found[span.start].start() if span.start < len(found) else len(text)
    return start, found[span.stop - 1].end() if span.stop > span.start else start


def _lines(text: str, spans: Iterable[slice], kind: Literal["removed", "added"]) -> list[Excerpt]:
    """The lines of a text, with these spans of its tokens marked."""
    found = list(TOKEN.finditer(plain(text)))
    extents = (_extent(found, span, text) for span in spans if span.stop > span.start)
    edges = [0, *(edge for extent in extents for edge in extent), len(text)]
    lines: list[list[Piece]] = [[]]
    for number, (start, end) in enumerate(pairwise(edges)):
        parts = [Piece(kind if number % 2 else "same", x) for x in text[start:end].split("\n")]
        lines[-1].append(parts[0])
        lines += ([part] for part in parts[1:])
    return list(map(_joined, lines))


def _joined(pieces: Iterable[Piece]) -> Excerpt:
    runs = groupby((piece for piece in pieces if piece.text), lambda piece: piece.kind)
    return tuple(Piece(kind, "".join(piece.text for piece in run)) for kind, run in runs)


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
