"""A user's selectors and patterns, applied to a page."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from cssselect import GenericTranslator, HTMLTranslator, SelectorError
from lxml import etree
from lxml.html import HtmlElement

from recrawl.config.patterns import TooSlow, compile_regex
from recrawl.errors import UsageError
from recrawl.extraction import exslt
from recrawl.model.document import Rules, is_xpath
from recrawl.parse.words import tidy

_XPATH_FAULTS = (etree.XPathError, ValueError, TypeError, re.error)
_NAME = r"[^\W\d][\w.-]*"
_XPATH_TOKEN = re.compile(
    rf"""'[^']*'|"[^"]*"|(?P<function>{_NAME}(?::{_NAME})?)?\s*(?P<open>\()|\)"""
    rf"|(?P<name>\${_NAME}|{_NAME}:{_NAME})|{_NAME}"
)
_PREFIX = re.compile(rf"({_NAME}):(?!:)")
_NOT_FUNCTIONS = (None, "and", "or", "div", "mod")
_Prefixes = tuple[tuple[str, str], ...]  # (prefix, namespace)


@dataclass(frozen=True, slots=True)
class Applied:
    selected: tuple[HtmlElement, ...] = ()  # in page order, none inside another
    fields: tuple[tuple[str, str], ...] = ()
    broken: tuple[str, ...] = ()  # selectors that match nothing


def check_selector(selector: str) -> None:
    """Raise UsageError, with the cause, unless this is valid CSS or XPath."""
    sample = etree.fromstring("<html><body><p/></body></html>")
    with suppress(TooSlow):  # which the run says
        _matches(sample, selector)
    # XPath finds fault with a part only once a page leads it there, so each is tried alone.
    for part in _late_parts(selector.removeprefix("xpath:")) if is_xpath(selector) else ():
        try:
            with suppress(TooSlow):
                _compile(f"/*[{part}]")(sample)
        except _XPATH_FAULTS as error:
            raise UsageError(
                f"{selector!r} is not a valid XPath expression: {error} in {part}. "
                "XPath 1.0 is understood, with re:test(text, pattern) for regular expressions"
            ) from None


def _late_parts(expression: str) -> Iterator[str]:
    """The function calls, variables and prefixed names of an XPath expression."""
    starts: list[int | None] = []  # of each open bracket's call; None if it only groups
    for token in _XPATH_TOKEN.finditer(expression):
        if token["open"]:
            starts.append(None if token["function"] in _NOT_FUNCTIONS else token.start())
        elif token[0] == ")" and starts and (start := starts.pop()) is not None:
            yield expression[start : token.end()]
        elif token["name"]:
            yield token[0]


def apply_rules(root: HtmlElement, rules: Rules) -> Applied:
    """Read the fields, remove what is dropped from `root`, and find what is selected."""
    selectors = (*rules.select, *rules.drop, *(selector for _, selector in rules.fields))
    found: dict[str, list[object]] = {}
    for selector in selectors:
        with suppress(TooSlow):  # it is then left out, as if the user had not given it
            found[selector] = _matches(root, selector)
    select = rules.select if found.keys() >= set(rules.select) else ()
    fields = tuple(
        (name, "\n".join(filter(None, map(_text, found[selector]))))
        for name, selector in rules.fields
        if found.get(selector)
    )
    selected = _elements(root, [match for selector in select for match in found[selector]])
    for selector in rules.drop:
        for match in found.get(selector, ()):
            if isinstance(match, HtmlElement):
                match.clear(keep_tail=True)
            elif (parent := owner_of(match)) is not None:
                setattr(parent, "tail" if getattr(match, "is_tail", False) else "text", None)
    return Applied(selected, fields, tuple(name for name, matches in found.items() if not matches))


def without_ignored(text: str, patterns: tuple[str, ...]) -> str:
    for pattern in patterns:
        with suppress(TooSlow):  # it then hides nothing
            text = compile_regex(pattern).sub("", text)
    return text


def xml_matches(root: etree._Element, selector: str, prefixes: Mapping[str, str]) -> list[object]:
    """What a selector finds in XML, whose names keep their case and may have these prefixes."""
    return _matches(root, selector, tuple(prefixes.items()))


@lru_cache(maxsize=256)
def _compile(selector: str, xml_prefixes: _Prefixes | None = None) -> etree.XPath:
    """A prefix that the document does not declare matches nothing."""
    css = HTMLTranslator() if xml_prefixes is None else GenericTranslator()
    path = selector.removeprefix("xpath:") if is_xpath(selector) else css.css_to_xpath(selector)
    unknown = {prefix: "urn:undeclared" for prefix in _PREFIX.findall(path) if prefix != "xml"}
    namespaces = unknown | dict(xml_prefixes or ()) | {"re": exslt.NAMESPACE}
    return etree.XPath(path, namespaces=namespaces, extensions=exslt.FUNCTIONS, regexp=False)


def _matches(
    root: etree._Element, selector: str, xml_prefixes: _Prefixes | None = None
) -> list[object]:
    try:
        result = _compile(selector, xml_prefixes)(root)
    except SelectorError as error:
        raise UsageError(
            f"{selector!r} is not a valid CSS selector: {error}. XPath starts with /, ( or xpath:"
        ) from None
    except _XPATH_FAULTS as error:
        raise UsageError(f"{selector!r} is not a valid XPath expression: {error}") from None
    if isinstance(result, list):
        return list(result)
    if isinstance(result, float):
        return [f"{result:.15g}"]
    return [] if result == "" else [result]


def owner_of(match: object) -> HtmlElement | None:
    """The element in which an XPath found a piece of text."""
    is_text = getattr(match, "is_text", False) or getattr(match, "is_tail", False)
    return match.getparent() if is_text else None  # type: ignore[attr-defined]


def _elements(root: HtmlElement, matches: list[object]) -> tuple[HtmlElement, ...]:
    """The outermost matched elements. Matched text and attributes each become a paragraph."""
    elements = {match for match in matches if isinstance(match, HtmlElement)}
    outermost = [
        element
        for element in (root.iter() if elements else ())
        if element in elements and elements.isdisjoint(element.iterancestors())
    ]
    for match in matches:
        if not isinstance(match, HtmlElement) or match.tag in ("meta", "title", "script"):
            outermost.append(paragraph := root.makeelement("p"))
            paragraph.text = re.sub("[\ufffe\uffff]", "", _text(match))
    return tuple(e for e in outermost if e.tag not in ("meta", "title", "script"))


def _text(match: object) -> str:
    if isinstance(match, HtmlElement):
        return tidy(match.text_content()) or tidy(match.get("content") or match.get("value") or "")
    return tidy(str(match))
