"""All that a browser may set in a schedule. What is not listed here can be set only in the file.

Nothing listed runs the user's code, reads or writes a local file, names an environment variable,
or lifts the address guard.
"""

import re
from collections.abc import Mapping, Sequence

from recrawl import urls
from recrawl.config.settings import Site
from recrawl.errors import UsageError

_PAGE = frozenset(
    {
        *("weight", "min_interval", "max_interval", "retire_after", "mute"),
        *("select", "drop", "ignore", "ignore_details", "render"),
    }
)
# By the table that they stand in; "" is the top of the file.
KEYS: Mapping[str, frozenset[str]] = {
    "": frozenset({"every", "budget", "contact", "timezone"}),
    "site": _PAGE
    | {"url", "name", "paused", "budget", "delay", "timeout", "scope", "depth", "include"}
    | {"exclude", "max_pages", "backfill", "sitemaps", "feeds"},
    "rule": _PAGE | {"match"},
    "watch": frozenset({"name", "words", "regex", "select", "details", "on", "match", "sites"}),
    "deliver": frozenset(
        {"to", "format", "at", "only", "sites", "kinds", "watch", "min_significance"}
    ),
}
# Only the machine's owner may have a page's scripts run on it, sandboxed though they are.
UNLESS_SHARED = frozenset({"render"})

# The apprise schemes of services that are reached by HTTP or SMTP and in no other way.
SERVICES = {
    scheme: service
    for service, schemes in {
        "Mail": "mailto mailtos",
        "Webhook": "json jsons form forms xml xmls",
        "Slack": "slack",
        "Discord": "discord",
        "Telegram": "tgram",
        "Microsoft Teams": "workflows",
        "Google Chat": "gchat",
        "Mattermost": "mmost mmosts",
        "Rocket.Chat": "rocket rockets",
        "Zulip": "zulip",
        "Matrix": "matrix matrixs",
        "ntfy": "ntfy ntfys",
        "Gotify": "gotify gotifys",
        "Pushover": "pover",
        "Pushbullet": "pbul",
    }.items()
    for scheme in schemes.split()
}
# Webhooks as their services hand them out, which apprise takes as they are.
NATIVE_ADDRESSES = {
    "https://hooks.slack.com/": "Slack",
    "https://discord.com/api/webhooks/": "Discord",
    "https://ntfy.sh/": "ntfy",
}
# Of a service's address. Others, such as `template`, `attach` and `pgppub`, name local files.
_ARGUMENTS = frozenset(
    {"to", "cc", "bcc", "from", "name", "reply", "smtp", "mode", "channel", "thread", "topic"}
    | {"priority", "format", "image", "silent"}
)


def check(table: str, values: Mapping[str, object], is_shared: bool) -> None:
    """Refuse values that a browser may not give to a table of this name. None takes a key out."""
    for key, value in values.items():
        if key not in KEYS[table] or (is_shared and key in UNLESS_SHARED):
            raise UsageError(f"{key}: this can be set only in the schedule file")
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, dict | list):
                raise UsageError(f"{key}: expected text, a number or a list of texts")
            if "${" in str(each):
                raise UsageError(
                    f"{key}: an environment variable, ${{...}}, can be named only in the "
                    "schedule file"
                )
    if isinstance(address := values.get("to"), str):
        _check_destination(address)


def service_at(address: str) -> str | None:
    """The name of the service that an apprise address leads to, if it is one of those listed."""
    native = (name for start, name in NATIVE_ADDRESSES.items() if address.startswith(start))
    return next(native, None) or SERVICES.get(address.partition("://")[0].lower())


def _check_destination(address: str) -> None:
    """Refuse an address that a browser may not give, in words that hold no part of it."""
    if address.count("://") > 1 or re.search(r"\s", address):
        raise UsageError("to: give one address, without spaces; a second needs its own delivery")
    if "://" not in address or not service_at(address):
        raise UsageError(
            "to: write it like mailto://example.org?to=desk@example.org or ntfy://my-topic, and "
            "for a webhook jsons://example.org/hook. From here, digests can go to: "
            f"{', '.join(dict.fromkeys(SERVICES.values()))}"
        )
    if re.match(r"[^/]*//[^/@?]*:[^/@]+@", address) and not re.match(r"[^?@]*:\d+\?", address):
        raise UsageError(
            "to: a password is kept in the server's environment, so an address that needs one can "
            "be set only in the schedule file"
        )
    for argument in filter(None, re.split("[?&;]", address)[1:]):
        if argument.partition("=")[0] not in _ARGUMENTS:
            raise UsageError(
                f"to: after the ? only these can be set from here: {', '.join(sorted(_ARGUMENTS))}"
            )


def check_new_seeds(site: Site, seeds: Sequence[str]) -> None:
    """Refuse seeds that would take a site's credentials to another host, or send them in clear."""
    if not (site.headers or site.basic_auth):
        return
    origins = {urls.origin_of(seed) for seed in site.seeds}
    for seed in seeds:
        if not origins & {urls.origin_of(seed), f"http://{urls.host_of(seed)}"}:
            raise UsageError(
                f"url: this site has a login or headers, which would then go to "
                f"{urls.origin_of(seed)} too: add that address as a site of its own"
            )
