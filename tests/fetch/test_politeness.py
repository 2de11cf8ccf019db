import itertools
import threading
from dataclasses import replace
from email.utils import formatdate

import pytest

from recrawl.fetch import pacing
from recrawl.model.host import Pace, RobotsFile
from recrawl.model.work import Response
from tests.support.pages import front, story
from tests.support.web import Raw, Reply, moved
from tests.workers.batches import batch_for


def gaps(site):
    return [b.began - a.ended for a, b in itertools.pairwise(site.log)]


@pytest.mark.slow
def test_one_request_at_a_time_with_a_pause_between_also_across_runs(crawler, site):
    site.publish(2)
    site.routes |= {"/news/0": moved("/news/0b"), "/news/0b": story(0)}
    crawler.run(delay=0.15)
    crawler.run(delay=0.15, visit_all=True)
    assert len(site.log) == 9
    assert min(gaps(site)) >= 0.149


def test_hosts_are_worked_on_at_once(crawler, new_site):
    sites = [new_site(f"127.0.0.{n}") for n in range(2, 8)]
    everyone = threading.Barrier(len(sites), timeout=20)
    for each in sites:
        each.routes["/"] = lambda _: everyone.wait() is None or story("front")
    assert crawler.run(*(each.url for each in sites), depth=0).outcomes["new"] == 6


def test_a_slow_host_holds_up_no_other(crawler, site, new_site):
    slow, done = new_site("127.0.0.2"), threading.Event()
    last = site.publish(5)[-1]
    site.routes[last] = lambda _: done.set() or story(last)
    slow.routes["/"] = lambda _: story("slow") if done.wait(20) else Reply(status=500)
    assert crawler.run("/", slow.url).outcomes["new"] == 7


@pytest.mark.slow
def test_crawl_delay_wins_when_it_is_longer(crawler, site):
    site.publish(2)
    site.routes["/robots.txt"] = "User-agent: recrawl\nCrawl-delay: 0.2\n"
    crawler.again()
    assert min(gaps(site)) >= 0.199
    assert crawler.column("SELECT crawl_delay_seconds FROM hosts") == [0.2]


@pytest.mark.parametrize(
    ("seconds", "delay", "crawl_delay", "pause"),
    [
        (0.01, 1, 0, 1),
        (0.5, 1, 0, 5),
        (20, 1, 0, 30),
        (20, 0, 0, 0),
        (0.5, 1, 60, 60),
        (9, 0, 2, 2),
    ],
)
def test_the_pause_is_ten_times_the_last_fetch_within_bounds(seconds, delay, crawl_delay, pause):
    assert pacing.pause_s(Pace(last_seconds=seconds, crawl_delay_s=crawl_delay), delay) == pause


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True)])
def test_retry_after_pauses_that_host_across_runs_and_no_other(
    crawler, site, new_site, clock, status, as_date
):
    other = new_site("127.0.0.2")
    other.publish(2)
    wait = formatdate(clock() + 3600, usegmt=True) if as_date else "3600"
    site.routes |= dict.fromkeys(
        site.publish(4), Reply(status=status, headers={"Retry-After": wait})
    )
    (message,) = crawler.run("/", other.url).messages
    assert "asked for a pause until" in message
    crawler.again("/", other.url, after="50m")
    assert (len(site.asked("/news/")), len(other.asked("/news/"))) == (1, 4)
    site.publish(4)
    crawler.run("/", other.url, after="11m")
    assert crawler.count("pages WHERE status = 'live'") == 8


@pytest.mark.slow
def test_a_short_retry_after_is_waited_out_within_the_run(crawler, site):
    answers = iter([Reply(status=429, headers={"Retry-After": "1"}), story("a")])
    site.routes["/a"] = lambda _: next(answers)
    assert crawler.run("/a", depth=0).outcomes["new"] == 1
    assert gaps(site)[-1] >= 0.99


