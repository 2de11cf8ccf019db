"""Find the terms that one side of a change has and the other has nothing like."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from recrawl.diff.significance.lexicon import Lexicon, Sense
from recrawl.diff.significance.scale import Sign, Tag
from recrawl.diff.significance.spelling import is_kindred, is_respelt, is_same_name
from recrawl.diff.significance.terms import Term

CONTENT = (Sense.WORD, Sense.NAME)

_RESPELT_NAME, _NEARLY_THE_SAME = Sign(Tag.NAME, 0.3), Sign(Tag.WORDING, 0.08)
_EXACT = (Sense.FIGURE, Sense.UNIT, Sense.DATE)
_MAX_PAIRED = 30  # terms on a side, beyond which they are not compared with one another
_SURE_LETTERS = 6  # a shorter word that was respelt may well be another, so it is not cosmetic
_MAX_INITIALS = 6


@dataclass(frozen=True, slots=True)
class Wording:
    """The terms of one side of a change, and those of them that the other side lacks."""

    terms: list[Term]
    own: list[Term]

    def keys(self, sense: Sense) -> set[str]:
        return {term.key for term in self.own if term.sense is sense}

    @property
    def words(self) -> float:
        """How much its own terms say, in common words."""
        return sum(term.gravity for term in self.own)


def sides(before: list[Term], after: list[Term]) -> tuple[Wording, Wording]:
    return Wording(before, _lacking(before, after)), Wording(after, _lacking(after, before))


def cancel_likes(old: Wording, new: Wording, lexicon: Lexicon) -> Iterator[Sign]:
    """Take out the own terms of the two sides that stand for one another, for a slight sign."""
    if max(len(old.own), len(new.own)) > _MAX_PAIRED:
        return
    for side, other in ((old, new), (new, old)):
        yield from _cancel_initials(side, other)
    for went in [term for term in old.own if term.sense not in _EXACT]:
        for came in (term for term in new.own if term.sense not in _EXACT):
            if (signs := _likeness(went, came, lexicon)) is not None:
                old.own.remove(went)
                new.own.remove(came)
                yield from signs
                break
    for side, other in ((old, new), (new, old)):
        if not other.keys(Sense.NAME):
            yield from _cancel_fuller_names(side)


def _lacking(terms: Sequence[Term], others: Sequence[Term]) -> list[Term]:
    """Those of `terms` that `others` lack. To repeat a word less or more often says nothing new."""
    left, found = Counter(term.key for term in others), []
    for term in terms:
        is_there = left[term.key] > 0 or (term.sense in CONTENT and term.key in left)
        if not is_there and term.sense is not Sense.SMALL:
            found.append(term)
        if left[term.key]:
            left[term.key] -= 1
    return found


def _likeness(went: Term, came: Term, lexicon: Lexicon) -> list[Sign] | None:
    """What is left of the change from one term to the other; None if they are not alike."""
    is_name = went.sense is came.sense is Sense.NAME
    if is_name and is_same_name(went.word, came.word):
        return [_NEARLY_THE_SAME]
    if is_respelt(went.word, came.word):
        is_sure = max(len(went.word), len(came.word)) >= _SURE_LETTERS
        return [_RESPELT_NAME] if is_name else [] if is_sure else [_NEARLY_THE_SAME]
    if went.sense in CONTENT and came.sense in CONTENT and is_kindred(went.word, came.word):
        return [_RESPELT_NAME if is_name else _NEARLY_THE_SAME]
    is_near = lexicon.near.get(went.key, set()) & lexicon.near.get(came.key, set())
    return [_NEARLY_THE_SAME] if is_near else None


def _cancel_initials(short: Wording, full: Wording) -> Iterator[Sign]:
    """Cancel "WHO" against "World Health Organization"."""
    words = [term for term in full.terms if term.sense is not Sense.SMALL]
    initials = "".join(term.word[0] for term in words)
    for term in [
        x for x in short.own if x.sense is Sense.NAME and 1 < len(x.word) <= _MAX_INITIALS
    ]:
        if (at := initials.find(term.word)) >= 0:
            short.own.remove(term)
            full.own[:] = [each for each in full.own if each not in words[at : at + len(term.word)]]
            yield _NEARLY_THE_SAME


def _cancel_fuller_names(side: Wording) -> Iterator[Sign]:
    """A first name or a title beside a name that both sides have tells of nobody new."""
    for before, after in zip(side.terms[-2::-1], side.terms[:0:-1], strict=True):
        is_fuller = before.sense is after.sense is Sense.NAME and not after.is_listed
        if is_fuller and before in side.own and after not in side.own and not before.is_listed:
            side.own.remove(before)
            yield _NEARLY_THE_SAME
