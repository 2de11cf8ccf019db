"""The HTML digest in headless Chromium."""

import random
from contextlib import contextmanager

import pytest

from recrawl.parse.folding import fold
from recrawl.report.digest.compose import digest_of
from recrawl.report.digest.formats import render
from recrawl.report.digest.marks import Coverage
from recrawl.store.reader import query
from tests.report.archive import Archive, busy_day, hostile
from tests.report.newsday import REMOVED, WEIGHTY, newsday
from tests.support.browser import LEAST_CONTRAST, OVERFLOW, PHONE, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def opened(browser, tmp_path):
    @contextmanager
    def open_page(digest, **options):
        """On a phone. The page must ask for nothing, and give no cause for complaint."""
        file, heard = tmp_path / "digest.html", []
        file.write_text(render(digest, "html"), encoding="utf-8")
        with browser.new_context(offline=True, **{"viewport": PHONE} | options) as context:
            page = context.new_page()
            page.on("request", lambda request: heard.append(request.url))
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda what: heard.append(what))
            page.goto(file.as_uri())
            yield page
        assert heard == [file.as_uri()]

    return open_page


@pytest.fixture(scope="module")
def demo(demo_data):
    ((now,),) = query(demo_data, "SELECT epoch(max(finished_at)) FROM runs").rows
    return digest_of(demo_data, Coverage(since=now - 11 * 86400), None, now)


@pytest.mark.parametrize(("scheme", "paper"), [("light", "255, 255, 255"), ("dark", "20, 23, 28")])
def test_it_fits_a_phone_and_is_legible_in_both_schemes(opened, demo, scheme, paper):
    with opened(demo, color_scheme=scheme) as page:
        assert page.evaluate(OVERFLOW) == 0
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == f"rgb({paper})"
        assert page.evaluate(LEAST_CONTRAST) >= 4.5
        assert page.locator("article").first.bounding_box()["y"] < PHONE["height"]
        assert page.locator("#freshness polyline").bounding_box()["width"] > 250
        bars = page.locator("#changes rect[class^=s-] title").all_text_contents()
        total = sum(p.new + p.edits + p.headlines + p.removed for p in demo.trend)
        assert sum(int(tip.split(": ")[1].split()[0]) for tip in bars) == total > 20


def test_it_can_be_read_without_scripts(opened, demo):
    with opened(demo, java_script_enabled=False) as page:
        assert page.locator("del").first.is_visible() and not page.locator("form").is_visible()


def test_hostile_headlines_run_nothing_and_fetch_nothing(opened, tmp_path):
    with opened(hostile(tmp_path / "data").digest()) as page:
        assert "<script>alert(1)</script>" in page.locator("h3").first.inner_text()
        assert page.locator("img").count() == 0 and page.evaluate(OVERFLOW) == 0


def test_five_thousand_changes_are_folded_and_can_be_searched(opened, tmp_path):
    with opened(busy_day(tmp_path / "data", 5000).digest()) as page:
        shown = (
            "[...document.querySelectorAll('article')].filter((e) => e.checkVisibility()).length"
        )
        assert (page.locator("article").count(), page.evaluate(shown)) == (5000, 13)
        page.locator(".fold summary").last.click()
        assert page.evaluate(shown) == 200 and page.evaluate(OVERFLOW) == 0

        page.fill("[name=words]", "NUMBER 4998")
        assert page.evaluate(shown) == 1 and page.inner_text("output") == "1 found"
        page.fill("[name=words]", "")
        page.select_option("[name=tag]", "figure")
        assert page.inner_text("output") == "2,500 found, 410 shown"
        page.select_option("[name=site]", "site1.test")
        assert page.evaluate(shown) == 250


IN_VIEW = """() => [...document.querySelectorAll("article")]
  .filter((e) => e.checkVisibility() && e.getBoundingClientRect().bottom <= innerHeight)
  .map((e) => e.querySelector("bdi").textContent)"""


def test_three_hundred_changes_open_on_the_ones_that_matter(opened, tmp_path):
    digest = newsday(tmp_path / "data").digest()
    wanted = {REMOVED, *(title.replace(*change) for title, _, change in WEIGHTY)}
    with opened(digest) as page:
        assert len(wanted.intersection(page.evaluate(IN_VIEW))) >= 3
        page.set_viewport_size({"width": 1280, "height": 720})
        assert wanted <= set(page.evaluate(IN_VIEW))
        assert page.evaluate("document.documentElement.scrollHeight") < 4 * 720

        for folded in (digest.edits[-1], digest.headlines[-1]):
            note = page.locator(f"#{folded.anchor}").locator("xpath=ancestor::article")
            assert not note.is_visible()
            page.evaluate("(anchor) => { location.hash = anchor }", folded.anchor)
            note.wait_for(state="visible")


def test_the_filter_folds_words_as_search_does(opened, tmp_path):
    archive = Archive(tmp_path / "data")
    with archive.run(0):
        for title in ("Désirée sails", "Straße in Łódź", "ＮＨＫ and O’Dea", "Plain"):
            archive.publish(
                title, title, "It rained.", url=f"https://echo.test/{len(title)}{title[0]}"
            )
    with opened(archive.digest()) as page:
        for typed in ("DESIREE", "strasse lodz", "nhk o'dea", "pláin"):
            page.fill("[name=words]", typed)
            assert page.inner_text("output") == "1 found"
        chance, letters = random.Random(5), "aÉéßẞİıŁøÆœΣςΐЙйёガｶﾞ한ﬁＡ²’–ـَكکשָׁकि "
        texts = ["".join(chance.choices(letters, k=6)) for _ in range(500)]
        assert page.evaluate("(texts) => texts.map(fold)", texts) == list(map(fold, texts))


def test_a_page_with_a_hundred_hits_leaves_the_first_screen_to_others_too(opened, tmp_path):
    archive, rows = Archive(tmp_path / "data"), (f"Depot d{n} owes £{n}1 now." for n in range(100))
    with archive.run(0):
        archive.publish("table", "Debts", "\n".join(rows), backlog=True)
        archive.publish("wall", "Wall", "It is not safe.", backlog=True)
    with archive.run(1):
        archive.edit("table", "1 now", "2 now")
        archive.edit("wall", "not ", "")
    with opened(archive.digest(watch=[{"regex": r"£\d+", "on": "appears"}])) as page:
        assert page.evaluate(IN_VIEW)[:2] == ["Debts", "Wall"]
        page.fill("[name=words]", "d57")
        assert page.locator("#to-watch .words", has_text="d57").is_visible()
