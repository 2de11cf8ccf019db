"""The checks of a schedule that need more than its text. They pass before anything is written."""

from collections.abc import Iterator
from contextlib import contextmanager

from recrawl.config.credentials import headers_of
from recrawl.config.settings import Schedule
from recrawl.discover.order import DEFAULT_ORDER, make_order
from recrawl.errors import UsageError
from recrawl.fetch.tls import tls_context
from recrawl.policy.scheduler import Scheduler


def check(schedule: Schedule) -> None:
    @contextmanager
    def naming(key: str) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            file = f"{schedule.source}: " if schedule.source else ""
            raise UsageError(f"{file}{key}{error}") from None

    with naming("objective: "):
        Scheduler(objective=schedule.objective)
    with naming("policy: "):
        Scheduler(schedule.policy, schedule.objective)
    if schedule.ca_file:
        with naming(""):
            tls_context(schedule.ca_file)
    if schedule.renders and not schedule.cluster:  # whose workers are asked as they join
        from recrawl.render.chromium import find_browser

        with naming(""):
            find_browser(schedule.browser)
    for number, site in enumerate(schedule.sites, 1):
        with naming(f"site {number}, "):
            headers_of(site)
        with naming(f"site {number}, order: "):
            make_order(site.order or DEFAULT_ORDER, keywords=site.keywords, tunnel=site.tunnel)
        for options in (site, *site.rules):
            given = {
                "select": options.select,
                "drop": options.drop,
                "fields": options.fields.values(),
            }
            for key, selectors in given.items():
                with naming(f"site {number}, {key}: "):
                    for selector in selectors:
                        _check_selector(selector)


def _check_selector(selector: str) -> None:
    from recrawl.extraction.rules import check_selector  # lxml is slow to import, and seldom needed

    check_selector(selector)
