"""Reading changes in headless Chromium, against a real crawl."""

import socket

import pytest
from playwright.sync_api import expect

from tests.support import pages
from tests.support.browser import DESKTOP, LEAST_CONTRAST, OVERFLOW, PHONE, tab
from tests.support.serving import serving

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)

# Controls that a screen reader could not name, and ids that two elements share.
UNNAMED = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const isNamed = (e) => (e.matches("a, button") && e.textContent.trim()) || e.labels?.length
    || e.ariaLabel || e.getAttribute("aria-labelledby");
  const ids = all("[id]").map((e) => e.id);
  return all("a, button, input:not([type=hidden]), select, textarea").filter((e) => !isNamed(e))
    .map((e) => e.outerHTML).concat(ids.filter((id, at) => ids.indexOf(id) < at));
}"""


def test_the_inbox_is_worked_through_by_keyboard(browser, visitor):
    with tab(browser, visitor) as page:
        cards, total, keys = page.locator(".card"), page.locator("[data-total]"), page.keyboard
        keys.type("jmfe")
        keys.type("Ask the clerk")
        keys.press("Tab")
        keys.press("Enter")
        expect(cards.nth(1).locator("[data-note]")).to_have_text("Ask the clerk")
        expect(total).to_have_text("8")
        keys.type("mz")
        expect(page.locator("[data-said]")).to_have_text("Undone.")
        expect(cards).to_have_count(8)
        keys.press("?")
        expect(page.get_by_role("dialog")).to_contain_text("Mark all on this page as read")
        keys.press("Escape")
        keys.type("gb")
        expect(page.locator("h1")).to_have_text("1 starred")
        keys.type("jo")
        page.wait_for_url("**/changes/*")
        keys.type("o")
        page.wait_for_url("**/diff/1/2")
        keys.type("j")
        expect(page.locator("p:focus ins")).to_have_text("fourteen")
        keys.type("/")
        page.wait_for_url("**/search")
        page.get_by_role("searchbox").fill("treasurer")
        keys.press("Enter")
        expect(page.locator("mark")).to_have_text("treasurer")


@pytest.mark.parametrize("scripts", [True, False])
def test_filtering_and_marking_in_bulk_with_the_mouse(browser, visitor, scripts):
    with tab(browser, visitor, java_script_enabled=scripts) as page:
        page.get_by_role("link", name="Harbour Post 3").click()
        for box in page.locator(".tick").all()[:2]:
            box.check()
        page.locator("#bulk").get_by_role("button", name="Read", exact=True).click()
        expect(page.locator("h1")).to_have_text("1 unread")
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("h1")).to_have_text("3 unread")


def test_a_new_change_is_announced_without_a_reload(browser, crawler, site):
    site.routes["/"] = pages.story("a")
    crawler.run(depth=0)
    with serving(data=crawler.data) as visitor, tab(browser, visitor) as page:
        page.clock.install()
        page.reload()
        site.routes["/"] = pages.story("a", "ninety")
        assert crawler.again(depth=0).messages == ()
        page.clock.run_for(11_000)
        page.get_by_role("link", name="1 new change: show").click()
        expect(page.locator("ins")).to_have_text("ninety")


def test_an_archived_page_runs_nothing_and_connects_to_nothing(browser, crawler, site):
    with socket.create_server(("127.0.0.1", 0)) as trap:
        at = f"http://127.0.0.1:{trap.getsockname()[1]}/"
        head = f"""<link rel=stylesheet href={at}><link rel=preconnect href={at}><base href={at}>
        <link rel=prefetch href={at}><meta http-equiv=refresh content="600;url={at}">
        <script src={at}></script><style>@import url({at}); p {{ background: url({at}) }}</style>"""
        after = f"""<img src={at} onerror=alert(1)><script>alert(2)</script><video src={at}></video>
        <iframe src={at}></iframe><object data={at}></object><svg><image href={at} /></svg>
        <svg><style><link rel=preconnect href={at}></style></svg><a href={at} id=out>Onward</a>
        <form action={at}><button>Send</button></form><video poster={at}></video>"""
        site.routes["/"] = pages.story("a", head=head, after=after)
        crawler.run(depth=0)
        with serving(data=crawler.data) as visitor, tab(browser, visitor) as page:
            page.goto("/pages/1/versions/1/archive")
            expect(page.frame_locator("iframe").locator("h1")).to_have_text(pages.headline("a"))
            page.goto("/pages/1/versions/1/html")
            page.locator("#out").click()
            page.get_by_role("button").click()
            assert page.url.endswith("/html")
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


@pytest.mark.parametrize(("viewport", "scheme"), [(PHONE, "dark"), (DESKTOP, "light")])
def test_every_screen_fits_is_legible_and_names_its_controls(browser, reader, viewport, scheme):
    change = reader.api("/changes", tag="figure")["changes"][0]
    life, asked = f"/pages/{change['page_id']}", []
    with tab(browser, reader, viewport, color_scheme=scheme) as page:
        page.on("request", lambda request: asked.append(request.url))
        expect(page.get_by_text("الجسر الجديد يقترب")).to_have_css("direction", "rtl")
        for path in (
            *("/", "/?show=starred", f"/changes/{change['seq']}", life, f"{life}/versions/2"),
            *(f"{life}/versions/2/archive", f"{life}/diff/1/2", f"{life}/diff/1/2?view=sides"),
            *("/search", "/search?q=complaints&tag=figure", "/nothing"),
        ):
            page.goto(path)
            assert page.evaluate(OVERFLOW) == 0, path
            assert page.evaluate(LEAST_CONTRAST) >= 4.5, path
            assert page.evaluate(UNNAMED) == [], path
            assert page.locator("h1").count() == 1, path
    assert all(url.startswith(str(reader.base_url)) for url in asked)
