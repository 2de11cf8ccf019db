"""An HTML body, read only as far as each check needs."""

import re
from functools import cached_property
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from recrawl.extraction.blocks import HEADLINE_SIZE, PROSE_SIZE, Block, read_blocks
from recrawl.extraction.embedded import DataStory, find_story, paragraphs_in
from recrawl.extraction.fingerprint import full_hash, short_hash
from recrawl.extraction.headline import Headline, find_headline
from recrawl.extraction.metadata import Metadata, read_head, read_metadata
from recrawl.extraction.prose import is_prose
from recrawl.extraction.rules import apply_rules
from recrawl.extraction.shown import mark_frames, mark_struck_text, unmask_addresses
from recrawl.extraction.strangers import find_comments, find_other_stories
from recrawl.extraction.teasers import TeaserCard, find_cards, main_part
from recrawl.model.document import Rules
from recrawl.parse.tree import fit_for_tree, parse_html, strip_hidden_values, strip_unseen
from recrawl.parse.words import size

_MEDIA = ("img", "iframe", "video", "audio", "source", "embed", "frame")
_DATA_TAG = "recrawl-data"  # the box in which a story from the page's data is put
_JSON_ATTRIBUTES = f"""//@*[starts-with(., '{{"')][string-length() > {2 * PROSE_SIZE}]"""
_DATED_PATH = re.compile(r"/(?:19|20)\d\d[/-]?[01]\d[/-]?(?:[0-3]\d)?[/-].{8}")
_SERIAL = re.compile(r"//[^/]+/.*(?:\d{6}|id=\d{3})")
_SECTION_PATH = re.compile(r"(?:/[^\W\d]+(?:-[^\W\d]+)?){1,4}/?")  # "/news/home-affairs/"
_FRONT_PATH = re.compile(r"/?|/index\.\w+")


class HtmlPage:
    def __init__(self, html: str, url: str, rules: Rules, root: HtmlElement | None = None) -> None:
        """`root` is the tree of `html`, if it has been parsed already. It is altered."""
        self.html, self.url, self.rules = html, url, rules
        self.root: HtmlElement = parse_html(html) if root is None else root
        self.head = read_head(self.root)
        unmask_addresses(self.root, html)
        self.applied = apply_rules(self.root, rules)
        self.media = [element.get("src", "") for element in self.root.iter(*_MEDIA)]
        self.scripts = list(self.root.iter("script"))
        self.supplied = DataStory()  # the story that `with_story` has put into the tree
        mark_frames(self.root)
        strip_unseen(self.root)
        mark_struck_text(self.root, html)
        if not self.applied.selected:
            strip_hidden_values(self.root)

    def with_story(self, story: DataStory) -> "HtmlPage":
        """The page as it would be if its scripts had put the story below the headline."""
        page = HtmlPage(self.html, self.url, self.rules)
        headline = find_headline(read_blocks([page.root], self.url), self.metadata, self.url).box
        shown = {block.text for block in self.blocks}
        parts = [("p", text) for text in story.paragraphs if text not in shown]
        box = page.root.makeelement(_DATA_TAG)
        for tag, text in parts if headline else [("h1", story.headline), *parts]:
            box.append(page.root.makeelement(tag))
            box[-1].text = fit_for_tree(text)
        if headline and headline.element is not None and headline.element is not page.root:
            headline.element.addnext(box)
        else:
            next(page.root.iter("main"), page.root).append(box)
        page.supplied, page.visible_hash = story, self.visible_hash
        page.data_story = self.data_story
        return page

    def is_from_data(self, block: Block) -> bool:
        return bool(block.box.parent and block.box.parent.tag == _DATA_TAG)

    @cached_property
    def data_story(self) -> DataStory:
        """The story that the page's JSON holds, whether or not the markup shows it too."""
        scripts = [script.text for script in self.scripts if len(script.text or "") > PROSE_SIZE]
        scripts += self.root.xpath(_JSON_ATTRIBUTES, smart_strings=False)
        if not scripts:
            return DataStory()
        declared = DataStory(
            self.metadata.declared_headline, tuple(paragraphs_in(self.metadata.declared_body)), True
        )
        embedded = find_story(scripts, [*self.metadata.titles, self.headline.text])
        # JSON-LD often holds only the opening.
        is_fuller = embedded.size > 2 * declared.size and (embedded.is_sure or not declared.size)
        return embedded if is_fuller else declared

    @cached_property
    def visible_hash(self) -> str:
        """Equal for two bodies only if they show the same text."""
        return full_hash(f"{self.titles_hash} {self.applied.fields} {self.keys}")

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
    def is_hub(self) -> bool:
        """Whether this may be a front or section page, by its plain address and its short name."""
        address = urlsplit(self.url)
        is_section = (
            _SECTION_PATH.fullmatch(address.path) and size(self.headline.text) < HEADLINE_SIZE
        )
        return not address.query and bool(is_section or _FRONT_PATH.fullmatch(address.path))

    @cached_property
    def is_news(self) -> bool:
        """Whether this is a dated story, unlike a document such as terms or guidance."""
        return self.metadata.is_dated_article or bool(_DATED_PATH.search(self.url))

    @cached_property
    def is_story(self) -> bool:
        """Whether this may well be a story, dated or not: it says so, or has a serial number."""
        return self.is_news or self.metadata.is_article or bool(_SERIAL.search(self.url))

    @cached_property
    def headline(self) -> Headline:
        found = find_headline(self.blocks, self.metadata, self.url)
        if self.applied.selected and not found.box:
            return Headline(find_headline(self.all_blocks, self.metadata, self.url).text)
        return found

    @cached_property
    def cards(self) -> dict[int, TeaserCard]:
        return find_cards(self.blocks, self.headline.box)

    @cached_property
    def main(self) -> list[int]:
        """The indexes of the blocks outside navigation, adverts and margins."""
        if self.applied.selected:
            return list(range(len(self.blocks)))
        return main_part(self.blocks, self.headline.box, self.cards)

    @cached_property
    def comments(self) -> set[int]:
        """The indexes of the blocks that readers wrote."""
        return find_comments(self.blocks, self._prose, self.headline.box, self.metadata)

    @cached_property
    def other_stories(self) -> set[int]:
        """The indexes of the blocks of whole stories that are appended to the page's own."""
        if self.metadata.is_live_blog:
            return set()
        return find_other_stories(self.blocks, self._prose, self.headline.box, self.is_news)

    def is_own_prose(self, block: Block) -> bool:
        """Whether the block is prose that may be part of the page's story."""
        return block in self._own_prose

    @cached_property
    def _own_prose(self) -> set[Block]:
        return set(self.own_prose)

    @cached_property
    def own_prose(self) -> list[Block]:
        strangers = self.comments | self.other_stories
        return [block for block in self._prose if block.index not in strangers]

    @cached_property
    def _prose(self) -> list[Block]:
        return [
            block
            for block in self.blocks
            if block.size >= HEADLINE_SIZE and block.index not in self.cards
            if is_prose(block) and not self.headline.holds(block.index)
        ]
