"""Which of the changes in a page's details are worth telling, and in what words."""

from dataclasses import dataclass
from datetime import UTC, datetime

from recrawl import urls
from recrawl.detect.details.addresses import picture_name
from recrawl.detect.details.tracks import Move, Track
from recrawl.detect.profile import HostProfile
from recrawl.extraction.details.values import ADDRESSES, SHOWN, DetailValue
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Reading
from recrawl.extraction.ruletable import Decision, RuleTable
from recrawl.extraction.stamps import TIME_OF_DAY
from recrawl.model.document import Detail, DetailName, Edit
from recrawl.parse.dates import parse_date
from recrawl.parse.words import words_of

_MEDIA = (DetailName.PICTURE, DetailName.EMBED)
_LEAST_MIGRATION = 3  # addresses of one sort that change at once
_ECHOED_WORDS = 8  # of a description


@dataclass(frozen=True, slots=True)
class Setting:
    """The visit at which some details moved."""

    url: str
    page: HtmlPage | None
    reading: Reading
    edit: Edit | None
    host: HostProfile
    tracks: tuple[Track, ...]  # as they were before it


def details_to_report(moves: list[Move], setting: Setting) -> tuple[Detail, ...]:
    """One detail for each thing that changed, though a page may both declare and show it."""
    moves = [move for move in moves if WORTH_TELLING.decide(move, setting).result]
    moves = [move for move in moves if not _is_migration(_value(move).name, moves, setting)]
    details: list[Detail] = []
    for move in sorted(moves, key=lambda move: _value(move).is_declared):
        value = _value(move)
        if not (value.is_declared and any(each.name is value.name for each in details)):
            old, new = (_wording(side, setting.url) for side in move)
            about = value.context if value.name in ADDRESSES else ""
            details.append(Detail(value.name, old, new, about))
    order = list(DetailName)
    return tuple(sorted(dict.fromkeys(details), key=lambda detail: order.index(detail.name)))


WORTH_TELLING = RuleTable[Move, Setting, bool](Decision(True, "a change"))
rule = WORTH_TELLING.rule


@rule("a value that only templates add and take away", False)
def _template_value(move: Move, _: Setting) -> bool:
    value = _value(move)
    is_editorial = value.name is DetailName.BYLINE or (
        value.name in _MEDIA and value.place == SHOWN
    )
    return not all(move) and not is_editorial


@rule("a byline that is still given in another way", False)
def _other_byline(move: Move, setting: Setting) -> bool:
    value = _value(move)
    others = (each.latest for each in setting.tracks if each.believed and not each.is_absent)
    is_given = any(each.name is value.name and each.place != value.place for each in others)
    return value.name is DetailName.BYLINE and not all(move) and is_given


@rule("the site's own picture or description", False)
def _common(move: Move, setting: Setting) -> bool:
    value = _value(move)
    return value.name in (*_MEDIA, DetailName.DESCRIPTION) and any(
        setting.host.is_common(side.text) for side in move if side
    )


@rule("a picture or an embed that a script is left to load", False)
def _still_there(move: Move, setting: Setting) -> bool:
    old, page = move.old, setting.page
    if move.new or not (old and page) or old.name not in _MEDIA:
        return False
    declared = picture_name(page.metadata.picture)
    name = picture_name(old.text)
    return name != declared and all(part in page.html.lower() for part in name.split("/"))


@rule("a title that follows the headline", False)
def _follows_headline(move: Move, setting: Setting) -> bool:
    edit, value = setting.edit, _value(move)
    is_retitled = bool(edit and edit.headline_changed) and value.name is DetailName.TITLE
    return is_retitled and _is_within(words_of(setting.reading.document.title), value.text)


@rule("a description that repeats the text", False)
def _follows_text(move: Move, setting: Setting) -> bool:
    value, document = _value(move), setting.reading.document
    if not setting.edit or value.name is not DetailName.DESCRIPTION:
        return False
    return _is_within(words_of(value.text)[:_ECHOED_WORDS], f"{document.title} {document.text}")


def _is_migration(name: DetailName, moves: list[Move], setting: Setting) -> bool:
    """Whether nearly all addresses of a sort changed at once, as when a site moves its files."""
    moved = sum(_value(move).name is name for move in moves)
    known = sum(track.latest.name is name for track in setting.tracks)
    return name in ADDRESSES and moved >= _LEAST_MIGRATION and 2 * moved > known


def _value(move: Move) -> DetailValue:
    value = move.new or move.old
    assert value
    return value


def _is_within(words: list[str], text: str) -> bool:
    return " ".join(words) in " ".join(words_of(text))


def _wording(value: DetailValue | None, url: str) -> str:
    if value is None:
        return ""
    if value.name in ADDRESSES:
        return urls.normalise(value.text, url) or value.text
    if value.name is DetailName.PUBLISHED and (at := parse_date(value.text)):
        form = "%Y-%m-%d %H:%M UTC" if TIME_OF_DAY.search(value.text) else "%Y-%m-%d"
        return datetime.fromtimestamp(at, UTC).strftime(form)
    return value.text
