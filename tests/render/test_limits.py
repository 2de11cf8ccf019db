"""A page that goes too far costs only itself, and no browser outlives its run."""

import asyncio
import json
import os
import signal
import subprocess
import threading
import time

import psutil
import pytest

from recrawl.render.browser import Browsers
from recrawl.render.rendered import RenderFailed
from tests.render import apps
from tests.render.apps import edit, inline, renders, serve, showing
from tests.support.command import COMMAND
from tests.support.crawler import Crawler
from tests.workers.test_cluster import cluster  # noqa: F401

pytestmark = [apps.needs_chromium, pytest.mark.slow]
ALONE = {"render": "always", "depth": 0}


def errors(crawler):
    return dict(crawler.rows("SELECT url, error FROM visits"))


def browsers_under(process):
    return [each for each in process.children(recursive=True) if "chrom" in each.name()]


def test_a_page_that_spins_crashes_or_swells_costs_only_itself(tmp_path, site, clock):
    before = set(browsers_under(psutil.Process()))

    def crash(_):
        for each in set(browsers_under(psutil.Process())) - before:
            if "--type=renderer" in " ".join(each.cmdline()):
                each.kill()

    swell = "a = []; setInterval(() => a.length < 30 && a.push(new Uint8Array(5e7).fill(1)))"
    site.routes |= {
        "/spins": inline("for (;;);"),
        "/crashes": inline("fetch('/crash')"),
        "/crash": crash,
        "/swells": inline(f"{swell}; setInterval(() => app.append('x'), 20)"),
        "/sound": inline(showing("a")),
    }
    crawler = Crawler(tmp_path, site, clock, None)
    crawler.run(
        "/spins",
        "/crashes",
        "/swells",
        "/sound",
        render_timeout=3,
        browser_memory="500 MB",
        **ALONE,
    )
    found = errors(crawler)
    assert "longer than 3 s (render_timeout)" in found["/spins"]
    assert "tab crashed" in found["/crashes"]
    assert "(browser_memory)" in found["/swells"]
    assert found["/sound"] is None
    assert set(browsers_under(psutil.Process())) <= before


def test_a_driver_that_dies_costs_one_page(tmp_path, site, clock):
    before = set(psutil.Process().children(recursive=True))

    def kill(_):
        for each in set(psutil.Process().children(recursive=True)) - before:
            if "run-driver" in each.cmdline():
                each.kill()

    site.routes |= {"/a": inline("fetch('/kill')"), "/kill": kill, "/b": inline(showing("b"))}
    crawler = Crawler(tmp_path, site, clock, None)
    crawler.run("/a", "/b", **ALONE)
    assert "cannot be rendered" in errors(crawler)["/a"] and errors(crawler)["/b"] is None


@pytest.mark.skipif(os.geteuid() != 0, reason="only for root does Chromium refuse its sandbox")
def test_the_sandbox_is_asked_for_and_never_given_up(monkeypatch):
    async def start():
        async with Browsers(None, 1).tab_for("site", "recrawl"):
            pass

    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(RenderFailed, match="sandbox is not available"):
        asyncio.run(start())


def test_a_page_that_runs_into_a_limit_is_stored_with_a_doubt(crawler, site):
    release = threading.Event()
    site.routes |= {
        "/many": inline(showing("a") + "for (let n = 0; n < 50; n++) fetch('/part/' + n)"),
        "/large": inline(showing("b") + "fetch('/big/1'); fetch('/big/2')"),
        "/waits": inline(showing("c") + "fetch('/never')"),
        "/big/1": "x" * 60_000,
        "/big/2": "x" * 60_000,
        "/never": lambda _: release.wait(60) and None,
    }
    limits = {"render_max_requests": 5, "render_max_size": "100 kB", "render_timeout": 3}
    report = crawler.run("/many", "/large", "/waits", **limits, **ALONE)
    release.set()
    assert crawler.count("pages WHERE doubt = 'unfinished'") == 3
    assert len(site.asked("/part")) == 5
    assert "more than 5 requests (render_max_requests)" in report.messages[0]


def test_the_allowance_of_renders_is_kept_and_comes_back(crawler, site):
    paths = ["/a", "/b", "/c"]
    serve(site, *paths)
    report = crawler.run(*paths, render_budget=2, **ALONE)
    assert "has used its 2 renders a day" in str(report.messages)
    edit(site, "/a", "nine")
    crawler.again(*paths, render_budget=2, **ALONE)
    crawler.again(*paths, after="23h", render_budget=3, **ALONE)
    assert renders(crawler) == [2, 0, 2]
    assert crawler.count("pages WHERE status = 'live'") == 3 and crawler.events() == ["edit"]


def test_the_limit_on_a_runs_requests_counts_those_of_pages(crawler, site):
    serve(site, "/a")
    assert crawler.run("/a", limit=3, **ALONE).stopped_by == "limit"
    assert (len(site.log), crawler.count("visits")) == (3, 0)


@pytest.mark.parametrize("whom", ["the coordinator", "the fetching process"])
def test_a_kill_leaves_no_browser_behind(tmp_path, site, whom):
    asked = threading.Event()
    spin = "const x = new XMLHttpRequest(); x.open('GET', '/now', false); x.send(); for (;;);"
    site.routes |= {"/a": inline(spin), "/now": lambda _: asked.set()}
    file = tmp_path / "schedule.toml"
    file.write_text(f'render = "always"\ndelay = 0\n[[site]]\nurl = "{site.url}/a"')
    with psutil.Popen([*COMMAND, "run", file], stderr=subprocess.DEVNULL) as run:
        assert asked.wait(60)
        family = run.children(recursive=True)
        assert browsers_under(run)
        (run if whom == "the coordinator" else run.children()[0]).send_signal(signal.SIGKILL)
    left, deadline = family, time.monotonic() + 45
    while left and time.monotonic() < deadline:
        left = [each for each in psutil.wait_procs(left, 0.2)[1] if each.status() != "zombie"]
    for each in left:
        each.kill()
    assert left == []


def test_a_cluster_renders_and_lends_a_host_with_the_pages_that_use_it(
    cluster,  # noqa: F811
    tmp_path,
    site,
    new_site,
    clock,
):
    api = new_site("127.0.0.2")
    api.publish(6)
    api.routes["/story"] = apps.shared(apps.data("a"))
    site.routes["/a"] = inline(f"load('{api.url}/story').then(show)")
    crawler = Crawler(tmp_path, site, clock, None)
    settings = {"cluster": cluster[0], "render": "auto", "delay": 0.1}
    crawler.run("/a", api.url + "/", **settings)
    api.routes["/story"] = apps.shared(json.dumps({"html": apps.article("a", "nine")}))
    api.log.clear()
    crawler.again("/a", api.url + "/", **settings)
    assert apps.edits(crawler) == [("/a", "edit", "nine")]
    assert min(b.began - a.ended for a, b in zip(api.log, api.log[1:], strict=False)) > 0.09
