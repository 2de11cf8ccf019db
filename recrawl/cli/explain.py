"""`recrawl explain`."""

import time
from pathlib import Path

from recrawl.cli.common import AS_JSON, DATA, PAGE, print_json, say


def explain(url: str = PAGE, data: Path = DATA, as_json: bool = AS_JSON) -> None:
    """Show how often a page changes, and why it is due when it is."""
    from recrawl.changes.naming import page_named
    from recrawl.cli.source import source_of
    from recrawl.crawl.plan.planner import Planner
    from recrawl.report.explain import explanation_text, explanation_values
    from recrawl.store.lookup import inspecting
    from recrawl.store.reader import reading

    folder = source_of(data).folder
    if "://" not in url:
        with reading(folder) as connection:
            _, url = page_named(connection, url)
    with inspecting(folder) as view:
        page = view.find(url)
        now = max(time.time(), page.condition.last_visit_at or 0.0)
        explanation = Planner(view.state, view.schedule).explain(page, now)
    if as_json:
        print_json(explanation_values(page, explanation))
    else:
        paused = any(site.paused for site in view.schedule.sites if site.name == page.site)
        say(explanation_text(page, explanation, str(view.schedule.policy), now, paused=paused))
