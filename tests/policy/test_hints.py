from dataclasses import replace

import pytest

from recrawl.model.revisit import Hint
from recrawl.policy.scheduler import Scheduler
from tests.policy.pages import DAY, HOUR, START, copies, forecast, page, seen, watched

QUIET = watched(page(listed_in="sitemap"), "." * 10, every=10 * DAY)
MIDNIGHT = START // DAY * DAY


def hinted(tracked, at, modified_at=None, source="sitemap"):
    return replace(tracked, memory=Scheduler().hint(tracked, Hint(at, source, modified_at)))


def waiting(tracked):
    return Scheduler().explain(tracked, START + DAY, "pool").hint


def after_a_record(*rounds):
    """A scheduler for a site whose pages had these (hinted, changed) looks, ten days apart."""
    tracked = watched(page(listed_in="sitemap"), end=START - 10 * DAY * len(rounds))
    for number, (hint, changed) in enumerate(rounds, 1):
        at = START - 10 * DAY * (len(rounds) - number)
        tracked = seen(hinted(tracked, at, at - HOUR) if hint else tracked, at, changed)
    scheduler = Scheduler()
    scheduler.refit(copies(tracked, range(30)), START)
    return scheduler


HONEST = ((True, True), (False, False), (False, False)) * 2
ALWAYS_NOW = ((True, True), (True, False), (True, False)) * 2
FROZEN = ((False, True), (False, False), (False, False)) * 2


@pytest.mark.parametrize("source", ["sitemap", "feed", "teaser"])
def test_a_hint_pulls_a_visit_forward(source):
    pulled = forecast(hinted(QUIET, START + HOUR, START + 60, source))
    assert pulled.next_visit_at <= START + HOUR < forecast(QUIET).next_visit_at
    assert "hint" in pulled.reason


def test_a_visit_spends_the_hint_and_the_same_date_is_no_news():
    visited = seen(hinted(QUIET, START + HOUR, START + 9 * DAY), START + HOUR, False)
    assert waiting(visited) is None
    assert waiting(hinted(visited, START + 2 * HOUR, START + 9 * DAY)) is None


def test_a_date_before_the_last_visit_is_no_news_unless_it_is_that_whole_day():
    known = hinted(QUIET, START, MIDNIGHT - 9 * DAY)
    assert waiting(known) is None
    assert waiting(hinted(known, START + HOUR, START - 1)) is None
    assert waiting(hinted(known, START + HOUR, MIDNIGHT)) == "sitemap"


def test_a_page_never_fetched_ignores_hints():
    assert hinted(page(), START).memory == b""


def test_hints_are_believed_as_far_as_they_have_earned():
    def trust(record):
        scheduler = after_a_record(*record)
        with_hint = scheduler.explain(hinted(QUIET, START + 60, START + 9), START + DAY, "pool")
        return with_hint.hint_trust, scheduler.explain(QUIET, START + DAY, "pool").covered

    assert min(trust(HONEST)) > 0.9
    assert trust(ALWAYS_NOW)[0] < 0.1
    assert trust(ALWAYS_NOW)[1] < 0.3
    assert trust(FROZEN)[1] < 0.05


def test_a_truthful_silence_pushes_a_visit_back():
    def wait_s(scheduler, listed_in):
        return forecast(replace(QUIET, listed_in=listed_in), scheduler).next_visit_at - START

    honest, frozen = after_a_record(*HONEST), after_a_record(*FROZEN)
    assert wait_s(honest, "sitemap") > 5 * wait_s(honest, None)
    assert wait_s(frozen, "sitemap") < 1.1 * wait_s(frozen, None)


def test_a_list_is_not_blamed_when_the_crawler_gets_there_first():
    found = seen(QUIET, START + DAY, True)
    confirmed = hinted(found, START + 2 * DAY, START + HOUR)

    def covered(tracked):
        scheduler = Scheduler()
        scheduler.refit(copies(tracked, range(30)), START + 2 * DAY)
        return scheduler.explain(tracked, START + 2 * DAY, "pool").covered

    assert waiting(confirmed) is None
    assert covered(confirmed) > 5 * covered(found)


def test_visits_made_on_hints_do_not_inflate_the_rate():
    scheduler = after_a_record(*[(True, True)] * 10)
    assert forecast(watched(page()), scheduler).rate_per_day == pytest.approx(0.1, 0.4)
