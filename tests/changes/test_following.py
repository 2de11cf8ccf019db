"""Events by cursor, by callback and by `--follow` lose nothing and repeat nothing."""

import json
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

import recrawl
from recrawl.changes.events import Wanted, follow
from recrawl.store.prune import prune
from recrawl.store.retention import Retention
from tests.store.test_folder import notebook
from tests.support.command import COMMAND
from tests.support.command import recrawl as command
from tests.support.crawler import Borrower
from tests.support.pages import story
from tests.support.templates import empty_folder
from tests.support.web import Reply

GUIDE = Path(__file__).parents[2] / "docs" / "following.md"
NOARCHIVE = "<meta name='robots' content='noarchive'>"


def visit(crawler, site, routes):
    site.routes |= routes
    crawler.again(*sorted(site.routes), after="7h", depth=0)


def life():
    """What the site serves at each visit: an edit, a merge, a removal and a return."""
    yield {"/a": story("a"), "/b": story("b")}
    yield {"/a": story("a", "eight")}
    yield {"/c": story("a", "nine")}
    yield {"/c": story("a", "ten")}
    yield {"/a": Reply("", 301, {"Location": "/c"})}
    yield {"/b": Reply("Gone", 404)}
    yield {}
    yield {"/b": story("b")}


@pytest.mark.slow
def test_a_follower_sees_each_row_of_the_view_once(crawler, site, monkeypatch):
    monkeypatch.setattr("recrawl.crawler._FLUSH_PATIENCE_S", 0)
    follower, got = follow(crawler._data, 0, Wanted()), []

    def take():
        got.extend(event for batch in iter(follower.__next__, []) for event in batch)

    for number, routes in enumerate(life()):
        if number == 6:
            with notebook(crawler, read_only=True):
                visit(crawler, site, routes)
                take()
        else:
            visit(crawler, site, routes)
            take()
        if number == 2:
            crawler.close()
    view = recrawl.query(crawler.data, "FROM events ORDER BY seq").dicts()
    assert [(e.seq, e.kind, e.detected_at) for e in got] == [
        (row["seq"], row["kind"], row["detected_at"]) for row in view
    ]
    assert {"new", "edit", "moved", "removed", "restored"} == {event.kind for event in got}
    read = recrawl.events(crawler.data)
    assert [{key: event[key] for key in view[0]} for event in read] == view
    assert recrawl.events(crawler.data, read[1].seq, limit=2) == read[2:4]


@pytest.mark.slow
def test_the_callback_gets_what_each_commit_made_visible(crawler, site):
    heard = []

    def listen(events):
        assert events == recrawl.events(crawler.data, heard[-1].seq if heard else 0)
        heard.extend(events)

    seeds = [f"{site.url}/{name}" for name in "abc"]
    with Borrower(*seeds, data=crawler.data, delay=0, depth=0, clock=crawler.clock) as own:
        own.lent = crawler.executor
        for routes in life():
            site.routes |= routes
            crawler.clock.skip("7h")
            own.run(True, on_events=listen, flush=False)
    assert [event.seq for event in heard] == crawler.column("SELECT seq FROM events ORDER BY seq")
    assert "moved" in [event.kind for event in heard]


@pytest.mark.slow
def test_the_recipe_keeps_an_index_in_step(crawler, site):
    (recipe,) = re.findall(r"(?s)```python\n(import recrawl\n+def update.+?)```", GUIDE.read_text())
    exec(recipe, names := {})
    index, cursor = {}, 0

    def check(index):
        wanted = """SELECT page_id, text FROM pages_at(now() + INTERVAL 1 YEAR) JOIN pages
        USING (page_id) WHERE status <> 'alias' AND NOT removed"""
        texts = dict(crawler.rows(wanted))
        assert index.keys() == texts.keys()
        assert all(line in index[page] for page in texts for line in texts[page].splitlines())

    for routes in life():
        visit(crawler, site, routes)
        cursor = names["update"](index, crawler.data, cursor)
        check(index)
    prune(crawler.data, Retention(0, 0, 0), crawler.clock())
    names["update"](latecomer := {}, crawler.data, 0)
    check(latecomer)


