"""A digest in each of its five formats."""

import base64
import hashlib
import json
import unicodedata
import uuid
from dataclasses import asdict
from datetime import date
from functools import cache
from importlib.resources import files

from markupsafe import Markup

from recrawl.config.watch import DigestFormat
from recrawl.parse.folding import fold
from recrawl.report.digest import plots
from recrawl.report.digest.model import Digest
from recrawl.report.digest.outline import Outline, OutlineEntry, Section, outline
from recrawl.report.digest.ranking import HITS_IN_VIEW
from recrawl.report.digest.text import digest_lines
from recrawl.report.digest.wording import Note
from recrawl.report.tables import to_json
from recrawl.report.templating import environment

_SHORT_DIGEST = 30  # notes, up to which the page folds nothing but its folded sections
_LAST_FOLDING = 0x2300  # no later character folds otherwise than by its decomposition and its case


def render(
    digest: Digest, form: DigestFormat, limit: int | None = None, *, unfold: bool = False
) -> str:
    """A digest as text in one of its formats.

    With a `limit` of entries for each section, HTML is made for a mail: no script or plots.
    `unfold` makes text and Markdown list what they would fold. Atom and the page hold it anyway.
    """
    if form == "json":
        return to_json(asdict(digest)) + "\n"
    is_page = form == "html" and limit is None
    told = outline(digest, limit, unfold=unfold or is_page or form == "atom")
    if form == "text":
        return "".join(f"{line}\n" for line in digest_lines(told))
    values: dict[str, object] = {"told": told, "digest": digest, "mail": not is_page}
    if form == "atom":
        values["urn"] = lambda name: uuid.uuid5(uuid.UUID(digest.crawl_id), name).urn
        values["by_day"] = _by_day
    elif is_page:
        values |= _page_values(digest, told)
    suffix = {"markdown": "md", "atom": "xml", "html": "html"}[form]
    return environment(__package__).get_template(f"digest.{suffix}").render(values)


def _by_day(section: Section) -> list[list[tuple[OutlineEntry, Note]]]:
    """The section's notes with their entries, by the day that found them, latest first."""
    pairs = [(x, note) for group in section.groups for x in group.entries for note in x.notes]
    days: dict[date, list[tuple[OutlineEntry, Note]]] = {}
    for entry, note in sorted(pairs, key=lambda pair: -pair[1].seq):
        days.setdefault(note.at.date(), []).append((entry, note))
    return list(days.values())


def _page_values(digest: Digest, told: Outline) -> dict[str, object]:
    script = (files(__package__) / "templates" / "filter.js").read_text(encoding="utf-8")
    entries = [x for section in told.sections for group in section.groups for x in group.entries]
    return {
        "is_long": sum(len(entry.notes) for entry in entries) > _SHORT_DIGEST,
        "hits_in_view": HITS_IN_VIEW,
        "sites": sorted({entry.site for entry in entries}),
        "tags": sorted({tag for entry in entries for note in entry.notes for tag in note.tags}),
        "folds": _folds(),
        "changes": plots.changes_plot(digest),
        "freshness": plots.freshness_plot(digest),
        "series": plots.SERIES,
        "script": Markup(script),
        # The page's policy lets this script run, and no other.
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }


@cache
def _folds() -> str:
    """As JSON, what `fold` makes of each character that is in lower case and decomposed."""
    characters = (chr(code) for code in range(0x80, _LAST_FOLDING))
    bare = (each for each in characters if each == unicodedata.normalize("NFKD", each.lower()))
    table = {each: fold(each) for each in bare if fold(each) != each}
    return json.dumps(table, separators=(",", ":"))
