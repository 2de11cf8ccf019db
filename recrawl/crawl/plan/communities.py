"""Grouping the pages that link to much into communities, for the view `hubs`."""

from dataclasses import dataclass
from pathlib import Path

from recrawl.crawl.sites import Sites
from recrawl.durations import DAY_S
from recrawl.store import queues
from recrawl.store.queries.learning import hub_graph
from recrawl.store.reader import reading
from recrawl.store.state import State

_TOPIC = "communities"
_REGROUP_GROWTH = 1.25
_LEAST_FOR_A_HUB = 11  # live pages, if none is a listing: see the view


@dataclass(frozen=True, slots=True)
class _Grouping:
    pages: int = 0  # that were live then
    at: float = 0.0
    communities: tuple[tuple[int, ...], ...] = ()  # the ids in each, the largest first


def regroup(state: State, data: Path, sites: Sites, now: float) -> None:
    """After a run that stored new pages. It reads the history, so it waits for growth or a day."""
    live = sum(queues.live_count(state, name) for name in sites)
    last = state.recall(_Grouping, _TOPIC) or _Grouping()
    is_due = live >= _REGROUP_GROWTH * last.pages or abs(now - last.at) >= DAY_S
    if not is_due or (live < _LEAST_FOR_A_HUB and not queues.has_found_a_listing(state)):
        return
    with reading(data, frugal=live > 100_000) as connection:
        edges = hub_graph(connection)
    state.remember(_TOPIC, "", _Grouping(live, now, communities_of(edges)), log=True)


def communities_of(edges: list[tuple[int, int, float]]) -> tuple[tuple[int, ...], ...]:
    """The sources of these weighted links, grouped by Louvain's method."""
    if not edges:
        return ()
    import networkx

    graph = networkx.Graph()
    graph.add_weighted_edges_from(edges)
    found = networkx.community.louvain_communities(graph, seed=0, threshold=1e-4)
    sources = {source for source, _, _ in edges}
    in_order = sorted(found, key=lambda members: (-len(members), min(members)))
    return tuple(hubs for members in in_order if (hubs := tuple(sorted(members & sources))))
