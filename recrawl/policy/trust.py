"""How far each site's sitemaps, feeds and teasers have earned belief."""

import numpy as np

from recrawl.durations import DAY_S
from recrawl.policy.arrays import Floats, Records, Rows, numbered
from recrawl.policy.facts import Evidence
from recrawl.policy.memory import SOURCES
from recrawl.policy.pooled import TRUST, USUAL_TRUST, Group

_BENEFIT_OF_DOUBT = 2.0  # the usual trust counts as this many hints
_COLUMNS = len(SOURCES) + 1


def learn_trust(evidence: Evidence, rate_per_day: Floats) -> tuple[list[Group], Records]:
    """Judge hints both ways: was there a change when they said so, and only then?"""
    sites, of_page = numbered(family[1:2] for family in evidence.families)
    memory, listed_in = evidence.memory, evidence.facts["listed_in"]
    tally, source = memory["tally"], memory["tally_source"]

    def total(sources: Rows, amounts: Floats) -> Floats:
        cells = of_page * _COLUMNS + sources
        sums = np.bincount(cells, amounts, len(sites) * _COLUMNS)
        return sums.reshape(-1, _COLUMNS).astype(float)

    # A list that dates everything today is right whenever a page happens to have changed, so only
    # hits beyond chance count, and beyond what luck could add to chance.
    chance = -np.expm1(-rate_per_day * tally["span_s"] / DAY_S / np.maximum(tally["looks"], 1))
    lucky = tally["looks"] * chance
    beyond = total(source, tally["hits"] - lucky)
    room = total(source, tally["looks"] - lucky)
    noise = np.sqrt(total(source, lucky * (1 - chance)))
    # No false alarm at all is not luck, whatever the chance was.
    noise = np.minimum(noise, room - beyond)
    trust = np.empty(len(sites), TRUST)
    trust["earned"] = _shrunk(beyond - noise, room, USUAL_TRUST["earned"])

    hits, misses = total(listed_in, tally["hits"]), total(listed_in, tally["misses"])
    # A list that cries wolf covers every change, and still says nothing by keeping silent.
    trust["covered"] = _shrunk(hits, hits + misses, USUAL_TRUST["covered"]) * trust["earned"] ** 0.5

    listed = total(listed_in, np.ones(len(evidence)))[:, 1:].sum(axis=1)
    announced = (total(listed_in, rate_per_day) * trust["covered"]).sum(axis=1)
    trust["announced_per_day"] = (announced + USUAL_TRUST["announced_per_day"]) / (listed + 1)
    return sites, trust


def _shrunk(part: Floats, whole: Floats, usual: Floats) -> Floats:
    share = (np.maximum(part, 0) + _BENEFIT_OF_DOUBT * usual) / (whole + _BENEFIT_OF_DOUBT)
    return np.asarray(np.where(usual > 0, np.minimum(share, 0.999), 0.0))
