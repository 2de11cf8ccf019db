"""One page through time: its events, and the difference between any two of its versions."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo

from recrawl.changes.details import detail_excerpt, detail_of, net_details
from recrawl.changes.life import spells_of, versions_of
from recrawl.changes.naming import version_named
from recrawl.changes.revisions import Revision, field_excerpts, revision_of
from recrawl.diff import marking
from recrawl.diff.marking import Excerpt, Piece
from recrawl.diff.passages import Passage, changed_passages
from recrawl.errors import UsageError
from recrawl.extraction.reading import UNORDERED
from recrawl.model.document import Detail
from recrawl.moments import Span, local
from recrawl.report.markup import diff_text, line, styled
from recrawl.report.plain import counted
from recrawl.report.spans import moment_text, span_text
from recrawl.store.history import Connection
from recrawl.store.lookup import page_by_id
from recrawl.store.queries import life, revisions
from recrawl.store.reader import table_of

_EXCERPTS = 4
_PIECE_CHARS = 300

_PAGE = """
SELECT url, title, status, reason, found_via, found_on, epoch(next_visit_at),
    (SELECT coalesce(list(url ORDER BY found_at), []) FROM aliases WHERE page_id = $1),
    (SELECT count(*) FROM visits WHERE page_id = $1)
FROM pages WHERE page_id = $1
"""


@dataclass(frozen=True, slots=True)
class Happening:
    kind: str  # first, a kind of change, or blocked, missing or error for a run of such visits
    span: Span
    version: int | None  # the one that it made
    summary: str
    excerpts: tuple[Excerpt, ...] = ()
    details: tuple[Detail, ...] = ()  # also among the excerpts


@dataclass(frozen=True, slots=True)
class PageHistory:
    url: str
    title: str | None
    status: str
    reason: str
    aliases: tuple[str, ...]
    visits: int
    versions: int
    last_seen_at: datetime | None
    next_visit_at: datetime | None
    events: tuple[Happening, ...]


@dataclass(frozen=True, slots=True)
class Side:
    version: int
    first_seen_at: datetime
    last_seen_at: datetime


@dataclass(frozen=True, slots=True)
class Comparison:
    url: str
    old: Side
    new: Side
    headline: Excerpt
    excerpts: tuple[Excerpt, ...]
    details: tuple[Detail, ...]  # also among the excerpts


def page_history(connection: Connection, page_id: int, zone: tzinfo | None) -> PageHistory:
    (page,) = table_of(connection, _PAGE, page_id).rows
    url, title, status, reason, found_via, found_on, next_at, aliases, visits = page
    ids = life.logged_ids(connection, page_id)
    versions = versions_of(connection, ids, zone)
    events = [_happening(revision_of(row, zone)) for row in revisions.of_page(connection, page_id)]
    for first in (each for each in versions if each.version == 1):
        seen = first.first_seen_at
        source = f"by {found_via} {found_on}" if found_on else "as a seed"
        summary = f"first seen, {counted(first.words, 'word')}, {source}"
        quoted = ((Piece("same", first.title),),) if first.title != title else ()
        events.insert(0, Happening("first", Span(seen, seen), 1, summary, quoted))
    for spell in spells_of(connection, ids, zone):
        summary = f"not seen on {counted(spell.visits, 'visit')}: {spell.reason}"
        events.append(Happening(spell.outcome, spell.span, None, summary))
    return PageHistory(
        *(url, title, status, reason, tuple(aliases), visits, len(versions)),
        last_seen_at=max((each.last_seen_at for each in versions), default=None),
        next_visit_at=next_at and local(next_at, zone),
        events=tuple(sorted(events, key=lambda event: event.span.detected_at)),
    )


def _happening(revision: Revision) -> Happening:
    details, beside = revision.details, tuple(map(detail_excerpt, revision.details))
    if revision.old is None:
        joint = " from " if revision.kind == "moved" else ": "
        summary = joint.join(filter(None, (revision.kind, revision.detail)))
        version = revision.version if details else None
        return Happening(revision.kind, revision.span, version, summary, beside, details)
    headline = revision.headline()
    body = (*field_excerpts(revision.fields), *marking.excerpts(revision.passages()))
    facts = [f"{counted(revision.words_changed, 'word')} changed"]
    facts += ["headline"] * bool(headline) + ["figure"] * revision.number_changed
    facts += dict.fromkeys(detail.name for detail in details)
    if revision.kind == "edit":
        facts.append("with a notice" if revision.notice_added else "no notice")
    excerpts = (*filter(None, [headline]), *body, *beside)
    summary = ", ".join(facts)
    return Happening(revision.kind, revision.span, revision.version, summary, excerpts, details)


def history_lines(page: PageHistory, now: datetime, colour: bool) -> Iterator[str]:
    yield from [styled(line(page.title), "strong", colour)] if page.title else ()
    yield line(page.url)
    yield from (styled(f"also {line(alias)}", "faint", colour) for alias in page.aliases)
    facts = [counted(page.versions, "version") + f" in {counted(page.visits, 'visit')}"]
    if page.last_seen_at:
        facts.append(f"last seen {moment_text(page.last_seen_at, now)}")
    if due := page.next_visit_at:
        facts.append(f"next visit {moment_text(due, now) if due > now else 'due'}")
    why = f" ({page.reason})" if page.reason and page.status != "live" else ""
    yield line(f"{page.status.capitalize()}{why}: {', '.join(facts)}. Times are {now:%Z}.")
    for event in page.events:
        number = styled(f"{f'v{event.version}' if event.version else '':<4}", "strong", colour)
        yield from ("", f"{number} {span_text(event.span, now)}: {line(event.summary)}")
        for excerpt in event.excerpts[:_EXCERPTS]:
            yield f'     "{diff_text(marking.shortened(excerpt, _PIECE_CHARS), colour)}"'
        if event.version and (rest := len(event.excerpts[_EXCERPTS:])):
            versions = f"{event.version - 1} {event.version}"
            more = f"{counted(rest, 'more place')}: recrawl diff URL {versions}"
            yield f"     {styled(more, 'faint', colour)}"


def compare_versions(
    connection: Connection,
    page_id: int,
    names: tuple[str | None, str | None],
    now: float,
    zone: tzinfo | None,
    whole: bool,
) -> Comparison:
    """Compare two versions, each named by its number or a time; by default the last two."""
    ids = life.logged_ids(connection, page_id)
    versions = {row[0]: row for row in life.versions(connection, ids)}
    _, url = page_by_id(connection, page_id) or (page_id, "")
    if not versions:
        raise UsageError(f"{url} has no stored version yet: `recrawl history` says why")
    seen = {number: row[2] for number, row in versions.items()}
    # "What changed since Monday" has an answer even for a page that came on Tuesday.
    new = (version_named(names[1], seen, now, zone) or min(seen)) if names[1] else max(seen)
    previous = max((number for number in seen if number < new), default=new)
    old = (version_named(names[0], seen, now, zone) or min(seen)) if names[0] else previous
    texts = {n: life.version(connection, versions[n][1], "text")["text"] for n in {old, new}}
    before, after = (life.fields(connection, ids, number) for number in (old, new))
    fields = [
        (key, before[key], after[key]) for key in after if before.get(key, after[key]) != after[key]
    ]
    ordered = versions[new][5] not in UNORDERED
    if whole:
        body = marking.whole(texts[old], texts[new])
    else:
        body = marking.excerpts(changed_passages(texts[old], texts[new], ordered=ordered))
    titles = Passage(versions[old][6], versions[new][6])
    sides = (Side(n, local(versions[n][2], zone), local(versions[n][3], zone)) for n in (old, new))
    headline = (Piece("same", titles.new),) if titles.old == titles.new else marking.marked(titles)
    between = (x for x in life.changes(connection, ids) if min(old, new) < x[0] <= max(old, new))
    stored = (detail_of(each) for *_, beside in between for each in beside or ())
    details = net_details(stored, backwards=new < old)
    excerpts = (*map(detail_excerpt, details), *field_excerpts(fields), *body)
    return Comparison(url, next(sides), next(sides), headline, excerpts, tuple(details))


def comparison_lines(found: Comparison, now: datetime, colour: bool) -> Iterator[str]:
    yield line(found.url)
    for sign, style, side in (("-", "removed", found.old), ("+", "added", found.new)):
        seen = span_text(Span(side.first_seen_at, side.last_seen_at), now)
        yield styled(f"{sign * 3} version {side.version}, seen {seen}", style, colour)
    yield from ("", diff_text(found.headline, colour))
    for excerpt in found.excerpts:
        yield from ("", diff_text(excerpt, colour))
    if all(piece.kind == "same" for each in (found.headline, *found.excerpts) for piece in each):
        why = f": both are version {found.new.version}" if found.old == found.new else ""
        yield from ("", f"No difference{why}.")
