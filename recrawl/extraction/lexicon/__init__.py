"""Word lists in many languages, kept as data.

Each TOML file here maps a name to a list of alternatives. An alternative is a regular expression,
matched without regard to case, in which `<name>` stands for another list of the same file.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files

_REFERENCE = re.compile(r"<([a-z_]+)>")
_UNESCAPED = re.compile(r"(?<!\\)[^\\]+")


def entries(topic: str, name: str) -> list[str]:
    """The list `name` of the file `topic`."""
    return _topic(topic)[name]


@cache
def pattern(topic: str, name: str) -> re.Pattern[str]:
    """Matches any entry of that list."""
    return re.compile(_expanded(topic, name), re.IGNORECASE)


def mentions(topic: str, name: str, text: str) -> bool:
    """Whether `pattern` is found in the text. This is several times quicker than its `search`."""
    return bool(_lower_case_pattern(topic, name).search(_lower_case(text)))


@cache
def _lower_case_pattern(topic: str, name: str) -> re.Pattern[str]:
    """`re` can skip to a likely first letter only where it need not ignore case."""
    return re.compile(_UNESCAPED.sub(lambda run: _lower_case(run[0]), _expanded(topic, name)))


def _lower_case(text: str) -> str:
    """With all of Turkish's letters i as one, as `re.IGNORECASE` has them."""
    return text.replace("İ", "i").lower().replace("ı", "i")


def _expanded(topic: str, name: str) -> str:
    alternatives = "|".join(entries(topic, name))
    return _REFERENCE.sub(lambda found: f"(?:{_expanded(topic, found[1])})", alternatives)


@cache
def _topic(topic: str) -> dict[str, list[str]]:
    return tomllib.loads(files(__name__).joinpath(f"{topic}.toml").read_text(encoding="utf-8"))
