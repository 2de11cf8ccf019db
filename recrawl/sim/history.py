"""The user's own history as a trace."""

from dataclasses import replace

import numpy as np

from recrawl.config.data import Data, data_folder
from recrawl.errors import UsageError
from recrawl.model.document import Kind
from recrawl.sim.trace import Trace, TraceRow, What

CAVEAT = (
    "the history holds only the changes that were seen: several between two visits count as one, "
    "at a time drawn between the two. So waking more often than the crawl did, or a larger budget, "
    "would find more than this shows"
)
_PAGES = """
    SELECT p.url, p.kind, epoch(v.first_at),
        epoch(coalesce(p.published_at, CASE WHEN NOT p.backlog THEN p.first_seen_at END)),
        epoch(v.last_at), p.status IN ('live', 'failing', 'blocked')
    FROM pages AS p JOIN (
        SELECT page_id, min(visited_at) AS first_at, max(visited_at) AS last_at
        FROM visits WHERE version IS NOT NULL GROUP BY page_id
    ) AS v USING (page_id)
    WHERE p.status <> 'alias' ORDER BY p.page_id
"""
_CHANGES = """
    SELECT url, epoch(coalesce(changed_at, not_before)), epoch(coalesce(changed_at, detected_at))
    FROM changes WHERE kind IN ('edit', 'listing') ORDER BY detected_at, page_id
"""


def read_history(data: Data, *, seed: int = 0) -> Trace:
    """Each page from its first fetch, and each change somewhere in the window that held it."""
    from recrawl.store.reader import reading  # DuckDB is slow to import, and a trace needs none

    folder = data_folder(data)
    with reading(folder) as connection:
        pages, changes = (connection.execute(query).fetchall() for query in (_PAGES, _CHANGES))
    published = {url: published_at for url, _, _, published_at, _, _ in pages}
    changes = [change for change in changes if change[0] in published]
    if not changes:
        raise UsageError(f"{folder} holds no changes yet, so there is nothing to replay")
    shares = np.random.default_rng(seed).random(len(changes)).tolist()
    events = [
        TraceRow(url, What.CHANGE, latest - share * (latest - earliest))
        for (url, earliest, latest), share in zip(changes, shares, strict=True)
    ]
    for url, _, first_at, _, last_at, watched in pages:
        events.append(TraceRow(url, What.BORN, first_at))
        events += [] if watched else [TraceRow(url, What.GONE, last_at)]
    trace = Trace.from_events(events, {url: Kind(kind) for url, kind, *_ in pages if kind})
    return replace(
        trace,
        published_at=np.array([published[url] for url in trace.urls], float),
        end=max(last_at for *_, last_at, _ in pages),
        caveat=CAVEAT,
    )
