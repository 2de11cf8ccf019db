"""Trying rules on stored pages, to see which past changes they would have hidden."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from recrawl.config.data import Data, data_folder, listed, schedule_in
from recrawl.config.patterns import compile_regex, first_match, noting_overruns, overrun_message
from recrawl.detect.examine import examine
from recrawl.errors import RecrawlError, StoreError
from recrawl.extraction.rules import check_selector
from recrawl.model.document import Baseline, Finding, Rules
from recrawl.report.settings import last_schedule
from recrawl.store import lookup, reader
from recrawl.store.bodies import raw_body
from recrawl.store.history import Connection

_BATCH = 50  # changes whose bodies are read at once, before the history is let go again
_CHANGES = """
SELECT
    {url: c.url, site: c.site, version: c.version, detected_at: c.detected_at, kind: c.kind,
        title: c.new_title, removed_text: c.removed_text, added_text: c.added_text},
    [(a.body_hash, a.content_type), (b.body_hash, b.content_type)]
FROM changes AS c
LEFT JOIN versions AS a ON a.page_id = c.page_id AND a.version = c.version - 1
LEFT JOIN versions AS b ON b.page_id = c.page_id AND b.version = c.version
WHERE c.kind IN ('edit', 'listing') AND (len($1::VARCHAR[]) = 0 OR list_contains($1, c.site))
ORDER BY c.detected_at DESC, c.page_id
"""


@dataclass(frozen=True, slots=True)
class RuleTrial:
    """A past change, and what some rules would have made of it."""

    url: str
    site: str
    version: int
    detected_at: datetime
    kind: str  # edit or listing
    title: str
    removed_text: str
    added_text: str
    outcome: Literal["stays", "goes", "unknown"] = "unknown"
    reason: str = ""
    unmatched: tuple[str, ...] = ()  # selectors that find nothing on the page


def try_rules(
    data: Data,
    *,
    ignore: Sequence[str] = (),
    drop: Sequence[str] = (),
    select: Sequence[str] = (),
    sites: Sequence[str] = (),
    match: Sequence[str] = (),
    limit: int = 500,
) -> list[RuleTrial]:
    """Judge past changes again from their stored bodies, newest first, under further rules.

    `ignore` and `drop` add to each page's own rules, and `select` replaces its own. Given only a
    folder, the pages' own rules are those of the latest run. `sites` and the URL patterns in
    `match` choose the pages. Nothing is fetched or written.
    """
    extra = Rules(select=listed(select), drop=listed(drop), ignore=listed(ignore))
    sites, patterns, schedule = listed(sites), listed(match), schedule_in(data)
    folder = data_folder(schedule or data)
    for selector in (*extra.select, *extra.drop):
        check_selector(selector)
    for expression in extra.ignore:
        compile_regex(expression)
    with reader.reading(folder) as connection:
        lookup.check_sites(connection, sites)
    found = reader.query(folder, _CHANGES, [list(sites)]).rows
    with noting_overruns() as slow:
        chosen = (
            row
            for row in found
            if not patterns or first_match(patterns, row[0]["url"], if_slow=True)
        )
        changes = list(chosen)[:limit]
    for pattern in slow:
        warnings.warn(overrun_message(pattern), stacklevel=2)
    schedule = schedule or last_schedule(folder)
    named = {site.name: site for site in schedule.sites} if schedule else {}
    trials = []
    for start in range(0, len(changes), _BATCH):
        with reader.reading(folder) as connection:
            batch = [
                (RuleTrial(**change), _bodies(connection, versions))
                for change, versions in changes[start : start + _BATCH]
            ]
        for trial, bodies in batch:
            own = named.get(trial.site)
            rules = own.options_for(trial.url).content_rules if own else Rules()
            with noting_overruns() as slow:
                judged = _judged(trial, bodies, rules, extra)
            trials.append(replace(judged, reason=overrun_message(min(slow))) if slow else judged)
    return trials


def _bodies(connection: Connection, versions: list[tuple[Any, Any]]) -> list[Baseline]:
    try:
        return [Baseline(raw_body(connection, key or ""), label or "") for key, label in versions]
    except StoreError:
        return []


def _judged(trial: RuleTrial, bodies: list[Baseline], own: Rules, extra: Rules) -> RuleTrial:
    if not bodies:
        return replace(trial, reason="a raw body is pruned or damaged")
    old, new = bodies

    def finding_under(rules: Rules) -> Finding:
        return examine(
            new.body, url=trial.url, content_type=new.content_type, previous=old, rules=rules
        )

    both = replace(
        own,
        select=extra.select or own.select,
        drop=own.drop + extra.drop,
        ignore=own.ignore + extra.ignore,
    )
    try:
        finding = finding_under(both)
        trial = replace(trial, reason=finding.reason, unmatched=finding.broken_rules)
        if finding.edit:
            return replace(trial, outcome="stays")
        # The new rules get the credit only for what is reported without them.
        if finding_under(own).edit:
            return replace(trial, outcome="goes")
        return replace(trial, reason="the page's present rules already hide it")
    except RecrawlError as error:
        return replace(trial, reason=str(error))
