"""Delivering the digest after a run.

Each recipient has its own position in the history, which moves only once a digest has got
there. So one that fails gets all that it missed next time, and the others get nothing twice.
"""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import xxhash
from filelock import FileLock, Timeout

from recrawl.config.settings import Schedule
from recrawl.config.watch import Delivery, format_for
from recrawl.durations import DAY_S, HOUR_S
from recrawl.errors import RecrawlError
from recrawl.moments import local
from recrawl.report.digest import marks
from recrawl.report.digest.marks import Coverage, Deliveries, DigestMark, destination_of
from recrawl.report.settings import zone_of
from recrawl.store import failure
from recrawl.store.reader import reading

if TYPE_CHECKING:
    from recrawl.report.digest.model import Digest

# A feed file is polled, so it keeps what was delivered lately as well as what is new.
_FEED_KEEPS_S = 7 * DAY_S
# Stored keys are hashes of these settings, set or not, in this order. Never change the list.
_ALWAYS_IN_KEY = ("to", "file", "format", "only")
_MAX_REFUSALS = 3  # runs in which a service refuses one digest, before that is given up

_Send = Callable[["Digest"], None]


def after_run(schedule: Schedule, now: float | None = None) -> list[str]:
    """Make the deliveries that are due. Returns what went wrong, for the user."""
    if not schedule.deliveries:
        return []
    try:
        with FileLock(schedule.data / "delivery.lock", blocking=False):
            return _deliver_all(schedule, time.time() if now is None else now)
    except Timeout:
        return ["an earlier run is still delivering its digest; the next run delivers this one"]
    except (RecrawlError, OSError, duckdb.Error) as error:
        failure.record(schedule.data, cause := f"delivering the digest stopped: {error}")
        return [f"{cause}; the next run tries again"]


def is_due(delivery: Delivery, last_at: float | None, now: float, zone: tzinfo | None) -> bool:
    """Whether one of its times of day has come round since it was last served."""
    if not delivery.at or last_at is None or last_at > now + HOUR_S:  # the clock was wrong
        return True
    today = local(now, zone).date()
    return any(
        last_at < datetime.combine(today - timedelta(days), at, zone).timestamp() <= now
        for days in (0, 1)
        for at in delivery.at
    )


def _deliver_all(schedule: Schedule, now: float) -> list[str]:
    with reading(schedule.data) as connection:
        read, saved = marks.read_mark(connection), marks.delivery_marks(connection)
    positions, messages = _positions(schedule, saved, read), []
    if positions != saved:
        marks.save(schedule.data, None, positions)
    for number, delivery in enumerate(schedule.deliveries, 1):
        for label, mark in _serve(schedule, delivery, positions, now):
            if mark.problem:
                messages.append(f"deliver {number}{label}: {mark.problem}")
            is_read = not (mark.problem or delivery.is_partial) and mark.seq >= read.seq
            marks.save(schedule.data, mark if is_read else None, positions)
    return messages


def _serve(
    schedule: Schedule, delivery: Delivery, positions: Deliveries, now: float
) -> Iterator[tuple[str, DigestMark]]:
    """Deliver to each recipient that is due, and update `positions`.

    Yields each new mark, with the words that tell its recipient from the destination's others.
    """

    def is_owed(mark: DigestMark) -> bool:
        return bool(mark.failures) or is_due(delivery, mark.served_at, now, zone_of(schedule))

    key = position_key(delivery)
    if not any(is_owed(mark) for name, mark in positions.items() if destination_of(name) == key):
        return
    try:
        senders = _senders(schedule, delivery, now)
    except RecrawlError as error:
        # No retry mends this, and it must not stay hidden until the first real alert.
        positions[key] = replace(_failed(positions[key], error), failures=marks.KEEPS_FAILING)
        yield "", positions[key]
        return
    for name in [name for name in positions if destination_of(name) == key != name]:
        if name not in senders:
            del positions[name]
    # The destination's own mark is where a recipient begins who is added later.
    start = positions[key].without_failures()
    positions |= {name: positions.get(name, start) for name in senders}
    digest_after = cache(partial(_digest, schedule, delivery, now=now))
    for place, (name, send) in enumerate(senders.items(), 1):
        mark = positions[name]
        after = _deliver(delivery, mark, digest_after, send, now) if is_owed(mark) else mark
        if after != mark or positions[key].failures:
            start = start if after.problem else after
            positions |= {key: start} | {name: after}
            yield (f", recipient {place}" if name != key else ""), after


