"""Headless Chromium that can reach nothing but loopback, and checks that any page should pass."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
# The lowest WCAG contrast of any text against the nearest background behind it.
LEAST_CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((v) => v / 255)
    .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4))
    .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (e) => {
    const colour = getComputedStyle(e).backgroundColor;
    return colour.endsWith(", 0)") ? behind(e.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("body :not(svg *, input, option)")].map((e) => {
    const [a, b] = [light(getComputedStyle(e).color), light(behind(e))];
    return e.textContent.trim() ? Math.max(a / b, b / a) : 21;
  }));
}"""


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not path:
        pytest.skip("needs chromium on the PATH")
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[only_loopback])


@contextmanager
def tab(browser, visitor, viewport=DESKTOP, **options):
    """A page that has opened the server's first address. No script of ours may fail in it."""
    failures = []
    with browser.new_context(
        viewport=viewport, base_url=str(visitor.base_url), **options
    ) as context:
        page = context.new_page()
        page.on("pageerror", failures.append)
        page.on("dialog", lambda dialog: (failures.append(dialog.message), dialog.dismiss()))
        page.goto(visitor.first)
        yield page
    assert failures == []
