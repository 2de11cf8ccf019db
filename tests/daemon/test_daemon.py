import signal
import subprocess
import threading
from concurrent.futures import Future
from datetime import UTC, datetime, timedelta
from queue import Queue

import pytest

from recrawl.daemon import apart, daemon
from recrawl.errors import StoreError, UsageError
from tests.support.command import COMMAND, recrawl
from tests.unattended.history import die

PATIENCE_S = 30


class InThisProcess:
    """Stands in for a run's process, so that a test can script the run."""

    def __init__(self, stop):
        self.stop = stop

    def call(self, function, *arguments):
        if isinstance(result := function(self.stop, *arguments), Future):
            return result
        future = Future()
        future.set_result(result)
        return future

    def close(self):
        pass


class Harness:
    """A real daemon whose runs only report that they began, on a wall clock that can jump."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.runs, self.messages = Queue(), Queue()
        self.during_run = lambda schedule: None
        self.after_run = lambda schedule: []
        self.ahead = timedelta()
        self.stop = threading.Event()
        self.thread = None
        harness = self

        class WallClock(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + harness.ahead

        monkeypatch.setattr(daemon, "_crawl", self._crawl)
        monkeypatch.setattr(daemon, "after_run", lambda schedule: self.after_run(schedule))
        monkeypatch.setattr(apart, "ChildProcess", lambda *_: InThisProcess(self.stop))
        monkeypatch.setattr(daemon, "POLL_S", 0.01)
        monkeypatch.setattr(daemon, "datetime", WallClock)
        monkeypatch.setattr("apscheduler.schedulers.base.datetime", WallClock)

    def write(self, name, text):
        draft = self.folder / "draft"
        draft.write_text(f'{text}\n[[site]]\nurl = "http://127.0.0.1:9/"\n')
        return draft.replace(self.folder / f"{name}.toml")

    def start(self, *paths):
        served = daemon.Daemon(paths, daemon.Listeners(lambda report: None, self.messages.put))
        self.thread = threading.Thread(target=served.serve, args=(self.stop,))
        self.thread.start()
        self.hear("next at")

    def run(self):
        return self.runs.get(timeout=PATIENCE_S)

    def hear(self, text):
        while text not in (message := self.messages.get(timeout=PATIENCE_S)):
            pass
        return message

    def settle(self):
        """Lets the daemon look at the clock many times, and counts the runs not yet taken."""
        self.stop.wait(0.2)
        return self.runs.qsize()

    def _crawl(self, stop, schedule):
        self.runs.put(schedule)
        self.during_run(schedule)


@pytest.fixture
def harness(tmp_path, monkeypatch):
    harness = Harness(tmp_path, monkeypatch)
    yield harness
    harness.stop.set()
    if harness.thread:
        harness.thread.join()


def test_one_run_is_made_up_after_a_long_sleep(harness):
    harness.start(harness.write("a", 'every = "1h"'))
    harness.run()
    harness.ahead += timedelta(days=3, minutes=5)
    harness.run()
    assert harness.settle() == 0


@pytest.mark.parametrize("hours", [2, 720])
def test_a_clock_that_is_set_back_does_not_stall_the_wakes(harness, hours):
    harness.start(harness.write("a", 'every = "1h"'))
    harness.run()
    harness.settle()
    harness.ahead -= timedelta(hours=hours)
    harness.hear("next at")
    harness.ahead += timedelta(hours=1)
    assert harness.run()


def test_under_cron_a_run_is_told_the_time_to_the_next_wake(harness):
    harness.ahead = datetime(2031, 1, 3, 5, tzinfo=UTC) - datetime.now(UTC)  # a Friday
    harness.start(harness.write("a", 'cron = "0 7 * * 1-5"\ntimezone = "Europe/Paris"'))
    assert harness.settle() == 0
    harness.ahead += timedelta(hours=1, seconds=1)
    assert harness.run().every_s == pytest.approx(3 * 86400, abs=60)


@pytest.mark.parametrize(("days_down", "runs"), [(0, 0), (800, 1)])
def test_cron_makes_up_a_wake_that_was_missed_while_down(harness, crawler, site, days_down, runs):
    site.publish(0)
    crawler.run()
    harness.ahead = timedelta(days=days_down)
    harness.start(harness.write("a", 'data = "data"\ncron = "@yearly"'))
    for _ in range(runs):
        harness.run()
    assert harness.settle() == 0


def test_a_slow_schedule_neither_overlaps_itself_nor_holds_up_another(harness):
    harness.during_run = lambda schedule: schedule.source.stem == "slow" and harness.stop.wait()
    harness.start(*(harness.write(name, 'every = "20ms"') for name in ("slow", "quick")))
    assert [harness.run().source.stem for _ in range(10)].count("slow") == 1


def test_more_schedules_than_a_default_pool_has_threads_all_run_at_once(harness):
    harness.during_run = lambda schedule: harness.stop.wait()
    harness.start(*(harness.write(f"s{n}", 'every = "1h"') for n in range(12)))
    assert len({harness.run().source for _ in range(12)}) == 12


def test_a_reload_during_a_run_does_not_start_a_second_beside_it(harness):
    harness.during_run = lambda schedule: harness.stop.wait()
    harness.start(harness.write("a", 'every = "1h"'))
    harness.run()
    harness.write("a", 'every = "20ms"')
    harness.hear("reloaded")
    assert harness.settle() == 0


def test_a_wake_during_a_run_is_made_up_when_it_ends(harness):
    release = threading.Event()
    harness.during_run = lambda schedule: release.wait(PATIENCE_S)
    harness.start(harness.write("a", 'every = "1h"'))
    harness.run()
    for _ in range(2):
        harness.ahead += timedelta(hours=1)
        assert harness.settle() == 0
    release.set()
    harness.run()
    assert harness.settle() == 0


@pytest.mark.parametrize("error", [StoreError("no room"), ZeroDivisionError("no room")])
def test_no_failure_ends_the_daemon(harness, error):
    def fail(schedule):
        raise error

    harness.during_run = harness.after_run = fail
    harness.start(harness.write("a", 'every = "20ms"'))
    for _ in range(2):
        assert "no room" in harness.hear("the run failed")
        assert "no room" in harness.hear("after the run")


@pytest.mark.slow
def test_a_process_that_crashes_outright_is_only_an_error(site, tmp_path, monkeypatch):
    file, stop, messages = tmp_path / "a.toml", threading.Event(), []
    file.write_text(f'every = "1h"\ndelay = 0\n[[site]]\nurl = "{site.url}"')

    def hear(message):
        messages.append(message)
        if "crashed" in message:
            stop.set()

    monkeypatch.setattr(daemon, "_deliver", die)
    daemon.Daemon([file], daemon.Listeners(print, hear)).serve(stop)
    assert messages[-1] == f"{file}: after the run: its process crashed (Killed)"


def test_what_follows_a_run_is_heard(harness):
    harness.after_run = lambda schedule: [f"sent the digest of {schedule.data.name}"]
    harness.start(harness.write("a", 'every = "1h"'))
    assert harness.hear("digest") == "sent the digest of a-data"


def test_a_changed_schedule_is_taken_and_an_invalid_one_is_not(harness):
    path = harness.write("a", 'every = "1h"\nlimit = 1')
    harness.start(path)
    harness.run()
    harness.write("a", 'every = "2h"\nlimit = 2')
    harness.hear("wakes every 2 h")
    for text in ('every = "soon"', "limit = 3", 'every = "1h"\npolicy = "guess"', "[", None):
        harness.write("a", text) if text else path.unlink()
        assert "a.toml" in harness.hear("keeping the schedule as it was")
    assert harness.settle() == 0
    harness.ahead += timedelta(hours=2)
    assert harness.run().limit == 2


def test_two_schedules_may_not_share_a_folder(harness):
    with pytest.raises(UsageError, match="both use the data folder"):
        harness.start(*(harness.write(name, 'every = "1h"\ndata = "d"') for name in "ab"))


def test_a_schedule_that_never_wakes_is_refused(harness):
    done = recrawl("daemon", harness.write("a", ""))
    assert done.returncode == 2
    assert "say when to wake" in done.stderr


@pytest.mark.slow
def test_the_command_crawls_again_and_again_until_sigterm(crawler, site, tmp_path):
    site.publish(1)
    file = tmp_path / "a.toml"
    file.write_text(f'every = "1s"\ndelay = 0\nworkers = 1\n[[site]]\nurl = "{site.url}"')
    command = [*COMMAND, "daemon", file, "--data", crawler.data]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = [process.stdout.readline() for _ in range(2)]
            process.send_signal(signal.SIGTERM)
            assert process.wait(PATIENCE_S) == 0
        finally:
            process.kill()
    assert "2 new" in lines[0]
    assert "nothing was due" in lines[1]
    assert crawler.count("runs WHERE finished_at IS NULL") == 0
