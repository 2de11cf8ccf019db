"""`recrawl explain`."""

import time
from dataclasses import asdict
from typing import Annotated

import typer

from recrawl.cli.common import DEFAULT_DATA, DataOption, JsonOption, data_folder, say


def explain(
    url: Annotated[str, typer.Argument(metavar="URL", help="The page; it may be typed loosely.")],
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Show the evidence on a page, its estimated rate, and why its next visit is when it is."""
    from recrawl.crawl.planning import Planner
    from recrawl.report.explain import explanation_text
    from recrawl.report.tables import to_json
    from recrawl.store.lookup import inspecting

    with inspecting(data_folder(data)) as view:
        page = view.find(url)
        now = max(time.time(), page.last_visit_at or 0.0)
        explanation = Planner(view.state, view.schedule).explain(page, now)
    if as_json:
        estimate = asdict(explanation) if explanation else None
        stored = {"status": page.status, "reason": page.reason, "next_visit_at": page.next_visit_at}
        print(to_json({"url": page.url, **stored, "estimate": estimate}))
    else:
        say(explanation_text(page, explanation, view.schedule.policy, now))
