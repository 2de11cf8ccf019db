"""A backup of changedetection.io, old or new, or the url-watches.json of an old one."""

import json
import re
import zipfile
import zlib
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from recrawl.durations import DAY_S, HOUR_S, MINUTE_S
from recrawl.errors import UsageError
from recrawl.exchange.entry import Contents, Entry, lines_with, mapping, plainly, texts
from recrawl.textfiles import decode

_MAX_MEMBER_BYTES = 200 * 2**20
_USUAL_INTERVAL_S = 3 * HOUR_S  # its own default
_UNITS_S = {"weeks": 7 * DAY_S, "days": DAY_S, "hours": HOUR_S, "minutes": MINUTE_S, "seconds": 1}
_REGEX = re.compile(r"/(.+)/([aimsx]*)")
# A watch holds dozens of keys about its own state, so only these are reported when they are set.
_SETTINGS_LOST = (
    *("extract_text", "extract_lines_containing"),
    *("conditions", "check_unique_lines", "sort_text_alphabetically", "remove_duplicate_lines"),
    *("webdriver_js_execute_code", "proxy", "notification_urls"),
)

_Json = dict[str, object]


def read_backup(path: Path) -> Contents:
    """The watches in a backup, which is a zip file."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _read_archive(archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise UsageError(f"the zip file is damaged or cut short ({error})") from None
    except RuntimeError:
        raise UsageError("the zip file has a password: make a new backup") from None


def read_store(text: str) -> Contents:
    """The watches in a url-watches.json, or the one in a watch's own JSON."""
    store = _parse(text)
    if "url" in store:
        return _contents({}, {"": store}, {})
    if "watching" not in store:
        raise UsageError("this JSON is not changedetection.io's: it has no watches")
    return _contents(store, {}, {})


def _read_archive(archive: zipfile.ZipFile) -> Contents:
    members = {PurePosixPath(each.filename.replace("\\", "/")): each for each in archive.infolist()}

    def text_of(name: PurePosixPath) -> str:
        if members[name].file_size > _MAX_MEMBER_BYTES:
            raise UsageError(f"{name} is larger than {_MAX_MEMBER_BYTES >> 20} MB")
        return decode(archive.read(members[name]))

    damaged = []

    def objects(*names: str) -> dict[str, _Json]:
        """The members with one of these names, by their folder's."""
        found = {}
        for name in (name for wanted in names for name in members if name.name == wanted):
            try:
                found[name.parent.name] = _parse(text_of(name))
            except UsageError as error:
                damaged.append(f"{name}: {error}")
        return found

    if any(name.parts[0] == "xl" or name.name == "content.xml" for name in members):
        raise UsageError("this is a workbook: save the sheet as CSV")
    store = next(iter(objects("url-watches.json", "changedetection.json").values()), {})
    with_headers = {name.parent.name for name in members if name.name == "headers.txt"}
    contents = _contents(store, objects("watch.json"), objects("tag.json"), with_headers)
    entries, losses = contents.entries, [*damaged, *contents.losses]
    listed = next((name for name in members if name.name == "url-list.txt"), None)
    if listed and (damaged or not entries):
        known = {entry.address for entry in entries}
        bare = ("its settings, since only url-list.txt has it",)
        entries += tuple(
            Entry(f"{listed}, line {number}", address, losses=bare)
            for number, address in enumerate(map(str.strip, text_of(listed).splitlines()), 1)
            if address and address not in known
        )
    if not entries and not store:
        raise UsageError("; ".join(damaged) or "this zip file is no backup of changedetection.io")
    if "" in with_headers:
        losses.append("the headers in headers.txt")
    if any(name.name == "history.txt" for name in members):
        losses.append("the snapshots taken so far: each page's history starts anew")
    return Contents(contents.kind, entries, tuple(losses))


def _parse(text: str) -> _Json:
    try:
        return mapping(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"not valid JSON: {error}") from None


def _contents(
    store: _Json,
    watches: dict[str, _Json],
    tags: dict[str, _Json],
    with_headers: Collection[str] = (),
) -> Contents:
    settings = mapping(store.get("settings"))
    application = mapping(settings.get("application"))
    watches = watches or {
        key: mapping(each) for key, each in mapping(store.get("watching")).items()
    }
    tags = {key: mapping(each) for key, each in mapping(application.get("tags")).items()} | tags
    # What is set for all watches adds to each one's own settings, just as a tag's do.
    for_all: _Json = {
        "subtractive_selectors": application.get("global_subtractive_selectors"),
        "ignore_text": application.get("global_ignore_text"),
        "headers": settings.get("headers"),
        "fetch_backend": application.get("fetch_backend"),
        "time_between_check": mapping(settings.get("requests")).get("time_between_check"),
    }
    entries = tuple(
        _entry(key, watch, tags, for_all, bool(key) and key in with_headers)
        for key, watch in watches.items()
    )
    losses = ("the setting notification_urls",) if application.get("notification_urls") else ()
    return Contents("a changedetection.io backup", entries, losses)


