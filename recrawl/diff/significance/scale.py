"""The tags of a change, and how the signs that it matters add up to a number from 0 to 1."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

_FURTHER_SHARE = 0.4  # of its strength, that a sign adds once a stronger one has been counted
_COSMETIC = 0.02


class Tag(StrEnum):
    """Why a change of words matters. Other changes are tagged with their kind or their detail."""

    FIGURE = "figure"
    DATE = "date"
    NAME = "name"
    NEGATION = "negation"
    OPPOSITE = "opposite"
    CERTAINTY = "certainty"
    TENSE = "tense"
    QUOTE = "quote"
    ATTRIBUTION = "attribution"
    CLAIM_ADDED = "claim_added"
    CLAIM_WITHDRAWN = "claim_withdrawn"
    NOTICE = "notice"  # of a correction or an update
    REVERT = "revert"
    WORDING = "wording"
    COSMETIC = "cosmetic"


class Sign(NamedTuple):
    """One reason to think that a change matters, and how strong it is alone, from 0 to 1."""

    tag: str
    strength: float


class Weight(NamedTuple):
    significance: float
    tags: tuple[str, ...]  # the strongest first

    @property
    def is_cosmetic(self) -> bool:
        return Tag.COSMETIC in self.tags


def weight_of(signs: Iterable[Sign]) -> Weight:
    """The strongest sign sets the level, and each other tag closes some of the gap to 1.

    A tag counts once, so many slight changes never outweigh one grave one. With no sign, a change
    is cosmetic.
    """
    strongest: dict[str, float] = {}
    for tag, strength in sorted(signs, key=lambda sign: -sign.strength):
        if tag != Tag.COSMETIC:
            strongest.setdefault(str(tag), strength)
    if not strongest:
        return Weight(_COSMETIC, (Tag.COSMETIC.value,))
    return _summed(strongest.values(), strongest)


def combined(weights: Iterable[Weight]) -> Weight:
    """The weight of a change from those of its parts. It is cosmetic only if they all are."""
    parts = sorted(weights, key=lambda weight: (weight.is_cosmetic, -weight.significance))
    counted: dict[tuple[str, ...], float] = {}
    for part in parts[:1] + [each for each in parts if not each.is_cosmetic]:
        counted.setdefault(part.tags, part.significance)
    return _summed(counted.values(), (tag for tags in counted for tag in tags))


def _summed(strengths: Iterable[float], tags: Iterable[str]) -> Weight:
    """Both come strongest first."""
    significance, *others = strengths
    for strength in others:
        significance += (1 - significance) * _FURTHER_SHARE * strength
    # Nearly every edit has some other wording, so that is named only where there is no more to say.
    named = tuple(tag for tag in dict.fromkeys(tags) if tag != Tag.WORDING)
    return Weight(round(significance, 3), named or (Tag.WORDING.value,))
