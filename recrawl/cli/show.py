"""`recrawl show`."""

import sys
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from recrawl.cli.common import (
    AS_JSON,
    DATA,
    PAGE,
    VERSION_NAMES,
    argument,
    flag,
    option,
    print_json,
    say,
    warn,
)
from recrawl.errors import UsageError


def show(
    url: str = PAGE,
    version: str | None = argument("[VERSION]", f"{VERSION_NAMES} By default the last.", None),
    data: Path = DATA,
    at: str | None = option("TIME", "The same as VERSION."),
    raw: bool = flag("--raw", "Print the bytes that the server sent."),
    rendered: bool = flag("--rendered", "Print the markup that the page's scripts made of them."),
    fetch: bool = flag("--fetch", "Fetch the page now, and store nothing."),
    why: bool = flag("--why", "List every block of the page, with its label and rule."),
    as_json: bool = AS_JSON,
) -> None:
    """Print what is extracted from a page.

    With a schedule file as --data, the latest version is read under that file's rules as they are
    now. A whole address that has not been crawled is fetched.
    """
    from recrawl.api.labels import stored_blocks
    from recrawl.api.preview import previewing, site_for
    from recrawl.changes.naming import page_named
    from recrawl.cli.source import source_of
    from recrawl.report.show import reread, shown_text, version_of
    from recrawl.store.bodies import raw_body
    from recrawl.store.lookup import find_page
    from recrawl.store.reader import reading
    from recrawl.urls import parse_routed_seed, parse_seed

    if version and at:
        raise UsageError("name the version once: as VERSION, or with --at")
    if (at := at or version) and fetch:
        raise UsageError("--fetch shows the page as it is now, so it takes no VERSION or --at")
    forms = {"--raw": raw, "--rendered": rendered, "--json": as_json, "--why": why}
    if (raw or rendered) and len(given := [name for name in forms if forms[name]]) > 1:
        raise UsageError(f"{given[0]} prints bytes, so it cannot be combined with {given[1]}")
    source = source_of(data)
    if "://" not in url and not (fetch and {".", ":", "/"}.intersection(url)):
        with reading(source.folder) as connection:
            _, url = page_named(connection, url)
    folder, name = source.folder, _site_name(source.folder, url)
    site = site_for(source.given, parse_seed(url), name) if source.given and not at else None
    with ExitStack() as stack:
        if fetch or ("://" in url and not at and name is None):
            folder = stack.enter_context(previewing(parse_routed_seed(url), source.given, site))
            warn("fetched just now, and not stored")
        connection = stack.enter_context(reading(folder))
        shown = version_of(connection, find_page(connection, url)[0], at, time.time(), source.zone)
        if rendered and not shown.rendered:
            raise UsageError(f"version {shown.version} of {shown.url} was not rendered: use --raw")
        body_hash = shown.served_hash if raw else shown.body_hash
        body = raw_body(connection, body_hash) if raw or rendered or site or why else b""
    if raw or rendered:
        return _print_raw(body, shown.content_type)
    if site:
        shown = reread(shown, body, site.options_for(shown.url).content_rules)
    for selector in shown.broken_rules:
        warn(f"the selector {selector} matches nothing on this page")
    blocks = stored_blocks(source.folder, shown, body, site, name) if why else None
    listed = {} if blocks is None else {"blocks": list(map(asdict, blocks))}
    return print_json(asdict(shown) | listed) if as_json else say(shown_text(shown, blocks))


def _site_name(folder: Path, url: str) -> str | None:
    """The name of the page's site, or None if the page is not known."""
    from recrawl.store.lookup import find_page, site_of
    from recrawl.store.reader import reading

    try:
        with reading(folder) as connection:
            page_id, _ = find_page(connection, url)
            return site_of(connection, page_id)
    except UsageError:
        return None


def _print_raw(body: bytes, content_type: str) -> None:
    """Print a body byte for byte, except to a terminal, which must not be sent control codes."""
    if sys.stdout.isatty():
        from recrawl.parse.charset import decode

        say(decode(body, content_type).replace("\r\n", "\n"))
    else:
        sys.stdout.buffer.write(body)
