"""Visiting a page that may need its scripts: check its recipe, or else render it, or neither."""

from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from recrawl import urls
from recrawl.fetch.errands import Errands, Withheld
from recrawl.fetch.fetcher import Clock, Fetched, Request
from recrawl.model.document import Doubt, Finding
from recrawl.model.reasons import Code, Reason
from recrawl.model.rendering import Leaning, Recipe, Rendering, RenderPlan
from recrawl.model.work import Analysis, Answer, Job, Purpose, Refresh, Task
from recrawl.render import choice, learning, outcome, recipes
from recrawl.render.rendered import Rendered, RenderFailed
from recrawl.render.renderer import Renderer
from recrawl.render.supply import Supply
from recrawl.store import packing

_NO_RENDERS_LEFT = Reason(Code.NO_RENDERS_LEFT, "it must be rendered, and render_budget is spent")


@dataclass
class RenderingTurn:
    """What the visits of one batch share."""

    renderer: Renderer
    errands: Errands
    clock: Clock
    profile: bytes
    plain: Callable[[Task, Fetched], Awaitable[Answer]]  # the answer where nothing is rendered
    analyse: Callable[[Job], Awaitable[Answer]]
    renders: Counter[str] = field(default_factory=Counter)  # by site

    async def answer(self, task: Task, fetched: Fetched) -> Answer:
        assert task.render
        visit = _Visit(self, replace(task, render=None), task.render, fetched)
        response, analysis = await visit.answer()
        is_spent = self.renders[task.render.site] >= task.render.renders_left
        if is_spent and analysis and analysis.rendering and analysis.rendering.renders:
            analysis = replace(analysis, rendering=replace(analysis.rendering, is_last=True))
        return replace(response, size=response.size + visit.supply.bytes), analysis


