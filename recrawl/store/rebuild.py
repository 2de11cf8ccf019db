"""Making the working state anew from the history alone."""

from contextlib import closing
from pathlib import Path

from recrawl.model.work import Packed
from recrawl.store import history, outbox
from recrawl.store.history import Connection, stream
from recrawl.store.layout import Layout
from recrawl.store.rows import page_from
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
    last_seq = history.last_seq(connection)
    skip_to = outbox.seq_above_lost(layout.seq_floor, last_seq) if lost else 0
    draft = layout.root / "state.draft"
    remove_sqlite(draft)
    connection.execute("USE history")
    with closing(open_state(draft)) as database:
        state = State(database)
        with state.transaction():
            outbox.start(database, history.folder_id(connection), last_seq, skip_to)
            if last_seq:
                _copy(connection, state)
    remove_sqlite(layout.state)
    draft.rename(layout.state)


def remove_sqlite(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _copy(connection: Connection, state: State) -> None:
    for url, page_id in stream(connection, "SELECT url, page_id FROM aliases"):
        state.point(url, page_id)
    for (row,) in stream(connection, "SELECT to_json(p) FROM log.current_pages AS p"):
        state.put(page_from(row), log=False)
    for page_id, content_type, body_hash, data, key_hash, key in stream(connection, _BASELINES):
        if key_hash:
            state.put_body(page_id, Packed(key_hash, None, key), content_type)
        state.put_body(page_id, Packed(body_hash, key_hash, data), content_type)
    for topic, name, value in stream(
        connection, "SELECT topic, name, value FROM log.current_memos"
    ):
        state.put_blob(topic, name, value.encode())
    if state.next_page_id() > 1:
        state.remember(REBUILT, "", True)
