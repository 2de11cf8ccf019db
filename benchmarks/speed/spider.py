"""The peer: what a user would write with Scrapy instead.

usage: python -m benchmarks.speed.spider URLS.txt STORE.sqlite [WORKERS]
"""

import asyncio
import multiprocessing
import sqlite3
import sys
from collections.abc import AsyncIterator
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path

import scrapy
import trafilatura
from scrapy.crawler import CrawlerProcess
from scrapy.http import Response

SCHEMA = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS pages (url TEXT PRIMARY KEY, etag BLOB, modified BLOB, text TEXT);
CREATE TABLE IF NOT EXISTS versions (url TEXT, seen_at TEXT DEFAULT CURRENT_TIMESTAMP, text TEXT);
CREATE TABLE IF NOT EXISTS visits (url TEXT, seen_at TEXT DEFAULT CURRENT_TIMESTAMP, status INT);
"""
# The spider is bound by its one core: from 16 to 200 requests at once, and with either of Scrapy's
# priority queues, its time is the same within 6%.
SETTINGS = {
    "CONCURRENT_REQUESTS": 64,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
    "DOWNLOAD_DELAY": 0,
    "ROBOTSTXT_OBEY": True,
    "COOKIES_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "HTTPERROR_ALLOWED_CODES": [304],
    "LOG_LEVEL": "CRITICAL",
}


class Revisit(scrapy.Spider):
    name = "revisit"
    urls: list[str]
    store: sqlite3.Connection
    pool: Executor | None

    async def start(self) -> AsyncIterator[scrapy.Request]:
        rows = self.store.execute("SELECT url, etag, modified FROM pages")
        known = {url: validators for url, *validators in rows}
        for url in self.urls:
            sent = zip(("If-None-Match", "If-Modified-Since"), known.get(url, ()), strict=False)
            headers = {name: value for name, value in sent if value}
            yield scrapy.Request(url, headers=headers, dont_filter=True)

    async def parse(self, response: Response) -> None:
        url, store = response.url, self.store
        store.execute("INSERT INTO visits (url, status) VALUES (?, ?)", (url, response.status))
        if response.status != 200:
            return
        if self.pool:
            text = await asyncio.wrap_future(self.pool.submit(trafilatura.extract, response.text))
        else:
            text = trafilatura.extract(response.text)
        if store.execute("SELECT text FROM pages WHERE url = ?", (url,)).fetchone() != (text,):
            store.execute("INSERT INTO versions (url, text) VALUES (?, ?)", (url, text))
        etag, modified = map(response.headers.get, ("ETag", "Last-Modified"))
        store.execute("REPLACE INTO pages VALUES (?, ?, ?, ?)", (url, etag, modified, text))
        store.commit()


def main(urls: str, file: str, workers: str = "0") -> None:
    pool = None
    if int(workers):
        pool = ProcessPoolExecutor(int(workers), multiprocessing.get_context("fork"))
        pool.submit(int).result()  # fork before the reactor has threads and sockets
    store = sqlite3.connect(file)
    store.executescript(SCHEMA)
    process = CrawlerProcess(SETTINGS)
    process.crawl(Revisit, urls=Path(urls).read_text().split(), store=store, pool=pool)
    process.start()
    store.commit()
    store.close()
    if pool:
        pool.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
