"""Compare a body that is not HTML with its last reading."""

from dataclasses import replace

from recrawl.detect import reader, reasons
from recrawl.detect.judge import judge
from recrawl.detect.memory import Judged, Memory
from recrawl.detect.profile import HostProfile
from recrawl.detect.restless import settled
from recrawl.extraction.formats import Content
from recrawl.extraction.reading import UNORDERED, Reading
from recrawl.model.document import Finding, Kind, Rules, Verdict

_LONGEST_ERROR = 50  # words in a body of another type


def examine_content(content: Content, url: str, memory: Memory | None, rules: Rules) -> Judged:
    """What the content turned out to be."""
    if content.is_broken:
        return Finding(Verdict.DROPOUT, content.note), memory
    if memory and reader.content_hash(content) == memory.visible_hash:
        calm = replace(memory, streaks={}) if memory.streaks else memory
        return Finding(Verdict.SAME_TEXT, content.note or reasons.SAME_TEXT), calm
    seen = reader.remember_content(content, url, rules)
    new = seen.reading
    if not memory:
        return Finding(Verdict.FIRST, content.note or "first version", document=new.document), seen
    old = memory.reading
    if old.selected and not new.selected and content.kind is Kind.FEED:
        return Finding(Verdict.NOISE, reasons.NO_NEW_ITEM), memory  # the chosen ones scrolled off
    if _is_absent(old, new):
        return Finding(Verdict.DROPOUT, "the content is absent"), memory
    memory, streaks = settled(memory, new)
    seen = replace(seen, streaks=streaks)
    finding, after = judge(memory, seen, rules, HostProfile(), _why_the_same(old, memory.reading))
    if content.note and finding.changed:
        finding = replace(finding, reason=content.note)
    return finding, after


def _is_absent(old: Reading, new: Reading) -> bool:
    """Whether a short error, or nothing, stands in place of the content or of the selected part."""
    before, after = old.document, new.document
    is_error = before.kind is not after.kind and after.words < min(_LONGEST_ERROR, before.words / 2)
    is_empty = bool(before.words) and not new.lines and after.kind not in UNORDERED
    return is_error or is_empty or (old.selected and not new.selected)


def _why_the_same(old: Reading, settled_old: Reading) -> str:
    """The reason to give if nothing else differs, from what settling did to the old lines."""
    before, after = ([line.text for line in each.lines] for each in (old, settled_old))
    if before == after:
        return reasons.TYPOGRAPHY
    return reasons.ROW_ORDER if sorted(before) == sorted(after) else reasons.RESTLESS
