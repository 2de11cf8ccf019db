"""Take each named rule of detection out in turn, and find a case that fails without it.

The cases are the tests in tests/detect and the labelled pairs. One run of them all notes which
rules decide in each; a rule is then taken out only for the cases in which it decided.
"""

from collections import defaultdict
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path
from unittest import mock

import pytest
from seeded import load, read_pairs

from recrawl.detect.asides import REWORDINGS
from recrawl.detect.compare import compare
from recrawl.detect.differences import DISMISSALS
from recrawl.detect.presence.table import PRESENCE
from recrawl.extraction.labels.bare import BARE
from recrawl.extraction.labels.listing import LISTING
from recrawl.extraction.labels.story import STORY
from recrawl.extraction.ruletable import RuleTable

TABLES = {
    "story": STORY,
    "listing": LISTING,
    "bare": BARE,
    "presence": PRESENCE,
    "dismissal": DISMISSALS,
    "rewording": REWORDINGS,
}
TESTS = Path(__file__).resolve().parents[1] / "tests" / "detect"


@contextmanager
def noting_decisions(noted):
    """Add the identity of each decision that any table makes to the set `noted`."""
    decide = RuleTable.decide

    def noting(table, *facts):
        decision = decide(table, *facts)
        noted.add(id(decision))
        return decision

    with mock.patch.object(RuleTable, "decide", noting):
        yield


def without(table, decision):
    return mock.patch.object(table, "rules", [r for r in table.rules if r[1] is not decision])


class TestRun:
    """A pytest plugin that runs some of the tests, and notes their decisions and failures."""

    def __init__(self, wanted=None):
        self.wanted, self.decided_in, self.failed = wanted, defaultdict(list), []
        options = ["-q", "--tb=no", "-p", "no:cacheprovider", *(["-x"] if wanted else [])]
        with redirect_stdout(StringIO()):
            pytest.main([str(TESTS), *options], plugins=[self])

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if not self.wanted or item.nodeid in self.wanted]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        with noting_decisions(noted := set()):
            result = yield  # a test that fails anyway raises here, and is no case
        for decision in noted:
            self.decided_in[decision].append(item.nodeid)
        return result

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.failed.append(f"{report.location[0]}::{report.location[2].partition('[')[0]}")


def is_judged_rightly(folder, row):
    finding = compare(load(folder, row["old"]), load(folder, row["new"]), url=row["url"])
    return finding.changed == (row["label"] == "change")


def pairs_by_decision(folder):
    decided_in = defaultdict(list)
    for row in read_pairs(folder):
        with noting_decisions(noted := set()):
            is_right = is_judged_rightly(folder, row)
        for decision in noted if is_right else ():
            decided_in[decision].append(row)
    return decided_in


def ablation(folder):
    tests, pairs, needless = TestRun().decided_in, None, 0
    for name, table in TABLES.items():
        for _, decision in table.rules:
            with without(table, decision):
                failed = TestRun(set(tests[id(decision)])).failed if tests[id(decision)] else []
            case = next(iter(failed), None)
            if not case:
                pairs = pairs or pairs_by_decision(folder)
                with without(table, decision):
                    rows = pairs[id(decision)]
                    case = next((r["id"] for r in rows if not is_judged_rightly(folder, r)), None)
            needless += not case
            print(f"{name}: {decision.rule}: {case or 'NO CASE FAILS WITHOUT IT'}", flush=True)
    total = sum(len(table.rules) for table in TABLES.values())
    print(f"{total - needless} of {total} rules are needed")
