"""What a decision may lead to beside its own page: notices, and visits to other pages."""

from itertools import islice

from recrawl import urls
from recrawl.crawl.effects import Effects, Remember, Want
from recrawl.crawl.record.known import Known
from recrawl.durations import DAY_S
from recrawl.model.page import Page
from recrawl.model.records import Notice

REPEAT_NOTICE_AFTER_S = 30 * DAY_S
_WITNESS_SAMPLE = 20


def notice(known: Known, page: Page, kind: str, message: str) -> Notice:
    at = max(page.condition.last_visit_at or 0.0, known.terms.started_at)
    return Notice(page.site, at, kind, message, page.url)


def tell(known: Known, page: Page, kind: str, message: str, about: str = "") -> Effects:
    """A notice for the user, unless one of this kind, site and `about` was given lately."""
    name, row = f"{kind} {page.site} {about}", notice(known, page, kind, message)
    told_at = known.recall(float, "told", name)
    if told_at is None or abs(row.noticed_at - told_at) > REPEAT_NOTICE_AFTER_S:
        yield from (Remember("told", name, row.noticed_at), row)


def pull(known: Known, page: Page, now: float) -> Effects:
    """A visit to a page in this run after all, if its minimum interval allows."""
    is_wanted = known.has_site(page.site) and page.queue is not None
    terms = known.terms
    if is_wanted and (terms.mode.forced or known.site(page.site).may_visit(page, now, terms.gap_s)):
        yield Want(page, urgent=True)


def witnesses(known: Known, page: Page) -> list[Page]:
    """Some other live stories of a page's host."""
    host, sample = urls.host_of(page.url), known.sample(page.site, _WITNESS_SAMPLE)
    others = (each for each in sample if each.page_id != page.page_id and not each.is_source)
    return [other for other in others if urls.host_of(other.url) == host]


def call_witnesses(known: Known, page: Page, count: int, now: float) -> Effects:
    """Visits to other stories of a page's host, to see whether the same has happened to them."""
    others = (each for each in witnesses(known, page) if not known.is_held(each))
    unheard = (p for p in others if (p.condition.last_visit_at or 0.0) < known.terms.started_at)
    yield from islice((want for other in unheard for want in pull(known, other, now)), count)
