"""Libraries that only some users need."""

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


def require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise UsageError(f"{purpose} needs {module}: pip install 'recrawl[{extra}]'")
