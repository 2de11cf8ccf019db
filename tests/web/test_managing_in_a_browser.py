"""The main work of each screen for sites and rules, in headless Chromium against a real crawl."""

import re

import pytest
from playwright.sync_api import expect

from recrawl.config.load import load_schedule
from recrawl.store.reader import query
from tests.support.browser import LEAST_CONTRAST, OVERFLOW, PHONE, tab
from tests.support.serving import serving
from tests.support.webhook import webhook

pytestmark = pytest.mark.slow

UNLABELLED = """() =>
  [...document.querySelectorAll("main :is(input:not([type=hidden]), select, textarea)")]
  .filter((e) => !e.labels.length && !e.ariaLabel).map((e) => e.name)"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def test_from_no_file_to_a_crawled_site_by_keyboard(browser, tmp_path, site):
    site.publish(2)
    with (
        serving(file := tmp_path / "news.toml", crawls=True) as visitor,
        tab(browser, visitor) as page,
    ):
        page.get_by_label("Address").fill(site.url)
        page.keyboard.press("Enter")
        expect(page.get_by_text("2 pages found so far")).to_be_visible(timeout=60_000)
        assert not file.exists()
        page.get_by_role("button", name="Add this site").press("Enter")
        expect(page.locator(".condition")).to_have_text("All is well", timeout=90_000)
        expect(page.locator(".tally dd").first).to_have_text("3")


def test_a_site_is_changed_paused_and_removed_without_scripts(browser, visitor, schedule):
    with tab(browser, visitor, java_script_enabled=False) as page:
        follow(page, "Sites")
        follow(page, "Harbour Post")
        follow(page, "Settings")
        page.get_by_text("Which text").click()
        page.get_by_label("Text that may change").fill("Wind \\d+\n(")
        press(page, "Save")
        field = page.get_by_label("Text that may change")
        expect(field).to_have_accessible_description(re.compile("not a regular"))
        field.fill("Wind \\d+\n風速")
        page.get_by_label("Picture").check()
        press(page, "Save")
        press(page, "Pause")
        expect(page.locator(".condition")).to_have_text("Paused")
        site = load_schedule(schedule).sites[1]
        assert (site.ignore, site.ignore_details) == ((r"Wind \d+", "風速"), ("picture",))
        follow(page, "Remove…")
        press(page, "Remove the site")
        expect(page.locator("tbody th")).to_have_text(["Valley Echo"])


def test_an_opml_file_is_imported(browser, visitor):
    opml = '<opml><outline text="صدى" xmlUrl="https://f.example/rss"/></opml>'.encode()
    with tab(browser, visitor) as page:
        page.goto("/site/import")
        page.get_by_label("File").set_input_files(
            {"name": "a.opml", "mimeType": "", "buffer": opml}
        )
        press(page, "Import")
        follow(page, "صدى")
        expect(page.locator(".condition")).to_have_text("Not crawled yet")


def test_a_search_becomes_a_rule_whose_hits_are_delivered(browser, visitor, schedule):
    with tab(browser, visitor) as page, webhook() as hook:
        page.goto("/search?q=fourteen")
        follow(page, "Watch for these words")
        press(page, "Save the watch rule")
        follow(page, "Add a delivery")
        page.get_by_label("Address").fill(f"json://127.0.0.1:{hook.server_port}/")
        page.get_by_text("Only some news").click()
        page.get_by_label("fourteen").check()
        press(page, "Save the delivery")
        press(page, "Send a test")
        expect(page.locator("[data-said]")).to_contain_text("A test was sent", timeout=30_000)
    assert "This is a test" in hook.bodies[0]
    assert load_schedule(schedule).deliveries[0].watch == ("fourteen",)


def test_text_is_ignored_from_a_change_and_its_page_muted(browser, visitor, schedule):
    with tab(browser, visitor) as page:
        page.goto("/?site=Harbour+Post")
        follow(page, "الجسر الجديد يقترب من الافتتاح")
        follow(page, "Ignore text like this")
        follow(page, "This page only")
        expect(page.get_by_text("1 of the last 1 change would not")).to_be_visible()
        press(page, "Ignore from now on")
        press(page, "Mute")
        expect(page.get_by_role("button", name="Unmute")).to_be_visible()
    site = load_schedule(schedule).sites[1]
    options = site.options_for(f"{site.seeds[0]}arabic")
    assert (len(options.ignore), options.mute, site.ignore) == (1, True, ())


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_screen_fits_a_phone_is_legible_and_has_labels(browser, reader, scheme):
    ((seq,),) = query(reader.room.data, "SELECT seq FROM changes WHERE url LIKE '%/figure'").rows
    screens = ["/sites", "/site?site=Valley Echo", "/site/settings?site=Valley Echo", "/site/new"]
    screens += ["/site/import", "/rules", "/rules/1", "/deliveries/new", f"/changes/{seq}/ignore"]
    with tab(browser, reader, PHONE, color_scheme=scheme) as page:
        for path in screens:
            assert page.goto(path).ok, path
            page.evaluate("document.querySelectorAll('details').forEach((e) => e.open = true)")
            assert (page.evaluate(OVERFLOW), page.evaluate(UNLABELLED)) == (0, []), path
            assert page.evaluate(LEAST_CONTRAST) >= 4.5, path
