"""Reducing an entry to what a schedule accepts, with no secret left in it."""

import re
from collections.abc import Callable
from dataclasses import replace
from unicodedata import normalize
from urllib.parse import parse_qsl

from recrawl import urls
from recrawl.config.patterns import check_narrow, compile_regex
from recrawl.errors import UsageError
from recrawl.exchange.entry import Entry
from recrawl.extraction.rules import check_selector

# Any other header may be a credential, whatever it is called.
_HARMLESS_HEADER = re.compile(
    r"accept(-language|-charset)?|cache-control|pragma|dnt|origin|content-type|x-requested-with"
    r"|upgrade-insecure-requests|sec-(fetch-\w+|gpc|ch-ua[\w-]*)|referer",
    re.IGNORECASE,
)
_SET_BY_RECRAWL = re.compile(
    r"host|user-agent|accept-encoding|connection|range|if-[\w-]+|content-length", re.IGNORECASE
)
_SECRET_PARAMETER = re.compile(
    r"(.*[_-])?(token|secret|pass(word|wd)?|pwd|auth|signature|credential)"
    r"|.*(api|access|auth|private|secret)[_-]?(key|token)|clientsecret",
    re.IGNORECASE,
)
_REVEALING = re.compile(r"[{@]|\?\w")  # a template, a login or a query in a header's value
_LOGIN = re.compile(r"^((?:https?://)?)(?:[^/?#@]*|[^/?#:]*:(?!\d*[/?#])[^?#]*)@", re.IGNORECASE)
_FEED_SCHEME = re.compile(r"^feed:(?://|(?=https?:))", re.IGNORECASE)
_UNSHOWABLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffd]"
)
_LONG_KEY = 20  # a shorter `key=` is likelier to name a page than to unlock it
_MAX_LABEL = 100


def vet(entry: Entry) -> Entry:
    """The entry with its address normalised, and its secrets and invalid rules taken out."""
    entry = replace(
        entry,
        name=_label(entry.name),
        title=_label(entry.title),
        tags=tuple(filter(None, map(_label, entry.tags))),
    )
    if entry.refusal:
        return entry
    if "\ufffd" in entry.address:
        return replace(entry, address="", refusal="its address has unreadable letters")
    address, logins = _LOGIN.subn(r"\1", _FEED_SCHEME.sub("", entry.address.strip()))
    if logins and "://" not in entry.address and ":" not in entry.address.partition("@")[0]:
        return replace(entry, address="", refusal="it is an e-mail address")
    if parameter := _secret_in(address):
        refusal = f"its address holds a secret ({parameter}=), so add it by hand if you accept that"
        return replace(entry, address=address.partition("?")[0], refusal=refusal)
    try:
        url = urls.parse_seed(address)
    except UsageError as error:
        return replace(entry, address="", refusal=str(error))
    losses = list(entry.losses)
    if re.search("#[/!]", address):
        losses.append("the part after #, which only a browser understands")

    def valid(values: tuple[str, ...], check: Callable[[str], object]) -> tuple[str, ...]:
        kept = []
        for value in dict.fromkeys(values):
            try:
                check(value.encode().decode())
                kept.append(value)
            except (UsageError, UnicodeError) as error:
                losses.append(f"a rule, since {error}")
        return tuple(kept)

    headers = {}
    for name, value in entry.headers:
        if _SET_BY_RECRAWL.fullmatch(name):
            losses.append(f"the header {name}, which recrawl sets itself")
        elif not re.fullmatch(r"[A-Za-z0-9_-]+", name):
            losses.append("a header with a faulty name")
        else:
            is_plain = value.isascii() and value.isprintable() and not _REVEALING.search(value)
            headers[name] = value if is_plain and _HARMLESS_HEADER.fullmatch(name) else ""
    return replace(
        entry,
        address=url,
        select=valid(entry.select, check_selector),
        drop=valid(entry.drop, check_selector),
        ignore=valid(entry.ignore, compile_regex),
        appears=valid(entry.appears, check_narrow),
        disappears=valid(entry.disappears, check_narrow),
        headers=tuple(headers.items()),
        has_login=bool(logins),
        losses=tuple(losses),
    )


def _secret_in(address: str) -> str | None:
    for name, value in parse_qsl(address.partition("#")[0].partition("?")[2]):
        is_key = name.lower() in ("key", "sig", "appid") and len(value) >= _LONG_KEY
        if is_key or _SECRET_PARAMETER.fullmatch(name):
            return name
    return None


def _label(text: str) -> str:
    """A name as one short line, less addresses: an unnamed page goes by one, secrets and all."""
    words = _UNSHOWABLE.sub(" ", normalize("NFC", text)).split()
    kept = (word for word in words if not re.search(r"://|\?\w+=", word))
    return " ".join(kept)[:_MAX_LABEL].strip()
