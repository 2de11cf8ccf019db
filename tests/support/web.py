"""A scriptable HTTP/1.1 site on loopback."""

import sys
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import xxhash

from tests.support import pages


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """Bytes written to the socket as they are, after which it is closed."""

    chunks: object


@dataclass
class Request:
    path: str
    headers: Message
    began: float
    ended: float | None = None
    status: int | None = None
    method: str = "GET"
    body: bytes = b""


def moved(to, status=301):
    return Reply(status=status, headers={"Location": to})


def tagged(body, **headers):
    """A route with a truthful ETag."""
    tag = f'"{xxhash.xxh32_hexdigest(body.encode())}"'

    def answer(request):
        fresh = request.headers["If-None-Match"] == tag
        return Reply(b"" if fresh else body, 304 if fresh else 200, {"ETag": tag, **headers})

    return answer


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class Site:
    """`routes` maps a path, or "*", to text, a Reply, a Raw, or a function of the Request."""

    def __init__(self, address="127.0.0.1", tls=None, clock=time.time):
        self.routes = {}
        self.log = []
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                request = Request(self.path, self.headers, time.monotonic())
                request.method = self.command
                request.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
                site.log.append(request)
                reply = site._answer(request)
                request.ended = time.monotonic()
                if isinstance(reply, Raw):
                    self.close_connection = True
                    for chunk in reply.chunks:
                        self.wfile.write(chunk)
                    return
                body = reply.body.encode() if isinstance(reply.body, str) else reply.body
                usual = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
                request.status = reply.status
                self.send_response_only(reply.status)
                for name, value in (
                    {"Date": self.date_time_string(clock())} | usual | reply.headers
                ).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else body)

            do_HEAD = do_POST = do_OPTIONS = do_DELETE = do_GET

            def log_message(self, *_):
                pass

        self._server = _Server((address, 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.host = f"{address}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, count):
        """A front page with `count` stories; returns their paths."""
        paths = [f"/news/{number}" for number in range(count)]
        self.routes |= {path: pages.story(path) for path in paths} | {"/": pages.front(paths)}
        return paths

    def asked(self, prefix="/"):
        return [request.path for request in self.log if request.path.startswith(prefix)]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        keys = (request.path, request.path.partition("?")[0], "*")
        reply = next((self.routes[key] for key in keys if key in self.routes), None)
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, str | bytes):
            return Reply(reply)
        return reply or Reply("Nothing here", 404)
