"""Who gets a slot when there are more hosts than slots."""

import math

import pytest

from recrawl.crawl.frontier.precedence import Workload, in_order
from tests.support.pages import story

WORKLOADS = {"short": Workload(2, 2), "many": Workload(30, 30), "slow": Workload(5, 50)}
WAITING = list(WORKLOADS)


def test_the_longest_work_goes_first_after_work_of_unknown_length():
    workloads = WORKLOADS | {"unread": Workload(1, 1, may_grow=True)}
    assert in_order(list(workloads), workloads, 2, math.inf, 100) == [
        *("unread", "slow", "many", "short")
    ]


@pytest.mark.parametrize(("fetches", "seconds"), [(36, 100), (100, 20), (100, 0), (100, -5)])
def test_hosts_take_turns_if_the_work_may_not_fit(fetches, seconds):
    assert in_order(WAITING, WORKLOADS, 2, fetches, seconds) == WAITING


def test_one_endless_host_does_not_make_the_others_take_turns():
    workloads = WORKLOADS | {"endless": Workload(10**6, 10**6)}
    assert in_order(WAITING, workloads, 2, math.inf, 100) == ["slow", "many", "short"]


@pytest.fixture
def sites(new_site):
    """The largest is the last by name, and so by turn."""
    sites = [new_site(f"127.0.0.{number}") for number in (1, 2, 3)]
    for site, pages in zip(sites, (2, 4, 12), strict=True):
        site.routes |= {f"/{n}": story(f"{site.host} {n}") for n in range(pages)}
    return sites


def addresses(sites):
    return [site.url + path for site in sites for path in site.routes]


def by_first_request(sites, prefix):
    return sorted(sites, key=lambda s: min(r.began for r in s.log if r.path.startswith(prefix)))


def test_a_run_begins_with_the_host_that_has_most_to_do(crawler, sites):
    crawler.run(*addresses(sites), depth=0, max_hosts=1)
    assert by_first_request(sites, "/") == sites[::-1]


def test_pages_that_were_found_count_as_work(crawler, sites):
    for site, pages in zip(sites, (1, 4, 14), strict=True):
        site.publish(pages)
    crawler.run(*(site.url for site in sites), sitemaps=False, max_hosts=1)
    assert by_first_request(sites, "/news") == sites[::-1]


def test_no_host_goes_without_under_a_limit(crawler, sites):
    report = crawler.run(*addresses(sites), depth=0, max_hosts=1, limit=10)
    assert report.stopped_by == "limit" and all(site.asked("/0") for site in sites)
