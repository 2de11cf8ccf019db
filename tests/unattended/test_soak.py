"""A short soak, and proof that its judge sees each kind of fault."""

from copy import copy
from dataclasses import replace

import pytest

from benchmarks.soak import soak
from benchmarks.soak_judge import Judge


def but_for_memory(faults):
    """Three days are too few for memory to level off, so only the full soak judges that."""
    return [fault for fault in faults if "resident_bytes" not in fault[1]]


def verdict(result, name, forge):
    """The checks that fail once the log of one host has been added to."""
    (host,) = (copy(host) for host in result.hosts if host.habits.name == name)
    last = next(entry for entry in reversed(host.log) if entry.edition is not None)
    host.log = [*host.log, *forge(replace(last, at=host.log[-1].at + 1))]
    return {check for check, _ in but_for_memory(Judge(result.data, [host], result.runs).faults())}


@pytest.mark.slow
def test_a_short_soak_is_clean_and_its_judge_is_not_blind(tmp_path):
    result = soak(tmp_path, days=3, kills=3, seed=1)
    assert but_for_memory(result.faults) == []
    assert sum(run.killed for run in result.runs) >= 1
    assert any(run.clock_error_s for run in result.runs)
    assert any(run.then_damaged for run in result.runs)
    assert sum(any(entry.fault for entry in host.log) for host in result.hosts) >= 4
    forgeries = {
        "lost version": lambda entry: [replace(entry, edition=999)],
        "delay violation": lambda entry: [entry, replace(entry, at=entry.at + 0.1)],
        "robots.txt violation": lambda entry: [replace(entry, at=entry.at + 86400)],
        "Retry-After violation": lambda entry: [
            replace(entry, paused_until=entry.at + 60),
            replace(entry, at=entry.at + 30),
        ],
    }
    for check, forge in forgeries.items():
        assert verdict(result, "crawl-delay", forge) == {check}
