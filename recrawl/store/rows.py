"""A page as a row of the history and as a row of the working state.

Each row lists what it holds, so `Page` can be regrouped without a change of format, and either row
can gain a field without the other.
"""

from dataclasses import fields
from operator import attrgetter
from typing import Any

import msgspec

from recrawl.model.page import Claims, Condition, Estimate, Latest, Page, Provenance, Ranking
from recrawl.store import codec

# The columns of log.pages, from which the working state can be rebuilt.
HISTORY_COLUMNS = (
    *("page_id", "url", "site", "seed", "kind", "title", "published_at"),
    *("found_via", "first_seen_at", "found_on", "guessed", "backlog", "standing", "tier", "rank"),
    *("listed_in", "changefreq", "priority", "vouches_for", "scroll_s"),
    *("version", "text_hash", "body_hash", "canonical_url", "fields", "validators", "settings_key"),
    *("confirmed_at", "read_at", "changed_at", "trail", "variants", "displaced"),
    *("paywalled", "paywall_reported", "section", "declared_live", "doubt", "rendered"),
    *("status", "reason", "reason_code", "last_visit_at", "next_visit_at", "failures"),
    *("missing_since", "removed_at", "resume_as", "alias_of", "merged_into", "version_shift"),
    *("rate_per_day", "rate_low", "rate_high", "rate_shape"),
    *("stale_chance", "covered", "estimated_at"),
)
_WORKING_KEYS = (*HISTORY_COLUMNS, "memory", "old_copies")
_PARTS = {
    "provenance": Provenance,
    "ranking": Ranking,
    "claims": Claims,
    "latest": Latest,
    "condition": Condition,
    "estimate": Estimate,
}
_PATHS = {
    each.name: f"{name}.{each.name}" for name, part in _PARTS.items() for each in fields(part)
}
_history_values = attrgetter(*(_PATHS.get(name, name) for name in HISTORY_COLUMNS))
_working_values = attrgetter(*(_PATHS.get(name, name) for name in _WORKING_KEYS))


def history_row(page: Page) -> dict[str, Any]:
    return dict(zip(HISTORY_COLUMNS, _history_values(page), strict=True))


def working_row(page: Page) -> str:
    """JSON, without the values that are None."""
    items = zip(_WORKING_KEYS, _working_values(page), strict=True)
    return codec.encode({key: value for key, value in items if value is not None})


def page_from(row: str) -> Page:
    """The page in the JSON of either row. What is absent or NULL takes its default."""
    values = {key: value for key, value in msgspec.json.decode(row).items() if value is not None}
    return msgspec.convert(values | dict.fromkeys(_PARTS, values), Page)


def text_key(text_hash: str) -> str:
    """What the working state files a text under."""
    return text_hash
