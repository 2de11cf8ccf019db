"""Tracked pages with a history, for tests of the scheduler."""

from dataclasses import replace

from recrawl.model.document import Kind
from recrawl.model.revisit import Observation, Tracked, Wake
from recrawl.policy.scheduler import Scheduler

HOUR = 3600.0
DAY = 86400.0
START = 1_750_000_000.0


def page(number=0, path="a", site="example.com", **fields):
    usual = {
        "kind": Kind.ARTICLE,
        "seed": False,
        "weight": 1.0,
        "born_at": None,
        "min_interval_s": 900.0,
        "max_interval_s": 30 * DAY,
        "memory": b"",
    }
    return Tracked(number, f"https://{site}/{path}/{number}", site, **usual | fields)


def seen(tracked, at, changed, scheduler=None, **more):
    (memory,) = (scheduler or Scheduler()).observe([tracked], [Observation(at, changed, **more)])
    return replace(tracked, memory=memory)


def watched(tracked, looks="", every=DAY, end=START, scheduler=None):
    """`looks` has x for a revisit that found a change and a dot for one that did not."""
    scheduler = scheduler or Scheduler()
    tracked = seen(tracked, end - every * len(looks), None, scheduler)
    for number, look in enumerate(looks, 1):
        tracked = seen(tracked, end - every * (len(looks) - number), look == "x", scheduler)
    return tracked


def wake(pages, after, credit=1000, budget=1000, every=HOUR):
    return Wake(START + after, every, "pool", budget, credit, len(pages))


def forecast(tracked, scheduler=None, now=START):
    return (scheduler or Scheduler()).forecast([tracked], now, ["pool"])[0]


def copies(tracked, numbers):
    """Pages that differ only in their numbers."""
    folder = tracked.url.rpartition("/")[0]
    return [replace(tracked, page_id=n, url=f"{folder}/{n}") for n in numbers]