@pytest.mark.parametrize(
    ("status", "value", "wait_s"),
    [
        (429, "120", 120),
        (429, "-5", 1),
        (429, "soon", None),
        (429, "nan", 1),
        (429, "1e99", pacing.MAX_RETRY_AFTER_S),
        (503, "Sun, 09 Sep 2001 01:48:40 GMT", 120),
        (503, "Sunday, 09-Sep-01 01:48:40 GMT", 120),
        (503, "Sun Sep  9 01:48:40 2001", 120),
        (403, "120", 120),
        (403, "0", None),
        (301, "0", None),
        (302, "3600", 30),
        (200, "120", None),
    ],
)
def test_retry_after_values(status, value, wait_s):
    response = Response("", 1e9, status=status, headers=(("retry-after", value),))
    assert pacing.retry_after_s(response) == wait_s


@pytest.mark.slow
def test_a_redirect_is_followed_once_its_retry_after_is_over(crawler, site):
    site.routes["/a"] = Reply(status=307, headers={"Location": "/b", "Retry-After": "1"})
    site.routes["/b"] = story("b")
    crawler.run("/a", depth=0)
    assert crawler.column("SELECT outcome FROM visits") == ["new"]
    assert gaps(site)[-1] >= 0.99


def test_a_wall_that_asks_for_no_wait_is_still_a_wall(crawler, site):
    site.routes["/a"] = Reply(status=403, headers={"Retry-After": "0"})
    crawler.run("/a", depth=0)
    assert crawler.column("SELECT outcome FROM visits") == ["blocked"]


@pytest.mark.parametrize(("status", "requests"), [(429, 1), (500, 5)])
def test_a_host_backs_off_on_429_or_five_failures_unless_all_pages_are_asked_for(
    crawler, site, status, requests
):
    site.routes |= dict.fromkeys(site.publish(8), Reply(status=status))
    crawler.run()
    crawler.run(after="1m")
    assert len(site.asked("/news/")) == requests
    site.publish(8)
    crawler.again()
    assert crawler.count("pages WHERE status = 'live'") == 9


def test_back_offs_double_with_jitter_and_end_with_one_success():
    pace, waits = Pace(), []
    for jitter in (0, 0, 1):
        refusal = Response("", 1000.0, status=429)
        pace = pacing.after(pace, refusal, failed=False, max_failures=5, jitter=jitter)
        waits.append(pace.backoff_until - 1000)
    assert waits == [300, 600, 1800]
    pace = pacing.after(pace, Response("", 9e3, status=200), failed=False, max_failures=5, jitter=0)
    assert (pace.failures, pace.backoffs, pace.problem) == (0, 0, None)


@pytest.mark.slow
def test_the_bandwidth_cap_slows_a_fetch_without_timing_it_out(crawler, site):
    crawler.executor = None
    site.routes["/a"] = Reply(b"\x00\x01" * 50_000, headers={"Content-Type": "application/x-thing"})
    site.routes["/b"] = story("b")
    report = crawler.run("/a", "/b", depth=0, bandwidth="50 kB/s", timeout=1.5)
    assert report.outcomes["new"] == 2
    assert gaps(site)[-1] >= 1.9


