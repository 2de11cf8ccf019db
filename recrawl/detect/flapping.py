"""Telling a page that alternates between the same texts from one that is edited and reverted."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

_TRAIL = 12  # visits looked back on
_RETURNS = 3  # to an earlier text within them: an edit, its revert and its repeat make only two
_SETTLED = 8  # visits in a row with one text that end an alternation
_MARK = 8  # characters of a text hash that are kept


class Step(Enum):
    SAME = auto()
    EDIT = auto()
    BEGINS = auto()  # the page is now known to alternate
    VARIANT = auto()  # another of the texts that it alternates between


@dataclass(frozen=True, slots=True)
class Course:
    step: Step
    trail: tuple[str, ...]
    variants: tuple[str, ...]


def has_shown(trail: tuple[str, ...], text_hash: str) -> bool:
    """Whether one of the recent visits showed this text."""
    return text_hash[:_MARK] in trail


def follow(trail: tuple[str, ...], variants: tuple[str, ...], stored: str, seen: str) -> Course:
    """What it means that a visit showed the text with hash `seen` while `stored` is on record."""
    stored, seen = stored[:_MARK], seen[:_MARK]
    trail = (*(trail or (stored,)), seen)[-_TRAIL:]
    step = Step.SAME if seen == stored else Step.EDIT
    if variants:
        if seen not in (*variants, stored) or trail[-_SETTLED:] == (seen,) * _SETTLED:
            return Course(step, (seen,), ())
        return Course(Step.SAME if seen == stored else Step.VARIANT, trail, variants)
    returns = [b for n, (a, b) in enumerate(pairwise(trail)) if a != b and b in trail[:n]]
    if step is Step.EDIT and seen in trail[:-1] and len(returns) >= _RETURNS:
        return Course(Step.BEGINS, (stored, seen), tuple(sorted({*returns, stored})))
    return Course(step, trail if len(set(trail)) > 1 else (seen,), ())
