"""Months of unattended crawling against misbehaving hosts, with kill -9 at random moments.

    python -m benchmarks.soak [--days 90] [--kills 100] [--seed 1]

The crawler is a real child process on a clock that skips the time between runs. The kills, wrong
clocks and damage to the working state fall in the first two thirds of the days; the rest are one
process's, whose memory must stay flat. A last run visits every page while the hosts behave.
Exits with 1 on any fault. Linux only.
"""

import argparse
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import duckdb
import trustme

from benchmarks.soak_judge import CHECKS, Fault, Judge, Run
from benchmarks.soak_web import HABITS, Host, World
from recrawl.durations import DAY_S, HOUR_S
from recrawl.store.reader import query

EVERY_S = 16 * HOUR_S
_HELD_SHARE = 0.1
_MISHAP_EVERY = 4  # wakes; a wrong clock and damaged state take turns
_WRONG_CLOCKS_S = (365 * DAY_S, -365 * DAY_S, 5 * DAY_S, -3 * DAY_S)
# Where the working state is damaged: table, column, and which rows.
_DAMAGE = (
    ("pages", "page", "queue = 'revisit'"),
    ("bodies", "key", "true"),
    ("readings", "memory", "memory IS NOT NULL"),
    ("memos", "value", "topic IN ('host', 'budget', 'scheduler')"),
)
_HUNG_S = 120.0
_STRAY_GRACE_S = 10.0


@dataclass(frozen=True)
class Result:
    data: Path
    hosts: list[Host]
    runs: list[Run]
    judge: Judge
    faults: list[Fault]


class Child:
    def __init__(self, schedule: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", "benchmarks.soak_child", str(schedule)],
            cwd=Path(__file__).resolve().parents[1],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # by which its workers can be found
        )
        self._ready = False

    def wait_until_ready(self) -> None:
        self._ready = self._ready or bool(self._process.stdout.readline())

    def crawl(self, run: Run, world: World, kill_after_s: float | None) -> None:
        """Fills in `run`. The kill is called off if the run ends first."""
        timer = threading.Timer(kill_after_s or _HUNG_S, self._process.kill)
        order = {"skipped_s": world.skipped_s + run.clock_error_s, "visit_all": world.calm}
        print(json.dumps(order), file=self._process.stdin, flush=True)
        timer.start()
        for line in self._process.stdout:
            vars(run).update(json.loads(line))
            if run.resident_bytes:
                break
        timer.cancel()
        timer.join()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.05 if run.resident_bytes else None)
        run.ended_at, run.killed = world.now(), self._process.returncode is not None
        if run.killed and (kill_after_s is None or self._process.returncode != -9):
            raise RuntimeError(f"the crawler hung or crashed: status {self._process.returncode}")

    def strays(self) -> int:
        give_up_at = time.monotonic() + _STRAY_GRACE_S
        while (found := workers_of(self._process.pid)) and time.monotonic() < give_up_at:
            time.sleep(0.05)
        return len(found)

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


def workers_of(leader: int) -> list[int]:
    """The other living processes in the session that `leader` began."""
    found = []
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, session, *_ = file.read_text().rpartition(")")[2].split()
            if int(session) == leader != int(file.parent.name) and state != "Z":
                found.append(int(file.parent.name))
    return found


