"""A digest as headings, entries and notes: the wording that every format for people shares."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from recrawl.changes.details import detail_excerpt
from recrawl.config.paths import DEFAULT_DATA
from recrawl.diff.marking import Excerpt, shortened
from recrawl.report.digest.model import (
    BlindSpot,
    DetailChange,
    Digest,
    Hit,
    Incident,
    Item,
    NewPage,
    Removal,
    Rewrite,
    TextChange,
    Totals,
)
from recrawl.report.plain import counted, format_size
from recrawl.report.spans import Span, dated_text, span_text

T = TypeVar("T", bound=Item)
_Versioned = TextChange | Rewrite | DetailChange

_EXCERPTS = 5
_EARLIER_POSTS = 100
_PIECE_CHARS = 400
_NOISE_REASONS = 3
_CAUSES = {"new": " in a new page", "removed": " with the page"}


@dataclass(frozen=True, slots=True)
class Note:
    """One event of a page."""

    key: str  # the same in every digest that tells it
    at: datetime
    when: str
    verdict: str = ""
    excerpts: tuple[Excerpt, ...] = ()
    earlier: tuple[Excerpt, ...] = ()  # of a live blog, for a format that can fold them away
    quote: tuple[str, ...] = ()  # paragraphs of the page
    more: str = ""  # where to find what was left out
    figure: bool = False
    silent: bool = False  # an edit without a notice

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.when, self.verdict)))


@dataclass(frozen=True, slots=True)
class OutlineEntry:
    title: str
    url: str
    site: str
    notes: tuple[Note, ...]


@dataclass(frozen=True, slots=True)
class EntryGroup:
    heading: str
    entries: tuple[OutlineEntry, ...]


@dataclass(frozen=True, slots=True)
class Section:
    key: str
    title: str
    count: int
    groups: tuple[EntryGroup, ...]
    left_out: int = 0  # entries


@dataclass(frozen=True, slots=True)
class Outline:
    subject: str
    period: str
    summary: str
    ok: bool
    health: str
    sections: tuple[Section, ...]
    blind_spots: tuple[BlindSpot, ...]
    totals: tuple[str, ...]
    whole: str  # the command that prints all of it


def outline(digest: Digest, limit: int | None = None) -> Outline:
    """Put a digest into words. `limit` is the most entries of a section, to bound a message."""
    words, d = _Wording(digest), digest
    sections = (
        _section("watch", "Watch rules", d.hits, words.hit),
        _section("removed", "Removed", d.removed, words.removal),
        _section("headlines", "Headlines", d.headlines, words.rewrite),
        _section("edits", "Edits", d.edits, words.edit),
        _section("details", "Details", d.details, words.details),
        _new_section(digest, words),
        _live_section(d.live_updates, words),
        _section("listings", "Listings", d.listings, words.listing),
        _section("other", "Other events", d.incidents, words.incident),
    )
    start = dated_text(d.since, d.until) if d.since else "the first run"
    since = d.since.isoformat(timespec="minutes") if d.since else "all"
    summary = _summary(digest)
    return Outline(
        subject=f"recrawl: {'' if d.ok else 'PROBLEM; '}{summary}",
        period=f"from {start} to {dated_text(d.until, d.until)} {d.until:%Z}",
        summary=summary[0].upper() + summary[1:],
        ok=d.ok,
        health=d.health,
        sections=tuple(_limited(section, limit) for section in sections if section.groups),
        blind_spots=d.blind_spots,
        totals=_totals(d.totals),
        whole=words.command("digest", "--since", since),
    )


class _Wording:
    def __init__(self, digest: Digest) -> None:
        self._now = digest.until
        self._data = [] if Path(digest.data) == DEFAULT_DATA else ["--data", digest.data]

    def command(self, *words: object) -> str:
        return shlex.join(["recrawl", *map(str, words), *self._data])

    def diff_command(self, first: _Versioned, last: _Versioned) -> str:
        return self.command("diff", last.url, first.version - 1, last.version)

    def note(self, item: Item, key: str, verdict: str, excerpts: Sequence[Excerpt] = ()) -> Note:
        details = list(map(detail_excerpt, item.details)) if isinstance(item, _Versioned) else []
        told = [*excerpts[:_EXCERPTS], *details[:_EXCERPTS]]
        shown = tuple(shortened(excerpt, _PIECE_CHARS) for excerpt in told)
        excerpts = [*excerpts, *details]
        more = ""
        if isinstance(item, _Versioned) and shown != tuple(excerpts):
            command = self.diff_command(item, item)
            rest = len(excerpts) - len(shown)
            more = f"{counted(rest, 'more place') if rest else 'In full'}: {command}"
        when = span_text(item.span, self._now)
        return Note(f"{key} {item.seq}", item.span.detected_at, when, verdict, shown, more=more)

    def hit(self, hit: Hit) -> Note:
        rule = "" if hit.term in hit.rule.split(", ") else f"{hit.rule}: "
        verdict = f"{rule}“{hit.term}” {hit.event}{_CAUSES.get(hit.cause, '')}"
        return self.note(hit, f"hit {verdict}", verdict, hit.excerpts)

    def removal(self, removal: Removal) -> Note:
        verdict = removal.reason + ", and since restored" * removal.restored
        note = self.note(removal, "removed", verdict)
        return replace(note, quote=tuple(removal.text.splitlines()))

    def rewrite(self, rewrite: Rewrite) -> Note:
        note = self.note(rewrite, "headline", _notice(rewrite.notice_added), [rewrite.excerpt])
        return replace(note, silent=not rewrite.notice_added)

    def edit(self, edit: TextChange) -> Note:
        note = self.note(edit, "edit", _notice(edit.notice_added), edit.excerpts)
        return replace(note, figure=edit.number_changed, silent=not edit.notice_added)

    def details(self, change: DetailChange) -> Note:
        return self.note(change, "details", "")

    def listing(self, change: TextChange) -> Note:
        note = self.note(change, "listing", "", change.excerpts)
        return replace(note, figure=change.number_changed)

    def new(self, page: NewPage) -> Note:
        return replace(self.note(page, "new", ""), quote=(page.lead,) if page.lead else ())

    def incident(self, incident: Incident) -> Note:
        verdict = {
            "moved": f"moved from {incident.detail}",
            "restored": "came back",
            "paywalled": "went behind a paywall; the full text is kept",
            "alternating": f"keeps switching {incident.detail}, which is no longer reported",
        }.get(incident.kind, incident.kind)
        return self.note(incident, incident.kind, verdict)


def _notice(added: bool) -> str:
    return "with a notice" if added else "no notice"


def _by_page(items: Iterable[T]) -> list[list[T]]:
    """Group items by page. A page stands where its first item does; its own run forward in time."""
    pages: dict[int, list[T]] = {}
    for item in items:
        pages.setdefault(item.page_id, []).append(item)
    return [sorted(own, key=lambda item: item.seq) for own in pages.values()]


def _entry(latest: Item, notes: Iterable[Note]) -> OutlineEntry:
    return OutlineEntry(latest.title or latest.url, latest.url, latest.site, tuple(notes))


def _section(key: str, title: str, items: Sequence[T], word: Callable[[T], Note]) -> Section:
    entries = tuple(_entry(own[-1], map(word, own)) for own in _by_page(items))
    return Section(key, title, len(items), (EntryGroup("", entries),) if entries else ())


def _new_section(digest: Digest, words: _Wording) -> Section:
    sites: dict[str, list[OutlineEntry]] = {site: [] for site in digest.backlog}
    for page in digest.new:
        sites.setdefault(page.site, []).append(_entry(page, [words.new(page)]))
    groups = []
    for site, entries in sorted(sites.items()):
        counts = [f"{len(entries):,} new"] if entries else []
        if older := digest.backlog.get(site):
            counts.append(f"{counted(older, 'older page')} fetched as backlog")
        groups.append(EntryGroup(f"{site}: {', and '.join(counts)}", tuple(entries)))
    return Section("new", "New articles", len(digest.new), tuple(groups))


def _live_section(updates: Sequence[TextChange], words: _Wording) -> Section:
    entries = []
    for own in _by_page(updates):
        first, last = own[0], own[-1]
        span = Span(first.span.not_before, last.span.detected_at)
        verdict = f"{len(own):,} updates; the latest" if len(own) > 1 else "1 update"
        note = words.note(replace(last, span=span), "live", verdict, last.excerpts[:2])
        before = [*last.excerpts[2:], *(x for update in own[-2::-1] for x in update.excerpts)]
        if before:
            earlier = tuple(shortened(excerpt, _PIECE_CHARS) for excerpt in before[:_EARLIER_POSTS])
            more = f"In full: {words.diff_command(first, last)}"
            note = replace(note, earlier=earlier, more=more)
        entries.append(_entry(last, [note]))
    groups = (EntryGroup("", tuple(entries)),) if entries else ()
    return Section("live", "Live blogs", len(entries), groups)


def _limited(section: Section, limit: int | None) -> Section:
    if limit is None:
        return section
    each = limit and max(1, limit // len(section.groups))
    groups = tuple(replace(group, entries=group.entries[:each]) for group in section.groups[:limit])
    kept, total = (sum(len(group.entries) for group in some) for some in (groups, section.groups))
    return replace(section, groups=groups, left_out=total - kept)


def _summary(digest: Digest) -> str:
    figures = sum(edit.number_changed for edit in digest.edits)
    parts = (
        (len(digest.hits), "watch hit", ""),
        (len(digest.removed), "removal", ""),
        (len(digest.headlines), "headline", " rewritten"),
        (len(digest.edits), "edit", f" ({figures:,} to a figure)" if figures else ""),
        (len(digest.details), "change", " of details"),
        (len(digest.new), "new article", ""),
        (len(_by_page(digest.live_updates)), "live blog", " updated"),
        (len(digest.listings), "listing change", ""),
        (len(digest.incidents), "other event", ""),
    )
    told = [counted(count, noun) + rest for count, noun, rest in parts if count]
    if not told and (older := sum(digest.backlog.values())):
        return f"nothing changed; {counted(older, 'page')} stored for the first time"
    return ", ".join(told) or "nothing changed"


def _totals(totals: Totals) -> tuple[str, ...]:
    lines = []
    if noise := sum(totals.suppressed.values()):
        reasons = list(totals.suppressed.items())[:_NOISE_REASONS]
        commonest = "; ".join(f"{reason} ({count:,})" for reason, count in reasons)
        lines.append(f"Noise suppressed on {counted(noise, 'visit')}: {commonest}.")
    if totals.listing_changes:
        routine = counted(totals.listing_changes, "routine change")
        lines.append(f"Not listed: {routine} to front pages, feeds and sitemaps.")
    lines.append(
        f"{counted(totals.requests, 'request')} in {counted(totals.runs, 'run')} fetched "
        f"{format_size(totals.bytes)}. The data folder takes {format_size(totals.disk_bytes)}."
    )
    return tuple(lines)
