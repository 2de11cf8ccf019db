"""Making the working state anew from the history alone."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from recrawl.model.work import Packed
from recrawl.steps import counting, step
from recrawl.store import history, outbox
from recrawl.store.history import Connection, stream
from recrawl.store.layout import Layout
from recrawl.store.rows import page_from_json
from recrawl.store.state import State, open_state

# The memo that tells the next run to learn again what the history does not hold.
REBUILT = "rebuilt"

# A paywalled version is only a headline, so the one before it is what pages are compared with.
_BASELINES = """
WITH latest AS (
    SELECT page_id, arg_max(body_hash, version) AS body_hash,
        arg_max(content_type, version) AS content_type
    FROM versions WHERE NOT paywalled GROUP BY page_id
), bodies AS (
    SELECT * FROM log.bodies WHERE seq IN (SELECT min(seq) FROM log.bodies GROUP BY body_hash)
)
SELECT page_id, content_type, body.body_hash, body.data, key.body_hash, key.data
FROM latest
JOIN bodies AS body USING (body_hash)
LEFT JOIN log.bodies AS key ON key.body_hash = body.base_hash AND key.base_hash IS NULL
"""


def rebuild(connection: Connection, layout: Layout, *, lost: bool) -> None:
    """Write state.sqlite anew, all or nothing. `lost` says that an outbox may have held rows."""
    draft(connection, layout, lost=lost)
    replace_state(layout)


def draft(connection: Connection, layout: Layout, *, lost: bool) -> None:
    """Write a working state with an empty outbox, for `replace_state` to put in place."""
    last_seq = history.last_seq(connection)
    skip_to = outbox.seq_above_lost(layout.seq_floor, last_seq) if lost else 0
    with drafting(layout) as state:
        outbox.start(state.database, history.folder_id(connection), last_seq, skip_to)
        if last_seq:
            derive(connection, state)


@contextmanager
def drafting(layout: Layout) -> Iterator[State]:
    """An empty working state under another name, inside a transaction."""
    remove_sqlite(layout.state_draft)
    try:
        with (
            step("Rebuilding the working state"),
            closing(open_state(layout.state_draft)) as database,
        ):
            state = State(database)
            with state.transaction():
                yield state
    except BaseException:
        remove_sqlite(layout.state_draft)
        raise


def replace_state(layout: Layout, *, keep_old: bool = False) -> Path:
    """Put the draft in the place of state.sqlite. Returns where the old one is, if it is kept."""
    aside = layout.root / f"state.{time.strftime('%Y%m%dT%H%M%S')}.sqlite"
    if keep_old:
        layout.state.replace(aside)
    remove_sqlite(layout.state)
    layout.state_draft.rename(layout.state)
    return aside


def remove_sqlite(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def derive(connection: Connection, state: State) -> None:
    """Fill an empty working state with all that follows from the history."""
    for url, page_id in stream(connection, "SELECT url, page_id FROM aliases"):
        state.point(url, page_id)
    with step("Pages") as tell:
        total = history.scalar(connection, "SELECT count(DISTINCT page_id) FROM log.pages")
        pages = stream(connection, "SELECT to_json(p) FROM log.current_pages AS p")
        for (row,) in counting(pages, tell, total):
            state.put(page_from_json(row), log=False)
    with step("Raw bodies") as tell:
        baselines = counting(stream(connection, _BASELINES), tell)
        for page_id, content_type, body_hash, data, key_hash, key in baselines:
            if key_hash:
                state.put_body(page_id, Packed(key_hash, None, key), content_type)
            state.put_body(page_id, Packed(body_hash, key_hash, data), content_type)
    for topic, name, value in stream(
        connection, "SELECT topic, name, value FROM log.current_memos"
    ):
        state.put_blob(topic, name, value.encode())
    if state.next_page_id() > 1:
        state.remember(REBUILT, "", True)
