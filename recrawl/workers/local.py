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
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakSet

import zstandard

from recrawl.detect.trouble import has_page
from recrawl.fetch import pacing
from recrawl.fetch.fetcher import Fetched, Fetcher
from recrawl.fetch.http import HttpFetcher
from recrawl.fetch.network import Network, Resolver, system_resolver
from recrawl.fetch.turn import HostGate, HostTurn, HostUnusable, TurnOver
from recrawl.model.host import Host
from recrawl.model.values import replace
from recrawl.model.work import TURN_S, Analysis, Answer, Batch, BatchReport, Job, Task
from recrawl.parse.sniff import sniff
from recrawl.store.packing import hash_body
from recrawl.workers.executor import Capacity, Clock
from recrawl.workers.pool import ExtractionFailed, Pool, load_analyse

if TYPE_CHECKING:
    from recrawl.render.renderer import Renderer
    from recrawl.workers.rendering import RenderingTurn

_MAX_DEFAULT_WORKERS = 8
# Workers that start before a body has come may be in vain, and each costs as much as 20 pages.
_PAGES_PER_EARLY_WORKER = 32
_MAX_EARLY_WORKERS = 2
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
        self._capacity = capacity
        self._renderer: Renderer | None = None
        self._clock = clock
        self._gates: dict[str, HostGate] = defaultdict(HostGate)
        self._deadlines: set[asyncio.Timeout] = set()
        self._visits = WeakSet[asyncio.Task[Any]]()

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

    def warm_up(self, pages: int) -> None:
        self._pool.warm_up(min(pages // _PAGES_PER_EARLY_WORKER, _MAX_EARLY_WORKERS))

    def submit(self, batch: Batch, clock: Clock | None = None) -> Future[BatchReport]:
        """A batch from another process brings its own `clock`, set by its coordinator's."""
        visit = self._visit(batch, clock or self._clock)
        return asyncio.run_coroutine_threadsafe(visit, self._loop)

    def interrupt(self) -> None:
        asyncio.run_coroutine_threadsafe(self._expire_deadlines(), self._loop).result()

    async def _visit(self, batch: Batch, clock: Clock) -> BatchReport:
        self._visits.update(filter(None, [asyncio.current_task()]))
        turn = HostTurn(batch, self._fetcher, self._gates, clock)
        pending: dict[int, asyncio.Future[Answer]] = {}
        forbidden: list[int] = []
        renders = any(task.render for task in batch.tasks)
        rendering = self._rendering_turn(turn, batch, clock) if renders else None
        unusable, over_at = None, time.monotonic() + TURN_S
        try:
            async with asyncio.timeout(batch.deadline - clock()) as deadline:
                self._deadlines.add(deadline)
                for place, task in enumerate(batch.tasks):
                    if task.fetched:  # while it was light: only the analysis is left
                        earlier = Fetched(task.fetched[0], zstandard.decompress(task.fetched[1]))
                        pending[place] = await self._answer(task, earlier, batch.profile)
                        continue
                    if (fetched := await turn.fetch(task)) is None:
                        forbidden.append(place)
                        continue
                    if rendering and task.render:  # it may make requests, so the next task waits
                        pending[place] = _done(await rendering.answer(task, fetched))
                    else:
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
        others = list(rendering.errands.others()) if rendering else []
        return BatchReport(
            pace=turn.pace,
            robots=tuple(file for each in (turn, *others) for file in each.new_robots),
            answers={place: each.result() for place, each in pending.items() if not each.cancel()},
            forbidden=tuple(forbidden),
            requests=turn.requests,
            unusable=unusable,
            others=tuple(Host(each.host, each.pace) for each in others),
        )

    def _rendering_turn(self, turn: HostTurn, batch: Batch, clock: Clock) -> "RenderingTurn":
        from recrawl.fetch.errands import Errands  # here, so that other crawls load none of this
        from recrawl.render.renderer import Renderer
        from recrawl.workers.rendering import RenderingTurn

        async def plain(task: Task, fetched: Fetched) -> Answer:
            return await (await self._answer(task, fetched, batch.profile))

        capacity = self._capacity
        self._renderer = self._renderer or Renderer(
            capacity.browser, capacity.browsers, capacity.browser_memory
        )
        return RenderingTurn(
            self._renderer, Errands(turn), clock, batch.profile, plain, self._analyse
        )

    async def _answer(self, task: Task, fetched: Fetched, profile: bytes) -> asyncio.Future[Answer]:
        """Starts the analysis, unless the status or the bytes already decide."""
        response = fetched.response
        body = fetched.body if has_page(response) else None
        analysis = None if body is None else Analysis(hash_body(body))
        is_new = analysis and response.mark_of(analysis.body_hash) != task.body_hash
        if body is not None and is_new and task.is_light:  # it lacks what to compare the body with
            return _done((response, Analysis("", unread=zstandard.compress(body, level=1))))
        if is_new or (task.reread and (analysis or (response.status == 304 and task.stored))):
            await self._room.acquire()
            is_new_basis = task.was_rendered and sniff(body or b"") == "html"
            job = Job(task, response, body, profile, is_new_basis=is_new_basis)
            future = asyncio.ensure_future(self._analyse(job))
            future.add_done_callback(lambda _: self._room.release())
            return future
        return _done((response, analysis))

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
        await _cancel(self._visits)
        if self._renderer:  # before the other tasks, some of which are its line to the browser
            await self._renderer.close()
        await _cancel(asyncio.all_tasks() - {asyncio.current_task()})
        await self._fetcher.close()
        await self._loop.shutdown_asyncgens()


def _done(answer: Answer) -> asyncio.Future[Answer]:
    future = asyncio.Future[Answer]()
    future.set_result(answer)
    return future


async def _cancel(tasks: Iterable[asyncio.Task[Any] | None]) -> None:
    unfinished = list(filter(None, tasks))
    for task in unfinished:
        task.cancel()
    await asyncio.gather(*unfinished, return_exceptions=True)


async def _wait_for(answers: Iterable[asyncio.Future[Answer]], limit_s: float | None) -> None:
    if unfinished := [answer for answer in answers if not answer.done()]:
        await asyncio.wait(unfinished, timeout=limit_s)
