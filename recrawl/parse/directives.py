"""What a page asks of crawlers, in a robots meta tag or an X-Robots-Tag header."""

import re

PRODUCT_TOKEN = "recrawl"

_TOKEN = re.compile(
    r"(?P<name>max-[\w-]+|unavailable_after)\s*+[:=]?\s*+(?P<value>[^\s,;]*)"
    r"|(?P<agent>[a-z*][\w./-]*+)\s*:|(?P<word>[^\s,;:]+)"
)
_ALL_OF = {"none": ("noindex", "nofollow")}


def read_directives(value: str) -> frozenset[str]:
    """The directives of one tag or header that are meant for recrawl, in lower case.

    One with a value is given as `max-snippet:20`. A crawler's name and a colon address all that
    follows to that crawler.
    """
    found, ours = set[str](), True
    for token in _TOKEN.finditer(value.lower()):
        if token["agent"]:
            ours = token["agent"] in (PRODUCT_TOKEN, "*")
        elif ours and token["name"]:
            found.add(f"{token['name']}:{token['value']}")
        elif ours:
            found.update(_ALL_OF.get(token["word"], (token["word"],)))
    return frozenset(found)
