"""Recognise clocks, counters, dates, advert labels and correction notices by their wording."""

import re
from functools import lru_cache

from recrawl.extraction.lexicon import mentions, pattern
from recrawl.parse.words import ends_sentence, size, words_of

STRUCK_OUT = "[struck out]"  # stands in the text for words that the page strikes through
CLOCK = pattern("stamps", "clock")
TIME_OF_DAY = re.compile(r"\d\d?:\d\d")

_LIVE = pattern("stamps", "live")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d[\d.,:/-]*")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_CONSENT_TOPICS = ("cookies", "privacy", "partners", "consent")

# Sizes, in letters. The "rest" of a line is what is left without its figures or its clock.
_MAX_STAMP_SIZE = 100
_MAX_REST_OF_STAMP = 60
_MAX_REST_OF_CLOCK = 45
_MAX_REST_OF_COUNTER = 25
_MAX_REST_OF_SENTENCE = 15
_MAX_REST_OF_DATE = 32
_MAX_ADVERT_LABEL = 60
_LEAST_NOTICE = 35
_MAX_NOTICE = 3000
_HANGUL = re.compile("[가-힣]")  # a syllable says as much as two or three letters


def without_live_values(text: str) -> str:
    """The text less its "5 minutes ago" and "12 comments"."""
    return _LIVE.sub("", text)


def without_figures(text: str) -> str:
    return _NUMBER.sub("#", text)


def without_dates(text: str) -> str:
    """The text less its dates, years and times of day."""
    return _YEAR.sub("", pattern("stamps", "date").sub("", text))


def has_figure(text: str) -> bool:
    return bool(_DIGIT.search(text))


def has_date(text: str) -> bool:
    """Whether the text holds a date or a time of day."""
    return has_figure(text) and bool(pattern("stamps", "date").search(text))


def is_live_value(text: str) -> bool:
    """A short line that is worded as a clock or a counter, and is not a sentence about one."""
    return len(text) <= _MAX_STAMP_SIZE and _is_live_value(text)


@lru_cache(maxsize=4096)  # several rules ask about one block, and a site's pages share theirs
def _is_live_value(text: str) -> bool:
    if not (mentions("stamps", "maybe_live", text) and mentions("stamps", "live", text)):
        return bool(pattern("stamps", "day").fullmatch(text))
    rest = _NUMBER.sub("", without_live_values(text))
    if ends_sentence(text):  # "Updated 3 days ago.", but not "He left 3 days ago."
        words = words_of(pattern("stamps", "label").sub("label", rest))
        return size(rest) < _MAX_REST_OF_COUNTER and len(words) <= 1
    return size(rest) <= (_MAX_REST_OF_CLOCK if CLOCK.search(text) else _MAX_REST_OF_COUNTER)


def is_tally(text: str) -> bool:
    """A count that is given to a name, as in the results of an election."""
    name, colon, count = text.partition(": ")
    return bool(colon and _LIVE.match(count)) and not CLOCK.search(text) and not _LIVE.search(name)


def is_stamp(text: str) -> bool:
    """Shaped like a date or a counter in any language: figures, few words, and no price."""
    if len(text) > _MAX_STAMP_SIZE or not has_figure(text):
        return False
    most = _MAX_REST_OF_SENTENCE if ends_sentence(text) else _MAX_REST_OF_STAMP
    return size(_NUMBER.sub("", text)) <= most and not pattern("stamps", "money").search(text)


def is_revision_date(text: str) -> bool:
    """A line that says only when the page was last updated."""
    if len(text) > _MAX_STAMP_SIZE or not has_date(text):
        return False
    rest, labels = pattern("stamps", "updated").subn("", without_dates(text))
    return bool(labels) and not has_figure(rest) and size(rest) <= _MAX_REST_OF_DATE


def is_advert_label(text: str) -> bool:
    is_short = len(text) < _MAX_ADVERT_LABEL
    return is_short and bool(pattern("furniture", "advert_label").fullmatch(text))


def is_appeal(text: str) -> bool:
    """Asks readers to subscribe, follow or give."""
    return bool(pattern("furniture", "appeal").search(text))


def speaks_of_consent(text: str) -> bool:
    """Whether the text speaks of at least two of cookies, privacy, partners and consent."""
    return sum(mentions("walls", topic, text) for topic in _CONSENT_TOPICS) > 1


def is_notice(text: str) -> bool:
    """Tells readers that the story was corrected or updated, and says more than when."""
    if len(text) > _MAX_NOTICE or not mentions("notices", "notice", text):
        return text == STRUCK_OUT
    return size(_NUMBER.sub("", text)) + len(_HANGUL.findall(text)) > _LEAST_NOTICE
