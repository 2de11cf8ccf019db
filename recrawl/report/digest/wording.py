"""Each item of a digest in words."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from recrawl.changes.details import detail_excerpt
from recrawl.config.paths import DEFAULT_DATA
from recrawl.diff.marking import Excerpt, shortened
from recrawl.diff.significance.scale import Tag
from recrawl.moments import Span
from recrawl.report.digest.model import (
    DetailChange,
    Digest,
    Incident,
    Item,
    NewPage,
    Removal,
    Rewrite,
    TextChange,
    WatchHit,
)
from recrawl.report.plain import counted
from recrawl.report.spans import span_text

_Versioned = TextChange | Rewrite | DetailChange

_EXCERPTS = 5
_EARLIER_POSTS = 100
_PIECE_CHARS = 400
_CAUSES = {"new": " in a new page", "removed": " with the page"}
_UNSAID = (Tag.NOTICE, "items")  # tags that the verdict or the section already tells


@dataclass(frozen=True, slots=True)
class Note:
    """One event of a page."""

    seq: int
    sort: str  # hit, removed, headline, edit, details, new, live, listing or a kind of incident
    key: str  # the same in every digest that tells it
    anchors: tuple[str, ...]  # its own, and then those of the items that it sums up
    link: str | None  # to the web interface
    at: datetime
    when: str
    tags: tuple[str, ...] = ()  # why it matters, in words
    verdict: str = ""
    excerpts: tuple[Excerpt, ...] = ()
    earlier: tuple[Excerpt, ...] = ()  # of a live blog, for a format that can fold them away
    quote: tuple[str, ...] = ()  # paragraphs of the page
    more: str = ""  # where to find what was left out
    silent: bool = False  # an edit without a notice

    @property
    def label(self) -> str:
        said = ", ".join(filter(None, (self.when, self.verdict)))
        return f"{', '.join(self.tags)} · {said}" if self.tags else said


class NoteWriter:
    """Makes the notes of one digest."""

    def __init__(self, digest: Digest) -> None:
        self._now = digest.until
        self._data = [] if Path(digest.data) == DEFAULT_DATA else ["--data", digest.data]
        self._listings = {change.seq for change in digest.listings}

    def command(self, *words: object) -> str:
        return shlex.join(["recrawl", *map(str, words), *self._data])

    def note(self, item: Item) -> Note:
        match item:
            case WatchHit():
                rule = "" if item.term in item.rule.split(", ") else f"{item.rule}: "
                verdict = f"{rule}“{item.term}” {item.event}{_CAUSES.get(item.cause, '')}"
                note = self._note(item, "hit", verdict, item.excerpts)
                return replace(note, key=f"hit {verdict} {item.seq}")
            case Removal():
                verdict = item.reason + ", and since restored" * item.restored
                note = self._note(item, "removed", verdict)
                return replace(note, quote=tuple(item.text.splitlines()))
            case Rewrite():
                note = self._edit(item, "headline", [item.excerpt])
                return replace(note, tags=(*note.tags, "headline"))
            case TextChange() if item.seq in self._listings:
                return self._note(item, "listing", "", item.excerpts)
            case TextChange():
                return self._edit(item, "edit", item.excerpts)
            case NewPage():
                return replace(self._note(item, "new"), quote=(item.lead,) if item.lead else ())
            case Incident():
                return replace(self._note(item, item.kind, _incident_verdict(item)), tags=())
        return self._note(item, "details")

    def posts(self, updates: Sequence[TextChange]) -> Note:
        """One note for a live blog's updates, which are in the order of time."""
        last = updates[-1]
        before = [*last.excerpts[2:], *(x for update in updates[-2::-1] for x in update.excerpts)]
        note = self._summed(updates, "live", "update", last.excerpts[:2], before)
        more = f"In full: {self._diff_command(updates[0], last)}"
        return replace(note, more=more) if before else note

    def headlines(self, rewrites: Sequence[Rewrite]) -> Note:
        """One note for a ticker's rewrites, which are in the order of time."""
        latest, *before = (rewrite.excerpt for rewrite in reversed(rewrites))
        note = self._summed(rewrites, "headline", "rewrite", [latest], before)
        more = f"In full: {self.command('history', rewrites[-1].url)}"
        return replace(note, more=more) if before else note

    def _summed(
        self,
        items: Sequence[_Versioned],
        sort: str,
        noun: str,
        latest: Sequence[Excerpt],
        before: Sequence[Excerpt],
    ) -> Note:
        span = Span(items[0].span.not_before, items[-1].span.detected_at)
        verdict = counted(len(items), noun) + "; the latest" * (len(items) > 1)
        return replace(
            self._note(replace(items[-1], span=span), sort, verdict, latest),
            anchors=tuple(item.anchor for item in reversed(items)),
            tags=(),
            earlier=tuple(shortened(excerpt, _PIECE_CHARS) for excerpt in before[:_EARLIER_POSTS]),
        )

    def _edit(self, edit: TextChange | Rewrite, sort: str, excerpts: Sequence[Excerpt]) -> Note:
        verdict = "with a notice" if edit.notice_added else "no notice"
        return replace(self._note(edit, sort, verdict, excerpts), silent=not edit.notice_added)

    def _note(
        self, item: Item, sort: str, verdict: str = "", excerpts: Sequence[Excerpt] = ()
    ) -> Note:
        details = item.details if isinstance(item, _Versioned) else ()
        parts = [excerpts, list(map(detail_excerpt, details))]
        if any(item.tags[:1] == (detail.name,) for detail in details):  # it outweighs the words
            parts.reverse()
        shown = tuple(shortened(x, _PIECE_CHARS) for part in parts for x in part[:_EXCERPTS])
        every, more = tuple(excerpt for part in parts for excerpt in part), ""
        if isinstance(item, _Versioned) and shown != every:
            rest = len(every) - len(shown)
            what = counted(rest, "more place") if rest else "In full"
            more = f"{what}: {self._diff_command(item, item)}"
        return Note(
            *(item.seq, sort, f"{sort} {item.seq}", (item.anchor,), item.link),
            *(item.span.detected_at, span_text(item.span, self._now)),
            tags=tuple(tag.replace("_", " ") for tag in item.tags if tag not in _UNSAID),
            verdict=verdict,
            excerpts=shown,
            more=more,
        )

    def _diff_command(self, first: _Versioned, last: _Versioned) -> str:
        return self.command("diff", last.url, first.version - 1, last.version)


def _incident_verdict(incident: Incident) -> str:
    return {
        "moved": f"moved from {incident.detail}",
        "restored": "came back",
        "paywalled": "went behind a paywall; the full text is kept",
        "alternating": f"keeps switching {incident.detail}, which is no longer reported",
    }.get(incident.kind, incident.kind)
