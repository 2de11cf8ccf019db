"""Short keys for groups of settings, by which a run notices that the schedule has changed.

A key that changes makes pages be read or timed again. So each lists its settings by name, in an
order that is fixed for good, and a setting that is added later counts only where it is given.
"""

from collections.abc import Iterable

import xxhash
from pydantic_core import to_json

from recrawl import urls
from recrawl.config.settings import Schedule, Site
from recrawl.model.revisit import policy_name

_CONTENT = ("select", "drop", "ignore", "fields")
_TIMING = ("weight", "min_interval_s", "max_interval_s")
_LINKS = (
    *("depth", "scope", "include", "exclude", "always_follow", "backfill_s"),
    *("sitemaps", "feeds", "media", "keywords", "tunnel"),
)
_RULE = (*_TIMING, "retire_after_s", *_CONTENT, "min_simhash_distance", "match")
_SILENT = {"match", "mute", "render"}  # a rule with nothing else is no part of these keys


def reading_key(site: Site, schedule: Schedule) -> str:
    """Of what is read from a site's pages, and which of their links are followed."""
    probes = [watch.select for watch in schedule.watches if watch.select]
    roots = sorted(site.seeds if site.scope == "prefix" else set(map(urls.site_of, site.seeds)))
    spelt = f"{_spelt(site, (*_CONTENT, *_LINKS))} {probes} {site.max_depth and roots}"
    modes = [(rule.match, rule.render) for rule in site.rules if "render" in rule.model_fields_set]
    return digest(f"{spelt} {site.render} {modes}" if site.renders else spelt)


def timing_key(site: Site, schedule: Schedule) -> str:
    """Of what decides when a site's pages are visited."""
    return f"{policy_name(schedule.policy)} {schedule.objective} {_spelt(site, _TIMING)}"


def digest(text: str) -> str:
    return xxhash.xxh32_hexdigest(text.encode())


def _spelt(site: Site, names: Iterable[str]) -> str:
    telling = (rule for rule in site.rules if not {"match"} < rule.model_fields_set <= _SILENT)
    rules = [{name: getattr(rule, name) for name in _RULE} for rule in telling]
    values = {name: getattr(site, name) for name in names} | {"rules": rules}
    return to_json(values, inf_nan_mode="null").decode()
