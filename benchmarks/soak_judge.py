"""Judging a soak: the hosts' own logs and truth against what the history holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.soak_web import FIRST_FIGURE, Entry, Host
from recrawl.durations import DAY_S
from recrawl.store.reader import query
from recrawl.store.verify import verify

CHECKS = (
    "lost version",
    "doubled version",
    "false version",
    "false removal",
    "page left unvisited",
    "sloppy head refused",
    "lost commit",
    "robots.txt violation",
    "delay violation",
    "Retry-After violation",
    "bad certificate accepted",
    "worker left behind",
    "growth in memory or open files",
    "damage found by verify",
)
MAX_MEMORY_GROWTH = 1.1
MAX_UNVISITED_S = 32 * DAY_S  # the maximum interval, and a wake or two

Fault = tuple[str, str]  # one of CHECKS, and the evidence


@dataclass
class Run:
    began_at: float
    ended_at: float = 0.0
    killed: bool = False
    held: bool = False  # the history was open in another program
    clock_error_s: float = 0.0  # of the crawler's clock
    then_damaged: bool = False  # the working state, once the run was over
    committed: int = 0  # visits, by the process's own word
    strays: int = 0  # processes that outlived it
    resident_bytes: int = 0
    open_files: int = 0


class Judge:
    def __init__(self, data: Path, hosts: list[Host], runs: list[Run]) -> None:
        self._data = data
        self._hosts = hosts
        self._runs = runs
        self._texts: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for url, version, text in self._rows("url, version, text FROM versions ORDER BY ALL"):
            self._texts[url].append((version, text))
        self._visits = [
            (url, at - self._clock_error_s(started_at), status, error)
            for url, at, status, error, started_at in self._rows(
                "url, epoch(visited_at), http_status, error, epoch(started_at) "
                "FROM visits JOIN runs USING (run_id)"
            )
        ]
        # Answers that the crawler cannot be held to, counted so that they are not hidden.
        self.excused: Counter[str] = Counter()

    def faults(self) -> Iterator[Fault]:
        for host in self._hosts:
            requests = [entry for entry in host.log if entry.path]
            yield from self._versions(host, requests)
            yield from self._politeness(host, requests)
            yield from self._pauses(host, requests)
            yield from self._attention(host, requests)
        for (url,) in self._rows("url FROM changes WHERE kind = 'removed'"):
            yield "false removal", url
        yield from self._processes()
        yield from (("damage found by verify", str(d)) for d in verify(self._data).damage)

    def last_process(self) -> tuple[list[Run], list[Run]]:
        """The second and the last quarter of the runs since the last kill. The first warms up."""
        start = max((n + 1 for n, run in enumerate(self._runs) if run.killed), default=0)
        runs = self._runs[start:]
        quarter = max(1, len(runs) // 4)
        return runs[quarter : 2 * quarter] or runs, runs[-quarter:]

    def _versions(self, host: Host, requests: list[Entry]) -> Iterator[Fault]:
        end = self._runs[-1].began_at
        for path in ("/", *host.stories(end)):
            url = host.url + path
            numbers, texts = zip(*self._texts[url], strict=True) if self._texts[url] else ((), ())
            if numbers != tuple(range(1, len(numbers) + 1)) or len(set(texts)) < len(texts):
                yield "doubled version", f"{url} has versions {numbers}"
            if path == "/":
                continue
            answers = [e for e in requests if e.path == path and e.edition is not None]
            figures = (re.search(r"counted (\d+) complaints", text) for text in texts)
            stored = [int(found[1]) - FIRST_FIGURE if found else -1 for found in figures]
            if stored != sorted(set(stored)):
                yield "doubled version", f"{url} has the editions {stored}"
            sent = {entry.edition for entry in answers if entry.status == 200}
            if set(stored) - sent or len({text.count("\n") for text in texts}) > 1:
                yield "false version", f"{url} has {stored}, and was sent whole as {sorted(sent)}"
            if host.edition(path, end) > max(stored, default=-1):
                yield "lost version", f"{url} ends at {stored[-1:]}, behind the truth"
            for entry in answers:
                # A 304 means that the crawler had the tag, which it may only keep with its version.
                if entry.edition not in stored and (
                    entry.status == 304 or not self._may_be_unheard(url, entry)
                ):
                    yield "lost version", f"{url}: {entry}"

    def _attention(self, host: Host, requests: list[Entry]) -> Iterator[Fault]:
        """On the host whose only fault is its heads, every story is read, and again in time."""
        if not host.habits.sloppy:
            return
        for url, _, _, error in self._visits:
            if url.startswith(f"{host.url}/news/") and error and not error.startswith("timeout"):
                yield "sloppy head refused", f"{url}: {error}"
        for path in host.stories(self._runs[-1].began_at):
            times = [entry.at for entry in requests if entry.path == path]
            if (gap_s := max((b - a for a, b in pairwise(times)), default=0)) > MAX_UNVISITED_S:
                yield "page left unvisited", f"{host.url}{path}, for {gap_s / DAY_S:.0f} days"

    def _clock_error_s(self, started_at: float) -> float:
        """Of the run that began at this time by its own clock."""
        wrong = (run for run in self._runs if run.clock_error_s)
        errors = (
            r.clock_error_s
            for r in wrong
            if r.began_at <= started_at - r.clock_error_s <= r.ended_at
        )
        return next(errors, 0.0)

    def _may_be_unheard(self, url: str, entry: Entry) -> bool:
        if self._runs[entry.run].killed:
            self.excused["editions sent to a run that was killed before it stored them"] += 1
            return True
        if any((error or "").startswith("timeout") for _, error in self._visits_in(url, entry)):
            self.excused["editions that arrived after the fetch's deadline"] += 1
            return True
        return False

    def _politeness(self, host: Host, requests: list[Entry]) -> Iterator[Fault]:
        copies: list[Entry] = []  # of robots.txt: those that the crawler may be going by
        failed_in = None
        for before, entry in pairwise([None, *requests]):
            # What a killed run read may not have been saved, so the copy before it stays valid.
            for n, copy in reversed(list(enumerate(copies))):
                if copy.run == entry.run or not self._runs[copy.run].killed:
                    del copies[:n]
                    break
            fresh = [copy.rules for copy in copies if entry.at - copy.at <= DAY_S]
            # A Crawl-delay that only a killed run has read cannot bind the next request for it.
            known = fresh if entry.path != "/robots.txt" or self._is_saved(copies, entry) else []
            delay_s = max(host.habits.delay_s, min((r.crawl_delay_s for r in known), default=0))
            if before and entry.at - before.at < delay_s:
                yield "delay violation", f"{host.habits.name}: {before}, then {entry}"
            if host.habits.tls and entry.fault:
                yield "bad certificate accepted", str(entry)
            if entry.path == "/robots.txt":
                copies += [entry] if entry.rules else []
                failed_in = None if entry.rules else entry.run
            elif failed_in == entry.run or all(entry.path in rules.forbidden for rules in fresh):
                yield "robots.txt violation", f"{host.habits.name}: {entry}"

    def _is_saved(self, copies: list[Entry], entry: Entry) -> bool:
        return any(copy.run == entry.run or not self._runs[copy.run].killed for copy in copies)

    def _pauses(self, host: Host, requests: list[Entry]) -> Iterator[Fault]:
        for refusal, entry in pairwise(requests):
            if refusal.paused_until is None or entry.at >= refusal.paused_until:
                continue
            visits = self._visits_in(host.url + refusal.path, refusal)
            killed = entry.run != refusal.run and self._runs[refusal.run].killed
            if killed and not any(status == 429 for status, _ in visits):
                self.excused["Retry-Afters sent to a run that was killed before it saved them"] += 1
            elif any(run.clock_error_s for run in self._runs[refusal.run : entry.run + 1]):
                self.excused["Retry-Afters that a wrong clock made seem to be over"] += 1
            else:
                yield "Retry-After violation", f"{refusal}, then {entry}"

    def _processes(self) -> Iterator[Fault]:
        for number, run in enumerate(self._runs):
            found = sum(run.began_at <= at <= run.ended_at for _, at, _, _ in self._visits)
            if found < run.committed:
                yield "lost commit", f"run {number} committed {run.committed}; {found} are there"
            if run.strays:
                yield "worker left behind", f"{run.strays} after run {number}"
        early, late = self.last_process()
        for name, allowed in (("resident_bytes", MAX_MEMORY_GROWTH), ("open_files", 1)):
            first, last = (median(getattr(run, name) for run in runs) for runs in (early, late))
            if last > allowed * first:
                yield "growth in memory or open files", f"{name} went from {first} to {last}"

    def _visits_in(self, url: str, entry: Entry) -> list[tuple[int | None, str | None]]:
        """Status and error of the visits on record from the request to the end of its run."""
        end = self._runs[entry.run].ended_at
        return [(s, e) for u, at, s, e in self._visits if u == url and entry.at - 1e-3 <= at <= end]

    def _rows(self, selection: str) -> list[tuple]:
        return query(self._data, f"SELECT {selection}").rows