def _senders(schedule: Schedule, delivery: Delivery, now: float) -> dict[str, _Send]:
    """How to send to each recipient of a destination, by the key of that one's position."""
    from recrawl.report.notify import recipients_of, send

    key = position_key(delivery)
    if not delivery.to:
        return {key: partial(_write, schedule, delivery, now=now)}
    recipients = recipients_of(delivery.to, delivery.public_only)
    return {
        key if len(recipients) == 1 else f"{key} {_hash(each.identity)}": partial(
            send, recipient=each, form=delivery.format
        )
        for each in recipients
    }


def _positions(schedule: Schedule, saved: Deliveries, read: DigestMark) -> Deliveries:
    """Each destination's position in the history.

    A new destination may be an old one with its address put right, so it takes over from that.
    """
    keys = [position_key(delivery) for delivery in schedule.deliveries]
    former = [mark for key, mark in saved.items() if key == destination_of(key) not in keys]
    oldest = min(former, key=lambda mark: mark.seq, default=read)
    kept = {key: mark for key, mark in saved.items() if destination_of(key) in keys}
    return dict.fromkeys(keys, DigestMark(oldest.seq, oldest.at, oldest.alarms)) | kept


def position_key(delivery: Delivery) -> str:
    """The name under which a destination's position is stored: a hash, as addresses hold secrets.

    Any further setting counts only where it differs from its default, so that a release which
    adds one changes no key, and sends nothing twice.
    """
    chosen = delivery.model_dump(mode="json", by_alias=True, exclude={"at"}, exclude_defaults=True)
    settings = dict.fromkeys(_ALWAYS_IN_KEY) | dict(sorted(chosen.items()))
    text = json.dumps(settings, ensure_ascii=False, separators=(",", ":"))
    return _hash(text)


def _hash(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(text.encode())


def _deliver(
    delivery: Delivery,
    mark: DigestMark,
    digest_after: Callable[[Coverage], "Digest"],
    send: _Send,
    now: float,
) -> DigestMark:
    """Send one recipient what it has not had, if that is worth sending. Returns its new mark."""
    from recrawl.report.digest.gather import mark_after
    from recrawl.report.notify import Refused

    digest = digest_after(Coverage(DigestMark(mark.seq, mark.at, mark.alarms)))
    reached = replace(mark_after(digest), served_at=now)
    if delivery.wants_hits_alone:
        is_news = bool(digest.hits)
    else:  # at a set time even an empty digest goes out: it shows that the crawl is alive
        is_news = (
            digest.has_news
            or bool(delivery.at)
            or digest.alarms != mark.alarms
            or not mark.served_at
        )
    if not (is_news or mark.refusals):
        # What was passed over is left behind, so that the next run need not search it all again.
        return reached if delivery.is_partial or digest.muted.pages else mark.without_failures()
    try:
        send(digest)
    except RecrawlError as error:
        refusals = mark.refusals + isinstance(error, Refused)
        if isinstance(error, Refused) and refusals % _MAX_REFUSALS == 0:
            since = f" --since {digest.since:%Y-%m-%dT%H:%M}" if digest.since else ""
            problem = f"{error}; it is not tried again: read it with recrawl digest{since}"
            return replace(reached, failures=mark.failures + 1, refusals=refusals, problem=problem)
        return replace(_failed(mark, error), refusals=refusals)
    return reached


def _failed(mark: DigestMark, error: RecrawlError) -> DigestMark:
    return replace(mark, failures=mark.failures + 1, problem=f"{error}; the next run tries again")


def _digest(schedule: Schedule, delivery: Delivery, scope: Coverage, now: float) -> "Digest":
    from recrawl.report.digest.gather import gather

    with reading(schedule.data) as connection:
        return gather(connection, schedule.data, scope, schedule, now, delivery)


def _write(schedule: Schedule, delivery: Delivery, digest: "Digest", now: float) -> None:
    from recrawl.report.digest.formats import render
    from recrawl.report.files import write_whole

    pattern, moment = str(delivery.file), digest.until
    name = pattern.replace("{date}", f"{moment:%Y-%m-%d}").replace("{time}", f"{moment:%H%M}")
    file = (schedule.source.parent if schedule.source else Path()) / Path(name).expanduser()
    form = delivery.format or format_for(file)
    if name != pattern:  # an archive, in which no digest may replace another
        names = (file.with_stem(f"{file.stem}-{n}") if n > 1 else file for n in count(1))
        file = next(each for each in names if not each.exists())
    elif form == "atom" and digest.since:
        since = min(digest.since.timestamp(), now) - _FEED_KEEPS_S
        digest = _digest(schedule, delivery, Coverage(since=since), now)
    write_whole(file, render(digest, form))