def test_a_version_that_no_event_announces_reaches_a_mirror(crawler, site):
    notice = "<p>This article was produced with the support of the Valley Trust for Reporting.</p>"
    paths = [f"/{number}" for number in range(8)]
    visit(crawler, site, {path: story(path) for path in paths})
    cursor = recrawl.events(crawler.data)[-1].seq
    visit(crawler, site, {p: story(p).replace("</article>", f"{notice}</article>") for p in paths})
    quiet = [e for e in recrawl.events(crawler.data, cursor, mirror=True) if e.kind == "version"]
    assert len(quiet) == len(paths) - len(recrawl.events(crawler.data, cursor)) > 0
    assert all("Valley Trust" in event.text for event in quiet)


@pytest.mark.slow
def test_text_comes_on_request_unless_the_page_forbids_it(crawler, site):
    visit(
        crawler,
        site,
        {
            "/a": story("a"),
            "/b": story(
                "b",
                head=NOARCHIVE,
                before="<p>It is a long road, the mayor said.</p><h2>What next</h2>",
            ),
        },
    )

    def printed(*flags):
        lines = command("events", "--data", crawler.data, *flags).stdout.splitlines()
        return {event["url"][-2:]: event for event in map(json.loads, lines)}

    assert tuple(printed()["/a"]) == recrawl.query(crawler.data, "FROM events").columns
    told = printed("--text")
    assert "seven complaints" in told["/a"]["text"]
    assert [told["/b"][key] for key in ("title", "text", "withheld")] == [None, None, True]
    assert printed("--markdown")["/b"]["markdown"] is None
    assert "\n## What next\n" in printed("--markdown", "--include-noarchive")["/b"]["markdown"]


@pytest.mark.parametrize("cursor", ["soon", "-1", "1.5", "9" * 30])
def test_a_malformed_cursor_gets_a_message(tmp_path, cursor):
    empty_folder(data := tmp_path / "data")
    for words in (["events"], ["export", tmp_path / "out"]):
        done = command(*words, "--data", data, f"--after={cursor}")
        assert (done.returncode, done.stdout, cursor in done.stderr) == (2, "", True)
    with pytest.raises(recrawl.UsageError, match="not a cursor"):
        recrawl.events(data, cursor)


@contextmanager
def following(data):
    words = [*COMMAND, "events", "--follow", "--data", data]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
            assert (process.wait(60), process.stderr.read()) == (0, b"")
        finally:
            process.kill()


@pytest.mark.slow
def test_follow_ends_cleanly_on_a_signal_or_a_closed_pipe(crawler, site):
    visit(crawler, site, {"/a": story("a")})
    with following(crawler.data) as signalled, following(crawler.data) as left:
        for kind in ("new", "edit"):
            assert [json.loads(p.stdout.readline())["kind"] for p in (signalled, left)] == [
                kind
            ] * 2
            visit(crawler, site, {"/a": story("a", "eight")})
        signalled.send_signal(signal.SIGTERM)
        left.stdout.close()


@pytest.mark.slow
def test_exports_by_cursor_add_up_to_the_whole(crawler, site, tmp_path):
    cursor, parts = 0, {"events": 0, "changes": 0, "versions": 0, "visits": 0}
    for routes in list(life())[:5]:
        visit(crawler, site, routes)
        done = recrawl.export(crawler.data, tmp_path / "out", format="jsonl", after=cursor)
        parts = {
            v: n + done.files[tmp_path / "out" / f"{v}.jsonl"]["row"] for v, n in parts.items()
        }
        cursor = done.last_seq
    assert parts == {view: crawler.count(view) for view in parts}
    visit(crawler, site, {"/b": story("b", "nine")})
    done = command("export", tmp_path / "new.warc", "--data", crawler.data, "--after", cursor)
    assert re.search(r": 1 response, 0 revisits.*\nnext: --after \d+\n", done.stdout)
    with pytest.raises(recrawl.UsageError, match="runs does not go with --after"):
        recrawl.export(crawler.data, tmp_path / "runs.csv", after=cursor)


def test_an_export_of_one_page_holds_no_other(crawler, site, tmp_path):
    visit(crawler, site, {"/a": story("a", title="Quay reopens"), "/b": story("b")})
    command("export", tmp_path / "out", "--data", crawler.data, "--page", "quay", "--format", "csv")
    recrawl.export(crawler.data, tmp_path / "out" / "one.warc", pages=[f"{site.url}/a"])
    written = {file.name: file.read_text() for file in (tmp_path / "out").iterdir()}
    assert all("Quay reopens" in written[name] for name in ("versions.csv", "one.warc"))
    assert f"{site.url}/b" not in "".join(written.values())
