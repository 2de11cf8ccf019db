"""What an element's tag, role and class names say that it is for.

These are hints, and the weakest evidence: any that would cover the content is set aside.
"""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from recrawl.extraction.lexicon import entries, mentions


class Use(IntEnum):
    NONE = 0
    STAMP = 1  # a byline, date or counter
    MARGIN = 2  # beside the content, unless it stands in the middle of it
    TEASER = 3  # for another page: furniture around an article, but the items of a listing
    RAIL = 4  # the same, even where it shows no link
    CHROME = 5  # navigation, adverts, dialogs
    COMMENTS = 6  # by readers


_BY_TAG = {
    **dict.fromkeys(("nav", "dialog", "amp-ad"), Use.CHROME),
    **dict.fromkeys(("aside", "footer", "form", "button"), Use.MARGIN),
}
_BY_ROLE = {
    **dict.fromkeys(("navigation", "banner", "contentinfo", "search"), Use.CHROME),
    **dict.fromkeys(("menu", "menubar", "dialog", "alertdialog", "timer"), Use.CHROME),
    "complementary": Use.MARGIN,
    **dict.fromkeys(("main", "note", "doc-footnote", "doc-endnotes"), Use.NONE),
}
_BY_WORD = {word: use for use in Use if use for word in entries("names", use.name.lower())}
_CONTENT_WORDS = frozenset(entries("names", "content"))
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+(?![a-z]*\d[a-zA-Z])|[A-Z]+(?![a-z\d])|\w+?(?=_|\b)")
_MAX_NAME_LENGTH = 100
_REMEMBERED = 50_000  # a site uses a hundred or two of names
# The id of a heading or section is usually made from its words.
NAMED_BY_ID = frozenset({"div", "ul", "ol", "aside"})


@lru_cache(maxsize=_REMEMBERED)
def is_named(classes: str | None, kind: str) -> bool:
    """Whether class names match the list `kind` of lexicon/names.toml."""
    return bool(classes and mentions("names", kind, classes))


def is_declared_furniture(tag: str, role: str | None) -> bool:
    """Whether HTML's own vocabulary, and not merely a class name, sets an element apart."""
    return tag in ("nav", "dialog", "footer", "aside") or bool(role and _BY_ROLE.get(role))


@lru_cache(maxsize=_REMEMBERED)
def use_of(tag: str, role: str | None, classes: str | None, name: str | None) -> Use:
    """`name` is the element's id, for a tag in `NAMED_BY_ID`."""
    if role in _BY_ROLE:
        return _BY_ROLE[role]
    if tag in ("html", "body", "main", "pre", "table", "tr", "td", "th"):
        return Use.NONE
    names = (classes or "").split()
    if name and "section" not in names:
        names.append(name)
    named = list(map(_use_in, names))
    if None in named:
        return Use.NONE
    return max((_BY_TAG.get(tag, Use.NONE), *filter(None, named)))


@lru_cache(maxsize=_REMEMBERED)
def _use_in(name: str) -> Use | None:
    """None for a name that marks content, whatever the element's other names say."""
    if mentions("names", "descriptive", name):
        return Use.NONE
    words = [word.lower() for word in _NAME_WORD.findall(name[:_MAX_NAME_LENGTH])]
    if not _CONTENT_WORDS.isdisjoint(words):
        return None
    words += map("".join, pairwise(words[:]))  # "most-read", "side-bar"
    return max((_BY_WORD.get(word, Use.NONE) for word in words), default=Use.NONE)
