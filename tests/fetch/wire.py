"""A server that is scripted byte by byte."""

import asyncio
import socket
import ssl
import struct
from pathlib import Path

import trustme

from recrawl.fetch.fetcher import Request
from recrawl.fetch.http import HttpFetcher
from recrawl.fetch.network import Network, system_resolver
from recrawl.model.work import Access

ACCESS = Access("test", delay_s=0, timeout_s=20, max_bytes=10**8, private=True)
CLOSE, RESET, PAUSE = object(), object(), object()


def ok(body, *headers):
    head = [b"HTTP/1.1 200 OK", b"Content-Length: %d" % len(body), *headers]
    return b"\r\n".join([*head, b"", body])


def exchange(*scripts, secure=False, access=ACCESS, idle_s=0.15, fresh=False):
    """One request for each script. Returns what was fetched, and the connections that it took.

    With `fresh`, no connection is used twice.
    """
    authority, waiting, connections = trustme.CA(), list(scripts), []
    theirs = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(theirs)

    async def serve(reader, writer):
        connections.append(writer)
        while await reader.read(65536):
            for step in waiting.pop(0):
                if step is RESET:
                    at_once = struct.pack("ii", 1, 0)
                    raw = writer.get_extra_info("socket")
                    raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)
                    return writer.transport.abort()
                if step is CLOSE:
                    return writer.close()
                await asyncio.sleep(0.05) if step is PAUSE else writer.write(step)
        return writer.close()

    async def main():
        tls, fetched = theirs if secure else None, []
        async with await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls) as server:
            url = f"http{'s' * secure}://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
            with authority.cert_pem.tempfile() as ca_file:
                fetcher = HttpFetcher(Network(system_resolver), Path(ca_file))
            for _ in scripts:
                fetched.append(await fetcher.get(Request(url, access), float))
                await (fetcher.close() if fresh else asyncio.sleep(idle_s))
            await fetcher.close()
            for writer in connections:
                writer.close()
        return fetched

    return asyncio.run(main()), len(connections)
