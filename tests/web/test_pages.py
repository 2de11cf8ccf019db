"""A page's life, its versions, visiting it now, and the schedule that runs beside the server."""

import hashlib
import shutil
import threading
import time
from pathlib import Path

import pytest

import recrawl
from recrawl.store.layout import Layout
from recrawl.store.locks import Busy, is_held, sole_writer
from recrawl.store.prune import prune
from recrawl.store.retention import Retention
from tests.support import pages
from tests.support.serving import eventually, serving, texts
from tests.support.web import Reply


@pytest.fixture(scope="module")
def ferry(reader):
    return f"/pages/{reader.api('/pages', name='ferry deal')['page_id']}"


def test_the_timeline_has_versions_and_the_time_in_which_the_page_went_unseen(reader, ferry):
    life = reader.page(ferry)
    assert texts(life, ".timeline .kind") == ["Edit", "Failed", "First stored"]
    assert "HTTP 500" in texts(life, ".timeline li")[1]
    assert texts(life, ".pairs dt")[0] == "Next visit"
    plain = reader.api(ferry)
    assert [len(plain[key]) for key in ("versions", "events", "spells")] == [2, 2, 1]


def test_a_version_whose_change_is_pruned_stands_in_the_timeline(schedule, ferry):
    prune(schedule.parent / "data", Retention(versions_s=3600), time.time())
    with serving(schedule) as visitor:
        assert texts(visitor.page(ferry), ".timeline .kind") == ["Stored", "Failed"]


def test_a_file_that_cannot_be_read_is_said_to_have_changed(crawler, site):
    for size in (3, 4):
        body = bytes(range(256)) * size
        site.routes["/"] = Reply(body, headers={"Content-Type": "application/octet-stream"})
        crawler.again()
    with serving(data=crawler.data) as visitor:
        (card,) = texts(visitor.page("/"), ".card")
        assert "words cannot be read" in card and "hash" not in card
        assert texts(visitor.page("/pages/1"), "main form[method=post]") == ["Visit now"]


def test_any_two_versions_are_shown_whole(reader, ferry):
    def whole(word):
        return pages.paragraphs("b", word)

    sides = reader.page(f"{ferry}/diff", old=2, new=1, view="sides")
    assert texts(sides, "td:first-child")[1:] == whole("fourteen")
    assert texts(sides, "td:last-child")[1:] == whole("forty")
    assert texts(reader.page(f"{ferry}/diff/1/2"), "article p") == whole("forty fourteen")
    assert texts(reader.page(f"{ferry}/versions/1"), "article p") == whole("forty")
    assert "read the same" in reader.get(f"{ferry}/diff/2/2").text
    (excerpt,) = reader.api(f"{ferry}/diff/first/last")["excerpts"]
    assert {"kind": "added", "text": "fourteen"} in excerpt


def test_the_evidence_takes_a_day_for_a_version_as_the_diff_does(reader, ferry):
    by_day, by_number = (reader.get(f"{ferry}/evidence/1/{new}") for new in (20990101, 1))
    assert (by_day.status_code, by_number.status_code) == (200, 200)
    assert "versions 1 and" in by_day.text


def test_the_evidence_holds_the_hash_of_the_very_bytes(reader, ferry):
    raw, evidence = (reader.get(f"{ferry}/{path}") for path in ("versions/1/raw", "evidence/1/2"))
    assert hashlib.sha256(raw.content).hexdigest() in evidence.text
    assert all("attachment" in each.headers["content-disposition"] for each in (raw, evidence))


def test_a_removed_story_can_still_be_read(reader):
    (removal,) = reader.api("/changes", kind="removed")["changes"]
    (link,) = reader.page(f"/changes/{removal['seq']}").xpath(
        "//a[. = 'Read the stored text']/@href"
    )
    assert texts(reader.page(link), "article p") == pages.paragraphs("f")


@pytest.mark.slow
def test_a_folder_of_format_1_is_shown_and_left_as_it_is(tmp_path):
    (sample,) = (Path(__file__).parents[1] / "store/samples").glob("*1*")
    data = tmp_path / "data"
    shutil.copytree(sample, data) if sample.is_dir() else shutil.unpack_archive(sample, data)
    data = next(data.rglob("history.duckdb")).parent
    before = (data / "history.duckdb").read_bytes()
    with serving(data=data) as visitor:
        edit = visitor.api("/changes", kind="edit")["changes"][0]
        assert edit["sentences"] or edit["headline"]
        visitor.submit("/marks", act="star", seq=edit["seq"])
        assert len(visitor.page("/?show=starred").cssselect(".card")) == 1
    assert (data / "history.duckdb").read_bytes() == before


@pytest.mark.slow
def test_visit_now_fetches_that_page_alone_and_waits_for_a_run(crawler, site):
    site.publish(3)
    crawler.run_file(f'sitemaps = false\nlimit = 4\n[[site]]\nurl = "{site.url}/"')
    ((page_id, path),) = crawler.rows("SELECT max(page_id), arg_max(url, page_id) FROM versions")
    assert crawler.count("pages WHERE status = 'pending'")
    site.routes[path] = pages.story(path, "ninety")
    site.log.clear()
    with serving(data=crawler.data) as visitor:
        with sole_writer(Layout(crawler.data)):
            assert "on its way" in visitor.submit(f"/pages/{page_id}/visit").text
        eventually(lambda: "on its way" not in visitor.get(f"/pages/{page_id}").text)
        assert texts(visitor.page("/"), "ins") == ["ninety"]
        assert visitor.room.health().last_run.run_id == 1
    assert site.asked() == [path]


@pytest.mark.slow
def test_stopping_the_server_does_not_wait_for_a_page_that_hangs(crawler, site):
    site.routes["/"] = pages.story("a")
    crawler.run(timeout=120)
    released = threading.Event()
    site.routes["/"] = lambda _: released.wait(100) and None
    site.log.clear()
    with serving(data=crawler.data) as visitor:
        visitor.submit("/pages/1/visit")
        eventually(lambda: "/" in site.asked())
    assert site.log[-1].ended is None
    released.set()


def test_a_run_waits_for_a_single_visit_but_not_for_another_run(tmp_path):
    layout, order = Layout(tmp_path), []

    def run():
        with sole_writer(layout):
            order.append("run")

    with sole_writer(layout, briefly=True):
        (thread := threading.Thread(target=run)).start()
        thread.join(0.1)
        order.append("visit")
    thread.join()
    assert order == ["visit", "run"]
    with sole_writer(layout), pytest.raises(Busy):
        assert is_held(layout)
        run()
    layout.run_holder.write_text("left by a kill")
    assert not is_held(layout)


@pytest.mark.slow
def test_the_server_runs_the_schedule_once_it_says_when(tmp_path, site):
    site.routes["/"] = pages.story("a")
    file = tmp_path / "news.toml"
    file.write_text(text := f'depth = 0\ndelay = 0\n[[site]]\nurl = "{site.url}/"')
    with serving(file, crawls=True) as visitor:
        eventually(lambda: "say when to wake" in visitor.get("/").text)
        file.write_text(f'every = "1h"\n{text}')
        eventually(lambda: "The last run was" in visitor.get("/").text)
        assert texts(visitor.page("/"), "[role=alert]") == []
    assert recrawl.query(file, "SELECT count(*) FROM versions").rows == [(1,)]
