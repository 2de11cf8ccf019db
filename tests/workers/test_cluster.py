"""A real Dask scheduler and workers, each a process of its own, on loopback."""

import itertools
import json
import subprocess
import sys

import pytest

from recrawl.config.load import schedule_for
from recrawl.errors import RecrawlError
from recrawl.workers.executor import executor_for
from tests.support.crawler import Crawler
from tests.support.pages import front, story
from tests.support.web import Reply, moved, tagged
from tests.workers.batches import check_reuse

pytestmark = pytest.mark.slow

HISTORY = [
    "SELECT url, status, kind, title, depth, versions FROM pages",
    "SELECT url, version, title, text, simhash, body_hash FROM versions",
    "SELECT url, kind, removed_text, added_text FROM changes",
    "SELECT url, run_id, outcome, http_status FROM visits",
    "SELECT url, page_url, reason FROM aliases",
    "SELECT from_url, to_url FROM links",
]


def dask(*arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(
        [*command, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"], **quiet
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    import distributed

    file = tmp_path_factory.mktemp("cluster") / "scheduler.json"
    scheduler = dask("scheduler", "--port", 0, "--scheduler-file", file)
    workers = [
        dask("worker", "--scheduler-file", file, "--no-nanny", "--nthreads", 1) for _ in "ab"
    ]
    try:
        with distributed.Client(
            scheduler_file=str(file), timeout=90, set_as_default=False
        ) as client:
            client.wait_for_workers(2, timeout=90)
        yield json.loads(file.read_text())["address"], workers
    finally:
        for process in (scheduler, *workers):
            process.kill()
            process.wait()


def test_a_cluster_outlasts_interrupts_jumps_of_the_clock_and_a_lost_connection(
    cluster, site, clock
):
    with executor_for(schedule_for([site.url], cluster=cluster[0]), clock) as executor:
        check_reuse(executor, site, clock)
        executor._client.close()
        executor.interrupt()
        check_reuse(executor, site, clock)


def test_a_cluster_writes_the_history_of_a_local_run_and_survives_a_killed_worker(
    crawler, new_site, cluster, tmp_path, monkeypatch
):
    address, workers = cluster
    (tmp_path / "remote").mkdir()
    remote = Crawler(tmp_path / "remote", crawler.site, crawler.clock, executor=None)
    sites = [new_site(f"127.0.0.{n}") for n in (2, 3, 4)]
    seeds, shared = [site.url for site in sites], sites[0].url + "/shared"
    for site in sites:
        site.routes |= {path: tagged(story(site.host + path)) for path in site.publish(4)}
    # One site on three hosts, each of which links to the same page.
    schedule = f"[[site]]\nurl = {json.dumps(seeds)}\nsitemaps = false\n"
    for site in sites:
        site.routes["/"] = front([shared, f"/{site.port}", *(f"/news/{n}" for n in range(4))])
    sites[0].routes["/shared"] = story("shared")

    def run_both():
        crawler.run_file(schedule, visit_all=True)
        for site in sites:
            site.log.clear()
        remote.run_file(
            f'cluster = "{address}"\nworkers = 1\n{schedule}delay = 0.1', visit_all=True
        )

    with monkeypatch.context() as patch:
        # Every report takes longer to arrive than one look, as it would over a slow line.
        patch.setattr("recrawl.workers.cluster._POLL_S", 0.002)
        run_both()
    assert sites[0].asked("/shared") == ["/shared"]
    assert [len(site.asked("/news/")) for site in sites] == [4, 4, 4]
    sites[0].routes |= {"/news/0": moved("/new"), "/new": story(sites[0].host + "/news/0", "two")}
    sites[1].routes["/news/1"] = Reply(status=404)
    edited, asked = story(sites[2].host + "/news/2", "nine"), itertools.count()

    def kill_the_worker_that_asks(_):
        if next(asked) == 1:  # the local run comes first
            next(worker for worker in workers if is_connected(worker, sites[2])).kill()
        return edited

    sites[2].routes["/news/2"] = kill_the_worker_that_asks
    run_both()
    assert sorted(worker.poll() is None for worker in workers) == [False, True]
    assert sorted(remote.events()) == ["edit", "edit", "moved"]
    for query in HISTORY:
        assert remote.rows(f"{query} ORDER BY ALL") == crawler.rows(f"{query} ORDER BY ALL")
    for site in sites:
        assert min(b.began - a.ended for a, b in itertools.pairwise(site.log)) >= 0.099


def is_connected(worker, site):
    import psutil

    connections = psutil.Process(worker.pid).net_connections()
    return any(each.raddr and each.raddr.port == site.port for each in connections)


def test_an_unreachable_cluster_is_a_clear_error_and_nothing_is_written(
    crawler, new_site, monkeypatch
):
    monkeypatch.setattr("recrawl.workers.cluster.CONNECT_TIMEOUT_S", 0.5)
    closed = new_site()
    closed.close()
    crawler.executor, data = None, crawler.data
    with pytest.raises(RecrawlError, match=f"cannot reach a Dask scheduler at tcp://{closed.host}"):
        crawler.run(cluster=f"tcp://{closed.host}")
    assert not data.exists()
