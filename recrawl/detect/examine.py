"""What one 200 response turned out to be, by the cheapest check that can decide."""

from dataclasses import replace

from xxhash import xxh3_64_hexdigest

from recrawl.detect import reader, reasons
from recrawl.detect.details.finding import DetailFinder
from recrawl.detect.details.tracks import DetailMemory
from recrawl.detect.files import examine_content
from recrawl.detect.judge import judge, judge_paywalled
from recrawl.detect.memory import Judged, Memory
from recrawl.detect.presence import find_absence
from recrawl.detect.profile import HostProfile
from recrawl.detect.shortcut import Alignment, may_be_carried
from recrawl.detect.source import differ_only_unread
from recrawl.extraction.blocks import BODY_SIZE, Block
from recrawl.extraction.crosscheck import doubt_under
from recrawl.extraction.fingerprint import short_hash
from recrawl.extraction.formats import Content
from recrawl.extraction.page import HtmlPage
from recrawl.extraction.reading import Reading
from recrawl.extraction.stamps import is_live_value, is_stamp
from recrawl.model.document import Baseline, Finding, Rules, Verdict
from recrawl.parse.parsed import Parsed


def examine(
    body: bytes,
    *,
    url: str,
    content_type: str = "",
    previous: Baseline | None = None,
    rules: Rules = Rules(),  # noqa: B008
    host: HostProfile | None = None,
    directives: frozenset[str] = frozenset(),
    parsed: Parsed | None = None,
) -> Finding:
    """Classify a body and compare it with the stored version.

    `directives` are those of the response's X-Robots-Tag. `parsed` is the body, if the caller
    reads it too.
    Raises RecrawlError if the body nests beyond a limit, and UsageError for a faulty rule.
    """
    host = host or HostProfile()
    memory, kept = reader.recall(previous, url, rules, host) if previous else (None, b"")
    source = reader.open_body(parsed or Parsed(body, content_type), url, rules)
    if isinstance(source, Content):
        judged, broken = examine_content(source, url, memory, rules), source.unmatched
    else:
        judged, broken = _examine_page(source, memory, host), source.applied.broken
    details = DetailFinder(url, rules, host, directives)
    finding, after = details.added_to(judged, source, previous, memory)
    if after is not None and after is not memory:
        kept = replace(after, source_hash=_source_hash(body, content_type, directives)).to_bytes()
    return _with_doubt(replace(finding, memory=kept, broken_rules=broken), after, rules)


def examine_source(
    body: bytes,
    *,
    content_type: str = "",
    previous: Baseline,
    rules: Rules = Rules(),  # noqa: B008
    directives: frozenset[str] = frozenset(),
) -> Finding | None:
    """What `examine` would find, where the bytes alone show that the page reads as it did."""
    if rules.select or rules.drop or rules.fields:  # a selector may read any attribute
        return None
    if not previous.memory or not differ_only_unread(previous.body, body):
        return None
    memory = Memory.from_bytes(previous.memory)
    if not memory or memory.source_hash != _source_hash(previous.body, content_type, directives):
        return None  # a visit since the stored body's has taught something
    is_plain = reader.is_current(memory, rules) and _needs_no_scripts(memory.reading)
    if not (is_plain and _is_at_rest(memory)):
        return None
    finding = Finding(Verdict.SAME_TEXT, reasons.SAME_TEXT, previous.memory)
    return _with_doubt(finding, memory, rules)


def _source_hash(body: bytes, content_type: str, directives: frozenset[str]) -> int:
    return short_hash(f"{xxh3_64_hexdigest(body)} {content_type} {sorted(directives)}")


def _is_at_rest(memory: Memory) -> bool:
    """Whether another look at the same page would teach nothing."""
    details = memory.details or DetailMemory(())
    is_waiting = details.old_copies or not all(track.is_at_rest for track in details.tracks)
    return not (is_waiting or memory.streaks or memory.seen_keys or memory.is_paywalled)


def _needs_no_scripts(reading: Reading) -> bool:
    """Whether it is of HTML with so much text that no script holds its story, or redirects it."""
    return bool(reading.keys) and not reading.is_thin and len(reading.document.text) >= BODY_SIZE


def reread(stored: Baseline, *, url: str, rules: Rules, host: HostProfile) -> Finding:
    """The stored body under today's rules. It teaches nothing anew, and nothing is forgotten."""
    first = examine(stored.body, url=url, content_type=stored.content_type, rules=rules, host=host)
    _, memory = reader.recall(stored, url, rules, host)
    return replace(first, verdict=Verdict.SAME_TEXT, memory=memory, sightings=b"")


def _with_doubt(finding: Finding, memory: Memory | None, rules: Rules) -> Finding:
    """Give the finding the doubt about the text that it leaves stored."""
    document = finding.document or (memory.reading.document if memory else None)
    if not document or not (doubt := doubt_under(document, rules.ignore)):
        return finding
    doubted = finding.document and replace(finding.document, doubt=doubt)
    return replace(finding, document=doubted, doubt=doubt)


def _examine_page(page: HtmlPage, memory: Memory | None, host: HostProfile) -> Judged:
    if not memory:
        return _first_sight(page, host)
    if reader.page_hash(page, memory.reading) == memory.visible_hash:
        return _same_text(memory)
    alignment = Alignment(page, memory.reading)
    if may_be_carried(page, memory) and (carried := alignment.carried_reading(host)):
        seen = replace(reader.remember(page, carried), recent_items=memory.recent_items)
        if carried.keys == memory.reading.keys:  # only a title has changed
            return Finding(Verdict.SAME_TEXT, reasons.SAME_TEXT), seen
        fresh = _fresh_blocks(page, memory)
        return Finding(Verdict.NOISE, _reason(fresh), has_new_links=_leads_on(page, fresh)), seen
    page, new = reader.read(page, host, alignment)
    if absence := find_absence(page, new, memory.reading):
        verdict, why = absence
        if verdict is Verdict.PAYWALL:
            return judge_paywalled(memory, new, page.rules, host, why)
        return Finding(verdict, why), memory
    fresh = _fresh_blocks(page, memory)
    finding, after = judge(memory, reader.remember(page, new), page.rules, host, _reason(fresh))
    return replace(finding, has_new_links=_leads_on(page, fresh)), after


def _same_text(memory: Memory) -> Judged:
    is_calm = not (memory.streaks or memory.seen_keys)
    calm = memory if is_calm else replace(memory, streaks={}, seen_keys=())
    return Finding(Verdict.SAME_TEXT, reasons.SAME_TEXT), calm


def _first_sight(page: HtmlPage, host: HostProfile) -> Judged:
    page, new = reader.read(page, host)
    if absence := find_absence(page, new, None):
        return Finding(*absence), None
    sightings = reader.sightings(page, new, host)
    finding = Finding(Verdict.FIRST, "first version", document=new.document, sightings=sightings)
    return finding, reader.remember(page, new)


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
