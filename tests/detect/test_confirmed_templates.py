"""trafilatura is spared only where it has agreed with a site's template, and is audited."""

import pytest

from recrawl.detect.profile import HostProfile
from recrawl.extraction import locate
from tests.detect.pages import article, first, page, paragraph, paragraphs


class Site:
    def __init__(self, monkeypatch):
        self.host, self.pages, self.asked, real = HostProfile(), 0, [], locate._main_text

        def counted(root):
            self.asked.append(self.pages)
            return real(root)

        monkeypatch.setattr(locate, "_main_text", counted)

    def add(self, body=None):
        self.pages += 1
        body = body or article(key=self.pages)
        finding = first(body, f"https://gazette.example/news/{self.pages}", host=self.host)
        self.host = self.host.learn(finding.sightings)
        return finding.document


@pytest.fixture
def gazette(monkeypatch):
    return Site(monkeypatch)


def test_a_confirmed_template_is_only_audited_and_reads_the_same(gazette):
    texts = [gazette.add().text for _ in range(60)]
    assert gazette.asked[:5] == [1, 2, 3, 4, 5]
    assert 1 <= len(gazette.asked[5:]) <= 12
    assert texts == [first(article(key=n + 1)).document.text for n in range(60)]


def test_another_template_of_the_site_is_not_confirmed_with_it(gazette):
    for _ in range(8):
        gazette.add()
    gazette.add(page(f'<div class="guide"><h1>Fares</h1>{paragraphs(range(8), "g")}</div>'))
    assert gazette.asked[-1] == gazette.pages


def test_one_disagreement_ends_the_trust(gazette):
    gazette.add()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(locate, "_main_text", lambda _: paragraph("elsewhere"))
        gazette.add(article(paragraphs(range(9)), rail=f"<p>{paragraph('elsewhere')}</p>"))
    gazette.asked.clear()
    for _ in range(20):
        gazette.add()
    assert len(gazette.asked) == 20


def test_a_story_that_leaves_the_templates_place_is_still_found(gazette):
    for _ in range(8):
        gazette.add()
    for key in "abc":
        moved = f'<div class="sidebar">{paragraphs(range(8), key)}</div>'
        document = gazette.add(page(f"<article><h1>Ferry</h1>{paragraphs([9])}</article>{moved}"))
        assert paragraphs([3], key)[3:-4] in document.text
