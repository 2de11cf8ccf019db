"""What the crawler knows of each page besides its looks, as arrays."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from recrawl.durations import DAY_S
from recrawl.model.document import Kind
from recrawl.model.revisit import Tracked
from recrawl.policy.arrays import Records, Rows, numbered
from recrawl.policy.memory import SOURCES, source_number, unpack

FACTS = np.dtype(
    [
        ("page_id", "i8"),
        ("weight", "f8"),
        ("born_at", "f8"),  # NaN when unknown
        ("min_interval_s", "f8"),
        ("max_interval_s", "f8"),
        ("listed_in", "u1"),  # a hint source counted from one, or zero
        ("vouches_for", "f8"),
        ("lists_as", "u1"),  # for a list that dates pages, the hint source that it is
        ("vital", "?"),  # a seed, or a feed that loses entries: its maximum interval comes first
        ("max_interval_is_set", "?"),  # for these two, see Tracked
        ("signpost", "?"),
        ("family", "i8"),  # equal for pages of one family, among those converted together
        ("clan", "i8"),  # and for pages of one kind on one site
    ]
)
_FOLDERS = re.compile(r"[^/]*//[^/?#]*(?:/([^/?#]*)/(?=[^?#]))?(?:([^/?#]*)/(?=[^?#]))?")
_NEVER_S = 3650 * DAY_S
_DIGITS = re.compile(r"\d+")
HUBS = frozenset({Kind.LISTING, Kind.FEED, Kind.SITEMAP})  # they gain entries, and do not age

Family = tuple[str, str, str, str]  # kind, site, section and subsection: ever closer siblings


@dataclass(frozen=True, slots=True)
class Evidence:
    """Everything known about some pages, row by row."""

    facts: Records
    memory: Records
    families: Records  # of Family objects
    urls: Records  # of strings
    sections: Records  # of strings, or None where a page declares none

    def __len__(self) -> int:
        return len(self.facts)

    def take(self, rows: Rows) -> "Evidence":
        columns = self.facts, self.memory, self.families, self.urls, self.sections
        return Evidence(*(column.take(rows) for column in columns))


def evidence_of(pages: Sequence[Tracked]) -> Evidence:
    families = [_family(page) for page in pages]
    facts = np.array([(*_facts(page), 0, 0) for page in pages], FACTS)
    distinct, facts["family"] = numbered(families)
    facts["clan"] = numbered(family[:2] for family in distinct)[1][facts["family"]]
    return Evidence(
        facts,
        unpack(page.memory for page in pages),
        np.fromiter(families, object, len(pages)),
        np.fromiter((page.url for page in pages), object, len(pages)),
        np.fromiter((page.section for page in pages), object, len(pages)),
    )


def first_folder(url: str) -> str:
    match = _FOLDERS.match(url)
    return (match and match[1]) or ""


def _facts(page: Tracked) -> tuple[float, ...]:
    # Half the scroll time, because entries come faster on a busy day than on the one measured.
    longest_s = min(page.max_interval_s, page.scroll_s / 2 if page.scroll_s else np.inf)
    return (
        page.page_id,
        page.weight,
        np.nan if page.born_at is None or page.kind in HUBS else page.born_at,
        page.min_interval_s,
        min(max(longest_s, page.min_interval_s, 1.0), _NEVER_S),
        source_number(page.listed_in),
        page.vouches_for,
        source_number(page.kind) if page.vouches_for and page.kind in SOURCES else 0,
        page.seed or longest_s < page.max_interval_s,
        page.max_interval_is_set,
        page.signpost,
    )


def _family(page: Tracked) -> Family:
    match = _FOLDERS.match(page.url)
    section, subsection = _sections(*match.groups()) if match else ("", "")
    # What a sitemap declares puts a page among others that declare the same, and no more:
    # whether `daily` means anything on this site is learned like any other section.
    if page.changefreq or page.priority is not None:
        subsection += f" {page.changefreq or ''} {round(2 * (page.priority or 0))}"
    return (str(page.kind), page.site, section, subsection)


@lru_cache(maxsize=4096)
def _sections(folder: str | None, subfolder: str | None) -> tuple[str, str]:
    return _DIGITS.sub("0", folder or ""), _DIGITS.sub("0", subfolder or "")
