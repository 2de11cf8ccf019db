"""What the coordinator and the workers tell each other about pages that need their scripts run."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from recrawl.model.document import Doubt
from recrawl.model.page import Validators
from recrawl.model.reasons import Reason

Headers = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Ingredient:
    """One request that a rendered page was made from: its document, a script, or data."""

    url: str
    digest: str = ""  # of the answer, less its restless tokens
    validators: Validators | None = None
    headers: Headers = ()  # those that the page gave it, but for cookies
    is_script: bool = False
    is_repeatable: bool = True
    is_sound: bool = True  # it was sent, and answered without an error
    restless: tuple[int, ...] = ()  # places of the tokens that differ in every answer
    needless: int = 0  # renders in a row that another site's answer has caused for nothing


@dataclass(frozen=True)
class Recipe:
    """What a page's last render was made from. While none of it changes, nor does the page."""

    document: Ingredient
    ingredients: tuple[Ingredient, ...]
    body_hash: str  # of the rendered body
    rendered_at: float
    is_whole: bool = True  # the render was not cut short
    checks: int = 0  # visits since then that did without a render
    missed_at: float | None = None  # when the page last changed although none of this had
    served_text_hash: str | None = None  # of the content that it had without its scripts


class Leaning(StrEnum):
    """What rendering has done for the other pages of a section."""

    UNKNOWN = auto()
    NEEDED = auto()
    FUTILE = auto()


@dataclass(frozen=True)
class RenderLimits:
    """Of one render."""

    timeout_s: float
    requests: int
    bytes: int


@dataclass(frozen=True)
class RenderPlan:
    """How one task is visited, where its page may be rendered."""

    site: str
    run: str  # differs from one run to the next
    is_forced: bool  # render = "always"
    limits: RenderLimits
    renders_left: int  # of the site's allowance
    named: frozenset[str] = frozenset()  # the schedule's host names, which may be private
    credentials: tuple[tuple[str, Headers], ...] = field(default=(), repr=False)  # by origin
    leaning: Leaning = Leaning.UNKNOWN
    is_trial: bool = False  # see for this page whether its section's leaning still holds
    recipe: Recipe | None = None
    is_audit: bool = False  # render even if the recipe's ingredients are unchanged
    trusts_304s: bool = True  # the page's host has not been caught giving false ones
    text_hash: str | None = None  # of the stored version
    doubt: Doubt | None = None  # about that version
    failures: int = 0  # the page's latest visits, in a row


@dataclass(frozen=True)
class Rendering:
    """What a visit did about a page's scripts."""

    renders: int = 0  # 0 where a check was enough
    recipe: Recipe | None = None  # if the result stands for the rendered page
    helped: bool | None = None  # whether the render showed more than the served body does
    was_audit: bool = False
    missed: bool = False  # the page had changed, and its ingredients had not
    is_put_off: bool = False  # the served body has an edit, which is recorded first
    is_last: bool = False  # of the site's allowance
    failure: Reason | None = None
    shortfall: str | None = None  # why the render may lack something
