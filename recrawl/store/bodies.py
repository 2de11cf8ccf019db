"""Raw bodies, read back from the history."""

from recrawl.errors import StoreError
from recrawl.model.work import Packed
from recrawl.store import packing
from recrawl.store.history import Connection


def raw_body(connection: Connection, body_hash: str | None) -> bytes:
    """The bytes that the server sent, checked against `versions.body_hash`."""
    packed = _packed(connection, body_hash)
    key = _packed(connection, packed.base_hash) if packed.base_hash else None
    return packing.unpack(packed, key)


def _packed(connection: Connection, body_hash: str | None) -> Packed:
    # A body that came back may be stored twice. Prefer the copy that stands alone.
    rows = connection.execute(
        "SELECT base_hash, data FROM log.bodies WHERE body_hash = ?", [body_hash]
    ).fetchall()
    if body_hash is None or not rows:
        raise StoreError("the raw body of that version has been pruned; its text is still there")
    return Packed(body_hash, *min(rows, key=lambda row: row[0] is not None))
