"""The weight of every kind of change, as the history keeps it."""

from dataclasses import replace

from recrawl.diff.significance.details import weigh_detail
from recrawl.diff.significance.scale import Weight, combined
from recrawl.diff.significance.weighing import LISTING_MOST
from recrawl.model.document import Detail, EditPlace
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
    """The change with its significance, its tags, and the places of its words and details."""
    edit, parts = change.edit, list(map(weigh_detail, change.details))
    places = tuple(map(_place_of, change.details))
    if edit and change.kind is Event.EDIT:
        own, places = Weight(edit.significance, edit.tags), edit.places + places
    elif edit and change.kind is Event.LISTING:
        own = Weight(min(edit.significance, LISTING_MOST), edit.tags)
    elif change.kind is Event.DETAILS and parts:
        own = parts.pop(0)
    else:
        own = Weight(_OF_KIND.get(change.kind, 0.0), (change.kind.value,))
    weight = combined([own, *parts]) if parts else own
    return replace(
        change,
        edit=edit and replace(edit, places=()),
        significance=weight.significance,
        tags=weight.tags,
        places=places,
    )


def _place_of(detail: Detail) -> EditPlace:
    sentence = detail.about or detail.new or detail.old
    return EditPlace(detail.name.value, detail.old, detail.new, sentence)