class Driver:
    def __init__(self, schedule: Path, world: World, seed: int) -> None:
        self._schedule = schedule
        self._world = world
        self._rng = random.Random(seed)
        # The spare takes over at once, so that a pause must hold across a kill too.
        self._child, self._spare = Child(schedule), Child(schedule)
        self._dead: list[tuple[Run, Child]] = []
        self._usual_s = 2.0  # of a run
        self.runs: list[Run] = []

    def live_through(self, days: float, kills: int) -> None:
        wakes = round(days * DAY_S / EVERY_S)
        for wake in range(1, wakes + 1):
            owed = kills * min(1.0, wake / (wakes * 2 / 3))
            # A killed crawler is started again at once, as a service manager would do.
            while self._run(kill=sum(run.killed for run in self.runs) < owed).killed:
                pass
            turn, rest = divmod(wake, _MISHAP_EVERY)
            if wake <= wakes * 2 / 3 and rest == 1:
                self._world.skipped_s += HOUR_S
                self._run(kill=False, clock_error_s=_WRONG_CLOCKS_S[turn % len(_WRONG_CLOCKS_S)])
            if wake <= wakes * 2 / 3 and rest == 2:
                self._damage(*_DAMAGE[turn % len(_DAMAGE)])
            self._world.skipped_s += EVERY_S * self._rng.uniform(0.9, 1.1)
        self._world.skipped_s += 2 * DAY_S  # past any Retry-After
        self._world.calm = True
        self._run(kill=False)

    def close(self) -> None:
        for child in (self._child, self._spare, *(child for _, child in self._dead)):
            child.close()

    def _damage(self, table: str, column: str, rows: str) -> None:
        """Cut one value of the working state short, or overwrite one of its bytes."""
        with closing(sqlite3.connect(self._schedule.with_name("data") / "state.sqlite")) as state:
            found = state.execute(f"SELECT rowid, {column} FROM {table} WHERE {rows}").fetchall()
            rowid, value = self._rng.choice(found)
            place, junk = self._rng.randrange(len(value)), "#" if isinstance(value, str) else b"#"
            damaged = value[:place] + (junk + value[place + 1 :]) * self._rng.randrange(2)
            with state:
                state.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (damaged, rowid))
        self.runs[-1].then_damaged = True

    def _run(self, *, kill: bool, clock_error_s: float = 0.0) -> Run:
        world, history = self._world, self._schedule.with_name("data") / "history.duckdb"
        self._child.wait_until_ready()
        world.run = len(self.runs)
        run = Run(world.now(), held=history.exists() and self._rng.random() < _HELD_SHARE)
        run.clock_error_s = clock_error_s
        self.runs.append(run)
        with ExitStack() as stack:
            if run.held:
                stack.enter_context(duckdb.connect(history, read_only=self._rng.random() < 0.5))
            moment_s = self._rng.uniform(0.001, 1.1 * self._usual_s) if kill else None
            self._child.crawl(run, world, moment_s)
        while self._dead:
            killed, child = self._dead.pop()
            killed.strays = child.strays()
            child.close()
        if run.killed:
            self._dead.append((run, self._child))
            self._child, self._spare = self._spare, Child(self._schedule)
            return run
        run.strays = self._child.strays()
        if not run.held:
            self._usual_s += (run.ended_at - run.began_at - self._usual_s) / 4
        return run


def soak(folder: Path, days: float, kills: int, seed: int) -> Result:
    world, authority = World(), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    with ExitStack() as stack:
        hosts = [stack.enter_context(closing(Host(h, world, seed, authority))) for h in HABITS]
        schedule = folder / "soak.toml"
        schedule.write_text(
            f'data = "data"\nevery = "{EVERY_S:g}s"\nca_file = "ca.pem"\nworkers = 1\n'
            + "".join(
                f'[[site]]\nname = "{host.habits.name}"\nurl = "{host.url}/"\n'
                f"delay = {host.habits.delay_s}\ntimeout = {host.habits.timeout_s}\n"
                for host in hosts
            )
        )
        driver = stack.enter_context(closing(Driver(schedule, world, seed)))
        driver.live_through(days, kills)
    judge = Judge(folder / "data", hosts, driver.runs)
    return Result(folder / "data", hosts, driver.runs, judge, list(judge.faults()))


def report(result: Result) -> None:
    runs, log = result.runs, [entry for host in result.hosts for entry in host.log]
    killed = [run for run in runs if run.killed]
    counts = "SELECT (SELECT count(*) FROM pages), (SELECT count(*) FROM visits), count(*)"
    ((pages, visits, versions),) = query(result.data, f"{counts} FROM versions").rows
    print(f"{len(runs)} runs; the history was held by another program in", end=" ")
    print(f"{sum(run.held for run in runs)}")
    print(f"{len(killed)} kills, {sum(run.committed > 0 for run in killed)} after a commit")
    print(f"{sum(bool(run.clock_error_s) for run in runs)} runs under a wrong clock;", end=" ")
    print(f"the working state was damaged after {sum(run.then_damaged for run in runs)}")
    print(f"{sum(bool(entry.path) for entry in log):,} requests; {pages} pages;", end=" ")
    print(f"{visits:,} visits; {versions:,} versions")
    print("Faults served:", dict(sorted(Counter(e.fault for e in log if e.fault).items())))
    for label, part in zip(("early", "late"), result.judge.last_process(), strict=True):
        megabytes = median(run.resident_bytes for run in part) / 1e6
        print(f"Last process, {len(part)} {label} runs: {megabytes:.1f} MB,", end=" ")
        print(f"{part[-1].open_files} open files")
    for what, count in result.judge.excused.items():
        print(f"Excused: {count} {what}")
    for check in CHECKS:
        found = [evidence for name, evidence in result.faults if name == check]
        print(f"{len(found):5} {check}", *found[:5], sep="\n        ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--days", type=float, default=90)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder to crawl into")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="recrawl-soak-") as scratch:
        if options.keep:
            options.keep.mkdir(parents=True)
        folder = (options.keep or Path(scratch)).absolute()
        result = soak(folder, options.days, options.kills, options.seed)
        report(result)
    sys.exit(bool(result.faults))


if __name__ == "__main__":
    main()
