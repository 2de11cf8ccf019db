"""What one 200 response turned out to be, by the cheapest check that can decide."""

from dataclasses import replace

from recrawl.detect import reasons
from recrawl.detect.absence import find_absence
from recrawl.detect.differences import (
    headline_changed,
    is_set_apart,
    item_differences,
    recent_items,
    text_differences,
)
from recrawl.detect.duplicates import surviving_share
from recrawl.detect.memory import Memory
from recrawl.detect.profile import HostProfile, sightings_of
from recrawl.detect.shortcut import carried_anchors, dismiss, reason_for
from recrawl.diff.edits import changed_fields, describe_passages
from recrawl.extraction.content import extractor_name, kind_of, read_content, read_page, retitled
from recrawl.extraction.fingerprint import full_hash
from recrawl.extraction.formats import Content, read_other
from recrawl.extraction.headline import title_ends, without_end
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import UNORDERED, Reading
from recrawl.extraction.stamps import is_live_value
from recrawl.model.document import Baseline, Document, Finding, Kind, Rules, Verdict
from recrawl.parse.charset import decode

_SAME_TEXT = "the visible text is the same"
_LEAST_REPLACED_WORDS = 20


def examine(
    body: bytes,
    *,
    url: str,
    content_type: str = "",
    previous: Baseline | None = None,
    rules: Rules = Rules(),  # noqa: B008
    host: HostProfile | None = None,
) -> Finding:
    """Classify a body and compare it with the stored version.

    Raises RecrawlError if the body nests beyond a limit, and UsageError for a faulty rule.
    """
    host = host or HostProfile()
    memory, kept = _recall(previous, url, rules, host) if previous else (None, b"")
    source = _open(body, url, content_type, rules)
    if isinstance(source, Content):
        return _examine_content(source, url, memory, kept, rules)
    finding = _examine_page(source, memory, kept, host)
    return replace(finding, broken_rules=source.applied.broken)


def reread(stored: Baseline, *, url: str, rules: Rules, host: HostProfile) -> Finding:
    """The stored body under today's rules. It teaches nothing anew, and nothing is forgotten."""
    first = examine(stored.body, url=url, content_type=stored.content_type, rules=rules, host=host)
    _, memory = _recall(stored, url, rules, host)
    return replace(first, verdict=Verdict.SAME_TEXT, memory=memory, sightings=b"")


def _examine_page(page: HtmlPage, memory: Memory | None, kept: bytes, host: HostProfile) -> Finding:
    if memory:
        if page.visible_hash == memory.visible_hash:
            calm = replace(memory, streaks={}).to_bytes() if memory.streaks else kept
            return Finding(Verdict.SAME_TEXT, _SAME_TEXT, calm)
        if dismissed := dismiss(page, memory):
            reason, reading = dismissed
            seen = _remember(page, reading).to_bytes()
            if reading.keys == memory.reading.keys:
                return Finding(Verdict.SAME_TEXT, _SAME_TEXT, seen)
            has_new_links = _leads_elsewhere(page, _fresh_positions(page, memory))
            return Finding(Verdict.NOISE, reason, seen, has_new_links=has_new_links)
    old = memory.reading if memory else None
    new = _read(page, host, old)
    absence = find_absence(page, new, old)
    if absence and memory and absence[0] is Verdict.PAYWALL:
        return _paywall(memory, new, absence[1], page.rules, host)
    if absence:
        return Finding(*absence, kept)
    if not memory:
        repeatable = (
            line.text
            for line in new.lines
            if is_set_apart(line) and new.document.kind is Kind.ARTICLE
        )
        sightings = sightings_of([*title_ends(page.head.title), *repeatable])
        first = _remember(page, new).to_bytes()
        return Finding(Verdict.FIRST, "first version", first, new.document, sightings=sightings)
    fresh = _fresh_positions(page, memory)
    reason = reason_for([page.blocks[index] for index in fresh])
    finding = _judge(memory, _remember(page, new), page.rules, host, reason)
    return replace(finding, has_new_links=_leads_elsewhere(page, fresh))


def _fresh_positions(page: HtmlPage, memory: Memory) -> list[int]:
    known = set(memory.reading.keys)
    return [index for index, key in enumerate(page.keys) if key not in known]


def _leads_elsewhere(page: HtmlPage, positions: list[int]) -> bool:
    """A counter that ticks still leads where it did."""
    return any(
        (block.href or index in page.cards or block.box.bare_link) and not is_live_value(block.text)
        for index, block in ((index, page.blocks[index]) for index in positions)
    )


def _examine_content(
    content: Content, url: str, memory: Memory | None, kept: bytes, rules: Rules
) -> Finding:
    if content.is_broken:
        return Finding(Verdict.DROPOUT, content.note, kept)
    if memory and _content_hash(content) == memory.visible_hash:
        return Finding(Verdict.SAME_TEXT, content.note or _SAME_TEXT, kept)
    seen = Memory(read_content(content, url, rules), _content_hash(content))
    document = seen.reading.document
    if not memory:
        return Finding(Verdict.FIRST, content.note or "first version", seen.to_bytes(), document)
    old = memory.reading.document
    is_error = old.kind is not document.kind and document.words < min(50, old.words / 2)
    if is_error or (old.words and not content.lines and content.kind not in UNORDERED):
        return Finding(Verdict.DROPOUT, "the content is absent", kept)
    finding = _judge(memory, seen, rules, HostProfile(), reasons.TYPOGRAPHY)
    return replace(finding, reason=content.note) if content.note and finding.changed else finding


