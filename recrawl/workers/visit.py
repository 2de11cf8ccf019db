"""Visiting a batch: fetch one host's tasks in turn, have the bodies analysed, and report."""

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import Iterable

from recrawl.detect.trouble import has_page
from recrawl.fetch import pacing
from recrawl.fetch.fetcher import Fetched, Fetcher
from recrawl.fetch.turn import HostGate, HostTurn, HostUnusable, TurnOver
from recrawl.model.work import TURN_S, Analysis, Answer, Batch, BatchReport, Job, Task
from recrawl.store.packing import hash_body
from recrawl.workers.executor import Capacity, Clock
from recrawl.workers.pool import ExtractionFailed, Pool, load_analyse

_MAX_DEFAULT_WORKERS = 8
_BODIES_PER_WORKER = 4


class Visitor:
    def __init__(self, capacity: Capacity, fetcher: Fetcher) -> None:
        workers = capacity.workers or min(os.cpu_count() or 1, _MAX_DEFAULT_WORKERS)
        self._pool = Pool(load_analyse, workers, capacity.extraction_timeout_s)
        # Fetching waits here when it runs ahead of analysis, which bounds the bodies in memory.
        self._room = asyncio.Semaphore(_BODIES_PER_WORKER * workers)
        self._fetcher = fetcher
        self._gates: dict[str, HostGate] = defaultdict(HostGate)
        self._deadlines: set[asyncio.Timeout] = set()

    async def visit(self, batch: Batch, clock: Clock) -> BatchReport:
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
                await _wait_for(pending.values())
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

    async def interrupt(self) -> None:
        """Make every batch report now, with what it has."""
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(0)

    async def close(self) -> None:
        await self._fetcher.close()
        self._pool.close()

    async def _answer(self, task: Task, fetched: Fetched, profile: bytes) -> asyncio.Future[Answer]:
        """Starts the analysis, unless the status or the bytes already decide."""
        response, analysis = fetched.response, None
        if has_page(response):
            analysis = Analysis(hash_body(fetched.body))
            if task.reread or analysis.body_hash != task.body_hash:
                return await self._start(Job(task, response, fetched.body, profile))
        elif response.status == 304 and task.reread and task.stored:
            return await self._start(Job(task, response, None, profile))
        done: asyncio.Future[Answer] = asyncio.Future()
        done.set_result((response, analysis))
        return done

    async def _start(self, job: Job) -> asyncio.Future[Answer]:
        async def finish() -> Answer:
            try:
                analysis = await asyncio.wrap_future(self._pool.submit(job))
            except ExtractionFailed as failure:
                analysis = Analysis("", error=str(failure))
            return job.response, analysis

        await self._room.acquire()
        future = asyncio.ensure_future(finish())
        future.add_done_callback(lambda _: self._room.release())
        return future


async def _wait_for(
    futures: Iterable[asyncio.Future[Answer]], patience_s: float | None = None
) -> None:
    if unfinished := [future for future in futures if not future.done()]:
        await asyncio.wait(unfinished, timeout=patience_s)
