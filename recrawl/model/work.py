"""What travels between the coordinator and the workers. All of it can be pickled."""

import string
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from enum import StrEnum
from itertools import takewhile
from typing import ClassVar
from urllib.parse import quote

from recrawl.model.document import Document, Finding, Rules
from recrawl.model.host import Host, Pace, RobotsFile
from recrawl.model.link import Link
from recrawl.model.page import Validators
from recrawl.model.records import Record
from recrawl.model.rendering import Rendering, RenderPlan
from recrawl.model.values import frozen

TEMPORARY = (302, 303, 307)
REDIRECTS = (301, 308, *TEMPORARY)
MAX_RETURNS = 2  # to one address within a visit, each time with a new cookie
# A batch is reported after about this long, so that little is uncommitted at any moment.
TURN_S = 2.0
_COMPRESSIONS = ("gzip", "deflate", "br", "zstd")


def http_date(value: str | None) -> float | None:
    """The time in a header's value, if it holds one."""
    try:
        moment = parsedate_to_datetime(value or "")
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None


@frozen
class Access:
    """How one site's addresses are fetched."""

    user_agent: str
    delay_s: float
    timeout_s: float
    max_bytes: int
    private: bool = False  # this host may resolve to a non-public address
    intranet: bool = False  # so may any host that it redirects to
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # may hold secrets


@frozen
class Refresh:
    """A redirect that a page makes in place of its status: by a refresh, or by a script."""

    target: str
    lasting: bool  # like a 301, rather than a 302


@frozen
class Response:
    url: str
    at: float  # when it ended
    seconds: float = 0.0
    status: int | None = None  # None when no answer came
    # Names are in lower case. Values may be cookies, which no message may show.
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    size: int = 0  # bytes received, before inflation
    error: str | None = None  # why there is no whole body
    refresh: Refresh | None = None  # known once the body has been analysed

    def header(self, name: str) -> str | None:
        for key, value in self.headers:
            if key == name:
                return value
        return None

    def headers_named(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key == name]

    def address_in(self, name: str) -> str | None:
        """A header that holds an address, with its raw bytes escaped as a browser would."""
        value = self.header(name)
        return value and quote(value.encode("latin-1"), safe=string.punctuation + " ")

    def date(self, name: str) -> float | None:
        """The time in a header, if it holds one."""
        return http_date(self.header(name))

    @property
    def content_type(self) -> str:
        return self.header("content-type") or ""

    def mark_of(self, body_hash: str) -> str:
        """Equal for two responses that need no comparing: the same body, and wishes for robots."""
        wishes = sorted({value for name, value in self.headers if name == "x-robots-tag"})
        return " ".join([body_hash, *wishes])

    @property
    def framed(self) -> bool:
        """Whether the end of the body could be told from a lost connection."""
        inflated = (self.header("content-encoding") or "").lower().endswith(_COMPRESSIONS)
        return inflated or any(map(self.header, ("content-length", "transfer-encoding")))

    @property
    def location(self) -> str | None:
        """Where a redirect points, as an address that may be relative."""
        if self.refresh:
            return self.refresh.target
        return self.address_in("location") if self.status in REDIRECTS else None

    @property
    def is_temporary(self) -> bool:
        return not self.refresh.lasting if self.refresh else self.status in TEMPORARY

    @property
    def cookies(self) -> set[str]:
        """Each `name=value` that it sets."""
        return {line.partition(";")[0] for line in self.headers_named("set-cookie")}


@dataclass(frozen=True)
class Packed(Record):
    """A compressed body."""

    table: ClassVar[str] = "bodies"
    body_hash: str
    base_hash: str | None  # of the body that is its dictionary; that one never has a base itself
    data: bytes


@frozen
class Stored:
    """What the next comparison of a page needs."""

    key: Packed
    delta: Packed | None  # the current body, unless that is `key`
    content_type: str
    memory: bytes | None
    links: bytes | None


class Purpose(StrEnum):
    FIRST = "first"
    REVISIT = "revisit"
    RETRY = "retry"
    AUDIT = "audit"


