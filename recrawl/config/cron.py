"""Cron expressions, with the meaning that Debian's cron gives them."""

from datetime import UTC, datetime, tzinfo

from cronsim import CronSim, CronSimError

from recrawl.errors import UsageError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def check_cron(expression: str) -> str:
    next_time(expression, datetime(2000, 1, 1, tzinfo=UTC), UTC)
    return expression


def next_time(expression: str, after: datetime, zone: tzinfo) -> datetime:
    """The first moment past `after` that the expression names on the clocks of `zone`, in UTC."""
    try:
        # In UTC, because two times in one zone compare by their wall clocks. And cronsim puts a
        # fixed time in the first pass of a repeated hour, which may lie behind us.
        for moment in CronSim(_five_fields(expression), after.astimezone(zone)):
            if moment.astimezone(UTC) > after:
                return moment.astimezone(UTC)
    except CronSimError as error:
        raise UsageError(f'"{expression}" has a {str(error).lower()}') from None
    raise UsageError(f'"{expression}" names a day that never comes')


def _five_fields(expression: str) -> str:
    fields = _NICKNAMES.get(expression.strip().lower(), expression)
    if fields.lstrip().startswith("@"):
        raise UsageError(f'"{expression}" is none of {", ".join(_NICKNAMES)}')
    if len(fields.split()) != 5:
        raise UsageError(
            f'"{expression}" must have five fields (minute, hour, day of month, month, day of '
            'week), like "30 6 * * 1-5"'
        )
    return fields
