"""What the readers of pages, sitemaps and feeds share in making a list of links."""

import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from html import unescape

from recrawl.model.link import Link, Target
from recrawl.urls import has_credentials, normalise, path_of

MAX_ENTRIES = 50_000  # the limit of the sitemap protocol
MAX_TEXT = 300  # characters of a link's text
MAX_SUMMARY = 600

TOO_MANY_ENTRIES = f"it has more than {MAX_ENTRIES:,} entries"
CUT_SHORT = "its XML is cut short"

_MEDIA = frozenset(
    """apng avif bmp gif heic ico jfif jpe jpeg jpg jxl png psd svg svgz tif tiff webp
    aac aif aiff flac m4a m4b mid midi mp3 oga ogg opus wav wma
    3gp avi flv m3u8 m4v mkv mov mp4 mpd mpeg mpg ogv swf webm wmv
    7z apk bz2 cab deb dmg exe gz iso jar msi rar rpm tar tbz2 tgz torrent whl xz zip zst
    doc docx epub mobi odp ods odt ppt pptx xls xlsx css eot otf ttf wasm woff woff2""".split()  # noqa: SIM905
)
_SITEMAP_NAME = re.compile(r"sitemap.*\.xml(?:\.gz)?$|sitemap[^/]*\.gz$")
_NOT_TEXT = re.compile(r"<(script|style)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL | re.I)
_INLINE_TAG = re.compile(r"</?(?:[abiu]|em|strong|span|code|su[bp])(?:\s[^<>]*)?>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-z][\w:]*(?:[\s/][^<>]*(?:>|\Z)|>)", re.IGNORECASE)
_HUGE_NUMBER = re.compile(r"&#[0-9]{9,};?")  # `unescape` raises on thousands of digits
_NEXT_ELEMENT = re.compile(r"<[\w/].*", re.DOTALL)


class StoppedEarly(Exception):
    """The rest of a file cannot be read. What came before it is good."""


def address(text: str, base: str) -> str | None:
    """The normalised address of a link, unless it is no address or holds a password."""
    url = normalise(text, base)
    return None if url is None or has_credentials(url) else url


def entry_address(text: str, base: str) -> str | None:
    """`address`, forgiving the slips of programs that write sitemaps and feeds."""
    text = _NEXT_ELEMENT.sub("", text)  # swallowed for want of an end tag
    text = text.strip().strip("\ufeff\u200b").replace("&amp;", "&").replace("&#038;", "&")
    if not text:
        return None
    if not text.startswith(("http://", "https://", "/")):
        own_host = base.partition("://")[2].partition("/")[0].removeprefix("www.")
        if text.startswith("www.") or text.partition("/")[0] == own_host:
            text = f"//{text}"
    return address(text, base)


def target_of(url: str) -> Target:
    """What an address says it leads to."""
    path = path_of(url).partition("?")[0].lower()
    extension = path.rpartition(".")[2]
    if extension in ("xml", "gz") and _SITEMAP_NAME.search(path):
        return Target.SITEMAP
    if extension in ("rss", "atom"):
        return Target.FEED
    # On a wiki, File:Harbour.jpg is the page about the picture.
    is_media = extension in _MEDIA and ":" not in path.rpartition("/")[2]
    return Target.MEDIA if is_media else Target.PAGE


def one_line(text: str, limit: int = sys.maxsize) -> str:
    """Text with its spaces collapsed, and cut between words if it is longer than `limit`."""
    line = " ".join(text.split())
    if len(line) <= limit:
        return line
    space = line.rfind(" ", limit // 2, limit)
    return line[: space if space > 0 else limit - 1] + "…"


def plain_text(markup: str, limit: int = sys.maxsize) -> str:
    """One line of text without its HTML. Feeds do not reliably say which texts have any."""
    if "<" in markup:
        markup = _TAG.sub(" ", _INLINE_TAG.sub("", _NOT_TEXT.sub(" ", markup)))
    return one_line(unescape(_HUGE_NUMBER.sub("", markup)), limit)


def gather(
    links: Iterable[Link | None], problem: str | None = None
) -> tuple[tuple[Link, ...], str | None]:
    """The links without repeats, and why reading stopped early, if it did.

    None stands for an entry with no usable address, which counts towards the limit all the same.
    `problem` is damage that is already known, and is named before any that follows from it.
    """
    found: dict[str, Link] = {}
    try:
        for count, link in enumerate(links):
            if count == MAX_ENTRIES:
                raise StoppedEarly(TOO_MANY_ENTRIES)
            if link is not None:
                found[link.url] = _merged(found[link.url], link) if link.url in found else link
    except StoppedEarly as stop:
        problem = problem or str(stop)
    return tuple(found.values()), problem and f"{problem}; links kept: {len(found):,}"


def _merged(first: Link, again: Link) -> Link:
    """One link for an address that is given twice, with the best of each."""
    if first == again:
        return first
    return replace(
        first,
        target=again.target if first.target is Target.PAGE else first.target,
        text=max(first.text, again.text, key=len),
        summary=first.summary or again.summary,
        nofollow=first.nofollow and again.nofollow,
        published_at=first.published_at or again.published_at,
        modified_at=max(first.modified_at or 0, again.modified_at or 0) or None,
    )
