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
    significance, *others = strongest.values()
    for strength in others:
        significance += (1 - significance) * _FURTHER_SHARE * strength
    # Nearly every edit has some other wording, so that is named only where there is no more to say.
    tags = tuple(tag for tag in strongest if tag != Tag.WORDING) or (Tag.WORDING.value,)
    return Weight(round(significance, 3), tags)
