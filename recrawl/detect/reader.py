"""Read a body as a visit does, with the help of its last reading and its site's profile."""

from dataclasses import replace

from recrawl.detect.confirmation import Proposal
from recrawl.detect.memory import Memory
from recrawl.detect.profile import HostProfile, sightings_of
from recrawl.detect.shortcut import Alignment
from recrawl.detect.template import is_set_apart
from recrawl.extraction.content import extractor_name, read_content, read_page, retitled
from recrawl.extraction.crosscheck import missing_story, prose_size
from recrawl.extraction.fingerprint import full_hash
from recrawl.extraction.formats import Content, read_other
from recrawl.extraction.headline import title_ends, without_end
from recrawl.extraction.kinds import kind_of
from recrawl.extraction.locate import Location, locate
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Reading, Role
from recrawl.model.document import Baseline, Kind, Rules
from recrawl.parse.parsed import Parsed

_LEAST_STEADY_WORDS = 60
_EDGE_LINES = 3  # at each end of a story, where a template puts its own paragraphs


def open_body(parsed: Parsed, url: str, rules: Rules) -> Content | HtmlPage:
    return read_other(parsed, url, rules) or HtmlPage(parsed.text, url, rules, parsed.root)


def read(
    page: HtmlPage, host: HostProfile, alignment: Alignment | None = None
) -> tuple[HtmlPage, Reading]:
    """The reading, and the page whose blocks it numbers: with the story from its data, if any."""
    old = alignment.old if alignment else None
    carried = alignment.location if alignment else None
    kind = _steady_kind(page, old)
    spared = _read_by_template(page, host) if kind is Kind.ARTICLE and not old else None
    reading = spared or _read_as(page, kind, carried, host)
    if old and old.anchors and not old.is_thin and prose_size(reading.lines):
        # The markup had the story and still has words: a retraction or an offer there outranks
        # data that may lag behind it.
        reading = replace(reading, is_thin=False)
    if story := missing_story(page, reading):
        page = page.with_story(story)
        reading = _read_as(page, Kind.ARTICLE, None, host)
    if reading.headline_position < 0:
        for end in filter(host.is_common, reversed(title_ends(reading.headline))):
            title = without_end(reading.headline, end)
            return page, replace(reading, document=replace(reading.document, title=title))
    return page, reading


def remember(page: HtmlPage, reading: Reading) -> Memory:
    return Memory(reading, page_hash(page, reading), page.titles_hash)


def remember_content(content: Content, url: str, rules: Rules) -> Memory:
    return Memory(read_content(content, url, rules), content_hash(content))


def page_hash(page: HtmlPage, reading: Reading) -> str:
    """Equal only for the same visible text; and where that is thin, the same story in the data."""
    if reading.is_thin and page.data_story.paragraphs:
        return full_hash(f"{page.visible_hash} {page.data_story}")
    return page.visible_hash


def content_hash(content: Content) -> str:
    field_values = (value for _, value in content.fields)
    return full_hash("\n".join((content.title, *content.lines, *content.owners, *field_values)))


def sightings(page: HtmlPage, reading: Reading, host: HostProfile) -> bytes:
    """The texts of a page that may turn out to be its site's template."""
    lines = list(reading.lines) if reading.document.kind is Kind.ARTICLE else []
    running = [line for line in lines if line.role is Role.STORY]
    edges = {*running[:_EDGE_LINES], *running[-_EDGE_LINES:]}
    within = [x for x in lines if x in edges or (is_set_apart(x) and x.role is not Role.ITEM)]
    texts = (line.text for line in (*reading.asides, *within))
    is_tried = lines and not reading.is_from_data
    lesson = Proposal(page, host).lesson(reading) if is_tried else b""
    return sightings_of([*title_ends(page.head.title), *texts]) + lesson


def recall(previous: Baseline, url: str, rules: Rules, host: HostProfile) -> tuple[Memory, bytes]:
    """The memory and its bytes, made anew from the stored body unless today's extractor made it."""
    stale = Memory.from_bytes(previous.memory or b"")
    if stale and is_current(stale, rules):
        return stale, previous.memory or b""
    source = open_body(Parsed(previous.body, previous.content_type), url, rules)
    if isinstance(source, Content):
        memory = remember_content(source, url, rules)
    else:
        memory = remember(*read(source, host))
    if stale:
        memory = _with_lessons_of(stale, memory)
    return memory, memory.to_bytes()


def is_current(memory: Memory, rules: Rules) -> bool:
    """Whether today's extractor made the memory, under these rules."""
    document = memory.reading.document
    return document.extractor == extractor_name(rules, document.kind)


def _with_lessons_of(stale: Memory, memory: Memory) -> Memory:
    """Keep what the visits since the stored body have shown."""
    memory = replace(memory, recent_items=stale.recent_items, streaks=stale.streaks)
    if stale.is_paywalled:  # the headline may have moved on
        document = retitled(memory.reading.document, stale.reading.document.title)
        reading = replace(memory.reading, document=document, headline=stale.reading.headline)
        return replace(memory, reading=reading, visible_hash="", is_paywalled=True)
    if stale.reading.selected or memory.reading.selected or memory.reading.is_from_data:
        return memory
    return replace(memory, seen_keys=stale.seen_keys or stale.reading.keys)


def _read_by_template(page: HtmlPage, host: HostProfile) -> Reading | None:
    """A new article as its host's confirmed template has it, unless that leaves any doubt."""
    proposal = Proposal(page, host)
    if not proposal.is_trusted:
        return None
    reading = read_page(page, Kind.ARTICLE, proposal.locate(), host.is_common)
    return None if reading.document.doubt else reading


def _read_as(page: HtmlPage, kind: Kind, location: Location | None, host: HostProfile) -> Reading:
    if page.applied.selected or kind is Kind.LISTING:
        location = Location()
    return read_page(page, kind, location or locate(page, host.is_common), host.is_common)


def _steady_kind(page: HtmlPage, old: Reading | None) -> Kind:
    """A page near the line between article and listing keeps its kind while it is the same page."""
    kind = kind_of(page)
    if not old or not old.keys or old.document.kind is kind:
        return kind
    if old.document.words < _LEAST_STEADY_WORDS:
        return kind
    is_same_headline = page.headline.box and page.headline.text == old.headline
    if old.document.kind is Kind.ARTICLE and is_same_headline:
        return Kind.ARTICLE
    visible = set(page.keys)
    kept = sum(len(line.text) for line in old.lines if old.keys[line.position] in visible)
    return old.document.kind if 2 * kept > len(old.document.text) else kind
