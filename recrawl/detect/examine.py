"""What one 200 response turned out to be, by the cheapest check that can decide."""

from dataclasses import replace

from recrawl.detect import reader, reasons
from recrawl.detect.details.finding import DetailFinder
from recrawl.detect.files import examine_content
from recrawl.detect.judge import judge, judge_paywalled
from recrawl.detect.memory import Memory, remembered_document
from recrawl.detect.presence import find_absence
from recrawl.detect.profile import HostProfile
from recrawl.detect.shortcut import Alignment, may_be_carried
from recrawl.extraction.blocks import Block
from recrawl.extraction.crosscheck import doubt_under
from recrawl.extraction.formats import Content
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.stamps import is_live_value, is_stamp
from recrawl.model.document import Baseline, Finding, Rules, Verdict


def examine(
    body: bytes,
    *,
    url: str,
    content_type: str = "",
    previous: Baseline | None = None,
    rules: Rules = Rules(),  # noqa: B008
    host: HostProfile | None = None,
    directives: frozenset[str] = frozenset(),
) -> Finding:
    """Classify a body and compare it with the stored version.

    `directives` are those of the response's X-Robots-Tag.
    Raises RecrawlError if the body nests beyond a limit, and UsageError for a faulty rule.
    """
    host = host or HostProfile()
    memory, kept = reader.recall(previous, url, rules, host) if previous else (None, b"")
    source = reader.open_body(body, url, content_type, rules)
    if isinstance(source, Content):
        finding = examine_content(source, url, memory, kept, rules)
        finding = replace(finding, broken_rules=source.unmatched)
    else:
        finding = _examine_page(source, memory, kept, host)
        finding = replace(finding, broken_rules=source.applied.broken)
    finding = DetailFinder(url, rules, host, directives).added_to(finding, source, previous, memory)
    return _with_doubt(finding, memory if finding.memory is kept else None, rules)


def reread(stored: Baseline, *, url: str, rules: Rules, host: HostProfile) -> Finding:
    """The stored body under today's rules. It teaches nothing anew, and nothing is forgotten."""
    first = examine(stored.body, url=url, content_type=stored.content_type, rules=rules, host=host)
    _, memory = reader.recall(stored, url, rules, host)
    return replace(first, verdict=Verdict.SAME_TEXT, memory=memory, sightings=b"")


def _with_doubt(finding: Finding, unchanged: Memory | None, rules: Rules) -> Finding:
    """Give the finding the doubt about the text that it leaves stored."""
    document = finding.document or (
        unchanged.reading.document if unchanged else remembered_document(finding.memory)
    )
    if not document or not (doubt := doubt_under(document, rules.ignore)):
        return finding
    doubted = finding.document and replace(finding.document, doubt=doubt)
    return replace(finding, document=doubted, doubt=doubt)


def _examine_page(page: HtmlPage, memory: Memory | None, kept: bytes, host: HostProfile) -> Finding:
    if not memory:
        return _first_sight(page, host)
    if reader.page_hash(page, memory.reading) == memory.visible_hash:
        calm = replace(memory, streaks={}, seen_keys=())
        return Finding(
            Verdict.SAME_TEXT, reasons.SAME_TEXT, kept if calm == memory else calm.to_bytes()
        )
    alignment = Alignment(page, memory.reading)
    if may_be_carried(page, memory) and (carried := alignment.carried_reading(host)):
        seen = replace(reader.remember(page, carried), recent_items=memory.recent_items).to_bytes()
        if carried.keys == memory.reading.keys:
            return Finding(Verdict.SAME_TEXT, reasons.SAME_TEXT, seen)
        fresh = _fresh_blocks(page, memory)
        return Finding(Verdict.NOISE, _reason(fresh), seen, has_new_links=_leads_on(page, fresh))
    page, new = reader.read(page, host, alignment)
    if absence := find_absence(page, new, memory.reading):
        verdict, why = absence
        if verdict is Verdict.PAYWALL:
            return judge_paywalled(memory, new, page.rules, host, why)
        return Finding(verdict, why, kept)
    fresh = _fresh_blocks(page, memory)
    finding = judge(memory, reader.remember(page, new), page.rules, host, _reason(fresh))
    return replace(finding, has_new_links=_leads_on(page, fresh))


def _first_sight(page: HtmlPage, host: HostProfile) -> Finding:
    page, new = reader.read(page, host)
    if absence := find_absence(page, new, None):
        return Finding(*absence, b"")
    memory, sightings = reader.remember(page, new).to_bytes(), reader.sightings(page, new)
    return Finding(Verdict.FIRST, "first version", memory, new.document, sightings=sightings)


def _fresh_blocks(page: HtmlPage, memory: Memory) -> list[Block]:
    known = set(memory.reading.keys)
    return [block for block, key in zip(page.blocks, page.keys, strict=True) if key not in known]


def _reason(fresh: list[Block]) -> str:
    """Why these new blocks, none of which is content, are no change."""
    is_clock = fresh and all(is_live_value(block.text) or is_stamp(block.text) for block in fresh)
    return reasons.CLOCK if is_clock else reasons.OUTSIDE


def _leads_on(page: HtmlPage, fresh: list[Block]) -> bool:
    """Whether any new block links to another page. A counter that ticks leads where it did."""
    return any(
        (block.href or block.index in page.cards or block.box.bare_link)
        and not is_live_value(block.text)
        for block in fresh
    )
