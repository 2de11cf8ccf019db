import itertools
import uuid
from email.utils import formatdate

import pytest

from recrawl.detect.validators import changed_at
from recrawl.model.host import Trust
from recrawl.model.page import Latest
from recrawl.model.work import Response
from tests.support.pages import story
from tests.support.web import Reply, moved, tagged


def conditional(site, prefix):
    return [
        (request.headers["If-None-Match"], request.headers["If-Modified-Since"])
        for request in site.log
        if request.path.startswith(prefix)
    ]


@pytest.mark.parametrize(
    "sent", [('W/"a b"', "Tue, 3 Mar 2020 10:00:00 +0000"), ("caf\xe9-unquoted", "yesterday")]
)
def test_validators_are_echoed_untouched(crawler, site, sent):
    site.routes["/a"] = Reply(story("a"), headers={"ETag": sent[0], "Last-Modified": sent[1]})
    crawler.run("/a", depth=0)
    crawler.again("/a", depth=0)
    assert conditional(site, "/a") == [(None, None), sent]


def test_a_304_refreshes_the_validators_it_brings_and_keeps_the_others(crawler, site):
    site.routes["/a"] = Reply(story("a"), headers={"ETag": '"1"', "Last-Modified": "then"})
    crawler.run("/a", depth=0)
    site.routes["/a"] = Reply(status=304, headers={"ETag": '"2"'})
    crawler.again("/a", depth=0)
    crawler.again("/a", depth=0)
    assert conditional(site, "/a")[-1] == ('"2"', "then")


def test_a_tag_that_never_matches_is_no_change(crawler, site):
    site.routes["/a"] = lambda _: Reply(story("a"), headers={"ETag": f'"{uuid.uuid4()}-gzip"'})
    for _ in range(3):
        crawler.again("/a", depth=0)
    assert crawler.column("SELECT outcome FROM visits ORDER BY visited_at")[1:] == ["unchanged"] * 2


def test_validators_go_only_to_the_address_that_issued_them(crawler, site):
    site.routes |= {"/a": moved("/b", 302), "/b": tagged(story("b"))}
    crawler.run("/a", depth=0)
    crawler.again("/a", depth=0)
    assert conditional(site, "/a") == [(None, None)] * 2
    assert crawler.rows("SELECT url, outcome, redirected_to FROM visits WHERE run_id = 2") == [
        ("/a", "not_modified", "/b")
    ]


def test_a_304_that_nobody_asked_for_is_an_error(crawler, site):
    site.routes["/a"] = Reply(status=304)
    crawler.run("/a", depth=0)
    assert crawler.column("SELECT error FROM visits") == ["HTTP 304 to an unconditional request"]


def test_validators_are_not_saved_without_their_version(crawler, site):
    site.routes["/a"] = Reply(story("a"), headers={"ETag": '"1"'})
    crawler.run("/a", depth=0)
    site.routes["/a"] = Reply("<html><body></body></html>", headers={"ETag": '"2"'})
    crawler.again("/a", depth=0)
    crawler.again("/a", depth=0)
    assert [tag for tag, _ in conditional(site, "/a")] == [None, '"1"', '"1"']


def test_at_least_every_twentieth_304_is_audited_across_runs(crawler, site):
    for path in site.publish(7):
        site.routes[path] = tagged(story(path))
    for _ in range(8):
        crawler.again()
    purposes = crawler.column(
        "SELECT purpose FROM visits WHERE http_status = 304 OR purpose = 'audit'"
    )
    assert (purposes.count("revisit"), purposes.count("audit")) == (49, 2)
    assert crawler.rows("SELECT validators, audits, false_304s FROM hosts") == [("audited", 2, 0)]


def test_an_audit_that_the_limit_cut_off_is_made_by_the_next_run(crawler, site):
    paths = site.publish(20)
    site.routes |= {path: tagged(story(path)) for path in paths}
    crawler.run(*paths, depth=0)
    crawler.again(*paths, depth=0, limit=20)
    crawler.again(*paths, depth=0, limit=4)
    assert crawler.column("SELECT run_id FROM visits WHERE purpose = 'audit'") == [3]


@pytest.mark.slow
def test_a_host_whose_304s_are_false_is_fetched_whole_until_it_has_long_been_honest(crawler, site):
    def stuck(path, word):
        full = Reply(story(path, word), headers={"ETag": '"stuck"'})
        return lambda request: Reply(status=304) if request.headers["If-None-Match"] else full

    paths = site.publish(22)
    site.routes |= {path: stuck(path, "seven") for path in paths}
    crawler.run()
    site.routes |= {path: stuck(path, "nine") for path in paths}
    assert "answers 304 for pages that have changed" in crawler.again(after="1h").messages[0]
    crawler.again(after="1h")
    assert crawler.events() == ["edit"] * 22
    assert crawler.column("SELECT validators FROM hosts") == ["distrusted"]
    # The false 304s of the second run do not narrow the window.
    assert crawler.count("changes JOIN runs ON runs.run_id = 2 WHERE not_before > started_at") == 0
    crawler.again(after="31d")
    assert crawler.column("SELECT validators FROM hosts") == ["audited"]


def test_a_truthful_last_modified_earns_exact_times(crawler, site, clock):
    times = []
    for number in range(5):
        clock.skip("3h")
        times.append(int(clock()))
        headers = {"Last-Modified": formatdate(times[-1], usegmt=True)}
        site.routes["/a"] = Reply(story("a", str(number)), headers=headers)
        crawler.again("/a", depth=0, after="1h")
    assert crawler.column("SELECT dates FROM hosts") == ["truthful"]
    exact = crawler.column("SELECT epoch(changed_at) FROM changes ORDER BY detected_at")
    assert exact == [None, None, *(pytest.approx(at, abs=2) for at in times[3:])]


@pytest.mark.parametrize(("lag_s", "verdict"), [(0, "always_now"), (600, "unreliable")])
def test_a_last_modified_that_moves_by_itself_is_not_believed(crawler, site, clock, lag_s, verdict):
    visits = itertools.count()
    site.routes["/a"] = lambda _: Reply(
        story("a", str(next(visits) // 2)),
        headers={"Last-Modified": formatdate(clock() - lag_s, usegmt=True)},
    )
    for _ in range(8):
        crawler.again("/a", depth=0, after="1h")
    assert crawler.column("SELECT dates FROM hosts") == [verdict]
    assert crawler.column("SELECT changed_at FROM changes") == [None] * 3


@pytest.mark.parametrize("status", [400, 412])
def test_a_server_that_fails_every_conditional_request_still_shows_its_edits(crawler, site, status):
    def serve(word):
        full = Reply(story("a", word), headers={"ETag": f'"{word}"'})
        site.routes["/a"] = lambda r: Reply(status=status) if r.headers["If-None-Match"] else full

    for word in ("seven", "nine", "nine"):
        serve(word)
        crawler.again("/a", depth=0)
    assert crawler.events() == ["edit"]


@pytest.mark.parametrize(
    ("date_ago_s", "age"), [(600, "600"), (0, "600"), (0, "soon"), (0, "9" * 5000)], ids=range(4)
)
def test_the_time_of_an_edit_is_right_whether_or_not_a_cache_restamps_the_date(date_ago_s, age):
    now = 1_800_000_000
    dates = {"date": now - date_ago_s, "last-modified": now - 3600}
    headers = (*((name, formatdate(at, usegmt=True)) for name, at in dates.items()), ("age", age))
    latest = Latest(confirmed_at=now - 7200)
    response = Response("", now, status=200, headers=headers)
    assert changed_at(Trust(dates="truthful"), latest, response) == now - 3600
