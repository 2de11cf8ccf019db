"""Large data folders, made by copying the pages of a small real crawl to other addresses.

Crawling them for real would take hours, and is not what is measured.
"""

import json
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from recrawl import Crawler, urls
from recrawl.config.load import load_schedule, schedule_for
from recrawl.crawl.reconcile import reconcile
from recrawl.crawl.sites import activate
from recrawl.model.link import Standing
from recrawl.model.page import Page, Ranking
from recrawl.model.values import replace
from recrawl.model.work import Stored
from recrawl.store import history
from recrawl.store.folder import open_folder
from recrawl.store.rows import address_key
from recrawl.store.seals import ADDRESSES, PAGES, page_row, sealed

Template = tuple[Page, Stored]


def write_schedule(file: Path, sites: Iterable[list[str]], settings: str) -> Path:
    blocks = "".join(f"[[site]]\nurl = {json.dumps(seeds)}\n" for seeds in sites)
    file.write_text(f"delay = 0\nsitemaps = false\n{settings}\n{blocks}")
    return file


def templates(
    addresses: list[str], data: Path, age_s: float = 0.0, **settings: str
) -> dict[str, Template]:
    """By path, the pages that a crawl of `addresses` stored `age_s` ago."""
    schedule = schedule_for(addresses, data=data, delay=0, depth=0, **settings)
    with Crawler(schedule, clock=lambda: time.time() - age_s) as crawler:
        crawler.run()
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
                    moved = _moved(page, state.next_page_id(), url)
                    copy = replace(
                        moved,
                        site=site.name,
                        seed=url in site.settings.seeds,
                        ranking=Ranking(Standing(depth=1)),
                        latest=replace(moved.latest, settings_key=site.settings_key),
                    )
                    state.put(copy)
                    if is_visited:
                        state.put_body(copy.page_id, stored.key, stored.content_type)
                        state.put_reading(copy.page_id, stored.memory, stored.links)
            folder.flush()
        with state.transaction():
            reconcile(sites, state, time.time())
        folder.flush()


def multiply(data: Path, last: int, times: int) -> None:
    """Add `times` copies of each of the folder's last pages, with a number after the address.

    It writes their rows itself, for speed. They have no bodies, so must not be visited.
    """
    with open_folder(data) as folder:
        state, first_id = folder.state, folder.state.next_page_id() - last
        models = f"page_id BETWEEN {first_id} AND {first_id + last - 1}"
        new_id, pages = f"page_id + n * {last}", state.pages(models)
        for start in range(1, times + 1, 500):
            copies = [
                _moved(page, page.page_id + n * last, f"{page.url}-{n}")
                for n in range(start, min(start + 500, times + 1))
                for page in pages
            ]
            with state.transaction():
                state.database.executemany(f"INSERT {PAGES.into}", map(page_row, copies))
                keys = (sealed(address_key(page.url), page.page_id) for page in copies)
                state.database.executemany(f"INSERT {ADDRESSES.into}", sorted(keys))
        # Negative, the copies' `seq` is unique without the outbox having to skip any.
        with history.writing(folder.layout.history) as connection:
            for table in ("log.identities", "log.pages"):
                connection.execute(f"""
                    INSERT INTO {table}
                    SELECT t.* REPLACE (
                        -({new_id}) AS seq, {new_id} AS page_id, url || '-' || n AS url
                    )
                    FROM (FROM {table} WHERE {models}) AS t, range(1, {times + 1}) AS numbers(n)
                """)


def _moved(page: Page, page_id: int, url: str) -> Page:
    sent = page.latest.validators and replace(page.latest.validators, url=url)
    return replace(page, page_id=page_id, url=url, latest=replace(page.latest, validators=sent))
