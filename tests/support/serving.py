"""The real web server on loopback, on a thread, with a client that behaves as a browser does."""

import queue
import socket
import threading
import time
from contextlib import contextmanager

import httpx
import lxml.html

from recrawl.daemon.daemon import Listeners
from recrawl.web.address import Address
from recrawl.web.room import Room
from recrawl.web.server import serve_until


class Visitor(httpx.Client):
    """`first` is the address that the server announced, and `said` all that it printed."""

    def page(self, path, status=200, **params):
        answer = self.get(path, params=params or None)
        assert answer.status_code == status, answer.text
        return self.parsed(answer)

    @staticmethod
    def parsed(answer):
        return lxml.html.fromstring(answer.text)

    def api(self, path, **params):
        answer = self.get(f"/api{path}", params=params)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def submit(self, path, **fields):
        return self.post(path, data=fields, headers={"Sec-Fetch-Site": "same-origin"})

    def stranger(self):
        return httpx.Client(base_url=self.base_url, trust_env=False)


@contextmanager
def serving(file=None, data=None, *, crawls=False, read_only=False, public=None):
    """A `Visitor` who has opened the first address. With `public`, a password must be set."""
    address, stop = Address("127.0.0.1", public), threading.Event()
    room = Room(file, data, is_shared=address.is_shared, is_read_only=read_only)
    announced, said, port = queue.Queue(), [], _free_port() if public else 0
    arguments = (stop, room, address, port, Listeners(said.append, said.append), announced.put)
    thread = threading.Thread(target=serve_until, args=(*arguments, crawls))
    thread.start()
    try:
        first = announced.get(timeout=30)
        root = f"http://127.0.0.1:{port}/" if public else first.partition("?")[0]
        with Visitor(base_url=root, follow_redirects=True, trust_env=False, timeout=60) as visitor:
            visitor.first, visitor.said, visitor.room = first, said, room
            if not public:
                visitor.get(first, follow_redirects=False)
            yield visitor
    finally:
        stop.set()
        thread.join()


def texts(page, selector):
    return [" ".join(element.text_content().split()) for element in page.cssselect(selector)]


def eventually(condition, seconds=60):
    """The first value of `condition` that is true."""
    give_up_at = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up_at, "it never came about"
        time.sleep(0.05)
    return value


def _free_port():

    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
