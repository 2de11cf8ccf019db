"""A result is decided first and applied afterwards, so a page is recorded whole or not at all."""

import ast
import threading
from pathlib import Path

import pytest

import recrawl
from recrawl.crawl.record import discovery, sighting
from tests.support.pages import front, story
from tests.support.web import Reply

STORIES = "pages WHERE url LIKE '%/news/%' AND status = 'live'"


@pytest.mark.parametrize("snapshot", [None, "spring"])
@pytest.mark.parametrize("fault", ["in deciding", "in storing"])
def test_nothing_remains_of_a_page_that_brings_out_a_bug(
    crawler, site, monkeypatch, snapshot, fault
):
    def discover(known, page, result):
        yield from discovery_itself(known, page, result)
        if page.url.endswith("/1") and fault == "in deciding":
            raise ZeroDivisionError
        if page.url.endswith("/1"):
            yield sighting.Alias(page.page_id, object(), "no row holds this", 0.0)

    discovery_itself = discovery.discover
    monkeypatch.setattr(discovery, "discover", discover)
    site.publish(3)
    site.routes["/news/1"] = story("1", after="<a href='/news/behind'>Only linked from here</a>")
    site.routes["/news/behind"] = story("behind")
    crawler.expects_a_bug = True
    report = crawler.run(snapshot=snapshot)
    (message,) = report.messages
    assert "/news/1: a fault in recrawl itself" in message
    assert (report.outcomes["new"], report.outcomes["error"], report.pending) == (3, 1, 0)
    assert crawler.column(f"SELECT url FROM {STORIES} ORDER BY url") == ["/news/0", "/news/2"]
    assert not site.asked("/news/behind") and not crawler.count("pages WHERE url LIKE '%behind'")
    monkeypatch.undo()
    assert crawler.again().outcomes["new"] == 2


@pytest.mark.slow
def test_short_undated_pages_are_committed_while_the_run_goes_on(crawler, site, new_site, clock):
    slow, seen = new_site("127.0.0.2"), threading.Event()
    paths = [f"/note/{n}" for n in range(12)]
    site.routes = {
        path: f"<h1>Note {path}</h1><p>Berth {path} is closed today.</p>" for path in paths
    }
    site.routes["/"] = front(paths)

    def stall(_):
        for _ in range(60):
            clock.skip(0.5)
            if seen.wait(0.1) or crawler.count("versions WHERE url LIKE '%/note/%'") == 12:
                seen.set()
                break
        return Reply(story("slow"))

    slow.routes["/"] = stall
    crawler.run("/", slow.url + "/", timeout=60)
    assert seen.is_set()


@pytest.mark.slow
def test_only_one_module_gives_a_page_its_status():
    def sets_a_condition(call):
        is_made = getattr(call.func, "id", "") == "Condition" and (call.args or call.keywords)
        first = call.args[0] if call.args else None
        return is_made or (
            getattr(call.func, "id", "") == "replace" and getattr(first, "attr", "") == "condition"
        )

    root = Path(recrawl.__file__).parent
    makers = {
        str(file.relative_to(root))
        for file in root.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Call) and sets_a_condition(node)
    }
    assert makers == {"crawl/status.py"}
