"""Read a text as terms: words whose spelling, inflection or way to write a number is gone."""

import re
from collections.abc import Container, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from recrawl.diff.significance.lexicon import Lexicon, Meaning, Sense
from recrawl.parse.folding import fold
from recrawl.parse.words import TOKEN, WORD, plain, size

_SYMBOLS = "$€£¥₹₽₩₪₺%％°<>≤≥"
# The parts of a token such as "$5bn" or "18-year-old". A hyphen is a sign only at its start.
_PART = re.compile(rf"(?:^-)?\d+(?:[.,]\d+)*|[{_SYMBOLS}]|[^\d{_SYMBOLS}/+*:,_-]+")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:([.,])\d{2,3})*?([.,])\d{3}")
_NUMBER = re.compile(r"-?\d{1,24}(?:\.\d{1,24})?")
_QUOTATION = re.compile(
    r'"[^"]+"|«[^«»]+»|»[^«»]+«|「[^「」]+」|(?<!\w)\'(?=\w)(?:[^\']|\'(?=\w)){1,600}\'(?!\w)'
)
_BEFORE_A_SENTENCE = frozenset(".!?:\"'«»—–-|•(¿¡")
_COMMAS = frozenset(",،、")
_TITLE_CASE_SHARE = 0.75  # of the longer words with a capital, from which a capital says nothing
_UNSPACED = 0.5  # of a word, that one character is in a script without spaces
_LONGER_WORD = 4  # letters


class Term(NamedTuple):
    sense: Sense
    key: str  # the same for terms that mean the same
    word: str  # as it is written, folded
    is_quoted: bool
    is_listed: bool = False  # it stands next to a comma, an "and" or an "or"
    gravity: float = 1.0  # how much it says, beside a common word


class _Word(NamedTuple):
    text: str
    is_first: bool  # of its sentence
    is_quoted: bool
    follows_comma: bool


def terms_of(text: str, lexicon: Lexicon, names: Container[str] = ()) -> list[Term]:
    """The terms of a text, in order. `names` are words that are known to be names, folded."""
    words = list(_words(text, lexicon))
    # Where the language is not known, an accent may make another word.
    folded = [_fold(word.text) if lexicon.meanings else word.text.casefold() for word in words]
    capitals = [word.text[0].isupper() for word in words if len(word.text) >= _LONGER_WORD]
    is_title = len(capitals) > 2 and sum(capitals) > _TITLE_CASE_SHARE * len(capitals)
    pairs = zip(words, folded, strict=True)
    is_joint = [*(word.follows_comma or bare in lexicon.joining for word, bare in pairs), False]
    found, at = list[Term](), 0
    while at < len(words):
        (sense, key), length = _meaning_at(folded, at, lexicon)
        if (
            sense is Sense.WORD
            and lexicon.gravity.get(key, 1) == 1
            and (
                _is_name(words, at, is_title, lexicon)
                or (words[at].text.istitle() and folded[at] in names)
            )
        ):
            sense = Sense.NAME
        is_listed = is_joint[at] or is_joint[at + length] or folded[at - 1] in lexicon.joining
        gravity = _UNSPACED if size(folded[at]) > len(folded[at]) else lexicon.gravity.get(key, 1)
        found.append(Term(sense, key, folded[at], words[at].is_quoted, is_listed, gravity))
        at += length
    return list(_with_whole_numbers(found))


def _meaning_at(words: Sequence[str], at: int, lexicon: Lexicon) -> tuple[Meaning, int]:
    word = words[at]
    if word[-1:].isdecimal():
        return Meaning(Sense.FIGURE, _value(word, lexicon.decimal_mark)), 1
    if word in _SYMBOLS:
        return Meaning(Sense.UNIT, word), 1
    return lexicon.meaning_at(words, at)


def _words(text: str, lexicon: Lexicon) -> Iterator[_Word]:
    text = _SPACED_THOUSANDS.sub("", plain(text))
    for pattern, replacement in lexicon.spellings:
        text = pattern.sub(replacement, text)
    quotations = (found.span() for found in _QUOTATION.finditer(text))
    start, end, is_first, follows_comma = 0, 0, True, False
    for token in TOKEN.finditer(text):
        while token.start() >= end:
            start, end = next(quotations, (len(text), len(text)))
        is_first |= token[0] in _BEFORE_A_SENTENCE
        follows_comma |= token[0] in _COMMAS
        for part in _parts(token[0]):
            yield _Word(part, is_first, token.start() > start, follows_comma)
            is_first = follows_comma = False


