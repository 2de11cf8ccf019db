import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import frontier
from recrawl.discover.order import DEFAULT_ORDER, ORDERS, importance, make_order
from recrawl.discover.pagerank import pagerank
from recrawl.errors import UsageError
from recrawl.model.link import Link, Standing, Target

SEED = Standing(cash=1.0)
LINK = Link("https://example.com/a")


@pytest.mark.parametrize(
    ("name", "better", "worse"),
    [
        ("breadth", Standing(depth=1), Standing(depth=2, backlinks=9)),
        ("backlinks", Standing(depth=9, backlinks=2), Standing(backlinks=1)),
        ("opic", Standing(cash=0.2), Standing(cash=0.1, pagerank=9)),
        ("pagerank", Standing(pagerank=2), Standing(cash=1, pagerank=1)),
        ("pagerank", Standing(cash=0.2), Standing(cash=0.1)),
        ("focused", Standing(depth=9, relevance=0.2), Standing(relevance=0.1)),
    ],
)
def test_each_order_ranks_by_its_own_measure(name, better, worse):
    order = make_order(name, keywords=["ferry"])
    assert order.score(better) > order.score(worse)


@pytest.mark.parametrize("name", ORDERS)
def test_cash_is_shared_among_links_and_adds_up(name):
    order = make_order(name, keywords=["ferry"])
    child = order.credit(SEED, LINK, 4, None)
    assert (child.depth, child.cash, order.credit(SEED, LINK, 2, child).cash) == (1, 0.25, 0.75)


@pytest.mark.parametrize("tunnel", [0, 1, 3])
def test_focus_tunnels_through_so_many_irrelevant_pages(tunnel):
    order = make_order("focused", keywords=["ferry"], tunnel=tunnel)
    page = order.read(SEED, "Ferry news", "")
    for _ in range(tunnel + 1):
        page = order.read(order.credit(page, LINK, 1, None), "Weather", "Rain.")
    assert order.read(page, "Weather", "Rain.") == page
    assert order.credit(page, LINK, 1, None) is None
    assert order.credit(page, Link(LINK.url, text="The ferry"), 1, None)
    assert order.credit(page, Link(LINK.url, Target.FEED), 1, None)


@pytest.mark.parametrize(
    ("keyword", "link", "matches"),
    [
        ("ferry", Link(LINK.url, text="FERRIES return"), True),
        ("Zürich airport", Link("https://example.com/zurich-airport-shut"), True),
        ("渡轮", Link(LINK.url, summary="新渡轮开航"), True),
        ("C++", Link(LINK.url, text="Learn C++ today"), True),
        ("art", Link(LINK.url, text="Start this article"), False),
    ],
)
def test_keywords_in_anchors_teasers_and_addresses(keyword, link, matches):
    child = make_order("focused", keywords=[keyword]).credit(SEED, link, 1, None)
    assert (child.relevance > 0) is matches


@pytest.mark.parametrize(("name", "cause"), [("depth", "one of breadth"), ("focused", "keywords")])
def test_a_bad_choice_names_the_fix(name, cause):
    with pytest.raises(UsageError, match=cause):
        make_order(name)


def test_importance_is_gentle_and_bounded():
    assert [importance(count) for count in (0, 1, 10, 10**9)] == pytest.approx([1, 1, 4 / 3, 2])


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7))))
def test_pagerank_solves_its_equation(edges):
    sources, targets = np.array(edges, dtype=np.int32).reshape(-1, 2).T
    links = np.zeros((8, 8))
    np.add.at(links, (sources, targets), sources != targets)
    links[links.sum(axis=1) == 0] = 1
    steps = links / links.sum(axis=1, keepdims=True)
    exact = np.linalg.solve(np.eye(8) - 0.85 * steps.T, np.full(8, 0.15))
    assert pagerank(sources, targets, 8) == pytest.approx(exact, abs=1e-4)


def test_the_default_order_beats_breadth_first_on_a_power_law_graph():
    site = frontier.power_law_site(seed=0, size=2000)
    truth = frontier.ranks(site, list(range(len(site))))
    default, breadth = (frontier.crawl(site, make_order(x)) for x in (DEFAULT_ORDER, "breadth"))
    assert truth[default].sum() > truth[breadth].sum()
