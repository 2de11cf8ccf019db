"""A worker's means of rendering: its browsers, and the scripts that it has fetched."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from recrawl.fetch.fetcher import Fetched
from recrawl.model.rendering import RenderPlan
from recrawl.model.work import Task
from recrawl.render.rendered import Rendered
from recrawl.render.scripts import Scripts
from recrawl.render.supply import Supply
from recrawl.render.traffic import Subrequest, Traffic

if TYPE_CHECKING:
    from recrawl.render.browser import Browsers


class Renderer:
    def __init__(self, program: Path | None, browsers: int, most_memory: int) -> None:
        self._settings = program, browsers
        self._most_memory = most_memory
        self._browsers: Browsers | None = None
        self.scripts = Scripts()

    async def render(
        self, task: Task, plan: RenderPlan, document: Fetched, supply: Supply
    ) -> tuple[Rendered, list[Subrequest]]:
        """The page that a browser makes of `document`, and what it used. Raises RenderFailed."""
        if self._browsers is None:
            from recrawl.render.browser import Browsers  # slow to import, and checks do without

            self._browsers = Browsers(*self._settings)
        traffic = Traffic(supply, plan.limits)
        async with self._browsers.tab_for(plan.site, task.access.user_agent) as tab:
            page = await tab.render(task.url, document, traffic, plan.limits, self._most_memory)
        return replace(page, unsettled=traffic.exceeded or page.unsettled), traffic.uses

    async def close(self) -> None:
        if self._browsers:
            await self._browsers.close()
