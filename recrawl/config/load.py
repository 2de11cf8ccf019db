"""Reading a schedule from a TOML file or from bare addresses."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from recrawl import textfiles, urls
from recrawl.config.mistakes import describe, keys_of
from recrawl.config.paths import is_schedule_name
from recrawl.config.settings import RunOptions, Schedule, Site, SiteOptions
from recrawl.errors import UsageError

ENCODING = "utf-8"  # as TOML demands. A guess could silently garble an address or a pattern

_OTHER_FILES = (".txt", ".csv", ".tsv", ".opml", ".xml", ".yaml", ".yml", ".json", ".zip")
# A name without a dot, or with the ending of a file that no top-level domain shares.
_NO_HOST = re.compile(
    r"(?!localhost(?:/|$))[\w-]+(?:/.*)?|[\w.-]+\.(?:t[oml]{2,4}|txt|[ct]sv|opml|ya?ml|json)",
    re.IGNORECASE,
)

T = TypeVar("T", bound=BaseModel)


def load_schedule(path: str | Path, **settings: object) -> Schedule:
    """Read a schedule file. `settings` are schedule keys, and win over every site's own."""
    path = Path(path).expanduser()
    return schedule_of(_read_toml(path), path, **settings)


def schedule_of(parsed: Mapping[str, Any], path: Path, /, **settings: object) -> Schedule:
    """The schedule that a file at `path` would give, if `parsed` were its TOML."""
    table = dict(parsed)
    table.setdefault("data", f"{path.stem}-data")
    for key in ("data", "ca_file"):
        if isinstance(table.get(key), str):
            table[key] = path.absolute().parent / Path(table[key]).expanduser()
    if isinstance(browser := table.get("browser"), str) and "/" in browser:  # or else on the PATH
        table["browser"] = path.absolute().parent / Path(browser).expanduser()
    if isinstance(table.get("policy"), str):
        table["policy"] = _policy_beside(table["policy"], path.absolute().parent)
    return _build(table, settings, source=path)


def _policy_beside(policy: str, folder: Path) -> str:
    """`mine.py:Class` by its whole path, and `mine:Class` too if there is such a file."""
    module, _, name = policy.strip().rpartition(":")
    file = folder / Path(f"{module.removesuffix('.py')}.py").expanduser()
    return f"{file}:{name}" if module.endswith(".py") or (module and file.is_file()) else policy


def schedule_for(addresses: Sequence[str], **overrides: object) -> Schedule:
    """A schedule with one site for each host among `addresses`, and one for each `site` table."""
    given = overrides.pop("site", None) or []
    tables = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(table, dict) for table in tables):
        raise UsageError('site: give a list of tables, like [{"url": "https://example.com/"}]')
    seeds: dict[str, list[str]] = {}
    for seed in map(urls.parse_routed_seed, addresses):
        seeds.setdefault(urls.site_of(seed), []).append(seed)
    tables += [{"url": group} for group in seeds.values()]
    if given:  # as at the top of a file, settings then give way to a site's own
        data = {"data": overrides.pop("data", None)}
        top = {key: value for key, value in overrides.items() if value is not None}
        return _build({**top, "site": tables}, data, source=None)
    return _build({"site": tables}, overrides, source=None)


def schedule_from(
    targets: Sequence[str | Path | Schedule], settings: Mapping[str, object]
) -> Schedule:
    """The schedule that `targets` stand for: one file, one loaded schedule, or some addresses."""
    if len(targets) == 1 and isinstance(targets[0], Schedule) and not settings:
        return targets[0]
    for target in targets:
        if isinstance(target, Schedule):
            raise UsageError("give a loaded schedule alone, and its settings to load_schedule")
        if not isinstance(target, str | Path):
            raise UsageError(
                f"expected an address or a schedule file, not a {type(target).__name__}: give "
                'settings as keywords, like run(site=[{"url": "https://example.com/"}], budget=500)'
            )
    if not (targets or settings.get("site")):
        raise UsageError("give a schedule file or at least one address")
    files = [str(target) for target in targets if _names_a_file(target)]
    if files and len(targets) > 1:
        raise UsageError(f"{files[0]}: give one schedule file, or addresses alone")
    if files:
        return load_schedule(files[0], **settings)
    return schedule_for([str(target) for target in targets], **settings)


def _names_a_file(target: object) -> bool:
    """Whether it is a file. A mistyped path raises, or it would be crawled as a host."""
    if not isinstance(target, str):
        return True
    if "://" in target:
        return False
    if target.lower().endswith(".toml") or os.path.isfile(target):  # noqa: PTH113 (never raises)
        return True
    if _NO_HOST.fullmatch(target):
        near = _schedule_like(target, Path(), cutoff=0.4)
        advice = f"did you mean {near}?" if near else "for a host of that name, add http://"
        raise UsageError(f'"{target}" is neither a schedule file nor a web address: {advice}')
    return False


