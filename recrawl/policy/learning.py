"""Learning from a sample of pages: priors by kind, site and section, and each site's habits."""

from dataclasses import dataclass

import numpy as np

from recrawl.durations import DAY_S
from recrawl.policy import ageing, rates, rhythm
from recrawl.policy.arrays import Floats, Records, Rows, from_logs, normalised, numbered, sum_by
from recrawl.policy.facts import Evidence
from recrawl.policy.pooled import (
    GROUP_SPREADS,
    PAGE_SPREADS,
    USUAL_HABITS,
    Group,
    Pooled,
    page_prior,
    typical_rate,
)
from recrawl.policy.trust import learn_trust

_SHRINKAGE_PAGES = 25.0  # a site's share of restless pages leans on the others' like this many


@dataclass(frozen=True, slots=True)
class _FamilyLevel:
    """One level of the tree of kinds, sites, sections and subsections."""

    groups: list[Group]
    parents: Rows  # for each member of the level below, or for each page, its group here
    of_page: Rows


def learn(evidence: Evidence, before: Pooled, rounds: int = 1) -> Pooled:
    """Improve on `before`. Priors are exact given the habits, which take one step a round."""
    levels = _tree(evidence.families)
    of_page, born_at = levels[1].of_page, evidence.facts["born_at"]
    habits = before.habits_for(np.fromiter(levels[1].groups, object))
    for _ in range(rounds):
        clock = ageing.AgeClock(born_at, habits["curve"][of_page], habits["rhythm"][of_page])
        looks = rates.likelihood(evidence.memory, clock)
        own = from_logs(looks.total())
        spreads = habits["spreads"][of_page]
        blurred = np.einsum("ps,spr->pr", spreads, own @ PAGE_SPREADS.transpose(0, 2, 1))
        typical, from_others = _typical_rates(levels, np.log(blurred))

        # Each page is judged by what the others predict for it, or it would confirm itself.
        predicted = from_others @ PAGE_SPREADS
        prior = np.einsum("ps,spr->pr", spreads, predicted)
        fits = sum_by(of_page, np.log(np.einsum("spr,pr->ps", predicted, own)), len(habits))
        habits["spreads"] = from_logs(fits + np.log(USUAL_HABITS["spreads"]))
        belief = rates.posterior(looks, prior, habits["restless_share"][of_page])
        habits["restless_share"] = _restless_shares(evidence, belief, of_page, len(habits))
        steady = normalised(prior * own)
        habits["rhythm"] = _rhythms(evidence, looks, steady, levels, habits, clock)
        habits["curve"] = _curves(evidence, looks, steady, of_page, habits, clock)

    habits["news_per_day"] = _news_per_day(evidence, of_page, len(habits))
    groups, priors, sizes = _priors(levels, typical, habits)
    sites, trust = learn_trust(evidence, belief.long_run_rate * _pace(evidence, clock))
    kinds_on_sites = _places(levels[1].groups)
    return Pooled(_places(groups), priors, sizes, kinds_on_sites, habits, _places(sites), trust)


def _tree(families: Records) -> list[_FamilyLevel]:
    levels: list[_FamilyLevel] = []
    members, of_page = list(families), np.arange(len(families))
    for depth in (4, 3, 2, 1):
        members, parents = numbered(member[:depth] for member in members)
        of_page = parents[of_page]
        levels.insert(0, _FamilyLevel(members, parents, of_page))
    return levels


def _typical_rates(levels: list[_FamilyLevel], from_pages: Floats) -> tuple[list[Floats], Floats]:
    """Belief propagation, up the tree and down again.

    Returns the belief about each group's typical rate, level by level, and for each page the
    belief about its subsection without that page's own evidence.
    """
    upward, below = [from_pages], list[Floats]()
    for depth in reversed(range(len(levels))):
        below.insert(0, sum_by(levels[depth].parents, upward[0], len(levels[depth].groups)))
        if depth:
            upward.insert(0, np.log(from_logs(below[0]) @ GROUP_SPREADS[depth - 1].T))
    above = np.log([typical_rate(kind) for (kind,) in levels[0].groups])
    typical = []
    for depth, level in enumerate(levels):
        total = above + below[depth]
        typical.append(from_logs(total))
        from_others = from_logs(total[level.parents] - upward[depth])
        if depth < len(GROUP_SPREADS):
            above = np.log(from_others @ GROUP_SPREADS[depth])
    return typical, from_others


def _priors(
    levels: list[_FamilyLevel], typical: list[Floats], habits: Records
) -> tuple[list[Group], Floats, Floats]:
    groups: list[Group] = []
    priors, sizes = [], []
    for depth, level in enumerate(levels, 1):
        size = np.bincount(level.of_page)
        spreads = np.tile(USUAL_HABITS["spreads"], (len(size), 1))
        if depth > 1:
            spreads[level.of_page] = habits["spreads"][levels[1].of_page]
        # A group of one page has nothing to add to that page's own evidence.
        kept = np.flatnonzero((size > 1) | (depth == 1))
        groups += [level.groups[row] for row in kept]
        priors.append(page_prior(typical[depth - 1][kept], depth, spreads[kept]))
        sizes.append(size[kept])
    return groups, np.concatenate(priors, dtype=np.float32), np.concatenate(sizes, dtype=float)


def _restless_shares(
    evidence: Evidence, belief: rates.Posterior, of_page: Rows, count: int
) -> Floats:
    """Each group's share of restless pages, by expectation maximisation.

    Only pages that have changed count, since the rest fit both accounts alike.
    """
    telling = evidence.memory["changes"] > 0
    groups, steadiness = of_page[telling], belief.steadiness[telling]
    pages, usual = np.bincount(groups, minlength=count), float(USUAL_HABITS["restless_share"])
    shares = np.full(count, usual)
    for _ in range(30):
        restless = np.bincount(groups, rates.restless_chance(shares[groups], steadiness), count)
        overall = (restless.sum() + _SHRINKAGE_PAGES * usual) / (len(groups) + _SHRINKAGE_PAGES)
        shares = (restless + _SHRINKAGE_PAGES * overall) / (pages + _SHRINKAGE_PAGES)
    return shares


