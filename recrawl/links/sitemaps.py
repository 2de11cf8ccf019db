"""Read the links of a sitemap: XML, an index, Google News or plain text."""

import re

from recrawl.links.entries import MAX_TEXT, address, entry_address, gather, plain_text, target_of
from recrawl.links.xmlrecords import SitemapEntry, read_entries
from recrawl.model.link import Link, Outlinks, Target
from recrawl.parse.charset import decode
from recrawl.parse.dates import parse_date
from recrawl.parse.inflate import inflate
from recrawl.parse.sniff import find_root

_CHANGEFREQS = frozenset(("always", "hourly", "daily", "weekly", "monthly", "yearly", "never"))
_LINE = re.compile(r"\S[^\r\n]*")
_MAX_LINE = 20_000


def read_sitemap(body: bytes, *, url: str, content_type: str = "") -> Outlinks:
    """The links of a sitemap, which may be a gzip file, as far as it can be read."""
    content, damage = inflate(body)
    text = decode(content, content_type)
    if find_root(text):
        links = (_entry(entry, url) for entry in read_entries(text))
    else:
        # Where the file is broken off, its last line may be half an address.
        whole = (line for line in _LINE.finditer(text) if not damage or line.end() < len(text))
        links = (_line(line[0][:_MAX_LINE], url) for line in whole)
    found, problem = gather(links, damage)
    return Outlinks("sitemap", found, problem=problem)


def _entry(entry: SitemapEntry, base: str) -> Link | None:
    field = entry.fields.get
    url = entry_address(field("loc") or field("", ""), base)
    if url is None:
        return None
    changefreq = field("changefreq", "").lower()
    return Link(
        url,
        Target.SITEMAP if entry.name == "sitemap" else target_of(url),
        text=plain_text(field("news/title", ""), MAX_TEXT),
        published_at=parse_date(field("news/publication_date", "")),
        modified_at=parse_date(field("lastmod", "")),
        changefreq=changefreq if changefreq in _CHANGEFREQS else None,
        priority=_priority(field("priority", "")),
    )


def _priority(text: str) -> float | None:
    try:
        priority = float(text.replace(",", "."))
    except ValueError:
        return None
    return priority if 0 <= priority <= 1 else None


def _line(line: str, base: str) -> Link | None:
    written = line.partition("\t")[0].strip().strip("\ufeff\"' ")
    url = address(written, base) if written.lower().startswith(("http://", "https://")) else None
    return Link(url, target_of(url)) if url else None
