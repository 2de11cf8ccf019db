"""The words that bear on significance, in one TOML file a language. en.toml explains the keys."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from recrawl.parse.folding import fold
from recrawl.parse.words import tokens, words_of

_GRAVITY = {"light": 0.3, "grave": 2.0}  # what such a word counts for, beside any other
_LEAST_STEM = 3  # letters
_SAMPLE_CHARS = 2000  # of a text, to tell its language
_STATED_VOTES = 2.5  # for the language that the page states, beside one for each small word
_LEAST_SHARE = 0.2  # of small words, to overrule a stated language that has no lexicon


class Sense(Enum):
    """What a word does in a sentence, as far as significance goes."""

    SMALL = auto()  # an article, or another word that only holds a sentence together
    WORD = auto()
    NAME = auto()
    FIGURE = auto()
    MULTIPLIER = auto()
    UNIT = auto()
    DATE = auto()
    NEGATION = auto()
    CERTAINTY = auto()
    ATTRIBUTION = auto()


class Meaning(NamedTuple):
    sense: Sense
    key: str  # the same for words that mean the same


@dataclass(frozen=True, slots=True)
class Lexicon:
    """The word lists of one language. With none, only digits, capitals and quotes are known."""

    meanings: dict[tuple[str, ...], Meaning] = field(default_factory=dict)  # by folded words
    longest: dict[str, int] = field(default_factory=dict)  # phrase, by its first word
    beginnings: dict[str, Meaning] = field(default_factory=dict)
    synonyms: dict[str, str] = field(default_factory=dict)  # by stem
    near: dict[str, set[int]] = field(default_factory=dict)  # by stem: its groups of near words
    poles: dict[str, int] = field(default_factory=dict)  # by stem; opposites have n and -n
    gravity: dict[str, float] = field(default_factory=dict)  # by stem, where it is not 1
    spellings: tuple[tuple[re.Pattern[str], str], ...] = ()
    endings: tuple[str, ...] = ()
    negative_prefixes: tuple[str, ...] = ()
    joining: frozenset[str] = frozenset()
    pivots: tuple[frozenset[str], ...] = ()
    tenses: dict[str, tuple[int, int]] = field(default_factory=dict)  # by word: verb and tense
    tense_endings: tuple[tuple[str, ...], ...] = ()  # of each tense
    decimal_mark: str = ""
    capitalises_nouns: bool = False

    def meaning_at(self, words: Sequence[str], at: int) -> tuple[Meaning, int]:
        """The meaning of the longest phrase that begins at this folded word, and its length."""
        word = words[at]
        for length in range(min(self.longest.get(word, 0), len(words) - at), 0, -1):
            if meaning := self.meanings.get(tuple(words[at : at + length])):
                return meaning, length
        for letters in range(min(len(word), 12), 0, -1) if self.beginnings else ():
            if meaning := self.beginnings.get(word[:letters]):
                return meaning, 1
        stem = self.stem(word)
        return Meaning(Sense.WORD, self.synonyms.get(stem, stem)), 1

    def stem(self, word: str) -> str:
        if word.endswith(self.endings):
            for ending in self.endings:
                if word.endswith(ending) and len(word) - len(ending) >= _LEAST_STEM:
                    word = word.removesuffix(ending)
                    break
        return word[:-1] if len(word) > _LEAST_STEM and word[-1] == word[-2] else word


def lexicon_for(text: str, stated: str | None) -> Lexicon:
    """That of the language whose small words the text has most of, helped by what the page says."""
    code, words = re.split("[-_]", (stated or "en").lower())[0], words_of(text[:_SAMPLE_CHARS])
    known = _small_words()
    hits = Counter(language for word in set(words) for language in known.get(word, ()))
    if code in _files():
        votes = {language: float(count) for language, count in hits.items()}
        votes[code] = hits[code] + (_STATED_VOTES if stated else 0.5)
        return _lexicon(max(sorted(votes), key=votes.__getitem__))
    language, count = max(sorted(hits.items()), key=lambda each: each[1], default=("", 0))
    return _lexicon(language) if count > max(2, _LEAST_SHARE * len(words)) else Lexicon()


@cache
def _files() -> dict[str, dict[str, Any]]:
    found = (file for file in files(__name__).iterdir() if file.name.endswith(".toml"))
    return {file.name[:-5]: tomllib.loads(file.read_text(encoding="utf-8")) for file in found}


@cache
def _small_words() -> dict[str, list[str]]:
    """For each small word, the languages that have it."""
    languages: dict[str, list[str]] = {}
    for language, lists in _files().items():
        for word in {*lists["small"].split(), *lists["negation"].split()}:
            languages.setdefault(word, []).append(language)
    return languages


@cache
def _lexicon(language: str) -> Lexicon:
    lists = _files()[language]
    spellings = lists.get("spellings", {}).items()
    lexicon = Lexicon(
        spellings=tuple((re.compile(old, re.IGNORECASE), new) for old, new in spellings),
        endings=tuple(sorted(fold(lists.get("endings", "")).split(), key=len, reverse=True)),
        negative_prefixes=tuple(fold(lists.get("negative_prefixes", "")).split()),
        joining=frozenset(fold(lists.get("joining", "")).split()),
        pivots=tuple(frozenset(fold(group).split()) for group in lists.get("pivots", ())),
        tenses={
            word: (verb, tense)
            for verb, forms in enumerate(lists.get("tenses", ()))
            for tense, words in enumerate(forms.split("/"))
            for word in fold(words).split()
        },
        tense_endings=tuple(tuple(x.split()) for x in lists.get("tense_endings", "").split("/")),
        decimal_mark=lists.get("decimal_mark", ""),
        capitalises_nouns=lists.get("capitalises_nouns", False),
    )
    for entry, meaning in _entries(lists):
        if entry.endswith("*"):
            lexicon.beginnings[fold(entry[:-1])] = meaning
        else:
            phrase = tuple(map(fold, tokens(entry.replace("_", " "))))
            lexicon.meanings[phrase] = meaning
            lexicon.longest[phrase[0]] = max(len(phrase), lexicon.longest.get(phrase[0], 0))
    for group in lists.get("synonyms", ()):
        first, *others = map(lexicon.stem, fold(group).split())
        lexicon.synonyms.update(dict.fromkeys(others, first))
    for number, group in enumerate(lists.get("near", "").strip().splitlines()):
        for word in fold(group).split():
            lexicon.near.setdefault(lexicon.meaning_at([word], 0)[0].key, set()).add(number)
    for axis, sides in enumerate(lists.get("opposites", ()), 1):
        for pole, side in zip((axis, -axis), sides.split("/"), strict=True):
            for word in fold(side).split():
                lexicon.poles[lexicon.meaning_at([word], 0)[0].key] = pole
    for name, gravity in _GRAVITY.items():
        for word in fold(lists.get(name, "")).split():
            lexicon.gravity[lexicon.meaning_at([word], 0)[0].key] = gravity
    return lexicon


def _entries(lists: dict[str, Any]) -> Iterator[tuple[str, Meaning]]:
    """Each word or phrase with its meaning. Where one is listed twice, the later counts."""
    for name, sense in (
        ("small", Sense.SMALL),
        ("negation", Sense.NEGATION),
        ("attribution", Sense.ATTRIBUTION),
    ):
        yield from ((entry, Meaning(sense, name)) for entry in lists.get(name, "").split())
    for name, sense in (
        ("certainty", Sense.CERTAINTY),
        ("phrases", Sense.WORD),
        ("dates", Sense.DATE),
        ("units", Sense.UNIT),
        ("amounts", Sense.FIGURE),
    ):
        groups = lists.get(name, ())
        for group in groups.split() if isinstance(groups, str) else groups:
            entries = re.split(r"[\s|]+", group.strip())
            yield from ((entry, Meaning(sense, fold(entries[0]))) for entry in entries)
    for name, sense in (("numbers", Sense.FIGURE), ("multipliers", Sense.MULTIPLIER)):
        value = -1
        for group in lists.get(name, "").split():
            spelt, _, given = group.partition("=")
            value = int(float(given)) if given else value + 1
            yield from ((entry, Meaning(sense, str(value))) for entry in spelt.split("|"))
