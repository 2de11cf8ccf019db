"""The weight of every kind of change, as the history keeps it."""

from dataclasses import replace

from recrawl.diff.significance.scale import Weight
from recrawl.diff.significance.weighing import LISTING_MOST
from recrawl.model.records import Change, Event

# A change that has no words to weigh is tagged with its kind.
_OF_KIND = {
    Event.REMOVED: 0.8,
    Event.RESTORED: 0.4,
    Event.PAYWALLED: 0.2,
    Event.MOVED: 0.15,
    Event.ALTERNATING: 0.15,
}


def weighed(change: Change) -> Change:
    """The change with its significance, its tags and, for an edit, its places."""
    edit = change.edit
    if edit and change.kind is Event.EDIT:
        weight, places = Weight(edit.significance, edit.tags), edit.places
    elif edit and change.kind is Event.LISTING:
        weight, places = Weight(min(edit.significance, LISTING_MOST), edit.tags), ()
    else:
        weight, places = Weight(_OF_KIND.get(change.kind, 0.0), (change.kind.value,)), ()
    return replace(
        change,
        edit=edit and replace(edit, places=()),
        significance=weight.significance,
        tags=weight.tags,
        places=places,
    )
