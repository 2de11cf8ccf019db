"""Read a story from the data in a page: JSON-LD, and the JSON that script frameworks embed."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from rapidfuzz import fuzz

from recrawl.extraction.blocks import PROSE_SIZE, read_blocks
from recrawl.extraction.lexicon import pattern
from recrawl.parse.tree import parse_html, strip_unseen
from recrawl.parse.words import size, tidy

_MAX_DEPTH = 40
_MAX_VALUES = 200_000  # looked at on one page
_MAX_FAILURES = 200  # attempts on one script to read as JSON what is not
_LEAST_STORY = 2 * PROSE_SIZE
_MAX_TITLE = 300
_SAME_TITLE = 70  # of 100
_MARKUP = re.compile(r"</(?:p|div|h\d|li|a|b|i|em|strong|span)>|<(?:p|br)\b", re.IGNORECASE)
_ADDRESS = re.compile(r"(?:https?:|/|\$)\S*")
# A name that is given a JSON value: `state = {"a"`, `body: "`, `parse("`, `push([1,`.
_ASSIGNMENT = re.compile(r"""(?<![\w$])([\w$]+)["'\]]{0,2}\s*[=:(]\s*(?="|\{\s*"|\[\s*["{\[\d])""")
_ESCAPED_JSON = re.compile(r'[{,]"\w+":')
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True, slots=True)
class DataStory:
    headline: str = ""
    paragraphs: tuple[str, ...] = ()
    is_sure: bool = False  # declared as the page's story, or found under the page's title

    @property
    def size(self) -> int:
        return sum(map(size, self.paragraphs))


def paragraphs_in(text: str) -> list[str]:
    """The paragraphs of a string that holds HTML or plain text."""
    if not _MARKUP.search(text):
        return list(filter(None, map(tidy, html.unescape(text).splitlines())))
    root = parse_html(text)
    strip_unseen(root)
    return [block.text for block in read_blocks([root], "")]


def find_story(scripts: Iterable[str], titles: Iterable[str]) -> DataStory:
    """The story that has one of the page's titles, else the longest; empty if there is none."""
    search = _Search([title.casefold() for title in titles if title])
    for script in scripts:
        search.visit(_values_in(script), 0)
    return max(search.stories, key=lambda story: (story.is_sure, story.size), default=DataStory())


def _values_in(script: str) -> Any:
    """A script's JSON: all of it, or else whatever JSON values it gives names to."""
    try:
        return _DECODER.decode(script)
    except (ValueError, RecursionError):
        pass
    values, at, failures = [], 0, 0
    while failures < _MAX_FAILURES and (found := _ASSIGNMENT.search(script, at)):
        try:
            value, at = _DECODER.raw_decode(script, found.end())
            values.append((found[1], value))
        except (ValueError, RecursionError):
            at, failures = found.end(), failures + 1
    return _as_records(values)


def _as_records(values: list[tuple[str, Any]]) -> list[dict[str, Any]]:
    """Named values in a row, as objects. A second title starts the next object."""
    records: list[dict[str, Any]] = [{}]
    for name, value in values:
        if name in records[-1] and _is("title", name):
            records.append({})
        known = records[-1].setdefault(name, value if _is("title", name) else [])
        if not _is("title", name):
            known.append(value)
    return records


class _Search:
    def __init__(self, titles: list[str]) -> None:
        self.stories: list[DataStory] = []
        self._titles = titles
        self._budget = _MAX_VALUES

    def visit(self, value: Any, depth: int) -> None:
        """Note each object that has a body of text."""
        if not self._may_go_on(depth):
            return
        if isinstance(value, str):
            if len(value) > _LEAST_STORY and _ESCAPED_JSON.search(value):
                self.visit(_values_in(value), depth + 1)
        elif isinstance(value, list):
            for member in [self._unflattened(value, 0, 0)] if _is_flattened(value) else value:
                self.visit(member, depth + 1)
        elif isinstance(value, dict):
            self._consider(value, depth)
            for key, member in value.items():
                if not _is("elsewhere", key):
                    self.visit(member, depth + 1)

    def _consider(self, record: dict[str, Any], depth: int) -> None:
        bodies = [self._paragraphs(record[key], depth) for key in record if _is("body", key)]
        body = max(bodies, key=lambda paragraphs: sum(map(size, paragraphs)), default=[])
        if sum(size(text) for text in body if size(text) >= PROSE_SIZE) < _LEAST_STORY:
            return
        headline, summary = (self._first(record, kind) for kind in ("title", "summary"))
        is_sure = len(headline) <= _MAX_TITLE and any(
            fuzz.ratio(headline.casefold(), title) >= _SAME_TITLE for title in self._titles
        )
        paragraphs = (summary, *body) if summary and summary not in body else tuple(body)
        self.stories.append(DataStory(headline[:_MAX_TITLE], paragraphs, is_sure))

    def _first(self, record: dict[str, Any], kind: str) -> str:
        """The text of the first member of that kind, which may be wrapped in an object."""
        for key, value in record.items():
            text = next(iter(value.values()), "") if isinstance(value, dict) else value
            if isinstance(text, str) and text and _is(kind, key):
                return " ".join(paragraphs_in(text))
        return ""

    def _paragraphs(self, body: Any, depth: int) -> list[str]:
        """Rich text comes in pieces, which a space or a mark of punctuation joins into a line."""
        lines: list[list[str]] = []
        for piece in self._pieces(body, depth):
            if lines and (lines[-1][-1].endswith((" ", "(", "“")) or piece[0] in " .,;:!?)”"):
                lines[-1].append(piece)
            else:
                lines.append([piece])
        return [text for line in lines for text in paragraphs_in("".join(line))]

    def _pieces(self, value: Any, depth: int, is_text: bool = True) -> Iterator[str]:
        if not self._may_go_on(depth):
            return
        if isinstance(value, str):
            if is_text and value and not _ADDRESS.fullmatch(value):
                is_json = value[0] in "{[" and _ESCAPED_JSON.search(value)
                yield from self._pieces(_values_in(value), depth + 1) if is_json else [value]
        elif isinstance(value, list):
            for member in value:
                yield from self._pieces(member, depth + 1, is_text)
        elif isinstance(value, dict) and not _is("elsewhere", str(value.get("type"))):
            for key, member in value.items():
                if not _is("elsewhere", key):
                    yield from self._pieces(member, depth + 1, _is("text", key))

    def _unflattened(self, table: list[Any], at: Any, depth: int) -> Any:
        """The value at a place in a table whose objects and arrays hold places, as Nuxt's does."""
        if not isinstance(at, int) or not 0 <= at < len(table) or not self._may_go_on(depth):
            return None
        value = table[at]
        if isinstance(value, dict):
            return {key: self._unflattened(table, to, depth + 1) for key, to in value.items()}
        if isinstance(value, list):
            return [self._unflattened(table, to, depth + 1) for to in value]
        return value

    def _may_go_on(self, depth: int) -> bool:
        self._budget -= 1
        return self._budget > 0 and depth < _MAX_DEPTH


def _is_flattened(table: list[Any]) -> bool:
    places = [to for each in table[:2] if isinstance(each, dict) for to in each.values()]
    has_text = any(isinstance(each, str) for each in table)
    return has_text and bool(places) and all(isinstance(to, int) for to in places)


@lru_cache(maxsize=4096)
def _is(kind: str, key: str) -> bool:
    return bool(pattern("data", kind).fullmatch(key[:_MAX_TITLE]))
