"""The fields of the forms for watch rules and deliveries."""

from collections.abc import Iterable

from recrawl.config.settings import Schedule
from recrawl.config.watch import KINDS
from recrawl.web.manage.forms import Field, Section
from recrawl.web.manage.site_fields import ADDRESSES_HINT, DETAILS

_KINDS = {kind: kind.capitalize() for kind in KINDS} | {"new": "New page", "listing": "Front page"}


def for_watch(schedule: Schedule) -> list[Section]:
    words = "Words or phrases, one a line: any one is a hit. * stands for any letters: resign*"
    when = {
        "appears": "They appear",
        "disappears": "They disappear",
        "both": "They appear or disappear",
    }
    return [
        Section(
            "What to watch for",
            (
                Field("words", "Words", "lines", words),
                Field("on", "Tell me when", "choice", usual="both", options=when),
                Field("name", "Name", "text", usual="its words"),
            ),
        ),
        Section(
            "Only some sites or pages",
            (_sites(schedule), Field("match", "Addresses like", "lines", ADDRESSES_HINT)),
            is_folded=True,
        ),
        Section(
            "Patterns, elements and details",
            (
                Field("regex", "Regular expressions", "patterns", "One a line. Case counts."),
                Field(
                    "select",
                    "Element",
                    "text",
                    "CSS or XPath. Words are then looked for in it; without any, every change of "
                    "it counts.",
                ),
                Field("details", "Details", "several", "Look at these alone.", options=DETAILS),
            ),
            is_folded=True,
        ),
    ]


def for_delivery(schedule: Schedule, *, is_new: bool, is_file: bool) -> list[Section]:
    examples = (
        "Like ntfy://my-topic, mailto://example.org?to=desk@example.org, a Slack or Discord "
        "webhook, or jsons://example.org/hook for your own."
    )
    kept = "" if is_new else " The present one is not shown: leave this empty to keep it."
    formats = {
        "text": "Text",
        "markdown": "Markdown",
        "html": "HTML",
        "json": "JSON",
        "atom": "Atom",
    }
    to = Field("to", "Address" if is_new else "New address", "text", examples + kept)
    form = Field("format", "Format", "choice", usual="what the service prefers", options=formats)
    at = Field(
        "at",
        "Times of day",
        "lines",
        "Like 07:00, one a line. Without any, a digest goes out after each run that has news.",
    )
    only = Field(
        "only", "Send", "choice", usual="Everything", options={"watch": "Only hits of watch rules"}
    )
    narrower = (
        _sites(schedule),
        Field("kinds", "Kinds of change", "several", "None ticked means all.", options=_KINDS),
        Field(
            "watch",
            "Hits of these rules alone",
            "several",
            options=_same(w.name for w in schedule.watches),
        ),
        Field("min_significance", "Least significance", "number", "From 0 to 1.", "0"),
    )
    return [
        Section("Where and when", (at, only) if is_file else (to, at, only, form)),
        Section(
            "Only some news",
            [each for each in narrower if each.options or each.kind != "several"],
            is_folded=True,
        ),
    ]


def _sites(schedule: Schedule) -> Field:
    names = sorted((site.name for site in schedule.sites), key=str.casefold)
    return Field("sites", "Sites", "several", "None ticked means all.", options=_same(names))


def _same(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}
