"""The link graph as GraphML. A node's id is its address; a link to an alias leads to its page."""

import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from recrawl.store.queries.selection import Selection

_NODE = {"label": "string", "site": "string", "kind": "string", "status": "string", "depth": "int"}
_EDGE = {"anchor": "string", "nofollow": "boolean", "first_seen_at": "string"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")

_EDGES = """
CREATE TEMP TABLE edges AS
SELECT coalesce(a.page_url, l.from_url) AS source, coalesce(b.page_url, l.to_url) AS target,
    arg_min(anchor, l.first_seen_at), bool_and(nofollow), min(l.first_seen_at)
FROM ({links}) AS l
LEFT JOIN aliases AS a ON a.url = l.from_url
LEFT JOIN aliases AS b ON b.url = l.to_url
GROUP BY ALL HAVING source <> target
"""
_NODES = """
WITH known AS (FROM ({pages}) WHERE url NOT IN (SELECT url FROM aliases)),
    nodes AS (SELECT url FROM known UNION SELECT source FROM edges UNION SELECT target FROM edges)
SELECT DISTINCT ON (url) url, coalesce(nullif(title, ''), url), site, kind, status, depth
FROM nodes LEFT JOIN known USING (url) ORDER BY url, page_id
"""


def write_graphml(selection: Selection, path: Path) -> dict[str, int]:
    selection.connection.execute(_EDGES.format(links=selection.query("links")))
    counts = {"node": 0, "edge": 0}
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for owner, keys in (("node", _NODE), ("edge", _EDGE)):
            file.writelines(
                f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
                for name, kind in keys.items()
            )
        file.write('<graph edgedefault="directed">\n')
        for url, *values in selection.rows(_NODES.format(pages=selection.query("pages"))):
            file.write(f"<node id={quoteattr(url)}>{_data(_NODE, values)}</node>\n")
            counts["node"] += 1
        for source, target, *values in selection.rows("FROM edges ORDER BY source, target"):
            ends = f"source={quoteattr(source)} target={quoteattr(target)}"
            file.write(f"<edge {ends}>{_data(_EDGE, values)}</edge>\n")
            counts["edge"] += 1
        file.write("</graph>\n</graphml>\n")
    return counts


def _data(keys: Iterable[str], values: Iterable[object]) -> str:
    return "".join(
        f'<data key="{key}">{_text(value)}</data>'
        for key, value in zip(keys, values, strict=True)
        if value not in (None, "")
    )


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return str(value).lower() if isinstance(value, bool) else escape(_NOT_XML.sub("", str(value)))
