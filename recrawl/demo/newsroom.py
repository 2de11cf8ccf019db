"""The demo's stories, as they stand at any hour."""

import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from recrawl.durations import HOUR_S

_LIVE_UPDATE_EVERY_H = 4


@dataclass(frozen=True, slots=True)
class Story:
    number: int
    section: str
    headline: str
    byline: str
    paragraphs: tuple[str, ...]
    published_at: float
    modified_at: float
    removed: bool
    paywalled: bool

    @property
    def path(self) -> str:
        """The slug follows the headline, as on many real sites."""
        slug = re.sub(r"[^a-z]+", "-", self.headline.lower().replace("'", ""))
        return f"/{self.section}/{self.number}-{slug}"


class Newsroom:
    def __init__(self, began_at: float) -> None:
        self._began_at = began_at
        script = (files("recrawl.demo") / "stories.toml").read_text(encoding="utf-8")
        self._scripts: list[dict[str, Any]] = tomllib.loads(script)["story"]

    def stories(self, now: float) -> list[Story]:
        """Those published so far, newest first."""
        return [
            _story(4101 + index, script, at, now)
            for index, script in reversed(list(enumerate(self._scripts)))
            if (at := self._began_at + script["at"] * HOUR_S) <= now
        ]


def _story(number: int, script: dict[str, Any], published_at: float, now: float) -> Story:
    age_h, modified_h = (now - published_at) / HOUR_S, 0
    headline, byline, text = script["headline"], script.get("byline", "News desk"), script["text"]
    for edit in script.get("edit", ()):
        if edit["after"] <= age_h:
            parts = (headline, byline, text)
            headline, byline, text = (each.replace(edit["old"], edit["new"]) for each in parts)
            text += f"\n{edit['notice']}" if "notice" in edit else ""
            modified_h = edit["after"]
    for update in script.get("updates", ())[: int(age_h / _LIVE_UPDATE_EVERY_H)]:
        text += f"\n{update}"
        modified_h += _LIVE_UPDATE_EVERY_H
    return Story(
        number=number,
        section=script["section"],
        headline=headline,
        byline=byline,
        paragraphs=tuple(text.splitlines()),
        published_at=published_at,
        modified_at=published_at + modified_h * HOUR_S,
        removed=script.get("removed_after", age_h + 1) <= age_h,
        paywalled=script.get("paywalled_after", age_h + 1) <= age_h,
    )
