"""Weigh a change beside the words of a page, such as one of its byline or its picture."""

from urllib.parse import urlsplit

from recrawl.diff.marking import marked
from recrawl.diff.passages import Passage
from recrawl.diff.significance.scale import Tag, Weight
from recrawl.diff.significance.weighing import weigh
from recrawl.model.document import Detail, DetailName
from recrawl.parse.folding import fold
from recrawl.parse.words import words_of

# Of what the same edit would weigh in the story, which more people read.
_PROSE_SHARE = {DetailName.TITLE: 0.8, DetailName.DESCRIPTION: 0.6}
_CREDIT_LOST, _CREDIT_GAINED = 0.6, 0.3
_BACKDATED, _REDATED, _RETIMED = 0.65, 0.45, 0.15
_HIDDEN, _UNHIDDEN = 0.7, 0.3
_MEDIA_LOST, _MEDIA_REPLACED, _MEDIA_GAINED = 0.4, 0.3, 0.15
_TO_ANOTHER_HOST, _TO_ANOTHER_PAGE = 0.4, 0.2


def weigh_detail(detail: Detail) -> Weight:
    """Its tag is its name. That of a title or a description is followed by those of its words."""
    name = detail.name.value
    if detail.name not in _PROSE_SHARE:
        return Weight(_strength(detail), (name,))
    words = weigh([marked(Passage(detail.old, detail.new))])
    if words.is_cosmetic:
        return Weight(words.significance, (*words.tags, name))
    tags = (name, *(tag for tag in words.tags if tag != Tag.WORDING))
    return Weight(round(words.significance * _PROSE_SHARE[detail.name], 3), tags)


def _strength(detail: Detail) -> float:
    old, new = detail.old, detail.new
    match detail.name:
        case DetailName.BYLINE:
            return _CREDIT_LOST if _words(old) - _words(new) else _CREDIT_GAINED
        case DetailName.PUBLISHED:  # a date that could be read begins with its year, month and day
            was, now = (value.partition(" ")[0] for value in (old, new))
            return _RETIMED if was == now else _BACKDATED if now < was else _REDATED
        case DetailName.ROBOTS:
            return _HIDDEN if _words(new) - _words(old) - {"none"} else _UNHIDDEN
        case DetailName.LINK:
            return _TO_ANOTHER_PAGE if _host(old) == _host(new) else _TO_ANOTHER_HOST
        case _:
            return _MEDIA_REPLACED if old and new else _MEDIA_LOST if old else _MEDIA_GAINED


def _words(value: str) -> set[str]:
    return set(words_of(fold(value)))


def _host(address: str) -> str:
    try:
        return (urlsplit(address).hostname or "").removeprefix("www.")
    except ValueError:
        return address
