"""Listening for requests, with the attendant at work beside them, until told to stop."""

import errno
import os
import socket
import threading
from collections.abc import Callable

import uvicorn

from recrawl.daemon.attendant import Attendant
from recrawl.daemon.daemon import Listeners
from recrawl.errors import RecrawlError, UsageError
from recrawl.store import sharing
from recrawl.store.layout import Layout
from recrawl.web.address import Address
from recrawl.web.app import application
from recrawl.web.calls import Service
from recrawl.web.keys import MIN_PASSWORD_CHARS, PASSWORD_VARIABLE, Keys, stored_token
from recrawl.web.room import Room
from recrawl.web.templating import environment

_MAX_CONNECTIONS = 200
_GRACE_S = 3


def serve_until(
    stop: threading.Event,
    room: Room,
    address: Address,
    port: int,
    listeners: Listeners,
    announce: Callable[[str], None],
    crawls: bool,
) -> None:
    """Serve until `stop` is set. `announce` gets the address to open, before any run's report."""
    password = _password(address)
    with _listening(address.host, port) as listener, sharing.keeping_copies():
        keys = Keys(stored_token(Layout(room.data).web_token), password)
        attendant = Attendant(room, listeners, crawls=crawls)
        config = uvicorn.Config(
            application(Service(room, attendant, address, keys, environment())),
            log_level="warning",
            access_log=False,  # the first address holds the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            limit_concurrency=_MAX_CONNECTIONS,
            timeout_graceful_shutdown=_GRACE_S,
        )
        server = uvicorn.Server(config)
        first = address.to_open(listener.getsockname()[1])
        announce(first if password else f"{first}?token={keys.token}")
        # Off the main thread, uvicorn leaves the signals to us.
        thread = threading.Thread(target=server.run, args=([listener],), name="web")
        with attendant.at_work():
            thread.start()
            stop.wait()
            server.should_exit = True
            thread.join()


def _password(address: Address) -> str | None:
    """The password of a shared server. One that only this machine can reach has none."""
    if not address.is_shared:
        return None
    if len(password := os.environ.get(PASSWORD_VARIABLE, "")) < MIN_PASSWORD_CHARS:
        raise UsageError(
            f"a shared server needs a password: put one of at least {MIN_PASSWORD_CHARS} "
            f"characters in the environment variable {PASSWORD_VARIABLE}"
        )
    return password


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
        # Or each answer's body would wait 40 ms for its head to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise RecrawlError(
                f"port {port} is in use: choose another with --port, or --port 0 for a free one"
            ) from None
        raise UsageError(f"cannot listen on {host}, port {port}: {error}") from None
