"""Ranking a frontier by the whole graph of links, at the start of a run."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from recrawl.crawl.sites import Sites
from recrawl.discover.order import PageRank
from recrawl.discover.pagerank import pagerank
from recrawl.model.page import Status, Tier
from recrawl.store import queues
from recrawl.store.queries.learning import link_graph
from recrawl.store.reader import reading
from recrawl.store.state import State

# Ranking reads every link, so it waits until the crawl has grown by this factor.
_RERANK_GROWTH = 1.1


def rank_by_graph(state: State, data: Path, sites: Sites) -> None:
    """For sites in PageRank order: rank their pages by the links found in earlier runs."""
    ranked = {
        name: site
        for name, site in sites.items()
        if isinstance(site.order, PageRank) and queues.has_pending(state, name, Tier.LINKED)
    }
    fetched = sum(queues.live_count(state, name) for name in sites) if ranked else 0
    if fetched <= _RERANK_GROWTH * (state.recall(int, "ranked") or 0):
        return
    with reading(data) as connection:
        edges = link_graph(connection)
    if not len(edges["source"]):
        return
    sources, targets = (np.asarray(edges[end], np.int64) for end in ("source", "target"))
    ranks = pagerank(sources, targets, state.next_page_id())
    for page in state.all_pages():
        if site := ranked.get(page.site):
            ranking = page.ranking
            standing = replace(ranking.standing, pagerank=float(ranks[page.page_id]))
            by_order = page.status is Status.PENDING and ranking.tier is Tier.LINKED
            rank = site.order.score(standing) if by_order else ranking.rank
            state.put(
                replace(page, ranking=replace(ranking, standing=standing, rank=rank)), log=False
            )
    state.remember("ranked", "", fetched)
