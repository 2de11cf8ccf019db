"""`events.seq` is a cursor: it rises as rows appear, and never changes or repeats."""

import shutil
import time

import pytest

from recrawl.store import outbox
from recrawl.store.prune import prune
from recrawl.store.retention import Retention
from tests.store.test_folder import edit, notebook


class Follower:
    """Reads all events each time, and checks them against all that it has ever read."""

    def __init__(self, crawler):
        self.crawler, self.seen = crawler, {}

    def news(self):
        cursor, kinds = max(self.seen, default=0), []
        for seq, *event in self.crawler.rows(
            "SELECT seq, kind, url, detected_at FROM events ORDER BY seq"
        ):
            if cursor < seq < 2**53:
                assert seq not in self.seen
                self.seen[seq] = event
                kinds.append(event[0])
            assert self.seen.get(seq) == event
        return kinds


@pytest.fixture
def follower(crawler, site):
    site.publish(1)
    edit(crawler, site, "one")
    follower = Follower(crawler)
    assert follower.news() == ["new", "new"]
    return follower


@pytest.mark.slow
def test_events_keep_their_numbers_through_prunes(follower, crawler, site, new_site):
    edit(crawler, site, "two")
    assert follower.news() == ["edit"]
    assert crawler.column("SELECT seq FROM changes") == [max(follower.seen)]
    other = new_site()
    other.publish(1)
    crawler.run("/", other.url)
    assert follower.news() == ["new", "new"]
    prune(crawler.data, Retention(0, 0, 0, (other.host,)), crawler.clock())
    assert follower.news() == []
    edit(crawler, site, "three")
    assert follower.news() == ["edit"]


@pytest.mark.slow
def test_rows_lost_with_the_outbox_leave_their_numbers_unused(follower, crawler, site, monkeypatch):
    monkeypatch.setattr("recrawl.crawler._FLUSH_PATIENCE_S", 0)
    with notebook(crawler, read_only=True):
        for word in ("two", "three", "four"):
            edit(crawler, site, word)
            assert follower.news() == ["edit"]
            if word != "four":
                (crawler.data / "state.sqlite").unlink()
    assert not crawler.run().messages
    assert follower.news() == []
    assert crawler.column("SELECT added_text FROM changes") == ["four"]


@pytest.mark.slow
def test_a_history_restored_from_a_backup_repeats_no_number(follower, crawler, site, tmp_path):
    (tmp_path / "backup").mkdir()
    shutil.copy(crawler.data / "history.duckdb", tmp_path / "backup")
    edit(crawler, site, "two")
    assert follower.news() == ["edit"]
    shutil.rmtree(crawler.data)
    (tmp_path / "backup").rename(crawler.data)
    edit(crawler, site, "three")
    assert follower.news() == ["edit"]


def test_each_loss_jumps_further_whatever_the_clock_says(tmp_path, monkeypatch):
    jumps = []
    for now in (1.8e9, 1.8e9, 0.0, 1e12, 1e12, 1.8e9):
        monkeypatch.setattr(time, "time", lambda now=now: now)
        jumps.append(outbox.seq_above_lost(tmp_path / "seq.floor", 7))
    assert jumps == sorted(set(jumps)) and jumps[-1] < 2**53
