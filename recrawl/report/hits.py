"""The hits of a search, for a terminal."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from recrawl.changes.mentions import highlighted
from recrawl.changes.search import Hit
from recrawl.report.markup import diff_text, line, styled
from recrawl.report.plain import counted
from recrawl.report.spans import moment_text


def hit_lines(
    hits: Sequence[Hit], next_offset: int | None, now: datetime, colour: bool
) -> Iterator[str]:
    for hit in hits:
        facts = [f"page {hit.page_id}", f"v{hit.version} of {hit.latest_version}"]
        facts.append(f"first seen {moment_text(hit.first_seen_at, now)}")
        if hit.replaced_at:
            facts.append(f"replaced {moment_text(hit.replaced_at, now)}")
        yield from [styled(line(hit.title), "strong", colour)] if hit.title else ()
        yield from (line(hit.url), styled(", ".join(facts), "faint", colour))
        yield from (f"  {diff_text(highlighted(hit.snippet, hit.matches), colour)}", "")
    more = f" For more, add --offset {next_offset}." if next_offset else ""
    yield f"{counted(len(hits), 'page')}.{more}" if hits else "No page matches."
