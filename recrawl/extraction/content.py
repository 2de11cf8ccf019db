"""Extract the content of a body as a document."""

from dataclasses import astuple, replace
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec

from recrawl.extraction.fingerprint import full_hash, simhash
from recrawl.extraction.formats import Content
from recrawl.extraction.locate import find_anchors
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import UNORDERED, Line, Reading
from recrawl.extraction.stamps import is_live_value
from recrawl.extraction.story import story_lines
from recrawl.extraction.teasers import (
    is_blog_roll,
    is_listing,
    item_text,
    listing_items,
    opens_with_prose,
)
from recrawl.model.document import Document, Kind, Rules
from recrawl.parse.words import tokens, words_of

REVISION = 3  # raise it with any change that can alter what is extracted from a body
_SHORT_WORDS = 80
_version = cache(version)


def extractor_name(rules: Rules, kind: Kind) -> str:
    """Differs whenever the same body could be read differently."""
    name = f"recrawl/{REVISION}"
    if kind is Kind.ARTICLE:
        name += f" trafilatura/{_version('trafilatura')}"
    elif kind is Kind.PDF and find_spec("pypdf"):
        name += f" pypdf/{_version('pypdf')}"
    extracting = replace(rules, ignore=(), min_simhash_distance=0)
    if extracting == Rules():
        return name
    return f"{name} rules/{full_hash(repr(astuple(extracting)))[:8]}"


def kind_of(page: HtmlPage) -> Kind:
    box, metadata = page.headline.box, page.metadata
    following = [index for index in page.main if not box or index >= box.end]
    is_story = box and metadata.is_dated_article
    if metadata.is_live_blog or (is_story and opens_with_prose(page.blocks, following, page.cards)):
        return Kind.ARTICLE
    listing = is_listing(page.blocks, following, page.cards, metadata.is_article)
    listing = listing or (not metadata.is_article and is_blog_roll(page.blocks, following))
    return Kind.LISTING if listing else Kind.ARTICLE


def read_page(page: HtmlPage, kind: Kind, known_anchors: list[int] | None = None) -> Reading:
    """With `known_anchors`, the story is not located anew."""
    box, metadata, anchors = page.headline.box, page.metadata, []
    if page.applied.selected or kind is Kind.LISTING:
        lines = _listed_lines(page)
    else:
        anchors = known_anchors or find_anchors(page.root, page.blocks, page.cards, box)
        lines = story_lines(page, anchors)
    texts = [line.text for line in lines]
    document = _document(kind, page.headline.text, texts, page.rules)
    text_hash = document.text_hash
    if document.words < _SHORT_WORDS:
        text_hash = full_hash(f"{text_hash} {_distinguishing_marks(page, bool(lines))}")
    if page.applied.fields:
        text_hash = full_hash(f"{text_hash} {page.applied.fields}")
    document = replace(
        document,
        text_hash=text_hash,
        published_at=metadata.published_at,
        modified_at=metadata.modified_at,
        author=metadata.author,
        language=metadata.language,
        canonical_url=metadata.canonical_url,
        directives=metadata.directives,
        fields=page.applied.fields,
    )
    position, selected = box.start if box else -1, bool(page.applied.selected)
    return Reading(
        document, tuple(lines), document.title, page.keys, position, selected, tuple(anchors)
    )


def read_content(content: Content, url: str, rules: Rules) -> Reading:
    document = _document(content.kind, content.title, list(content.lines), rules)
    if len(content.lines) == 0 or (content.kind is Kind.JSON and document.words < 5):
        # Two empty feeds, or two answers of `[]`, are not copies of each other.
        document = replace(document, text_hash=full_hash(f"{document.text_hash} {url}"))
    lines = tuple(Line(text, position) for position, text in enumerate(content.lines))
    return Reading(document, lines, content.title)


def retitled(document: Document, title: str) -> Document:
    """The same text under another headline."""
    return replace(document, title=title, text_hash=_text_hash(title, document.text))


def _listed_lines(page: HtmlPage) -> list[Line]:
    """What the user selected, or else the items of a listing."""
    blocks, box = page.blocks, page.headline.box
    if page.applied.selected:
        texts = {index: blocks[index].text for index in page.main}
    else:
        items = listing_items(blocks, page.main, page.cards)
        texts = {index: item_text(blocks[index]) for index in items}
    return [
        Line(text, index, href=blocks[index].href)
        for index, text in texts.items()
        if not (box and box.holds(index))
    ]


def _document(kind: Kind, title: str, lines: list[str], rules: Rules) -> Document:
    text = "\n".join(lines)
    compared = "\n".join(sorted(lines)) if kind in UNORDERED else text
    words = words_of(compared)
    return Document(
        kind=kind,
        title=title,
        text=text,
        text_hash=_text_hash(title, compared),
        simhash=simhash(words or words_of(title)),
        words=len(words),
        extractor=extractor_name(rules, kind),
    )


def _text_hash(title: str, text: str) -> str:
    return full_hash(" ".join([*tokens(title), "\n", *tokens(text)]))


def _distinguishing_marks(page: HtmlPage, has_text: bool) -> list[str]:
    """What else tells two pages apart when they have little text: pictures, figures, links."""
    blocks = (
        (page.all_blocks[index] for index in page.main)
        if not page.applied.selected
        else page.all_blocks
    )
    marks = {
        f"{block.text} {block.href.partition('?')[0]}"
        for block in blocks
        if not is_live_value(block.text)
    }
    return sorted({*marks, *page.media, page.head.title, "" if has_text else page.url})
