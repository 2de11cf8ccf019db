"""Telling whether an ingredient has changed, and learning which changes do not matter. Pure."""

import re
from collections.abc import Sequence

import xxhash

from recrawl import urls
from recrawl.detect.validators import validators_in
from recrawl.fetch.fetcher import Fetched
from recrawl.model.rendering import Ingredient, Recipe
from recrawl.model.values import replace

NO_ANSWER = "none"
# Another site's answer that has changed this often, while the page has not, is no longer checked.
NEEDLESS_AFTER = 2
_MAX_RESTLESS = 32
_STAMP_WITHIN_S = 3600
_SEPARATORS = re.compile(rb"""([\s"'<>,{}\[\]]+)""")
_STAMP = re.compile(r"(?<![\d.])(?:0\.\d{8,}|(\d{10})(?:\d{3})?)(?!\d)")
_RECEIPT = re.compile(
    rb"(?:[\s\"{}:,]|ok(?:ay)?|true|success|status|result|accepted|message|code|200)*+", re.I
)
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})|\\[nrt]|<[^<>]*>", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_FIGURE = re.compile(r"\d{3,}")
_PHRASE_WORDS = 3


def digest(fetched: Fetched, restless: Sequence[int] = ()) -> str:
    """A hash of an answer, less the tokens at the `restless` places."""
    response, body = fetched.response, fetched.body
    if response.error or fetched.host_failed:
        return NO_ANSWER
    if restless:
        tokens = _SEPARATORS.split(body)
        body = b"\0".join(b"" if place in restless else each for place, each in enumerate(tokens))
    head = response.mark_of(f"{response.status} {response.location}")
    return xxhash.xxh3_64_hexdigest(head.encode() + body)


def with_answer(ingredient: Ingredient, fetched: Fetched | None) -> Ingredient:
    """The ingredient as it stands after this answer, or after none."""
    if fetched is None:
        return replace(ingredient, digest=NO_ANSWER, validators=None)
    is_sound = fetched.response.status == 200 and not fetched.response.error
    validators = validators_in(fetched.response) if is_sound else None
    return replace(ingredient, digest=digest(fetched, ingredient.restless), validators=validators)


def restless_places(first: Fetched, second: Fetched, text: str) -> tuple[int, ...]:
    """Where two answers differ, if only in a few tokens that are not words of the page's `text`."""
    ours, theirs = _SEPARATORS.split(first.body), _SEPARATORS.split(second.body)
    if len(ours) != len(theirs):
        return ()
    places = tuple(n for n, (a, b) in enumerate(zip(ours, theirs, strict=True)) if a != b)
    if len(places) > _MAX_RESTLESS:
        return ()
    words = set(_WORD.findall(text))
    values = (_WORD.findall(ours[place].decode(errors="ignore")) for place in places)
    return () if any(each and words.issuperset(each) for each in values) else places


def is_receipt(body: bytes) -> bool:
    """Whether an answer says only that the request arrived."""
    return bool(_RECEIPT.fullmatch(body))


def unstamped(url: str, now: float) -> str:
    """The address without the present time or a random fraction, which scripts add to its query."""

    def blanked(number: re.Match[str]) -> str:
        return "" if not number[1] or abs(int(number[1]) - now) < _STAMP_WITHIN_S else number[0]

    address, mark, query = url.partition("?")
    return address + mark + _STAMP.sub(blanked, query)


def is_foreign(url: str, page_url: str) -> bool:
    """Whether an address belongs to another site than the page's."""
    ours, theirs = (urls.hostname_of(each) for each in (page_url, url))
    return (urls.registered_domain(ours) or ours) != (urls.registered_domain(theirs) or theirs)


def shows_in(text: str, body: bytes, *, is_script: bool) -> bool:
    """Whether a phrase of the page's text, or for data a figure, occurs in an answer."""
    plain = _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else " ", body.decode(errors="ignore"))
    if not is_script and set(_FIGURE.findall(text)) & set(_FIGURE.findall(plain)):
        return True
    return not _phrases(text).isdisjoint(_phrases(plain))


def checked(recipe: Recipe) -> list[Ingredient]:
    """The ingredients that a visit must find unchanged, the likeliest to change first."""
    wanted = (each for each in recipe.ingredients if each.needless < NEEDLESS_AFTER)
    return sorted(wanted, key=lambda each: each.is_script)


def counterpart(url: str, old: Recipe | None, now: float) -> Ingredient | None:
    """The same request in an earlier recipe. One that is needless may have another query."""
    if old is None:
        return None
    url, address = unstamped(url, now), url.partition("?")[0]
    same = (each for each in old.ingredients if unstamped(each.url, old.rendered_at) == url)
    alike = (x for x in old.ingredients if x.needless and x.url.partition("?")[0] == address)
    return next(same, None) or next(alike, None)


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = _WORD.findall(text.lower())
    return set(zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False))
