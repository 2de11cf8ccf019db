"""What a run leaves on record of each site: how fresh it is, and how its budget stands."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence

from recrawl.config.settings import SHARED_POOL, Site
from recrawl.crawl.plan.adviser import Adviser
from recrawl.crawl.plan.budget import Ledger
from recrawl.crawl.plan.planner import Planner
from recrawl.crawl.terms import RunTerms
from recrawl.model.records import SiteMeasure
from recrawl.model.revisit import Advice
from recrawl.store import queues
from recrawl.store.state import State


def measures(
    state: State, terms: RunTerms, planner: Planner, ledger: Ledger, now: float
) -> Iterator[SiteMeasure]:
    """One for each site, at the end of the run."""
    survey = planner.survey()
    estimates = survey.freshness(now)
    adviser = Adviser(state, planner.scheduler, survey, ledger, terms)
    pools: dict[str, dict[str, int]] = defaultdict(dict)  # the live pages of each pool's sites
    for each in terms.schedule.sites:
        if each.paused:
            yield _of_paused(state, terms, each, ledger, now)
        else:
            pools[terms.schedule.pool_of(each)][each.name] = queues.live_count(state, each.name)
    for pool, live in pools.items():
        account, plan = ledger.accounts[pool], planner.plans.get(pool)
        pending = {site: _pending(state, site) for site in live}
        advice = adviser.advice(pool, live)
        overdue = plan.overdue if plan else 0
        unfetched = ledger.is_behind(pool, sum(pending.values()))
        for site, pages in live.items():
            freshness, revisits = estimates.get(site), planner.revisits[site]
            yield SiteMeasure(
                site=site,
                run_id=terms.run_id,
                measured_at=now,
                pages=pages,
                expected_freshness=freshness.expected_freshness if freshness else None,
                expected_age_hours=freshness.expected_age_hours if freshness else None,
                revisits=len(revisits),
                predicted_change_share=_mean([chance for chance, _ in revisits]),
                observed_change_share=_mean([changed for _, changed in revisits]),
                pool=pool,
                budget_per_day=account.per_day,
                credit=account.credit,
                short=bool(unfetched or overdue or (advice and advice.urgent)),
                overdue=overdue,
                pending=pending[site],
                median_delay_s=advice.median_delay_s if advice else None,
                halving_budget=advice.halving_budget if advice else None,
                halving_every_s=advice.halving_every_s if advice else None,
            )


def advice_texts(measured: Sequence[SiteMeasure]) -> Iterator[str]:
    """For each budget that is short, the delay that it gives and what would halve it."""
    for pool, each in {each.pool: each for each in measured}.items():
        if each.short and each.median_delay_s:
            advice = Advice(each.median_delay_s, each.halving_budget, each.halving_every_s)
            whose = "" if pool == SHARED_POOL else f" for {pool}"
            budget = each.budget_per_day
            yield f"at {budget:,} fetches a day{whose}, {advice.text(budget)}"


def _of_paused(
    state: State, terms: RunTerms, site: Site, ledger: Ledger, now: float
) -> SiteMeasure:
    """With no estimates: they would count on its lists being read."""
    account = ledger.accounts[pool := terms.schedule.pool_of(site)]
    return SiteMeasure(
        site=site.name,
        run_id=terms.run_id,
        measured_at=now,
        pages=queues.live_count(state, site.name),
        expected_freshness=None,
        expected_age_hours=None,
        revisits=0,
        predicted_change_share=None,
        observed_change_share=None,
        pool=pool,
        budget_per_day=account.per_day,
        credit=account.credit,
        short=False,
        overdue=0,
        pending=_pending(state, site.name),
        paused=True,
    )


def _pending(state: State, site: str) -> int:
    return sum(queues.pending_hosts(state, site).values())


def _mean(values: Sequence[float]) -> float | None:
    return statistics.fmean(values) if values else None
