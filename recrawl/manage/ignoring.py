"""Which past alerts would have gone, had a site ignored some text or some sort of detail.

This compares stored texts, as the crawler does once it has read a page. So it needs no raw bodies,
and is far quicker than `recrawl.try_rules`, which reads those again.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from recrawl.config.patterns import TooSlow, check_narrow, compile_regex, overrun_message
from recrawl.detect.wording import wording
from recrawl.errors import UsageError
from recrawl.manage.proposals import Proposal, proposals
from recrawl.model.document import DetailName, EditPlace, Rules
from recrawl.store.history import Connection
from recrawl.store.queries import neighbours as queries

_QUICK_CHANGES = 60
_THOROUGH_CHANGES = 500

Fate = Literal["goes", "shrinks", "stays"]


@dataclass(frozen=True, slots=True)
class PastChange:
    """An edit, or a change of details or of a listing, with the texts on either side of it."""

    seq: int
    page_id: int
    url: str
    site: str
    kind: str
    title: str
    detected_at: datetime
    places: tuple[EditPlace, ...]
    old_text: str | None  # with the headline as its first line; None once pruned
    new_text: str | None

    def proposals_for(self, place: EditPlace) -> list[Proposal]:
        return proposals(place, self.old_text or "", self.new_text or place.sentence)


@dataclass(frozen=True, slots=True)
class Consequences:
    tried: int  # changes whose texts are still stored
    gone: tuple[PastChange, ...]
    shrunk: tuple[PastChange, ...]  # they would have been reported, with less in them


def is_detail(place: EditPlace) -> bool:
    return place.part in set(DetailName)


def changes_around(
    connection: Connection, seq: int, *, page_only: bool = False, thorough: bool = False
) -> tuple[list[PastChange], bool]:
    """The change `seq`, then the latest of its page or site; and whether `thorough` gives more.

    The list is empty if there is no such change.
    """
    rows = queries.alike(connection, seq, page_only, _THOROUGH_CHANGES)
    kept = rows if thorough else queries.within_reach(rows[:_QUICK_CHANGES])
    return list(map(_change, queries.with_texts(connection, kept))), len(kept) < len(rows)


def consequences(changes: list[PastChange], rules: Rules) -> Consequences:
    """What the `ignore` and `ignore_details` of `rules` would have made of these changes."""
    for pattern in rules.ignore:
        if not pattern.strip():
            raise UsageError("write a pattern for the text that may change unreported")
        check_narrow(pattern)
    known = [each for each in changes if each.old_text is not None and each.new_text is not None]
    try:
        fates = [(_fate(change, rules), change) for change in known]
    except TooSlow as slow:
        raise UsageError(overrun_message(str(slow))) from None
    return Consequences(
        tried=len(known),
        gone=tuple(change for fate, change in fates if fate == "goes"),
        shrunk=tuple(change for fate, change in fates if fate == "shrinks"),
    )


def _fate(change: PastChange, rules: Rules) -> Fate:
    old, new = (change.old_text or "").splitlines(), (change.new_text or "").splitlines()
    same = set(old) & set(new)
    went, came = [x for x in old if x not in same], [x for x in new if x not in same]
    details = [place for place in change.places if is_detail(place)]
    patterns = list(map(compile_regex, rules.ignore))
    texts = (*went, *came, *(side for each in details for side in (each.removed, each.added)))
    is_touched = any(each.part in rules.ignore_details for each in details) or any(
        pattern.sub("", text) != text for pattern in patterns for text in texts
    )
    if not is_touched:
        return "stays"
    hidden = [
        each.part in rules.ignore_details
        or wording(each.removed, rules) == wording(each.added, rules)
        for each in details
    ]
    if change.kind == "listing":  # where only an item that comes is a change
        known = [[], *(wording(line, rules) for line in went)]
        hidden += [wording(line, rules) in known for line in came]
    elif change.kind == "edit":
        hidden.append(wording("\n".join(went), rules) == wording("\n".join(came), rules))
    if all(hidden):
        return "goes"
    return "shrinks" if any(hidden) or _hides_a_difference(went, came, rules) else "stays"


def _hides_a_difference(went: list[str], came: list[str], rules: Rules) -> bool:
    """Whether the patterns match other words before than after."""
    before, after = (
        [
            found[0]
            for x in rules.ignore
            for line in lines
            for found in compile_regex(x).matches(line)
        ]
        for lines in (went, came)
    )
    return before != after


def _change(row: queries.Fields) -> PastChange:
    places = tuple(EditPlace(**place) for place in row["places"] or ())
    at = datetime.fromtimestamp(row["detected_at"], UTC)
    row.update(places=places, detected_at=at)
    return PastChange(**row)
