"""`recrawl explain`."""

import time
from pathlib import Path

from recrawl.cli.common import AS_JSON, DATA, argument, print_json, say


def explain(
    url: str = argument("URL", "The page; it may be typed loosely."),
    data: Path = DATA,
    as_json: bool = AS_JSON,
) -> None:
    """Show the evidence on a page, its estimated rate, and why its next visit is when it is."""
    from recrawl.cli.source import source_of
    from recrawl.crawl.plan.planner import Planner
    from recrawl.report.explain import explanation_text, explanation_values
    from recrawl.store.lookup import inspecting

    with inspecting(source_of(data).folder) as view:
        page = view.find(url)
        now = max(time.time(), page.condition.last_visit_at or 0.0)
        explanation = Planner(view.state, view.schedule).explain(page, now)
    if as_json:
        print_json(explanation_values(page, explanation))
    else:
        paused = any(site.paused for site in view.schedule.sites if site.name == page.site)
        say(explanation_text(page, explanation, str(view.schedule.policy), now, paused=paused))
