"""A request that will probably get a 304 travels without what is stored of its page."""

from concurrent.futures import Future

import pytest

from recrawl.model.work import BatchReport
from tests.support.pages import story
from tests.support.web import tagged

PATHS = ("/a", "/b", "/c")


class Watched:
    """An executor that keeps its batches. `instead` answers the first that only analyses."""

    def __init__(self, executor):
        self.executor, self.batches, self.instead = executor, [], None
        self.warm_up = executor.warm_up

    def submit(self, batch):
        self.batches.append(batch)
        if self.instead and batch.tasks[0].fetched:
            instead, self.instead, future = self.instead, None, Future()
            future.set_result(instead(batch))
            return future
        return self.executor.submit(batch)

    def carried(self):
        """Of the tasks since the last call: each one's path, and whether a body went with it."""
        batches, self.batches = self.batches, []
        return [(task.url[-2:], bool(task.stored)) for batch in batches for task in batch.tasks]


@pytest.fixture
def executor(crawler, site):
    """After a first crawl, and an edit of /b."""
    site.routes |= {path: tagged(story(path)) for path in PATHS}
    crawler.run(*PATHS, depth=0)
    site.routes["/b"] = tagged(story("/b", "eight"))
    site.log.clear()
    crawler.close()
    crawler.executor = Watched(crawler.executor)
    return crawler.executor


def test_a_new_body_is_compared_without_a_second_request(crawler, site, executor):
    report = crawler.again(*PATHS, depth=0)
    assert executor.carried() == [("/a", False), ("/b", False), ("/c", False), ("/b", True)]
    assert [request.path for request in site.log] == list(PATHS)
    assert (report.requests, report.visits) == (3, 3)
    assert crawler.rows("SELECT url, removed_text, added_text FROM changes") == [
        ("/b", "seven", "eight")
    ]


def test_a_page_that_has_just_brought_a_body_takes_its_own_along(crawler, executor):
    crawler.again(*PATHS, depth=0)
    executor.carried()
    crawler.again(*PATHS, depth=0)
    assert executor.carried() == [("/a", False), ("/b", True), ("/c", False)]


def test_new_settings_need_the_stored_body_even_at_a_304(crawler, executor):
    crawler.again(*PATHS, depth=0, ignore="nothing")
    assert executor.carried() == [(path, True) for path in PATHS]


def test_a_body_whose_analysis_is_lost_is_fetched_again(crawler, executor):
    executor.instead = lambda batch: BatchReport(batch.pace, (), {}, (), batch.max_requests)
    report = crawler.again(*PATHS, depth=0)
    assert (report.requests, report.visits, crawler.events()) == (4, 3, ["edit"])


def test_a_run_that_dies_before_the_analysis_leaves_the_edit_to_the_next(crawler, executor):
    def die(_):
        raise KeyboardInterrupt

    executor.instead = die
    with pytest.raises(KeyboardInterrupt):
        crawler.again(*PATHS, depth=0)
    assert crawler.events() == []
    crawler.again(*PATHS, depth=0)
    assert crawler.events() == ["edit"]
