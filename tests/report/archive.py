"""A history written straight to the store: any text at any time, and thousands of pages quickly."""

import json
from contextlib import contextmanager
from dataclasses import fields, replace
from datetime import UTC, datetime

from recrawl.config.load import schedule_for
from recrawl.diff.edits import describe_passages
from recrawl.diff.passages import changed_passages
from recrawl.diff.significance.events import weighed
from recrawl.model.document import Detail, DetailName, Document, Kind
from recrawl.model.page import Condition, Latest, Page, Provenance, Status
from recrawl.model.records import Change, Event, Notice, Run, SiteMeasure, Version
from recrawl.report.digest.compose import digest_of
from recrawl.report.digest.formats import render
from recrawl.report.digest.marks import Coverage
from recrawl.store.folder import open_folder
from tests.support.templates import built_once, empty_folder

MONDAY = datetime(2026, 3, 2, tzinfo=UTC).timestamp()
HOUR = 3600


def at(hours):
    return MONDAY + hours * HOUR


def describe_edit(old, new):
    ordered = new.kind is Kind.ARTICLE
    texts = (
        [(old.text, new.text)] if ordered else changed_passages(old.text, new.text, ordered=False)
    )
    return describe_passages(old, new, texts)


class Archive:
    """Times are hours from the start of a Monday, in UTC."""

    def __init__(self, data):
        self.data = data
        self._pages, self._documents, self._runs = {}, {}, 0

    @contextmanager
    def run(self, hours):
        if not (self.data / "history.duckdb").exists():
            empty_folder(self.data)
        self._runs += 1
        self._now = at(hours)
        with open_folder(self.data) as folder:
            self.state = folder.state
            with folder.state.transaction():
                yield self
                self._finish()
            folder.flush()
        del self.state

    def publish(self, name, title, text, site="echo.test", kind=Kind.ARTICLE, **more):
        url = more.pop("url", f"https://{site}/{name}")
        seed = more.pop("seed", False)
        found = Provenance("link", self._now, **more)
        page = Page(len(self._pages) + 1, url, site, found, kind=kind, seed=seed)
        self._store(name, replace(page, condition=Condition(Status.LIVE)), title, text)

    def edit(self, name, *words):
        """Replace the first of each two, in the headline and in the text."""
        title, text = self._documents[name].title, self._documents[name].text
        for old, new in zip(words[::2], words[1::2], strict=True):
            title, text = title.replace(old, new), text.replace(old, new)
        self.rewrite(name, title, text)

    def retitle(self, name, change):
        before = self._documents[name]
        self.rewrite(name, change(before.title), before.text)

    def append(self, name, paragraph):
        before = self._documents[name]
        self.rewrite(name, before.title, f"{before.text}\n{paragraph}")

    def rewrite(self, name, title, text):
        page, before = self._pages[name], self._documents[name]
        self._store(name, page, title, text)
        kind = Event.EDIT if page.kind is Kind.ARTICLE else Event.LISTING
        self._event(
            name, kind, page.latest.confirmed_at, describe_edit(before, self._documents[name])
        )

    def event(self, name, kind, detail=None, **details):
        status = Status.REMOVED if kind is Event.REMOVED else Status.LIVE
        self._pages[name] = page = replace(self._pages[name], condition=Condition(status))
        self.state.put(page)
        beside = tuple(Detail(DetailName(sort), *values) for sort, values in details.items())
        self._event(name, kind, page.latest.confirmed_at, None, detail, beside)

    def schedule(self, **settings):
        return schedule_for(["echo.test"], **{"data": self.data, "timezone": "UTC"} | settings)

    def digest(self, scope=None, **settings):
        now, schedule = self._now + 60, self.schedule(**settings)
        return digest_of(self.data, scope or Coverage(), schedule, now, unread=scope is None)

    def text(self, scope=None, **settings):
        return render(self.digest(scope, **settings), "text")

    def json(self, scope=None, **settings):
        return json.loads(render(self.digest(scope, **settings), "json"))

    def _store(self, name, page, title, text):
        page = replace(page, title=title, latest=Latest(page.version + 1, confirmed_at=self._now))
        self._pages[name] = page
        self._documents[name] = Document(page.kind, title, text, "", 0, len(text.split()), "")
        self.state.put(page)
        values = {"page_id": page.page_id, "version": page.version, "first_seen_at": self._now}
        values |= {"kind": page.kind, "title": title, "text": text, "words": len(text.split())}
        self.state.log(Version(**dict.fromkeys(f.name for f in fields(Version)) | values))

    def _event(self, name, kind, since, edit, detail=None, details=()):
        page = self._pages[name]
        place = (page.page_id, self._runs, kind, since, self._now, page.version, page.title)
        self.state.log(weighed(Change(*place, edit, detail, details=details)))

    def _finish(self):
        now, blank = self._now, dict.fromkeys(f.name for f in fields(SiteMeasure))
        for site in {page.site for page in self._pages.values()}:
            values = {"site": site, "run_id": self._runs, "measured_at": now, "pages": 10}
            values |= {"expected_freshness": 0.9, "pool": site, "budget_per_day": 1000}
            self.state.log(SiteMeasure(**blank | values))
        self.state.log(Run(self._runs, now, "due", None, 24 * HOUR, "test", now, 7))


STORY = (
    "Talks ran for most of the week. Both sides agreed that forty workers would move to days. "
    "Nobody was pleased.\nA ballot has been called off.\nOrders have fallen for years."
)


@built_once
def cannery(data):
    """One story, seen on Monday at 18:00 and found edited on Tuesday at 06:00."""
    archive = Archive(data)
    with archive.run(18):
        archive.publish("deal", "Cannery reaches deal", STORY)
    with archive.run(30):
        archive.edit("deal", "forty", "fourteen")
    return archive


def busy_day(data, pages):
    """Every one of `pages` stories, on 20 sites, has a figure or a word changed."""
    archive = Archive(data)
    with archive.run(0):
        for n in range(pages):
            text = f"The count at depot{n} was 12 crates. It rained.\nNobody objected."
            archive.publish(n, f"Story number {n}", text, site=f"site{n % 20}.test", backlog=True)
    with archive.run(24):
        for n in range(pages):
            archive.edit(n, *(("12 crates", "21 crates") if n % 2 else ("rained", "snowed")))
    return archive


HOSTILE = (
    "</title></a><script>alert(1)</script><img src=x onerror=alert(2)> [x](javascript:alert(3)) "
    "![](http://127.0.0.1:9/p) ]]> &amp; `a` **b** {{ 7*7 }} '); DROP TABLE pages; -- \" "
    "\x1b[2J\x1b]0;x\x07\x9b\u202e\ufffe\nFORGED @everyone"
)


@built_once
def hostile(data):
    """Every kind of event, with markup and control codes wherever a site could put them."""
    archive = Archive(data)
    with archive.run(0):
        odd = 'https://echo.test/a)"><img src=x>\\'
        archive.publish("a", HOSTILE, f"{HOSTILE} forty\n{HOSTILE}", site=HOSTILE, url=odd)
        archive.publish("b", HOSTILE, HOSTILE, url="javascript://echo.test/%0aalert(4)")
    with archive.run(1):
        archive.rewrite("a", f"New {HOSTILE}", f"{HOSTILE} ten\n1. {HOSTILE}\n# {HOSTILE}")
        archive.event("a", Event.ALTERNATING, HOSTILE)
        archive.event("b", Event.REMOVED, HOSTILE)
        archive.state.log(Notice(HOSTILE, at(1), "wall", HOSTILE))
    return archive
