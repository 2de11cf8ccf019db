"""A page as a row of the history and as a row of the working state.

Each row lists what it holds, so `Page` can be regrouped without a change of format, and either row
can gain a field without the other.
"""

import re
import threading
from collections.abc import Callable
from dataclasses import MISSING, fields
from hashlib import blake2b
from operator import attrgetter
from typing import Any, TypeVar, get_type_hints

import msgspec
import xxhash
import zstandard

from recrawl import urls
from recrawl.model.page import Claims, Condition, Estimate, Latest, Page, Provenance, Queue, Ranking
from recrawl.store import codec

T = TypeVar("T")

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
_HASHES = ("text_hash", "body_hash")  # stored as bytes where they are hexadecimal
_HEXADECIMAL = re.compile("[0-9a-f]{32}")
# A working row has no names, so this order is part of the format: a new value goes at the end.
# Those that seldom differ between pages stand together, where they compress to a few bytes.
_WORKING_VALUES = (
    *_HASHES,
    *("page_id", "url", "site", "found_via", "first_seen_at", "found_on", "title", "kind"),
    *("seed", "guessed", "fields", "variants", "paywalled", "paywall_reported", "declared_live"),
    *("doubt", "rendered", "old_copies", "vouches_for", "scroll_s", "failures", "missing_since"),
    *("removed_at", "resume_as", "alias_of", "merged_into", "version_shift", "reason_code"),
    *("status", "reason", "backlog", "listed_in", "changefreq", "priority", "tier", "standing"),
    *("canonical_url", "validators", "section", "settings_key", "version", "trail", "displaced"),
    *("published_at", "rank", "changed_at", "read_at", "confirmed_at"),
    *("last_visit_at", "estimated_at", "next_visit_at", "rate_per_day", "rate_low", "rate_high"),
    *("rate_shape", "stale_chance", "covered", "memory"),
)
# The columns of the working state that a page is searched by.
SEARCHED = (
    *("site", "host", "queue", "tier", "rank", "due_at"),
    *("text_hash", "canonical_url", "alias_of", "trouble", "is_missing"),
)
# What working rows often hold, for zstd to refer to. It is part of the format: never edit it.
_COMMON = b"".join(
    (
        b"a hint says that it has changed a trusted list of changes not fetched yet ",
        b"as soon as the minimum interval allows an old article that has stopped changing ",
        b"at the maximum interval, stretched to fit the budget a copy of HTTP 404 Not Found ",
        b"later than usual, since it is listed as not modified ",
        b"when its priority reaches the going price when it is worth a fetch; the budget has room",
        b" Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon, Tue, Wed, Thu, Fri, Sat, Sun, GMT",
        b"\xa4link\xa4seed\xa4feed\xa7sitemap\xa7pending\xa5daily\xa6weekly\xa7listing",
        b"http://https://www..com/news/.org/.html/sitemap.xml\xa7article",
        b"\xc2\xc2\x90\x90\xc2\xc2\xc0\xc0\xc0\0\0\xc0\0\xc0\xc0\xc0\xc0\xc0\0\xc0\xa4live",
        b"\xc0\xc0\x01\x86\xa5depth\x01\xa9backlinks\x01\xa4cash\xcb\0\0\0\0\0\0\0\0",
        b"\xa8pagerank\xcb\0\0\0\0\0\0\0\0\xa9relevance\xcb\0\0\0\0\0\0\0\0\xa9tunnelled\0",
        b'\xc0\x83\xa3url\xa4etag\xc0\xadlast_modified\xc0W/"',
    )
)
_FRAME = zstandard.FORMAT_ZSTD1_MAGICLESS
_PARTS: dict[str, Any] = {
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
_working_values = attrgetter(*(_PATHS.get(name, name) for name in _WORKING_VALUES))


def history_row(page: Page) -> dict[str, Any]:
    return dict(zip(HISTORY_COLUMNS, _history_values(page), strict=True))


def working_row(page: Page) -> bytes:
    """The page's values as a MessagePack array, in zstd."""
    values = _working_values(page)
    try:
        hashes = map(_halved, values[: len(_HASHES)])
        return _zstd.compress(codec.pack((*hashes, *values[len(_HASHES) :])))
    except UnicodeEncodeError:  # a lone surrogate, which `encode` replaces
        named = dict(zip(_WORKING_VALUES, values, strict=True))
        return working_row(page_from_json(codec.encode(named)))


def page_from(row: bytes) -> Page:
    """The page in a working row."""
    flat = _unpack(_zstd.decompress(row))
    for name in _HASHES:
        if isinstance(halved := getattr(flat, name), bytes):
            setattr(flat, name, halved.hex())
    return _page_of(flat)


def page_from_json(row: str) -> Page:
    """The page in a row of the history or of format 1. What is absent or NULL has its default."""
    values = {key: value for key, value in msgspec.json.decode(row).items() if value is not None}
    return _page_of(msgspec.convert(values, _Named))


def searched_values(page: Page) -> tuple[object, ...]:
    """The values of SEARCHED, as SQLite will give them back."""
    latest, condition, queue = page.latest, page.condition, page.queue
    is_new = queue is Queue.NEW  # no other queue is taken by host or by rank
    return (
        page.site,
        urls.host_of(page.url) if is_new else "",
        queue,
        page.ranking.tier,
        _real(page.ranking.rank) if is_new else 0.0,
        _real(condition.next_visit_at),
        text_key(latest.text_hash) if latest.text_hash else None,
        latest.canonical_url if latest.canonical_url != page.url else None,
        condition.alias_of,
        condition.reason_code if queue is Queue.RETRY else None,
        int(condition.missing_since is not None and condition.removed_at is None),
    )


def address_key(url: str) -> bytes:
    """What the working state files an address under. No site can make two of them collide."""
    return blake2b(url.encode(), digest_size=12).digest()


def text_key(text_hash: str) -> int:
    """What the working state files a text under. Two texts may share it."""
    return xxhash.xxh3_64_intdigest(text_hash.encode()) >> 17  # SQLite then needs six bytes


def _halved(value: str | None) -> str | bytes | None:
    return bytes.fromhex(value) if value and _HEXADECIMAL.fullmatch(value) else value


def _real(number: float | None) -> float | None:
    """The number as a REAL column gives it back: never an int, a negative zero or NaN."""
    return None if number is None or number != number else number + 0.0


class _Zstd(threading.local):
    """Each thread's own compressor and decompressor, since neither can be shared."""

    def __init__(self) -> None:
        common = zstandard.ZstdCompressionDict(_COMMON, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
        # Higher levels take twice as long, and save a byte.
        parameters = zstandard.ZstdCompressionParameters.from_level(
            -1, source_size=1000, dict_size=len(_COMMON), min_match=4, format=_FRAME
        )
        common.precompute_compress(compression_params=parameters)
        compressor = zstandard.ZstdCompressor(dict_data=common, compression_params=parameters)
        self.compress = compressor.compress
        self.decompress = zstandard.ZstdDecompressor(common, format=_FRAME).decompress


def _flat_page(*, array_like: bool) -> type[msgspec.Struct]:
    """A class with all the working values of a page, their types and their defaults."""
    declared: dict[str, Any] = {
        each.name: (each.name, hints[each.name], *[each.default] * (each.default is not MISSING))
        for part in (Page, *_PARTS.values())
        for hints in [get_type_hints(part) | dict.fromkeys(_HASHES, Any)]
        for each in fields(part)
    }
    in_order = [declared[name] for name in _WORKING_VALUES]
    return msgspec.defstruct("FlatPage", in_order, array_like=array_like, kw_only=True)


def _maker(kind: type[T]) -> Callable[[object], T]:
    """Makes a `kind` of a flat page's values, without the cost of a frozen class's `__init__`."""
    names = [each.name for each in fields(kind) if each.name not in _PARTS]  # type: ignore[arg-type]
    values_of = attrgetter(*names)

    def make(flat: object) -> T:
        made = object.__new__(kind)
        made.__dict__.update(zip(names, values_of(flat)))  # noqa: B905 (checking costs a third)
        return made

    return make


def _page_of(flat: object) -> Page:
    page = _make_page(flat)
    for name, make in _PART_MAKERS:
        page.__dict__[name] = make(flat)
    return page


_zstd = _Zstd()
_Named = _flat_page(array_like=False)
_unpack = msgspec.msgpack.Decoder(_flat_page(array_like=True)).decode
_make_page = _maker(Page)
_PART_MAKERS: list[tuple[str, Callable[[object], object]]]
_PART_MAKERS = [(name, _maker(part)) for name, part in _PARTS.items()]
