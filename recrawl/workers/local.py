"""Visits in this process: what the fetching process and each Dask worker run."""

import asyncio
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self

from recrawl.fetch.network import Resolver, system_resolver
from recrawl.fetch.tls import tls_context
from recrawl.model.work import Batch, BatchReport
from recrawl.workers.executor import Capacity, Clock
from recrawl.workers.visit import Visitor


class LocalExecutor:
    """An event loop on a thread of its own."""

    def __init__(
        self, capacity: Capacity, clock: Clock = time.time, resolver: Resolver = system_resolver
    ) -> None:
        self._max_hosts = capacity.max_hosts
        self._visitor = Visitor(capacity, tls_context(capacity.ca_file), clock, resolver)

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

    def submit(self, batch: Batch) -> Future[BatchReport]:
        return asyncio.run_coroutine_threadsafe(self._visitor.visit(batch), self._loop)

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
