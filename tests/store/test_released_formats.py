"""A data folder of each released format opens whole, and a crawl carries on from it.

Never replace a sample. To add one for a new format: `python -m tests.store.test_released_formats`.
"""

import json
import tarfile
import tempfile
from contextlib import ExitStack, chdir
from dataclasses import replace
from itertools import count
from pathlib import Path
from unittest import mock

import pytest

from recrawl import Crawler, urls
from recrawl.demo import fortnight
from recrawl.demo.markup import PAPER
from recrawl.detect.memory import Memory
from recrawl.report.digest import marks as digest_marks
from recrawl.store import marks, packing
from recrawl.store.bodies import raw_body
from recrawl.store.folder import Folder, open_folder
from recrawl.store.layout import Layout
from recrawl.store.migrations import FORMAT
from recrawl.store.reader import query, reading
from recrawl.store.verify import verify
from tests.support.command import recrawl
from tests.support.pages import frame
from tests.support.web import Reply, tagged

SAMPLES = Path(__file__).with_name("samples")
VIEWS = "SELECT view_name FROM duckdb_views() WHERE NOT internal AND schema_name = 'main'"
MOVES_WITH_THE_CLOCK = {"p_stale"}


@pytest.fixture(params=sorted(sample.name for sample in SAMPLES.iterdir()))
def recorded(request, crawler):
    """Unpacks the sample as the crawler's folder, and gives what its views showed at the time."""
    with tarfile.open(SAMPLES / request.param) as archive:
        archive.extractall(crawler.folder, filter="data")
    return json.loads((crawler.folder / "views.json").read_text())


def shown(data, columns_by_view):
    """Times are given as numbers, which no time zone changes."""
    found = {}
    for view, columns in columns_by_view.items():
        values = (f'epoch("{name}")' if "TIME" in kind else f'"{name}"' for name, kind in columns)
        rows = query(data, f"SELECT {', '.join(values)} FROM {view}").rows
        found[view] = sorted(json.dumps(row, default=str) for row in rows)
    return found


@pytest.mark.slow
def test_every_view_shows_what_it_showed_before_and_after_an_upgrade(recorded, crawler):
    assert len(recorded["rows"]["changes"]) > 10
    assert shown(crawler.data, recorded["columns"]) == recorded["rows"]
    with open_folder(crawler.data) as folder:
        assert folder.waiting and folder.flush() and not folder.notes
    assert shown(crawler.data, recorded["columns"]) == recorded["rows"]
    checked = verify(crawler.data)
    assert checked.ok and checked.versions == len(recorded["rows"]["versions"])
    with reading(crawler.data) as connection:
        assert digest_marks.read_mark(connection).seq == recorded.get("read_through", 0)


def test_the_present_format_has_a_sample():
    assert (SAMPLES / f"format_{FORMAT}.tar.xz").exists()


def test_the_working_state_is_read_as_it_stands(recorded, crawler):
    with open_folder(crawler.data) as folder:
        pages = [
            page
            for page in folder.state.all_pages()
            if page.latest.version and not page.condition.merged_into
        ]
        for page in pages:
            stored = folder.state.stored(page.page_id)
            assert page.estimate.memory and packing.current_body(stored)
            assert Memory.from_bytes(stored.memory)
    assert len(pages) > 10
    done = recrawl("explain", pages[0].url, "--data", crawler.data, "--json")
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_a_crawl_carries_on_and_finds_just_the_new_edit(recorded, crawler, site, monkeypatch):
    """The test's site stands in as a proxy, since the demo's port may be taken."""
    latest = """
        SELECT url, body_hash, content_type, p.kind, v.text FROM pages AS p
        JOIN versions AS v USING (url)
        WHERE version = versions AND status = 'live' AND NOT p.paywalled AND NOT alternating
        ORDER BY url"""
    with reading(crawler.data) as connection:
        rows = connection.execute(latest).fetchall()
        for url, body_hash, content_type, *_ in rows:
            body = raw_body(connection, body_hash)
            site.routes[url] = Reply(body, headers={"Content-Type": content_type})
    url = next(url for url, *_, kind, text in rows if kind == "article" and " the " in text)
    site.routes[url].body = site.routes[url].body.replace(b" the ", b" their ")
    monkeypatch.setenv("http_proxy", site.url)
    crawler.executor = None
    schedule = f'[[site]]\nname = "{PAPER}"\nurl = "{urls.origin_of(url)}"'
    report = crawler.run_file(schedule, visit_all=True)
    assert not any("rebuilt" in message for message in report.messages)
    edits = f"SELECT url FROM changes WHERE kind = 'edit' AND run_id = {report.run_id}"
    assert (crawler.column(edits), report.outcomes["new"]) == ([url], 0)


@pytest.mark.parametrize("serve", [tagged, Reply], ids=["304", "same bytes"])
def test_a_page_that_was_stored_with_no_text_gets_its_doubt_though_it_never_changes(
    crawler, site, serve
):
    site.routes["/a"] = serve(frame("Fares", "<h1>Fares</h1>"))
    crawler.run("/a", depth=0)
    with open_folder(crawler.data) as folder, folder.state.transaction():
        state, page = folder.state, folder.state.page(1)
        state.put(replace(page, latest=replace(page.latest, doubt=None)))
        state.put_reading(1, b"\x01" + state.memory_of(1)[1:], None)  # as format 1 left it
    crawler.again("/a", depth=0)
    assert (crawler.page("/a")["doubt"], crawler.count("changes")) == ("no_text", 0)


def crawl_the_demo(data):
    """The rows of its last days are left in the outbox."""
    numbers, run = count(), Crawler.run
    with ExitStack() as stack:

        def flushing_once(crawler, flush):
            run(crawler, flush=(is_last := next(numbers) == fortnight.PASSES * 3 // 4))
            if is_last:
                stack.enter_context(mock.patch.object(Folder, "flush"))

        stack.enter_context(mock.patch.object(Crawler, "run", flushing_once))
        fortnight.run_demo(data)


def leave_marks(data):
    """A star in the history, a note that waits for it, and a digest's position. Returns that."""
    layout = Layout(data)
    (first,), (second,) = query(data, "SELECT seq FROM changes ORDER BY seq LIMIT 2").rows
    marks.add(layout, marks.Marking((first,), read=True, starred=True))
    assert marks.deliver(layout)
    marks.add(layout, marks.Marking((second,), note="Ask the council"))
    with mock.patch.object(Folder, "flush"):
        digest_marks.save(data, digest_marks.DigestMark(second))
    return second


def make_sample():
    file = (SAMPLES / f"format_{FORMAT}.tar.xz").absolute()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        crawl_the_demo(Path("data"))
        read_through = leave_marks(Path("data"))
        columns = {
            view: [
                (name, kind)
                for name, kind, *_ in query("data", f"DESCRIBE {view}").rows
                if name not in MOVES_WITH_THE_CLOCK
            ]
            for (view,) in query("data", VIEWS).rows
        }
        views = {"columns": columns, "rows": shown("data", columns), "read_through": read_through}
        Path("views.json").write_text(json.dumps(views))
        with tarfile.open(file, "x:xz") as archive:
            for name in ("data/history.duckdb", "data/state.sqlite", "data/marks", "views.json"):
                archive.add(name)


if __name__ == "__main__":
    make_sample()
