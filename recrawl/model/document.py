"""What a page says, and what a fetch of it turned out to be."""

from dataclasses import KW_ONLY, dataclass
from enum import StrEnum


class Kind(StrEnum):
    ARTICLE = "article"  # a story or any other document that is read as prose
    LISTING = "listing"  # a front or section page
    FEED = "feed"
    SITEMAP = "sitemap"
    TEXT = "text"
    JSON = "json"
    XML = "xml"
    CSV = "csv"
    CALENDAR = "calendar"
    PDF = "pdf"
    OFFICE = "office"  # a text document, a spreadsheet or slides
    BINARY = "binary"


HTML_KINDS = (Kind.ARTICLE, Kind.LISTING)
XML_KINDS = (Kind.FEED, Kind.SITEMAP, Kind.XML)


class DetailName(StrEnum):
    """The sorts of detail: what is watched beside the words of an article or a document."""

    BYLINE = "byline"
    PUBLISHED = "published"  # the date of publication
    TITLE = "title"  # the <title>, which need not be the headline
    DESCRIPTION = "description"
    PICTURE = "picture"
    EMBED = "embed"  # a frame, a film or a sound
    LINK = "link"  # its target
    ROBOTS = "robots"  # noindex and noarchive


@dataclass(frozen=True, slots=True)
class Detail:
    """One thing that changed beside the words. An empty value means that there was or is none."""

    name: DetailName
    old: str
    new: str
    about: str = ""  # the words of a link, or the alternative text of a picture


@dataclass(frozen=True, slots=True)
class Rules:
    """A user's overrides for a page. A selector is XPath if it starts with `/`, `(` or `xpath:`."""

    select: tuple[str, ...] = ()  # the content is exactly these elements
    drop: tuple[str, ...] = ()  # elements left out
    ignore: tuple[str, ...] = ()  # regular expressions for text that may change unreported
    fields: tuple[tuple[str, str], ...] = ()  # (name, selector)
    min_simhash_distance: int = 0
    _: KW_ONLY
    ignore_details: tuple[str, ...] = ()  # the sorts of detail that may change unreported


class Doubt(StrEnum):
    """Why a document may not be the whole content of its page. The value is a stable code."""

    NO_TEXT = "no_text"
    NEEDS_SCRIPTS = "needs_scripts"
    UNFINISHED = "unfinished"
    PARTIAL = "partial"
    READINGS_DIFFER = "readings_differ"
    UNWATCHED_PROSE = "unwatched_prose"
    GUESSED_FROM_DATA = "guessed_from_data"
    ALL_IGNORED = "all_ignored"
    NEEDS_PDF_EXTRA = "needs_pdf_extra"
    NEEDS_OFFICE_EXTRA = "needs_office_extra"
    UNREADABLE = "unreadable"
    NOT_THE_PAGE = "not_the_page"

    @property
    def wording(self) -> str:
        """What is wrong, for users."""
        return _DOUBTS[self][0]

    @property
    def advice(self) -> str:
        """What the user can do about it."""
        return _DOUBTS[self][1]


RENDER_ADVICE = 'set render = "auto" for its site'
_LOOK = "see `recrawl show --why`, and set `select` if the wrong part is watched"
_DOUBTS = {
    Doubt.NO_TEXT: ("no text was found to watch", _LOOK),
    Doubt.NEEDS_SCRIPTS: (
        "the page has next to no text until its scripts have run",
        RENDER_ADVICE,
    ),
    Doubt.UNFINISHED: (
        "the page was read before its scripts had all that they asked for",
        "see the cause in the view `notices`, and raise the limit if it names one",
    ),
    Doubt.PARTIAL: (
        "the page says that its story is longer than what it shows",
        "if you have a subscription, give the site its cookie or header",
    ),
    Doubt.READINGS_DIFFER: (
        "it is unclear where the story is, so more of the page is watched",
        _LOOK,
    ),
    Doubt.UNWATCHED_PROSE: ("most of the page's own text is outside what is stored", _LOOK),
    Doubt.GUESSED_FROM_DATA: (
        "the text comes from the page's scripts, and may not be its story",
        "see `recrawl show`, and watch the address that its data comes from if it is wrong",
    ),
    Doubt.ALL_IGNORED: (
        "`ignore` matches all of the text, so no change can be reported",
        "narrow the pattern",
    ),
    Doubt.NEEDS_PDF_EXTRA: (
        "the PDF is compared by its bytes, since recrawl[pdf] is not installed",
        "pip install 'recrawl[pdf]'",
    ),
    Doubt.NEEDS_OFFICE_EXTRA: (
        "the file is read only roughly, since recrawl[office] is not installed",
        "pip install 'recrawl[office]'",
    ),
    Doubt.UNREADABLE: (
        "the file is a scan, locked, malformed or too large, so changes may lack their words",
        "watch another form of it, if there is one",
    ),
    Doubt.NOT_THE_PAGE: (
        "a wall or an error stands in place of the content",
        "give the site the cookie or header that it asks for",
    ),
}


