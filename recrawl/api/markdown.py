"""The Markdown of stored versions, for events."""

from collections.abc import Callable
from contextlib import suppress

from recrawl.api.extraction import extract
from recrawl.changes.events import PageEvent, RawBody
from recrawl.config.data import Data, data_folder, schedule_in
from recrawl.errors import RecrawlError
from recrawl.model.document import Rules
from recrawl.report.markdown import plain_markdown
from recrawl.report.settings import last_schedule


def markdown_writer(data: Data) -> Callable[[PageEvent, RawBody | None], str]:
    """A function that writes an event's Markdown: from its raw body, if that reads the same."""
    schedule = schedule_in(data) or last_schedule(data_folder(data))
    sites = {site.name: site for site in schedule.sites} if schedule else {}

    def write(event: PageEvent, raw: RawBody | None) -> str:
        site = sites.get(event.site)
        rules = site.options_for(event.url).content_rules if site else Rules()
        if raw:
            with suppress(RecrawlError):
                read = extract(raw.body, url=event.url, rules=rules, content_type=raw.content_type)
                if read.text == event.text:
                    return read.markdown
        return plain_markdown(event.title or "", (event.text or "").splitlines())

    return write
