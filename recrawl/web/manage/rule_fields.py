"""The fields of the forms for watch rules and deliveries."""

from collections.abc import Iterable

from recrawl.config.settings import Schedule
from recrawl.config.watch import KINDS
from recrawl.web.manage.forms import Fieldset, FormField
from recrawl.web.manage.site_fields import ADDRESSES_HINT, DETAILS

_KINDS = {kind: kind.capitalize() for kind in KINDS} | {"new": "New page", "listing": "Front page"}


def for_watch(schedule: Schedule) -> list[Fieldset]:
    words = "Words or phrases, one a line: any one is a hit. * stands for any letters: resign*"
    when = {
        "appears": "They appear",
        "disappears": "They disappear",
        "both": "They appear or disappear",
    }
    return [
        Fieldset(
            "What to watch for",
            (
                FormField("words", "Words", "lines", words),
                FormField("on", "Tell me when", "choice", usual="both", options=when),
                FormField("name", "Name", "text", usual="its words"),
            ),
        ),
        Fieldset(
            "Only some sites or pages",
            (_sites(schedule), FormField("match", "Addresses like", "lines", ADDRESSES_HINT)),
            is_folded=True,
        ),
        Fieldset(
            "Patterns, elements and details",
            (
                FormField("regex", "Regular expressions", "patterns", "One a line. Case counts."),
                FormField(
                    "select",
                    "Element",
                    "text",
                    "CSS or XPath. Words are then looked for in it; without any, every change of "
                    "it counts.",
                ),
                FormField("details", "Details", "several", "Look at these alone.", options=DETAILS),
            ),
            is_folded=True,
        ),
    ]


def for_delivery(schedule: Schedule, *, is_new: bool, is_file: bool) -> list[Fieldset]:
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
    to = FormField("to", "Address" if is_new else "New address", "text", examples + kept)
    form = FormField(
        "format", "Format", "choice", usual="what the service prefers", options=formats
    )
    at = FormField(
        "at",
        "Times of day",
        "lines",
        "Like 07:00, one a line. Without any, a digest goes out after each run that has news.",
    )
    only = FormField(
        "only", "Send", "choice", usual="Everything", options={"watch": "Only hits of watch rules"}
    )
    narrower = (
        _sites(schedule),
        FormField("kinds", "Kinds of change", "several", "None ticked means all.", options=_KINDS),
        FormField(
            "watch",
            "Hits of these rules alone",
            "several",
            options=_same(w.name for w in schedule.watches),
        ),
        FormField("min_significance", "Least significance", "number", "From 0 to 1.", "0"),
    )
    return [
        Fieldset("Where and when", (at, only) if is_file else (to, at, only, form)),
        Fieldset(
            "Only some news",
            [each for each in narrower if each.options or each.kind != "several"],
            is_folded=True,
        ),
    ]


def _sites(schedule: Schedule) -> FormField:
    names = sorted((site.name for site in schedule.sites), key=str.casefold)
    return FormField("sites", "Sites", "several", "None ticked means all.", options=_same(names))


def _same(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}
