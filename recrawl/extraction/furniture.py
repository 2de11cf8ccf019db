"""What an element's tag, role and class names say that it is for.

Class names are English on sites in every language. They are hints: `story.py` overrules any that
would cover the story itself.
"""

import re
from enum import IntEnum
from functools import lru_cache


class Purpose(IntEnum):
    NONE = 0
    STAMP = 1  # a byline, date or counter
    MARGIN = 2  # beside the content, unless it stands in the middle of it
    TEASER = 3  # for another page: furniture around an article, but the items of a listing
    RAIL = 4  # the same, even where it shows no link
    CHROME = 5  # navigation, adverts, readers' comments, dialogs


_BY_TAG = {
    "nav": Purpose.CHROME,
    "dialog": Purpose.CHROME,
    "amp-ad": Purpose.CHROME,
    "aside": Purpose.MARGIN,
    "footer": Purpose.MARGIN,
    "form": Purpose.MARGIN,
    "button": Purpose.MARGIN,
}
_BY_ROLE = {
    **dict.fromkeys(("navigation", "banner", "contentinfo", "search"), Purpose.CHROME),
    **dict.fromkeys(("menu", "menubar", "dialog", "alertdialog", "timer"), Purpose.CHROME),
    "complementary": Purpose.MARGIN,
    **dict.fromkeys(("main", "note", "doc-footnote", "doc-endnotes"), Purpose.NONE),
}
_BY_WORD = {
    word: purpose
    for purpose, words in {
        Purpose.CHROME: """ad ads adslot adunit adbox advert adverts advertisement advertising
            adsbygoogle dfp sponsor sponsored outbrain taboola nav navbar navigation menu submenu
            breadcrumb breadcrumbs pagination pager share sharing sharebar sharedaddy comments
            commentlist comment disqus modal popup copyright skip skiplink""",
        Purpose.RAIL: """related relatedposts recommended recommendations recirc recirculation
            trending popular mostread newsletter tags""",
        Purpose.TEASER: "teaser teasers promo promos readmore",
        Purpose.MARGIN: """sidebar rail aside footer masthead cookie consent social toolbar
            dropdown paywall subscribe subscription signup""",
        Purpose.STAMP: """byline dateline timestamp date time meta metadata stats counter count
            views likes votes published updated posted author""",
    }.items()
    for word in words.split()
}
_CONTENT_WORDS = frozenset({"correction", "corrections", "footnote", "footnotes"})
# `has-sidebar` describes the layout, and `tag-advertising` the story's subject.
_DESCRIPTIVE = re.compile(r"(?:^|[-_])(?:has|with|no|is|without)[-_]|^(?:tag|category)-|[:\[]")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+(?![a-z]*\d[a-zA-Z])|[A-Z]+(?![a-z\d])|\w+?(?=_|\b)")
# The id of a heading or section is usually made from its words.
NAMED_BY_ID = frozenset({"div", "ul", "ol", "aside"})
_LIVE_VALUE = re.compile(
    r"time-?ago|relative-?(?:time|date)|(?:comment|view|share|like|vote|reaction)s?[-_]*count",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def names_a_live_value(classes: str | None) -> bool:
    return bool(classes and _LIVE_VALUE.search(classes))


@lru_cache(maxsize=16384)
def purpose_of(tag: str, role: str | None, classes: str | None, name: str | None) -> Purpose:
    """`name` is the element's id, for a tag in `NAMED_BY_ID`."""
    if role in _BY_ROLE:
        return _BY_ROLE[role]
    if tag in ("html", "body", "main", "pre", "table", "tr", "td", "th"):
        return Purpose.NONE
    names = (classes or "").split()
    if name and "section" not in names:
        names.append(name)
    named = list(map(_purpose_in, names))
    if None in named:
        return Purpose.NONE
    return max((_BY_TAG.get(tag, Purpose.NONE), *filter(None, named)))


@lru_cache(maxsize=16384)
def _purpose_in(name: str) -> Purpose | None:
    """None for a name that marks content, whatever the element's other names say."""
    words = [] if _DESCRIPTIVE.search(name) else _NAME_WORD.findall(name[:100])
    purpose = Purpose.NONE
    for word in map(str.lower, words):
        if word in _CONTENT_WORDS:
            return None
        purpose = max(purpose, _BY_WORD.get(word, purpose))
    return purpose
