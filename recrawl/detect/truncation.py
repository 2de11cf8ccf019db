"""Markup that was cut off where HTTP cannot show it: with no length, or by a proxy."""

import re

_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[?!a-z]", re.IGNORECASE)
_CLOSING = re.compile(rb"</(?:html|body|rss|feed|rdf:rdf|urlset|sitemapindex)\s*>", re.IGNORECASE)


def is_cut_short(body: bytes, previous: bytes | None, *, framed: bool) -> bool:
    """`framed` says that a length, chunks or compression vouched for the end of the body.

    HTML may leave its closing tags out, so their absence alone proves nothing: it takes two signs.
    """
    if not _MARKUP.match(body) or _is_closed(body):
        return False
    ends_in_text = not body.rstrip().endswith(b">")
    used_to_close = previous is not None and _is_closed(previous)
    return ends_in_text + used_to_close + (not framed) >= 2


def _is_closed(body: bytes) -> bool:
    return bool(_CLOSING.search(body, max(0, len(body) - 512)) or _CLOSING.search(body))
