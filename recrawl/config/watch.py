"""The `[[watch]]` and `[[deliver]]` tables of a schedule. docs/digest.md explains them."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import time
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from recrawl.config.patterns import check_narrow, compile_pattern, first_match
from recrawl.config.units import AnyCase, DetailNames, Phrases, Strings
from recrawl.errors import UsageError
from recrawl.model.document import Rules, is_xpath
from recrawl.model.records import Event

DigestFormat = Literal["text", "markdown", "json", "atom", "html"]

PROBE = "watch: "  # begins the name of a field that exists only for a watch rule
# Those of `events`, and an edit that rewrites a headline.
KINDS = ("new", "headline", *(event.value for event in Event))

_SUFFIXES: dict[str, DigestFormat] = {
    **{".txt": "text", ".md": "markdown", ".json": "json", ".html": "html", ".htm": "html"},
    **{".atom": "atom", ".xml": "atom"},
}
_PASSWORD = re.compile(
    r"://[^/@?]*:(?!\$\{\w+\}@|(?:\d+|\$\{\w+\})\?\w+=)[^/@]+@|[?&](?:pass|token|key)\w*=(?!\$\{)"
)


def format_for(file: Path) -> DigestFormat:
    return _SUFFIXES.get(file.suffix.lower(), "text")


class Watch(BaseModel):
    """Words, patterns, elements or details whose coming or going leads the digest."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    label: str | None = Field(None, alias="name", min_length=1)
    words: Phrases = ()
    regex: Phrases = ()
    select: str | None = None
    details: DetailNames = ()  # the rule then looks at these sorts of detail alone
    on: Annotated[Literal["appears", "disappears", "both"], AnyCase] = "both"
    match: Strings = ()
    sites: Strings = ()

    @property
    def name(self) -> str:
        terms = (*self.words, *self.regex) or self.details
        return self.label or ", ".join(terms) or str(self.select)

    def covers(self, site: str, url: str) -> bool:
        in_site = not self.sites or site in self.sites
        return in_site and (
            not self.match or first_match(self.match, url, if_slow=True) is not None
        )

    @model_validator(mode="after")
    def _watches_something(self) -> Self:
        if not (self.words or self.regex or self.select or self.details):
            raise UsageError(
                "say what to watch for: words = [\"...\"], regex = '...', select or details"
            )
        if self.select and self.details:
            raise UsageError("select and details each say where to look: keep one of them")
        if not all(word.strip("* \t") for word in self.words):
            raise UsageError("words: an empty one would match everything")
        for expression in self.regex:
            check_narrow(expression, "regex: ")
        for pattern in self.match:
            compile_pattern(pattern)
        if self.select is not None:
            _probe(self.select)
        return self


def with_probes(rules: Rules, watches: Iterable[Watch], site: str, url: str) -> Rules:
    """`rules` plus a field for each watched element, so that its coming or going is a version.

    A watched badge or button often stands outside the content, where nothing else would notice.
    """
    selectors = [watch.select for watch in watches if watch.select and watch.covers(site, url)]
    probes = tuple((PROBE + selector, _probe(selector)) for selector in dict.fromkeys(selectors))
    return replace(rules, fields=rules.fields + probes) if probes else rules


def _probe(selector: str) -> str:
    """An XPath with a value on every page: a field that matches nothing counts as broken."""
    from cssselect import HTMLTranslator, SelectorError
    from lxml import etree

    try:
        css = HTMLTranslator().css_to_xpath
        path = selector.removeprefix("xpath:") if is_xpath(selector) else css(selector)
        etree.XPath(path)(etree.fromstring("<html/>"))
    except (SelectorError, etree.XPathError, ValueError) as error:
        raise UsageError(f'select: "{selector}" is neither CSS nor XPath: {error}') from None
    return f"xpath:concat(boolean({path}), ' ', normalize-space({path}))"


def _times(value: object) -> tuple[time, ...]:
    times = []
    for each in value if isinstance(value, list | tuple) else [value]:
        clock = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::00)?", str(each).strip())
        if not clock:
            raise UsageError(f'"{each}" is not a time of day: write it like "07:00"')
        times.append(time(int(clock[1]), int(clock[2])))
    return tuple(times)


def _kinds(given: tuple[str, ...]) -> tuple[str, ...]:
    names = [name.strip().lower() for name in given]
    for name in (name for name in names if name not in KINDS):
        likely = get_close_matches(name, KINDS, n=1)
        advice = f'did you mean "{likely[0]}"? The kinds are' if likely else "use"
        raise UsageError(f'"{name}" is no kind of change: {advice} {", ".join(KINDS)}')
    return tuple(kind for kind in KINDS if kind in names)


class Delivery(BaseModel):
    """One place to which the digest goes after a run."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    to: str | None = Field(None, repr=False)  # an apprise address, before ${NAME} is filled in
    file: Path | None = None
    format: Annotated[DigestFormat | None, AnyCase] = None
    at: Annotated[tuple[time, ...], BeforeValidator(_times)] = ()
    only: Annotated[Literal["watch"] | None, AnyCase] = None
    public_only: bool = False  # `to` may not lead to a non-public address
    sites: Strings = ()
    kinds: Annotated[Strings, AfterValidator(_kinds)] = ()
    watch: Phrases = ()  # the names of rules
    min_significance: float = Field(0.0, ge=0, le=1, strict=True)

    @property
    def wants_hits_alone(self) -> bool:
        return bool(self.only or self.watch)

    @property
    def is_partial(self) -> bool:
        """Whether it gets less than the whole digest."""
        return self.wants_hits_alone or bool(self.sites or self.kinds or self.min_significance)

    @model_validator(mode="after")
    def _goes_to_one_place(self) -> Self:
        if bool(self.to) == bool(self.file):
            raise UsageError('give either to = "${DIGEST_URL}" or file = "digests/{date}.html"')
        if self.to and _PASSWORD.search(self.to):
            raise UsageError(
                'to: keep secrets out of the file: write "${NAME}" and set NAME in the environment'
            )
        if self.to and "://" not in self.to and "${" not in self.to:
            raise UsageError('to: expected an apprise address, like "mailto://..." or "json://..."')
        if re.search(r"\{(?!date\}|time\})", str(self.file)):
            raise UsageError("file: only {date} and {time} can stand in braces")
        return self


def check_names(
    sites: Collection[str], watches: Sequence[Watch], deliveries: Sequence[Delivery]
) -> None:
    """Refuse the name of a site or a watch rule that the schedule does not have."""
    for watch in watches:
        _check_known("watch, sites", "site", watch.sites, sites)
    rules = [watch.name for watch in watches]
    for number, delivery in enumerate(deliveries, 1):
        _check_known(f"deliver {number}, sites", "site", delivery.sites, sites)
        _check_known(f"deliver {number}, watch", "watch rule", delivery.watch, rules)


def _check_known(key: str, noun: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in (name for name in names if name not in known):
        likely = ", ".join(get_close_matches(name, known, cutoff=0))
        advice = f"try {likely}" if likely else f'add a [[watch]] with name = "{name}"'
        raise UsageError(f'{key}: no {noun} is called "{name}": {advice}')
