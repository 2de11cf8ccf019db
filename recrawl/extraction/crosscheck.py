"""Check a reading against the rest of its page, and say where it may fall short."""

import re
from collections.abc import Iterable

from recrawl.extraction.blocks import BODY_SIZE, PROSE_SIZE
from recrawl.extraction.embedded import DataStory, paragraphs_in
from recrawl.extraction.furniture import Use
from recrawl.extraction.locate import IsCommon, is_consent_banner
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.prose import total_size
from recrawl.extraction.reading import Line, Reading, Role
from recrawl.extraction.rules import without_ignored
from recrawl.model.document import Document, Doubt, Kind
from recrawl.parse.words import size, words_of

_THIN = 2 * BODY_SIZE  # letters of prose
_NEXT_TO_NOTHING = 2 * PROSE_SIZE
_LEAST_GUESS = BODY_SIZE // 2  # letters in a story that only its place in the data suggests
_MUCH_FULLER = 1.5
_PIECE = 30  # letters of the data's story looked for at a time in the markup
_SAMPLES = 20
_LEAST_SCRIPT = 2000  # letters of code on a page that may build itself
_BUILDS = re.compile(r"\bfetch\(|XMLHttpRequest|\.innerHTML\s*=|^\s*import\b")
# "Loading…" and the like, in words and in letters.
_PLACEHOLDER_WORDS = 3
_PLACEHOLDER = 30
_MOUNTS = ("root", "app", "__next", "__nuxt", "story", "article", "content")


def prose_size(lines: Iterable[Line]) -> int:
    sizes = (size(line.text) for line in lines if line.role is not Role.LINK)
    return sum(each for each in sizes if each >= PROSE_SIZE)


def may_lack_story(page: HtmlPage, kind: Kind, lines: Iterable[Line]) -> bool:
    """Whether the markup has so little prose that the page's data should be looked at."""
    if page.applied.selected or (kind is Kind.LISTING and not page.metadata.is_dated_article):
        return False
    shown = prose_size(line for line in lines if line.role is not Role.ITEM)
    if shown < _THIN:
        return True
    declared = page.metadata.declared_body
    most = _MUCH_FULLER * shown
    return len(declared) > most and sum(map(size, paragraphs_in(declared))) > most


def missing_story(page: HtmlPage, reading: Reading) -> DataStory | None:
    """The story in the page's data, if the markup shows less than half of it."""
    if not reading.is_thin:
        return None
    story = page.data_story
    shown = prose_size(line for line in reading.lines if line.role is not Role.ITEM)
    if story.size < _NEXT_TO_NOTHING or story.size < _MUCH_FULLER * shown:
        return None
    if not story.is_sure and (shown >= _LEAST_GUESS or story.size < _LEAST_GUESS):
        return None
    told = "".join(words_of(" ".join(story.paragraphs)))
    visible = "".join(words_of(reading.document.text))
    starts = range(0, len(told), max(_PIECE, len(told) // _SAMPLES))
    found = sum(told[at : at + _PIECE] in visible for at in starts)
    return story if _MUCH_FULLER * found < len(starts) else None


def doubt_about(
    page: HtmlPage, reading: Reading, is_disputed: bool, is_common: IsCommon
) -> Doubt | None:
    """The first reason to think that the reading is not the page's whole content."""
    document, watched = reading.document, prose_size(reading.lines)
    if reading.selected:
        return None if document.words else Doubt.NO_TEXT
    if size(document.text) < _NEXT_TO_NOTHING and _builds_itself(page, document):
        return Doubt.NEEDS_SCRIPTS
    if not document.words:
        return Doubt.NO_TEXT
    if reading.is_from_data and not page.supplied.is_sure:
        return Doubt.GUESSED_FROM_DATA
    if document.kind is Kind.LISTING:
        is_story = page.metadata.is_dated_article and not page.is_hub and page.headline.box
        return Doubt.READINGS_DIFFER if is_story else None
    if is_disputed:
        return Doubt.READINGS_DIFFER
    if _unwatched_prose(page, reading, is_common) > max(watched, BODY_SIZE):
        return Doubt.UNWATCHED_PROSE
    if not page.is_news and _unwatched_lines(page, reading, is_common) > max(
        size(document.text), BODY_SIZE // 2
    ):
        return Doubt.UNWATCHED_PROSE
    is_short = 2 * document.words < page.metadata.declared_words
    if watched < _THIN and (is_short or page.metadata.is_locked):
        return Doubt.PARTIAL
    # Many a story is a picture or a film with a line of text, but so is one that was misread.
    return Doubt.PARTIAL if page.is_news and watched < _NEXT_TO_NOTHING else None


def doubt_under(document: Document, ignore: tuple[str, ...]) -> Doubt | None:
    """The document's doubt, given the user's `ignore` patterns."""
    lines = document.text.splitlines()
    if ignore and document.words and not any(words_of(without_ignored(x, ignore)) for x in lines):
        return Doubt.ALL_IGNORED
    return None if document.doubt is Doubt.ALL_IGNORED else document.doubt


def has_code(page: HtmlPage) -> bool:
    """Whether the page has enough of a script to build itself."""
    return any(
        each.get("src") or len(each.text or "") > _LEAST_SCRIPT or _BUILDS.search(each.text or "")
        for each in page.scripts
    )


def _builds_itself(page: HtmlPage, document: Document) -> bool:
    """Whether the page has scripts, and an empty box for them to fill or nothing else to show."""
    if not has_code(page):
        return False
    boxes = (box for box in page.root.iter("div", "main", "article") if box.get("id") in _MOUNTS)
    is_waiting = document.words <= _PLACEHOLDER_WORDS and not page.root.xpath("//img | //video")
    return is_waiting or any(size(box.text_content().strip()) <= _PLACEHOLDER for box in boxes)


def _unwatched_prose(page: HtmlPage, reading: Reading, is_common: IsCommon) -> int:
    """The size of the page's own prose that is left out, bar what is plainly furniture."""
    watched, centre = {line.position for line in reading.lines}, page.headline.position
    return total_size(
        block
        for block in page.own_prose
        if block.index not in watched
        and block.index > centre
        and not block.box.is_declared_beside(centre)
        and not is_common(block.text)
        and not is_consent_banner(page, block)
    )


def _unwatched_lines(page: HtmlPage, reading: Reading, is_common: IsCommon) -> int:
    """The size of all else that is left out, however short: a directory's rows, or buttons."""
    watched, centre = {line.position for line in reading.lines}, page.headline.position
    return total_size(
        block
        for block in page.blocks[centre + 1 :]
        if not (block.index in watched or block.is_link or block.box.is_declared_beside(centre))
        and all(x.use <= Use.MARGIN and x.tag != "form" for x in block.box.marks_beside(centre))
        and not is_common(block.text)
        and not is_consent_banner(page, block)
    )
