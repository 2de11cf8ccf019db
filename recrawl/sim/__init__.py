"""Replaying change traces against revisit policies. docs/simulation.md is the guide."""

from recrawl.policy.pages import Pages
from recrawl.policy.protocol import Adaptive, Policy
from recrawl.sim.experiments import Result, least_budget, simulate, variations
from recrawl.sim.history import read_history
from recrawl.sim.score import Score
from recrawl.sim.sitemaps import Hints
from recrawl.sim.terms import Setup
from recrawl.sim.trace import Trace
from recrawl.sim.trace_file import read_trace
from recrawl.sim.worlds import world

__all__ = [
    "Adaptive",
    "Hints",
    "Pages",
    "Policy",
    "Result",
    "Score",
    "Setup",
    "Trace",
    "least_budget",
    "read_history",
    "read_trace",
    "simulate",
    "variations",
    "world",
]
