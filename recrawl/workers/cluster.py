"""Batches on a Dask cluster. The workers fetch and analyse, and the coordinator alone writes."""

import asyncio
import logging
import pickle
import socket
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from typing import cast

import distributed

from recrawl._version import __version__
from recrawl.config.settings import Schedule
from recrawl.errors import RecrawlError, UsageError
from recrawl.model.host import Pace
from recrawl.model.work import Batch, BatchReport
from recrawl.workers import cluster_worker
from recrawl.workers.executor import Capacity, Clock

CONNECT_TIMEOUT_S = 10.0
WAIT_FOR_WORKERS_S = 20.0
_POLL_S = 0.5


class DaskExecutor:
    """Sends each batch to one Dask worker, and pins it there.

    Left to itself, Dask would start a lost batch again at once, and with the pace that its host had
    before. Here a lost batch comes back unvisited, and is sent again after the host's pause.
    """

    def __init__(self, schedule: Schedule, clock: Clock) -> None:
        self._schedule = schedule
        self._clock = clock
        self._folder = f"{socket.gethostname()}:{schedule.data.absolute()}"
        self._id = uuid.uuid4().hex
        self._lock = threading.Lock()
        self._workers: set[str] = set()
        self._listed_at = 0.0
        self._homes: dict[str, str] = {}  # a host stays with its worker, and so its connection
        self._load: Counter[str] = Counter()
        self._closing = False
        self._threads = ThreadPoolExecutor(schedule.max_hosts)
        self._connect()

    def warm_up(self, pages: int) -> None:
        """The workers are running already."""

    def submit(self, batch: Batch) -> Future[BatchReport]:
        if self._client.status == "closed":  # an earlier pass lost the scheduler
            self._connect()
        return self._threads.submit(self._visit, batch)

    def interrupt(self) -> None:
        self._on_every_worker(cluster_worker.interrupt)

    def close(self) -> None:
        self._closing = True
        self._threads.shutdown(cancel_futures=True)
        self._on_every_worker(cluster_worker.close)
        self._client.close()

    def _connect(self) -> None:
        address, bandwidth = self._schedule.cluster, self._schedule.bandwidth
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_TIMEOUT_S, set_as_default=False
            )
            count = len(self._live_workers(patient=True))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise RecrawlError(
                f"cannot reach a Dask scheduler at {address} ({error}): check the address, like "
                "tcp://host:8786, and that `dask scheduler` is running"
            ) from None
        except RecrawlError:
            self._client.close()
            raise
        self._loop = self._client.loop.asyncio_loop
        share = bandwidth and max(1, bandwidth // count)
        self._capacity = replace(Capacity.of(self._schedule), bandwidth=share)

    def _on_every_worker(self, function: Callable[[str], None]) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(function, self._folder, on_error="ignore")

    def _visit(self, batch: Batch) -> BatchReport:
        worker = self._place(batch.host)
        try:
            report = self._wait_on(worker, batch)
        finally:
            with self._lock:
                self._load[worker] -= 1
        if not report.requests:
            return report
        now = self._clock()
        others = (replace(each, pace=_as_of(now, each.pace, Pace())) for each in report.others)
        return replace(report, pace=_as_of(now, report.pace, batch.pace), others=tuple(others))

    def _wait_on(self, worker: str, batch: Batch) -> BatchReport:
        future = self._client.submit(
            cluster_worker.visit,
            *(self._folder, self._id, self._capacity, self._clock(), pickle.dumps(batch)),
            key=f"visit-{uuid.uuid4().hex}",
            workers=[worker],
        )
        # Not `future.result(timeout)`: that cuts off the transfer of a report that is ready, and
        # with it those of the other threads, which Dask bundles into one.
        arrival = asyncio.run_coroutine_threadsafe(asyncio.wait_for(future, None), self._loop)
        try:
            while not self._closing and worker in self._live_workers():
                if wait([arrival], _POLL_S).done:
                    return cast(BatchReport, arrival.result())
        except (CancelledError, distributed.KilledWorker):
            pass
        finally:
            future.release()  # Dask would compute a result that is still wanted again
        return BatchReport(batch.pace, (), {}, (), batch.max_requests)

    def _place(self, host: str) -> str:
        """The worker for a host: its last one, unless that is gone or far busier than another."""
        workers = self._live_workers(patient=True)
        with self._lock:
            least = min(workers, key=lambda worker: (self._load[worker], worker))
            home = self._homes.get(host)
            if home not in workers or self._load[home] > 2 * self._load[least] + 1:
                home = self._homes[host] = least
            self._load[home] += 1
        return home

    def _live_workers(self, patient: bool = False) -> set[str]:
        give_up_at = time.monotonic() + WAIT_FOR_WORKERS_S
        while True:
            with self._lock:
                if time.monotonic() - self._listed_at > _POLL_S:
                    self._workers, self._listed_at = self._list_workers(), time.monotonic()
                if self._workers or not patient or self._closing:
                    return self._workers
            if time.monotonic() > give_up_at:
                address = self._schedule.cluster
                raise RecrawlError(f"the cluster has no workers: start `dask worker {address}`")
            time.sleep(_POLL_S)

    def _list_workers(self) -> set[str]:
        try:
            if self._client.status != "running":
                raise OSError("the connection was closed")
            workers = set(self._client.nthreads())
            if new := list(workers - self._workers):
                versions = self._client.run(cluster_worker.version, workers=new, on_error="return")
                for worker, version in versions.items():
                    if isinstance(version, OSError):
                        workers.discard(worker)
                    elif version != __version__:
                        raise RecrawlError(
                            f"the worker {worker} needs recrawl {__version__}, and has {version}"
                        )
                if self._schedule.renders:
                    self._check_browsers(list(workers.intersection(new)))
        except (OSError, RuntimeError, CancelledError) as error:
            raise RecrawlError(
                f"lost the Dask scheduler at {self._schedule.cluster} ({error}); what was "
                "committed is safe, and the rest stays due"
            ) from None
        return workers

    def _check_browsers(self, workers: list[str]) -> None:
        program, check = self._schedule.browser, cluster_worker.browser_problem
        for worker, problem in self._client.run(check, program, workers=workers).items():
            if problem:
                raise UsageError(f"on the worker {worker}, {problem}")


def _as_of(now: float, pace: Pace, before: Pace) -> Pace:
    """A worker's clock lags. On ours, the host's last request ended no later than now."""
    if pace.paused_until > max(pace.last_request_at, before.paused_until):
        pace = replace(pace, paused_until=now + pace.paused_until - pace.last_request_at)
    return replace(pace, last_request_at=now)
