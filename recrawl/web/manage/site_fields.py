"""The fields of the forms for sites, worded for someone who has never seen a schedule file."""

from collections.abc import Mapping
from dataclasses import replace

from recrawl.config.editing import permitted
from recrawl.model.document import DetailName
from recrawl.web.manage.forms import Fieldset, FormField

_YES_NO = {"true": "Yes", "false": "No"}
DETAILS = {name.value: name.value.capitalize() for name in DetailName} | {
    "published": "Date of publication",
    "title": "Title of the tab",
    "robots": "Noindex and noarchive",
}
ADDRESSES_HINT = "One a line. /news/ matches paths that start so, and * stands for anything."
_SELECTORS = "CSS or XPath, one a line."

SCOPES = {
    "host": "The whole site",
    "domain": "The site and its subdomains",
    "prefix": "Only pages under its addresses",
    "list": "Only its addresses",
}

_RENDER = FormField(
    "render",
    "Run the pages' scripts",
    "choice",
    "For sites that show nothing without them. It is much slower.",
    "never",
    {"never": "Never", "auto": "Where a page needs them", "always": "Always"},
)

TOP = (
    Fieldset(
        "Runs",
        (
            FormField("every", "Look for changes every", "text", "Like 15m, 1h or 1 day."),
            FormField(
                "budget",
                "Fetches a day, for all sites together",
                "whole",
                "Sites with a budget of their own take it out of this.",
                "1,000 for each site",
            ),
            FormField("timezone", "Time zone", "text", "Like Europe/Paris.", "the server's"),
            FormField(
                "contact",
                "Contact",
                "text",
                "An e-mail or web address at which the sites' owners can reach you. It is sent "
                "with every request.",
            ),
        ),
    ),
)

_NEW_SITE = (
    Fieldset(
        "",
        (
            FormField("url", "Address", "text", "A front page, a section, one page or a feed."),
            FormField(
                "reach",
                "What to watch",
                "choice",
                options={
                    "site": "The whole site",
                    "section": "Only pages under this address",
                    "links": "This page or feed, and what it links to",
                    "page": "Just this page",
                },
            ),
            FormField("name", "Name", "text", usual="its host name"),
            _RENDER,
        ),
    ),
)

UPLOAD = (
    Fieldset(
        "",
        (
            FormField("addresses", "Or paste addresses", "lines", "One a line."),
            FormField(
                "scope",
                "For each address of a list, watch",
                "choice",
                "A feed in OPML is always watched with its entries.",
                options={
                    "list": "Just that page",
                    "prefix": "The pages under it",
                    "host": "Its whole site",
                },
            ),
        ),
    ),
)

_SITE = (
    Fieldset(
        "The site",
        (
            FormField("name", "Name", "text", usual="its host name"),
            FormField(
                "url", "Addresses", "lines", "Pages, feeds or sitemaps to start from, one a line."
            ),
            FormField("scope", "What to watch", "choice", usual="host", options=SCOPES),
            FormField(
                "mute",
                "Muted",
                "flag",
                "A muted site is still crawled, and raises no alerts.",
                "false",
                _YES_NO,
            ),
        ),
    ),
    Fieldset(
        "How often",
        (
            FormField(
                "budget", "Fetches a day", "whole", "The most that this site may cost.", "1,000"
            ),
            FormField(
                "min_interval",
                "Visit no page more often than every",
                "text",
                "Like 15m or 6h.",
                "15m",
            ),
            FormField(
                "max_interval",
                "Visit each page at least every",
                "text",
                "If the budget allows.",
                "30d",
            ),
            FormField(
                "weight", "Weight", "number", "At 2, a change here is worth twice as much.", "1"
            ),
        ),
    ),
    Fieldset(
        "Which pages",
        (
            FormField("depth", "Links away from its addresses", "whole", usual="3"),
            FormField("exclude", "Leave out addresses like", "lines", ADDRESSES_HINT),
            FormField("include", "Watch only addresses like", "lines", ADDRESSES_HINT),
            FormField("max_pages", "Most pages", "whole", usual="no limit"),
            FormField(
                "backfill",
                "Read feeds and sitemaps back",
                "text",
                "Like 30 days, or all.",
                "7 days",
            ),
            FormField(
                "retire_after",
                "Leave a quiet story alone after",
                "text",
                "Like 90d, or never.",
                "90d",
            ),
            FormField("feeds", "Look for feeds", "flag", usual="true", options=_YES_NO),
            FormField("sitemaps", "Look for sitemaps", "flag", usual="true", options=_YES_NO),
        ),
        is_folded=True,
    ),
    Fieldset(
        "Which text",
        (
            FormField("select", "Watch only these elements", "lines", _SELECTORS),
            FormField("drop", "Leave out these elements", "lines", _SELECTORS),
            FormField(
                "ignore",
                "Text that may change unreported",
                "patterns",
                "Regular expressions, one a line. A change's “Ignore” writes one for you.",
            ),
            FormField(
                "ignore_details", "Details that may change unreported", "several", options=DETAILS
            ),
        ),
        is_folded=True,
    ),
    Fieldset(
        "Requests",
        (
            FormField("delay", "Seconds between requests", "number", usual="1"),
            FormField("timeout", "Seconds to wait for a page", "number", usual="30"),
            _RENDER,
        ),
        is_folded=True,
    ),
)


def for_site(top: Mapping[str, object], is_shared: bool, *, is_new: bool = False) -> list[Fieldset]:
    """The fields of a site's form. An empty one stands for what the `top` of the file gives."""
    barred = permitted.UNLESS_SHARED if is_shared else frozenset()

    def inheriting(field: FormField) -> FormField:
        if field.key not in top:
            return field
        if field.key == "budget":
            return replace(field, usual=f"a share of {top['budget']:,}")
        usual = ", ".join(field.texts_of(top[field.key]))
        if field.kind in ("lines", "patterns", "several"):
            hint = f"{field.hint} What you give replaces that of all sites: {usual}"
            return replace(field, hint=hint.strip())
        return replace(field, usual=usual)

    return [
        replace(section, fields=[inheriting(x) for x in section.fields if x.key not in barred])
        for section in (_NEW_SITE if is_new else _SITE)
    ]
