"""Read JSON as one `path: value` line for each of its values."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal

from recrawl.errors import RecrawlError
from recrawl.extraction.formats.content import Content, short_path
from recrawl.model.document import Kind
from recrawl.parse.words import tidy

MAX_JSON_DEPTH = 200
_ONE_VALUE_A_LINE = re.compile(r"[}\]]\s*\n\s*[{\[]")


def read_json(text: str, *, is_declared: bool) -> Content | None:
    """None if the text is not JSON, unless its label said that it was: then it is broken."""
    try:
        value = json.loads(text, parse_float=Decimal, parse_int=Decimal, strict=False)
        return Content(Kind.JSON, tuple(_leaves(value, "", 0)))
    except RecursionError:
        raise RecrawlError(f"the JSON nests deeper than the limit of {MAX_JSON_DEPTH}") from None
    except (ValueError, ArithmeticError):
        if is_declared and not _ONE_VALUE_A_LINE.search(text):
            return Content(Kind.JSON, note="the JSON is malformed", is_broken=True)
        return None


def _leaves(value: object, path: str, depth: int) -> Iterator[str]:
    """A line for each leaf, in key order.

    Paths hold no array index, so that one inserted element changes only its own lines.
    """
    if depth > MAX_JSON_DEPTH:
        raise RecursionError
    path = short_path(path)
    if isinstance(value, dict) and value:
        for key in sorted(value):
            yield from _leaves(value[key], f"{path}.{key}" if path else key, depth + 1)
    elif isinstance(value, list) and value:
        for member in value:
            if isinstance(member, list):
                yield tidy(f"{path}[]:")
            yield from _leaves(member, f"{path}[]", depth + 1)
    else:
        is_number = isinstance(value, Decimal)
        shown = _number(str(value)) if is_number else json.dumps(value, ensure_ascii=False)
        yield tidy(f"{path}: {shown}" if path else shown)


def _number(text: str) -> str:
    """1.50 and 1.5 are one number."""
    return text.rstrip("0").rstrip(".") if "." in text and "E" not in text else text
