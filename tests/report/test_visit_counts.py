import pytest

from recrawl.report.health import assess
from recrawl.store.reader import reading
from tests.support.pages import front, story
from tests.support.web import Reply


@pytest.mark.parametrize("status", [404, 403, 500])
def test_neither_a_run_nor_its_status_counts_a_wrong_guess_at_the_sitemap(crawler, site, status):
    site.routes |= {"/": front(["/a"]), "/a": story("a"), "/sitemap.xml": Reply(status=status)}
    report = crawler.run()
    with reading(crawler.data) as connection:
        last = assess(connection, crawler.clock()).last_run
    assert site.asked("/sitemap.xml")
    assert (report.visits, last.visits, last.errors, last.blocked) == (2, 2, 0, 0)