@frozen
class Task:
    """One request. A redirect goes back to the coordinator, which queues the next hop."""

    page_id: int
    url: str
    purpose: Purpose
    access: Access
    rules: Rules
    version: int = 0  # of the page when the task was made
    validators: Validators | None = None
    body_hash: str | None = None  # a response with this `mark_of` needs no analysis
    stored: Stored | None = None
    is_seed: bool = False  # its frames are looked for
    is_source: bool = False  # its links are read at every visit
    follows_links: bool = False  # it is not at the limit of depth
    reread: bool = False  # the settings have changed: analyse even an unchanged page
    hops: tuple[Response, ...] = ()  # the redirects that led to `url`
    was_rendered: bool = False  # the stored version
    served_text_hash: str | None = None  # its recipe's, once rendering has been turned off
    render: RenderPlan | None = None  # None where the page is never rendered
    is_light: bool = False  # a 304 is expected, so `stored` was left behind
    fetched: tuple[Response, bytes] | None = None  # what it got while light: see `Analysis.unread`

    @property
    def way(self) -> list[Response]:
        """The hops, less any round trip, such as one to be given a cookie."""
        way: list[Response] = []
        for hop in self.hops:
            way = [*_before(hop.url, way), hop]
        return _before(self.url, way)

    @property
    def moved(self) -> bool:
        """Whether it was led to `url`, and by nothing that called itself temporary."""
        way = self.way
        return bool(way) and not any(hop.is_temporary for hop in way)

    def would_loop(self, response: Response, target: str) -> bool:
        """Whether `target` was asked in this visit, and no new cookie can change its answer."""
        hops = [*self.hops, response]
        asked = [place for place, hop in enumerate(hops) if hop.url == target]
        if not asked:
            return False
        had = {cookie for hop in hops[: asked[-1]] for cookie in hop.cookies}
        return len(asked) > MAX_RETURNS or all(hop.cookies <= had for hop in hops[asked[-1] :])


def _before(url: str, hops: list[Response]) -> list[Response]:
    return list(takewhile(lambda hop: hop.url != url, hops))


@frozen
class Job:
    """One body to analyse."""

    task: Task
    response: Response
    body: bytes | None  # None after a 304
    profile: bytes
    is_rendered: bool = False  # the body is what a browser made of the response
    is_new_basis: bool = False  # see Analysis


@frozen
class LinkChanges:
    """How a page's links differ from those of its last reading."""

    format: str
    memory: bytes
    total: int
    added: tuple[Link, ...] = ()
    repeated: tuple[Link, ...] = ()  # back after an absence or, for `Task.reread`, all the rest
    updated: tuple[Link, ...] = ()  # with another date, title or teaser
    dropped: tuple[str, ...] = ()
    dated: int = 0
    span_s: float | None = None  # from the oldest entry to the newest
    older: str | None = None  # see Outlinks
    lineup: tuple[tuple[str, str], ...] | None = None  # only if it is not as it was
    problem: str | None = None


@frozen
class Analysis:
    body_hash: str
    finding: Finding | None = None  # None for the same bytes, and on an error
    packed: Packed | None = None  # where the body may become a version
    links: LinkChanges | None = None
    error: str | None = None
    refresh: Refresh | None = None  # then the body is no page, and nothing else is read of it
    frames: tuple[str, ...] | None = None  # that hold a seed's content; None if not looked for
    slow_patterns: frozenset[str] = frozenset()  # the user's, which ran out of time on this body
    # The body is rendered and the stored one was not, or the reverse. So it is read as a first
    # version is, and takes the other's place without an event.
    is_new_basis: bool = False
    rendering: Rendering | None = None
    served: Packed | None = None  # what the server sent, where `packed` is a rendered body
    unread: bytes | None = None  # a light task's new body as a zstd frame, in place of a finding


Answer = tuple[Response, Analysis | None]


@frozen
class TaskResult:
    task: Task
    response: Response
    analysis: Analysis | None = None

    @property
    def finding(self) -> Finding | None:
        return self.analysis.finding if self.analysis else None

    @property
    def document(self) -> Document | None:
        return self.finding.document if self.finding else None

    @property
    def is_mostly_rewritten(self) -> bool:
        edit, document = self.finding.edit if self.finding else None, self.document
        return bool(edit and document and 2 * edit.words_changed >= document.words)

    @property
    def links(self) -> LinkChanges | None:
        return self.analysis.links if self.analysis else None

    @property
    def rendering(self) -> Rendering | None:
        return self.analysis.rendering if self.analysis else None

    @property
    def is_rendered(self) -> bool:
        """Whether it stands for a rendered page, of which the response alone tells little."""
        return bool(self.rendering and self.rendering.recipe)

    @property
    def is_new_basis(self) -> bool:
        return bool(self.analysis and self.analysis.is_new_basis)


@frozen
class Batch:
    """Tasks of one host. No other batch for it or its twin exists until this one is reported."""

    host: str
    pace: Pace
    robots: tuple[RobotsFile, ...]
    neighbours: tuple[Host, ...]  # to go easy on, should robots.txt or a page lead to one of them
    profile: bytes  # what detection has learned about the host
    tasks: tuple[Task, ...]
    max_requests: int
    max_failures: int  # in a row, before the host is backed off
    deadline: float
    twin: Pace = field(default_factory=Pace)  # of the host with, or without, `www.`
    borrowed: frozenset[str] = frozenset()  # crawled hosts that its pages use, lent along with it


@frozen
class BatchReport:
    pace: Pace
    robots: tuple[RobotsFile, ...]  # newly fetched
    # By place in `Batch.tasks`, since sending tasks back would double the traffic. A task that
    # is in neither has not been visited.
    answers: dict[int, Answer]
    forbidden: tuple[int, ...]  # by robots.txt
    requests: int
    unusable: str | None = None  # why the host must be left alone for the rest of the run
    others: tuple[Host, ...] = ()  # that rendered pages made requests to, each with its pace
