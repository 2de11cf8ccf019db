"""Fetching one page just to see it, with all the manners of a run and none of its traces."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recrawl import urls
from recrawl.config.load import schedule_for
from recrawl.config.settings import Schedule, Site
from recrawl.crawl.run import crawl
from recrawl.errors import RecrawlError


def site_for(schedule: Schedule, url: str) -> Site | None:
    """The first site with a seed on the host of `url`."""
    name = urls.site_of(url)
    return next((site for site in schedule.sites if name in map(urls.site_of, site.seeds)), None)


@contextmanager
def previewing(url: str, schedule: Schedule | None) -> Iterator[Path]:
    """A scratch data folder that holds `url`, fetched under its site's settings if it has one."""
    bare = schedule_for([url])
    schedule = schedule or bare
    site = site_for(schedule, url) or bare.sites[0]
    alone = site.model_copy(update={"seeds": (url,), "scope": "list", "obey_noarchive": False})
    with tempfile.TemporaryDirectory(prefix="recrawl-") as folder:
        only = {"sites": (alone,), "data": Path(folder), "budget": None, "limit": None}
        report = crawl(schedule.model_copy(update=only))
        if not report.outcomes["new"]:
            raise RecrawlError(report.messages[0] if report.messages else f"cannot fetch {url}")
        yield Path(folder)
