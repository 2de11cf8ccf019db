"""Latency on loopback: a TCP relay that holds everything back for half a round trip."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

_READ_BYTES = 2**20


@contextmanager
def relaying(hosts: list[str], port: int, to_port: int, round_trip_s: float) -> Iterator[None]:
    """Pass connections to `port` of each host on to its `to_port`, on a thread of its own."""
    with asyncio.Runner() as runner:
        relay, done = partial(_relay, to_port, round_trip_s), asyncio.Event()
        with closing(runner.run(asyncio.start_server(relay, hosts, port, limit=_READ_BYTES))):
            thread = threading.Thread(target=runner.run, args=[done.wait()])
            thread.start()
            try:
                yield
            finally:
                runner.get_loop().call_soon_threadsafe(done.set)
                thread.join()


async def _relay(
    to_port: int, round_trip_s: float, asked: asyncio.StreamReader, client: asyncio.StreamWriter
) -> None:
    with closing(client), suppress(asyncio.CancelledError):
        await asyncio.sleep(round_trip_s)  # for TCP's handshake, which the kernel made at once
        host = client.get_extra_info("sockname")[0]
        answered, server = await asyncio.open_connection(host, to_port, limit=_READ_BYTES)
        with closing(server):
            one_way_s = round_trip_s / 2
            await asyncio.gather(
                _carry(asked, server, one_way_s), _carry(answered, client, one_way_s)
            )


async def _carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay_s: float) -> None:
    with suppress(ConnectionError):
        while data := await source.read(_READ_BYTES):
            asyncio.get_running_loop().call_later(delay_s, _deliver, sink, data)
    await asyncio.sleep(delay_s)
    sink.close()


def _deliver(sink: asyncio.StreamWriter, data: bytes) -> None:
    if not sink.is_closing():
        sink.write(data)