def _judge(memory: Memory, seen: Memory, rules: Rules, host: HostProfile, reason: str) -> Finding:
    """Compare two readings of the real page. `reason` serves if their content is the same."""
    old, new = memory.reading, seen.reading
    stored, document = old.document, new.document
    is_listing = document.kind in UNORDERED
    if is_listing:
        found = item_differences(memory, new, rules)
    else:
        found = text_differences(memory, new, rules, host)
    passages = found.passages + changed_fields(stored, document)
    is_retitled = headline_changed(old, new, rules, host)
    seen = replace(seen, recent_items=recent_items(memory, new), streaks=found.streaks)
    if not passages and not is_retitled:
        seen = replace(seen, reading=replace(new, document=stored))
        return Finding(Verdict.NOISE, found.reason or reason, seen.to_bytes())
    before = stored if is_retitled else replace(stored, title=document.title)
    edit = describe_passages(before, document, passages)
    if edit.simhash_distance < rules.min_simhash_distance:
        # The old reading stays, so that small edits add up.
        waiting = replace(memory, visible_hash=seen.visible_hash, is_paywalled=False)
        return Finding(Verdict.NOISE, reasons.SMALL, waiting.to_bytes())
    if is_listing:
        verdict, why = Verdict.LISTING, "a new or rewritten item"
    else:
        verdict, why = Verdict.EDIT, "the text changed" if passages else "the headline changed"
    replaced = _is_replaced(stored, document, edit.words_changed)
    return Finding(verdict, why, seen.to_bytes(), document, edit, replaced)


def _is_replaced(old: Document, new: Document, words_changed: int) -> bool:
    if old.words < _LEAST_REPLACED_WORDS or 4 * words_changed < old.words:
        return False
    return surviving_share(old.text, new.text) < 0.1


def _paywall(memory: Memory, new: Reading, reason: str, rules: Rules, host: HostProfile) -> Finding:
    """Keep the full text, and go on tracking the headline."""
    reading, edit = memory.reading, None
    if new.headline and headline_changed(reading, new, rules, host):
        document = retitled(reading.document, new.document.title)
        edit = describe_passages(reading.document, document, [])
        reading = replace(reading, document=document, headline=new.headline)
    walled = replace(memory, reading=reading, visible_hash="", is_paywalled=True)
    return Finding(Verdict.PAYWALL, reason, walled.to_bytes(), reading.document, edit)


def _recall(previous: Baseline, url: str, rules: Rules, host: HostProfile) -> tuple[Memory, bytes]:
    """The memory and its bytes, made anew from the stored body unless today's extractor made it."""
    stale = Memory.from_bytes(previous.memory or b"")
    if stale and _is_current(stale.reading.document, rules):
        return stale, previous.memory or b""
    source = _open(previous.body, url, previous.content_type, rules)
    if isinstance(source, Content):
        memory = Memory(read_content(source, url, rules), _content_hash(source))
    else:
        memory = _remember(source, _read(source, host, None))
    if stale:
        memory = replace(memory, recent_items=stale.recent_items, streaks=stale.streaks)
    if stale and stale.is_paywalled:  # the headline may have moved on since the stored body
        document = retitled(memory.reading.document, stale.reading.document.title)
        reading = replace(memory.reading, document=document, headline=stale.reading.headline)
        memory = replace(memory, reading=reading, visible_hash="", is_paywalled=True)
    return memory, memory.to_bytes()


def _is_current(document: Document, rules: Rules) -> bool:
    return document.extractor == extractor_name(rules, document.kind)


def _open(body: bytes, url: str, content_type: str, rules: Rules) -> Content | HtmlPage:
    return read_other(body, url, content_type) or HtmlPage(decode(body, content_type), url, rules)


def _read(page: HtmlPage, host: HostProfile, old: Reading | None) -> Reading:
    anchors = carried_anchors(page, old) if old else None
    reading = read_page(page, _steady_kind(page, old), anchors)
    if reading.headline_position < 0:
        for end in reversed(title_ends(reading.headline)):
            if host.is_common(end):
                title = without_end(reading.headline, end)
                return replace(reading, document=replace(reading.document, title=title))
    return reading


def _steady_kind(page: HtmlPage, old: Reading | None) -> Kind:
    """A page near the line between article and listing keeps its kind while it is the same page."""
    kind = kind_of(page)
    if not old or not old.keys or old.document.kind is kind or old.document.words < 60:
        return kind
    if (
        old.document.kind is Kind.ARTICLE
        and page.headline.box
        and page.headline.text == old.headline
    ):
        return Kind.ARTICLE
    visible = set(page.keys)
    kept = sum(len(line.text) for line in old.lines if old.keys[line.position] in visible)
    return old.document.kind if 2 * kept > len(old.document.text) else kind


def _remember(page: HtmlPage, reading: Reading) -> Memory:
    return Memory(reading, page.visible_hash, page.titles_hash)


def _content_hash(content: Content) -> str:
    return full_hash("\n".join((content.title, *content.lines)))
