"""The watch rules that stored events hit."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC
from functools import lru_cache, partial

from recrawl.changes.revisions import Copy, revision_of
from recrawl.changes.watching import RuleHit, Transition, hits, transition_of
from recrawl.config.watch import Watch
from recrawl.store.bodies import raw_body
from recrawl.store.history import Connection
from recrawl.store.queries import revisions

_SEQS_AT_ONCE = 5000  # whose texts are in memory together


def hits_by_seq(
    connection: Connection, seqs: Collection[int], watches: Sequence[Watch]
) -> dict[int, list[RuleHit]]:
    """For those of these events that hit a rule, their hits: the same that a digest would tell.

    An event is a change or a new page. Muting is left to the caller. Nothing is set on the
    connection, and the cost is that of reading the events' texts.
    """
    found: dict[int, list[RuleHit]] = {}
    ordered = sorted(set(seqs)) if watches else []
    for start in range(0, len(ordered), _SEQS_AT_ONCE):
        steps = _transitions(connection, ordered[start : start + _SEQS_AT_ONCE])
        found |= hits_of(connection, steps, watches)
    return found


def hits_of(
    connection: Connection, steps: Iterable[Transition], watches: Sequence[Watch]
) -> dict[int, list[RuleHit]]:
    """The hits of these transitions by `seq`, for a caller that has read their texts already."""
    body_of = lru_cache(maxsize=8)(partial(raw_body, connection))
    return {step.seq: found for step in steps if (found := list(hits(step, watches, body_of)))}


def _transitions(connection: Connection, seqs: list[int]) -> list[Transition]:
    found = [revision_of(row, UTC) for row in revisions.with_seqs(connection, seqs)]
    echoes = revisions.echoes(connection, [each.seq for each in found if each.kind == "listing"])
    steps = [step for each in found if (step := transition_of(each, each.seq in echoes))]
    if others := set(seqs).difference(each.seq for each in found):
        for seq, url, site, *version in revisions.new_pages(connection, others):
            steps.append(Transition(seq, url, site, "new", None, Copy(*version)))
    return steps