def _schedule_like(name: str, folder: Path, cutoff: float) -> Path | None:
    near = get_close_matches(name, [file.name for file in folder.glob("*.toml")], 1, cutoff)
    return folder / near[0] if near else None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        raw = path.read_bytes()
    except FileNotFoundError:
        near = _schedule_like(path.name, path.parent, cutoff=0.8)
        advice = f"did you mean {near}?" if near else "`recrawl init URL` writes a schedule"
        raise UsageError(f"{path}: no such file; {advice}") from None
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if path.suffix.lower() in _OTHER_FILES and b"[[site]]" not in raw:
        raise UsageError(f"{path} is not a schedule: `recrawl import {path}` makes one from it")
    return parse_toml(textfiles.decode(raw, ENCODING), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    if problem := textfiles.unreadable(text):
        raise UsageError(f"{path}: {problem}")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}{_syntax_hint(text, error)}") from None


def _syntax_hint(text: str, error: Exception) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    key, equals, value = (part.strip() for part in line.partition("#")[0].partition("="))
    if re.search(r"[^\S \t]|\u200b", line.partition("#")[0]):
        return "; the line has a no-break or invisible space, as web pages do: type it again"
    if re.search("[“”‘’]", value):
        return f'; {key} has curly quotes: use straight ones (")'
    if "\\" in value and value.startswith('"'):
        return f"; put a value with backslashes in single quotes: {key} = '...'"
    if re.fullmatch(r"\d[\d ,]*\d", value):
        return f"; write numbers like 1500 or 1.5, not {value}"
    if value in ("True", "False", "TRUE", "FALSE", "yes", "no"):
        return "; write true or false, in lower case"
    if equals and value and value[0] not in "\"'[{" and "overwrite" not in str(error):
        may_be_secret = key not in keys_of(RunOptions) | keys_of(Site) - {"basic_auth", "headers"}
        return f'; text needs quotes: {key} = "{"..." if may_be_secret else value}"'
    if key in ("[site]", "[rule]", "[site.rule]"):
        return f"; write [{key}], in double brackets"
    return ""


def _build(table: dict[str, Any], overrides: Mapping[str, object], source: Path | None) -> Schedule:
    prefix, problems = f"{source}: " if source else "", list[str]()

    def check(model: type[T], values: Mapping[str, object], place: str) -> T | None:
        try:
            return model.model_validate(values)
        except ValidationError as error:
            problems.extend(place + line for line in describe(error, in_site=model is Site))
            return None

    def stop_on_problems() -> None:
        if problems:
            raise UsageError("\n".join(problems))

    def split(values: Mapping[str, Any], place: str) -> tuple[dict[str, Any], dict[str, Any]]:
        run = {key: value for key, value in values.items() if key in keys_of(RunOptions)}
        per_site = {key: value for key, value in values.items() if key not in run}
        check(RunOptions, run, place)
        check(SiteOptions, per_site, place)
        return run, per_site

    if isinstance(data := overrides.get("data"), str | Path):
        data = load_schedule(data) if is_schedule_name(data) else Path(data).expanduser()
    overrides = {**overrides, "data": data.data if isinstance(data, Schedule) else data}
    blocks = table.pop("site", [])
    run_flags, site_flags = split({k: v for k, v in overrides.items() if v is not None}, "")
    run, defaults = split(table, prefix)
    stop_on_problems()
    if not isinstance(blocks, list) or not all(isinstance(block, dict) for block in blocks):
        raise UsageError(f"{prefix}site: write [[site]], in double brackets, with url = ... below")
    if not blocks:
        raise UsageError(f'{prefix}no sites: add [[site]], and below it url = "https://..."')

    sites = []
    for number, block in enumerate(blocks, 1):
        place = f"{prefix}site {number}, " if source or len(blocks) > 1 else ""
        site = check(Site, {**defaults, "rule": [], **block, **site_flags}, place)
        if site and "rule" in defaults:
            inherited = SiteOptions.model_validate({"rule": defaults["rule"]}).rules
            rules = {"rule": inherited + site.rules}
            site = check(Site, {**defaults, **block, **site_flags, **rules}, place)
        sites.append(site)
    stop_on_problems()
    schedule = check(Schedule, {**run, **run_flags, "sites": sites, "source": source}, prefix)
    stop_on_problems()
    assert schedule is not None
    return schedule
