r"""Rewriting a pattern of Python's `re` for the `regex` library, which has a time limit.

Left alone, `regex` would read some patterns otherwise: `a{e}` is a fuzzy match to it, `[[:alpha:]]`
a class, and its `\w`, `\b` and `\s` take other characters. So `re` parses the pattern, and the tree
is written out in terms that have one meaning.
"""

import re
from importlib import import_module
from typing import Any

_parser = import_module("re._parser")

_MAX_UNROLLED = 100_000  # `regex` writes out each repeat's minimum, at some hundred bytes a part
_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}
_CATEGORIES = {  # in Unicode, and in ASCII
    "DIGIT": (r"\p{Nd}", "0-9"),
    "SPACE": (r"\s\x1c-\x1f", r"\t-\r "),
    "WORD": (r"\p{L}\p{N}_", "0-9A-Za-z_"),
}
_PLACES = {
    "AT_BEGINNING": "^",
    "AT_END": "$",
    "AT_BEGINNING_STRING": r"\A",
    "AT_END_STRING": r"\Z",
    "AT_BOUNDARY": "(?:(?<={0})(?!{0})|(?<!{0})(?={0}))",
    "AT_NON_BOUNDARY": "(?:(?<={0})(?={0})|(?<!{0})(?!{0}))",
}
_REPEATS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}


def for_regex(expression: str) -> str:
    """The same pattern as `regex` must be given it. Raises `re.error` if `re` refuses it."""
    re.compile(expression)
    tree = _parser.parse(expression)
    return f"(?V1-f){_scoped(tree, tree.state.flags, 1)}"  # version 1 has sets within sets


def _scoped(tree: Any, flags: int, copies: int) -> str:
    on = "".join(letter for letter, flag in _FLAGS.items() if flags & flag)
    off = "".join(letter for letter in _FLAGS if letter not in on)
    return f"(?{on}-f{off}:{_sequence(tree, flags, copies)})"


def _sequence(tree: Any, flags: int, copies: int) -> str:
    if copies > _MAX_UNROLLED:
        raise re.error(f"it asks for more than {_MAX_UNROLLED:,} repeats")
    return "".join(_part(str(kind), value, flags, copies) for kind, value in tree or ())


def _part(kind: str, value: Any, flags: int, copies: int) -> str:
    def inner(tree: Any) -> str:
        return _sequence(tree, flags, copies)

    match kind:
        case "LITERAL":
            return rf"\U{value:08x}"
        case "NOT_LITERAL":
            return rf"[^\U{value:08x}]"
        case "RANGE":
            return rf"\U{value[0]:08x}-\U{value[1]:08x}"
        case "ANY" | "NEGATE" | "FAILURE":
            return {"ANY": ".", "NEGATE": "^", "FAILURE": "(?!)"}[kind]
        case "IN":
            return f"[{inner(value)}]"
        case "CATEGORY":
            members = _CATEGORIES[str(value).rpartition("_")[2]][bool(flags & re.ASCII)]
            return f"[{'^' * ('_NOT_' in str(value))}{members}]"
        case "AT":
            return _PLACES[str(value)].format(_part("CATEGORY", "WORD", flags, copies))
        case "BRANCH":
            return f"(?:{'|'.join(map(inner, value[1]))})"
        case "SUBPATTERN":
            group, added, removed, tree = value
            flags = (flags | added) & ~removed & ~(re.ASCII if added & re.UNICODE else 0)
            return f"({'' if group else '?:'}{_scoped(tree, flags, copies)})"
        case "ATOMIC_GROUP":
            return f"(?>{inner(value)})"
        case "ASSERT" | "ASSERT_NOT":
            return f"(?{'<' * (value[0] < 0)}{'=' if kind == 'ASSERT' else '!'}{inner(value[1])})"
        case "GROUPREF":
            return rf"\g<{value}>"
        case "GROUPREF_EXISTS":
            return f"(?({value[0]}){inner(value[1])}|{inner(value[2])})"
    least, most, tree = value
    count = f"{least},{'' if most == _parser.MAXREPEAT else most}"
    return f"(?:{_sequence(tree, flags, copies * max(least, 1))}){{{count}}}{_REPEATS[kind]}"
