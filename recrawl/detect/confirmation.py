"""Spare trafilatura on the new pages of a template whose story it has found in one place each time.

A page's structure proposes a story: its largest body of unmarked prose. While a template is new,
trafilatura is asked all the same, and the host's profile counts whether both led to the same text.
"""

import re

from recrawl.detect.profile import HostProfile, sightings_of
from recrawl.extraction.blocks import Block
from recrawl.extraction.fingerprint import short_hash
from recrawl.extraction.labels import labeller
from recrawl.extraction.layout import zone_around
from recrawl.extraction.locate import Location, locate
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Reading
from recrawl.model.document import Kind

_AGREEMENTS = 4  # that confirm a template. One disagreement ends the trust in it for good
_AUDIT_EVERY = 10  # pages, chosen by their addresses
_SERIAL = re.compile(r"\S*\d\S*")  # a class such as `post-1234`


class Proposal:
    """Where the structure of an article puts its story, and what its host has shown about that."""

    def __init__(self, page: HtmlPage, host: HostProfile) -> None:
        self._page, self._host = page, host
        headline = page.headline.position
        prose = [block for block in page.own_prose if not block.box.use_beside(headline)]
        self._story: list[Block] = []
        self._template = ""
        if prose and not page.applied.selected:
            zone = zone_around(page.blocks, prose)
            self._story = [block for block in prose if zone.holds(block.index)]
            around = (x for x in self._story[0].box.outwards() if x.holds(self._story[-1].index))
            boxes = (box for box in around if box.classes and box.tag != "body")
            names = {f"{box.tag} {_SERIAL.sub('', box.classes or '')}" for box in boxes}
            self._template = f"{page.is_news} {sorted(names)}"

    def locate(self) -> Location:
        return locate(self._page, self._host.is_common, self._story)

    @property
    def is_trusted(self) -> bool:
        """Whether the template is confirmed, and this page is not one of its audits."""
        is_confirmed = self._count("agreed") >= _AGREEMENTS and not self._count("disagreed")
        return is_confirmed and short_hash(self._page.url) % _AUDIT_EVERY != 0

    def lesson(self, reading: Reading) -> bytes:
        """What the page's reading teaches the host's profile about this template."""
        if not self._template or self.is_trusted or self._count("disagreed"):
            return b""
        if not self._count("seen"):  # a template that is met only once is not worth the trial
            return sightings_of([self._key("seen")])
        outcome = "agreed" if self._gives(reading) else "disagreed"
        return sightings_of([self._key("seen"), self._key(outcome)])

    def _gives(self, reading: Reading) -> bool:
        if (anchors := self.locate().anchors) == reading.anchors:
            return True
        label = labeller(self._page, Kind.ARTICLE, anchors)
        content = [block.index for block in self._page.blocks if label(block).result.is_content]
        return content == [line.position for line in reading.lines]

    def _count(self, outcome: str) -> int:
        return self._host.count(self._key(outcome)) if self._template else 0

    def _key(self, outcome: str) -> str:
        return f"\0{outcome} {self._template}"  # no block has this text
