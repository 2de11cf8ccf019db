"""What `recrawl digest` covers, and what moves that."""

import json

import duckdb
import pytest

from recrawl.report.digest import marks
from recrawl.report.digest.gather import mark_after
from recrawl.report.settings import last_schedule
from recrawl.store.folder import open_folder
from recrawl.store.rebuild import remove_sqlite
from tests.report.archive import cannery
from tests.support import pages
from tests.support.command import recrawl


def mark_read(archive):
    marks.save(archive.data, mark_after(archive.digest()))


@pytest.mark.slow
def test_a_look_moves_nothing_and_marking_read_does(tmp_path):
    cannery(tmp_path)
    for flags in ((), ("--mark-read",)):
        assert "{+fourteen+}" in recrawl("digest", "--data", tmp_path, *flags).stdout
    assert "Nothing changed." in recrawl("digest", "--data", tmp_path).stdout
    everything = recrawl("digest", "--data", tmp_path, "--since", "all", "--format", "json")
    assert len(json.loads(everything.stdout)["edits"]) == 1


def test_an_event_committed_later_with_an_earlier_time_is_not_lost(tmp_path):
    archive = cannery(tmp_path)
    mark_read(archive)
    with archive.run(29):
        archive.edit("deal", "pleased", "glad")
    text = archive.text()
    assert "{+glad+}" in text and "{+fourteen+}" not in text


@pytest.mark.slow
def test_the_position_survives_the_loss_of_the_working_state(tmp_path):
    archive = cannery(tmp_path)
    mark_read(archive)
    remove_sqlite(tmp_path / "state.sqlite")
    assert not archive.digest().has_news
    with archive.run(40):
        archive.edit("deal", "pleased", "glad")
    remove_sqlite(tmp_path / "state.sqlite")
    assert len(archive.digest().edits) == 1
    mark_read(archive)
    assert not archive.digest().has_news


@pytest.mark.slow
def test_marking_works_during_a_run_and_while_a_notebook_holds_the_history(tmp_path):
    archive = cannery(tmp_path)
    with open_folder(tmp_path), duckdb.connect(tmp_path / "history.duckdb"):
        assert recrawl("digest", "--data", tmp_path, "--mark-read").returncode == 0
    assert not archive.digest().has_news


def test_watch_rules_are_found_again_without_the_working_state(crawler, site):
    site.routes["/"] = pages.story("a")
    crawler.run_file(f'[[site]]\nurl = "{site.url}/"\n[[watch]]\nwords = "Roe"')
    remove_sqlite(crawler.data / "state.sqlite")
    assert last_schedule(crawler.data).watches[0].words == ("Roe",)


@pytest.mark.slow
def test_the_output_file_chooses_the_format_and_a_failure_marks_nothing(tmp_path):
    archive = cannery(tmp_path)
    done = recrawl("digest", "--data", tmp_path, "--output", tmp_path / "out" / "d.html")
    assert not done.stdout and "<del>forty</del>" in (tmp_path / "out" / "d.html").read_text()
    done = recrawl("digest", "--data", tmp_path, "--output", tmp_path / "out", "--mark-read")
    assert done.returncode == 2 and "not an ordinary file" in done.stderr
    done = recrawl("digest", "--data", tmp_path, "--output", tmp_path / "history.duckdb")
    assert done.returncode == 2 and "a data folder's own files" in done.stderr
    assert archive.digest().has_news


def test_flags_that_contradict_each_other_are_refused(tmp_path):
    cannery(tmp_path)
    for flags in (("--since", "1d", "--mark-read"), ("--since", "1d", "--until", "2d")):
        done = recrawl("digest", "--data", tmp_path, *flags)
        assert done.returncode == 2 and "--since" in done.stderr