@dataclass(frozen=True, slots=True)
class Document:
    """The extracted content of one body."""

    kind: Kind
    title: str  # the headline, without the site's name
    text: str  # one block a line
    text_hash: str  # equal for equal headline and text, whatever invisible characters differ
    simhash: int  # unsigned, 64 bits
    words: int
    extractor: str  # names the code and the rules that produced this
    published_at: float | None = None
    modified_at: float | None = None
    author: str | None = None
    language: str | None = None
    canonical_url: str | None = None
    directives: frozenset[str] = frozenset()  # of meta robots, in lower case: noindex, ...
    fields: tuple[tuple[str, str], ...] = ()  # (name, value)
    doubt: Doubt | None = None
    description: str | None = None
    section: str | None = None
    picture: str | None = None  # the address of the lead picture
    declared_live: bool = False  # its structured data calls it a live blog


@dataclass(frozen=True, slots=True)
class EditPlace:
    """One spot of an edit where words went, came or both."""

    part: str  # headline, body, or the name of a detail
    removed: str
    added: str
    sentence: str  # as it reads afterwards, cut short if long; one that went whole, as it read
    start: int = 0  # where in `sentence` the place is


@dataclass(frozen=True, slots=True)
class Edit:
    """How two documents differ. The two texts hold only the words that differ."""

    old_title: str
    new_title: str
    removed_text: str
    added_text: str
    words_changed: int
    simhash_distance: int
    headline_changed: bool
    number_changed: bool
    notice_added: bool  # a correction or update notice appeared
    significance: float = 0.0  # from 0 to 1
    tags: tuple[str, ...] = ()  # why it matters, the strongest reason first; or "cosmetic"
    places: tuple[EditPlace, ...] = ()  # none for a listing


class Verdict(StrEnum):
    FIRST = "first"  # nothing to compare with
    SAME_TEXT = "same_text"  # the visible text is the same, so nothing was extracted
    NOISE = "noise"  # visible text differs, but not the content
    EDIT = "edit"
    LISTING = "listing"  # a new or rewritten item
    PAYWALL = "paywall"  # the story is cut short behind an offer
    WALL = "wall"  # a consent, login or challenge page
    NOT_FOUND = "not_found"  # a 200 that says the page is gone
    DROPOUT = "dropout"  # the content is absent, or nothing could be extracted


NOT_THE_PAGE = (Verdict.WALL, Verdict.NOT_FOUND, Verdict.DROPOUT)


@dataclass(frozen=True, slots=True)
class Baseline:
    """The stored version that a fetch is compared with."""

    body: bytes
    content_type: str = ""
    memory: bytes | None = None  # the latest `Finding.memory`; without it `body` is extracted anew
    is_last_seen: bool = True  # no visit since has had another body, perhaps with other details


@dataclass(frozen=True, slots=True)
class Finding:
    """What one 200 response turned out to be."""

    verdict: Verdict
    reason: str  # for people: why this verdict, or what was suppressed
    memory: bytes = b""  # what the next comparison needs, once this finding is accepted
    document: Document | None = None  # absent when a cheaper check decided
    edit: Edit | None = None  # for EDIT, LISTING and PAYWALL
    replaced: bool = False  # an EDIT or LISTING in which next to nothing of the old text is left
    broken_rules: tuple[str, ...] = ()  # selectors of `Rules` that match nothing
    sightings: bytes = b""  # what this page teaches the profile of its host
    has_new_links: bool = False  # some text that is new on the page leads elsewhere
    doubt: Doubt | None = None  # about the page as it stands, even where there is no `document`
    is_redesign: bool = False  # the page came in another template than at the last visit
    # For an EDIT that may be the template's: whole blocks came or went around a story that is
    # otherwise the same. Pages that gained and lost the very same blocks have the same key.
    template_key: str = ""
    details: tuple[Detail, ...] = ()  # what changed beside the words; `document` then has it too
    is_unsettled: bool = False  # a detail has moved, and only another look can tell if for good

    @property
    def changed(self) -> bool:
        return self.verdict in (Verdict.EDIT, Verdict.LISTING)


def is_xpath(selector: str) -> bool:
    """Any other selector is CSS."""
    return selector.startswith(("/", "(", "xpath:"))
