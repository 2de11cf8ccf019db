"""Tell from the bytes of two pages, with no tree, that they differ only in what is never read.

That is comments, scripts, styles, runs of spaces, and attributes such as nonces. What may differ
is listed, so any markup that is not understood here counts as a difference.
"""

import re
from itertools import filterfalse

from rapidfuzz.distance import Prefix

_WINDOW = 16_384  # bytes compared at a time
_MAX_DIFFERENCES = 300  # with more, to parse the page is quicker

_ATTRIBUTES = rb"""[^>=]*+(?:=\s*+(?:"[^"]*+"|'[^']*+'|(?!["'])[^\s>]*+)[^>=]*+)*+"""
# The elements whose content is not markup. Each is one token, from its start tag to its end tag.
_RAW = b"script style title textarea xmp iframe noembed noframes".split()
# After "<!--", a second "<script" makes the first run on past its end tag, so that is no token.
_RAW_ELEMENT = (
    rb"""TAG(?=[\s>])%b(?<!/)> [^<]*+(?:<(?!/TAG|!--)[^<]*+)*+
    (?:<!--[^<]*+(?:<(?!/?TAG)[^<]*+)*+)? </TAG\s*+>"""
    % _ATTRIBUTES
)
_KINDS_OF_MARKUP = (
    rb"(?!(?i:%b|plaintext)[\s>/])/?[a-zA-Z]%b>" % (b"|".join(_RAW), _ATTRIBUTES),
    rb"(?ix:%b)" % b"|".join(_RAW_ELEMENT.replace(b"TAG", tag) for tag in _RAW),
    rb"(?i:script|style|iframe)\b%b(?<=/)>" % _ATTRIBUTES,  # libxml2 takes these for empty
    rb"!--(?:-?>|(?s:.*?)--!?>)",
    rb"(?:!(?!--)|\?)[^>]*+>",  # a declaration
    rb"(?=[^a-zA-Z/!?])",  # a bare "<"
)
# Every kind of token needs its end, so that none is matched in part at the end of a window.
_ANY = rb"[^<]++(?=<)|<(?:%b)" % b"|".join(_KINDS_OF_MARKUP)
_TOKEN = re.compile(_ANY + rb"|[^<]*+\Z")
_TOKENS = re.compile(rb"(?:%b)*+" % _ANY)

_UNREAD = re.compile(
    rb"""<(?:!--|style[\s>]|script(?![^<]*ld\+json)[\s>]
      | link\s(?!.*(?:canonical|next|sitemap|feed|rss|atom|rdf))
      | meta\s+name=["']?[\w:.-]*(?:csrf|nonce|token|request|trace|baggage|build|generator))""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_START_TAG = re.compile(rb"(<[a-zA-Z][^\s/>]*+)(%b)>" % _ATTRIBUTES)
_ATTRIBUTE = re.compile(rb"""[^\s=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))?""")
_UNREAD_ATTRIBUTE = re.compile(
    rb"""(?:class(?!.*(?:line-through|strike)) | style(?!.*(?:none|hidden|line-through))
      | id | for | nonce | value | action | on[a-z]+ | aria-(?!label\b)[\w-]+
      | data-(?!lazy|src|original|url|cfemail|frame)[\w-]+)\s*=""",
    re.VERBOSE | re.DOTALL,
)
_SPACES = re.compile(rb"\s+")


def differ_only_unread(old: bytes, new: bytes) -> bool:
    """Whether both pages surely have the same text, links, pictures and declarations."""
    at_old = at_new = differences = 0
    while (at_old < len(old) or at_new < len(new)) and differences <= _MAX_DIFFERENCES:
        same = Prefix.similarity(old[at_old : at_old + _WINDOW], new[at_new : at_new + _WINDOW])
        whole = _TOKENS.match(old, at_old, at_old + same)
        step = whole.end() - at_old if whole else 0
        before, after = _TOKEN.match(old, at_old + step), _TOKEN.match(new, at_new + step)
        if not (before and after):
            return False
        at_old, at_new = before.end(), after.end()
        if before[0] == after[0]:
            continue
        differences += 1
        was, is_now = _as_read(before[0]), _as_read(after[0])
        if was == is_now:
            continue
        if was is None:
            at_new = after.start()
        elif is_now is None:
            at_old = before.start()
        else:
            return False
    return differences <= _MAX_DIFFERENCES


def _as_read(token: bytes) -> list[bytes] | None:
    """The parts of a token that are read; None if it may as well not be there."""
    if not token.startswith(b"<"):
        return [_SPACES.sub(b" ", token)]
    if _UNREAD.match(token):
        return None
    if not (tag := _START_TAG.match(token)):
        return [token]
    read = filterfalse(_UNREAD_ATTRIBUTE.match, _ATTRIBUTE.findall(tag[2]))
    return [tag[1], *read, token[tag.end() :]]
