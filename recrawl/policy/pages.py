"""Pages as a policy sees them: arrays of what is known and believed, a row a page."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recrawl.durations import DAY_S
from recrawl.policy import ageing, rates, rhythm
from recrawl.policy.arrays import Flags, Floats, Records, Rows, Times, decayed
from recrawl.policy.facts import Evidence, first_folder
from recrawl.policy.memory import last_change_at
from recrawl.policy.pooled import TRUSTED, Pooled

SETTLED_S = 7 * DAY_S  # by this age a story has had its early edits

# Rates here are on the page's own clock: they leave out the multiplier for age.
BELIEF = np.dtype(
    [
        ("posterior", "f8", len(rates.RATES)),
        ("curve", "f8", ageing.BINS),
        ("rhythm", "f8", rhythm.WAVES),
        ("rate", "f8"),
        ("long_run_rate", "f8"),
        ("restless", "f8"),
        ("announced", "f8"),  # the chance that a waiting hint tells of a change
        ("unannounced", "f8"),  # the share of changes that can have come without a hint
        ("vouched_per_day", "f8"),  # for a list: changes to other pages that it tells of
        ("trusted_list", "?"),  # it has earned trust, and no other list tells of its own changes
        ("quiet_days", "f8"),  # of the wait, on its own clock, that a list it has left vouched for
        ("site_news_per_day", "f8"),  # among the pages of its kind on its site
    ]
)


def believe(evidence: Evidence, pooled: Pooled) -> Records:
    """What the evidence on each page, and all that is pooled, give reason to believe of it."""
    facts, rows = evidence.facts, np.arange(len(evidence))
    _, examples, family = np.unique(facts["family"], return_index=True, return_inverse=True)
    families = evidence.families[examples]
    priors = pooled.priors_for(families)[family]
    habits = pooled.habits_for(families).take(family)
    trust = pooled.trust_for(families).take(family)
    memory = evidence.memory
    clock = ageing.AgeClock(facts["born_at"], habits["curve"], habits["rhythm"])
    looks = rates.likelihood(memory, clock)
    posterior = rates.posterior(looks, priors, habits["restless_share"])
    hint = memory["hint_source"]
    belief = np.empty(len(evidence), BELIEF)
    belief["posterior"], belief["curve"] = posterior.now, habits["curve"]
    belief["rate"], belief["long_run_rate"] = posterior.now @ rates.RATES, posterior.long_run_rate
    belief["rhythm"], belief["restless"] = habits["rhythm"], posterior.restless
    belief["announced"] = trust["earned"][rows, hint]
    belief["unannounced"] = np.where(hint, 1.0, 1 - trust["covered"][rows, facts["listed_in"]])
    belief["vouched_per_day"] = facts["vouches_for"] * trust["announced_per_day"]
    is_trusted = trust["covered"][rows, facts["lists_as"]] >= TRUSTED
    belief["trusted_list"] = is_trusted & (belief["unannounced"] > 1 - TRUSTED)
    quiet_until = np.maximum(memory["last_at"], np.where(hint, 0.0, memory["hint_at"]))
    quiet = np.diff(clock.read(np.column_stack([memory["last_at"], quiet_until])))[:, 0]
    belief["quiet_days"] = quiet * trust["covered"].max(axis=1)
    belief["site_news_per_day"] = habits["news_per_day"]
    return belief


@dataclass(frozen=True, slots=True)
class Outlook:
    """What has probably happened to each page between its last visit and some time."""

    waited_days: Floats
    exposure_days: Floats  # the wait, weighted for age, hints and bursts: rate times this is a mean
    certain: Floats  # changes expected whatever the page's own rate: hinted, or vouched for
    expected: Floats  # changes in all
    expected_next: Floats  # in an equal wait after a visit

    def capped(self, changes: float) -> "Outlook":
        """The same, with at most this many changes expected beside the certain ones."""
        most = changes + self.certain
        expected, ahead = np.minimum(self.expected, most), np.minimum(self.expected_next, most)
        return replace(self, expected=expected, expected_next=ahead)


class Pages:
    """The argument of `Policy.priority`. Times are seconds since the epoch."""

    def __init__(self, evidence: Evidence, belief: Records, surge: Times = 1.0) -> None:
        self.evidence = evidence
        self.belief = belief
        self._surge = surge

    def __len__(self) -> int:
        return len(self.evidence)

    @cached_property
    def clock(self) -> ageing.AgeClock:
        return ageing.AgeClock(self.born_at, self.belief["curve"], self.belief["rhythm"])

    def take(self, rows: Rows) -> "Pages":
        return Pages(self.evidence.take(rows), self.belief.take(rows))

    @property
    def url(self) -> Records:
        return self.evidence.urls

    @property
    def kind(self) -> Records:
        """article, listing, feed, sitemap and so on."""
        return self._of_family(0)

    @property
    def site(self) -> Records:
        return self._of_family(1)

    @property
    def section(self) -> Records:
        """The section that each page declares, or else the first folder of its path, or ""."""
        pairs = zip(self.evidence.sections, self.url, strict=True)
        return np.array([section or first_folder(url) for section, url in pairs], object)

    @property
    def weight(self) -> Floats:
        """Each page's importance; 1 is ordinary."""
        return self.evidence.facts["weight"]

    @property
    def born_at(self) -> Floats:
        """When each page was published, or NaN where its age is unknown."""
        return self.evidence.facts["born_at"]

    @cached_property
    def settled(self) -> Flags:
        """Whether each page was over a week old at its last visit."""
        return np.asarray(self.last_visit_at - self.born_at > SETTLED_S)

    @cached_property
    def last_visit_at(self) -> Floats:
        return self.evidence.memory["last_at"].copy()  # side by side, which is quicker to read

    @property
    def last_change_at(self) -> Floats:
        """When a change was last found, or else the first visit."""
        return last_change_at(self.evidence.memory)

    @property
    def revisits(self) -> Floats:
        return self.evidence.memory["looks"].astype(float)

    @property
    def changes(self) -> Floats:
        """Revisits that found a change."""
        return self.evidence.memory["changes"].astype(float)

    @property
    def interval_s(self) -> Floats:
        """What an adaptive policy last set, or zero."""
        return self.evidence.memory["interval_s"].astype(float)

    def waited_s(self, now: Times) -> Floats:
        return np.maximum(now - self.last_visit_at, 0.0)

    def pace(self, now: Times) -> Floats:
        """The multiplier that each page's age puts on its rate."""
        return ageing.multipliers(self.born_at, self.belief["curve"], now)

    def rate_per_day(self, now: Times) -> Floats:
        """Changes a day: the posterior mean, at the page's present age."""
        return np.asarray(self.belief["rate"] * self.pace(now))

    def own_days(self, start: Times, span_s: Times) -> Floats:
        """A span of time on each page's own clock: its rate times this is a mean of changes."""
        start = np.broadcast_to(start, len(self))
        return np.diff(self.clock.read(np.column_stack([start, start + span_s])))[:, 0]

    def expected_changes(self, now: Times) -> Floats:
        """Mean changes since the last visit, given the rate, age, hints and siblings' changes."""
        return self.outlook(now).expected

    def change_chance(self, now: Times) -> Floats:
        """The chance that a visit finds a change."""
        means = self.outlook(now).exposure_days[:, None] * rates.RATES
        unchanged = np.einsum("pr,pr->p", self.belief["posterior"], decayed(means))
        return np.asarray(np.clip(1 - (1 - self.belief["announced"]) * unchanged, 0.0, 1.0))

    def outlook(self, now: Times) -> Outlook:
        belief, waited_s = self.belief, self.waited_s(now)
        marks = self.last_visit_at[:, None] + waited_s[:, None] * np.arange(3)
        behind, ahead = np.diff(self.clock.read(marks)).T * belief["unannounced"]
        behind = np.maximum(behind - belief["quiet_days"], 0.0)
        exposure_days, waited_days = behind * self._surge, waited_s / DAY_S
        vouched = belief["vouched_per_day"] * waited_days
        certain = belief["announced"] + vouched
        expected = belief["rate"] * exposure_days + certain
        # A burst among siblings is as likely to go on as to be over.
        expected_next = belief["rate"] * ahead * self._surge + vouched
        return Outlook(waited_days, exposure_days, certain, expected, expected_next)

    def _of_family(self, part: int) -> Records:
        return np.array([family[part] for family in self.evidence.families], object)
