"""Validation errors reworded for the person who wrote the schedule."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING

from pydantic import BaseModel, ValidationError

from recrawl.config.settings import Rule, RunOptions, Site, SiteOptions
from recrawl.config.watch import Delivery, Watch

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

# Words that people reach for, and that spelling alone would not lead to the right key.
_SYNONYMS = {
    "url": "urls seed seeds",
    "every": "interval schedule frequency",
    "contact": "email user_agent",
    "select": "css xpath selector",
    "regex": "pattern patterns",
    "match": "pattern patterns",
    "data": "database output",
    "words": "keywords",
    "to": "url address",
    "min_significance": "significance least_significance threshold",
    "watch": "rule rules",
}
_TABLES: dict[str, type[BaseModel]] = {"rule": Rule, "watch": Watch, "deliver": Delivery}
_SECRET = {"headers", "basic_auth", "deliver"}  # their values are never echoed


def keys_of(table: type[BaseModel]) -> set[str]:
    return {field.alias or name for name, field in table.model_fields.items()}


def describe(error: ValidationError, *, in_site: bool) -> Iterator[str]:
    """One line a mistake: the key, what is wrong, and the likely fix."""
    details = error.errors(include_url=False)
    misspelt = {
        _likely(str(item["loc"][-1]), keys_of(Site) | keys_of(Rule))
        for item in details
        if item["type"] == "extra_forbidden"
    }
    for item in details:
        if item["type"] == "missing" and item["loc"][-1] in misspelt:
            continue
        key = "".join(f" {p + 1}" if isinstance(p, int) else f", {p}" for p in item["loc"])[2:]
        problem = _problem(item, in_site)
        yield f"{key}: {problem}" if key else problem


def _problem(item: "ErrorDetails", in_site: bool) -> str:
    path, context = item["loc"], item.get("ctx", {})
    key = str(path[-1]) if path else ""
    match item["type"]:
        case "value_error":
            return str(context["error"])
        case "extra_forbidden":
            table = _TABLES[str(path[0])] if len(path) > 1 else Site if in_site else None
            return _misplaced(key, table)
        case "missing":
            example = '"/news/"' if key == "match" else '"https://example.com/"'
            return f"missing: add {key} = {example}"
        case "int_type":
            return f"expected a whole number without quotes, not {item['input']!r}"
        case "tuple_type" if key in _TABLES:
            return f"write [[{'site.' if in_site else ''}{key}]], in double brackets"
        case "string_too_short":
            return "it is empty: give it a value, or take the line out"
        case "dict_type":
            return f'expected a table, like {key} = {{ name = "value" }}'
    message = item["msg"].removeprefix("Input ")
    return message if _SECRET.intersection(path) else f"{message}, not {item['input']!r}"


def _misplaced(key: str, table: type[BaseModel] | None) -> str:
    """What to say of a key that `table` does not have. None is the top of the file."""
    top = keys_of(RunOptions) | keys_of(SiteOptions) | {"site"}
    here = keys_of(table) if table else top
    if key == "defaults":
        return "defaults need no table: put their keys at the top of the file"
    if key in keys_of(RunOptions):
        return "belongs at the top of the file, above the first line in double brackets"
    if key in keys_of(Site) and table in (None, Rule):
        return "belongs under a [[site]] line" + (", above its rules" if table else "")
    # A key that is right elsewhere may still be a slip for one here, such as `site` for `sites`.
    likely, homes = _likely(key, here), _homes_of(key)
    if likely and (not homes or likely.startswith(key) or key.startswith(likely)):
        return f'unknown key: did you mean "{likely}"?'
    keys_here = f"the keys here are {', '.join(sorted(here))}"
    if homes:
        guess = f'did you mean "{likely}"?' if likely else keys_here
        return f"belongs {' or '.join(homes)}, not here: {guess}"
    if key == "site":
        return "is a table of its own: write [[site]], in double brackets, on a line by itself"
    if likely := _likely(key, keys_of(RunOptions) | keys_of(Site)):
        return f'unknown key: did you mean "{likely}"? It belongs {_homes_of(likely)[0]}'
    return f"unknown key: {keys_here}"


def _homes_of(key: str) -> list[str]:
    """The places in a schedule where the key is right."""
    tables: dict[str, type[BaseModel]] = {"site": Site, **_TABLES}
    homes = [f"under a [[{name}]] line" for name, table in tables.items() if key in keys_of(table)]
    return homes + ["at the top of the file"] * (key in keys_of(RunOptions))


def _likely(key: str, keys: set[str]) -> str | None:
    plain = key.lower().replace("-", "_")
    meant = [name for name, words in _SYNONYMS.items() if plain in words.split() and name in keys]
    return next(iter(meant or get_close_matches(plain, sorted(keys), n=1, cutoff=0.7)), None)
