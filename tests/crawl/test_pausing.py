"""A site with `paused = true` is left alone, and takes up where it left off."""

import pytest

from tests.crawl.test_spending import fetches
from tests.support.command import recrawl
from tests.support.pages import story
from tests.support.web import Reply

STATES = "SELECT url, status, versions, next_visit_at FROM pages ORDER BY url"


def table(site, paused=False, more=""):
    own = f'name = "{site.url[7:16]}"\npaused = {str(paused).lower()}\nsitemaps = false'
    return f'[[site]]\nurl = "{site.url}/"\n{own}\n{more}\n'


def test_no_request_is_made_until_the_pause_ends_and_then_all_is_caught_up(crawler, site):
    paths = site.publish(5)
    site.routes |= dict.fromkeys(paths[::2], Reply(status=404))
    crawler.run_file(table(site, more="budget = 5"))
    before = crawler.rows(STATES)
    assert {"live", "pending", "failing"} <= {status for _, status, *_ in before}

    site.log.clear()
    for visit_all in (False, True):
        report = crawler.run_file(table(site, paused=True), after="40d", visit_all=visit_all)
        assert (report.paused, report.failure, report.pending) == (("127.0.0.1",), None, 0)
        assert (report.next_visit_at, report.budget_short) == (None, False)
    crawler.run_file(table(site, paused=True), snapshot="then")
    assert (site.log, crawler.rows(STATES)) == ([], before)

    site.publish(5)
    site.routes |= {path: story(path, "nine") for path in paths[1::2]}
    crawler.run_file(table(site), after="1h")
    assert crawler.count("pages WHERE status = 'live'") == 6
    assert set(crawler.events()) == {"edit"}


@pytest.mark.slow
def test_a_shared_budget_goes_to_the_other_sites(crawler, site, new_site):
    (other := new_site("127.0.0.2")).publish(60)
    site.publish(60)
    crawler.run_file(f"budget = 20\n{table(site)}{table(other)}")
    site.log.clear()
    other.log.clear()
    crawler.run_file(f"budget = 20\n{table(site, paused=True)}{table(other)}", after="1d")
    assert (fetches(site), fetches(other)) == (0, 20)


def test_settings_that_changed_during_the_pause_are_applied_after_it(crawler, site):
    site.publish(3)
    crawler.run_file(table(site, more="depth = 0"))
    crawler.run_file(table(site, paused=True))
    assert site.asked("/news") == []
    crawler.run_file(table(site))
    assert len(site.asked("/news")) == 3


def test_a_site_that_begins_paused_starts_when_it_is_first_visited(crawler, site):
    site.publish(3)
    crawler.run_file(table(site, paused=True))
    crawler.run_file(table(site), after="60d")
    assert crawler.rows("SELECT DISTINCT backlog, status FROM pages") == [(True, "live")]


def test_status_says_paused_and_passes_though_the_site_was_blind(crawler, site):
    site.routes["/"] = Reply(status=403)
    crawler.run_file(table(site))
    assert recrawl("status", "--check", "--data", crawler.data).returncode == 1
    crawler.run_file(table(site, paused=True))
    done = recrawl("status", "--check", "--data", crawler.data)
    assert (done.returncode, "Note: 127.0.0.1 is paused" in done.stdout) == (0, True)
    assert "its site is paused" in recrawl("explain", site.url, "--data", crawler.data).stdout
    done = recrawl("run", crawler.folder / "schedule.toml")
    assert "127.0.0.1 is paused" in done.stdout + done.stderr
