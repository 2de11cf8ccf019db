"""A commented schedule for someone's first sites, and the cron line that runs it."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from recrawl.durations import DAY_S, HOUR_S, MINUTE_S
from recrawl.errors import UsageError

_TOP = """\
# A recrawl schedule. A key that is commented out shows its default, or an example.
# Keys up here hold for every site; most can be set again under one [[site]].

# Where the history goes. Paths are relative to this file.
data = {data}

# How often cron starts a run. Most edits to a story come in its first hours, so keep this at an
# hour or less to track them. Once a day is enough to collect new articles.
every = {every}

# An e-mail or web address where site owners can reach you. It is sent in the User-Agent.
{contact}

# budget = 1000          # fetches a day for all sites together; unset, 1,000 for each
# delay = 1              # least seconds between two requests to a host
# depth = 3              # links away from a seed; 0 watches the seeds alone
# backfill = "7 days"    # how far back sitemaps and feeds are read, or "all"
# min_interval = "15m"   # no page is visited more often than this
# max_interval = "30d"   # or more seldom, budget permitting; unset, seeds have "1d"

# The zone of the times in digests and commands, and of `at` below; unset, the machine's.
# timezone = "Europe/London"
"""
_SITE_HINTS = """\
# scope = "host"         # or "domain", "prefix" (this folder only), "list" (these pages only)
# exclude = ["/sport/", "/tag/*/page/"]
# weight = 1             # 2 makes a change here worth twice as much
"""
_END = """
# Words whose coming or going leads the digest, whatever their case or accents.
# [[watch]]
# words = ["recall", "resign*"]
# on = "both"            # or "appears", "disappears"

# Where the digest goes: a file, or to = "${DIGEST_URL}" for mail or chat.
# [[deliver]]
# file = "digests/{date}.html"
# at = "07:00"           # unset, after each run that has something to tell
"""


def schedule_text(sites: Sequence[Sequence[str]], data: str, every: str, contact: str) -> str:
    """The text of a new schedule. `sites` holds the seeds of each site."""
    contact_line = f"contact = {toml(contact)}" if contact else '# contact = "you@example.org"'
    text = _TOP.format(data=toml(data), every=toml(every), contact=contact_line)
    for number, seeds in enumerate(sites):
        urls = toml(seeds[0] if len(seeds) == 1 else list(seeds))
        text += f"\n[[site]]\nurl = {urls}\n{'' if number else _SITE_HINTS}"
    return text + _END


def blank_schedule_text(file: Path) -> str:
    """What a schedule file begins with when sites are first added to it."""
    return schedule_text([], f"{file.stem}-data", "1h", "")


def toml(value: str | list[str]) -> str:
    """A text or a list of texts as TOML, whose strings and arrays are also JSON's."""
    text = json.dumps(value, ensure_ascii=False)
    # TOML forbids the first, and loading would not take the others for text.
    return re.sub("[\x7f\ufeff\ufffd]", lambda found: f"\\u{ord(found[0]):04x}", text)


def legible_toml(text: str) -> str:
    """A text as a TOML string, in single quotes where that saves escaping."""
    saves_escapes = re.search(r'["\\]', text) and not re.search("['\ufffd]", text)
    return f"'{text}'" if saves_escapes and text.isprintable() else toml(text)


def cron_line(command: Sequence[str], schedule: Path, every_s: float, minute: int) -> str:
    """The crontab line that runs a schedule. `minute` spreads users over the hour."""
    minutes, hours = every_s / MINUTE_S, every_s / HOUR_S
    if minutes in (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30):
        when = "* * * * *" if minutes == 1 else f"*/{minutes:g} * * * *"
    elif hours in (1, 2, 3, 4, 6, 8, 12):
        when = f"{minute} {'*' if hours == 1 else f'*/{hours:g}'} * * *"
    elif every_s in (DAY_S, 7 * DAY_S):
        when = f"{minute} 6 * * {'*' if every_s == DAY_S else 1}"
    else:
        raise UsageError(
            "--every: cron keeps only to intervals that divide an hour or a day, and to a week: "
            "try 15m, 1h, 6h or 1d"
        )
    log = shlex.quote(str(schedule.with_suffix(".log")))
    line = f"{shlex.join([*command, 'run', str(schedule)])} >> {log}"
    return f"{when} {line}".replace("%", r"\%")  # cron reads % as a newline
