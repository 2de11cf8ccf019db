"""The soak's misbehaving hosts, on loopback. Each knows the truth and logs what it really sent."""

import gzip
import random
import socket
import ssl
import struct
import sys
import threading
import time
from bisect import bisect
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate

from recrawl.durations import DAY_S, HOUR_S
from tests.support import pages

FIRST_FIGURE = 1000  # edition N of a story counts FIRST_FIGURE + N complaints
STORIES_AT_FIRST = 3
NEW_STORY_EVERY_S = 15 * DAY_S
_FAULT_SHARE = 0.2


@dataclass(frozen=True)
class Habits:
    """What a host does wrong, and the settings that it is crawled with."""

    name: str
    faults: tuple[str, ...] = ()
    robots_faults: tuple[str, ...] = ()
    rules_change: bool = False
    crawl_delay_s: float = 0.0
    tls: bool = False  # with a bad certificate one day in four
    sloppy: bool = False  # every answer has a head that browsers forgive
    outages: bool = False  # two days in ten, every page answers 404
    delay_s: float = 0.02
    timeout_s: float = 20.0


HABITS = (
    Habits("resets", ("reset", "reset mid-body", "closed")),
    # Without a delay there is no adaptive pause, which would be ten timeouts of real time.
    Habits("hangs", ("silent", "trickle"), delay_s=0, timeout_s=0.3),
    Habits("errors", ("500", "502", "503")),
    Habits("limits", ("429 seconds", "429 date")),
    Habits("truncates", ("short length", "short chunks", "short gzip", "short unframed")),
    Habits("certificates", tls=True),
    Habits("robots", robots_faults=("500", "503", "429", "reset"), rules_change=True),
    Habits("crawl-delay", crawl_delay_s=0.15),
    Habits("sloppy", sloppy=True),
    Habits("outages", outages=True),
)
SLOPPY_LINES = (
    b"X-Frame-Options : DENY",
    b"X Served/By: edge",
    b"no colon at all",
    b"Transfer-Encoding: identity",
    b"X-Folded: one\r\n two",
)


@dataclass(frozen=True)
class Rules:
    forbidden: frozenset[str]
    crawl_delay_s: float

    def text(self) -> str:
        delay = [f"Crawl-delay: {self.crawl_delay_s}"] if self.crawl_delay_s else []
        return "\n".join(["User-agent: *", *delay, *(f"Disallow: {p}$" for p in self.forbidden)])


@dataclass
class Entry:
    """One request in a host's log."""

    at: float
    run: int
    path: str
    fault: str | None = None
    status: int | None = None
    edition: int | None = None  # sent whole, or vouched for by a 304
    rules: Rules | None = None
    paused_until: float | None = None


class World:
    """What the hosts share with the driver: the clock, and which run is under way."""

    def __init__(self) -> None:
        self.skipped_s = 0.0
        self.run = 0
        self.calm = False  # no faults, and no rules
        self.began_at = self.now()

    def now(self) -> float:
        return time.time() + self.skipped_s


