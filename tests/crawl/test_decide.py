"""What one fetch means for one page, with no store and no network."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.config.load import schedule_for
from recrawl.crawl.record import decide
from recrawl.crawl.terms import Mode, RunTerms
from recrawl.detect.trouble import trouble_in
from recrawl.diff.edits import describe_passages
from recrawl.durations import DAY_S, HOUR_S
from recrawl.model.document import Document, Finding, Kind, Rules, Verdict
from recrawl.model.host import Trust
from recrawl.model.page import Page, Provenance, Queue, Status
from recrawl.model.records import Change, Version
from recrawl.model.work import Access, Analysis, Packed, Purpose, Response, Task, TaskResult
from recrawl.store.rows import page_from, working_row

URL = "https://echo.test/news/1"
SCHEDULE = schedule_for([URL])
START = 1_800_000_000.0


class Story:
    """One page, and what a series of answers makes of it. A text is a 200, a number a status."""

    def __init__(self, **page):
        self.page = Page(1, URL, "echo.test", Provenance("link", START), **page)
        self.at, self.document, self.records, self.visits = START, None, [], []

    def visit(self, *answers, after=HOUR_S, mode=Mode()):  # noqa: B008
        for answer in answers:
            self.at += after
            terms = RunTerms(SCHEDULE, mode, len(self.visits), self.at, HOUR_S)
            context = decide.Context(terms, SCHEDULE.sites[0], Trust())
            result = self._result(answer)
            if trouble := trouble_in(result):
                update = decide.after_trouble(self.page, result, trouble, context)
            else:
                update = decide.after_sight(self.page, result, context)
            self.page, self.document = update.page, update.document or self.document
            self.records += update.records
            self.visits.append(update.visit)
        return self

    @property
    def events(self):
        return [record.kind for record in self.records if isinstance(record, Change)]

    @property
    def wait_s(self):
        return self.page.condition.next_visit_at - self.at

    def _result(self, answer):
        sent = self.page.latest.validators
        task = Task(1, URL, Purpose.REVISIT, Access("", 0, 1, 1), Rules(), validators=sent)
        if isinstance(answer, int):
            return TaskResult(task, Response(URL, self.at, status=answer))
        new, old = Document(Kind.ARTICLE, "Deal", answer, answer, 0, 1, ""), self.document
        if old is None:
            finding = Finding(Verdict.FIRST, "", b"m", document=new)
        elif old.text != answer:
            edit = describe_passages(old, new, [(old.text, new.text)])
            finding = Finding(Verdict.EDIT, "", b"m", document=new, edit=edit)
        else:
            finding = None
        response = Response(URL, self.at, status=200, headers=(("etag", answer),))
        return TaskResult(task, response, Analysis(answer, finding, Packed(answer, None, b"")))


def test_a_first_version_is_no_event_and_no_evidence():
    story = Story().visit("forty")
    assert (story.page.status, story.page.version, story.events) == (Status.LIVE, 1, [])
    assert (story.visits[0].changed, story.visits[0].reason_code) == (None, "first_version")


def test_an_edit_is_dated_between_the_last_confirmation_and_its_visit():
    story = Story().visit("forty", 304, 500, "fourteen")
    (edit,) = [record for record in story.records if isinstance(record, Change)]
    assert (edit.not_before, edit.detected_at) == (START + 2 * HOUR_S, START + 4 * HOUR_S)
    assert [visit.changed for visit in story.visits] == [None, False, None, True]


@pytest.mark.parametrize(
    ("after", "mode", "events"),
    [(HOUR_S, Mode(), []), (6 * HOUR_S, Mode(), ["removed"]), (60, Mode(True), ["removed"])],
)
def test_a_removal_needs_a_second_look_hours_later_or_on_request(after, mode, events):
    assert Story().visit("forty", 404).visit(404, after=after, mode=mode).events == events


def test_a_removed_page_that_comes_back_changed_is_restored_and_then_edited():
    story = Story().visit("forty", 404, 404, 404, "fourteen", after=DAY_S)
    assert story.events == ["removed", "restored", "edit"]


def test_each_failure_waits_four_times_as_long_and_the_third_makes_it_failing():
    story, seen = Story().visit("forty"), []
    for _ in range(3):
        seen.append((story.visit(500).wait_s, story.page.status))
    assert seen == [(900, "live"), (3600, "live"), (14400, "failing")]


@pytest.mark.parametrize(("seed", "status"), [(False, "retired"), (True, "failing")])
def test_a_dead_link_is_given_up_but_never_a_seed(seed, status):
    assert Story(seed=seed).visit(*[404] * 6).page.status == status


def test_texts_that_keep_alternating_are_one_event():
    story = Story().visit(*["forty", "fourteen"] * 5)
    assert story.events == ["edit", "edit", "edit", "alternating"]


@given(st.lists(st.sampled_from(["a", "b", "c", 304, 403, 404, 500]), max_size=20), st.booleans())
def test_what_holds_after_any_series_of_answers(answers, seed):
    story = Story(seed=seed)
    for answer in answers:
        page = story.visit(answer, after=4 * HOUR_S).page
        versions = [record for record in story.records if isinstance(record, Version)]
        assert [each.version for each in versions] == list(range(1, page.version + 1))
        assert story.events.count("edit") == max(0, page.version - 1)
        gone = story.events.count("removed") - story.events.count("restored")
        assert gone == (page.status is Status.REMOVED)
        sent = page.latest.validators
        assert sent is None or sent.etag == versions[-1].text
        assert page.queue in (Queue.REVISIT, Queue.RETRY) or not (seed or page.version)
        assert page_from(working_row(page)) == page
