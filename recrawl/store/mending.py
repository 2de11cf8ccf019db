"""Replacing a damaged working state with one derived from the history, keeping what is sound."""

import sqlite3
from contextlib import ExitStack, suppress

from recrawl.model.page import Page
from recrawl.store import history, outbox, patrol, reader, rebuild, seals
from recrawl.store.history import Connection
from recrawl.store.layout import Layout
from recrawl.store.rows import page_from
from recrawl.store.state import State

# Pages whose latest row in log.identities was lost, and too damaged to say whose it was.
_WITHOUT_IDENTITY = """
SELECT page_id FROM (
    SELECT page_id, url, site, merged_into FROM log.current_pages
    EXCEPT SELECT page_id, url, site, merged_into FROM log.identities
    WHERE seq IN (SELECT max(seq) FROM log.identities GROUP BY page_id)
)
"""


def mend(layout: Layout, part: str) -> str:
    """Call it with the folder's lock held and the working state closed. Returns a note."""
    with reader.reading(layout.root) as connection, ExitStack() as pin:
        old = reader.pin_state(layout, pin)
        if old and (loss := history.outbox_loss(connection, old)):
            _draft_from(old, loss, connection, layout)
            outcome = ""
            if loss.rows:
                outcome = (
                    f". {len(loss.rows):,} of the rows that waited for the history could not be "
                    "saved: their pages are as they were before, and their next visits catch up"
                )
        else:
            rebuild.draft(connection, layout, lost=True)
            outcome = ". Visits that had not reached the history will be made again"
    aside = rebuild.replace_state(layout, keep_old=True)
    return (
        f"{layout.state.name} was damaged in {part}, and was rebuilt from the history{outcome}; "
        f"the old one is {aside}"
    )


def _draft_from(
    old: sqlite3.Connection, loss: outbox.Loss, connection: Connection, layout: Layout
) -> None:
    """`connection` shows the history with the rows of the old outbox that can be saved."""
    with rebuild.drafting(layout) as state:
        outbox.carry_over(old, state.database, history.folder_id(connection), loss)
        rebuild.derive(connection, state)
        for (page_id,) in history.stream(connection, _WITHOUT_IDENTITY):
            state.log_identity(state.page(page_id))
        for keep in (_keep_memos, _keep_readings, _keep_pages):
            with suppress(sqlite3.DatabaseError):  # all of these can be learned or found again
                keep(old, state, loss)


def _keep_memos(old: sqlite3.Connection, state: State, _: outbox.Loss) -> None:
    # One without a seal may be the very memo that could not be decoded.
    condition = "seal NOT NULL AND topic NOT IN (?, ?)"
    for memo, is_sound in seals.MEMOS.scan(old, condition, outbox.OWNER, patrol.TOPIC):
        if is_sound:
            state.put_blob(*memo)


def _keep_readings(old: sqlite3.Connection, state: State, loss: outbox.Loss) -> None:
    for (page_id, memory, links), is_sound in seals.READINGS.scan(old):
        if is_sound and page_id not in loss.pages:
            state.put_reading(page_id, memory, links)


def _keep_pages(old: sqlite3.Connection, state: State, loss: outbox.Loss) -> None:
    """Put back the pages whose own rows were lost: their sources may never be read again."""
    for (page_id, *_, packed), is_sound in seals.PAGES.scan(old) if loss.rows else ():
        if not is_sound:
            continue
        was, derived = page_from(packed), state.pages("page_id = ?", page_id)
        if page_id in loss.pages:
            if not derived:  # it went back to before it was found
                found = was.url, was.site, was.provenance, was.seed, was.kind
                state.put(Page(page_id, *found, ranking=was.ranking, claims=was.claims))
        elif [(page.url, page.version) for page in derived] != [(was.url, was.version)]:
            state.put(was)  # its row was too damaged to say whose it was
            if body := seals.BODIES.get(old, page_id):
                seals.BODIES.put(state.database, page_id, *body)
