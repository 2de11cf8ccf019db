"""A test delivery: the digest of the last day, sent at once, with no position moved."""

from dataclasses import replace
from pathlib import Path

from recrawl.config.settings import Schedule
from recrawl.config.watch import Delivery
from recrawl.durations import DAY_S
from recrawl.errors import RecrawlError, UsageError
from recrawl.report.digest.compose import digest_of
from recrawl.report.digest.marks import Coverage
from recrawl.report.notify import recipients_of, send

_PREFACE = "This is a test of a delivery, with the news of the last 24 hours."


def send_test(schedule: Schedule, data: Path, delivery: Delivery, now: float) -> None:
    """Send it to each recipient. The error for those that fail holds no part of an address."""
    if not delivery.to:
        raise UsageError("a delivery to a file is made only by a run")
    recipients = recipients_of(delivery.to, delivery.public_only)
    digest = digest_of(data, Coverage(since=now - DAY_S), schedule, now)
    digest = digest.hits_alone() if delivery.only else digest
    digest, causes = replace(digest, health=f"{_PREFACE} {digest.health}"), []
    for place, recipient in enumerate(recipients, 1):
        try:
            send(digest, recipient, delivery.format)
        except RecrawlError as error:
            causes.append(f"recipient {place}: {error}" if len(recipients) > 1 else str(error))
    if causes:
        raise RecrawlError("; ".join(causes))
