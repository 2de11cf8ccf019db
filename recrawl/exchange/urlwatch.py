"""The jobs of urlwatch and webchanges. Nothing in them is ever run."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import yaml
from cssselect import HTMLTranslator, SelectorError

from recrawl.errors import UsageError
from recrawl.exchange.entry import Contents, Entry, lines_with, mapping, plainly, texts
from recrawl.model.document import is_xpath

_JOB = re.compile(r"""^[ -]*["']?(?:url|navigate|command)["']?\s*:(?:\s|$)""", re.MULTILINE | re.I)
_CARRIED = {"name", "url", "navigate", "tags", "enabled", "headers", "cookies", "timeout", "note"}
# What recrawl does unasked: it finds the charset, retries, and bears with passing faults.
_NEEDLESS = re.compile(
    r"kind|method|filters?|encoding|max_tries|retries|ignore_\w+_errors|ignore_too_many_redirects"
    r"|ignore_http_error_codes|is_markdown|use_browser"
)
_TO_TEXT = {"html2text", "pdf2text"}
_TIDYING = {
    *("strip", "striplines", "beautify", "format-json", "format-xml", "pretty-xml", "sha1sum"),
    *("sha256sum", "hexdump", "absolute_links"),
}
_BY_LINE = {  # and whether the lines that match are the ones that count
    "grep": True,
    "keep_lines_containing": True,
    "grepi": False,
    "delete_lines_containing": False,
}
# webchanges turns a page into Markdown, so its filters may look for marks that no text here has:
# those of headings, emphasis, lists, tables, quotes and rules, and the targets of links.
_MARKDOWN = re.compile(
    r"^(?:\(\?\w+\))?\^?(?:\\s[*+]| )*(?:\\?#|\\?-[ \\]|>|_|/|\[[^]]*[*#])|#\\?#|\\[*[\]|]|\[\*\]"
    r"|(?:\\?-){3}|https?\??:|\\\.(?:pdf|html?|jpe?g|png)\b|_$"
)
_HEADING = re.compile(r"\^?((?:\\?#){1,6})( |\\s)?")
_TOP_LEVEL_COMMA = re.compile(r",(?![^()\[\]]*[)\]])")


def is_urlwatch(text: str) -> bool:
    return bool(_JOB.search(text))


def read_urlwatch(text: str) -> Contents:
    entries = []
    try:
        loader = yaml.SafeLoader(text)
        while loader.check_node():
            document = loader.get_node()
            assert document is not None
            for node in document.value if isinstance(document, yaml.SequenceNode) else [document]:
                _refuse_repeats(node)
                if job := loader.construct_document(node):
                    entries.append(_entry(f"line {node.start_mark.line + 1}", job))
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a secret.
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise UsageError(f"{line}not valid YAML: {error.problem}") from None
    except UsageError:
        raise
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UsageError(f"not valid YAML: {str(error).splitlines()[0]}") from None
    return Contents("urlwatch jobs", tuple(entries))


def _refuse_repeats(node: yaml.Node) -> None:
    """Raise if two jobs run together, since YAML would silently keep only the last."""
    keys = [key for key, _ in node.value] if isinstance(node, yaml.MappingNode) else []
    if len(found := [key for key in keys if key.value == "url"]) > 1:
        line = found[1].start_mark.line + 1
        raise UsageError(f"line {line} is a job's second url: put --- between two jobs")


def _entry(place: str, document: object) -> Entry:
    job = {key.lower(): value for key, value in mapping(document).items()}
    name, address = str(job.get("name") or ""), str(job.get("url") or job.get("navigate") or "")
    if not address:
        refusal = "it runs a command" if "command" in job else "it has no url"
        return Entry(place, "", name, refusal=refusal)
    if job.get("data") or str(job.get("method") or "GET").upper() not in ("GET", "HEAD"):
        return Entry(place, "", name, refusal="it sends data, and recrawl only makes GET requests")
    losses = [f"the key {key}" for key in job if not (key in _CARRIED or _NEEDLESS.fullmatch(key))]
    if "navigate" in job or job.get("use_browser"):
        losses.append('the browser: set render = "auto" for its site to have its JavaScript run')
    headers = [(key, str(value)) for key, value in mapping(job.get("headers")).items()]
    timeout_s = None
    with suppress(ValueError):
        timeout_s = seconds if 0 < (seconds := float(str(job.get("timeout")))) < 1e6 else None
    if job.get("timeout") and not timeout_s:
        losses.append("a timeout that is no number of seconds")
    entry = Entry(
        place,
        address,
        name,
        title=str(job.get("note") or ""),
        tags=texts(job.get("tags")),
        paused=str(job.get("enabled")).lower() in ("false", "no", "off", "0"),
        headers=(*headers, ("Cookie", "")) if job.get("cookies") else tuple(headers),
        timeout_s=timeout_s,
        losses=tuple(losses),
    )
    is_text = False
    for kind, options in _filters(job.get("filter") or job.get("filters")):
        is_text |= kind in _TO_TEXT
        if kind not in _TO_TEXT | _TIDYING:
            entry = _filtered(entry, kind, options, is_text)
    return entry


def _filters(written: object) -> Iterator[tuple[str, object]]:
    if isinstance(written, str):
        for part in written.split(","):
            kind, _, argument = part.partition(":")
            yield kind.strip().lower(), argument.strip()
        return
    for item in written if isinstance(written, list) else [written] if written else []:
        for kind, options in (mapping(item) or {str(item): None}).items():
            yield kind.lower(), options


def _filtered(entry: Entry, kind: str, written: object, is_text: bool) -> Entry:
    """The entry with one filter turned into rules, or noted as lost.

    `is_text` is whether the filter was given the page's text, and not its markup.
    """
    options = mapping(written)

    def argument(*keys: str) -> str:
        given = [options.get(key) for key in keys] if options else [written]
        return next(iter(texts(given)), "")

    def lost(what: str) -> Entry:
        return replace(entry, losses=(*entry.losses, what))

    if kind in _BY_LINE:
        # A bare argument is a pattern to urlwatch's filters, and plain text to webchanges'.
        # Spaces at its ends count, so it is taken as it is written.
        given = options or {"re" if "grep" in kind else "text": written}
        text, expression = (str(given.get(key) or "") for key in ("text", "re"))
        if not (expression := plainly(text) or expression) or not is_text:
            return lost(f"the filter {kind}, which works on lines of markup")
        if (heading := _HEADING.fullmatch(expression)) and (
            ruled := _by_heading(entry, heading, _BY_LINE[kind])
        ):
            return ruled
        if _MARKDOWN.search(expression):
            return lost(f"the filter {kind}, which looks for Markdown: use select or drop")
        return replace(entry, ignore=(*entry.ignore, lines_with(expression, _BY_LINE[kind])))
    if kind == "re.sub":
        pattern, keeps_groups = argument("pattern"), "\\" in str(options.get("repl"))
        if not pattern or keeps_groups or (not is_text and re.search("[<>=]", pattern)):
            return lost("a filter re.sub that rewrites text or markup")
        if is_text and _MARKDOWN.search(pattern):
            return lost("a filter re.sub that looks for Markdown: use select or drop")
        return replace(entry, ignore=(*entry.ignore, pattern))
    selector = _selector(kind, argument("selector", "path", "id", "class", "tag"))
    if not selector or options.get("method") == "xml":
        return lost(f"the filter {kind}" + (", for XML" if selector else ""))
    if not (narrowed := _within(entry.select[0], selector) if entry.select else selector):
        return lost(f"the filter {kind} inside another, so more of the page is watched")
    for option in sorted(options.keys() & {"skip", "maxitems", "sort", "namespaces"}):
        entry = lost(f"{option} in the filter {kind}")
    dropped = (_selector(kind, each) for each in texts(options.get("exclude")))
    return replace(entry, select=(narrowed,), drop=(*entry.drop, *dropped))


def _by_heading(entry: Entry, marks: re.Match[str], keeps: bool) -> Entry | None:
    """The entry with the headings that these marks find in Markdown selected, or else dropped."""
    level = marks[1].count("#")
    is_exact = marks[0].startswith("^") and marks[2]  # otherwise ## is found in ### too
    tags = ", ".join(f"h{n}" for n in ([level] if is_exact else range(level, 7)))
    if not keeps:
        return replace(entry, drop=(*entry.drop, tags))
    narrowed = _within(entry.select[0], tags) if entry.select else tags
    return replace(entry, select=(narrowed,)) if narrowed else None


def _selector(kind: str, argument: str) -> str:
    quoted = argument.replace("\\", "\\\\").replace('"', '\\"')
    is_word = bool(re.fullmatch(r"[A-Za-z_][\w-]*", argument))
    spellings = {
        "css": argument,
        "element-by-tag": argument,
        "element-by-id": f"#{argument}" if is_word else f'[id="{quoted}"]',
        "element-by-class": f".{argument}" if is_word else f'[class="{quoted}"]',
        "element-by-style": f'[style="{quoted}"]',
        "xpath": argument if is_xpath(argument) else f"xpath:{argument}",
    }
    return spellings.get(kind, "") if argument else ""


def _within(outer: str, inner: str) -> str | None:
    """One selector for what `inner` finds in what `outer` found, where there is one."""
    if not is_xpath(outer) and not is_xpath(inner):
        outers, inners = (_TOP_LEVEL_COMMA.split(each) for each in (outer, inner))
        return ", ".join(f"{a.strip()} {b.strip()}" for a in outers for b in inners)
    from_css = HTMLTranslator().css_to_xpath
    try:
        first, second = (
            each.removeprefix("xpath:") if is_xpath(each) else from_css(each, "//")
            for each in (outer, inner)
        )
    except SelectorError:
        return None
    return f"({first}){second}" if second.startswith("//") and "|" not in second else None
