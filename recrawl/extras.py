"""Libraries that only some users need."""

import shlex
import sys
from importlib.util import find_spec

from recrawl.errors import UsageError

# The modules of the extra that each doubt about a page asks for.
_WANTED = {
    "needs_pdf_extra": ("pypdf", "cryptography"),
    "needs_office_extra": ("docx", "pptx", "openpyxl"),
}


def is_answered(doubt: str | None) -> bool:
    """Whether a doubt asks for an extra that has since been installed."""
    return doubt in _WANTED and all(map(find_spec, _WANTED[doubt]))


def install_command(extra: str) -> str:
    """The command that adds an extra. It names this Python, since a bare `pip` may be another's."""
    return shlex.join([sys.executable, "-m", "pip", "install", f"recrawl[{extra}]"])


def require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise UsageError(f"{purpose} needs {module}: {install_command(extra)}")
