"""Finding a Chromium to render with, or saying how to get one."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from recrawl.errors import UsageError
from recrawl.extras import require

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


def find_browser(given: Path | None) -> str:
    """The path of Chromium: the schedule's, or else one on the PATH, or else Playwright's own."""
    for module in ("playwright", "psutil"):
        require(module, "render", "rendering")
    if given:
        if found := shutil.which(given.expanduser()):
            return found
        raise UsageError(f"browser: {given} is not a program: name Chromium's, or remove the key")
    if found := next(filter(None, map(shutil.which, _NAMES)), None):
        return found
    if shutil.which(own := _playwrights_own()):
        return own
    raise UsageError(
        f"rendering needs Chromium: run `{sys.executable} -m playwright install --with-deps "
        'chromium`, or name one in the schedule, like browser = "/opt/chromium/chrome"'
    )


@cache
def _playwrights_own() -> str:
    """Where Playwright would have installed it."""
    from playwright.sync_api import sync_playwright

    def ask() -> str:
        with sync_playwright() as playwright:
            return playwright.chromium.executable_path

    with ThreadPoolExecutor(1) as thread:  # it refuses a thread with an event loop, as a notebook's
        return thread.submit(ask).result()
