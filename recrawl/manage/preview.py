"""What would be watched at an address: the first few visits of a real run, in a scratch folder."""

import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from recrawl.config.editing.draft import Values
from recrawl.config.editing.file import ScheduleFile
from recrawl.config.settings import Schedule, Site
from recrawl.crawler import Crawler
from recrawl.errors import RecrawlError
from recrawl.manage.figures import Skip
from recrawl.manage.saving import check_sites
from recrawl.model.document import Doubt
from recrawl.store.queries import sites as queries
from recrawl.store.queries.neighbours import Fields
from recrawl.store.reader import reading

MAX_REQUESTS = 8  # robots.txt and redirects included
MAX_SECONDS = 20.0
_ENOUGH_VISITS = 4  # the address, and some of its feeds, sitemaps or stories
_MAX_BYTES = 20 * 2**20
_PATIENCE_S = 2 * MAX_SECONDS
_LISTED = 12

_one_at_a_time = threading.Lock()  # so that previews never ask a host at once


@dataclass(frozen=True, slots=True)
class Sample:
    """A page that the preview came upon. One that it did not fetch has only the link's words."""

    url: str
    kind: str | None
    title: str
    text: str
    doubt: Doubt | None


@dataclass(frozen=True, slots=True)
class Preview:
    site: Site  # as it would stand in the schedule
    page: Sample | None  # None if the address cannot be watched just now
    problem: str | None  # why not
    feeds: tuple[str, ...] = ()
    sitemaps: tuple[str, ...] = ()
    followed: tuple[Sample, ...] = ()  # the first few
    following: int = 0  # all that have been found
    skipped: tuple[Skip, ...] = ()


def preview(file: ScheduleFile, values: Values) -> Preview:
    """Try a site with these settings, as if the file had it. Bad settings raise UsageError."""
    draft = file.draft()
    name = draft.add_site(values)
    check_sites(file.read().schedule, schedule := draft.schedule())
    site = next(site for site in schedule.sites if site.name == name)
    if not _one_at_a_time.acquire(timeout=_PATIENCE_S):
        raise RecrawlError("other previews are still being made: try again in a minute")
    try:
        with tempfile.TemporaryDirectory(prefix="recrawl-") as folder:
            messages = _run(_bounded(schedule, site, Path(folder)))
            return _findings(site, Path(folder), messages)
    finally:
        _one_at_a_time.release()


def _bounded(schedule: Schedule, site: Site, folder: Path) -> Schedule:
    limits = {
        "timeout_s": min(site.timeout_s, MAX_SECONDS / 2),
        "max_bytes": min(site.max_bytes, _MAX_BYTES),
    }
    alone = {"sites": (site.model_copy(update=limits),), "data": folder, "source": None}
    plain = {"policy": "bayes", "cluster": None, "budget": None, "watches": (), "deliveries": ()}
    brief = {
        "limit": MAX_REQUESTS,
        "time_limit_s": MAX_SECONDS,
        "extraction_timeout_s": MAX_SECONDS,
    }
    return schedule.model_copy(update={**alone, **plain, **brief, "workers": 1, "browsers": 1})


def _run(schedule: Schedule) -> tuple[str, ...]:
    stop = threading.Event()

    def progress(visits: int, _waiting: int) -> None:
        if visits >= _ENOUGH_VISITS:
            stop.set()

    with Crawler(schedule) as crawler:
        return crawler.run(stop=stop, progress=progress).messages


def _findings(site: Site, folder: Path, messages: tuple[str, ...]) -> Preview:
    with reading(folder) as connection:
        rows = queries.samples(connection)
        skipped = tuple(Skip(*row) for row in queries.skipped(connection, site.name, 0.0))
    seed = next(row for row in rows if row["seed"])
    found = [row for row in rows if not row["seed"]]
    pages = [row for row in found if row["kind"] not in ("feed", "sitemap")]

    def sample(row: Fields) -> Sample:
        doubt = row["doubt"] and Doubt(row["doubt"])
        return Sample(row["url"], row["kind"], row["title"] or "", row["text"] or "", doubt)

    if not seed["version"]:
        cause = seed["trouble"] or next(iter(messages), "it did not answer in time")
        return Preview(site, None, cause)
    return Preview(
        site=site,
        page=sample(seed),
        problem=None,
        feeds=tuple(row["url"] for row in found if row["kind"] == "feed")[:_LISTED],
        sitemaps=tuple(row["url"] for row in found if row["kind"] == "sitemap")[:_LISTED],
        followed=tuple(map(sample, pages[:_LISTED])),
        following=len(pages),
        skipped=skipped,
    )
