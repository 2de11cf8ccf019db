"""Visiting batches in this process: fetch a host's tasks in turn, have the bodies analysed, report.

The fetching process and each Dask worker run one such executor.
"""

import asyncio
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from recrawl.detect.trouble import has_page
from recrawl.fetch import pacing
from recrawl.fetch.fetcher import Fetched, Fetcher
from recrawl.fetch.http import HttpFetcher
from recrawl.fetch.network import Network, Resolver, system_resolver
from recrawl.fetch.turn import HostGate, HostTurn, HostUnusable, TurnOver
from recrawl.model.values import replace
from recrawl.model.work import TURN_S, Analysis, Answer, Batch, BatchReport, Job, Task
from recrawl.store.packing import hash_body
from recrawl.workers.executor import Capacity, Clock
from recrawl.workers.pool import ExtractionFailed, Pool, load_analyse

_MAX_DEFAULT_WORKERS = 8
_BODIES_PER_WORKER = 4


class LocalExecutor:
    """Visits batches on an event loop, which has a thread of its own."""

    def __init__(
        self, capacity: Capacity, clock: Clock = time.time, resolver: Resolver = system_resolver
    ) -> None:
        self._fetcher: Fetcher = HttpFetcher(
            Network(resolver), capacity.ca_file, capacity.bandwidth
        )
        workers = capacity.workers or min(os.cpu_count() or 1, _MAX_DEFAULT_WORKERS)
        self._pool = Pool(load_analyse, workers, capacity.extraction_timeout_s)
        # Fetching waits here when it runs ahead of analysis, which bounds the bodies in memory.
        self._room = asyncio.Semaphore(_BODIES_PER_WORKER * workers)
        # Name look-ups get a thread each, so that one that hangs holds up no other.
        self._look_ups = ThreadPoolExecutor(2 * capacity.max_hosts)
        self._clock = clock
        self._gates: dict[str, HostGate] = defaultdict(HostGate)
        self._deadlines: set[asyncio.Timeout] = set()

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(self._look_ups)
        self._thread = threading.Thread(target=self._loop.run_forever, name="recrawl", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._pool.close()

    def submit(self, batch: Batch, clock: Clock | None = None) -> Future[BatchReport]:
        """A batch from another process brings its own `clock`, set by its coordinator's."""
        visit = self._visit(batch, clock or self._clock)
        return asyncio.run_coroutine_threadsafe(visit, self._loop)

    def interrupt(self) -> None:
        asyncio.run_coroutine_threadsafe(self._expire_deadlines(), self._loop).result()

    async def _visit(self, batch: Batch, clock: Clock) -> BatchReport:
        turn = HostTurn(batch, self._fetcher, self._gates, clock)
        pending: dict[int, asyncio.Future[Answer]] = {}
        forbidden: list[int] = []
        unusable, over_at = None, time.monotonic() + TURN_S
        try:
            async with asyncio.timeout(batch.deadline - clock()) as deadline:
                self._deadlines.add(deadline)
                for place, task in enumerate(batch.tasks):
                    if (fetched := await turn.fetch(task)) is None:
                        forbidden.append(place)
                        continue
                    pending[place] = await self._answer(task, fetched, batch.profile)
                    if time.monotonic() > over_at or pacing.held_until(turn.pace) > clock():
                        break
                await _wait_for(pending.values(), None)
        except HostUnusable as reason:
            unusable = str(reason)
        except (TurnOver, TimeoutError):
            pass
        finally:
            self._deadlines.discard(deadline)
        # Past the deadline, an analysis that is nearly done is still worth a moment.
        await _wait_for(pending.values(), TURN_S if deadline.expired() else None)
        return BatchReport(
            pace=turn.pace,
            robots=tuple(turn.new_robots),
            answers={place: each.result() for place, each in pending.items() if not each.cancel()},
            forbidden=tuple(forbidden),
            requests=turn.requests,
            unusable=unusable,
        )

    async def _answer(self, task: Task, fetched: Fetched, profile: bytes) -> asyncio.Future[Answer]:
        """Starts the analysis, unless the status or the bytes already decide."""
        response, future = fetched.response, asyncio.Future[Answer]()
        body = fetched.body if has_page(response) else None
        analysis = None if body is None else Analysis(hash_body(body))
        is_new = analysis and response.mark_of(analysis.body_hash) != task.body_hash
        if is_new or (task.reread and (analysis or (response.status == 304 and task.stored))):
            await self._room.acquire()
            future = asyncio.ensure_future(self._analyse(Job(task, response, body, profile)))
            future.add_done_callback(lambda _: self._room.release())
        else:
            future.set_result((response, analysis))
        return future

    async def _analyse(self, job: Job) -> Answer:
        try:
            analysis = await asyncio.wrap_future(self._pool.submit(job))
        except ExtractionFailed as failure:
            return job.response, Analysis("", error=str(failure))
        return replace(job.response, refresh=analysis.refresh), analysis

    async def _expire_deadlines(self) -> None:
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(0)

    async def _shut_down(self) -> None:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await self._fetcher.close()
        await self._loop.shutdown_asyncgens()


async def _wait_for(answers: Iterable[asyncio.Future[Answer]], limit_s: float | None) -> None:
    if unfinished := [answer for answer in answers if not answer.done()]:
        await asyncio.wait(unfinished, timeout=limit_s)
