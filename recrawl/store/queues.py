"""Questions about which pages wait for a visit. Each is answered from an index."""

import json
from collections.abc import Generator, Iterable

from recrawl.model.document import Kind
from recrawl.model.page import Page, Tier
from recrawl.store.rows import text_key
from recrawl.store.state import State

_RETRIED = "queue = 'retry' AND site NOT IN (SELECT value FROM json_each(?))"


def pending_hosts(state: State, site: str) -> dict[str, int]:
    """How many pages of a site wait for their first fetch, by host."""
    query = "SELECT host, pages FROM queue_sizes WHERE site = ? AND queue = 'new' AND pages"
    return dict(state.select(query, site))


def pending_counts(state: State) -> dict[tuple[str, str], int]:
    """How many pages wait for their first fetch, by site and host."""
    query = "SELECT site, host, pages FROM queue_sizes WHERE queue = 'new' AND pages"
    return {(site, host): pages for site, host, pages in state.select(query)}


def has_pending(state: State, site: str, tier: Tier) -> bool:
    query = "SELECT 1 FROM pages WHERE queue = 'new' AND site = ? AND tier = ? LIMIT 1"
    return state.select(query, site, tier).fetchone() is not None


def pending(state: State, site: str, host: str, skip: set[int]) -> Generator[Page, None, None]:
    """The pending pages in frontier order. No page may be written while this is being read."""
    condition = "queue = 'new' AND site = ? AND host = ? ORDER BY tier, rank DESC, page_id"
    return state.stream_pages(condition, site, host, skip=skip)


def live_count(state: State, site: str) -> int:
    query = "SELECT total(pages) FROM queue_sizes WHERE site = ? AND queue = 'revisit'"
    return int(state.select(query, site).fetchone()[0])


def has_found_a_listing(state: State) -> bool:
    """Whether a live listing or feed is no seed. It reads every live page, so ask only of few."""
    live = state.pages("queue = 'revisit'")
    return any(page.kind in (Kind.LISTING, Kind.FEED) and not page.seed for page in live)


def due_count(state: State, site: str, until: float, most: int) -> int:
    due = "SELECT 1 FROM pages WHERE queue = 'revisit' AND site = ? AND due_at <= ? LIMIT ?"
    return int(state.select(f"SELECT count(*) FROM ({due})", site, until, most).fetchone()[0])


def earliest_visit(state: State, sites: Iterable[str], but: Iterable[str]) -> float | None:
    """When the next revisit on these sites is due, or the next retry on any but those."""
    revisit = "SELECT min(due_at) FROM pages WHERE queue = 'revisit' AND site = ?"
    rows = [state.select(revisit, site) for site in sites]
    rows.append(state.select(f"SELECT min(due_at) FROM pages WHERE {_RETRIED}", json.dumps([*but])))
    return min((at for row in rows if (at := row.fetchone()[0])), default=None)


def soonest(state: State, site: str, count: int) -> list[Page]:
    return state.pages("queue = 'revisit' AND site = ? ORDER BY due_at LIMIT ?", site, count)


def lately_due(state: State, site: str, until: float, count: int) -> list[Page]:
    condition = "queue = 'revisit' AND site = ? AND due_at <= ? ORDER BY due_at DESC LIMIT ?"
    return state.pages(condition, site, until, count)


def sample(state: State, site: str, count: int) -> list[Page]:
    """A random sample of a site's live pages that is the same from run to run."""
    return state.pages("queue = 'revisit' AND site = ? ORDER BY lot LIMIT ?", site, count)


def retries(state: State, until: float, count: int, but: Iterable[str]) -> list[Page]:
    """The troubled pages that are due, of all sites but these."""
    condition = f"{_RETRIED} AND due_at <= ? ORDER BY due_at LIMIT ?"
    return state.pages(condition, json.dumps([*but]), until, count)


def troubled(state: State, site: str, reason_code: str) -> list[Page]:
    return state.pages("queue = 'retry' AND site = ? AND trouble = ?", site, reason_code)


def missing(state: State, site: str) -> list[Page]:
    """Some of a site's pages that were not found, and have yet to be taken for removed."""
    return state.pages("queue = 'retry' AND site = ? AND is_missing LIMIT 50", site)


def with_text(state: State, text_hash: str) -> list[Page]:
    found = state.pages("text_hash = ? ORDER BY page_id LIMIT 50", text_key(text_hash))
    return [page for page in found if page.latest.text_hash == text_hash]


def naming_canonical(state: State, url: str) -> list[Page]:
    return state.pages("canonical_url = ? ORDER BY page_id LIMIT 5", url)


def aliases_of(state: State, page_id: int) -> list[Page]:
    return state.pages("alias_of = ?", page_id)
