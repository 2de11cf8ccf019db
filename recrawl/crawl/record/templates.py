"""Telling a change of a site's template from edits: the same blocks come to page after page."""

from recrawl import urls
from recrawl.crawl.effects import Count, Effects, Hold
from recrawl.crawl.record.asides import call_witnesses, notice, tell
from recrawl.crawl.record.known import Known
from recrawl.model.host import Host
from recrawl.model.page import Page
from recrawl.model.values import replace
from recrawl.model.work import TaskResult

_PAGES_FOR_A_TEMPLATE = 3
_TEMPLATES_KEPT = 16
_ADDITIONS_KEPT = 64
_KEY_CHARS = 16
_QUOTED_CHARS = 120
_PATIENCE_S = 60.0


def hold(known: Known, page: Page, result: TaskResult) -> Effects:
    """A hold on an edit that may be the template's, and a call for other pages to show if it is."""
    host, key = _host_and_key(known, result)
    if not key or is_template(known, page, result):
        return
    additions = dict.fromkeys((*host.additions, (key, page.page_id)))
    yield replace(host, additions=tuple(additions)[-_ADDITIONS_KEPT:])
    yield Hold(result, _PATIENCE_S)
    if not known.count(called := ("template witnesses", host.host, key)):
        yield Count(called)
        yield from call_witnesses(known, page, _PAGES_FOR_A_TEMPLATE - 1, result.response.at)


def is_template(known: Known, page: Page, result: TaskResult) -> bool:
    """Whether enough pages of the host have gained and lost the very blocks that this one has."""
    host, key = _host_and_key(known, result)
    pages = {page.page_id, *(page_id for each, page_id in host.additions if each == key)}
    return bool(key) and (key in host.templates or len(pages) >= _PAGES_FOR_A_TEMPLATE)


def announce(known: Known, page: Page, result: TaskResult) -> Effects:
    """One notice for the site, in place of an edit of each page."""
    finding, (host, key) = result.finding, _host_and_key(known, result)
    if finding and finding.is_redesign:
        yield Count(redesigned := ("redesigned", page.site), page.page_id)
        if known.count(redesigned) >= _PAGES_FOR_A_TEMPLATE:
            message = f"{host.host} has a new design; only changes to its stories are reported"
            yield from tell(known, page, "template", message)
    if finding and finding.edit and key not in host.templates and is_template(known, page, result):
        yield replace(host, templates=(*host.templates, key)[-_TEMPLATES_KEPT:])
        sides = (("gained", finding.edit.added_text), ("lost", finding.edit.removed_text))
        what = " and ".join(f'{verb} "{text[:_QUOTED_CHARS]}"' for verb, text in sides if text)
        message = f"many pages of {host.host} have {what}; this is not reported as an edit of each"
        yield notice(known, page, "template", message)


def _host_and_key(known: Known, result: TaskResult) -> tuple[Host, str]:
    key = result.finding.template_key[:_KEY_CHARS] if result.finding else ""
    return known.host(urls.host_of(result.response.url)), key
