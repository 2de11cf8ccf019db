"""Deliveries as a browser sees them: a name with no secret in it, their failures, and a test."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from recrawl import urls
from recrawl.config.editing.permitted import service_at
from recrawl.config.settings import Schedule
from recrawl.config.watch import Delivery
from recrawl.durations import DAY_S
from recrawl.errors import RecrawlError, UsageError
from recrawl.report.digest.gather import gather
from recrawl.report.digest.marks import Coverage
from recrawl.report.digest.model import Digest
from recrawl.report.notify import recipients_of, send
from recrawl.report.upkeep import failing_destinations
from recrawl.store.folder import open_folder
from recrawl.store.history import Connection
from recrawl.store.layout import Layout
from recrawl.store.reader import reading

_PREFACE = "This is a test of a delivery, with the news of the last 24 hours."
# Services whose address begins with a server. In others a token or a topic may stand there.
_HOSTED = ("Mail", "Webhook", "Gotify", "Mattermost", "Rocket.Chat")
_HOST = re.compile(r"\w+://(?:[^/?]*@)?([\w.-]+)(?::\d+)?(?:[/?]|$)")


def destination_name(delivery: Delivery) -> str:
    """The kind of service, with its domain where that cannot be a secret."""
    if not delivery.to:
        return f"The file {delivery.file.name if delivery.file else ''}"
    if not (service := service_at(delivery.to)):
        is_variable = delivery.to.startswith("${")
        return "An address from the server's environment" if is_variable else "Another service"
    host = _HOST.match(delivery.to) if service in _HOSTED else None
    domain = host and urls.registered_domain(host[1].lower())
    return f"{service} at {domain}" if domain else service


def failures(connection: Connection, schedule: Schedule | None) -> dict[int, str]:
    """By its number, why the latest try of a delivery failed."""
    return {n: mark.problem or "" for n, mark in failing_destinations(connection, schedule)}


def send_test(schedule: Schedule, data: Path, delivery: Delivery, now: float) -> None:
    """Send each recipient the digest of the last day, and move no position.

    The error for those that fail holds no part of an address.
    """
    if not delivery.to:
        raise UsageError("a delivery to a file is made only by a run")
    recipients = recipients_of(delivery.to, delivery.public_only)
    digest, causes = _last_day(schedule, data, delivery, now), []
    digest = replace(digest, health=f"{_PREFACE} {digest.health}")
    for place, recipient in enumerate(recipients, 1):
        try:
            send(digest, recipient, delivery.format)
        except RecrawlError as error:
            causes.append(f"recipient {place}: {error}" if len(recipients) > 1 else str(error))
    if causes:
        raise RecrawlError("; ".join(causes))


def _last_day(schedule: Schedule, data: Path, delivery: Delivery, now: float) -> Digest:
    if Layout(data).history.is_file():
        with reading(data) as connection:
            return gather(connection, data, Coverage(since=now - DAY_S), schedule, now, delivery)
    with tempfile.TemporaryDirectory(prefix="recrawl-") as scratch:
        with open_folder(Path(scratch)):
            pass  # which makes an empty history
        empty = _last_day(schedule, Path(scratch), delivery, now)
    return replace(empty, data=str(data), ok=True, health="Nothing has been crawled yet.")
