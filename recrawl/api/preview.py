"""Fetching one page just to see it, with all the manners of a run and none of its traces."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recrawl import urls
from recrawl.config.load import schedule_for
from recrawl.config.settings import Schedule, Site
from recrawl.crawler import Crawler
from recrawl.errors import RecrawlError


def site_for(schedule: Schedule, url: str, name: str | None) -> Site | None:
    """The site of that name, or else the one that names `url`, or else the first on its host."""
    fitting = (
        *(site for site in schedule.sites if site.name == name),
        *(site for site in schedule.sites if url in site.seeds),
        *(site for site in schedule.sites if _is_on_a_seeds_host(url, site)),
    )
    return fitting[0] if fitting else None


def _is_on_a_seeds_host(url: str, site: Site) -> bool:
    return urls.site_of(url) in map(urls.site_of, site.seeds)


@contextmanager
def previewing(url: str, schedule: Schedule | None, site: Site | None) -> Iterator[Path]:
    """A scratch data folder that holds `url`, fetched under its site's settings if it has one."""
    bare = schedule_for([url])
    schedule, site = schedule or bare, site or bare.sites[0]
    if site.options_for(url).render == "never":
        url = url.partition("#")[0]
    if not _is_on_a_seeds_host(url, site):  # as a seed it would be given the site's credentials
        site = site.model_copy(update={"headers": {}, "basic_auth": None})
    alone = site.model_copy(update={"seeds": (url,), "scope": "list", "obey_noarchive": False})
    with tempfile.TemporaryDirectory(prefix="recrawl-") as folder:
        only = {"sites": (alone,), "data": Path(folder), "budget": None, "limit": None}
        with Crawler(schedule.model_copy(update=only | {"deliveries": ()})) as crawler:
            report = crawler.run()
        if not report.outcomes["new"]:
            raise RecrawlError(report.messages[0] if report.messages else f"cannot fetch {url}")
        yield Path(folder)
