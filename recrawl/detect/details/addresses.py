"""Whether two addresses lead to the same thing, whatever signs, tracks, sizes or serves them."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from recrawl import urls
from recrawl.extraction.details.story import PICTURE_FILE
from recrawl.extraction.lexicon import pattern

# Long, with letters and figures mixed; or a time in seconds.
_TOKEN = re.compile(r"(?=.*\d)(?=.*[a-z])[a-z\d_=+~-]{16,}|[\da-f-]{12,}|1\d{9}", re.IGNORECASE)
_WORDS = re.compile(r"[a-z]{3,}[-_][a-z]{2,}[-_]")
_FILE = re.compile(r"\.(?!html?$|php$|aspx?$|jsp$|cfm$|cgi$)[a-z][a-z\d]{1,3}$")
_FINGERPRINT = re.compile(r"(?<=[a-z]{3})[.-](?=[a-f]*\d)[\da-f]{8,32}$")
_LOCALE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?|intl")
_STORY_NUMBER = re.compile(r"(?<![a-z\d])\d{6,}(?![a-z\d])")
_DAY = re.compile(r"(?:19|20)\d\d[01]\d(?:[0-3]\d)?")
_INDEX = re.compile(r"(?:/index)?\.html?$")
_HOST = re.compile(r"^(?:https?:)?//[^/?]*")
_SERIAL = re.compile(r"\d{5,9}")
_OPTIONS = re.compile(r"(?<=[\w-]{20})=.*")  # after a long name
# A small count, a release, a time since 1970, a date with any time of day, or a hash.
_VERSION = re.compile(
    r"\d{1,4}|v?\d+(?:\.\d+)+[\w-]*|1\d{9}(?:\d{3})?|20\d\d-?[01]\d-?[0-3]\d[\dTZ:_-]*"
    r"|(?=\d*[a-f])[\da-f]{7,64}"
)
_WEB = ("http://", "https://")
_MAX_WRAPPINGS = 3


def is_same_target(old: str, new: str, base: str) -> bool:
    """For the addresses of two links or two embeds on the page at `base`."""
    first, second = _unwrapped(old, base), _unwrapped(new, base)
    if not (first and second):
        return old.partition("?")[0].casefold() == new.partition("?")[0].casefold()
    paths = _steps(first), _steps(second)
    if _owner(first) != _owner(second):
        is_mirror = any(pattern("details", "mirror").search(_host(url)) for url in (first, second))
        return is_mirror and paths[0] == paths[1] and _is_file(paths[0])
    if paths[0] != paths[1]:
        return _is_same_story(*paths)
    if _host(first) != _host(second) and not paths[0]:
        return False
    return _is_file(paths[0]) or _ask_the_same(first, second)


def picture_name(address: str) -> str:
    """What is left of a picture's address without its host, folders, size and format."""
    path, _, query = _HOST.sub("", address).partition("?")
    parameters = parse_qsl(query)
    if inner := [x for _, x in parameters if PICTURE_FILE.search(x) or x.startswith(_WEB)]:
        path = _HOST.sub("", inner[0])
    path = unquote(path).partition("?")[0].lower()
    if file := PICTURE_FILE.search(path):
        path = path[: file.start()]
    elif named := [value for name, value in parameters if _identifies(name, value, path)]:
        return " ".join(named)
    steps = [_without_rendition(step) for step in path.split("/") if step]
    names = [step for step in steps if not _is("nameless", step)] or steps
    # Some sites give every picture the same file name, in a folder with its serial number.
    serials = [step for step in names[:-1] if _SERIAL.fullmatch(step) and not _DAY.fullmatch(step)]
    return "/".join([*serials, *names[-1:]])


def is_token(text: str) -> bool:
    """Whether the text looks made by a machine, and so may be made anew at each fetch."""
    return bool(_TOKEN.fullmatch(text)) and not _WORDS.search(text)


def _without_rendition(name: str) -> str:
    parts = re.split(r"(?=[-_.@])", _FINGERPRINT.sub("", _OPTIONS.sub("", name)))
    while len(parts) > 1 and _is("rendition", parts[-1][1:]):
        parts.pop()
    while len(parts) > 1 and _is("rendition", parts[0].lstrip("-_.")):
        del parts[0]
    return "".join(parts).lstrip("-_.")


def _unwrapped(address: str, base: str) -> str | None:
    """The absolute address or, if that only passes a reader on to another, the other."""
    url = urls.normalise(address, base)
    for _ in range(_MAX_WRAPPINGS):
        inner = (
            value
            for name, value in parse_qsl((url or "").partition("?")[2])
            if value.startswith(_WEB) and not _is("incidental", name)
        )
        url = urls.normalise(next(inner, "")) or url
    return url


def _host(url: str) -> str:
    return re.sub(r"^(?:www|m)\.|\d+", "", urls.hostname_of(url))


def _owner(url: str) -> str:
    hostname = urls.hostname_of(url)
    return urls.registered_domain(hostname) or ".".join(hostname.split(".")[-2:])


def _steps(url: str) -> list[str]:
    """The parts of the path that say what is asked for."""
    path = _INDEX.sub("", unquote(urlsplit(url).path))
    steps = [step.partition(";")[0].lower() for step in path.split("/") if step]
    while len(steps) > 1 and _LOCALE.fullmatch(steps[0]):
        del steps[0]
    if _is_file(steps):
        return [step for step in steps if not (is_token(step) or "=" in step)]
    return steps


def _is_file(steps: list[str]) -> bool:
    return bool(steps and _FILE.search(steps[-1]))


def _is_same_story(old: list[str], new: list[str]) -> bool:
    """Whether both paths have the same serial number: a slug follows its story's headline."""
    first, second = (
        [number for number in _STORY_NUMBER.findall("/".join(steps)) if not _DAY.fullmatch(number)]
        for steps in (old, new)
    )
    return bool(first) and first == second and not _is_file(new)


def _ask_the_same(old: str, new: str) -> bool:
    """Whether no parameter that both have, and that chooses the content, has another value."""
    first, second = (dict(parse_qsl(url.partition("?")[2])) for url in (old, new))
    path = urlsplit(new).path
    return not any(
        _identifies(name, value, path)
        or _identifies(name, second[name], path)
        or not (_is("incidental", name) or is_token(value))
        for name, value in first.items()
        if second.get(name, value) != value
    )


def _identifies(name: str, value: str, path: str) -> bool:
    """Whether a parameter names what is asked for. `v` names a video, or only gets past caches."""
    if name.lower() != "v":
        return _is("identifier", name)
    is_player = _is("player", path.rstrip("/").rpartition("/")[2])
    return is_player or not _VERSION.fullmatch(value)


def _is(kind: str, text: str) -> bool:
    return bool(pattern("details", kind).fullmatch(text))
