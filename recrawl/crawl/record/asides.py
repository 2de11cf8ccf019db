"""Two effects that a decision may have beside its own page: a notice, and another page's visit."""

from recrawl.crawl.effects import Effects, Remember, Want
from recrawl.crawl.record.known import Known
from recrawl.durations import DAY_S
from recrawl.model.page import Page
from recrawl.model.records import Notice

REPEAT_NOTICE_AFTER_S = 30 * DAY_S


def tell(known: Known, page: Page, kind: str, message: str, about: str = "") -> Effects:
    """A notice for the user, unless one of this kind, site and `about` was given lately."""
    name = f"{kind} {page.site} {about}"
    at = page.condition.last_visit_at or known.terms.started_at
    told_at = known.recall(float, "told", name)
    if told_at is None or abs(at - told_at) > REPEAT_NOTICE_AFTER_S:
        yield Remember("told", name, at)
        yield Notice(page.site, at, kind, message, page.url)


def pull(known: Known, page: Page, now: float) -> Effects:
    """A visit to a page in this run after all, if its minimum interval allows."""
    is_wanted = known.has_site(page.site) and page.queue is not None
    if is_wanted and (known.terms.mode.forced or known.site(page.site).may_visit(page, now)):
        yield Want(page, urgent=True)
