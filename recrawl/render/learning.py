"""Writing down a render's recipe, with what earlier renders have shown not to matter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from recrawl.fetch.fetcher import Fetched
from recrawl.model.rendering import Ingredient, Recipe
from recrawl.render import recipes
from recrawl.render.supply import Supply
from recrawl.render.traffic import Subrequest

_MAX_SECOND_LOOKS = 4


@dataclass
class RecipeWriter:
    """Writes the recipe of one render. `old` is that of the render before it."""

    supply: Supply
    document: Fetched
    text: str  # of the rendered page
    old: Recipe | None
    was_needless: bool  # an ingredient had changed, and the page has not
    second_looks: int = 0

    async def recipe(self, uses: Sequence[Subrequest], body_hash: str, *, is_whole: bool) -> Recipe:
        response, old = self.document.response, self.old
        document = Ingredient(response.url)
        ingredients = []
        for use in filter(self._may_matter, uses):
            request = use.request
            ingredient = Ingredient(
                request.url,
                headers=tuple(each for each in request.headers if each[0] != "cookie"),
                is_script=use.sort == "Script",
                is_repeatable=request.method == "GET",
                is_sound=not use.problem,
            )
            before = recipes.counterpart(request.url, old, response.at)
            ingredients.append(await self._written(ingredient, use.fetched, before))
        return Recipe(
            await self._written(document, self.document, old.document if old else None),
            tuple(ingredients),
            body_hash,
            rendered_at=response.at,
            is_whole=is_whole,
            missed_at=old.missed_at if old else None,
        )

    def _may_matter(self, use: Subrequest) -> bool:
        """Whether a request is an ingredient. A style sheet is not, nor a report to a counter."""
        request, fetched = use.request, use.fetched
        if use.sort == "Stylesheet" or request.method == "OPTIONS":
            return False
        if request.method == "HEAD" or (
            request.method == "GET" and not self._is_foreign(request.url)
        ):
            return True
        if use.problem or not fetched:
            return request.method == "GET" or (use.may_mend and not self._is_foreign(request.url))
        is_picture = fetched.response.content_type.startswith("image/")
        return bool(fetched.response.location) or not (
            is_picture or recipes.is_receipt(fetched.body)
        )

    async def _written(
        self, ingredient: Ingredient, fetched: Fetched | None, before: Ingredient | None
    ) -> Ingredient:
        plain = recipes.with_answer(ingredient, fetched)
        if not (before and fetched):
            return plain
        carried = replace(ingredient, restless=before.restless, needless=before.needless)
        if (carried := recipes.with_answer(carried, fetched)).digest == before.digest:
            return carried
        if places := await self._restless(ingredient, fetched, before):
            return recipes.with_answer(replace(ingredient, restless=places), fetched)
        if not self._is_foreign(ingredient.url):
            return plain
        if recipes.shows_in(self.text, fetched.body, is_script=ingredient.is_script):
            return plain
        is_settled = before.needless >= recipes.NEEDLESS_AFTER
        return replace(
            plain, needless=before.needless + 1 if self.was_needless or is_settled else 0
        )

    async def _restless(
        self, ingredient: Ingredient, fetched: Fetched, before: Ingredient
    ) -> tuple[int, ...]:
        """The places that differ when it is asked again at once, if the page shows none."""
        is_wanted = self.was_needless or before.restless
        may_ask = ingredient.is_repeatable and self.second_looks < _MAX_SECOND_LOOKS
        if not (is_wanted and may_ask and ingredient.is_sound) or before.needless:
            return ()
        self.second_looks += 1
        second = await self.supply.again(ingredient, self.document.response)
        places = recipes.restless_places(fetched, second, self.text) if second else ()
        return places if self.was_needless or len(places) <= len(before.restless) else ()

    def _is_foreign(self, url: str) -> bool:
        return recipes.is_foreign(url, self.document.response.url)


def without_lessons(recipe: Recipe) -> Recipe:
    """The recipe with every ingredient to be checked again, after a check has missed a change."""
    return replace(recipe, ingredients=tuple(replace(x, needless=0) for x in recipe.ingredients))


def lost(uses: Sequence[Subrequest], old: Recipe | None, now: float) -> str | None:
    """A request that has failed, though the last render had its answer."""
    for use in uses:
        is_gone = use.fetched and use.fetched.response.status in (404, 410)
        before = use.problem and not is_gone and recipes.counterpart(use.request.url, old, now)
        if before and before.is_sound and not before.needless:
            return use.described
    return None
