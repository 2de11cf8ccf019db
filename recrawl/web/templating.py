"""The templates of the pages, and the filters that they may use."""

from datetime import datetime

import jinja2
from markupsafe import Markup, escape

from recrawl.changes.mentions import highlighted
from recrawl.diff.marking import Excerpt, shortened
from recrawl.durations import format_duration
from recrawl.moments import Span
from recrawl.report import markup, templating
from recrawl.report.plain import counted
from recrawl.report.spans import moment_text, span_text


def environment() -> jinja2.Environment:
    """The reports' environment, with the screens' templates and filters added."""
    templates = templating.environment(__package__, f"{__package__}.manage")
    templates.filters.update(counted=counted, lines=_lines, sentence=_sentence, when=_when)
    templates.filters.update(side=_side, highlighted=highlighted, spaced=_spaced)
    templates.filters.update(shortened=shortened, duration=format_duration, worded=_worded)
    return templates


def _lines(text: str) -> Markup:
    """Text that keeps its line breaks, as for a `textarea`."""
    return Markup("\n").join(escape(markup.line(line)) for line in text.splitlines())


def _side(excerpt: Excerpt, without: str) -> Excerpt:
    return tuple(piece for piece in excerpt if piece.kind != without)


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def _sentence(message: str) -> str:
    """A message of the command line, with a capital and a full stop."""
    first, space, rest = message.partition(" ")
    start = first[:1].upper() + first[1:] if first.isalpha() else first
    return f"{start}{space}{rest}" + ("" if message.endswith((".", "?", "!")) else ".")


def _worded(message: str) -> Markup:
    """A message as a sentence, in which `this` is code."""
    parts = enumerate(_lines(_sentence(message)).split("`"))
    return Markup().join(Markup("<code>{}</code>").format(x) if n % 2 else x for n, x in parts)


@jinja2.pass_context
def _when(context: jinja2.runtime.Context, when: datetime | Span) -> Markup:
    """A `time` element: short in its text, and whole when pointed at."""
    now: datetime = context["now"]
    zone = context["room"].zone
    at = (when if isinstance(when, datetime) else when.detected_at).astimezone(zone)
    text = span_text(when, now) if isinstance(when, Span) else moment_text(at, now)
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        at.isoformat(timespec="seconds"), f"{at:%A %d %B %Y, %H:%M:%S %Z}", text
    )