def _parts(token: str) -> list[str]:
    if token.isalpha():
        return [token]
    parts = _PART.findall(token) if WORD.match(token) else []
    return [bare for x in parts if (bare := x if x[-1].isdecimal() else x.replace(".", ""))]


def _is_name(words: Sequence[_Word], at: int, is_title: bool, lexicon: Lexicon) -> bool:
    """Whether the word has a capital that neither its place nor the language's rules explain."""
    word = words[at]
    if "@" in word.text[:-1]:  # an address or a handle, which needs none
        return True
    if word.text.islower() or word.text.lower() == word.text:
        return False
    if is_title:
        return not word.text.istitle() and not all(each.text.isupper() for each in words[:5])
    if not word.text.istitle() or not (word.is_first or lexicon.capitalises_nouns):
        return True
    before = words[at - 1] if at and not word.is_first else None
    after = words[at + 1] if at + 1 < len(words) and not words[at + 1].is_first else None
    return any(_is_beside_a_name(each, lexicon) for each in (before, after) if each)


def _is_beside_a_name(word: _Word, lexicon: Lexicon) -> bool:
    """Whether it is another part of a name, or a word such as "said"."""
    sense = lexicon.meaning_at([_fold(word.text)], 0)[0].sense
    is_capital = word.text.istitle() and not word.is_first
    return sense is Sense.ATTRIBUTION or (is_capital and sense is Sense.WORD)


def _value(digits: str, decimal_mark: str) -> str:
    """One spelling for a number in the digits of any script. A date or a version stays as it is."""
    digits = "".join(str(int(each)) if each.isdecimal() else each for each in digits)
    marks = re.findall("[.,]", digits)
    is_whole = len(set(marks)) == 1 and (len(marks) > 1 or marks[0] != decimal_mark)
    if is_whole and _THOUSANDS.fullmatch(digits):
        number = digits.replace(marks[0], "")
    elif len(set(marks)) > 1:
        number = digits.replace(marks[0], "").replace(",", ".")
    else:
        number = digits.replace(",", ".")
    return _spelt(Decimal(number)) if _NUMBER.fullmatch(number) else digits


def _with_whole_numbers(terms: Sequence[Term]) -> Iterator[Term]:
    """The terms, with each run such as "twenty five" or "1.5 million" as one figure."""
    parts: list[Decimal] = []
    for at, term in enumerate([*terms, Term(Sense.SMALL, "", "", False)]):
        is_number = term.sense in (Sense.FIGURE, Sense.MULTIPLIER) and _NUMBER.fullmatch(term.key)
        value = Decimal(term.key) if is_number else None
        if parts and (value is None or not _continues(parts[-1], terms[at - 1], term, value)):
            yield terms[at - 1]._replace(sense=Sense.FIGURE, key=_spelt(sum(parts, Decimal())))
            parts = []
        if value is None:
            yield from terms[at : at + 1]
        elif term.sense is Sense.MULTIPLIER:
            count = Decimal()
            while parts and (parts[-1] < value or not count):
                count += parts.pop()
            parts.append((count or 1) * value)
        else:
            parts.append(value)


def _continues(last: Decimal, before: Term, term: Term, value: Decimal) -> bool:
    """Whether a term is part of the number before it, as "five" is after "twenty"."""
    if term.sense is Sense.MULTIPLIER:
        return before.sense is not Sense.MULTIPLIER or term.key != before.key
    is_spelt = not (term.word[-1].isdecimal() or before.word[-1].isdecimal())
    fits = 0 < value < last and int(last) % 10 ** len(str(int(value))) == 0
    return fits and (is_spelt or before.sense is Sense.MULTIPLIER)


def _spelt(number: Decimal) -> str:
    return f"{number.normalize():f}"


@lru_cache(maxsize=2**14)
def _fold(word: str) -> str:
    return fold(word) or word
