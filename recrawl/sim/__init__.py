"""Replaying change traces against revisit policies."""

from recrawl.policy.pages import Pages
from recrawl.policy.protocol import Adaptive, Policy
from recrawl.sim.experiments import Result, least_budget, simulate, variations
from recrawl.sim.history import read_history
from recrawl.sim.score import Score
from recrawl.sim.sitemaps import Hints
from recrawl.sim.terms import Setup
from recrawl.sim.trace import Event, Trace, What
from recrawl.sim.trace_file import read_trace
from recrawl.sim.worlds import world

__all__ = [
    "Adaptive",
    "Event",
    "Hints",
    "Pages",
    "Policy",
    "Result",
    "Score",
    "Setup",
    "Trace",
    "What",
    "least_budget",
    "read_history",
    "read_trace",
    "simulate",
    "variations",
    "world",
]
