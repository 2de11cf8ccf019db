"""What a digest leaves out: muted pages, and whatever its destination has not chosen."""

from collections.abc import Container

from recrawl.config.watch import Delivery
from recrawl.report.digest.model import (
    Changes,
    DetailChange,
    Incident,
    Item,
    Muted,
    NewPage,
    Removal,
    Rewrite,
    TextChange,
    WatchHit,
)


def without_muted(found: Changes, page_ids: Container[int]) -> tuple[Changes, Muted]:
    """The items of other pages, and how much that leaves out."""
    muted = found.keeping(lambda item: item.page_id in page_ids)
    new = {page.seq for page in muted.new} | {x.seq for x in muted.hits if x.cause == "new"}
    changes = {item.seq for item in muted.items()} - new
    pages = {item.page_id for item in muted.items()}
    kept = found.keeping(lambda item: item.page_id not in page_ids)
    return kept, Muted(len(changes), len(new), len(pages))


def chosen_by(delivery: Delivery, found: Changes) -> Changes:
    """The items that meet all of a destination's conditions. Its sites are a matter of coverage."""
    rewritten, listed = ({x.seq for x in some} for some in (found.headlines, found.listings))

    def kinds_of(item: Item) -> set[str]:
        match item:
            case WatchHit():
                return {item.cause, *["headline"] * (item.seq in rewritten)}
            case Rewrite():
                beside = ["details"] * bool(item.details) + ["moved"] * bool(item.moved_from)
                return {"edit", "headline", *beside}
            case TextChange():
                own = "listing" if item.seq in listed else "edit"
                return {own, *["details"] * bool(item.details)}
            case Incident():
                return {item.kind}
        return {{Removal: "removed", DetailChange: "details", NewPage: "new"}[type(item)]}

    def is_chosen(item: Item) -> bool:
        if delivery.kinds and kinds_of(item).isdisjoint(delivery.kinds):
            return False
        if isinstance(item, WatchHit):  # the rule says that it matters
            return not delivery.watch or item.rule in delivery.watch
        if delivery.wants_hits_alone:
            return False
        if item.significance is None:
            return wants_new_pages(delivery)
        return item.significance >= delivery.min_significance

    return found.keeping(is_chosen)


def wants_new_pages(delivery: Delivery) -> bool:
    """Whether a destination gets new pages. If it asks for significance, it must name them."""
    unasked = not (delivery.kinds or delivery.min_significance)
    return not delivery.wants_hits_alone and (unasked or "new" in delivery.kinds)


def conditions_of(delivery: Delivery) -> tuple[str, ...]:
    """A destination's conditions in words, so that a reader knows that this is not all."""
    said = (
        (delivery.wants_hits_alone, f"hits of {', '.join(delivery.watch) or 'watch rules'}"),
        (delivery.kinds, f"the kind{'s' * (len(delivery.kinds) > 1)} {', '.join(delivery.kinds)}"),
        (delivery.min_significance, f"a significance of {delivery.min_significance:g} or more"),
    )
    return tuple(words for is_set, words in said if is_set)
