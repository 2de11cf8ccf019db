"""Texts and queries as the search index sees them: folded words, and phrases made of them."""

import re
import unicodedata
from dataclasses import dataclass

from recrawl.errors import UsageError
from recrawl.parse.folding import fold
from recrawl.parse.words import UNSPACED, plain, tidy

_MAX_QUERY_WORDS = 200
_LEAST_STEM = 3  # letters before a `*`; a shorter stem is the start of too many words
_LINE_END = "¶"  # a word that no query has, so that no phrase runs from one line into the next
# Korean has spaces, but writes its particles on to the word before.
BY_ITSELF = f"{UNSPACED}\uac00-\ud7a3"
_WORD_BY_ITSELF = re.compile(f"[{BY_ITSELF}]")
_TRADEMARKS = re.compile("[™℠]")  # which would fold to letters, on the end of a name
_TERM = re.compile(r'"(?P<phrase>[^"]*)(?P<closed>"\*?)?|[^\s"]\S*')
_QUOTES = re.compile("[«»「」『』]")


class _Spacing(dict[int, str]):
    """A table for `str.translate` that leaves only words, with spaces between them."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character)[0] not in "LNM":
            spaced = " "
        else:
            spaced = f" {character} " if _WORD_BY_ITSELF.match(character) else character
        self[code] = spaced
        return spaced


_SPACING = _Spacing()


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words that must stand together and in order. Most phrases have only one."""

    words: tuple[str, ...]
    is_open: bool = False  # the last word may have any ending

    def starts_in(self, words: list[str]) -> list[int]:
        """Each place in `words` at which the phrase begins."""
        *head, last = self.words
        return [
            at - len(head)
            for at, word in enumerate(words)
            if (word.startswith(last) if self.is_open else word == last)
            and at >= len(head)
            and words[at - len(head) : at] == head
        ]


def folded(text: str) -> str:
    """The text as search and watch rules compare it: without case, accents or width."""
    return fold(_TRADEMARKS.sub(" ", text))


def spaced(text: str) -> str:
    """The text's words, folded, with spaces between. In CJK and Thai each character is a word."""
    return folded(text).translate(_SPACING)


def indexed_form(text: str) -> str:
    """What the index is given of a text."""
    return f" {_LINE_END} ".join(map(spaced, text.split("\n")))


def parse_query(query: str) -> tuple[Phrase, ...]:
    """The phrases that a text must all have. Only quotation marks and a final `*` are syntax."""
    if not isinstance(query, str):
        raise UsageError(f"a query is a text, not a {type(query).__name__}")
    phrases = []
    for term in _TERM.finditer(_QUOTES.sub('"', folded(tidy(query)))):
        if term["phrase"] is not None and not term["closed"]:
            raise UsageError('the query opens a quotation mark and does not close it: add a "')
        if words := tuple(spaced(term[0]).split()):
            is_open = term[0].rstrip('"').endswith("*") and not _WORD_BY_ITSELF.match(words[-1])
            if is_open and len(words[-1]) < _LEAST_STEM:
                raise UsageError(f"{term[0]}: give at least {_LEAST_STEM} letters before a *")
            phrases.append(Phrase(words, is_open))
    if not phrases:
        raise UsageError("the query has no word in it: signs and punctuation are not searched")
    if sum(len(phrase.words) for phrase in phrases) > _MAX_QUERY_WORDS:
        raise UsageError(f"the query is too long: it may have {_MAX_QUERY_WORDS} words")
    return tuple(dict.fromkeys(phrases))


def rule_words(query: str) -> list[str]:
    """The words and phrases of a query as they were typed, for the `words` of a watch rule."""
    terms = (term[0] for term in _TERM.finditer(_QUOTES.sub('"', plain(tidy(query)))))
    return [term.replace('"', "") for term in terms if spaced(term).strip()]


def match_expression(phrases: tuple[Phrase, ...]) -> str:
    """The phrases for FTS5. Their words hold only letters, digits and marks, and are quoted."""
    return " AND ".join(f'"{" ".join(each.words)}"{"*" * each.is_open}' for each in phrases)
