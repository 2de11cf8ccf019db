"""Read marks, stars and notes: setting and undoing them, and all that they must survive."""

import random
import subprocess
import sys
import time

import duckdb
import httpx
import pytest

import recrawl
from recrawl.changes import marks
from recrawl.store.folder import open_folder
from recrawl.store.layout import Layout
from recrawl.store.marks import deliver
from recrawl.store.prune import prune
from recrawl.store.retention import Retention
from tests.support.command import COMMAND
from tests.support.serving import eventually, serving, texts

MARKS = "SELECT seq, read, starred, note FROM marks ORDER BY seq"


@pytest.fixture
def data(schedule):
    return schedule.parent / "data"


@pytest.fixture
def seqs(data):
    query = "SELECT seq FROM changes WHERE kind <> 'listing' ORDER BY significance DESC"
    return [seq for (seq,) in recrawl.query(data, query).rows]


def in_the_file(data):
    with duckdb.connect(data / "history.duckdb", read_only=True) as history:
        return history.execute(MARKS).fetchall()


def submit(visitor, page, words):
    """Press the first button that says these words, as a browser without scripts would."""
    button = page.xpath(f".//button[starts-with(normalize-space(), '{words}')]")[0]
    form = next(button.iterancestors("form"))
    pairs = [*form.form_values(), (button.get("name", "_"), button.get("value", ""))]
    fields = {name: [value for key, value in pairs if key == name] for name, _ in pairs}
    answer = visitor.submit(form.action, **fields)
    assert answer.status_code == 200, answer.text
    return visitor.parsed(answer)


@pytest.mark.slow
def test_one_change_is_starred_and_all_are_read_and_that_is_undone(visitor, data, seqs):
    page = submit(visitor, visitor.page("/").cssselect(".card")[0], "Star")
    assert texts(page, "[data-said]") == ["Starred 1 change."]
    page = submit(visitor, page, "Mark these 9")
    assert texts(page, "h1") == ["0 unread"]
    page = submit(visitor, page, "Undo")
    assert texts(page, "h1") == ["9 unread"]
    assert recrawl.query(data, MARKS).rows == [(seqs[0], False, True, None)]
    assert texts(visitor.page("/"), "[data-said]") == [""]


def test_marking_all_keeps_to_the_filter_and_to_what_had_been_shown(visitor, seqs):
    through = sorted(seqs)[-2]
    visitor.submit("/marks", act="read", matching=f"site=Valley+Echo&through={through}")
    unread = visitor.api("/changes", show="unread")["counts"]["site"]
    assert unread == {"Harbour Post": 3, "Valley Echo": 1}


@pytest.mark.slow
def test_a_note_keeps_its_lines_and_stays_text(visitor, seqs):
    note = "Ring the <b>clerk</b> </textarea>\r\nשלום"
    visitor.submit("/marks", act="note", seq=seqs[:2], note=note)
    page = visitor.page("/?show=noted")
    assert [each.text for each in page.cssselect("[data-note]")] == [note.replace("\r", "")] * 2
    visitor.submit("/marks", act="note", seq=seqs[0], note=" ")
    assert [each["seq"] for each in visitor.api("/marks")["marks"]] == [seqs[1]]


def test_refused_marks_change_nothing(visitor, data, seqs):
    for fields, status, cause in (
        ({"act": "read"}, 400, "tick at least one"),
        ({"act": "read", "seq": [seqs[0], 99999]}, 400, "No event has the seq 99999"),
        ({"act": "shred", "seq": seqs[0]}, 400, "no way to mark"),
        ({"act": "note", "seq": seqs[0], "note": "x" * 4001}, 400, "4,000 characters"),
        ({"act": "note", "seq": seqs[0], "note": "x" * 300_000}, 413, "250 kB"),
    ):
        answer = visitor.submit("/marks", **fields)
        assert (answer.status_code, cause in answer.text) == (status, True), answer.text
    own = {"Sec-Fetch-Site": "same-origin"}
    for body in (b"{", b'{"seqs": ["x"]}', b'{"seqs": [1], "star": true}', b"\xff", b"[" * 9999):
        assert "JSON" in visitor.post("/api/marks", content=body, headers=own).json()["error"]
    assert visitor.submit("/marks/undo", marking=5).status_code == 400
    assert recrawl.query(data, MARKS).rows == []


