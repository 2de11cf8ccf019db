"""Lending each host to one worker at a time, when its pause is over and the run's limits allow.

A host and its `www.` twin are one server, so they are never lent at the same time. A crawled
host that another's rendered pages make requests to is lent along with that one.
"""

import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from datetime import UTC, datetime

from recrawl import urls
from recrawl.crawl.effects import Close
from recrawl.crawl.frontier.frontier import Frontier
from recrawl.crawl.frontier.hosts import Hosts
from recrawl.crawl.frontier.precedence import Workload, in_order
from recrawl.crawl.frontier.unread import Sequel, sequel_of
from recrawl.crawl.terms import RunTerms
from recrawl.durations import format_duration
from recrawl.fetch import pacing
from recrawl.model.host import ROBOTS_MAX_REDIRECTS, Pace
from recrawl.model.work import TURN_S, Batch, BatchReport
from recrawl.workers.executor import Clock, Executor

MAX_BATCH = 32
# A host that asks for a longer pause than this is left to a later run.
MAX_HOLD_S = 60.0
# When every page is to be visited, only a host that is plainly down is given up on.
FORCED_FAILURES_BEFORE_BACKOFF = 50
# A rendered page's request may be made by its check and by its render, each after a robots.txt.
_REQUESTS_PER_ERRAND = 2 * (2 + ROBOTS_MAX_REDIRECTS)
_LEAST_FETCH_S = 0.1  # with its pause. Hosts that are quicker, or not yet timed, count as equal
_POLL_S = 0.2
# Visits in one commit. Hosts are lent out again between commits, so fetching goes on meanwhile.
_MAX_COMMIT = 400
_MAX_COMMIT_WAIT_S = 1.0  # for more of them, while many batches are out
_MANY_BATCHES = 8
_GATHER_S_PER_BATCH = 0.004  # of those still out, which keep the workers busy meanwhile

Turn = tuple[Batch, BatchReport]


