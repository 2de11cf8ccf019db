"""`recrawl explain`."""

import time
from typing import Annotated

import typer

from recrawl.cli.common import DEFAULT_DATA, DataOption, JsonOption, say


def explain(
    url: Annotated[str, typer.Argument(metavar="URL", help="The page; it may be typed loosely.")],
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Show the evidence on a page, its estimated rate, and why its next visit is when it is."""
    from recrawl.cli.source import source_of
    from recrawl.crawl.plan.planner import Planner
    from recrawl.report.explain import explanation_text, explanation_values
    from recrawl.report.tables import to_json
    from recrawl.store.lookup import inspecting

    with inspecting(source_of(data).folder) as view:
        page = view.find(url)
        now = max(time.time(), page.condition.last_visit_at or 0.0)
        explanation = Planner(view.state, view.schedule).explain(page, now)
    if as_json:
        print(to_json(explanation_values(page, explanation)))
    else:
        say(explanation_text(page, explanation, view.schedule.policy, now))
