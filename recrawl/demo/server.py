"""The demo's site, served over HTTP on loopback as it stands by a given clock."""

import re
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from recrawl.demo import markup
from recrawl.demo.newsroom import Newsroom

Reply = tuple[int, dict[str, str], str]

_HTML = {"Content-Type": "text/html; charset=utf-8"}
_XML = {"Content-Type": "application/xml"}


@contextmanager
def serving(newsroom: Newsroom, clock: Callable[[], float]) -> Iterator[str]:
    """Yields the site's origin."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            status, headers, text = _answer(newsroom, origin, self.path, clock())
            body = text.encode()
            if status == 200:
                headers = headers | {"ETag": f'"{zlib.crc32(body):x}"'}
                if self.headers["If-None-Match"] == headers["ETag"]:
                    status, body = 304, b""
            self.send_response_only(status)
            usual = {"Date": formatdate(clock(), usegmt=True), "Content-Length": str(len(body))}
            for name, value in (headers | usual).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        origin = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield origin
        finally:
            server.shutdown()


def _answer(newsroom: Newsroom, origin: str, path: str, now: float) -> Reply:
    stories = [story for story in newsroom.stories(now) if not story.removed]
    section = path.strip("/")
    if path == "/robots.txt":
        rules = f"User-agent: *\nDisallow: /account/\nSitemap: {origin}/sitemap.xml\n"
        return 200, {"Content-Type": "text/plain"}, rules
    if path == "/sitemap.xml":
        return 200, _XML, markup.sitemap(origin, stories)
    if path == "/feed.xml":
        return 200, _XML, markup.feed(origin, stories[:8])
    if path == "/":
        return 200, _HTML, markup.listing("Latest news", stories[:8], now)
    if path == "/about":
        return 200, _HTML, markup.about()
    if section in markup.SECTIONS:
        own = [story for story in stories if story.section == section]
        return 200, _HTML, markup.listing(section.title(), own, now)
    number = re.search(r"/(\d+)-", path)
    story = next((each for each in stories if number and each.number == int(number[1])), None)
    if story is None:
        return 404, _HTML, "<h1>Page not found</h1>"
    if story.path != path:
        return 301, {"Location": story.path}, ""
    return 200, _HTML, markup.article(story, [each for each in stories if each != story], now)
