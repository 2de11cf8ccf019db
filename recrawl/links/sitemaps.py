"""Sitemaps: XML, indexes, Google News and plain text, each perhaps in gzip."""

from collections.abc import Iterable, Iterator

from recrawl.links.entries import MAX_TEXT, address, entry_address, gather, plain_text, target_of
from recrawl.links.xmlrecords import Record, read_records
from recrawl.model.link import Link, Outlinks, Target
from recrawl.parse.dates import parse_date
from recrawl.parse.inflate import text_of
from recrawl.parse.sniff import is_markup

_CHANGEFREQS = frozenset(("always", "hourly", "daily", "weekly", "monthly", "yearly", "never"))
_MAX_LINE = 20_000


def read_sitemap(body: bytes, *, url: str, content_type: str = "") -> Outlinks:
    text = text_of(body, content_type)
    if is_markup(body):
        links = (_entry(record, url) for record in read_records(text, ("url", "sitemap")))
    else:
        links = (_line(line, url) for line in _lines(text))
    found, problem = gather(links)
    return Outlinks("sitemap", found, problem=problem)


def _entry(record: Record, base: str) -> Link | None:
    # Pictures and videos have a `loc` too, with their own prefix and normally an element deeper.
    own = (loc.text for loc in record.children("loc") if loc.prefix not in ("image", "video"))
    url = entry_address(next(own, record.root.text), base)
    if url is None:
        return None
    changefreq = record.text("changefreq").lower()
    return Link(
        url,
        Target.SITEMAP if record.root.name == "sitemap" else target_of(url),
        text=plain_text(record.text_in("news", "title"), MAX_TEXT),
        published_at=parse_date(record.text_in("news", "publication_date")),
        modified_at=parse_date(record.text("lastmod")),
        changefreq=changefreq if changefreq in _CHANGEFREQS else None,
        priority=_priority(record.text("priority")),
    )


def _priority(text: str) -> float | None:
    try:
        priority = float(text.replace(",", "."))
    except ValueError:
        return None
    return priority if 0 <= priority <= 1 else None


def _lines(text: Iterable[str]) -> Iterator[str]:
    """Each line that is not blank. The last is given only if the text really ends there."""
    unfinished = ""
    for piece in text:
        *lines, unfinished = (unfinished[:_MAX_LINE] + piece).replace("\r", "\n").split("\n")
        yield from filter(None, map(str.strip, filter(None, lines)))
    if unfinished.strip():
        yield unfinished.strip()


def _line(line: str, base: str) -> Link | None:
    written = line.partition("\t")[0].strip("\ufeff\"' ")
    url = address(written, base) if written.lower().startswith(("http://", "https://")) else None
    return Link(url, target_of(url)) if url else None
