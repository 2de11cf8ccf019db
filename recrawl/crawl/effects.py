"""What a result leads to, as values. Deciding yields them, and crawl/apply.py carries them out.

Besides the types here, a `Page` or a `Host` means "store this", and a record of the history "add
this row".
"""

from collections.abc import Iterator
from typing import NamedTuple

from recrawl.crawl.sites import ActiveSite
from recrawl.discover.admission import Source
from recrawl.model.host import Host, RobotsFile
from recrawl.model.link import Link
from recrawl.model.page import Page, Validators
from recrawl.model.records import Record
from recrawl.model.rendering import Recipe, Rendering
from recrawl.model.revisit import Hint, Observation, Unlisted
from recrawl.model.work import Packed, Task, TaskResult

Key = tuple[object, ...]

# For the store


class Touch(NamedTuple):
    """Store a page, and let the history hear of it with the page's next change."""

    page: Page


class Keep(NamedTuple):
    """Store what a page's next comparison needs. None keeps what is there."""

    page_id: int
    body: Packed | None
    content_type: str
    memory: bytes | None
    links: bytes | None


class HandOver(NamedTuple):
    """Give what is kept for one page to another."""

    from_id: int
    to_id: int


class Index(NamedTuple):
    """File a page under the SimHash of its new version."""

    page_id: int
    simhash: int


class Remember(NamedTuple):
    """Store a memo that outlives the working state."""

    topic: str
    name: str
    value: object


class KeepRecipe(NamedTuple):
    """Store what a rendered page was made from."""

    page: Page
    recipe: Recipe


# For what the run knows


class NoteRendering(NamedTuple):
    """Charge a visit's render to its site, and let the page's section learn from it."""

    page: Page
    rendering: Rendering
    at: float


class Companions(NamedTuple):
    """A site's pages on `host` have made requests to these other hosts."""

    site: str
    host: str
    others: tuple[str, ...]


class Learn(NamedTuple):
    """Add a page's sightings to the profile of its host."""

    host: str
    sightings: bytes


class Inform(NamedTuple):
    """Tell the scheduler, which then works out the page's next visit again."""

    page_id: int
    news: Observation | Hint | Unlisted


class Backlink(NamedTuple):
    """Credit a known page with a new link. A commit's links to one page are credited together."""

    page_id: int
    link: Link
    source: Source


class Count(NamedTuple):
    """Count a page under a key for the rest of the run or, with no page, just mark the key."""

    key: Key
    page_id: int = 0


# For the frontier


class Want(NamedTuple):
    """Visit a page in this run, budget permitting."""

    page: Page
    urgent: bool = False


class Found(NamedTuple):
    """A site has a new pending page on a host."""

    site: str
    host: str


class Repeat(NamedTuple):
    """Send a task again, once in a run, when its host's pause is over."""

    task: Task


class Audit(NamedTuple):
    """Fetch a page again to test the 304s of `issuer`: with no validators, or outdated ones."""

    page: Page
    issuer: str
    outdated: Validators | None = None


class Forbidden(NamedTuple):
    """robots.txt ruled a task out, so it cost no fetch."""

    task: Task


class Close(NamedTuple):
    """Leave a host alone for the rest of the run."""

    host: str
    reason: str
    tried: bool = False  # it was asked, and is unusable


class Hold(NamedTuple):
    """Decide on a result later: after `patience_s`, or once the page `awaits` is settled."""

    result: TaskResult
    patience_s: float
    suspect: Page | None = None  # its page, if its text may stand in for several
    awaits: int | None = None


class Settled(NamedTuple):
    """A page's visit is over. `text_hash` is of what it showed, if it showed a page."""

    page_id: int
    text_hash: str | None = None


Effect = (
    (Page | Touch | Record | Keep | HandOver | Index | Remember | RobotsFile | KeepRecipe)
    | (Host | ActiveSite | Learn | Inform | Backlink | Count | NoteRendering | Companions)
    | (Task | Want | Found | Repeat | Audit | Forbidden | Close | Hold | Settled)
)
Effects = Iterator[Effect]
