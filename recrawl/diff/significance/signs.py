"""Compare what a paragraph said before and after, and find the signs that the change matters."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from recrawl.diff.align import hunks
from recrawl.diff.marking import Excerpt, without
from recrawl.diff.significance.cancelling import CONTENT, Wording, cancel_likes, sides
from recrawl.diff.significance.lexicon import Lexicon, Sense
from recrawl.diff.significance.scale import Sign, Tag
from recrawl.diff.significance.terms import Term, terms_of
from recrawl.parse.folding import fold
from recrawl.parse.words import words_of

# The tag, and its strength where one such term gave way to another and where one only came or went.
_STRENGTHS = {
    Sense.FIGURE: (Tag.FIGURE, 0.85, 0.5),
    Sense.DATE: (Tag.DATE, 0.75, 0.3),
    Sense.NAME: (Tag.NAME, 0.75, 0.25),
    Sense.CERTAINTY: (Tag.CERTAINTY, 0.65, 0.45),
    Sense.ATTRIBUTION: (Tag.ATTRIBUTION, 0.35, 0.35),
}
NEGATED = Sign(Tag.NEGATION, 0.92)
_IN_A_REWRITE = 0.55  # the strength there of a negation or an opposite
_OPPOSITE, _QUOTE, _QUOTATION_MARKS, _SPEAKER = 0.8, 0.6, 0.2, 0.6
_LISTED = 0.45  # an item of an enumeration came or went
_PIVOT, _TENSE = 0.4, 0.35
_CLAIM_ADDED, _CLAIM_WITHDRAWN = 0.5, 0.6
_REORDERED_DOUBT = 0.6  # what signs lose, at most, in a sentence that was put in another order
_MOST_WORDING = 0.6
_HALF_WORDING = 2.5  # words replaced, at which wording has half of its most
_UNREPLACED_SHARE = 0.4  # what a word that only came or went counts for, beside one replaced
_PLAIN_SENTENCE = 16  # words, small ones aside
_CLAIM_WORDS = 4  # more on one side than on the other, small words aside
_REWRITE_WORDS = 6  # changed, from which a lost "not" may just be another way to say the same
_SPEAKER_REACH = 3  # terms between a name and "said"


def signs_in(paragraph: Excerpt, lexicon: Lexicon, names: Container[str]) -> Iterator[Sign]:
    """The signs of one marked paragraph. Words that only moved within it give none."""
    stretches = list(_stretches(paragraph))
    before, after = (
        terms_of("".join(texts), lexicon, names) for texts in zip(*stretches, strict=True)
    )
    old, new = sides(before, after)
    if not (before and after):
        yield from _whole_claim(old if before else new, is_new=not before)
        return
    places = [each for each in stretches if each[0] != each[1]]
    yield from _negated_words(old.own, new.own, lexicon)
    yield from cancel_likes(old, new, lexicon)
    yield from _negations(old, new, lexicon)
    yield from _exchanges(places, before, after, lexicon)
    yield from _pivots(places, old, new, lexicon)
    yield from _tenses(places, old, new, lexicon)
    yield from _repeats(before, after)
    yield from _enumerations(places, old, new)
    trust = 1 - _REORDERED_DOUBT * _reordered_share(old, new)
    for tag, strength in (*_facts(old, new), *_sources(old, new), *_extent(old, new)):
        yield Sign(tag, strength if tag == Tag.FIGURE else strength * trust)


def _stretches(paragraph: Excerpt) -> Iterator[tuple[str, str]]:
    """The paragraph as pairs of old and new text. Words that were only joined or split agree."""
    for _, group in groupby(paragraph, lambda piece: piece.kind == "same"):
        pieces = tuple(group)
        old, new = without("added", pieces), without("removed", pieces)
        bare_old, bare_new = (text.replace(" ", "").replace("-", "") for text in (old, new))
        is_respaced = bare_old.isalpha() and bare_old.casefold() == bare_new.casefold()
        yield (new if is_respaced else old), new


def _whole_claim(side: Wording, is_new: bool) -> Iterator[Sign]:
    """Text came or went whole. Its figures and names were not changed, so they get no tag."""
    if side.own:
        tag, most = (
            (Tag.CLAIM_ADDED, _CLAIM_ADDED) if is_new else (Tag.CLAIM_WITHDRAWN, _CLAIM_WITHDRAWN)
        )
        has_facts = any(term.sense in _STRENGTHS or term.is_quoted for term in side.own)
        yield Sign(tag, most * min(1, (side.words + 2 * has_facts + 1) / (_CLAIM_WORDS + 1)))
        yield Sign(Tag.WORDING, _wording(0, side.words))
        if any(term.is_quoted for term in side.own):
            yield Sign(Tag.QUOTE, _QUOTATION_MARKS)


def _negated_words(went: list[Term], came: list[Term], lexicon: Lexicon) -> Iterator[Sign]:
    """Find "legal" that became "illegal". That "not legal" did is no change of sense."""
    for bare, prefixed in ((went, came), (came, went)):
        words = {term.word for term in bare if term.sense is not Sense.NAME and len(term.word) > 3}
        for term in prefixed:
            roots = {term.word.removeprefix(prefix) for prefix in lexicon.negative_prefixes}
            if words & (roots - {term.word}):
                if negation := next((x for x in bare if x.sense is Sense.NEGATION), None):
                    bare.remove(negation)
                else:
                    yield NEGATED
                break


def _facts(old: Wording, new: Wording) -> Iterator[Sign]:
    for sense, (tag, replaced, alone) in _STRENGTHS.items():
        went, came = old.keys(sense), new.keys(sense)
        if went and came and sense is Sense.NAME:
            # Among many other new words, a new name may be just another way to name the same.
            names = sum(term.sense is sense for term in (*old.own, *new.own))
            yield Sign(tag, alone + (replaced - alone) * names / (len(old.own) + len(new.own)))
        elif went and came:
            yield Sign(tag, replaced)
        elif sense is Sense.CERTAINTY and (went or came):
            # A hedge that is all that came or went was meant; among other words it may be style.
            yield Sign(tag, replaced if len(old.own) + len(new.own) == 1 else alone)
        elif (went | came) - {"1"}:  # "one" is as often a pronoun
            yield Sign(tag, alone)
    if old.keys(Sense.UNIT) and new.keys(Sense.UNIT):
        yield Sign(Tag.FIGURE, _STRENGTHS[Sense.FIGURE][1])


def _negations(old: Wording, new: Wording, lexicon: Lexicon) -> Iterator[Sign]:
    is_rewrite = old.words + new.words > _REWRITE_WORDS and min(old.words, new.words) > 1
    if old.keys(Sense.NEGATION) != new.keys(Sense.NEGATION):
        is_in_a_claim = abs(old.words - new.words) >= _CLAIM_WORDS
        yield Sign(Tag.NEGATION, _IN_A_REWRITE) if is_rewrite or is_in_a_claim else NEGATED
    went, came = ({lexicon.poles.get(term.key, 0) for term in side.own} for side in (old, new))
    if any(-pole in came - went for pole in went - came if pole):
        yield Sign(Tag.OPPOSITE, _IN_A_REWRITE if is_rewrite else _OPPOSITE)


def _sources(old: Wording, new: Wording) -> Iterator[Sign]:
    """What somebody is quoted as saying changed, or who said it."""
    quoted = [{term.key for term in side.terms if term.is_quoted} for side in (old, new)]
    if quoted[0] & quoted[1] and any(term.is_quoted for term in (*old.own, *new.own)):
        yield Sign(Tag.QUOTE, _QUOTE)
    elif quoted[0] != quoted[1] and not quoted[0] & quoted[1]:
        yield Sign(Tag.QUOTE, _QUOTATION_MARKS)
    if _has_own_speaker(old) and _has_own_speaker(new) and old.words + new.words <= _REWRITE_WORDS:
        yield Sign(Tag.ATTRIBUTION, _SPEAKER)


def _has_own_speaker(side: Wording) -> bool:
    """Whether a name, or the word next to "said", is the side's own."""
    own = {term.key for term in side.own if term.sense in CONTENT and not term.is_quoted}
    terms = [term for term in side.terms if term.sense is not Sense.SMALL]
    return any(
        terms[near].key in own and (near == at - 1 or terms[near].sense is Sense.NAME)
        for at, term in enumerate(terms)
        if term.sense is Sense.ATTRIBUTION
        for near in range(max(0, at - _SPEAKER_REACH), min(len(terms), at + 2))
    )


