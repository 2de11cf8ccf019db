"""XPath's `re:test`, `re:match` and `re:replace`, as in lxml but with a time limit."""

from lxml import etree

from recrawl.config.patterns import Pattern, compile_regex

NAMESPACE = "http://exslt.org/regular-expressions"


def _test(_context: object, text: object, pattern: object, flags: object = "") -> bool:
    return _compiled(pattern, flags).search(_string(text)) is not None


def _match(_context: object, text: object, pattern: object, flags: object = "") -> list[object]:
    """With the flag g, every match; otherwise the first match, and then its groups."""
    compiled, text = _compiled(pattern, flags), _string(text)
    if "g" in _string(flags):
        found = ["".join(match.groups("")) or match[0] for match in compiled.matches(text)]
    else:
        found = [first[0], *first.groups("")] if (first := compiled.search(text)) else []
    root = etree.Element("matches")
    for each in found:
        etree.SubElement(root, "match").text = each
    return list(root)


def _replace(_context: object, text: object, pattern: object, flags: object, new: object) -> str:
    count = 0 if "g" in _string(flags) else 1
    return _compiled(pattern, flags).sub(_string(new), _string(text), count)


def _compiled(pattern: object, flags: object) -> Pattern:
    typed = _string(pattern)
    return compile_regex("(?i)" * ("i" in _string(flags)) + typed, typed)


def _string(value: object) -> str:
    """An argument as text. A set of nodes stands for its first."""
    if isinstance(value, list):
        value = value[0] if value else ""
    return str(value.xpath("string()") if isinstance(value, etree._Element) else value)


FUNCTIONS = {
    (NAMESPACE, "test"): _test,
    (NAMESPACE, "match"): _match,
    (NAMESPACE, "replace"): _replace,
}
