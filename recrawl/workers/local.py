"""Visits in this process: what the fetching process and each Dask worker run."""

import asyncio
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self

from recrawl.fetch.http import HttpFetcher
from recrawl.fetch.network import Network, Resolver, system_resolver
from recrawl.fetch.tls import tls_context
from recrawl.model.work import Batch, BatchReport
from recrawl.workers.executor import Capacity, Clock
from recrawl.workers.visit import Visitor


class LocalExecutor:
    """Visits batches on an event loop, which has a thread of its own."""

    def __init__(
        self, capacity: Capacity, clock: Clock = time.time, resolver: Resolver = system_resolver
    ) -> None:
        self._max_hosts = capacity.max_hosts
        self._clock = clock
        network = Network(tls_context(capacity.ca_file), resolver)
        self._visitor = Visitor(capacity, HttpFetcher(network, capacity.bandwidth))

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        # Look-ups run on these threads: one each, so that a name that hangs holds up no other.
        self._loop.set_default_executor(ThreadPoolExecutor(2 * self._max_hosts))
        self._thread = threading.Thread(target=self._loop.run_forever, name="recrawl", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._wait_for(self._shut_down())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def submit(self, batch: Batch, clock: Clock | None = None) -> Future[BatchReport]:
        """A batch from another process brings its own `clock`, set by its coordinator's."""
        visit = self._visitor.visit(batch, clock or self._clock)
        return asyncio.run_coroutine_threadsafe(visit, self._loop)

    def interrupt(self) -> None:
        self._wait_for(self._visitor.interrupt())

    def _wait_for(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _shut_down(self) -> None:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await self._visitor.close()
        await self._loop.shutdown_asyncgens()