class Host:
    def __init__(self, habits: Habits, world: World, seed: int, authority) -> None:
        self.habits = habits
        self.log: list[Entry] = []
        self._world = world
        self._seed = f"{seed} {habits.name}"
        self._rng = random.Random(self._seed)
        self._edits: dict[str, list[float]] = {}
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.host = self
        self.url = f"{'https' if habits.tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self._certificates = _certificates(authority) if habits.tls else {}
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    # The truth

    def stories(self, at: float) -> list[str]:
        count = STORIES_AT_FIRST + int((at - self._world.began_at) // NEW_STORY_EVERY_S)
        return [f"/news/{number}" for number in range(count)]

    def edition(self, path: str, at: float) -> int:
        """Stories are edited at random, from twice a day to once a fortnight."""
        if path not in self._edits:
            rng = random.Random(f"{self._seed} {path}")
            rate = 2 / DAY_S / 28 ** rng.random()
            self._edits[path] = list(accumulate(rng.expovariate(rate) for _ in range(2000)))
        return bisect(self._edits[path], at - self._world.began_at)

    def rules(self, at: float) -> Rules:
        if self._world.calm:
            return Rules(frozenset(), self.habits.crawl_delay_s)
        if not self.habits.rules_change:
            return Rules(frozenset({"/private"}), self.habits.crawl_delay_s)
        rng = self._mood(at, 2 * DAY_S)
        closed = {path for path in self.stories(at) if rng.random() < 0.4}
        return Rules(frozenset({"/private", *closed}), rng.choice((0.0, 0.1)))

    # Serving

    def secure(self, connection: socket.socket) -> tuple[socket.socket, str | None]:
        """The connection, and what is wrong with the certificate that it was shown."""
        if not self.habits.tls:
            return connection, None
        rng = self._mood(self._world.now(), DAY_S)
        sound = self._world.calm or rng.random() > 0.25
        fault = None if sound else rng.choice(("expired", "wrong name", "unknown authority"))
        try:
            return self._certificates[fault].wrap_socket(connection, server_side=True), fault
        except OSError:
            if fault:
                self.log.append(Entry(self._world.now(), self._world.run, "", fault))
            raise

    def answer(self, request: "_Handler") -> None:
        entry = Entry(self._world.now(), self._world.run, request.path, request.bad_certificate)
        self.log.append(entry)
        faults = self.habits.robots_faults if entry.path == "/robots.txt" else self.habits.faults
        if faults and not self._world.calm and self._rng.random() < _FAULT_SHARE:
            entry.fault = self._rng.choice(faults)
            return self._misbehave(request, entry)
        if entry.path != "/robots.txt" and self._is_out(entry.at):
            entry.fault = "outage"
            return request.send(entry, 404, {"Content-Length": 0})
        request.sloppy_line = self._rng.choice(SLOPPY_LINES) if self.habits.sloppy else None
        headers = {}
        if entry.path == "/robots.txt":
            entry.rules = self.rules(entry.at)
            headers["Content-Type"] = "text/plain"
        elif entry.path in self.stories(entry.at):
            entry.edition = self.edition(entry.path, entry.at)
            # Half of the stories have no validator, and are told apart by their text alone.
            if int(entry.path.rpartition("/")[2]) % 2:
                headers["ETag"] = f'"{entry.edition}"'
                if request.headers["If-None-Match"] == headers["ETag"]:
                    return request.send(entry, 304, headers)
        elif entry.path != "/":
            return request.send(entry, 404, {"Content-Length": 0})
        body = entry.rules.text().encode() if entry.rules else self._page(entry)
        return request.send(entry, 200, headers | {"Content-Length": len(body)}, body)

    def _is_out(self, at: float) -> bool:
        day = (at - self._world.began_at) // DAY_S
        return self.habits.outages and not self._world.calm and day % 10 in (1, 2)

    def _page(self, entry: Entry) -> bytes:
        token = f"<meta name='token' content='{self._rng.random()}'>"
        if entry.path == "/":
            return pages.front([*self.stories(entry.at), "/private"], token).encode()
        figure = FIRST_FIGURE + self.edition(entry.path, entry.at)
        return pages.story(f"{self._seed} {entry.path}", str(figure), head=token).encode()

    def _misbehave(self, request: "_Handler", entry: Entry) -> None:
        body, request.close_connection = self._page(entry), True
        # Cut past the figure, so that a part that is taken for the whole reads as a version.
        part, promise = body[: len(body) * 4 // 5], {"Content-Length": len(body)}
        match entry.fault.split():
            case ["reset", *midway]:
                if midway:
                    request.send(entry, 200, promise, part)
                linger = struct.pack("ii", 1, 0)
                request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                request.connection.close()
            case ["silent"]:
                request.rfile.read(1)
            case ["trickle"]:
                request.send(entry, 200, promise, part)
                for byte in body[len(part) : -1]:
                    time.sleep(0.05)
                    request.wfile.write(bytes([byte]))
            case ["short", "length"]:
                request.send(entry, 200, promise, part)
            case ["short", "unframed"]:
                request.send(entry, 200, {"Connection": "close"}, part)
            case ["short", "chunks"]:
                chunk = b"%x\r\n%s\r\n" % (len(part), part)
                request.send(entry, 200, {"Transfer-Encoding": "chunked"}, chunk)
            case ["short", "gzip"]:
                cut = gzip.compress(body)[:-60]
                headers = {"Content-Encoding": "gzip", "Content-Length": len(cut)}
                request.send(entry, 200, headers, cut)
            case ["429", form]:
                wait_s = int(self._rng.choice((1, HOUR_S, 30 * HOUR_S)))
                entry.paused_until = entry.at + wait_s
                when = wait_s if form == "seconds" else formatdate(entry.paused_until, usegmt=True)
                request.send(entry, 429, {"Retry-After": when, "Content-Length": 0})
            case [status] if status.isdigit():
                request.send(entry, int(status), promise, body)

    def _mood(self, at: float, period_s: float) -> random.Random:
        return random.Random(f"{self._seed} {(at - self._world.began_at) // period_s}")


class _Server(ThreadingHTTPServer):
    host: Host

    def handle_error(self, request, client_address) -> None:
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)

    def shutdown_request(self, request) -> None:
        request.close()  # a shutdown first would turn a reset into an orderly close


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    sloppy_line: bytes | None = None

    def setup(self) -> None:
        self.request, self.bad_certificate = self.server.host.secure(self.request)
        super().setup()

    def finish(self) -> None:
        super().finish()
        self.request.close()

    def do_GET(self) -> None:
        self.server.host.answer(self)

    def send(self, entry: Entry, status: int, headers: dict, body: bytes = b"") -> None:
        entry.status = status
        self.send_response_only(status)
        if self.sloppy_line:
            self._headers_buffer.append(self.sloppy_line + b"\r\n")
        usual = {"Date": formatdate(entry.at, usegmt=True), "Content-Type": "text/html"}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _certificates(authority) -> dict[str | None, ssl.SSLContext]:
    long_ago = datetime(2020, 1, 1, tzinfo=UTC)
    certificates = {
        None: authority.issue_cert("127.0.0.1"),
        "expired": authority.issue_cert("127.0.0.1", not_after=long_ago),
        "wrong name": authority.issue_cert("elsewhere.test"),
        "unknown authority": type(authority)().issue_cert("127.0.0.1"),
    }
    contexts = {fault: ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER) for fault in certificates}
    for fault, certificate in certificates.items():
        certificate.configure_cert(contexts[fault])
    return contexts