def _entry(
    key: str, watch: _Json, tags: dict[str, _Json], for_all: _Json, has_headers_file: bool
) -> Entry:
    place, name = f"watch {key[:8]}".strip(), str(watch.get("title") or "")
    address = str(watch.get("url") or "").strip()
    if re.search(r"\{[{%]", address):
        return Entry(place, "", name, refusal="its address is a template")
    if str(watch.get("method") or "GET").upper() not in ("GET", "HEAD"):
        return Entry(place, "", name, refusal="it sends data, and recrawl only makes GET requests")
    applied = (*texts(watch.get("tags")), *(each for each in tags if _covers(tags[each], address)))
    own_tags = [tags[each] for each in dict.fromkeys(applied) if each in tags]
    sources = (watch, *own_tags, for_all)

    def gathered(*keys: str) -> list[str]:
        return [text for source in sources for key in keys for text in texts(source.get(key))]

    filters = gathered("include_filters", "css_filter")
    queries = [each for each in filters if each.startswith(("json:", "jq:", "jqraw:"))]
    own_s = None
    if not watch.get("time_between_check_use_default"):
        own_s = _seconds(watch.get("time_between_check"))
    losses = [f"the setting {key}" for key in _SETTINGS_LOST if any(s.get(key) for s in sources)]
    possible = {
        "a JSON filter: the whole document is watched": queries,
        "source: before the address: the text is watched, not the markup": "source:" in address[:7],
        "the headers in its headers.txt": has_headers_file,
        "the filters of a tag that the backup lacks": set(texts(watch.get("tags"))) - set(tags),
    } | _lost_features(watch, for_all)
    headers = mapping(for_all["headers"]) | mapping(watch.get("headers"))
    return Entry(
        place,
        address.removeprefix("source:"),
        name,
        tags=texts([*(tag.get("title") for tag in own_tags), watch.get("tag")]),
        paused=watch.get("paused") in (True, "true", "True"),
        select=tuple(_selector(each) for each in filters if each not in queries),
        drop=tuple(map(_selector, gathered("subtractive_selectors"))),
        ignore=tuple(lines_with(_finding(rule)) for rule in gathered("ignore_text")),
        appears=tuple(map(_finding, gathered("trigger_text"))),
        disappears=tuple(map(_finding, gathered("text_should_not_be_present"))),
        headers=tuple((header, str(value)) for header, value in headers.items()),
        interval_s=own_s or _seconds(for_all["time_between_check"]) or _USUAL_INTERVAL_S,
        losses=(*losses, *(what for what, applies in possible.items() if applies)),
    )


def _covers(tag: _Json, address: str) -> bool:
    """Whether a tag applies itself to the address: by wildcards or else by a part, in any case."""
    pattern, address = str(tag.get("url_match_pattern") or "").strip().lower(), address.lower()
    return bool(pattern) and (pattern in address or fnmatchcase(address, pattern))


def _lost_features(watch: _Json, for_all: _Json) -> dict[str, object]:
    """The features that cannot be carried over, each with whether the watch uses it."""
    backend = watch.get("fetch_backend")
    backend = for_all["fetch_backend"] if backend in (None, "system") else backend
    steps = watch.get("browser_steps")
    operations = {mapping(s).get("operation") for s in steps} if isinstance(steps, list) else set()
    sides = (watch.get(f"filter_text_{side}") for side in ("added", "removed", "replaced"))
    return {
        'the browser: set render = "auto" for its site to have its JavaScript run': (
            backend not in (None, "system", "html_requests")
        ),
        "its browser steps": operations - {None, "Choose one", "Goto site"},
        "its price, stock or image check: the text is watched": (
            watch.get("processor") not in (None, "", "text_json_diff")
        ),
        "its hours of the day": mapping(watch.get("time_schedule_limit")).get("enabled"),
        "the choice among added, removed and replaced lines": False in sides,
    }


def _selector(written: str) -> str:
    prefix = "" if re.match(r"xpath1?:\s*[/(]", written) else "xpath:"
    return re.sub(r"^xpath1?:\s*", prefix, written)


def _finding(rule: str) -> str:
    """A text rule as a regular expression: in any case, unless it gives other flags."""
    found = _REGEX.fullmatch(rule)
    return f"(?{found[2] or 'i'}){found[1]}" if found else f"(?i){plainly(rule)}"


def _seconds(written: object) -> float:
    amounts = {unit: str(mapping(written).get(unit) or 0).strip() for unit in _UNITS_S}
    for unit, amount in amounts.items():
        if not re.fullmatch(r"\d{1,9}(\.\d+)?", amount):
            raise UsageError(f'time_between_check: "{amount[:20]}" is not a number of {unit}')
    return sum(float(amount) * _UNITS_S[unit] for unit, amount in amounts.items())
