"""Validation errors reworded for the person who wrote the schedule."""

from collections.abc import Iterator
from difflib import get_close_matches

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from recrawl.config.settings import Rule, RunOptions, Site, SiteOptions

# Words that people reach for, and that spelling alone would not lead to the right key.
_SYNONYMS = {
    "urls": "url",
    "seed": "url",
    "seeds": "url",
    "interval": "every",
    "schedule": "every",
    "frequency": "every",
    "email": "contact",
    "user_agent": "contact",
    "css": "select",
    "xpath": "select",
    "selector": "select",
    "pattern": "match",
    "database": "data",
    "output": "data",
}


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


def _problem(item: ErrorDetails, in_site: bool) -> str:
    key, context = str(item["loc"][-1]) if item["loc"] else "", item.get("ctx", {})
    match item["type"]:
        case "value_error":
            return str(context["error"])
        case "extra_forbidden":
            return _misplaced(key, in_site, in_rule=len(item["loc"]) > 1)
        case "missing":
            example = '"/news/"' if key == "match" else '"https://example.com/"'
            return f"missing: add {key} = {example}"
        case "int_type":
            return f"expected a whole number without quotes, not {item['input']!r}"
        case "tuple_type" if key == "rule":
            return f"write [[{'site.' if in_site else ''}rule]], in double brackets"
        case "dict_type":
            return f'expected a table, like {key} = {{ name = "value" }}'
    message = item["msg"].removeprefix("Input ")
    return (
        message
        if "headers" in item["loc"] or key == "basic_auth"
        else (f"{message}, not {item['input']!r}")
    )


def _misplaced(key: str, in_site: bool, in_rule: bool) -> str:
    top = keys_of(RunOptions) | keys_of(SiteOptions) | {"site"}
    here = keys_of(Rule) if in_rule else keys_of(Site) if in_site else top
    if key == "defaults":
        return "defaults need no table: put their keys at the top of the file"
    if key in keys_of(RunOptions):
        return "belongs at the top of the file, above the first [[site]] or [[rule]]"
    if key in keys_of(Site):
        return "belongs under a [[site]] line" + (", above its rules" if in_rule else "")
    if key == "match":
        return "belongs under a [[rule]] or [[site.rule]] line"
    likely = _likely(key, here) or _likely(key, top | keys_of(Site))
    return (
        f'unknown key: did you mean "{likely}"?'
        if likely
        else (f"unknown key: the keys here are {', '.join(sorted(here))}")
    )


def _likely(key: str, keys: set[str]) -> str | None:
    plain = key.lower().replace("-", "_")
    if _SYNONYMS.get(plain) in keys:
        return _SYNONYMS[plain]
    return next(iter(get_close_matches(plain, sorted(keys), n=1, cutoff=0.7)), None)