def _reordered_share(old: Wording, new: Wording) -> float:
    """Of the terms that are not where they were, the share that only moved, as in a paraphrase."""
    before, after = (
        [term.key for term in side.terms if term.sense is not Sense.SMALL] for side in (old, new)
    )
    changed = len(old.own) + len(new.own)
    unaligned = hunks(before, after)
    went = Counter(key for hunk in unaligned for key in before[hunk.removed])
    moved = (went & Counter(key for hunk in unaligned for key in after[hunk.added])).total()
    return 2 * moved / (2 * moved + changed) if moved else 0


def _pivots(
    places: Sequence[tuple[str, str]], old: Wording, new: Wording, lexicon: Lexicon
) -> Iterator[Sign]:
    """Find "rose by 5%" that became "rose to 5%". Beside other new words, it may be grammar."""
    pairs = ({fold(text.strip()) for text in place} for place in places)
    is_turned = any(len(pair) == 2 and pair <= group for pair in pairs for group in lexicon.pivots)
    if is_turned and not (old.own or new.own):
        yield Sign(Tag.WORDING, _PIVOT)


def _tenses(
    places: Sequence[tuple[str, str]], old: Wording, new: Wording, lexicon: Lexicon
) -> Iterator[Sign]:
    """Find "is the chairman" that became "was". Beside other new words, it may be grammar."""
    for place in () if old.own or new.own else places:
        went, came = ({_verb(x, lexicon) for x in terms_of(text, lexicon)} for text in place)
        if any(a and b and a[0] == b[0] for a in went - came for b in came - went):
            yield Sign(Tag.TENSE, _TENSE)


