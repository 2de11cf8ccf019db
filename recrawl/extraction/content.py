"""Extract the content of a body as a document."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from itertools import zip_longest

from recrawl.extraction.blocks import Block
from recrawl.extraction.crosscheck import doubt_about, may_lack_story
from recrawl.extraction.fingerprint import full_hash, markup_sample, simhash
from recrawl.extraction.formats import Content
from recrawl.extraction.furniture import Use
from recrawl.extraction.labels import Label, labeller
from recrawl.extraction.locate import IsCommon, Location
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.prose import is_count, is_prose, is_structured
from recrawl.extraction.reading import UNORDERED, Line, Reading, Role
from recrawl.extraction.stamps import is_live_value, is_revision_date
from recrawl.extraction.teasers import item_text
from recrawl.model.document import Document, Doubt, Kind, Rules
from recrawl.parse.words import tokens, words_of
from recrawl.urls import resolve

REVISION = 6  # raise it with any change that can alter what is extracted from a body
_SHORT_WORDS = 80
_LEAST_DATA_WORDS = 5
_MAX_ASIDES = 120
_LEAST_ASIDE = 40  # letters in a line that is no sentence
_FRONT_TEASERS = 15
_version = cache(version)
_LIBRARIES = {  # by module
    Kind.PDF: {"pypdf": "pypdf", "cryptography": "cryptography"},
    Kind.OFFICE: {"docx": "python-docx", "pptx": "python-pptx", "openpyxl": "openpyxl"},
    Kind.CALENDAR: {"icalendar": "icalendar"},
}


def extractor_name(rules: Rules, kind: Kind) -> str:
    """Differs whenever the same body could be read differently."""
    name = f"recrawl/{REVISION}"
    if kind is Kind.ARTICLE:
        name += f" trafilatura/{_version('trafilatura')}"
    for module, library in _LIBRARIES.get(kind, {}).items():
        name += f" {library}/{_version(library)}" if find_spec(module) else ""
    # By name, and only those that are set, so that a further kind of rule alters no stored name.
    extracting = {"select": rules.select, "drop": rules.drop, "fields": rules.fields}
    given = {key: value for key, value in extracting.items() if value}
    return f"{name} rules/{full_hash(json.dumps(given, sort_keys=True))[:8]}" if given else name


def read_page(page: HtmlPage, kind: Kind, location: Location, is_common: IsCommon) -> Reading:
    """Label every block, and make a document of those that are content."""
    label = labeller(page, kind, location.anchors)
    labelled = [(block, label(block)) for block in page.blocks]
    lines = tuple(
        _line(page, block, each.result) for block, each in labelled if each.result.is_content
    )
    reading = Reading(
        document=_page_document(page, kind, [line.text for line in lines]),
        lines=lines,
        headline=page.headline.text,
        keys=page.keys,
        headline_position=page.headline.position,
        selected=bool(page.applied.selected),
        anchors=location.anchors,
        asides=asides_among(page, kind, labelled),
        markup=markup_sample(map(str, {block.box.style for block in page.blocks})),
        is_news=page.is_news,
        revised=revision_date(page),
        is_from_data=bool(page.supplied.paragraphs),
        is_thin=bool(page.supplied.paragraphs) or may_lack_story(page, kind, lines),
    )
    doubt = doubt_about(page, reading, location.is_disputed, is_common)
    return replace(reading, document=replace(reading.document, doubt=doubt))


def asides_among(
    page: HtmlPage, kind: Kind, labelled: Iterable[tuple[Block, Label]]
) -> tuple[Line, ...]:
    """The blocks beside the content that are worth remembering, in case they are reworded."""
    has_facts = not page.is_news and (kind is Kind.ARTICLE or not _is_front(page))

    def is_fact(block: Block) -> bool:
        centre = page.headline.position
        if not has_facts or block.box.use_beside(centre) > Use.STAMP:
            return False
        return is_count(block) or (is_structured(block) and not block.is_link)

    asides = [
        Line(block.text, block.index, Role.ASIDE)
        for block, label in labelled
        if label.result is Role.ASIDE
        if is_prose(block) or (block.box.heading and block.size >= _LEAST_ASIDE) or is_fact(block)
    ]
    nearest = sorted(asides, key=lambda line: line.position < page.headline.position)
    return tuple(nearest[:_MAX_ASIDES])


def _is_front(page: HtmlPage) -> bool:
    return len({card for card in page.cards.values() if card.is_display}) >= _FRONT_TEASERS


def revision_date(page: HtmlPage) -> str:
    """A document's "Last updated" line. A news story's is a clock, and no notice of a change."""
    texts = () if page.is_news else (b.text for b in page.blocks if b.index not in page.cards)
    return next(filter(is_revision_date, texts), "")


def read_content(content: Content, url: str, rules: Rules) -> Reading:
    document = _document(content.kind, content.title, list(content.lines), rules)
    is_data = content.kind in (Kind.JSON, Kind.XML, Kind.CSV, Kind.CALENDAR)
    if not content.lines or (is_data and document.words < _LEAST_DATA_WORDS):
        # Two empty feeds, or two answers of `[]`, are not copies of each other.
        document = replace(document, text_hash=full_hash(f"{document.text_hash} {url}"))
    if content.fields:
        document = replace(document, text_hash=full_hash(f"{document.text_hash} {content.fields}"))
    doubt = content.doubt if content.lines else Doubt.NO_TEXT
    document = replace(document, fields=content.fields, doubt=doubt)
    owned = enumerate(zip_longest(content.lines, content.owners, fillvalue=""))
    lines = tuple(Line(text, position, href=owner) for position, (text, owner) in owned)
    return Reading(document, lines, content.title, selected=content.is_selected)


def retitled(document: Document, title: str) -> Document:
    """The same text under another headline."""
    return replace(document, title=title, text_hash=_text_hash(title, document.text))


def extended(reading: Reading, asides: list[Line]) -> Document:
    """The reading's document, with these lines from beside its content taken into the text."""
    document = reading.document
    if not asides:
        return document
    lines = sorted([*reading.lines, *asides], key=lambda line: line.position)
    whole = _document(document.kind, document.title, [line.text for line in lines], Rules())
    text_hash = full_hash(f"{document.text_hash} {whole.text_hash}")
    return replace(
        document, text=whole.text, text_hash=text_hash, simhash=whole.simhash, words=whole.words
    )


def _line(page: HtmlPage, block: Block, role: Role) -> Line:
    card = page.cards.get(block.index)
    text = item_text(block) if role is Role.ITEM else block.text
    return Line(text, block.index, role, card.href if card else block.href)


def _page_document(page: HtmlPage, kind: Kind, texts: list[str]) -> Document:
    document = _document(kind, page.headline.text, texts, page.rules)
    text_hash = document.text_hash
    if document.words < _SHORT_WORDS:
        text_hash = full_hash(f"{text_hash} {_distinguishing_marks(page, bool(texts))}")
    if page.applied.fields:
        text_hash = full_hash(f"{text_hash} {page.applied.fields}")
    return with_metadata(replace(document, text_hash=text_hash, fields=page.applied.fields), page)


def with_metadata(document: Document, page: HtmlPage) -> Document:
    """The document with what the page declares about itself."""
    metadata = page.metadata
    return replace(
        document,
        description=metadata.description or None,
        section=metadata.section or None,
        picture=resolve(metadata.picture, page.url) if metadata.picture else None,
        declared_live=metadata.is_live_blog,
        published_at=metadata.published_at,
        modified_at=metadata.modified_at,
        author=metadata.author,
        language=metadata.language,
        canonical_url=metadata.canonical_url,
        directives=metadata.directives,
    )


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
