"""Fetching what one visit to a rendered page needs beside its document."""

from dataclasses import replace

from recrawl import urls
from recrawl.detect.validators import validators_in
from recrawl.fetch.errands import Errands, Withheld
from recrawl.fetch.fetcher import Clock, Fetched, Request, access_for
from recrawl.model.rendering import Headers, Ingredient, Recipe, RenderPlan
from recrawl.model.work import Access, Response, Task
from recrawl.render import recipes
from recrawl.render.scripts import Script, Scripts


class Supply:
    """Makes one visit's further requests, with its site's rights, and spares those that it can."""

    def __init__(
        self, task: Task, plan: RenderPlan, errands: Errands, scripts: Scripts, clock: Clock
    ) -> None:
        self._task = task
        self._plan = plan
        self._errands = errands
        self._scripts = scripts
        self._clock = clock
        self._found: dict[tuple[str, Headers], Fetched] = {}  # by the check, for the render
        self.bytes = 0

    @property
    def is_sending(self) -> bool:
        return self._errands.is_sending

    def request(
        self, url: str, headers: Headers, method: str = "GET", body: bytes | None = None
    ) -> Request:
        access, hops = self._access(url, is_read=method != "POST"), self._task.hops
        return Request(url, access, hops=hops, method=method, headers=headers, body=body)

    async def fetch(self, request: Request) -> Fetched:
        fetched = await self._errands.fetch(request)
        self.bytes += fetched.response.size
        return fetched

    async def data(self, request: Request) -> Fetched:
        """The answer that the check has just had, if it asked the very same; or else a new one."""
        if request.method == "GET" and (key := (request.url, request.headers)) in self._found:
            return self._found.pop(key)
        return await self.fetch(request)

    async def script(self, request: Request) -> Fetched:
        """A script or a style sheet: the kept one, if the server has lately confirmed it."""
        kept = self._scripts.get(self._plan.site, request.url)
        if kept and kept.fetched:
            is_new = kept.fetched.response.at >= kept.confirmed_at  # and not merely confirmed
            if self._is_fresh(kept) and (is_new or not self._plan.is_audit):
                return kept.fetched
            if self._plan.trusts_304s and not self._plan.is_audit:
                request = replace(request, validators=kept.validators)
        fetched = await self.fetch(request)
        return self._keep(request, fetched, kept)

    async def confirmed(self, recipe: Recipe, document: Response) -> Recipe | None:
        """The recipe with its validators up to date, or None at the first change in it."""
        wanted, current = recipes.checked(recipe), {}
        if not all(each.is_repeatable for each in wanted):
            return None
        for ingredient in wanted:
            current[ingredient] = await self._as_it_is(ingredient, document)
            if current[ingredient].digest != ingredient.digest:
                return None
        return replace(recipe, ingredients=tuple(current.get(x, x) for x in recipe.ingredients))

    async def again(self, ingredient: Ingredient, document: Response) -> Fetched | None:
        """Ask for an ingredient as the page did. None if the request may not be sent."""
        try:
            return await self.fetch(self._replay(ingredient, document))
        except Withheld:
            return None

    async def _as_it_is(self, ingredient: Ingredient, document: Response) -> Ingredient:
        kept = self._scripts.get(self._plan.site, ingredient.url) if ingredient.is_script else None
        if kept and self._is_fresh(kept):
            if kept.fetched:
                return recipes.with_answer(ingredient, kept.fetched)
            if kept.validators and kept.validators == ingredient.validators:
                return ingredient
        sent = ingredient.validators if self._plan.trusts_304s else None
        request = replace(self._replay(ingredient, document), validators=sent)
        try:
            fetched = await self.fetch(request)
        except Withheld:
            return recipes.with_answer(ingredient, None)
        if ingredient.is_script:
            self._keep(request, fetched, kept)
        if fetched.response.status == 304 and sent:
            return ingredient
        if not (fetched.response.error or fetched.host_failed):
            self._found[ingredient.url, ingredient.headers] = fetched
        return recipes.with_answer(ingredient, fetched)

    def _replay(self, ingredient: Ingredient, document: Response) -> Request:
        request = self.request(ingredient.url, ingredient.headers)
        return replace(request, hops=(*request.hops, document))  # for the cookies that it has set

    def _keep(self, request: Request, fetched: Fetched, kept: Script | None) -> Fetched:
        """Note what the server has said of a script. Returns the answer, with a 304 made whole."""
        response, whole = fetched.response, None
        if response.status == 304 and (validators := request.validators):
            whole = kept.fetched if kept and kept.validators == validators else None
        elif (response.status == 200 or response.location) and not response.error:
            headers = tuple(each for each in response.headers if each[0] != "set-cookie")
            validators = None if response.location else validators_in(response)
            whole = replace(fetched, response=replace(response, headers=headers))
        else:
            return fetched
        script = Script(validators, whole, self._plan.run, response.at)
        self._scripts.put(self._plan.site, request.url, script)
        return whole if whole and response.status == 304 else fetched

    def _is_fresh(self, script: Script) -> bool:
        return script.is_fresh(self._plan.run, self._clock())

    def _access(self, url: str, *, is_read: bool) -> Access:
        """What a request of the page's may reach, and the credentials that it carries.

        A page may read a private host that another site names, as a redirect could: no more.
        Only a page that was itself given its site's credentials can use them at the other seeds.
        """
        own, plan = self._task.access, self._plan
        access = access_for(url, urls.origin_of(self._task.url), own)
        headers = dict(plan.credentials).get(urls.origin_of(url), ()) if own.headers else ()
        is_named = urls.hostname_of(url).removeprefix("www.") in plan.named
        return replace(
            access,
            private=access.private or (is_named and (is_read or bool(headers))),
            headers=access.headers or headers,
            # A host answers one request at a time, so one that it holds open must not take it all.
            timeout_s=min(access.timeout_s, plan.limits.timeout_s / 2),
            max_bytes=min(access.max_bytes, plan.limits.bytes),
        )
