"""Chromium, started so that it can reach nothing, with every request handed to its tab instead.

Interception is Chromium's own and at the level of the browser. Playwright's `route` would miss the
hop after a redirect and the requests of shared workers, and its `fulfill` would defeat CORS.
"""

import asyncio
import os
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from playwright import async_api as playwright

from recrawl.errors import RecrawlError
from recrawl.fetch.fetcher import Fetched
from recrawl.render.chromium import find_browser
from recrawl.render.rendered import RenderFailed
from recrawl.render.tab import Tab
from recrawl.render.traffic import Ask

# What cannot be intercepted, such as a WebSocket, finds no host, whether by name or by number.
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the headless shell's spelling
    "--disable-gpu",
)
# They describe the transfer, which is over, or ask for something other than showing the page.
_NOT_FOR_THE_BROWSER = frozenset(
    ("content-encoding", "content-length", "transfer-encoding", "content-disposition", "refresh")
)
_PATIENCE_S = 3.0
_OPENING_S = 60.0
_IDLE_S = 60.0


class Browser:
    """One Chromium with at most one tab, so that whatever happens in it is one page's doing."""

    _chromium: playwright.Browser
    _session: playwright.CDPSession

    def __init__(self, driver: playwright.Playwright) -> None:
        self._driver = driver  # its own, so that whichever of the two dies, only one page is lost
        self._process: psutil.Process | None = None
        self._tab: Tab | None = None

    @classmethod
    async def start(cls, program: str) -> "Browser":
        self = cls(await playwright.async_playwright().start())
        try:
            await self._launch(program)
        except BaseException:
            await self.close()
            raise
        return self

    async def _launch(self, program: str) -> None:
        self._chromium = await self._driver.chromium.launch(
            executable_path=program,
            args=_FLAGS,
            ignore_default_args=["--disable-popup-blocking"],
            chromium_sandbox=os.geteuid() != 0,  # Chromium has none for root
            # A signal is for the coordinator, which ends its workers in good order.
            handle_sigint=False,
            handle_sigterm=False,
            handle_sighup=False,
        )
        self._session = await self._chromium.new_browser_cdp_session()
        self._session.on("Fetch.requestPaused", self._answer)
        await self._session.send("Fetch.enable")
        processes = (await self._session.send("SystemInfo.getProcessInfo"))["processInfo"]
        self._process = psutil.Process(next(x["id"] for x in processes if x["type"] == "browser"))

    @property
    def site(self) -> str | None:
        return self._tab.site if self._tab else None

    @property
    def is_alive(self) -> bool:
        return self._chromium.is_connected() and len(self._processes()) > 1

    def memory_bytes(self) -> int:
        """What its processes hold, less the files that they share."""
        total = 0
        for process in self._processes():
            with suppress(psutil.Error):
                memory = process.memory_info()
                total += memory.rss - getattr(memory, "shared", 0)
        return total

    async def tab_for(self, site: str, user_agent: str) -> Tab:
        """The site's tab. Another site's is closed, with all that it has stored."""
        if self._tab and (self._tab.site, self._tab.user_agent) == (site, user_agent):
            return self._tab
        try:
            async with asyncio.timeout(_OPENING_S):
                if self._tab:
                    await self._tab.close()
                self._tab = await Tab.open(self._chromium, site, user_agent, self.memory_bytes)
        except Exception:
            raise RenderFailed("the browser could not open a tab") from None
        return self._tab

    async def close(self) -> None:
        """Ask it to end, and kill whatever has not."""
        processes = self._processes()
        with suppress(Exception):
            await asyncio.wait_for(self._chromium.close(), _PATIENCE_S)
        for process in processes:
            with suppress(psutil.Error):
                process.kill()
        with suppress(Exception):
            await asyncio.wait_for(self._driver.stop(), _PATIENCE_S)

    def _processes(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            if self._process:
                return [self._process, *self._process.children(recursive=True)]
        return []

    async def _answer(self, event: dict[str, Any]) -> None:
        fetched = self._tab and await self._tab.answer(_ask_in(event), event.get("frameId"))
        paused = {"requestId": event["requestId"]}
        if fetched:
            with suppress(Exception):  # as for a header that Chromium will not take
                await self._session.send("Fetch.fulfillRequest", paused | _fulfilment(fetched))
                return
        with suppress(Exception):  # the page may have gone
            await self._session.send("Fetch.failRequest", paused | {"errorReason": "Aborted"})


class Browsers:
    """A worker's browsers. They start when they are needed, and end when they have been idle."""

    def __init__(self, program: Path | None, count: int) -> None:
        self._program = program
        self._room = asyncio.Semaphore(count)
        self._idle: list[Browser] = []
        self._closing: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def tab_for(self, site: str, user_agent: str) -> AsyncIterator[Tab]:
        """Lend a tab. After any failure, its browser is not used again."""
        async with self._room:
            browser, tab = await self._take(site), None
            try:
                yield (tab := await browser.tab_for(site, user_agent))
            finally:
                if tab and tab.is_clean:
                    self._keep(browser)
                else:
                    await browser.close()

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().close()

    def _keep(self, browser: Browser) -> None:
        self._idle.append(browser)
        if self._closing:
            self._closing.cancel()
        self._closing = asyncio.create_task(self._close_when_idle())

    async def _close_when_idle(self) -> None:
        await asyncio.sleep(_IDLE_S)
        await asyncio.shield(self.close())

    async def _take(self, site: str) -> Browser:
        """An idle browser, if possible the one with the site's tab; or else a new one."""
        self._idle.sort(key=lambda browser: browser.site == site)
        while self._idle:
            if (browser := self._idle.pop()).is_alive:
                return browser
            await browser.close()
        try:
            return await Browser.start(await asyncio.to_thread(find_browser, self._program))
        except RecrawlError as error:
            raise RenderFailed(str(error)) from None
        except Exception as error:
            raise RenderFailed(f"the browser does not start: {_cause_of(error)}") from None


def _cause_of(error: Exception) -> str:
    if "sandbox" in str(error).lower() and os.geteuid():
        return "Chromium's sandbox is not available here: allow user namespaces"
    return str(error).partition("\n")[0].removeprefix("BrowserType.launch: ")


def _ask_in(event: dict[str, Any]) -> Ask:
    request = event["request"]
    parts = [b64decode(each.get("bytes", "")) for each in request.get("postDataEntries", ())]
    return Ask(
        url=request["url"] + request.get("urlFragment", ""),
        sort=event["resourceType"],
        method=request["method"],
        headers=tuple(sorted((name.lower(), text) for name, text in request["headers"].items())),
        body=b"".join(parts) if request["method"] == "POST" else None,
    )


def _fulfilment(fetched: Fetched) -> dict[str, Any]:
    headers = (each for each in fetched.response.headers if each[0] not in _NOT_FOR_THE_BROWSER)
    lines = "\0".join(f"{name}: {value}" for name, value in headers)
    return {
        "responseCode": fetched.response.status,
        "responsePhrase": "-",  # Chromium wants one for a status that it does not know
        "binaryResponseHeaders": b64encode(lines.encode("latin-1")).decode(),
        "body": b64encode(fetched.body).decode(),
    }
