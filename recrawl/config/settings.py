"""Every setting of a schedule, with its default and its bounds. docs/schedules.md explains them.

A field's alias is its key in the file; its name carries the unit.
"""

from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from recrawl import urls
from recrawl._version import __version__
from recrawl.config.cron import check_cron
from recrawl.config.paths import DEFAULT_DATA
from recrawl.config.patterns import compile_pattern, compile_regex, first_match
from recrawl.config.units import (
    AnyCase,
    DetailNames,
    Duration,
    Horizon,
    Phrases,
    Positive,
    Seconds,
    Size,
    Strings,
    WholeNumber,
)
from recrawl.config.watch import Delivery, Watch, check_names
from recrawl.durations import DAY_S, HOUR_S, MINUTE_S, format_duration
from recrawl.errors import UsageError
from recrawl.model.document import Rules
from recrawl.model.revisit import policy_name

DEFAULT_SITE_BUDGET = 1000
SEED_MAX_INTERVAL_S = DAY_S
SHARED_POOL = "*"


def _each(check: Callable[[str], object]) -> AfterValidator:
    def validate(values: tuple[str, ...]) -> tuple[str, ...]:
        for value in values:
            check(value)
        return values

    return AfterValidator(validate)


def _seeds(values: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
    """A hash route is part of an address only where that page is rendered."""
    if not values:
        raise UsageError('give at least one address, like "https://example.com/"')
    render, rules = info.data.get("render", "never"), info.data.get("rules", ())
    return tuple(
        dict.fromkeys(
            url.partition("#")[0]
            if "#" in url and _render_at(url, render, rules) == "never"
            else url
            for url in map(urls.parse_routed_seed, values)
        )
    )


def _render_at(url: str, render: str, rules: "tuple[Rule, ...]") -> str:
    given = (rule for rule in reversed(rules) if "render" in rule.model_fields_set)
    return next((rule.render for rule in given if first_match(rule.match, url)), render)


def _contact(value: str) -> str:
    if not (value.isascii() and value.isprintable()):
        raise UsageError("it is sent in the User-Agent header, so it must be one line of ASCII")
    return value.strip()


def check_web_url(value: str) -> str:
    """The web interface's address, ending in a slash."""
    address = urlsplit(value.strip())
    if address.scheme not in ("http", "https") or not address.hostname:
        raise UsageError('write where `recrawl serve` is reached, like "http://127.0.0.1:8417/"')
    if address.query or address.fragment or address.username:
        raise UsageError("others see this address, so leave out any token or password")
    return address.geturl().rstrip("/") + "/"


def check_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        likely = get_close_matches(name.title(), sorted(available_timezones()), n=1, cutoff=0.5)
        example = likely[0] if likely else "Europe/Paris"
        raise UsageError(f'"{name}" is not a time zone: write one like "{example}"') from None
    return name


def _check_intervals(least_s: float, most_s: float, where: str = "") -> None:
    if least_s > most_s:
        least, most = map(format_duration, (least_s, most_s))
        raise UsageError(f"min_interval ({least}) is longer than max_interval ({most}){where}")


Patterns = Annotated[Strings, _each(compile_pattern)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class PageOptions(_Table):
    """Settings that a rule can give to some pages, a site to its own, or the file to all."""

    weight: float = Field(1.0, gt=0, allow_inf_nan=False)
    min_interval_s: Duration = Field(15 * MINUTE_S, alias="min_interval")
    max_interval_s: Duration = Field(30 * DAY_S, alias="max_interval", gt=0)
    retire_after_s: Horizon = Field(90 * DAY_S, alias="retire_after")
    select: Strings = ()
    drop: Strings = ()
    ignore: Annotated[Phrases, _each(compile_regex)] = ()
    fields: dict[str, str] = {}
    min_simhash_distance: Annotated[WholeNumber, Field(le=64)] = 0
    ignore_details: DetailNames = ()
    mute: bool = False
    render: Annotated[Literal["never", "auto", "always"], AnyCase] = "never"

    @property
    def content_rules(self) -> Rules:
        fields = tuple(self.fields.items())
        return Rules(
            self.select,
            self.drop,
            self.ignore,
            fields,
            self.min_simhash_distance,
            ignore_details=self.ignore_details,
        )


class Rule(PageOptions):
    match: Patterns


class SiteOptions(PageOptions):
    """Settings that the top of the file gives to every site, and a site can override."""

    delay_s: Seconds = Field(1.0, alias="delay", ge=0)
    timeout_s: Seconds = Field(30.0, alias="timeout", gt=0)
    max_bytes: Size = Field(50 * 2**20, alias="max_size")
    intranet: bool = False

    render_budget: Positive = 500
    render_timeout_s: Seconds = Field(30.0, alias="render_timeout", gt=0)
    render_max_requests: Positive = 150
    render_max_bytes: Size = Field(30 * 2**20, alias="render_max_size")

    depth: WholeNumber = 3
    scope: Annotated[Literal["host", "domain", "prefix", "list"], AnyCase] = "host"
    include: Patterns = ()
    exclude: Patterns = ()
    always_follow: Patterns = ()
    max_pages: Positive | None = None
    backfill_s: Horizon = Field(7 * DAY_S, alias="backfill")
    sitemaps: bool = True
    feeds: bool = True
    media: bool = False
    keep_parameters: Strings = ()
    drop_parameters: Strings = ()
    order: Annotated[str | None, AnyCase] = None
    keywords: Strings = ()
    tunnel: WholeNumber = 2
    obey_noarchive: bool = False

    rules: tuple[Rule, ...] = Field((), alias="rule")

    @model_validator(mode="after")
    def _intervals_agree(self) -> Self:
        _check_intervals(self.min_interval_s, self.max_interval_s)
        return self


class Site(SiteOptions):
    seeds: Annotated[Strings, AfterValidator(_seeds)] = Field(alias="url")
    label: str | None = Field(None, alias="name", min_length=1)
    budget: Positive | None = None
    paused: bool = False
    public_only: bool = False  # naming its seeds does not exempt them from the address guard
    headers: dict[str, SecretStr] = {}
    basic_auth: SecretStr | None = None

    @property
    def name(self) -> str:
        return self.label or urls.site_of(self.seeds[0])

    @property
    def max_depth(self) -> int:
        return 0 if self.scope == "list" else self.depth

    @property
    def renders(self) -> bool:
        """Whether any of its pages may be rendered."""
        return any(options.render != "never" for options in (self, *self.rules))

    def options_for(self, url: str) -> PageOptions:
        """The site's settings under every rule that matches `url`; a later rule wins."""
        if not self.rules:
            return self
        overrides = {
            name: getattr(rule, name)
            for rule in self.rules
            if first_match(rule.match, url)
            for name in rule.model_fields_set - {"match"}
        }
        return self.model_copy(update=overrides) if overrides else self

    @model_validator(mode="after")
    def _rules_agree(self) -> Self:
        for rule in self.rules:
            least, most = (
                getattr(rule if name in rule.model_fields_set else self, name)
                for name in ("min_interval_s", "max_interval_s")
            )
            _check_intervals(least, most, f" in the rule for {', '.join(rule.match)}")
        return self


class RunOptions(_Table):
    """Settings of the crawl as a whole."""

    data: Path = DEFAULT_DATA
    every_s: Annotated[Duration, Field(gt=0)] | None = Field(None, alias="every")
    cron: Annotated[str, AfterValidator(check_cron)] | None = None
    timezone: Annotated[str, AfterValidator(check_zone)] | None = None
    contact: Annotated[str, AfterValidator(_contact)] = ""
    budget: Positive | None = None
    limit: Positive | None = None
    time_limit_s: Duration = Field(2 * HOUR_S, alias="time_limit", gt=0)
    policy: Annotated[object, PlainSerializer(policy_name)] = "bayes"  # a name, or a policy itself
    objective: Annotated[str, AnyCase] = "delay"
    cluster: str | None = Field(None, min_length=1)
    max_hosts: Positive = 64
    workers: Positive | None = None
    extraction_timeout_s: Seconds = Field(60.0, alias="extraction_timeout", gt=0)
    bandwidth: Size | None = None
    ca_file: Path | None = None
    browser: Path | None = None
    browsers: Positive = 2
    browser_memory: Size = 2 * 2**30
    web_url: Annotated[str, AfterValidator(check_web_url)] | None = None
    watches: tuple[Watch, ...] = Field((), alias="watch")
    # Never saved with the rest: an address may hold a secret.
    deliveries: tuple[Delivery, ...] = Field((), alias="deliver", exclude=True)


class Schedule(RunOptions):
    """A validated schedule, with the file's defaults already applied to each site."""

    sites: tuple[Site, ...]
    source: Path | None = None

    @property
    def user_agent(self) -> str:
        return f"recrawl/{__version__}" + (f" (+{self.contact})" if self.contact else "")

    @property
    def renders(self) -> bool:
        return any(site.renders for site in self.sites)

    def pool_of(self, site: Site) -> str:
        """The budget that a site draws on: its own, unless the schedule sets one for all."""
        return SHARED_POOL if self.budget and not site.budget else site.name

    def budgets(self) -> dict[str, int]:
        """Fetches a day by pool. Sites' own budgets come out of the schedule's, unless paused."""
        own = sum(site.budget or 0 for site in self.sites if not site.paused)
        shared = (self.budget or 0) - own
        return {
            self.pool_of(site): site.budget or (shared if self.budget else DEFAULT_SITE_BUDGET)
            for site in self.sites
        }

    @model_validator(mode="after")
    def _sites_agree(self) -> Self:
        if self.cron and self.every_s:
            raise UsageError("every and cron both say when to run: keep one of them")
        names: set[str] = set()
        for site in self.sites:
            if site.name in names:
                raise UsageError(
                    f"two sites are called {site.name}: list both addresses in one [[site]], "
                    "as url = [...], or give each a name"
                )
            names.add(site.name)
        check_names(names, self.watches, self.deliveries)
        own = sum(site.budget or 0 for site in self.sites)
        if self.budget and own + any(not site.budget for site in self.sites) > self.budget:
            raise UsageError(
                f"budget ({self.budget}) is the ceiling for all sites, and the sites' own budgets "
                f"already take {own}: raise it, or remove it"
            )
        return self
