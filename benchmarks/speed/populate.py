"""Large data folders, made by copying the pages of a small real crawl to other addresses.

Crawling them for real would take hours, and is not what is measured.
"""

import json
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from recrawl import urls
from recrawl.config.load import load_schedule, schedule_for
from recrawl.crawl.run import crawl
from recrawl.crawl.sites import activate, reconcile
from recrawl.model.link import Standing
from recrawl.model.page import Page
from recrawl.model.work import Stored
from recrawl.store.folder import open_folder

Template = tuple[Page, Stored]


def write_schedule(file: Path, sites: Iterable[list[str]], settings: str) -> Path:
    blocks = "".join(f"[[site]]\nurl = {json.dumps(seeds)}\n" for seeds in sites)
    file.write_text(f"delay = 0\nsitemaps = false\n{settings}\n{blocks}")
    return file


def templates(addresses: list[str], data: Path, age_s: float = 0.0) -> dict[str, Template]:
    """By path, the pages that a crawl of `addresses` stored `age_s` ago."""
    schedule = schedule_for(addresses, data=data, delay=0, depth=0)
    crawl(schedule, clock=lambda: time.time() - age_s)
    with open_folder(data) as folder:
        found = [(page, folder.state.stored(page.page_id)) for page in folder.state.all_pages()]
    return {urls.path_of(page.url): (page, stored) for page, stored in found if stored}


def populate(file: Path, copies: Iterable[tuple[str, Template, bool]]) -> None:
    """Each copy is (address, template, whether it will be visited and so needs its body)."""
    schedule, remaining = load_schedule(file), iter(copies)
    with open_folder(schedule.data) as folder:
        state = folder.state
        with state.transaction():
            sites = activate(schedule, state, time.time())
        while chunk := list(islice(remaining, 20_000)):
            with state.transaction():
                for url, (page, stored), is_visited in chunk:
                    site = sites[urls.site_of(url)]
                    copy = replace(
                        page,
                        page_id=state.next_page_id(),
                        url=url,
                        site=site.name,
                        seed=False,
                        standing=Standing(depth=1),
                        settings_key=site.settings_key,
                        validators=page.validators and replace(page.validators, url=url),
                    )
                    state.put(copy)
                    if is_visited:
                        state.put_body(copy.page_id, stored.key, stored.content_type)
                        state.put_reading(copy.page_id, stored.memory, stored.links)
            folder.flush()
        with state.transaction():
            reconcile(sites, state, time.time())
        folder.flush()
