import pytest

from recrawl.model.document import Rules, Verdict
from recrawl.model.work import Access, Job, Purpose, Response, Stored, Task
from recrawl.parse import tree
from recrawl.workers.analyse import analyse
from tests.detect.pages import URL, article

EXTRAS = '<iframe src="/map"></iframe><meta http-equiv="refresh" content="5">'


@pytest.fixture
def parses(monkeypatch):
    made, real = [], tree.HTMLParser
    monkeypatch.setattr(tree, "HTMLParser", lambda **given: made.append(1) or real(**given))
    return made


def visit(body, before=None):
    stored = before and Stored(before.packed, None, "", before.finding.memory, before.links.memory)
    access = Access("test", 0, 1, 10**6)
    task = Task(1, URL, Purpose.FIRST, access, Rules(), stored=stored, is_seed=True, is_source=True)
    return analyse(Job(task, Response(URL, 0, status=200), body.encode(), b""))


def test_a_page_is_parsed_once_for_its_content_links_frames_and_refresh(parses):
    first = visit(article(EXTRAS))
    assert (len(parses), first.links.total, first.frames) == (1, 3, ())
    edited = visit(article(EXTRAS, end='<p>The <a href="/fares">fares</a> go up.</p>'), first)
    assert (len(parses), edited.finding.verdict) == (2, Verdict.EDIT)
    assert [link.text for link in edited.links.added] == ["fares"]


def test_a_page_whose_scripts_alone_have_changed_is_not_parsed(parses):
    again = visit(article("<script>2</script>"), visit(article("<script>1</script>")))
    assert (len(parses), again.finding.verdict) == (1, Verdict.SAME_TEXT)
