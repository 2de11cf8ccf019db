"""Which of a page's links are new since its last reading, so that only those travel on."""

import json

import xxhash
import zstandard

from recrawl.model.link import Link, Outlinks
from recrawl.model.work import LinkChanges

# Links that have left a page are remembered, or a rotating rail would be news at every visit.
_MAX_DEPARTED = 2000
_DEPARTED = ""
_LINEUP = ""  # the key of its stamp, among those of the addresses


def link_changes(
    outlinks: Outlinks, memory: bytes | None, *, reread: bool, same_content: bool = False
) -> LinkChanges:
    """Compare the links of a body with `memory`, the stored links of its last reading."""
    before: dict[str, str] = json.loads(zstandard.decompress(memory)) if memory else {}
    last_lineup = before.pop(_LINEUP, None)
    lineup = None if outlinks.lineup is None else _hash(repr(outlinks.lineup))
    now = {link.url: _stamp(link) for link in outlinks.links}
    absent = [url for url in before if url not in now]
    known = [link for link in outlinks.links if link.url in before]
    added = [link for link in outlinks.links if link.url not in before]
    if same_content:  # then a link that keeps its words and its path has only a new token
        left = {(url.partition("?")[0], before[url]) for url in absent}
        added = [
            link
            for link in added
            if not link.text or (link.url.partition("?")[0], now[link.url]) not in left
        ]
    published = [at for link in outlinks.links if (at := link.published_at or link.modified_at)]
    remembered = now | dict.fromkeys(absent[:_MAX_DEPARTED], _DEPARTED)
    remembered |= {_LINEUP: lineup} if lineup else {}
    return LinkChanges(
        format=outlinks.format,
        memory=zstandard.compress(json.dumps(remembered).encode()),
        total=len(now),
        added=tuple(added),
        repeated=tuple(link for link in known if reread or before[link.url] == _DEPARTED),
        updated=tuple(link for link in known if before[link.url] not in (now[link.url], _DEPARTED)),
        dropped=tuple(url for url in absent if before[url] != _DEPARTED),
        dated=sum(link.modified_at is not None for link in outlinks.links),
        span_s=max(published) - min(published) if len(published) > 1 else None,
        lineup=outlinks.lineup if lineup != last_lineup else None,
        older=outlinks.older,
        problem=outlinks.problem,
    )


def _stamp(link: Link) -> str:
    return _hash(f"{link.text}\n{link.summary}\n{link.modified_at}")


def _hash(text: str) -> str:
    return xxhash.xxh32_hexdigest(text.encode("utf-8", "replace"))