def _curves(
    evidence: Evidence,
    looks: rates.Likelihood,
    posterior: Floats,
    of_page: Rows,
    habits: Records,
    clock: ageing.AgeClock,
) -> Floats:
    """Compare, bin by bin, the changes found with those that the present curves lead to expect."""
    memory, born_at = evidence.memory, evidence.facts["born_at"]
    curves, rate = habits["curve"].copy(), posterior @ rates.RATES

    def days_in_bins(rows: Rows, start: Floats, end: Floats) -> Floats:
        times = np.column_stack([born_at[rows], start, end])
        return ageing.days_in_bins(*clock.site_days(times, rows).T * DAY_S)

    has_ages = np.isin(of_page, of_page[~np.isnan(born_at)])  # undated siblings count as old
    dated = np.flatnonzero(has_ages)
    watched = days_in_bins(dated, memory["since"][dated], memory["last_at"][dated])
    expected = sum_by(of_page[dated], watched * rate[dated, None], len(curves)) * curves

    picked = has_ages[looks.pages]
    pages = looks.pages[picked]
    windows = memory["windows"][pages, looks.slots[picked]]
    inside = days_in_bins(pages, windows["end"] - windows["length_s"], windows["end"])
    inside *= curves[of_page[pages]]
    shares = normalised(inside)
    # A window is watched only until its first change; an exact one, not at all.
    means = np.clip(looks.days[picked, None] * rates.RATES, 1e-12, 50)
    until_first = (posterior[pages] * (1 - means / np.expm1(means))).sum(axis=1) * ~windows["exact"]
    correction = shares * until_first[:, None] - inside * rate[pages, None]
    expected += sum_by(of_page[pages], correction, len(curves))
    observed = sum_by(of_page[pages], shares, len(curves))
    rows = np.unique(of_page[dated])
    curves[rows] = ageing.improved(curves[rows], observed[rows], expected[rows])
    return np.asarray(curves)


def _rhythms(
    evidence: Evidence,
    looks: rates.Likelihood,
    posterior: Floats,
    levels: list[_FamilyLevel],
    habits: Records,
    clock: ageing.AgeClock,
) -> Floats:
    """Compare the hours of the week in which pages changed with those that were quiet."""
    memory, of_page, born_at = evidence.memory, levels[1].of_page, evidence.facts["born_at"]
    at_birth = np.nan_to_num(rhythm.areas(born_at))

    def slopes(rows: Rows, at: Floats) -> Floats:
        """Of each page's clock at that time, by the height of each wave."""
        born, then = clock.site_days(np.column_stack([born_at[rows], at]), rows).T * DAY_S
        pace = ageing.multipliers(born, habits["curve"][of_page[rows]], then)
        return np.asarray(pace[:, None] * (rhythm.areas(at) - at_birth[rows]))

    # All the time watched is taken for quiet, and then the windows are put right.
    watched, rate = np.arange(len(evidence)), (posterior @ rates.RATES)[:, None]
    quiet = -rate * (slopes(watched, memory["last_at"]) - slopes(watched, memory["since"]))
    pages, days = looks.pages, np.maximum(looks.days[:, None], 1e-7)
    windows = memory["windows"][pages, looks.slots]
    inside = slopes(pages, windows["end"]) - slopes(pages, windows["end"] - windows["length_s"])
    means = np.clip(days * rates.RATES, 1e-12, 50)
    surprise = means / np.expm1(means)  # the slope of the log chance, by the log of the mean
    slope, curvature = (
        np.einsum("wr,wr->w", posterior[pages], each)[:, None]
        for each in (surprise, surprise * (surprise + means))
    )
    # An exact window tells only of its last moment.
    last = (rhythm.areas(windows["end"]) - rhythm.areas(windows["end"] - 1)) * DAY_S
    last /= 1 + (last * habits["rhythm"][of_page[pages]]).sum(axis=1, keepdims=True)
    exact = windows["exact"][:, None]
    found = rate[pages] * inside + np.where(exact, last, slope * inside / days)
    curvatures = np.where(exact, last**2, curvature * (inside / days) ** 2)
    return rhythm.improved(
        habits["rhythm"],
        of_page[np.concatenate([watched, pages])],
        levels[0].parents,
        np.concatenate([quiet, found]),
        np.concatenate([np.zeros_like(quiet), curvatures]),
    )


def _news_per_day(evidence: Evidence, of_page: Rows, count: int) -> Floats:
    """For each group, the changes found and the pages published for each day of watching it."""
    memory, since = evidence.memory, np.full(count, np.inf)
    np.minimum.at(since, of_page, memory["first_at"])
    news = memory["changes"] + (evidence.facts["born_at"] > since[of_page])
    days = np.maximum((memory["last_at"].max() - since) / DAY_S, 1.0)
    return np.asarray(np.bincount(of_page, news, count) / days)


def _pace(evidence: Evidence, clock: ageing.AgeClock) -> Floats:
    """The mean multiplier for age over the time that each page has been watched."""
    watched = np.column_stack([evidence.memory["first_at"], evidence.memory["last_at"] + 1])
    return np.asarray(np.diff(clock.read(watched))[:, 0] / np.diff(watched / DAY_S)[:, 0])


def _places(groups: list[Group]) -> dict[Group, int]:
    return {group: row for row, group in enumerate(groups)}
