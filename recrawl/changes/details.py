"""Changes beside a page's words, as they are shown wherever a word diff is."""

from collections.abc import Iterable
from dataclasses import replace

from recrawl.diff import marking
from recrawl.diff.marking import Excerpt, Piece
from recrawl.diff.passages import Passage
from recrawl.model.document import Detail, DetailName

_PROSE = (DetailName.TITLE, DetailName.DESCRIPTION)  # other values read best whole
_ABOUT_CHARS = 60


def detail_of(stored: dict[str, str]) -> Detail:
    """The detail that an element of `changes.details` holds."""
    return Detail(DetailName(stored["name"]), stored["old"], stored["new"], stored["about"])


def detail_excerpt(detail: Detail) -> Excerpt:
    """A detail as a word diff, like `byline: [-A. Writer-] {+Staff+}`."""
    about = f" “{marking.clipped(detail.about, _ABOUT_CHARS)}”" if detail.about else ""
    label = Piece("same", f"{detail.name}{about}: ")
    if detail.name in _PROSE:
        return (label, *marking.marked(Passage(detail.old, detail.new)))
    values = (Piece("removed", detail.old), Piece("added", detail.new))
    return (label, *(piece for piece in values if piece.text))


def net_details(details: Iterable[Detail], backwards: bool = False) -> list[Detail]:
    """What a run of changes comes to: each detail with its first value and its last."""
    net: list[Detail] = []
    for detail in details:
        earlier = (each for each in net if (each.name, each.new) == (detail.name, detail.old))
        if before := next(earlier, None):
            net[net.index(before)] = replace(detail, old=before.old)
        else:
            net.append(detail)
    changed = (detail for detail in net if detail.old != detail.new)
    return [replace(each, old=each.new, new=each.old) if backwards else each for each in changed]
