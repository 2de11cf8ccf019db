"""Weigh the changed paragraphs of an edit."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from recrawl.diff.marking import Excerpt, Piece, sentences, without
from recrawl.diff.significance.lexicon import lexicon_for
from recrawl.diff.significance.scale import Sign, Tag, Weight, weight_of
from recrawl.diff.significance.signs import NEGATED, signs_in
from recrawl.parse.folding import fold

LISTING_MOST = 0.4  # a listing is meant to change
_ITEMS = Sign("items", 0.1)
_NOTICE = Sign(Tag.NOTICE, 0.65)
_FILE = Sign("file", 0.5)
_SEPARATE_SENTENCES = 2  # changed in one paragraph, from which each is also read alone
_AFTER_A_SMALL_LETTER = re.compile(r"(?<=[^\W\dA-Z_] )[^\W\da-z_]\w+")


class _Names:
    """The words that a text has with a capital in mid-sentence, and never without one."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __contains__(self, word: object) -> bool:
        return word in self._words

    @cached_property
    def _words(self) -> set[str]:
        capitals = {word for word in _AFTER_A_SMALL_LETTER.findall(self._text) if word.istitle()}
        written = set(self._text.split())
        return {fold(word) for word in capitals if word.lower() not in written}


def weigh(
    paragraphs: Iterable[Excerpt],
    language: str | None = None,
    text: str = "",
    *,
    notice_added: bool = False,
) -> Weight:
    """The weight of these marked paragraphs. `text` is the page's, which helps to know names."""
    return weight_of([*_signs(list(paragraphs), language, text), *[_NOTICE] * notice_added])


def weigh_listing(items: Sequence[Excerpt], language: str | None) -> Weight:
    """Items that come and go are routine, and one that is reworded counts for less than a story."""
    reworded = [item for item in items if len(item) > 1]
    routine = [_ITEMS] * (len(reworded) < len(items))
    significance, tags = weight_of([*_signs(reworded, language, ""), *routine])
    return Weight(
        round(max(significance * LISTING_MOST, min(significance, _ITEMS.strength)), 3), tags
    )


def weigh_file() -> Weight:
    """Of a file whose words cannot be read."""
    return weight_of([_FILE])


def _signs(paragraphs: Sequence[Excerpt], language: str | None, text: str) -> Iterator[Sign]:
    # Paragraphs that came and went whole are read as one, so that text which moved cancels out.
    whole = [each[0] for each in paragraphs if len(each) == 1]
    pooled = tuple(
        Piece(kind, " | ".join(texts))
        for kind in ("removed", "added")
        if (texts := [piece.text for piece in whole if piece.kind == kind])
    )
    names = _Names(text)
    for paragraph in filter(None, [pooled, *(each for each in paragraphs if len(each) > 1)]):
        lexicon = lexicon_for(without("removed", paragraph) or paragraph[0].text, language)
        known = () if lexicon.capitalises_nouns else names
        changed = sentences(paragraph)
        together = tuple(piece for each in changed for piece in (*each, Piece("same", " ")))
        yield from signs_in(together or paragraph, lexicon, known)
        if len(changed) >= _SEPARATE_SENTENCES:
            # What one sentence gains must not hide the "not" that another loses.
            for sentence in changed:
                found = signs_in(sentence, lexicon, known)
                yield from (sign for sign in found if sign == NEGATED)
