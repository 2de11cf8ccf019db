"""Finding the page or the site that a user means, without taking the folder's lock."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from recrawl import urls
from recrawl.config.settings import Schedule
from recrawl.config.units import SAVED
from recrawl.errors import StoreError, UsageError
from recrawl.model.page import Page
from recrawl.store import migrations, reader, seals
from recrawl.store.history import Connection, scalar
from recrawl.store.state import State

_SECRETS = {"sites": {"__all__": {"headers", "basic_auth"}}}


@dataclass(frozen=True, slots=True)
class Inspection:
    state: State  # read-only
    schedule: Schedule  # of the latest run, without its credentials

    def find(self, text: str) -> Page:
        """The page at an address typed loosely: an old one, with trackers, or with no scheme."""
        for url in spellings(text):
            if page := self.state.page_at(url):
                return self.state.original(page)
        raise _unknown(text)


def find_page(connection: Connection, text: str) -> tuple[int, str]:
    """The id and the current address of a loosely typed page, from the history alone."""
    found = connection.execute(
        """
        SELECT page_id, page_url FROM (
            SELECT page_id, page_url, url, 0 AS preference FROM aliases
            UNION ALL SELECT page_id, url, url, 1 FROM pages
        ) WHERE list_contains($1, url) ORDER BY list_position($1, url), preference LIMIT 1
        """,
        [list(spellings(text))],
    ).fetchall()
    if not found:
        raise _unknown(text)
    return found[0][0], found[0][1]


def page_by_id(connection: Connection, page_id: int) -> tuple[int, str] | None:
    """The id and address that a page has now. It may have been merged into another."""
    latest = "SELECT merged_into, url FROM log.identities WHERE page_id = ? ORDER BY seq DESC"
    if (row := connection.execute(latest, [page_id]).fetchone()) is None:
        return None
    return page_by_id(connection, row[0]) if row[0] else (page_id, row[1])


def site_of(connection: Connection, page_id: int) -> str:
    return str(scalar(connection, "SELECT site FROM log.owners WHERE page_id = ?", page_id))


def site_names(connection: Connection) -> list[str]:
    query = "SELECT coalesce(list(DISTINCT site ORDER BY site), []) FROM log.owners"
    return list(scalar(connection, query))


def memo(connection: Connection, topic: str, name: str) -> str | None:
    """The latest value of a memo that was logged to the history, as JSON."""
    query = "SELECT arg_max(value, seq) FROM log.memos WHERE topic = ? AND name = ?"
    value: str | None = scalar(connection, query, topic, name)
    return value


def check_sites(connection: Connection, names: Sequence[str]) -> None:
    """Refuse a name that no site has, and suggest the likeliest that exist."""
    known = site_names(connection) if names else []
    for name in (name for name in names if name not in known):
        likely = get_close_matches(name, known, n=5, cutoff=0.4) or known[:10]
        raise UsageError(f'no site is called "{name}": try {", ".join(likely)}')


def spellings(text: str) -> Iterator[str]:
    """The addresses that someone who typed `text` may mean, likeliest first."""
    url = urls.parse_seed(text)
    if (routed := urls.parse_routed_seed(text)) != url:
        yield routed
    yield url
    path, mark, query = urls.path_of(url).partition("?")
    site = urls.site_of(url)
    for each in (path, path.removesuffix("/") if path.endswith("/") else f"{path}/"):
        for host in (site, f"www.{site}"):
            yield from (f"{scheme}://{host}{each}{mark}{query}" for scheme in ("https", "http"))


def remember_schedule(state: State, schedule: Schedule) -> None:
    """Keep the schedule in the working state, for commands that are given only the folder."""
    state.put_blob("settings", "", saved_form(schedule))


def ran_bare_addresses(state: State) -> bool:
    """Whether the latest run is known to have had no schedule file."""
    saved = state.blob("settings")
    return bool(saved and not json.loads(saved).get("source"))


def saved_form(schedule: Schedule) -> bytes:
    """The schedule as JSON, without its credentials."""
    saved = schedule.model_dump(by_alias=True, exclude_unset=True, exclude=_SECRETS)
    return json.dumps(saved, default=str).encode()


@contextmanager
def inspecting(data: str | Path) -> Iterator[Inspection]:
    """Open the working state read-only, as it is at this instant, with the latest schedule."""
    layout = reader.existing(data)
    with ExitStack() as stack, _reworded_damage():
        database = reader.pin_state(layout, stack)
        if database and (formats := migrations.state_formats(database, layout.state)):
            # A reader changes nothing, so it migrates a temporary copy.
            older, database = database, stack.enter_context(closing(seals.connect("")))
            older.backup(database)
            migrations.migrate_state(database, formats)
        saved = State(database).blob("settings") if database else None
        if database is None or not saved:
            raise StoreError(
                f"{layout.root} has no working state yet: the next `recrawl run` rebuilds it"
            )
        yield Inspection(State(database), Schedule.model_validate(json.loads(saved), context=SAVED))


@contextmanager
def _reworded_damage() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise seals.Damaged(seals.damage_in(error) or f"its structure ({error})") from None


def _unknown(text: str) -> UsageError:
    search = "SELECT url FROM pages WHERE url LIKE '%word%'"
    return UsageError(f'no known page is at {text}: search for it with recrawl sql "{search}"')
