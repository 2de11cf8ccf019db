"""The events of the history, each with the texts on either side of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import tzinfo

from recrawl.changes.details import detail_of
from recrawl.changes.entries import changed_entries
from recrawl.config.watch import PROBE
from recrawl.diff import marking
from recrawl.diff.marking import Excerpt, Piece
from recrawl.diff.passages import Passage, changed_passages, reported_passages
from recrawl.diff.significance.scale import Weight
from recrawl.extraction.reading import UNORDERED
from recrawl.model.document import HTML_KINDS, Detail, Kind
from recrawl.model.records import Event
from recrawl.moments import Span, local
from recrawl.parse.words import tokens
from recrawl.store.history import Row


@dataclass(frozen=True, slots=True)
class Copy:
    """A stored version."""

    kind: str
    title: str
    text: str
    body_hash: str | None = None
    content_type: str = ""
    language: str | None = None


@dataclass(frozen=True, slots=True)
class Revision:
    """One change of a page, with the versions before and after it."""

    seq: int
    page_id: int
    url: str
    site: str
    kind: Event
    span: Span
    version: int  # current once it had happened
    detail: str | None
    weight: Weight
    old: Copy | None  # only an edit or a listing's change has one
    new: Copy
    fields: tuple[tuple[str, str, str], ...] = ()  # name, old value, new value
    changed_text: str = ""  # the words that the crawler counted as changed
    words_changed: int = 0
    number_changed: bool = False
    notice_added: bool = False
    details: tuple[Detail, ...] = ()

    def headline(self) -> Excerpt:
        """The word diff of the headline; empty unless it was rewritten."""
        if self.old is None or tokens(self.old.title) == tokens(self.new.title):
            return ()
        if not self.old.title and self.new.kind not in HTML_KINDS:  # it was stored by its hash
            return ()
        return marking.marked(Passage(self.old.title, self.new.title))

    def passages(self) -> list[Passage]:
        """The passages that changed, less a clock or a teaser that moved along with them."""
        if self.old is None:
            return []
        reported = set(tokens(self.changed_text))
        if self.new.kind == Kind.FEED:
            return list(changed_entries(self.old.text, self.new.text, reported))
        found = changed_passages(
            self.old.text, self.new.text, ordered=self.new.kind not in UNORDERED
        )
        if len(found) == 1 and not (self.fields or self.headline()):
            return found
        return reported_passages(found, self.changed_text, is_html=self.new.kind in HTML_KINDS)


def field_excerpts(fields: Iterable[tuple[str, str, str]]) -> tuple[Excerpt, ...]:
    return tuple(
        (Piece("same", f"{name}: "), *marking.marked(Passage(*map(_one_line, values))))
        for name, *values in fields
        if not name.startswith(PROBE)
    )


def revision_of(row: Row, zone: tzinfo | None) -> Revision:
    """Make a Revision from a row of `store.queries.revisions`."""
    seq, page_id, url, site, kind, version, detail, title, edit, beside, *rest = row
    old, new, fields, significance, tags, *times = rest
    details = tuple(map(detail_of, beside or ()))
    start, end, exact = (at and local(at, zone) for at in times)
    span, weight = Span(start, end, exact), Weight(significance or 0.0, tuple(tags or ()))
    place = (seq, page_id, url, site, Event(kind), span, version, detail, weight)
    if kind not in (Event.EDIT, Event.LISTING) or not edit:
        copy = Copy(**new) if new else Copy(Kind.ARTICLE, title or "", "")
        return Revision(*place, None, copy, details=details)
    if old and new:
        before, after = Copy(**old), Copy(**new)
    else:  # pruned, which leaves the words that differed
        before = Copy(Kind.ARTICLE, edit["old_title"], edit["removed_text"])
        after = Copy(Kind.ARTICLE, edit["new_title"], edit["added_text"])
    return Revision(
        *place,
        old=before,
        new=after,
        fields=tuple(map(tuple, fields or ())),
        changed_text=f"{edit['removed_text']} {edit['added_text']}",
        words_changed=edit["words_changed"],
        number_changed=edit["number_changed"],
        notice_added=edit["notice_added"],
        details=details,
    )


def _one_line(text: str) -> str:
    return " · ".join(text.splitlines())
