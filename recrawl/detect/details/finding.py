"""Add to a finding about a page's words what changed beside them."""

from dataclasses import dataclass, replace

from recrawl.detect import reader
from recrawl.detect.details import tracks
from recrawl.detect.details.reporting import Setting, details_to_report
from recrawl.detect.details.sameness import Sameness
from recrawl.detect.details.tracks import DetailMemory, Track
from recrawl.detect.memory import Judged, Memory
from recrawl.detect.profile import HostProfile, sightings_of
from recrawl.extraction.content import with_metadata
from recrawl.extraction.details.story import address_hash, is_ornament, shown_values
from recrawl.extraction.details.values import ADDRESSES, DECLARED, DetailValue, declared_values
from recrawl.extraction.formats import Content
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import UNORDERED, Reading
from recrawl.model.document import Baseline, DetailName, Finding, Rules, Verdict
from recrawl.parse.parsed import Parsed

_SHOWS_THE_PAGE = (Verdict.FIRST, Verdict.SAME_TEXT, Verdict.NOISE, Verdict.EDIT, Verdict.LISTING)
_NO_DIRECTIVE = "none"
# A site may give all of its pages the same one of these, which is then its template's.
_MAY_BE_COMMON = (DetailName.DESCRIPTION, DetailName.PICTURE, DetailName.EMBED)
_MAX_SIGHTINGS = 5
_DATES_KEPT = 4
_MAX_OLD_COPIES = 3  # in a row; a restored backup has an old date too


@dataclass(frozen=True, slots=True)
class DetailFinder:
    """Compares the details of one response with those of the page's earlier visits."""

    url: str
    rules: Rules
    host: HostProfile
    directives: frozenset[str]  # of the response's X-Robots-Tag

    def added_to(
        self,
        judged: Judged,
        source: HtmlPage | Content,
        previous: Baseline | None,
        before: Memory | None,
    ) -> Judged:
        """`before` is the memory that the body was judged against."""
        finding, memory = judged
        if finding.verdict not in _SHOWS_THE_PAGE:
            return judged
        if not memory or memory.reading.document.kind in UNORDERED:
            return judged
        old = self._recall(previous, before) if previous and before else None
        page = source if isinstance(source, HtmlPage) else None
        last = old if before and _has_same_lines(before.reading, memory.reading) else None
        new = self._read(page, memory.reading, last, finding.verdict is Verdict.SAME_TEXT)
        if finding.verdict is Verdict.FIRST:
            finding = replace(finding, sightings=finding.sightings + _sightings(new))
        elif old and not finding.is_redesign:
            finding, new = self._compared(finding, old, new, page, memory.reading)
        if finding.details and not finding.document:
            stored = memory.reading.document
            finding = replace(finding, document=with_metadata(stored, page) if page else stored)
        return finding, memory if new == memory.details else replace(memory, details=new)

    def _compared(
        self,
        finding: Finding,
        old: DetailMemory,
        new: DetailMemory,
        page: HtmlPage | None,
        reading: Reading,
    ) -> tuple[Finding, DetailMemory]:
        is_old_copy = not set(new.modified_at).isdisjoint(old.modified_at[:-1])
        if is_old_copy and not finding.edit and old.old_copies < _MAX_OLD_COPIES:
            waiting = replace(old, address_hash=0, old_copies=old.old_copies + 1)
            return replace(finding, is_unsettled=True), waiting
        dates = (*(at for at in old.modified_at if at not in new.modified_at), *new.modified_at)
        values = [track.latest for track in new.tracks]
        if _has_lost_its_head(old, values):
            values = [value for value in values if value.name is not DetailName.ROBOTS]
        is_same = Sameness(self.url, self.rules.ignore)
        followed, moves = tracks.follow(old.tracks, values, is_same, is_edit=bool(finding.edit))
        setting = Setting(self.url, page, reading, finding.edit, self.host, old.tracks)
        details = details_to_report(moves, setting)
        wanted = [each for each in details if each.name not in self.rules.ignore_details]
        followed = tuple(filter(_is_worth_following, followed))
        is_unsettled = any(
            track.wants_another_look and track.latest.name not in self.rules.ignore_details
            for track in followed
        )
        finding = replace(finding, details=tuple(wanted), is_unsettled=is_unsettled)
        return finding, replace(new, tracks=followed, modified_at=dates[-_DATES_KEPT:])

    def _recall(self, previous: Baseline, before: Memory) -> DetailMemory | None:
        """The details of the last visit; None if they are not known."""
        if before.details or not previous.is_last_seen or before.is_paywalled:
            return before.details
        if before.reading.document.kind in UNORDERED:
            return None
        source = reader.open_body(
            Parsed(previous.body, previous.content_type), self.url, self.rules
        )
        page = source if isinstance(source, HtmlPage) else None
        return self._read(page, before.reading)

    def _declared(self, page: HtmlPage | None, reading: Reading) -> list[DetailValue]:
        asked = self.directives | (page.metadata.directives if page else frozenset())
        asked |= {"noindex"} if "none" in asked else set()
        robots = ", ".join(sorted(asked & {"noindex", "noarchive"})) or _NO_DIRECTIVE
        declared = declared_values(page, reading.headline) if page and not reading.selected else []
        return [
            DetailValue(DetailName.ROBOTS, DECLARED, robots),
            *(x for x in declared if not (x.name is DetailName.PICTURE and is_ornament(x.text))),
        ]

    def _read(
        self,
        page: HtmlPage | None,
        reading: Reading,
        last: DetailMemory | None = None,
        is_same_text: bool = False,
    ) -> DetailMemory:
        """The details of one visit. `last` is of one with the same lines, and may spare work."""
        values = self._declared(page, reading)
        if page is None:
            return DetailMemory(tracks.start(values))
        seen = [x.latest for x in last.tracks if not x.is_absent] if last else []
        shown = [value for value in seen if not value.is_declared]
        if not last or (hashed := address_hash(page, shown)) != last.address_hash:
            shown = shown_values(page, reading, None)
            hashed = address_hash(page, shown)
        elif not is_same_text:
            shown = shown_values(page, reading, [x for x in shown if x.name in ADDRESSES])
        dates = tuple(filter(None, [page.metadata.modified_at]))
        return DetailMemory(tracks.start([*values, *shown]), hashed, dates)


def _has_same_lines(old: Reading, new: Reading) -> bool:
    return [line.text for line in old.lines] == [line.text for line in new.lines]


def _has_lost_its_head(old: DetailMemory, values: list[DetailValue]) -> bool:
    """Whether something else that was declared has just dropped out, as `noindex` may with it."""
    declared = {(value.name, value.place) for value in values if value.is_declared}
    is_unasked = any(
        each.name is DetailName.ROBOTS and each.text == _NO_DIRECTIVE for each in values
    )
    return is_unasked and any(
        track.latest.is_declared and (track.latest.name, track.latest.place) not in declared
        for track in old.tracks
        if not track.is_absent
    )


def _is_worth_following(track: Track) -> bool:
    """A link's place is its line, so those of lines that are gone would pile up."""
    return not (track.latest.name is DetailName.LINK and track.is_absent and track.stood)


def _sightings(details: DetailMemory) -> bytes:
    texts = [each.latest.text for each in details.tracks if each.latest.name in _MAY_BE_COMMON]
    return sightings_of(texts[:_MAX_SIGHTINGS])
