"""A worker's whole job: fetch one host's batch, have the bodies analysed, and report."""

import asyncio
import os
import random
import ssl
from collections.abc import Callable, Iterable

from recrawl.detect.trouble import has_page
from recrawl.fetch import pacing
from recrawl.fetch.http import Client, Fetched
from recrawl.fetch.network import Network, Resolver
from recrawl.fetch.session import Gates, HandBack, Session, Unusable
from recrawl.model.work import TURN_S, Analysis, Answer, Batch, BatchReport, Job, Task
from recrawl.store.packing import hash_body
from recrawl.workers.executor import Capacity
from recrawl.workers.pool import Pool, WorkerFailed

_ANALYSE = "recrawl.workers.analyse:analyse"


class Visitor:
    def __init__(
        self,
        capacity: Capacity,
        tls: ssl.SSLContext,
        clock: Callable[[], float],
        resolver: Resolver,
    ) -> None:
        workers = capacity.workers or min(os.cpu_count() or 1, 8)
        self._pool = Pool(workers, capacity.extraction_timeout_s)
        # Fetching waits here when it runs ahead of analysis, which bounds the bodies in memory.
        self._room = asyncio.Semaphore(4 * workers)
        self._client = Client(
            Network(tls, resolver),
            clock=clock,
            bytes_per_s=capacity.bandwidth,
        )
        self._gates = Gates()
        self._clock = clock
        self._rng = random.Random()
        self._deadlines: set[asyncio.Timeout] = set()

    async def visit(self, batch: Batch) -> BatchReport:
        session = Session(batch, self._client, self._gates, self._clock, self._rng)
        pending: dict[int, asyncio.Future[Answer]] = {}
        forbidden: list[int] = []
        unusable, began = None, self._clock()
        try:
            async with asyncio.timeout(batch.deadline - began) as deadline:
                self._deadlines.add(deadline)
                for place, task in enumerate(batch.tasks):
                    if (fetched := await session.fetch(task)) is None:
                        forbidden.append(place)
                        continue
                    pending[place] = await self._answer(task, fetched, batch.profile)
                    now = self._clock()
                    if now - began > TURN_S or pacing.held_until(session.pace) > now:
                        break
                await _done(pending.values())
        except Unusable as reason:
            unusable = str(reason)
        except (HandBack, TimeoutError):
            pass
        finally:
            self._deadlines.discard(deadline)
        # Past the deadline, an analysis that is nearly done is still worth a moment.
        await _done(pending.values(), TURN_S if deadline.expired() else None)
        return BatchReport(
            pace=session.pace,
            robots=tuple(session.new_robots),
            answers={place: each.result() for place, each in pending.items() if not each.cancel()},
            forbidden=tuple(forbidden),
            requests=session.requests,
            unusable=unusable,
        )

    async def interrupt(self) -> None:
        """Make every batch report now, with what it has."""
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(0)

    async def close(self) -> None:
        await self._client.close()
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
                analysis = await asyncio.wrap_future(self._pool.submit(_ANALYSE, job))
            except WorkerFailed as failure:
                analysis = Analysis("", error=str(failure))
            return job.response, analysis

        await self._room.acquire()
        future = asyncio.ensure_future(finish())
        future.add_done_callback(lambda _: self._room.release())
        return future


async def _done(futures: Iterable[asyncio.Future[Answer]], patience_s: float | None = None) -> None:
    if unfinished := [future for future in futures if not future.done()]:
        await asyncio.wait(unfinished, timeout=patience_s)