class TestRobots:
    def test_a_forbidden_page_is_not_fetched_until_the_file_allows_it(self, crawler, site):
        site.publish(2)
        site.routes["/robots.txt"] = "User-agent: *\nDisallow: /news/1"
        crawler.run()
        crawler.again()
        assert (site.asked("/news/1"), crawler.page("/news/1")["status"]) == ([], "excluded")
        site.routes["/robots.txt"] = ""
        crawler.run(after="25h")
        assert crawler.page("/news/1")["status"] == "live"

    def test_it_is_cached_across_runs_for_a_day(self, crawler, site):
        site.publish(0)
        for gap in (0, "12h", "11h", "2h"):
            crawler.again(after=gap)
        assert len(site.asked("/robots.txt")) == 2

    @pytest.mark.parametrize("status", [401, 403, 404, 410])
    def test_a_4xx_allows(self, crawler, site, status):
        site.publish(1)
        site.routes["/robots.txt"] = Reply("User-agent: *\nDisallow: /", status)
        assert crawler.run().outcomes["new"] == 2

    @pytest.mark.parametrize(
        "answer",
        [
            Reply(status=500),
            Reply(status=429),
            Reply(status=407),
            Reply(status=403, headers={"Retry-After": "300"}),
            Raw([]),
            Raw([b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nUser-agent: *\n"]),
        ],
        ids=["500", "429", "the proxy's 407", "a pause", "no answer", "truncated"],
    )
    def test_a_failure_forbids_everything_and_is_not_cached(self, crawler, site, answer):
        site.publish(1)
        site.routes["/robots.txt"] = answer
        report = crawler.run()
        assert site.asked() == ["/robots.txt"]
        assert report.failure and "robots.txt cannot be read" in report.messages[0]
        del site.routes["/robots.txt"]
        assert crawler.run(after="10m").outcomes["new"] == 2

    @pytest.mark.parametrize(("hops", "obeyed"), [(5, True), (6, False)])
    def test_five_redirects_are_followed(self, crawler, site, hops, obeyed):
        site.publish(0)
        chain = ["/robots.txt", *(f"/r{n}" for n in range(hops))]
        site.routes |= {a: moved(b) for a, b in itertools.pairwise(chain)}
        site.routes[chain[-1]] = "User-agent: *\nDisallow: /"
        assert (crawler.run().visits == 0) == obeyed

    def test_the_first_500_kib_of_a_longer_file_count(self, crawler, site):
        site.publish(2)
        padding = "# padding\n" * 51_000
        site.routes["/robots.txt"] = f"User-agent: *\n{padding}Disallow: /news/0\n{padding * 4}"
        crawler.run()
        assert site.asked("/news/") == ["/news/1"]

    def test_every_hop_of_a_redirect_is_checked_on_its_own_host(self, crawler, site, new_site):
        other = new_site("127.0.0.2")
        other.routes["/robots.txt"] = "User-agent: *\nDisallow: /"
        site.routes |= {"/robots.txt": "User-agent: *\nDisallow: /private", "/a": moved("/private")}
        site.routes["/b"] = moved(other.url + "/x", 302)
        crawler.run("/a", "/b", intranet=True)
        assert (site.asked("/private"), other.asked()) == ([], ["/robots.txt"])

    def test_a_forbidden_seed_fails_the_run_and_says_why(self, crawler, site):
        site.routes |= {"/robots.txt": "User-agent: *\nDisallow: /", "/": front([])}
        report = crawler.run()
        assert report.failure and "robots.txt forbids" in report.messages[0]


def test_a_connection_that_the_server_closed_meanwhile_costs_no_page(crawler, site):
    answers = iter([Raw([]), story("a")])
    site.routes["/a"] = lambda _: next(answers)
    crawler.run("/a", depth=0)
    assert crawler.column("SELECT outcome FROM visits") == ["new"]


def test_a_page_that_always_asks_for_a_pause_does_not_shut_out_its_host(crawler, site):
    paths = site.publish(3)
    site.routes[paths[0]] = Reply(status=503, headers={"Retry-After": "600"})
    for _ in range(3):
        crawler.run(after="11m")
    assert crawler.count("versions") == 3


def test_a_robots_file_on_a_paused_host_is_not_asked_for(crawler, site, new_site):
    paused = new_site("127.0.0.2")
    paused.routes["/"] = Reply(status=429, headers={"Retry-After": "3600"})
    crawler.run(paused.url)
    site.routes["/robots.txt"] = moved(paused.url + "/robots.txt")
    crawler.run("/", paused.url, intranet=True)
    assert (paused.asked(), site.asked()) == (["/robots.txt", "/"], ["/robots.txt"])


def test_a_crawl_delay_longer_than_a_run_is_reported(crawler, site):
    site.routes["/robots.txt"] = "User-agent: *\nCrawl-delay: 10000"
    assert "Crawl-delay of 2.8 h is longer than a run" in crawler.run().messages[0]


def test_a_redirect_to_a_host_that_is_down_is_the_pages_error(crawler, site, new_site):
    down = new_site()
    down.close()
    site.routes["/a"] = moved(down.url, 302)
    crawler.run("/a")
    assert "connection refused" in crawler.column("SELECT error FROM visits")[0]


@pytest.mark.parametrize("refusal", [Raw([]), Reply(status=408)], ids=["dropped", "408"])
def test_a_server_that_fails_every_second_request_of_a_connection_costs_no_visit(
    crawler, site, refusal
):
    site.publish(6)
    chain = ["/robots.txt", *(f"/r{n}" for n in range(5))]
    pages = site.routes | {a: moved(b) for a, b in itertools.pairwise(chain)}
    connection = threading.local()  # the server has a thread for each

    def answer(request):
        was_used, connection.is_used = hasattr(connection, "is_used"), True
        return refusal if was_used else pages.get(request.path)

    site.routes = {"*": answer}
    crawler.run(sitemaps=False)
    assert crawler.column("SELECT outcome FROM visits") == ["new"] * 7
    assert crawler.column("SELECT failures FROM hosts") == [0]


class TestTwins:
    """A host and its `www.` twin."""

    @pytest.fixture
    def twins(self, site, names):
        names |= dict.fromkeys(["paper.example", "www.paper.example"], "127.0.0.1")
        site.routes["*"] = lambda request: story(request.headers["Host"] + request.path)
        return [f"http://{name}:{site.port}" for name in names]

    @pytest.mark.slow
    def test_they_take_turns_under_the_crawl_delay_of_either(self, crawler, site, twins):
        def robots(request):
            is_bare = request.headers["Host"].startswith("paper")
            return "User-agent: *\nCrawl-delay: 0.15" if is_bare else ""

        site.routes["/robots.txt"] = robots
        seeds = [f"{origin}/{n}" for origin in twins for n in range(2)]
        crawler.run(*seeds, depth=0)
        crawler.run(*seeds, depth=0, visit_all=True)
        assert len(site.log) == 10 and min(gaps(site)) >= 0.149
        assert crawler.column("SELECT crawl_delay_seconds FROM hosts ORDER BY host") == [0.15, 0]

    @pytest.mark.parametrize("headers", [{"Retry-After": "3600"}, {}])
    def test_a_pause_that_one_asks_for_holds_both(self, crawler, site, twins, headers):
        site.routes["/a"] = Reply(status=429, headers=headers)
        crawler.run(twins[0] + "/a", depth=0)
        (message,) = crawler.run(twins[1] + "/b", depth=0, after="1m").messages
        assert "HTTP 429" in message and not site.asked("/b")
        assert crawler.run(twins[1] + "/b", depth=0, after="1h").outcomes["new"] == 1

    def test_one_that_does_not_work_does_not_stop_the_other(self, crawler, site, twins):
        site.routes["/robots.txt"] = lambda r: Reply(
            status=404 if "www" in r.headers["Host"] else 500
        )
        for _ in range(6):
            crawler.run(twins[0] + "/a", depth=0, after="1m")
        assert crawler.run(twins[1] + "/a", depth=0).outcomes["new"] == 1


def test_the_crawl_delay_of_https_holds_for_http_too(site, clock, _warm):
    batch = batch_for(site, clock)
    secure = RobotsFile(f"https://{site.host}", clock(), b"User-agent: *\nCrawl-delay: 1")
    report = _warm[2].submit(replace(batch, robots=(*batch.robots, secure))).result()
    assert report.pace.crawl_delay_s == 1
