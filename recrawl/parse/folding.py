"""One spelling for all the ways in which a word may be typed, for search and for watch rules."""

import re
import unicodedata

from recrawl.parse.words import plain

# The marks that a writer may leave out: Latin, Greek and Cyrillic accents, Hebrew points, and
# Arabic vowel marks and elongation. The vowel signs of Indic scripts and Thai are spelling.
_ACCENTS = (
    "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u0610-\u061a\u0640\u064b-\u065f\u0670"
)
# Letters that Unicode does not take apart, and the Persian forms of two Arabic ones.
_LETTERS = dict(zip("øłđðħıŧیک", "olddhitيك", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
_FOLDED_AWAY = re.compile(f"[{_ACCENTS}{''.join(_LETTERS)}]")


def fold(text: str) -> str:
    """The text without case, accents or width, and with plain quotation marks and hyphens.

    "Désirée", "DESIREE" and "Ｄｅｓｉｒｅｅ" all give "desiree". The length may change.
    """
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    bare = _FOLDED_AWAY.sub(lambda found: _LETTERS.get(found[0], ""), apart)
    return plain(unicodedata.normalize("NFC", bare))
