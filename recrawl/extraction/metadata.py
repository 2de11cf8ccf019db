"""What a page declares about itself, in meta tags, links and JSON-LD."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lxml.html import HtmlElement

from recrawl.parse.dates import parse_date
from recrawl.parse.directives import read_directives
from recrawl.parse.words import tidy
from recrawl.urls import normalise

_ARTICLE_TYPE = re.compile(r"Article|Posting|Report")
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,8})*", re.IGNORECASE)
_PUBLISHED = (
    *("article:published_time", "datepublished", "og:published_time", "dcterms.created"),
    *("dc.date.issued", "citation_publication_date", "pubdate", "publish-date"),
)
_DATED = ("dc.date", "date")  # of publication on some sites, and of the last change on others
_MODIFIED = (
    *("article:modified_time", "datemodified", "og:updated_time", "dcterms.modified"),
    "last-modified",
)
_AUTHOR = ("author", "article:author", "dc.creator", "citation_author")


@dataclass(frozen=True, slots=True)
class Metadata:
    titles: tuple[str, ...] = ()  # the cleanest first; any of them may carry the site's name
    site_name: str = ""
    is_article: bool = False
    is_live_blog: bool = False
    description: str = ""
    section: str = ""
    picture: str = ""  # the address of the lead picture, as the page spells it
    declared_date: str = ""  # of publication, as the page spells it, if it calls it that
    declared_words: int = 0  # how long the story says that it is
    declared_headline: str = ""
    declared_body: str = ""  # the story as JSON-LD gives it, perhaps in HTML
    is_locked: bool = False  # declared as not free to read
    published_at: float | None = None
    modified_at: float | None = None
    author: str | None = None
    language: str | None = None
    canonical_url: str | None = None
    directives: frozenset[str] = frozenset()

    @property
    def is_dated_article(self) -> bool:
        """Many sites call every page an article, but give a date only to real ones."""
        return self.is_article and self.published_at is not None


def read_metadata(head: "Head", url: str) -> Metadata:
    tags = head.tags
    story = next((item for item in _linked_data(head.scripts) if _is_article(item)), {})
    titles = (tags.get("og:title"), _text(story.get("headline")), head.title)
    language = _LANGUAGE.match(
        (head.language or tags.get("content-language") or tags.get("og:locale") or "").replace(
            "_", "-"
        )
        or _text(story.get("inLanguage"))
    )
    authors = (_names(story.get("author")), *(tags.get(name, "") for name in _AUTHOR))
    published = [_text(story.get("datePublished")), *(tags.get(name, "") for name in _PUBLISHED)]
    return Metadata(
        titles=tuple(dict.fromkeys(title for title in titles if title)),
        site_name=tags.get("og:site_name") or _names(story.get("publisher")),
        is_article=bool(story) or tags.get("og:type", "").lower() == "article",
        is_live_blog="LiveBlog" in str(story.get("@type")),
        description=tags.get("og:description")
        or tags.get("description")
        or _text(story.get("description")),
        section=tags.get("article:section") or _names(_as_list(story.get("articleSection"))[:1]),
        picture=tags.get("og:image")
        or _address(story.get("image"))
        or tags.get("twitter:image", ""),
        declared_date=next((text for text in published if _date(text)), ""),
        declared_words=_count(story.get("wordCount")),
        declared_headline=_text(story.get("headline")),
        declared_body=body if isinstance(body := story.get("articleBody"), str) else "",
        is_locked=str(story.get("isAccessibleForFree")).lower() == "false"
        or tags.get("article:content_tier") == "locked",
        published_at=_date(*published, *map(tags.get, _DATED), head.time),
        modified_at=_date(story.get("dateModified"), *map(tags.get, _MODIFIED)),
        author=next((name for name in authors if name and "://" not in name), None),
        language=language[0] if language else None,
        canonical_url=normalise(head.canonical, url) if head.canonical else None,
        directives=read_directives(tags.get("robots", "")),
    )


@dataclass(frozen=True, slots=True)
class Head:
    """The raw declarations, set aside cheaply before the tree loses its unseen elements."""

    title: str
    tags: dict[str, str]
    scripts: tuple[str, ...]  # JSON-LD
    canonical: str
    language: str
    time: str  # of the article's first <time> element


def read_head(root: HtmlElement) -> Head:
    tags: dict[str, str] = {}
    for meta in root.iter("meta"):
        get = meta.get
        name = (
            get("property") or get("name") or get("itemprop") or get("http-equiv") or ""
        ).lower()
        value = tidy(get("content", ""))
        if name in ("robots", "recrawl"):
            tags["robots"] = f"{tags.get('robots', '')},{value.lower()}"
        elif value:
            tags.setdefault(name, value)
    titles = (title.text for title in root.iter("title") if title.getparent().tag != "svg")
    links = (link for link in root.iter("link") if link.get("rel", "").lower() == "canonical")
    times = (time for article in root.iter("article") for time in article.iter("time"))
    return Head(
        title=tidy(next(titles, None) or ""),
        tags=tags,
        scripts=tuple(s.text or "" for s in root.iter("script") if "ld+json" in s.get("type", "")),
        canonical=next((link.get("href", "") for link in links), "").strip(),
        language=(root.get("lang") or root.get("xml:lang") or "").strip(),
        time=next((time.get("datetime", "") for time in times), ""),
    )


def _linked_data(scripts: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    for script in scripts:
        try:
            data = json.loads(script, strict=False)
        except (ValueError, RecursionError):
            continue
        for item in _as_list(data):
            if isinstance(item, dict):
                members = (item, *_as_list(item.get("@graph")), item.get("mainEntity"))
                yield from (member for member in members if isinstance(member, dict))


def _is_article(item: dict[str, Any]) -> bool:
    return any(_ARTICLE_TYPE.search(_text(kind)) for kind in _as_list(item.get("@type")))


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: object) -> str:
    return tidy(html.unescape(value)) if isinstance(value, str) else ""


def _count(value: object) -> int:
    return int(str(value)) if re.fullmatch(r"[0-9]{1,7}", str(value)) else 0


def _names(value: object) -> str:
    names = (_text(one.get("name") if isinstance(one, dict) else one) for one in _as_list(value))
    return ", ".join(dict.fromkeys(filter(None, names)))


def _address(value: object) -> str:
    """The first address in JSON-LD's `image`, which may be a list, and of texts or of objects."""
    addresses = (_text(one.get("url") if isinstance(one, dict) else one) for one in _as_list(value))
    return next(filter(None, addresses), "")


def _date(*candidates: object) -> float | None:
    dates = (parse_date(text) for text in candidates if text and isinstance(text, str))
    return next((date for date in dates if date is not None), None)
