"""One site's tab: it shows a document, waits until the page has settled, reads it, and forgets."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any

from playwright import async_api as playwright

from recrawl import urls
from recrawl.fetch.fetcher import Fetched
from recrawl.model.rendering import RenderLimits
from recrawl.render.rendered import Rendered, RenderFailed
from recrawl.render.traffic import Ask, Traffic

# Tall, so that what loads on coming into view does.
_VIEWPORT: playwright.ViewportSize = {"width": 1280, "height": 6000}
_QUIET_MS = 500
_BETWEEN_TIMERS_MS = 50
_RESTLESS_MS = 3000  # words that keep moving for this long, with nothing awaited, are read so
_TICK_S = 0.25
_READING_S = 5.0
# Our pauses between requests are not held against a page, up to this many times its limit.
_MOST_PAUSED = 10
_SIGNPOST_LETTERS = 200  # a page with more, that leaves after a while, is a page of its own
# It outranks whatever encoding the page declares.
_BYTE_ORDER_MARK = "\ufeff"


@dataclass(slots=True)
class _Showing:
    """The page that is in the tab."""

    url: str
    document: Fetched | None  # until the browser has taken it
    traffic: Traffic
    leaves_for: str | None = None
    has_waited: bool = False  # some of its timers have been fired


class Tab:
    def __init__(
        self,
        page: playwright.Page,
        session: playwright.CDPSession,
        site: str,
        user_agent: str,
        memory_bytes: Callable[[], int],
    ) -> None:
        self._page = page
        self._session = session
        self._memory_bytes = memory_bytes
        self._frame_id = ""
        self._showing: _Showing | None = None
        self._has_crashed = False
        self.site = site
        self.user_agent = user_agent
        self.is_clean = True  # it holds no page, and nothing that a page has stored

    @classmethod
    async def open(
        cls, browser: playwright.Browser, site: str, user_agent: str, memory: Callable[[], int]
    ) -> "Tab":
        context = await browser.new_context(
            user_agent=user_agent,
            viewport=_VIEWPORT,
            accept_downloads=False,
            service_workers="block",
            reduced_motion="reduce",
        )
        await context.add_init_script((files(__package__) / "tab.js").read_text("utf-8"))
        page = await context.new_page()
        self = cls(page, await context.new_cdp_session(page), site, user_agent, memory)
        page.on("crash", self._note_crash)
        page.on("close", self._note_crash)
        self._frame_id = (await self._session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        return self

    async def close(self) -> None:
        await self._page.context.close()

    async def render(
        self, url: str, document: Fetched, traffic: Traffic, limits: RenderLimits, most_memory: int
    ) -> Rendered:
        """Show a document, and read it once it has settled. Raises RenderFailed."""
        self._showing = showing = _Showing(url, document, traffic)
        self.is_clean = False
        settling = asyncio.create_task(self._settle(showing))
        try:
            is_late = await self._watch(settling, traffic, limits.timeout_s, most_memory)
            rendered = await self._read_in_time(showing, limits, is_late)
        except RenderFailed:
            raise
        except Exception as error:  # Playwright raises a bare one if its driver has died
            raise RenderFailed(_cause_of(error)) from None
        finally:
            self._showing = None
            settling.cancel()
            await asyncio.gather(settling, traffic.close(), return_exceptions=True)
        with suppress(Exception):  # then it is not clean, and is not used again
            await asyncio.wait_for(self._forget(url), _READING_S)
        return rendered

    async def answer(self, ask: Ask, frame_id: str | None) -> Fetched | None:
        """The answer to any request of the browser's. None makes it fail."""
        if (showing := self._showing) is None:
            return None
        if ask.sort != "Document":
            return await showing.traffic.answer(ask)
        if frame_id != self._frame_id:
            return None
        document, showing.document = showing.document, None
        # A page that reloads or posts a form, as a challenge does once solved, gets no further.
        target = urls.resolve(ask.url, None) if ask.method == "GET" else None
        if not document and target and target != showing.url.partition("#")[0]:
            showing.leaves_for = showing.leaves_for or target + urls.route_of(ask.url)
        return document

    async def _settle(self, showing: _Showing) -> None:
        """Return once nothing is awaited, the words stand still, and no timer is left to fire."""
        traffic = showing.traffic
        went = await self._session.send("Page.navigate", {"url": showing.url})
        if problem := went.get("errorText"):
            raise RenderFailed(f"the browser does not show it ({problem})")
        quiet_ms = _QUIET_MS
        while not showing.leaves_for:
            await traffic.idle()
            requests = traffic.requests
            await self._call(f"still({quiet_ms}, {_RESTLESS_MS})")
            if traffic.requests != requests or traffic.awaited:
                quiet_ms = _QUIET_MS
            elif not showing.leaves_for and await self._call("advance()"):
                showing.has_waited, quiet_ms = True, _BETWEEN_TIMERS_MS
            elif quiet_ms == _QUIET_MS:
                return
            else:
                quiet_ms = _QUIET_MS

    async def _watch(
        self, settling: asyncio.Task[None], traffic: Traffic, limit_s: float, most_memory: int
    ) -> bool:
        """Wait for the page to settle, while it keeps within its limits. True if time ran out."""
        spent_s, last = 0.0, time.monotonic()
        while not (await asyncio.wait([settling], timeout=_TICK_S))[0]:
            if self._has_crashed:
                raise RenderFailed("the browser's tab crashed")
            if self._memory_bytes() > most_memory:
                raise RenderFailed(f"it took more than {most_memory:,} bytes (browser_memory)")
            tick_s, last = time.monotonic() - last, time.monotonic()
            spent_s += tick_s / _MOST_PAUSED if traffic.is_pausing else tick_s
            if spent_s > limit_s:
                return True
        settling.result()
        return False

    async def _read_in_time(
        self, showing: _Showing, limits: RenderLimits, is_late: bool
    ) -> Rendered:
        """Read the page. One that is out of time is read as it stands, if its scripts yield."""
        late = f"it took longer than {limits.timeout_s:g} s (render_timeout)"
        for url in showing.traffic.awaited[:1]:
            late += f", waiting for {url.partition('?')[0]}"
        try:
            async with asyncio.timeout(min(limits.timeout_s, _READING_S if is_late else math.inf)):
                rendered = await self._read(showing, limits)
        except TimeoutError:
            raise RenderFailed(f"its scripts never stop: {late}") from None
        return replace(rendered, unsettled=late) if is_late else rendered

    async def _read(self, showing: _Showing, limits: RenderLimits) -> Rendered:
        if showing.leaves_for and not showing.has_waited:
            return Rendered(redirect=showing.leaves_for)
        match await self._call(f"read({limits.bytes})"):
            case {"markup": str(markup), "text": str(text)}:
                if showing.leaves_for and len("".join(text.split())) <= _SIGNPOST_LETTERS:
                    return Rendered(redirect=showing.leaves_for)
                body = f"{_BYTE_ORDER_MARK}<!DOCTYPE html>{markup}".encode("utf-8", "replace")
                return Rendered(body, text)
        raise RenderFailed(f"it grew to more than {limits.bytes:,} bytes (render_max_size)")

    async def _call(self, call: str) -> Any:
        """Make one of the calls of tab.js. Playwright's `evaluate` would count as a click."""
        reply = await self._session.send(
            "Runtime.evaluate",
            {"expression": f"__recrawl.{call}", "awaitPromise": True, "returnByValue": True},
        )
        if "exceptionDetails" in reply:
            raise RenderFailed("its scripts have left the page unreadable")
        return reply["result"].get("value")

    async def _forget(self, url: str) -> None:
        """Leave the page and clear what it has stored, so that no page depends on the last."""
        await self._page.goto("about:blank", wait_until="commit")
        storage = {"origin": urls.origin_of(url), "storageTypes": "all"}
        await self._session.send("Storage.clearDataForOrigin", storage)
        await self._page.context.clear_cookies()
        await self._session.send("Page.resetNavigationHistory")
        self.is_clean = True

    def _note_crash(self, _: playwright.Page) -> None:
        self._has_crashed = True


def _cause_of(error: Exception) -> str:
    message = str(error).partition("\n")[0]
    if "crashed" in message or "closed" in message:
        return "the browser's tab crashed"
    return f"the browser failed: {message}"
