"""A digest as headings, entries and notes: the wording that every format for people shares."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from recrawl.diff.significance.scale import Tag
from recrawl.report.digest.model import BlindSpot, Digest, Item, Muted, Totals
from recrawl.report.digest.ranking import HITS_IN_VIEW, weightiest_first
from recrawl.report.digest.wording import Note, NoteWriter
from recrawl.report.plain import counted, format_size
from recrawl.report.spans import dated_text

T = TypeVar("T", bound=Item)

_NOISE_REASONS = 3
_FOLDED_ENTRIES = 3  # that a folded section shows, where nothing can be clicked open
_LEADS = ("watch", "top")
_LEAD_ROOM = 4  # times the entries of another section, in a message that is cut down
_HEADING_CHARS = 70


@dataclass(frozen=True, slots=True)
class OutlineEntry:
    title: str
    url: str
    site: str
    link: str | None  # to its history in the web interface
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
    folded: bool = False  # few readers want it
    left_out: int = 0  # entries

    @property
    def rest(self) -> str:
        """What is left out, in words."""
        if any(group.entries for group in self.groups):
            return f"… and {self.left_out:,} more"
        return f"On {counted(self.left_out, 'page')}, not listed here"


@dataclass(frozen=True, slots=True)
class Outline:
    subject: str
    period: str
    summary: str
    heading: str  # the summary, or a shorter one if that is long
    ok: bool
    health: str
    sections: tuple[Section, ...]
    blind_spots: tuple[BlindSpot, ...]
    totals: tuple[str, ...]  # they begin with what was muted or not chosen
    whole: str  # the command that prints all of it


def outline(digest: Digest, limit: int | None = None, *, unfold: bool = False) -> Outline:
    """Put a digest into words.

    `limit` is the most entries of a section, to bound a message. Without `unfold`, a folded
    section has only its first few.
    """
    words, d = NoteWriter(digest), digest
    sections = [_limited(each, limit, unfold) for each in _sections(d, words) if each.groups]
    start = dated_text(d.since, d.until) if d.since else "the first run"
    since = d.since.isoformat(timespec="minutes") if d.since else "all"
    options = [word for site in d.sites for word in ("--site", site)]
    options += ["--unfold"] * any(section.folded for section in sections)
    summary = _summary(digest)
    sentence = summary[0].upper() + summary[1:]
    return Outline(
        subject=f"recrawl: {'' if d.ok else 'PROBLEM; '}{summary}",
        period=f"from {start} to {dated_text(d.until, d.until)} {d.until:%Z}",
        summary=sentence,
        heading=sentence if len(summary) <= _HEADING_CHARS else _short_summary(digest),
        ok=d.ok,
        health=d.health,
        sections=tuple(sections),
        blind_spots=d.blind_spots,
        totals=(*_omissions(d.muted, (*d.sites, *d.conditions)), *_totals(d.totals)),
        whole=words.command("digest", "--since", since, *options),
    )


def _sections(d: Digest, words: NoteWriter) -> list[Section]:
    """The sections in order. Each item stands in one, apart from the hits that it gives."""
    tickers, leading = [each for each in d.headlines if each.routine], set(d.leading)
    kinds: dict[tuple[str, str], Sequence[Item]] = {
        ("removed", "Removed"): d.removed,
        ("headlines", "Headlines"): [each for each in d.headlines if not each.routine],
        ("edits", "Edits"): d.edits,
        ("details", "Details"): d.details,
        ("listings", "Listings"): d.listings,
    }
    ranked = weightiest_first(item for items in kinds.values() for item in items)
    top = [item for item in ranked if item.seq in leading and not _is_cosmetic(item)]

    def notes(items: Sequence[Item]) -> list[Note]:
        return list(map(words.note, items))

    def hit_notes(own: Sequence[Item]) -> list[Note]:
        return notes(weightiest_first(own) if own[HITS_IN_VIEW:] else own)

    *changes, listings = (
        _section(*names, [x for x in items if not (x.seq in leading or _is_cosmetic(x))], notes)
        for names, items in kinds.items()
    )
    live = _section("live", "Live blogs", d.live_updates, lambda own: [words.posts(own)])
    folded = (
        _section("tickers", "Tickers’ headlines", tickers, lambda own: [words.headlines(own)]),
        _section("cosmetic", "Cosmetic", list(filter(_is_cosmetic, ranked)), notes),
    )
    return [
        _section("watch", "Watch rules", d.hits, hit_notes),
        _section("top", "Most significant", top, lambda own: notes(weightiest_first(own))),
        *changes,
        _new_section(d, words),
        replace(live, count=len(_by_page(d.live_updates))),
        listings,
        _section("other", "Other events", d.incidents, notes),
        *(replace(section, folded=True) for section in folded),
    ]


def _is_cosmetic(item: Item) -> bool:
    return Tag.COSMETIC in item.tags


def _by_page(items: Iterable[T]) -> list[list[T]]:
    """Group items by page. A page stands where its first item does; its own run forward in time."""
    pages: dict[int, list[T]] = {}
    for item in items:
        pages.setdefault(item.page_id, []).append(item)
    return [sorted(own, key=lambda item: item.seq) for own in pages.values()]


def _entry(latest: Item, notes: Iterable[Note]) -> OutlineEntry:
    title = latest.title or latest.url
    return OutlineEntry(title, latest.url, latest.site, latest.page_link, tuple(notes))


def _section(
    key: str, title: str, items: Sequence[T], notes: Callable[[list[T]], Iterable[Note]]
) -> Section:
    entries = tuple(_entry(own[-1], notes(own)) for own in _by_page(items))
    return Section(key, title, len(items), (EntryGroup("", entries),) if entries else ())


def _new_section(digest: Digest, words: NoteWriter) -> Section:
    sites: dict[str, list[OutlineEntry]] = {site: [] for site in digest.backlog}
    for page in digest.new:
        sites.setdefault(page.site, []).append(_entry(page, [words.note(page)]))
    groups = []
    for site, entries in sorted(sites.items()):
        counts = [f"{len(entries):,} new"] if entries else []
        if older := digest.backlog.get(site):
            counts.append(f"{counted(older, 'older page')} fetched as backlog")
        groups.append(EntryGroup(f"{site}: {', and '.join(counts)}", tuple(entries)))
    return Section("new", "New articles", len(digest.new), tuple(groups))


def _limited(section: Section, limit: int | None, unfold: bool) -> Section:
    if section.folded and not unfold:
        limit = _FOLDED_ENTRIES if limit is None else min(limit // _LEAD_ROOM, _FOLDED_ENTRIES)
    if limit is None:
        return section
    limit *= _LEAD_ROOM if section.key in _LEADS else 1
    each = limit and max(1, limit // len(section.groups))
    groups = tuple(replace(group, entries=group.entries[:each]) for group in section.groups[:limit])
    kept, total = (sum(len(group.entries) for group in some) for some in (groups, section.groups))
    return replace(section, groups=groups, left_out=total - kept)


def _summary(d: Digest) -> str:
    rewrites = [each for each in d.headlines if not each.routine]
    kinds: tuple[Sequence[Item], ...] = (rewrites, d.edits, d.details, d.listings)
    headlines, edits, details, listings = ([x for x in k if not _is_cosmetic(x)] for k in kinds)
    figures = sum(Tag.FIGURE in edit.tags for edit in edits)
    parts = (
        (len(d.hits), "watch hit", ""),
        (len(d.removed), "removal", ""),
        (len(headlines), "headline", " rewritten"),
        (len(edits), "edit", f" ({figures:,} to a figure)" if figures else ""),
        (len(details), "change", " of details"),
        (len(d.new), "new article", ""),
        (len(_by_page(d.live_updates)), "live blog", " updated"),
        (len(listings), "listing change", ""),
        (len(d.incidents), "other event", ""),
        (len(d.headlines) - len(rewrites), "ticker headline", ""),
        (sum(_is_cosmetic(item) for items in kinds for item in items), "cosmetic change", ""),
    )
    told = [counted(count, noun) + rest for count, noun, rest in parts if count]
    nothing = "nothing to tell" if d.muted.pages or d.conditions else "nothing changed"
    if not told and (older := sum(d.backlog.values())):
        return f"{nothing}; {counted(older, 'page')} stored for the first time"
    return ", ".join(told) or nothing


def _short_summary(digest: Digest) -> str:
    new = {page.seq for page in digest.new}
    changes = {item.seq for item in digest.items()} - new
    sites = {item.site for item in digest.items()}
    return f"{_changes_and_new(len(changes), len(new))} on {counted(len(sites), 'site')}"


def _changes_and_new(changes: int, new: int) -> str:
    parts = ((changes, "change"), (new, "new article"))
    return " and ".join(counted(count, noun) for count, noun in parts if count)


def _omissions(muted: Muted, conditions: Sequence[str]) -> list[str]:
    lines = [f"Only: {'; '.join(conditions)}."] if conditions else []
    if muted.pages:
        amount = _changes_and_new(muted.changes, muted.new)
        lines.append(f"Muted, and kept in the archive: {amount} on {counted(muted.pages, 'page')}.")
    return lines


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
