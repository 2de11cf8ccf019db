"""What the crawler knows of each page besides its looks, as arrays."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recrawl.durations import DAY_S
from recrawl.model.revisit import Tracked
from recrawl.policy.arrays import Records, Rows
from recrawl.policy.memory import SOURCES, unpack

FACTS = np.dtype(
    [
        ("page_id", "i8"),
        ("seed", "?"),
        ("weight", "f8"),
        ("born_at", "f8"),  # NaN when unknown
        ("min_interval_s", "f8"),
        ("max_interval_s", "f8"),
        ("listed_in", "u1"),  # a hint source counted from one, or zero
        ("vouches_for", "f8"),
        ("scrolls", "?"),  # entries are lost if the maximum interval is not kept
    ]
)
_FOLDER = re.compile(r"[^/]*//[^/?#]*(?:/([^/?#]*)/(?=[^?#]))?(?:([^/?#]*)/(?=[^?#]))?")
_DIGITS = re.compile(r"\d+")
_SOURCE_NUMBERS: dict[str | None, int] = {name: n for n, name in enumerate(SOURCES, 1)}

Family = tuple[str, str, str, str]  # kind, site, section and subsection: ever closer siblings


@dataclass(frozen=True, slots=True)
class Evidence:
    """Everything known about some pages, row by row."""

    facts: Records
    memory: Records
    families: Records  # of Family objects

    def __len__(self) -> int:
        return len(self.facts)

    def take(self, rows: Rows) -> "Evidence":
        return Evidence(self.facts.take(rows), self.memory.take(rows), self.families.take(rows))


def evidence_of(pages: Sequence[Tracked]) -> Evidence:
    return Evidence(
        np.array([_facts(page) for page in pages], FACTS),
        unpack(page.memory for page in pages),
        np.fromiter((_family(page) for page in pages), object, len(pages)),
    )


def _facts(page: Tracked) -> tuple[float, ...]:
    # Half the scroll time, because entries come faster on a busy day than on the one measured.
    longest_s = min(page.max_interval_s, page.scroll_s / 2 if page.scroll_s else np.inf)
    return (
        page.page_id,
        page.seed,
        page.weight,
        np.nan if page.born_at is None else page.born_at,
        page.min_interval_s,
        min(max(longest_s, page.min_interval_s, 1.0), 3650 * DAY_S),
        _SOURCE_NUMBERS.get(page.listed_in, 0),
        page.vouches_for,
        longest_s < page.max_interval_s,
    )


def _family(page: Tracked) -> Family:
    folders = _FOLDER.match(page.url)
    section, subsection = (
        _DIGITS.sub("0", name) if name else "" for name in (folders.groups() if folders else "  ")
    )
    # What a sitemap declares puts a page among others that declare the same, and no more:
    # whether `daily` means anything on this site is learned like any other section.
    if page.changefreq or page.priority is not None:
        subsection += f" {page.changefreq or ''} {round(2 * (page.priority or 0))}"
    return (str(page.kind), page.site, section, subsection)
