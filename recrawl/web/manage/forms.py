"""Forms over a table of the schedule: from its values to texts, and from typed texts to changes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import xxhash

from recrawl.config.editing.source import Value
from recrawl.errors import UsageError
from recrawl.report import markup
from recrawl.web.calls import Call

Texts = tuple[str, ...]  # of one field: its text, its lines, or its ticked boxes

_PLACE = re.compile(r"^(?:site|watch|deliver) \d+[,:] ")
_KEY = re.compile(r"(\w+)(?: \d+)?(: )?")


@dataclass(frozen=True, slots=True)
class FormField:
    key: str
    label: str
    kind: Literal["text", "whole", "number", "lines", "patterns", "choice", "flag", "several"]
    hint: str = ""
    usual: str = ""  # what holds when it is left empty
    options: Mapping[str, str] = field(default_factory=dict)  # labels, by value

    def texts_of(self, value: object) -> Texts:
        """A value as the texts that a browser is shown, and sends back if they are untouched."""
        items = [] if value is None else value if isinstance(value, list | tuple) else [value]
        texts = [markup.line(str(item)) for item in items]
        return self.tidied([t.lower() for t in texts] if self.kind in ("choice", "flag") else texts)

    def tidied(self, texts: Sequence[str]) -> Texts:
        if self.kind == "several":
            return tuple(sorted(set(texts)))
        if self.kind in ("lines", "patterns"):
            texts = [line for text in texts for line in text.splitlines()]
        # A space at the end of a pattern is part of it.
        return tuple(t if self.kind == "patterns" else t.strip() for t in texts if t.strip())

    def value_of(self, texts: Texts) -> Value | None:
        if not texts:
            return None
        match self.kind:
            case "whole":
                if not re.fullmatch(r"\d{1,15}|\d{1,3}(?:[, ]\d{3}){1,4}", texts[0]):
                    raise UsageError(f'{self.key}: "{texts[0]}" is not a whole number')
                return int(re.sub(r"\D", "", texts[0]))
            case "number" if re.fullmatch(r"\d{0,15}\.?\d{1,15}", texts[0]):
                return float(texts[0]) if "." in texts[0] else int(texts[0])
            case "flag":
                return texts[0] == "true"
            case "lines" | "patterns" | "several" if len(texts) > 1:
                return list(texts)
        return texts[0]


@dataclass(frozen=True, slots=True)
class Fieldset:
    title: str
    fields: Sequence[FormField]
    is_folded: bool = False  # unless one of its fields has a value or a fault


class Form:
    """A form's fields, with what the table holds and, on top of that, what the user has changed."""

    def __init__(self, sections: Sequence[Fieldset], table: Mapping[str, object]) -> None:
        self.sections = sections
        self.fields = {each.key: each for section in sections for each in section.fields}
        self.texts = {key: each.texts_of(table.get(key)) for key, each in self.fields.items()}
        # Comes back with the post. The file may differ by then, and only changed fields count.
        self.shown = " ".join(_mark(key, texts) for key, texts in self.texts.items())
        self.causes: dict[str, str] = {}  # of a refusal: by key, and under "" for the whole form
        self._changed: list[str] = []

    def take(self, call: Call) -> None:
        """Take in the fields of a post that the user has changed."""
        shown = (call.field("shown") or self.shown).split()
        for key, each in self.fields.items():
            # A browser sends nothing for boxes of which none is ticked.
            if key in call.form or (each.kind == "several" and "shown" in call.form):
                texts = each.tidied([t for t in call.form.getlist(key) if isinstance(t, str)])
                if _mark(key, texts) not in shown:
                    self.texts[key] = texts
                    self._changed.append(key)

    def changes(self) -> dict[str, Value | None]:
        return {key: self.fields[key].value_of(self.texts[key]) for key in self._changed}

    def refuse(self, error: Exception) -> None:
        """Put each line of the error beside the field that it names."""
        for line in str(error).splitlines():
            found = _KEY.match(line := _PLACE.sub("", line))
            key = found[1] if found and found[1] in self.fields else ""
            cause = line[found.end() :] if found and key and found[2] else line
            self.causes[key] = f"{self.causes[key]}; {cause}" if key in self.causes else cause

    def is_open(self, section: Fieldset) -> bool:
        return any(self.texts[each.key] or each.key in self.causes for each in section.fields)


def _mark(key: str, texts: Texts) -> str:
    return xxhash.xxh3_64_hexdigest(repr((key, texts)).encode(errors="replace"))
