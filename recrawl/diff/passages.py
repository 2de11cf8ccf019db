"""Find the paragraphs that differ between two texts, and pair each with its former self."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from recrawl.diff.align import hunks
from recrawl.parse.words import is_figure, size, tokens, words_of

REWORDED = 0.4  # the share of its words that a paragraph keeps, if it is to count as reworded
_REWORDED_ITEM = 0.75  # higher, since the separate items of a listing often share words
_SHORT_CHARS = 80  # a shorter line may be a cell of a table
_MAX_PAIRINGS = 40_000  # beyond this many, a line is compared only with those near its position


class Passage(NamedTuple):
    """A paragraph, old and new. One side is empty if it came or went; both agree if it moved."""

    old: str
    new: str


def changed_passages(old: str, new: str, *, ordered: bool = True) -> list[Passage]:
    """The paragraphs that differ. In a listing, which is not `ordered`, a move is no change."""
    before, after = (list(filter(None, text.splitlines())) for text in (old, new))
    if not ordered:
        kept = set(before) & set(after)
        gone, come = ([line for line in lines if line not in kept] for lines in (before, after))
        return pair_items(gone, come)
    changes = [(before[hunk.removed], after[hunk.added]) for hunk in hunks(before, after)]
    movable = [change for change in changes if not _is_cell_for_cell(*change)]
    leaving = Counter(line for gone, _ in movable for line in gone)
    leaving &= Counter(line for _, come in movable for line in come)
    arriving, found = leaving.copy(), list[Passage]()
    for gone, come in changes:
        if not _is_cell_for_cell(gone, come):
            (_, gone), (moved, come) = _take(leaving, gone), _take(arriving, come)
            found += (Passage(line, line) for line in moved)
        found += pair_paragraphs(gone, come)
    return found


def reported_passages(found: list[Passage], words: str, *, is_html: bool) -> list[Passage]:
    """Those passages of two stored versions whose changed words are among these, the reported ones.

    That leaves out a clock or a teaser that moved along with the real change.
    """
    reported = set(tokens(words))
    changed = [(each, set(tokens(each.old)) ^ set(tokens(each.new))) for each in found]
    if is_html:
        return [each for each, own in changed if 2 * len(own & reported) >= len(own)]
    # In a file, the restless stamps of a row may outnumber what really changed in it.
    return [each for each, own in changed if own & reported] or found


def pair_items(
    gone: Sequence[str], come: Sequence[str], least: float = _REWORDED_ITEM
) -> list[Passage]:
    """Pair the items that left a listing with those that came. What only left is told last."""
    found = _with_the_rest(gone, come, _likest(gone, come, least))
    return sorted(found, key=lambda passage: not passage.new)


def pair_paragraphs(gone: Sequence[str], come: Sequence[str]) -> list[Passage]:
    """Pair a run of paragraphs with the run that took its place."""
    former = _likest(gone, come, REWORDED)
    if len(gone) == len(come):
        free = set(range(len(come))).difference(former, former.values())
        former |= {n: n for n in free if _is_new_value(gone[n], come[n])}
    found = _with_the_rest(gone, come, former)
    # Where lines were split, joined or wrapped anew, the run read as one shows far less change.
    if gone and come and len(found) > 1:
        run = Passage(" ".join(gone), " ".join(come))
        if 2 * _tokens_changed(run) < sum(map(_tokens_changed, found)):
            return [run] if run.old != run.new else []
    return found


def _is_new_value(old: str, new: str) -> bool:
    """A short line or a row of figures is reworded in its place, however few words it keeps."""
    before, after = ([word for word in words_of(x) if not is_figure(word)] for x in (old, new))
    return size(new) < _SHORT_CHARS or before == after


def _is_cell_for_cell(gone: Sequence[str], come: Sequence[str]) -> bool:
    """Short lines were replaced one for one: two cells that swap values have not moved."""
    return len(gone) == len(come) and all(size(line) < _SHORT_CHARS for line in (*gone, *come))


def _take(wanted: Counter[str], lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """The lines that `wanted` still has a count for, which is used up, and the other lines."""
    taken, others = list[str](), list[str]()
    for line in lines:
        (taken if wanted[line] > 0 else others).append(line)
        wanted[line] -= 1
    return taken, others


def _likest(gone: Sequence[str], come: Sequence[str], least: float) -> dict[int, int]:
    """For each reworded line of `come`, its index in `gone`. The closest pairs are made first."""
    if not (gone and come):
        return {}
    old, new = ([set(words_of(line)) for line in lines] for lines in (gone, come))
    reach, candidates = max(2, _MAX_PAIRINGS // len(new)), []
    for n, words in enumerate(new):
        level = n * len(old) // len(new)
        for k in range(max(0, level - reach), min(len(old), level + reach + 1)):
            likeness = 2 * len(words & old[k]) / (len(words) + len(old[k]) or 1)
            if likeness >= least:
                candidates.append((-likeness, abs(k - level), n, k))
    former, taken = dict[int, int](), set()
    for *_, n, k in sorted(candidates):
        if n not in former and k not in taken:
            former[n] = k
            taken.add(k)
    return former


def _with_the_rest(
    gone: Sequence[str], come: Sequence[str], former: dict[int, int]
) -> list[Passage]:
    taken = set(former.values())
    return [
        *(Passage(line, "") for k, line in enumerate(gone) if k not in taken),
        *(Passage(gone[former[n]] if n in former else "", line) for n, line in enumerate(come)),
    ]


def _tokens_changed(passage: Passage) -> int:
    return sum(side.stop - side.start for hunk in hunks(*map(tokens, passage)) for side in hunk)
