"""TOML text that is edited a statement at a time, so that every other line stays as it is.

tomlkit rewrites single statements only. In a whole document it gives a comment above a header to
the table before, and here such a comment belongs to the table that it introduces.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

import tomlkit
from tomlkit.items import Array, Item

from recrawl.config.template import legible_toml
from recrawl.errors import UsageError

# The way to a table: () for the top of the file, ("site", 0, "rule", 2) for a site's third rule.
TablePath = tuple[str | int, ...]
Value = str | int | float | bool | list[str]

_LINE = re.compile(r"[^\r\n]*(?:\r+\n|\r|\n)|[^\r\n]+")
_MAY_CLOSE = re.compile(r"""[\]}]|'''|\"\"\"""")  # a line on which a long value can end
_MAX_LINE = 100


@dataclass(frozen=True, slots=True)
class _Statement:
    """A header, a key with its value, a comment or a blank line."""

    text: str
    header: tuple[str, ...] = ()
    key: str | None = None  # of a dotted key, the first part

    @property
    def is_code(self) -> bool:
        return bool(self.header) or self.key is not None

    @property
    def is_comment(self) -> bool:
        return not self.is_code and "#" in self.text


class TomlSource:
    """The text of a TOML file, without its byte-order mark."""

    def __init__(self, text: str) -> None:
        ends = Counter(re.findall(r"\r\n|\r|\n", text))
        self._newline = ends.most_common(1)[0][0] if ends else "\n"
        self._statements = list(_statements(text))

    @property
    def text(self) -> str:
        return "".join(statement.text for statement in self._statements)

    def set(self, table: TablePath, key: str, value: Value | None) -> None:
        """Give a key of a table its value, or with None take it out. Its comment stays."""
        own = [index for index, path in self._code(table) if path == table]
        index = next((each for each in own if self._statements[each].key == key), None)
        if index is not None:
            text = _rewritten(_plain(self._statements[index].text), key, value)
            self._splice(index, index + 1, text)
        elif value is not None and own:
            indent = re.match(r"[ \t]*", self._statements[own[-1]].text)
            self._splice(own[-1] + 1, own[-1] + 1, f"{indent and indent[0]}{_line(key, value)}")
        elif value is not None:
            headers = (i for i, statement in enumerate(self._statements) if statement.header)
            start = self._start(next(headers, len(self._statements)))
            self._splice(start, start, f"{_line(key, value)}\n")

    def add(
        self, parent: TablePath, name: str, values: Mapping[str, Value], *, first: bool = False
    ) -> None:
        """Add a `[[name]]` table under `parent`, after the others of that name or before them."""
        code = self._code(parent)
        if any(path == parent and self._statements[i].key == name for i, path in code):
            raise _inline(name)
        header = ".".join(part for part in (*parent, name) if isinstance(part, str))
        text = f"[[{header}]]\n" + "".join(_line(key, value) for key, value in values.items())
        others = [index for index, path in code if path[len(parent) :][:1] == (name,)]
        if first and others:
            start = self._start(others[0])
            self._splice(start, start, f"{text}\n")
        elif others or parent:
            end = self._end(others[-1] if others else code[-1][0])
            self._splice(end, end, f"\n{text}")
        else:
            self.extend(text)

    def extend(self, text: str) -> None:
        """Add whole tables at the end."""
        end = len(self._statements)
        self._splice(end, end, f"\n{text}" if end and self._statements[-1].text.strip() else text)

    def remove(self, table: TablePath) -> None:
        """Take out a table and those under it, with the comments that touch them."""
        gone: set[int] = set()
        for index, _ in self._code(table):
            start = self._start(index)
            if not self._statements[index].header:  # all that stands between a table's keys
                start = max(gone) + 1
            elif start and not self._statements[start - 1].text.strip():
                start -= 1
            gone.update(range(start, self._end(index)))
        self._statements = [each for i, each in enumerate(self._statements) if i not in gone]

    def _code(self, table: TablePath) -> list[tuple[int, TablePath]]:
        """The headers and keys of a table and of those under it: each one's index and table."""
        counts, found = Counter[TablePath](), []
        path: TablePath = ()
        for index, statement in enumerate(self._statements):
            if statement.header:
                path = ()
                for depth, name in enumerate(statement.header, 1):
                    path = (*path, name)
                    if depth == len(statement.header) and "[[" in statement.text.split("]")[0]:
                        counts[path] += 1
                    if counts[path]:
                        path = (*path, counts[path] - 1)
            if statement.is_code and path[: len(table)] == table:
                found.append((index, path))
        if table and not found:
            raise _inline(str(table[-2]))
        return found

    def _start(self, index: int) -> int:
        """Where the comments directly above a statement begin. Those that open the file stay."""
        start = index
        while start and self._statements[start - 1].is_comment:
            start -= 1
        return start or index

    def _end(self, index: int) -> int:
        """Where the comments directly below a statement end, unless they introduce the next."""
        end = index + 1
        while end < len(self._statements) and self._statements[end].is_comment:
            end += 1
        return index + 1 if end < len(self._statements) and self._statements[end].is_code else end

    def _splice(self, start: int, end: int, text: str) -> None:
        new = list(_statements(text.replace("\n", self._newline)))
        if start and not (last := self._statements[start - 1]).text.endswith(("\n", "\r")):
            self._statements[start - 1] = replace(last, text=last.text + self._newline)
        self._statements[start:end] = new


def _inline(name: str) -> UsageError:
    return UsageError(
        f"the schedule file has {name} = [...] where only tables in double brackets can be edited "
        "from here: write them that way, or make this change in the file"
    )


def _plain(text: str) -> str:
    return re.sub(r"\r+\n|\r", "\n", text).replace("\ufeff", "")


def _statements(text: str) -> Iterator[_Statement]:
    pending, first = "", 0
    for number, line in enumerate(_LINE.findall(text), 1):
        is_first, pending = not pending, pending + line
        first = number if is_first else first
        if is_first or _MAY_CLOSE.search(line):
            with suppress(tomllib.TOMLDecodeError):
                statement, pending = _statement(pending), ""
                yield statement
    if pending:
        raise UsageError(f"line {first} of the schedule file is not plain TOML: take it out")


def _statement(text: str) -> _Statement:
    parsed: Any = tomllib.loads(plain := _plain(text))
    if not plain.lstrip().startswith("["):
        return _Statement(text, key=next(iter(parsed), None))
    header = []
    while parsed and isinstance(parsed, dict):
        ((name, parsed),) = parsed.items()
        header.append(name)
    return _Statement(text, tuple(header))


def _line(key: str, value: Value) -> str:
    return f"{key} = {_item(value).as_string()}\n"


def _item(value: Value) -> Item:
    if isinstance(value, list):
        items = [_item(each).as_string() for each in value]
        if len(text := f"[{', '.join(items)}]") > _MAX_LINE - 20:
            text = "[\n" + "".join(f"    {item},\n" for item in items) + "]"
        return tomlkit.value(text)
    return tomlkit.value(legible_toml(value)) if isinstance(value, str) else tomlkit.item(value)


def _rewritten(statement: str, key: str, value: Value | None) -> str:
    document = tomlkit.parse(statement)
    old = cast("Item", document.item(key))
    if value is None:
        return f"{old.trivia.indent}{old.trivia.comment}\n" if old.trivia.comment else ""
    if isinstance(old, Array) and isinstance(value, str | list):
        _update(old, [value] if isinstance(value, str) else value)
    else:
        document[key] = _item(value)
    return document.as_string()


def _update(array: Array, values: list[str]) -> None:
    """Make a list hold `values`. Items that stay in their order keep their lines and comments."""
    for index in reversed(range(len(array))):
        if array[index] not in values:
            del array[index]
    for index, value in enumerate(values):
        if index == len(array) or array[index] != value:
            array.insert(index, _item(value))
    while len(array) > len(values):
        del array[len(array) - 1]
