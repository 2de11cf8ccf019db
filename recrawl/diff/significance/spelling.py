"""Whether two words are one word in two spellings, or two forms of one root."""

from rapidfuzz.distance import OSA

_LEAST_MISSPELT = 5  # letters: shorter words that differ in one are mostly different words
_LEAST_ROOT = 6  # letters
_OF_A_PLACE = ("an", "ese", "ish", "i", "isch", "ische", "ischen", "er", "ais", "ien")
_ALIKE_LETTERS = ("aeiouy", "szc", "ck")


def is_respelt(old: str, new: str) -> bool:
    """One letter came, went or changed places, or gave way to one that sounds like it."""
    if OSA.distance(old, new, score_cutoff=1) != 1:
        return False
    if sorted(old) == sorted(new):
        return len(old) > 2
    if len(old) != len(new):
        shorter = min(len(old), len(new))
        return shorter > _LEAST_MISSPELT or (shorter >= _LEAST_MISSPELT - 1 and old[0] == new[0])
    letters = next({a, b} for a, b in zip(old, new, strict=True) if a != b)
    is_alike = any(letters <= set(alike) for alike in _ALIKE_LETTERS)
    return is_alike and len(old) > _LEAST_MISSPELT and old[0] == new[0]


def is_kindred(old: str, new: str) -> bool:
    """They begin with the same root, or one is the other's initial or the head of its compound."""
    shorter, longer = sorted((old, new), key=len)
    if len(shorter) == 1:
        return len(longer) > 2 and longer.startswith(shorter)
    is_head = len(shorter) >= _LEAST_ROOT and len(longer) - len(shorter) > 3
    return old[:_LEAST_ROOT] == new[:_LEAST_ROOT] or (is_head and longer.endswith(shorter))


def is_same_name(old: str, new: str) -> bool:
    """One is the other cut short, or its adjective: "Calif" and "California", say."""
    shorter, longer = sorted((old, new), key=len)
    is_adjective = longer.endswith(_OF_A_PLACE) and not shorter.endswith(_OF_A_PLACE)
    root = shorter[: max(_LEAST_MISSPELT - 1, len(shorter) - 2)] if is_adjective else shorter
    return len(root) > 2 and longer.startswith(root)
