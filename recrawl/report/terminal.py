"""Lines for whatever stdout is: coloured and wrapped on a terminal, and plain for a pipe."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable

from rich.cells import cell_len

_WIDEST = 110
_ESCAPE = re.compile(r"\x1b\[[\d;]*m")


def print_lines(lines: Callable[[bool], Iterable[str]]) -> None:
    """Print `lines(colour)`. They are wrapped only on a terminal, so that grep finds them."""
    terminal = sys.stdout.isatty()
    colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    for text in lines(colour):
        print(wrapped(text, width) if terminal else text)


def wrapped(text: str, width: int) -> str:
    """The text wrapped at spaces alone: a terminal makes no link of an address in two parts."""
    indent = len(text) - len(text.lstrip(" "))
    rows, used = [" " * indent], indent
    for number, word in enumerate(text[indent:].split(" ")):
        cells = cell_len(_ESCAPE.sub("", word))
        if number and used + 1 + cells > width:
            rows.append(" " * (indent + 2) + word)
            used = indent + 2 + cells
        else:
            rows[-1] += " " * bool(number) + word
            used += bool(number) + cells
    return "\n".join(rows)
