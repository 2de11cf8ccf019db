"""Sending one digest to an apprise address: mail, a chat or a webhook."""

import os
import re
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from recrawl.config.credentials import expand
from recrawl.config.watch import DigestFormat
from recrawl.errors import RecrawlError
from recrawl.extras import require
from recrawl.report.digest.formats import render
from recrawl.report.digest.model import Digest
from recrawl.report.digest.outline import outline

if TYPE_CHECKING:
    from apprise import NotifyBase

_DEADLINE_S = 120
_MAIL_CHARS = 90_000  # Gmail clips a message at 102 kB
_LARGE_MESSAGE_CHARS = 30_000
_CHAT_MESSAGES = 4
_LIMITS = (500, 200, 100, 50, 25, 12, 6, 3, 1, 0)
# A headline must not be able to page everybody in a channel.
_MENTION = re.compile(r"@(?=everyone|here|channel|all\b|room)|<(?=[@!#])")


def service_at(template: str) -> "NotifyBase":
    """This and `send` raise RecrawlError, in words that hold no part of the address."""
    require("apprise", "notify", "sending")
    import apprise

    service = apprise.Apprise.instantiate(expand("to", template, secret=False).strip())
    if service is None:
        raise RecrawlError("apprise does not understand the address in `to`")
    return service


def send(digest: Digest, template: str, form: DigestFormat | None) -> None:
    service = service_at(template)
    import apprise
    from apprise.attachment.memory import AttachMemory

    form = form or _usual_format(service)
    body, whole = _body(digest, form, service)
    page = None
    if not whole and service.attachment_support:
        html = render(digest, "html").encode()
        name = f"digest-{digest.until:%Y-%m-%d}.html"
        page = AttachMemory(html, name, "text/html")  # type: ignore[no-untyped-call]
    result = apprise.Apprise(service).notify(
        body,
        title=outline(digest, 0).subject,
        body_format=form if form in ("html", "markdown") else "text",
        attach=page,
        timeout=_DEADLINE_S,
    )
    if not result:
        said = "; ".join(dict.fromkeys(entry.message.rstrip(". ") for entry in result.logs()))
        cause = _redacted(said, template) or "no reason given"
        raise RecrawlError(f"{service.service_name} failed ({cause})")


def _usual_format(service: "NotifyBase") -> DigestFormat:
    usual = service.resolve_format().value
    if usual == "html" and service.body_maxlen >= _LARGE_MESSAGE_CHARS:
        return "html"
    return "markdown" if usual == "markdown" else "text"


def _body(digest: Digest, form: DigestFormat, service: "NotifyBase") -> tuple[str, bool]:
    """As much as the service takes, and whether that is all. A program always gets all."""
    from apprise import OverflowMode

    if form in ("json", "atom"):
        return render(digest, form), True
    room = _MAIL_CHARS
    if service.body_maxlen < _LARGE_MESSAGE_CHARS:
        room = _CHAT_MESSAGES * service.body_maxlen
        if service.overflow_mode is OverflowMode.UPSTREAM:
            service.overflow_mode = OverflowMode.SPLIT
    for limit in _LIMITS:
        if len(body := render(digest, form, limit)) <= room:
            break
    whole = not any(section.left_out for section in outline(digest, limit).sections)
    return body if form == "html" else _MENTION.sub("\\g<0>\u200b", body), whole


def _redacted(message: str, template: str) -> str:
    address = expand("to", template, secret=False).strip()
    values = [os.environ[name] for name in re.findall(r"\$\{(\w+)\}", template)]
    parts = [*values, *re.split(r"[/:@?&=#]", address.partition("://")[2])]
    secrets = {form for part in parts for form in (part, quote(part), unquote(part))}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) > 3:
            message = message.replace(secret, "…")
    return message
