"""Delivering the digest after a run.

Each destination has its own position in the history, which moves only once a digest has got
there. So one that fails gets all that it missed next time, and the others get nothing twice.
"""

import json
import time
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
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
from recrawl.report.digest import marks
from recrawl.report.digest.marks import Coverage, Deliveries, Mark
from recrawl.report.settings import zone_of
from recrawl.report.spans import local
from recrawl.store.reader import reading

if TYPE_CHECKING:
    from recrawl.report.digest.model import Digest

# A feed file is polled, so it keeps what was delivered lately as well as what is new.
_FEED_KEEPS_S = 7 * DAY_S
# Stored keys are hashes of these settings, set or not, in this order. Never change the list.
_ALWAYS_IN_KEY = ("to", "file", "format", "only")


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
        return [f"delivering the digest stopped: {error}; the next run tries again"]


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
        mark = positions[position_key(delivery)]
        if not is_due(delivery, mark.served_at, now, zone_of(schedule)):
            continue
        try:
            reached = _deliver(schedule, delivery, mark, now)
        except RecrawlError as error:
            messages.append(f"deliver {number}: {error}; the next run tries again")
            continue
        if reached:
            positions[position_key(delivery)] = replace(reached, served_at=now)
            marks.save(schedule.data, None if delivery.only else reached, positions)
    return messages


def _positions(schedule: Schedule, saved: Deliveries, read: Mark) -> Deliveries:
    """Each destination's position in the history.

    A new destination may be an old one with its address put right, so it takes over from that.
    """
    keys = [position_key(delivery) for delivery in schedule.deliveries]
    former = [mark for key, mark in saved.items() if key not in keys]
    start = replace(min(former, key=lambda mark: mark.seq, default=read), served_at=None)
    return {key: saved.get(key, start) for key in keys}


def position_key(delivery: Delivery) -> str:
    """The name under which a destination's position is stored: a hash, as addresses hold secrets.

    Any further setting counts only where it differs from its default, so that a release which
    adds one changes no key, and sends nothing twice.
    """
    chosen = delivery.model_dump(mode="json", by_alias=True, exclude={"at"}, exclude_defaults=True)
    settings = dict.fromkeys(_ALWAYS_IN_KEY) | dict(sorted(chosen.items()))
    text = json.dumps(settings, ensure_ascii=False, separators=(",", ":"))
    return xxhash.xxh3_64_hexdigest(text.encode())


def _deliver(schedule: Schedule, delivery: Delivery, mark: Mark, now: float) -> Mark | None:
    """The position reached, or None if there was nothing worth sending."""
    from recrawl.report.digest.gather import mark_after
    from recrawl.report.notify import send, service_at

    digest = _digest(schedule, delivery, Coverage(mark), now)
    if delivery.only:
        if delivery.to and not mark.served_at:
            service_at(delivery.to)  # a mistake must not stay hidden until the first real alert
        if not digest.hits:
            return mark_after(digest)  # so that the next run need not search it all again
    # At a set time even an empty digest goes out: it shows that the crawl is alive.
    elif not (digest.has_news or delivery.at or digest.alarms != mark.alarms or not mark.served_at):
        return None
    if delivery.to:
        send(digest, delivery.to, delivery.format)
    else:
        _write(schedule, delivery, digest, now)
    return mark_after(digest)


def _digest(schedule: Schedule, delivery: Delivery, scope: Coverage, now: float) -> "Digest":
    from recrawl.report.digest.gather import gather

    with reading(schedule.data) as connection:
        digest = gather(connection, schedule.data, scope, schedule, now)
    return digest.hits_alone() if delivery.only else digest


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
