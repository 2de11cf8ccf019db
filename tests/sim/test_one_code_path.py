"""The crawler and the simulator choose the same visits from the same observations."""

import pytest

from recrawl.config.load import schedule_for
from recrawl.sim import Setup, Trace, read_history, simulate, world
from recrawl.sim.trace import TraceRow, What
from recrawl.store.reader import query
from recrawl.workers.executor import Capacity
from recrawl.workers.local import LocalExecutor
from tests.sim.driver import runs
from tests.support.crawler import Borrower
from tests.support.pages import story

HOUR = 3600.0


@pytest.mark.parametrize(
    ("name", "policy"), [("bursty", "bayes"), ("ageing", "bayes"), ("poisson", "stormcrawler")]
)
def test_the_scheduler_saved_between_runs(name, policy):
    trace = world(name, pages=40, days=10, rate_per_day=0.3)
    setup = Setup(24, 4 * HOUR, policy=policy)
    visits = [(url, run.now) for run in runs(trace, setup) for url in run.visited]
    assert len(visits) > 150
    assert visits == simulate(trace, setup).visits


@pytest.mark.slow
def test_a_real_crawl_over_http(site, tmp_path):
    invented = world("poisson", pages=12, days=3, rate_per_day=0.7)
    paths = [f"/{'ab'[n % 2]}/{n}" for n in range(12)]
    urls, start = [site.url + path for path in paths], invented.appears_at[0]
    changes = zip(invented.changes.pages, invented.changes.at, strict=True)
    edits = [TraceRow(urls[n], What.CHANGE, at) for n, at in changes]
    births = [TraceRow(url, What.BORN, start) for url in urls]
    trace = Trace.from_events([*births, *edits, TraceRow(urls[0], What.CHANGE, invented.end)])
    now = start

    def answer(request):
        edited = sum(edit.url == site.url + request.path and edit.at <= now for edit in edits)
        return story(request.path, str(100 + edited))

    site.routes.update(dict.fromkeys(paths, answer))
    # A budget of one fetch a page, so that the first fetches empty the bucket.
    terms = {"budget": 12, "every": "4h", "max_interval": "30d", "scope": "list", "workers": 1}
    schedule = schedule_for(trace.urls, data=tmp_path, delay=0, sitemaps=False, **terms)

    def clock():
        return now

    # Its own workers would date each visit by the real time that the run has taken so far.
    with (
        LocalExecutor(Capacity.of(schedule), clock) as lent,
        Borrower(schedule, clock=clock) as crawler,
    ):
        crawler.lent = lent
        while now < trace.end:
            crawler.run(flush=False)
            now += 4 * HOUR

    revisits = "SELECT url, epoch(visited_at) FROM visits WHERE purpose <> 'first'"
    simulated = simulate(trace, Setup(12, 4 * HOUR))
    assert len(simulated.visits) > 30
    assert sorted(query(tmp_path, revisits).rows) == sorted(simulated.visits)

    history = read_history(tmp_path)
    found = query(tmp_path, "SELECT count(*) FROM changes").rows[0][0]
    assert (history.urls, len(history.changes)) == (trace.urls, found)
    assert 0 < found < len(edits)