class _Visit:
    def __init__(self, turn: RenderingTurn, task: Task, plan: RenderPlan, fetched: Fetched) -> None:
        self._turn, self._task, self._plan, self._fetched = turn, task, plan, fetched
        self.supply = Supply(task, plan, turn.errands, turn.renderer.scripts, turn.clock)
        self._may_render = turn.renders[plan.site] < plan.renders_left
        # It is rendered whatever the served body shows.
        self._is_bound = plan.is_forced or task.was_rendered or bool(urls.route_of(task.url))
        self._is_doubted = plan.doubt in choice.DOUBTS
        # A page that was stored as served is looked at again now and then, or once it is empty.
        is_in_question = self._is_doubted or plan.leaning is Leaning.NEEDED
        is_tried = is_in_question and (plan.is_trial or task.purpose is Purpose.AUDIT)
        self._is_reviewed = task.reread or is_tried or plan.doubt is Doubt.NEEDS_SCRIPTS

    async def answer(self) -> Answer:
        task, plan = self._task, self._plan
        is_304 = self._fetched.response.status == 304 and task.validators and task.stored
        if is_304 and task.stored and choice.is_markup(task.stored.content_type):
            is_page = self._is_bound or self._is_reviewed
        else:
            is_page = choice.can_be_rendered(self._fetched)
        if not is_page:
            return await self._turn.plain(task, self._fetched)
        unchanged = await self._check()
        if unchanged and not (plan.is_audit and self._may_render):
            return await self._vouched(unchanged)
        if is_304:
            self._fetched = await self._fetch_whole()
            if not choice.can_be_rendered(self._fetched):
                return await self._turn.plain(task, self._fetched)
        return await self._choose(is_audit=unchanged is not None)

    async def _check(self) -> Recipe | None:
        """The recipe, if it is that of the page as last seen and nothing in it has changed."""
        recipe, response = self._recipe, self._fetched.response
        if not (recipe and recipe.is_whole):
            return None
        if not (self._task.body_hash or "").startswith(recipe.body_hash):
            return None
        document = recipe.document
        if (
            response.status != 304
            and recipes.digest(self._fetched, document.restless) != document.digest
        ):
            return None
        return await self.supply.confirmed(recipe, response)

    @property
    def _recipe(self) -> Recipe | None:
        recipe = self._plan.recipe
        return recipe if recipe and recipe.document.url == self._task.url else None

    async def _vouched(self, recipe: Recipe) -> Answer:
        analysis = await self._analyse(None, is_rendered=True) if self._task.reread else None
        rendering = Rendering(recipe=replace(recipe, checks=recipe.checks + 1))
        analysis = replace(
            analysis or Analysis(""), body_hash=recipe.body_hash, rendering=rendering
        )
        return self._fetched.response, outcome.with_doubt(analysis, is_unfinished=False)

    async def _fetch_whole(self) -> Fetched:
        task = self._task
        self.supply.bytes += self._fetched.response.size
        try:
            whole = await self._turn.errands.fetch(Request(task.url, task.access, hops=task.hops))
        except Withheld as why:
            return Fetched(replace(self._fetched.response, status=None, error=str(why)))
        if whole.response.status == 304:
            return Fetched(replace(whole.response, error="HTTP 304 to an unconditional request"))
        return whole

    async def _choose(self, *, is_audit: bool) -> Answer:
        """Read the page as served, and render it if that will not do.

        `compared` is the served body's analysis, and `alone` what it would be at first sight.
        """
        task, fetched = self._task, self._fetched
        answer = response, compared = await self._turn.plain(task, fetched)
        if not compared or compared.error or compared.refresh:
            return answer
        if not (self._plan.is_forced or task.was_rendered or choice.has_scripts(fetched.body)):
            return answer
        alone: Finding | None = compared.finding
        if task.stored and not task.was_rendered:
            if not (self._is_bound or self._is_reviewed or outcome.may_be_empty(compared)):
                return answer
            alone = (await self._analyse(fetched.body, is_new_basis=True)).finding
        if not alone or choice.is_challenge(alone):
            return answer
        is_needed = self._is_bound or choice.is_empty(alone)
        if not (is_needed or choice.is_worth_a_try(alone, self._plan)):
            return answer
        # The site has taken to scripts, so what they show is compared with what it used to serve.
        is_bare = choice.is_empty(alone) or choice.is_absent(compared.finding)
        has_emptied = is_bare and not self._is_doubted
        is_edited = compared.finding and compared.finding.changed and not has_emptied
        if is_edited and task.purpose is not Purpose.AUDIT:
            return response, replace(compared, rendering=Rendering(is_put_off=True))
        if not self._may_render:
            failure = Rendering(failure=_NO_RENDERS_LEFT)
            return (response, Analysis("", rendering=failure)) if is_needed else answer
        self._turn.renders[self._plan.site] += 1
        try:
            analysis = await self._render(alone, has_emptied, is_audit)
        except RenderFailed as failure:
            analysis = outcome.failed(f"it cannot be rendered: {failure}")
        analysis = self._weighed(analysis, compared, alone, is_needed)
        return replace(response, refresh=analysis.refresh), analysis

    def _weighed(
        self, rendered: Analysis, served: Analysis, alone: Finding, is_needed: bool
    ) -> Analysis:
        """Of a page's two readings, the one to keep. What the render did for it is noted."""
        rendering, finding = rendered.rendering, rendered.finding
        assert rendering
        if self._plan.is_forced or urls.route_of(self._task.url):
            return rendered
        if self._task.was_rendered:
            is_same = rendering.recipe and not outcome.has_changed(rendered)
            if not (is_same and choice.suffices(alone, self._plan.text_hash)):
                return rendered
        elif rendered.refresh:
            return rendered
        elif (helped := bool(finding and choice.has_helped(alone, finding))) or is_needed:
            return replace(rendered, rendering=replace(rendering, helped=helped or None))
        return replace(served, rendering=Rendering(renders=1, helped=False))

    async def _render(self, alone: Finding, has_emptied: bool, is_audit: bool) -> Analysis:
        task, plan, old = self._task, self._plan, self._recipe
        page, uses = await self._turn.renderer.render(task, plan, self._fetched, self.supply)
        if page.redirect:
            refresh = Refresh(page.redirect, lasting=False)
            return Analysis("", refresh=refresh, rendering=Rendering(renders=1))
        analysis, at = await self._read(page, has_emptied), self._fetched.response.at
        if failure := outcome.failure_in(analysis, page, uses, plan, old, at):
            return outcome.failed(failure)
        has_changed = outcome.has_changed(analysis)
        was_needless = bool(old and old.is_whole) and not (has_changed or is_audit)
        writer = learning.RecipeWriter(self.supply, self._fetched, page.text, old, was_needless)
        recipe = await writer.recipe(uses, analysis.body_hash, is_whole=not page.unsettled)
        if alone.document:
            recipe = replace(recipe, served_text_hash=alone.document.text_hash)
        if missed := is_audit and has_changed:
            recipe = replace(learning.without_lessons(recipe), missed_at=at)
        shortfall = outcome.shortfall_of(page, uses, task.url)
        rendering = Rendering(1, recipe, was_audit=is_audit, missed=missed, shortfall=shortfall)
        served = packing.pack(self._fetched.body) if analysis.packed else None
        analysis = replace(analysis, rendering=rendering, served=served)
        return outcome.with_doubt(analysis, is_unfinished=bool(shortfall))

    async def _read(self, page: Rendered, has_emptied: bool) -> Analysis:
        """Compare the rendered page with the stored one or, if that was as served, replace it."""
        task, body_hash = self._task, packing.hash_body(page.body)
        is_same = self._fetched.response.mark_of(body_hash) == task.body_hash
        if is_same and not (task.reread or self._plan.doubt is Doubt.UNFINISHED):
            return Analysis(body_hash)
        compared = await self._analyse(page.body, is_rendered=True)
        if task.was_rendered or not task.stored or not (finding := compared.finding):
            return compared
        is_lost = choice.is_absent(finding) and not self._is_doubted
        if is_lost or (has_emptied and finding.changed):
            return compared
        return await self._analyse(page.body, is_rendered=True, is_new_basis=True)

    async def _analyse(
        self, body: bytes | None, *, is_rendered: bool = False, is_new_basis: bool = False
    ) -> Analysis:
        turn, response = self._turn, self._fetched.response
        job = Job(self._task, response, body, turn.profile, is_rendered, is_new_basis)
        _, analysis = await turn.analyse(job)
        assert analysis
        return analysis