def _verb(term: Term, lexicon: Lexicon) -> tuple[int | str, int] | None:
    """Which verb a term would be and in which tense, by the lexicon's list or by its ending."""
    if term.sense is not Sense.WORD:
        return lexicon.tenses.get(term.word)
    tenses = enumerate(lexicon.tense_endings)
    return next(((term.key, tense) for tense, each in tenses if term.word.endswith(each)), None)


def _repeats(before: list[Term], after: list[Term]) -> Iterator[Sign]:
    """A word that both sides have came or went once more. That is slight, but not cosmetic.

    One such name for another is who did it: "Roe met Wu, and [Roe|Wu] paid".
    """
    old, new = (Counter(x[:2] for x in side if x.sense in CONTENT) for side in (before, after))
    went, came = ({x[0] for x in a - b if x in b} for a, b in ((old, new), (new, old)))
    if Sense.NAME in went & came:
        yield Sign(Tag.NAME, _SPEAKER)
    if went or came:
        yield Sign(Tag.WORDING, _wording(bool(went and came), 1))


def _enumerations(places: Sequence[tuple[str, str]], old: Wording, new: Wording) -> Iterator[Sign]:
    """Words came or went with a comma or an "and" of their own: one thing more, or one less."""
    for side, own, tag in ((0, old, Tag.CLAIM_WITHDRAWN), (1, new, Tag.CLAIM_ADDED)):
        words = {term.word for term in own.own if term.is_listed}
        if any(not place[1 - side] and words & {*words_of(fold(place[side]))} for place in places):
            yield Sign(tag, _LISTED)


def _extent(old: Wording, new: Wording) -> Iterator[Sign]:
    replaced, gained = min(old.words, new.words), new.words - old.words
    if gained >= _CLAIM_WORDS:
        yield Sign(Tag.CLAIM_ADDED, _CLAIM_ADDED)
    elif -gained >= _CLAIM_WORDS:
        yield Sign(Tag.CLAIM_WITHDRAWN, _CLAIM_WITHDRAWN)
    if replaced or gained:
        # A few words say more in a headline or a short sentence than in a long one.
        length = sum(term.sense is not Sense.SMALL for term in new.terms)
        stress = max(1, _PLAIN_SENTENCE / max(length, _CLAIM_WORDS)) ** 0.5
        yield Sign(Tag.WORDING, _wording(stress * replaced, stress * abs(gained)))


def _wording(replaced: float, unreplaced: float) -> float:
    words = replaced + _UNREPLACED_SHARE * unreplaced
    return _MOST_WORDING * words / (words + _HALF_WORDING)


def _exchanges(
    places: Sequence[tuple[str, str]], before: list[Term], after: list[Term], lexicon: Lexicon
) -> Iterator[Sign]:
    """Terms that changed places while the rest stood still, as when the dead and the hurt swap."""
    if len(places) < 2:
        return
    old, new = ([x for x in terms if x.sense is not Sense.SMALL] for terms in (before, after))
    if len(old) == len(new):
        pairs = [(a, b) for a, b in zip(old, new, strict=True) if a.key != b.key]
        is_swap = len(pairs) == 2 and {a.key for a, _ in pairs} == {b.key for _, b in pairs}
        if pairs and all(a.sense is b.sense is Sense.FIGURE for a, b in pairs):
            yield Sign(Tag.FIGURE, _STRENGTHS[Sense.FIGURE][1])
        elif is_swap and abs(old.index(pairs[0][0]) - old.index(pairs[1][0])) > 1:
            is_names = any(term.sense is Sense.NAME for term in pairs[0] + pairs[1])
            yield (
                Sign(Tag.NAME, _STRENGTHS[Sense.NAME][1])
                if is_names
                else Sign(Tag.WORDING, _MOST_WORDING)
            )
    # A "not" that left one clause for another.
    alone = [
        [term.sense for term in terms_of(" ".join(place), lexicon) if term.sense is not Sense.SMALL]
        for place in places
        if not all(place)
    ]
    rest = [[x.key for x in terms if x.sense is not Sense.NEGATION] for terms in (old, new)]
    if [Sense.NEGATION] in alone and rest[0] == rest[1] and old != new:
        yield NEGATED
