"""Whether two values of a detail say the same, however they are spelt."""

import re
from dataclasses import dataclass

from recrawl.detect.details.addresses import is_same_target, is_token, picture_name
from recrawl.durations import DAY_S, HOUR_S, MINUTE_S
from recrawl.extraction.details.values import UNLABELLED, DetailValue
from recrawl.extraction.headline import title_parts
from recrawl.extraction.lexicon import pattern
from recrawl.extraction.rules import without_ignored
from recrawl.extraction.stamps import TIME_OF_DAY, without_dates, without_live_values
from recrawl.model.document import DetailName
from recrawl.parse.dates import parse_date
from recrawl.parse.words import words_of

_BADGE = re.compile(r"^\W*[(\[]\d+\+?(?: \w+){0,2}[)\]]|[(\[]\d{1,3}\+?[)\]](?=\s*(?:$|[|–—-]))")
_CLOCK_TIME = re.compile(r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\b)?", re.IGNORECASE)
_ZONE = re.compile(r"\d\d:\d\d[\d:.]*\s?(?:Z|[+-]\d\d|GMT|UTC)")
_JOINING_WORDS = frozenset({"and", "und", "et", "y", "e", "en", "och", "og", "и"})
_HEADLINE_WORDS = 6  # a part of a title with so many is no site's or section's name
_ZONE_STEP_S = 15 * MINUTE_S
_MAX_ZONE_S = 14 * HOUR_S
_LEAST_CUT_DESCRIPTION = 8  # words


@dataclass(frozen=True, slots=True)
class Sameness:
    url: str  # of the page
    ignore: tuple[str, ...]  # the user's patterns

    def __call__(self, old: DetailValue, new: DetailValue) -> bool:
        if old.text == new.text:
            return True
        before, after = (without_ignored(value.text, self.ignore) for value in (old, new))
        if before == after:
            return True
        match new.name:
            case DetailName.LINK | DetailName.EMBED:
                return is_same_target(before, after, self.url)
            case DetailName.PICTURE:
                return _is_same_picture(old, new)
            case DetailName.PUBLISHED:
                return _is_same_date(old, new)
            case DetailName.BYLINE:
                return _names(before) == _names(after)
            case DetailName.TITLE:
                return _is_same_title(before, after, f"{old.context} {new.context}")
            case DetailName.DESCRIPTION:
                return _is_same_description(before, after)
        return False


def _is_same_picture(old: DetailValue, new: DetailValue) -> bool:
    before, after = (set(map(picture_name, (each.text, *each.alternatives))) for each in (old, new))
    if before & after:
        return True
    # Names that say nothing are outweighed by an alternative text that stays.
    return bool(old.context) and old.context == new.context and all(map(is_token, before | after))


def _is_same_date(old: DetailValue, new: DetailValue) -> bool:
    before, after = parse_date(old.text), parse_date(new.text)
    if before is None or after is None:
        return True
    moved_s = after - before
    if moved_s > 0 and (new.place == UNLABELLED or (old.context and new.context)):
        return True  # it may be, or keeps step with, the date of modification
    if not (TIME_OF_DAY.search(old.text) and TIME_OF_DAY.search(new.text)):
        is_rounded = TIME_OF_DAY.search(old.text + new.text)
        return abs(moved_s) < DAY_S + _MAX_ZONE_S if is_rounded else not moved_s
    if -MINUTE_S < moved_s < HOUR_S:
        return True
    are_zoned = _ZONE.search(old.text) and _ZONE.search(new.text)
    clocks = (TIME_OF_DAY.findall(value.text)[0] for value in (old, new))
    may_be_zone = abs(moved_s) <= _MAX_ZONE_S and abs(moved_s) % _ZONE_STEP_S < MINUTE_S
    return may_be_zone and (not are_zoned or len(set(clocks)) == 1)


def _names(byline: str) -> set[str]:
    words = set(words_of(byline)) - _JOINING_WORDS
    return {word for word in words if not pattern("details", "by").fullmatch(word)}


def _steady_words(text: str) -> tuple[str, ...]:
    return tuple(words_of(without_dates(_CLOCK_TIME.sub("", without_live_values(text)))))


def _is_same_title(old: str, new: str, headlines: str) -> bool:
    """Whether they differ only in counters, clocks and the names of the site and section."""
    before, after = (
        [words for part in title_parts(_BADGE.sub("", title)) if (words := _steady_words(part))]
        for title in (old, new)
    )
    if set(before) <= set(after) or set(after) <= set(before):
        return True
    known = set(words_of(headlines))
    return not (_own_parts(before, known) - set(after) and _own_parts(after, known) - set(before))


def _own_parts(parts: list[tuple[str, ...]], headline: set[str]) -> set[tuple[str, ...]]:
    """The parts of a title that are about the page: the most like its headline, and long ones."""
    likest = max(parts, key=lambda words: (len(headline.intersection(words)), len(words)))
    return {likest, *(words for words in parts if len(words) >= _HEADLINE_WORDS)}


def _is_same_description(old: str, new: str) -> bool:
    """Whether they are the same, but for clocks and the place where one is cut off."""
    shorter, longer = sorted(map(_steady_words, (old, new)), key=len)
    is_cut = len(shorter) >= _LEAST_CUT_DESCRIPTION and " ".join(longer).startswith(
        " ".join(shorter)
    )
    return shorter == longer or is_cut
