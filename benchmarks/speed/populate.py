"""Large data folders, made by copying the pages of a small real crawl to other addresses.

Crawling them for real would take hours, and is not what is measured.
"""

import json
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from recrawl import Crawler, urls
from recrawl.config.load import load_schedule, schedule_for
from recrawl.crawl.reconcile import reconcile
from recrawl.crawl.sites import activate
from recrawl.model.link import Standing
from recrawl.model.page import Page, Ranking
from recrawl.model.work import Stored
from recrawl.store import history
from recrawl.store.folder import open_folder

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
                    sent = page.latest.validators and replace(page.latest.validators, url=url)
                    copy = replace(
                        page,
                        page_id=state.next_page_id(),
                        url=url,
                        site=site.name,
                        seed=url in site.settings.seeds,
                        ranking=Ranking(Standing(depth=1)),
                        latest=replace(
                            page.latest, settings_key=site.settings_key, validators=sent
                        ),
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

    In SQL, which is ten times as fast as `populate`. They have no bodies, so must not be visited.
    """
    with open_folder(data) as folder:
        first_id, database = folder.state.next_page_id() - last, folder.state.database
        models = f"page_id BETWEEN {first_id} AND {first_id + last - 1}"
        new_id = f"page_id + n * {last}"
        for start in range(1, times + 1, 500):
            numbers = json.dumps(list(range(start, min(start + 500, times + 1))))
            database.executescript(f"""
                BEGIN;
                CREATE TEMP TABLE copies AS
                SELECT {new_id} AS id, page_id AS model, page ->> 'url' || '-' || n AS url
                FROM (SELECT value AS n FROM json_each('{numbers}')), pages WHERE {models}
                ORDER BY id;
                INSERT INTO pages
                SELECT id, site, host, queue, tier, rank, due_at, id * 2654435761 % 4294967296,
                    text_hash, canonical_url, alias_of,
                    json_set(page, '$.page_id', id, '$.url', url), NULL
                FROM copies CROSS JOIN pages ON page_id = model;
                INSERT INTO addresses SELECT url, id, NULL FROM copies ORDER BY url;
                DROP TABLE copies;
                COMMIT;
            """)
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