def test_a_form_leads_back_only_to_this_server(visitor, seqs):
    visitor.follow_redirects = False
    for back in ("//127.0.0.2/", "/\\127.0.0.2", "http://127.0.0.2/", "/\t/127.0.0.2"):
        assert (
            visitor.submit("/marks", act="read", seq=seqs[0], back=back).headers["location"] == "/"
        )


@pytest.mark.slow
def test_marks_agree_with_a_model_however_they_are_undone_and_delivered(data, seqs):
    rng, acts = random.Random(4), {}
    for _ in range(14):
        if acts and rng.random() < 0.3:
            marks.undo(data, marking := rng.choice(list(acts)))
            del acts[marking]
        else:
            name = rng.choice(["read", "starred", "note"])
            value = rng.choice(["", "a", "b"] if name == "note" else [True, True, False])
            chosen = rng.sample(seqs[:4], rng.randint(1, 3))
            acts[marks.mark(data, chosen, **{name: value})] = chosen, name, value
        if rng.random() < 0.3:
            assert deliver(Layout(data))
        model = {seq: {"read": False, "starred": False, "note": None} for seq in sorted(seqs)}
        for chosen, name, value in acts.values():
            for seq in chosen:
                model[seq][name] = None if value == "" else value
        expected = [(seq, *each.values()) for seq, each in model.items() if any(each.values())]
        assert recrawl.query(data, MARKS).rows == expected


def test_a_kill_after_the_history_has_a_marking_does_not_apply_it_again(data, seqs):
    marks.mark(data, seqs[:1], starred=True)
    (file,) = (data / "marks").iterdir()
    left_behind = file.read_bytes()
    marks.mark(data, seqs[:1], starred=False)
    deliver(Layout(data))
    file.write_bytes(left_behind)
    assert recrawl.query(data, MARKS).rows == []
    deliver(Layout(data))
    assert in_the_file(data) == list((data / "marks").iterdir()) == []


@pytest.mark.slow
def test_marks_survive_a_killed_server_and_lost_state(schedule, data, seqs):
    command = [*COMMAND, "serve", "--data", data, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            root, _, token = server.stdout.readline().split()[-1].partition("?token=")
            mark = {"seqs": seqs[:1], "starred": True, "note": "Keep"}
            bearer = {"Authorization": f"Bearer {token}"}
            httpx.post(f"{root}api/marks", json=mark, headers=bearer, timeout=60).raise_for_status()
        finally:
            server.kill()
    for file in data.glob("state.sqlite*"):
        file.unlink()
    with open_folder(data) as folder:
        folder.flush()
    assert in_the_file(data) == [(seqs[0], False, True, "Keep")]


def test_a_prune_keeps_a_starred_change_whole_and_drops_a_dropped_sites_notes(data, seqs):
    marks.mark(data, seqs[:1], starred=True)
    marks.mark(data, seqs[1:2], read=True)
    marks.mark(data, seqs[2:3], note="About the harbour")
    prune(data, Retention(1, 1, 1, ("Harbour Post",)), time.time() + 86400)
    assert in_the_file(data) == [(seqs[0], False, True, None)]
    assert recrawl.query(data, "FROM log.marks WHERE note IS NOT NULL").rows == []
    ((url,),) = recrawl.query(data, "SELECT url FROM changes").rows
    assert b"did not know" in recrawl.raw_body(data, url, 1)


@pytest.mark.slow
def test_a_notebook_that_holds_the_history_blocks_neither_pages_nor_marks(schedule, data, seqs):
    script = "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    command = [sys.executable, "-c", script, data / "history.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as notebook:
        notebook.stdout.readline()
        with serving(schedule) as visitor:
            page = visitor.parsed(visitor.submit("/marks", act="read", seq=seqs[:2]))
            assert texts(page, "h1") == ["7 unread"]
            notebook.communicate(b"\n")
            eventually(lambda: not list((data / "marks").iterdir()))
    assert len(in_the_file(data)) == 2
