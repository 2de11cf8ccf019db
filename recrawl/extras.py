"""Libraries that only some users need."""

from importlib.util import find_spec

from recrawl.errors import UsageError


def require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise UsageError(f"{purpose} needs {module}: pip install 'recrawl[{extra}]'")
