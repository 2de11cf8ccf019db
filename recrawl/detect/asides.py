"""Find prose and figures that were reworded in place beside a page's content.

Extraction can be wrong about where the content ends, so this is its safety net. Such a change is
set aside for what the text is, but never merely for where it stands.
"""

from collections.abc import Iterator

from recrawl.detect.profile import HostProfile
from recrawl.detect.wording import is_rewording
from recrawl.diff.align import hunks
from recrawl.extraction.blocks import HEADLINE_SIZE
from recrawl.extraction.lexicon import pattern
from recrawl.extraction.reading import Line, Reading
from recrawl.extraction.ruletable import Decision, RuleTable
from recrawl.extraction.stamps import (
    is_appeal,
    speaks_of_consent,
    without_dates,
    without_figures,
    without_live_values,
)
from recrawl.parse.words import size, tokens

_MOST_CHANGED = 0.25  # of the words of both texts
_MAX_TRIED = 8  # old lines for each new one

# Whether a rewording beside the content counts.
REWORDINGS = RuleTable[str, str, HostProfile, bool](Decision(True, "reworded in place"))
rule = REWORDINGS.rule


@rule("stands on many pages of the site", False)
def _common(old: str, new: str, host: HostProfile) -> bool:
    return host.is_common(old) or host.is_common(new)


@rule("only a date, a clock, a counter or an ornament moved", False)
def _dated(old: str, new: str, _: HostProfile) -> bool:
    texts = (without_dates(without_live_values(text)) for text in (old, new))
    before, after = (list(filter(str.isalnum, text)) for text in texts)
    return before == after


@rule("a cookie banner, a copyright line or an appeal", False)
def _site_speaks(_: str, new: str, __: HostProfile) -> object:
    is_consent = speaks_of_consent(new) or pattern("walls", "cookies").search(new)
    return is_consent or is_appeal(new) or pattern("furniture", "copyright").search(new)


def reworded_asides(old: Reading, new: Reading, host: HostProfile) -> Iterator[tuple[Line, Line]]:
    """Each such line as it was and as it is."""
    old_keys, new_keys = set(old.keys), set(new.keys)
    gone = [line for line in old.asides if old.keys[line.position] not in new_keys]
    come = [line for line in new.asides if new.keys[line.position] not in old_keys]
    if not gone or not come:
        return
    for removed, added in hunks(old.keys, new.keys):
        before = [line for line in gone if removed.start <= line.position < removed.stop]
        for line in (line for line in come if added.start <= line.position < added.stop):
            former = next(
                (x for x in before[:_MAX_TRIED] if _is_same_line(x.text, line.text)), None
            )
            if former:
                before.remove(former)
                if REWORDINGS.decide(former.text, line.text, host).result:
                    yield former, line


def _is_same_line(old: str, new: str) -> bool:
    if size(new) < HEADLINE_SIZE:
        return without_figures(old) == without_figures(new) or len(tokens(new)) == 1
    return is_rewording(old, new, _MOST_CHANGED)