class Dispatcher:
    def __init__(
        self,
        terms: RunTerms,
        frontier: Frontier,
        hosts: Hosts,
        executor: Executor,
        clock: Clock,
        stop: threading.Event,
    ) -> None:
        self._terms = terms
        self._frontier = frontier
        self._hosts = hosts
        self._executor = executor
        self._clock = clock
        self._stop = stop
        self._deadline = terms.started_at + terms.schedule.time_limit_s
        # Waiting out one host's long Crawl-delay must not make the next run miss all the others.
        self._idle_deadline = min(
            self._deadline, terms.started_at + 0.9 * (terms.schedule.every_s or math.inf)
        )
        self._running: dict[Future[BatchReport], Batch] = {}
        self._sequels: dict[Future[BatchReport], Sequel] = {}  # those that only analyse
        self._lent: set[str] = set()  # the hosts of those batches, and their twins
        # By host: twice the answers of its last turn, if that was cut short.
        self._reach: dict[str, int] = {}
        self._next_ready_at: float | None = None
        self._interrupted = False
        self._pages_seen = 0
        self.requests = 0
        self.stopped_by: str | None = None

    @property
    def is_spent(self) -> bool:
        """Whether nothing more will be sent. That one slow host ran out of time is not enough."""
        return self._interrupted or self.stopped_by == "limit"

    @property
    def busy(self) -> bool:
        """Whether a batch is out, or will be once a host's pause is over."""
        return bool(self._running) or self._next_ready_at is not None

    @property
    def waiting(self) -> int:
        """Roughly how many fetches are known to lie ahead."""
        lanes, closed = self._frontier.lanes, self._frontier.closed
        queued = sum(len(lane) for host, lane in lanes.items() if host not in closed)
        return queued + sum(len(batch.tasks) for batch in self._running.values())

    def dispatch(self, pages_seen: int) -> list[Close]:
        """Send out a batch for every host that is ready. Returns those not worth waiting for."""
        now, self._next_ready_at, self._pages_seen = self._clock(), None, pages_seen
        if self._stop.is_set() or now >= self._deadline:
            if not self._interrupted and self.waiting:
                self._interrupted = True
                self.stopped_by = "signal" if self._stop.is_set() else "time_limit"
                self._executor.interrupt()
            return []
        hosts, away = self._hosts, self._lent | self._frontier.closed.keys()
        # Of two twins, the one that has waited longer goes first.
        ready_times = sorted(
            (
                pacing.ready_at(hosts.pace(host), lane.delay_s),
                hosts[host].pace.last_request_at,
                host,
            )
            for host, lane in self._frontier.lanes.items()
            if lane and host not in away
        )
        times = {host: ready_at for ready_at, _, host in ready_times}
        ready = [host for host, ready_at in times.items() if ready_at <= now]
        if 0 < self._terms.schedule.max_hosts - len(self._running) < len(ready):
            ready = self._by_precedence(ready, now)
        closings = []
        for host in (*ready, *list(times)[len(ready) :]):
            if len(self._running) >= self._terms.schedule.max_hosts:
                break
            if host in self._lent:
                continue
            if times[host] <= now:
                self._send(host, rivals=len(ready_times) + len(self._running))
            elif reason := self._wait_for(hosts.pace(host), times[host], now):
                closings.append(Close(host, reason))
        return closings

    def collect_for_a_commit(self) -> Iterator[list[Turn]]:
        """The reports for one commit, as they come. Call `dispatch` after each lot.

        A commit costs little more for many visits than for one, so a busy run makes it wait.
        """
        visits, until = 0, time.monotonic() + _MAX_COMMIT_WAIT_S
        while True:
            yield (turns := self._collect(_MAX_COMMIT - visits))
            visits += sum(len(report.answers) for _, report in turns)
            is_busy = len(self._running) >= _MANY_BATCHES
            if not is_busy or visits >= _MAX_COMMIT or time.monotonic() >= until:
                return

    def _collect(self, enough: int) -> list[Turn]:
        """Wait for reports, or for a host to become ready."""
        until_ready_s = (self._next_ready_at or math.inf) - self._clock()
        timeout_s = min(max(0.0, until_ready_s), _POLL_S)
        if not self._running:
            self._stop.wait(timeout_s if self.busy else 0)
            return []
        if wait(self._running, timeout_s, FIRST_COMPLETED).done:
            self._gather_more_reports()
        turns, visits = [], 0
        for future in [future for future in self._running if future.done()]:
            batch, report = self._running.pop(future), future.result()
            if sequel := self._sequels.pop(future, None):
                report = sequel.whole_report(report)
            elif sequel := sequel_of(batch, report, self._frontier.loaded):
                self._send_sequel(sequel)
                continue
            turns.append((batch, report))
            self._lent -= _with_twins(batch.host, *batch.borrowed)
            self.requests += report.requests
            done = len(report.answers) + len(report.forbidden)
            self._reach[batch.host] = 2 * done if done < len(batch.tasks) else MAX_BATCH
            if (visits := visits + len(report.answers)) >= enough:
                break
        return turns

    def _gather_more_reports(self) -> None:
        """With many batches out, wait briefly for more reports: one dispatch serves them all."""
        out = [future for future in self._running if not future.done()]
        if len(out) >= _MANY_BATCHES and len(self._running) - len(out) < _MANY_BATCHES:
            wait(out, min(_GATHER_S_PER_BATCH * len(out), _POLL_S))

    def _by_precedence(self, ready: list[str], now: float) -> list[str]:
        """Only the first half of each limit can be spared: the rest is for taking turns."""
        workloads = {}
        for host, fetches in self._frontier.lengths().items():
            pace, lane = self._hosts.pace(host), self._frontier.lanes[host]
            each_s = max(pacing.pause_s(pace, lane.delay_s) + pace.last_seconds, _LEAST_FETCH_S)
            workloads[host] = Workload(fetches, fetches * each_s, lane.may_grow)
        schedule = self._terms.schedule
        spare_fetches = min(
            (schedule.limit or math.inf) / 2 - self.requests,
            self._terms.mode.max_pages / 2 - self._pages_seen,
        )
        spare_s = self._deadline - schedule.time_limit_s / 2 - now
        return in_order(ready, workloads, schedule.max_hosts, spare_fetches, spare_s)

    def _send(self, host: str, rivals: int) -> None:
        now, lane = self._clock(), self._frontier.lanes[host]
        requests, pages = self._requests_left(), self._pages_left()
        if requests < 1 or pages < 1:
            if requests < 1 and not self._running:
                self.stopped_by = "limit"
            return
        companions = self._frontier.renders.companions(host)
        borrowed = frozenset(each for each in companions if each in self._frontier.lanes)
        if not borrowed.isdisjoint(self._lent):
            return
        pause_s = pacing.pause_s(self._hosts.pace(host), lane.delay_s)
        per_turn = TURN_S / max(pause_s, TURN_S / MAX_BATCH)
        # Under a limit, leave some for the other hosts and for what this batch will discover.
        count = max(
            1, int(min(per_turn, self._reach.get(host, per_turn), requests / (2 * rivals), pages))
        )
        if not (tasks := self._frontier.take(host, count)):
            return
        origins = (f"{s}://{each}" for each in (host, *companions) for s in ("http", "https"))
        files = map(self._hosts.robots, origins)
        robots = {file.origin: file for file in files if file and file.is_fresh(now)}
        lasting = {origin for origin, file in robots.items() if file.is_fresh(now + 2 * TURN_S)}
        unread = len({urls.origin_of(task.url) for task in tasks} - lasting)
        further = sum(_REQUESTS_PER_ERRAND * t.render.limits.requests for t in tasks if t.render)
        neighbours = self._hosts.neighbours(now) if unread or further else ()
        wanted = len(tasks) + further + unread * (1 + ROBOTS_MAX_REDIRECTS)
        batch = Batch(
            host=host,
            pace=self._hosts[host].pace,
            twin=self._hosts.twins_pace(host),
            robots=tuple(robots.values()),
            neighbours=(*neighbours, *(self._hosts[each] for each in companions)),
            profile=self._hosts.profile(host),
            tasks=tuple(tasks),
            # Any request may have to be repeated on a new connection.
            max_requests=int(min(requests, 2 * wanted)),
            max_failures=(
                FORCED_FAILURES_BEFORE_BACKOFF
                if self._terms.mode.forced
                else pacing.FAILURES_BEFORE_BACKOFF
            ),
            deadline=self._deadline,
            borrowed=borrowed,
        )
        self._running[self._executor.submit(batch)] = batch
        self._lent |= _with_twins(host, *borrowed)

    def _send_sequel(self, sequel: Sequel) -> None:
        """Its host stays lent meanwhile, so results are recorded in the order of their fetches."""
        deadline = self._clock() if self._interrupted else self._deadline
        future = self._executor.submit(sequel.to_analyse(deadline))
        self._running[future], self._sequels[future] = sequel.batch, sequel

    def _requests_left(self) -> float:
        reserved = sum(batch.max_requests for batch in self._running.values())
        return (self._terms.schedule.limit or math.inf) - self.requests - reserved

    def _pages_left(self) -> float:
        reserved = sum(len(batch.tasks) for batch in self._running.values())
        return self._terms.mode.max_pages - self._pages_seen - reserved

    def _wait_for(self, pace: Pace, ready_at: float, now: float) -> str | None:
        """Plan to wait for a host that is not ready, or return the reason to close it."""
        held_until = pacing.held_until(pace)
        if held_until - now > MAX_HOLD_S or (held_until > now and pace.failures > 2):
            until = datetime.fromtimestamp(held_until, UTC).astimezone()
            how = "asked for a pause" if held_until == pace.paused_until else "is backed off"
            return f"it {how} until {until:%Y-%m-%d %H:%M} ({pace.problem})"
        if ready_at >= self._idle_deadline:
            self.stopped_by = self.stopped_by or "time_limit"
            if pace.crawl_delay_s > self._idle_deadline - self._terms.started_at:
                delay = format_duration(pace.crawl_delay_s)
                return f"its Crawl-delay of {delay} is longer than a run may last"
        elif self._requests_left() >= 1 and self._pages_left() >= 1:
            self._next_ready_at = min(ready_at, self._next_ready_at or ready_at)
        return None


def _with_twins(*hosts: str) -> set[str]:
    return {*hosts, *map(urls.twin_of, hosts)}
