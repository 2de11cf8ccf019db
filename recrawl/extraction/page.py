"""An HTML body, read only as far as each check needs."""

from functools import cached_property

from lxml.html import HtmlElement

from recrawl.extraction.blocks import Block, read_blocks
from recrawl.extraction.fingerprint import full_hash, short_hash
from recrawl.extraction.headline import Headline, find_headline
from recrawl.extraction.metadata import Metadata, read_head, read_metadata
from recrawl.extraction.rules import apply_rules
from recrawl.extraction.teasers import Card, find_cards, main_part
from recrawl.model.document import Rules
from recrawl.parse.tree import parse_html, strip_hidden_values, strip_unseen

_MEDIA = ("img", "iframe", "video", "audio", "source", "embed", "frame")


class HtmlPage:
    def __init__(self, html: str, url: str, rules: Rules) -> None:
        self.html, self.url, self.rules = html, url, rules
        self.root: HtmlElement = parse_html(html)
        self.head = read_head(self.root)
        self.applied = apply_rules(self.root, rules)
        self.media = [element.get("src", "") for element in self.root.iter(*_MEDIA)]
        strip_unseen(self.root)
        if not self.applied.selected:
            strip_hidden_values(self.root)

    @cached_property
    def visible_hash(self) -> str:
        """Equal for two bodies only if they show the same text."""
        roots = self.applied.selected or (self.root,)
        pieces = (piece for root in roots for piece in root.xpath(".//text()", smart_strings=False))
        text = " ".join("\0".join(pieces).split())
        return full_hash(f"{self.titles_hash}\0{self.applied.fields}\0{text}")

    @cached_property
    def titles_hash(self) -> int:
        return short_hash(f"{self.head.title}\0{self.head.tags.get('og:title')}")

    @cached_property
    def all_blocks(self) -> list[Block]:
        return read_blocks([self.root], self.url)

    @cached_property
    def blocks(self) -> list[Block]:
        """The blocks that may be content: all of them, unless the user selected some."""
        selected = self.applied.selected
        return read_blocks(selected, self.url) if selected else self.all_blocks

    @cached_property
    def keys(self) -> tuple[int, ...]:
        return tuple([short_hash(block.text) for block in self.blocks])

    @cached_property
    def metadata(self) -> Metadata:
        return read_metadata(self.head, self.url)

    @cached_property
    def headline(self) -> Headline:
        found = find_headline(self.blocks, self.metadata, self.url)
        if self.applied.selected and not found.box:
            return Headline(find_headline(self.all_blocks, self.metadata, self.url).text)
        return found

    @cached_property
    def cards(self) -> dict[int, Card]:
        return find_cards(self.blocks, self.headline.box)

    @cached_property
    def main(self) -> list[int]:
        """The indexes of the blocks outside navigation, adverts and margins."""
        if self.applied.selected:
            return list(range(len(self.blocks)))
        return main_part(self.blocks, self.headline.box)
