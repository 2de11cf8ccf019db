"""Word lists in many languages, kept as data.

Each TOML file here maps a name to a list of alternatives. An alternative is a regular expression,
matched without regard to case, in which `<name>` stands for another list of the same file.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files

_REFERENCE = re.compile(r"<([a-z_]+)>")


def entries(topic: str, name: str) -> list[str]:
    """The list `name` of the file `topic`."""
    return _topic(topic)[name]


@cache
def pattern(topic: str, name: str) -> re.Pattern[str]:
    """Matches any entry of that list."""
    return re.compile(_expanded(topic, name), re.IGNORECASE)


def _expanded(topic: str, name: str) -> str:
    alternatives = "|".join(entries(topic, name))
    return _REFERENCE.sub(lambda found: f"(?:{_expanded(topic, found[1])})", alternatives)


@cache
def _topic(topic: str) -> dict[str, list[str]]:
    return tomllib.loads(files(__name__).joinpath(f"{topic}.toml").read_text(encoding="utf-8"))
