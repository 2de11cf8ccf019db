"""A news site on loopback whose stories appear and change as a trace says."""

import random
import threading
import zlib
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np

from recrawl.durations import DAY_S

ON_THE_FRONT = 30
IN_THE_SITEMAP_S = 2 * DAY_S
WORDS = "harbour mayor tram vote flood clinic court field was the a by near after with said".split()  # noqa: SIM905


def words(key, count):
    return " ".join(random.Random(key).choices(WORDS, k=count)).capitalize()


def iso(at):
    return datetime.fromtimestamp(at, UTC).isoformat()


class NewsSite:
    """A front page, a sitemap of two days' stories, and the stories, which never leave."""

    def __init__(self, trace, lastmod):
        self.now = 0.0
        self.lastmod = lastmod
        self.paths = [urlsplit(url).path for url in trace.urls]
        self.born = dict(zip(self.paths, trace.appears_at.tolist(), strict=True))
        cuts = np.searchsorted(trace.changes.pages, range(1, len(self.paths)))
        self.edits = dict(zip(self.paths, np.split(trace.changes.at, cuts), strict=True))
        self.fetches = defaultdict(list)  # by path, the times of its requests

    def version(self, path, at):
        return int(np.searchsorted(self.edits[path], at, "right"))

    @contextmanager
    def serving(self):
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, wbufsize = "HTTP/1.1", -1

            def do_GET(self):
                site.fetches[self.path].append(site.now)
                kind, text = site.answer(origin, self.path)
                tag = f'"{zlib.crc32(text.encode())}"'
                status = 304 if self.headers["If-None-Match"] == tag else 200 if text else 404
                body = text.encode() if status == 200 else b""
                self.send_response_only(status)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body)))
                self.send_header("ETag", tag)
                self.end_headers()
                self.wfile.write(body)

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            origin = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield origin
            server.shutdown()

    def answer(self, origin, path):
        """The content type and the text, which is empty where there is no page."""
        if path in self.born:
            return "text/html", self._story(path)
        out = sorted((p for p, at in self.born.items() if at <= self.now), key=self.born.get)
        if path == "/":
            links = (f'<li><h2><a href="{p}">{words(p, 8)}</a></h2>' for p in out[-ON_THE_FRONT:])
            return "text/html", f"<html><main><h1>News</h1><ul>{''.join(links)}</ul></main></html>"
        if path == "/sitemap.xml":
            recent = (p for p in out if self.born[p] > self.now - IN_THE_SITEMAP_S)
            entries = "".join(f"<url><loc>{origin}{p}</loc>{self._date(p)}</url>" for p in recent)
            space = "http://www.sitemaps.org/schemas/sitemap/0.9"
            return "application/xml", f'<urlset xmlns="{space}">{entries}</urlset>'
        return "text/plain", ""

    def _date(self, path):
        latest = max([self.born[path], *self.edits[path][: self.version(path, self.now)]])
        return f"<lastmod>{iso(latest)}</lastmod>" if self.lastmod else ""

    def _story(self, path):
        date = f'<meta property="article:published_time" content="{iso(self.born[path])}">'
        edited = words(f"{path} {self.version(path, self.now)}", 12)
        text = f"<p>{words(path + ' 1', 50)}.</p><p>{words(path + ' 2', 30)}. {edited}.</p>"
        story = f"<article><h1>{words(path, 8)}</h1>{text}</article>"
        return f"<html><head>{date}</head><body><main>{story}</main></body></html>"
