"""Sending one digest to an apprise address: mail, a chat or a webhook."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from recrawl.config.credentials import expand
from recrawl.config.watch import DigestFormat
from recrawl.errors import RecrawlError, UsageError
from recrawl.extras import require
from recrawl.report import dialling
from recrawl.report.digest.formats import render
from recrawl.report.digest.model import Digest
from recrawl.report.digest.outline import outline
from recrawl.report.sizing import Fitted, fit, size_of

if TYPE_CHECKING:
    from apprise import NotifyBase

_DEADLINE_S = 120
_MAIL_BYTES = 90_000  # Gmail clips a message at 102 kB
_LARGE_MESSAGE_CHARS = 30_000  # a service that takes fewer is a chat, and may get several messages
_CHAT_MESSAGES = 4
# Where apprise's `body_maxlen` is too much. Matrix allows 65,536 bytes for a whole event, which may
# be encrypted, and holds a formatted message twice. Ntfy turns more than 4,096 into an attachment.
_PLAIN_BYTES = {"Matrix": 40_000, "ntfy": 4_000}
_FORMATTED_BYTES = _PLAIN_BYTES | {"Matrix": 16_000}
_SHARES_TRIED = (1, 1 / 4, 1 / 16)  # of the limit, while the service refuses the message
# The attributes in which apprise's plugins keep their recipients.
_RECIPIENT_LISTS = ("targets", "rooms", "users", "channels", "topics")
# In apprise's log: the answers of HTTP and SMTP that find fault with the message itself.
_REFUSAL = re.compile(r"error=(?:400|413|422)\b|Exception: \((?:552|554),|too (?:large|long|big)")
_SMTP_ANSWER = re.compile(r"Socket Exception: .*\(\d{3}, .*")


class Refused(RecrawlError):
    """The service was reached, and would not have the message."""


@dataclass(frozen=True, slots=True)
class Recipient:
    """One of those to whom a `to` leads."""

    service: "NotifyBase"
    identity: str  # it may hold a secret
    template: str  # the whole `to`
    public_only: bool = False


def recipients_of(template: str, public_only: bool = False) -> list[Recipient]:
    """Those to whom a `to` leads. Errors here and in `send` hold no part of the address."""
    require("apprise", "notify", "sending")
    addresses = re.split(r"[\s,]+(?=\w+://)", expand("to", template, secret=False).strip())
    return [
        Recipient(service, identity, template, public_only)
        for address in dict.fromkeys(addresses)
        for service, identity in _one_for_each(address)
    ]


def send(digest: Digest, recipient: Recipient, form: DigestFormat | None) -> None:
    """Send as much as the service takes. A program, which is sent JSON or Atom, gets all."""
    service = recipient.service
    form = form or _usual_format(service)
    if form in ("json", "atom"):
        return _send(digest, recipient, form, Fitted([render(digest, form)], True), attach=False)
    message_bytes, most = _limits(service, form, outline(digest, 0).subject)
    tried = []
    for share in _SHARES_TRIED:
        fitted = fit(digest, form, int(message_bytes * share), most if share == 1 else 1)
        attach = share == 1 and not fitted.is_whole and service.attachment_support
        if (fitted, attach) not in tried:
            tried.append((fitted, attach))
            try:
                return _send(digest, recipient, form, fitted, attach=attach)
            except Refused as error:
                refusal = error
    raise refusal


def _one_for_each(address: str) -> Iterator[tuple["NotifyBase", str]]:
    """A service for each recipient in the address, since apprise cannot say which one failed.

    It stays whole if it has recipients outside the lists that we know: each part would repeat them.
    """
    whole = _service_at(address)
    lists = [key for key in _RECIPIENT_LISTS if isinstance(getattr(whole, key, None), list)]
    members = [(key, member) for key in lists for member in getattr(whole, key)]
    copied = sorted({*getattr(whole, "cc", ()), *getattr(whole, "bcc", ())})
    is_mail = _is_mail(whole)
    is_divisible = len(members) == len(whole) and (is_mail or not copied)
    if is_mail:
        named = {mailbox for _, mailbox in whole.targets}
        members += [("targets", (False, mailbox)) for mailbox in copied if mailbox not in named]
    if len(members) < 2 or not is_divisible:
        yield whole, address
        return
    for key, member in members:
        service = _service_at(address)
        for name in lists:
            setattr(service, name, [member] if name == key else [])
        if is_mail:
            service.cc, service.bcc = set(), set()
        yield service, member[1] if is_mail else f"{whole.url_id()} {member}"


def _service_at(address: str) -> Any:
    import apprise

    if (service := apprise.Apprise.instantiate(address)) is None:
        raise UsageError("apprise does not understand the address in `to`")
    return service


def _is_mail(service: "NotifyBase") -> bool:
    return hasattr(service, "smtp_host")


def _limits(service: "NotifyBase", form: DigestFormat, title: str) -> tuple[int, int]:
    """The bytes that one message may have, and how many messages may be sent."""
    from apprise import OverflowMode

    if _is_mail(service):
        return _MAIL_BYTES, 1
    is_plain = form == "text" and service.resolve_format().value == "text"
    known = (_PLAIN_BYTES if is_plain else _FORMATTED_BYTES).get(str(service.service_name))
    limit = min(service.body_maxlen, known or service.body_maxlen)
    room = max(limit - size_of(f"<b>{title}</b>\r\n"), limit // 2)  # many put the title in the body
    if (
        service.body_maxlen >= _LARGE_MESSAGE_CHARS
        or service.overflow_mode is OverflowMode.TRUNCATE
    ):
        return room, 1
    service.overflow_mode = OverflowMode.SPLIT  # should the service's own markup make it longer
    return room, _CHAT_MESSAGES


def _send(
    digest: Digest, recipient: Recipient, form: DigestFormat, fitted: Fitted, *, attach: bool
) -> None:
    import apprise
    from apprise.attachment.memory import AttachMemory

    page = None
    if attach:
        html, name = render(digest, "html").encode(), f"digest-{digest.until:%Y-%m-%d}.html"
        page = AttachMemory(html, name, "text/html")  # type: ignore[no-untyped-call]
    for number, message in enumerate(fitted.messages, 1):
        guard = dialling.guarding(recipient.service) if recipient.public_only else nullcontext()
        with guard, _logging_everything():
            result = apprise.Apprise(recipient.service).notify(
                message,
                title=outline(digest, 0).subject,
                body_format=form if form in ("html", "markdown") else "text",
                attach=page if number == len(fitted.messages) else None,
                timeout=_DEADLINE_S,
                log_level=logging.DEBUG,
            )
        if not result:
            entries = list(result.logs())
            said = [each.message for each in entries if each.level in ("WARNING", "ERROR")]
            said += [found[0] for each in entries if (found := _SMTP_ANSWER.match(each.message))]
            cause = "; ".join(dict.fromkeys(each.rstrip(". ") for each in said))
            kind = Refused if _REFUSAL.search(cause) else RecrawlError
            cause = _redacted(cause, recipient.template) or "no reason given"
            raise kind(f"{recipient.service.service_name} failed ({cause})")


@contextmanager
def _logging_everything() -> Iterator[None]:
    """Let apprise log at DEBUG, since only there does it give a mail server's answer.

    Such entries may hold secrets, so they do not reach the program's own log.
    """
    logger = logging.getLogger("apprise")
    level, propagates = logger.level, logger.propagate
    logger.propagate = False
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.setLevel(level)
        logger.propagate = propagates


def _usual_format(service: "NotifyBase") -> DigestFormat:
    usual = service.resolve_format().value
    if usual == "html" and service.body_maxlen >= _LARGE_MESSAGE_CHARS:
        return "html"
    return "markdown" if usual == "markdown" else "text"


def _redacted(message: str, template: str) -> str:
    address = expand("to", template, secret=False).strip()
    values = [os.environ[name] for name in re.findall(r"\$\{(\w+)\}", template)]
    parts = [*values, *re.split(r"[/:@?&=#,\s]", address.partition("://")[2])]
    secrets = {form for part in parts for form in (part, quote(part), unquote(part))}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) > 3:
            message = message.replace(secret, "…")
    return message
