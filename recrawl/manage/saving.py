"""Saving an edit of the schedule, after the checks that need more than its text."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from recrawl import urls
from recrawl.config.editing.draft import Draft
from recrawl.config.editing.file import ScheduleFile
from recrawl.config.settings import Schedule, Site
from recrawl.discover.scope import Scope
from recrawl.errors import UsageError
from recrawl.extraction.rules import check_selector
from recrawl.fetch.network import is_public
from recrawl.render.chromium import find_browser


@contextmanager
def saving(file: ScheduleFile, stamp: str | None) -> Iterator[Draft]:
    """As `ScheduleFile.editing`, but it also refuses what would load and then stop the runs."""
    with file.editing(stamp) as draft:
        before = file.read().schedule
        yield draft
        after = draft.schedule()
        if before and before.every_s and not after.every_s:
            raise UsageError(
                "every: without it a server cannot tell when to run: write one like 1h"
            )
        check_sites(before, after)


def check_sites(before: Schedule | None, after: Schedule) -> None:
    """Check the sites that an edit has added or changed."""
    if after.renders and not (after.cluster or (before and before.renders)):
        _check_browser(after)
    old = {site.name: site for site in before.sites} if before else {}
    guarded = {seed for site in old.values() if site.public_only for seed in site.seeds}
    exempt = [Scope(site, {}) for site in old.values() if not site.public_only]
    for site in (site for site in after.sites if site != old.get(site.name)):
        _check_selectors(site)
        for seed in site.seeds if site.public_only else ():
            if seed not in guarded:
                _check_public(seed, exempt)


def _check_browser(schedule: Schedule) -> None:
    """Refuse rendering without a browser, since every run would stop before its first fetch."""
    try:
        find_browser(schedule.browser)
    except UsageError as error:
        raise UsageError(f"render: {error}") from None


def _check_selectors(site: Site) -> None:
    for key, selectors in (("select", site.select), ("drop", site.drop)):
        for selector in selectors:
            try:
                check_selector(selector)
            except UsageError as error:
                raise UsageError(f"{key}: {error}") from None


def _check_public(seed: str, exempt: Sequence[Scope]) -> None:
    """Refuse at once a seed that is plainly private, or that an exempt site could take over.

    Other names are not looked up, since each run's guard checks what they lead to then.
    """
    hostname = urls.hostname_of(seed)
    is_local = not hostname.strip("0123456789.") or ":" in hostname or hostname == "localhost"
    if not (is_local or any(scope.has_host(seed) for scope in exempt)):
        return
    try:
        found = socket.getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return
    if not all(is_public(str(each[4][0])) for each in found):
        raise UsageError(
            f"url: {hostname} is not on the public internet. On a shared server, a site with such "
            "an address can be added, or given further addresses, only in the schedule file"
        )
