"""The real crawler on a real data folder, with a clock that tests can move."""

import socket
import time
from contextlib import nullcontext

from recrawl import Crawler as PublicCrawler
from recrawl.config.load import load_schedule, schedule_for
from recrawl.durations import parse_duration
from recrawl.store.reader import query
from tests.support.templates import empty_folder


class Clock:
    """Real time, plus whatever has been skipped."""

    def __init__(self):
        self.skipped_s = 0.0

    def __call__(self):
        return time.time() + self.skipped_s

    def skip(self, duration):
        self.skipped_s += parse_duration(duration) if isinstance(duration, str) else duration


class Names(dict):
    """A resolver that knows only the names put into it."""

    async def __call__(self, hostname):
        if hostname not in self:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [self[hostname]]


class Borrower(PublicCrawler):
    """Runs on workers that it is lent, since starting its own takes longer than most tests."""

    def _executor(self, schedule, clock):
        return nullcontext(self.lent)


class Crawler:
    """Runs follow one another without a flush, until a test asks for the folder itself."""

    def __init__(self, folder, site, clock, executor):
        self.folder = folder
        self.site = site
        self.clock = clock
        self.executor = executor  # None gives each run its own
        self.expects_a_bug = False
        self._data = folder / "data"
        self._is_shown = False
        self._open = None

    @property
    def data(self):
        self._is_shown = True
        return self.close()

    def close(self):
        if self._open:
            self._open.close()
        self._open = None
        return self._data

    def run(self, *seeds, after=0, visit_all=False, snapshot=None, size=None, **settings):
        """`seeds` are paths on the site, or whole addresses; `settings` are schedule keys."""
        urls = [self.site.url + seed if seed.startswith("/") else seed for seed in seeds or ["/"]]
        self._is_shown |= "data" in settings
        schedule = schedule_for(urls, **{"data": self._data, "delay": 0} | settings)
        return self._crawl(schedule, after, visit_all=visit_all, snapshot=snapshot, size=size)

    def again(self, *seeds, after="1m", **settings):
        """A run that visits every page."""
        return self.run(*seeds, after=after, visit_all=True, **settings)

    def run_file(self, text, after=0, **mode):
        file = self.folder / "schedule.toml"
        file.write_text(f'data = "data"\ndelay = 0\n{text}')
        return self._crawl(load_schedule(file), after, **mode)

    def rows(self, sql):
        """With the site's address taken off, so that URLs read as paths."""
        return [
            tuple(v.removeprefix(self.site.url) if isinstance(v, str) else v for v in row)
            for row in query(self.close(), sql).rows
        ]

    def column(self, sql):
        return [value for (value,) in self.rows(sql)]

    def count(self, source):
        return self.column(f"SELECT count(*) FROM {source}")[0]

    def events(self):
        return self.column(
            "SELECT kind FROM changes WHERE kind <> 'listing' ORDER BY detected_at, kind"
        )

    def page(self, path):
        (page,) = query(self.close(), "FROM pages WHERE url = ?", [self.site.url + path]).dicts()
        return page

    def _crawl(self, schedule, after, **mode):
        self.clock.skip(after)
        if not self._is_shown and not self._data.exists():
            empty_folder(self._data)
        if self.executor:
            self._open = self._open or Borrower(schedule, clock=self.clock)
            self._open.schedule, self._open.lent = schedule, self.executor
            report = self._open.run(flush=self._is_shown, **mode)
        else:
            self.close()
            with PublicCrawler(schedule, clock=self.clock) as crawler:
                report = crawler.run(**mode)
        if self._is_shown:
            self.close()
        # A run survives its own bugs, but a test must not.
        assert self.expects_a_bug or "a fault in recrawl" not in str(report.messages), report
        return report
