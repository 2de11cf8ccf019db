"""Turn two readings of the real page into a finding."""

from dataclasses import replace

from recrawl.detect import reasons
from recrawl.detect.differences import Differences, find_differences
from recrawl.detect.duplicates import surviving_share
from recrawl.detect.entries import Turnover
from recrawl.detect.headlines import headline_changed
from recrawl.detect.items import changed_items, recent_items
from recrawl.detect.memory import Judged, Memory
from recrawl.detect.profile import HostProfile
from recrawl.detect.template import Versions
from recrawl.diff.edits import changed_fields, describe_passages
from recrawl.extraction.content import extended, retitled
from recrawl.extraction.reading import UNORDERED, Reading
from recrawl.model.document import Document, Finding, Kind, Rules, Verdict

_LEAST_REPLACED_WORDS = 20
_LEAST_REPLACED_SHARE = 0.25  # of the old words, before it is worth measuring what is left
_MOST_LEFT = 0.1


def judge(memory: Memory, seen: Memory, rules: Rules, host: HostProfile, reason: str) -> Judged:
    """Compare the visit `seen` with `memory`. `reason` serves if their content is the same."""
    old, new = memory.reading, seen.reading
    versions, stored = Versions(old, new, host), old.document
    found = find_differences(memory, versions, rules)
    if new.document.kind is Kind.FEED:
        turnover = Turnover(memory, new, rules)
        (items, no_items), recent = turnover.changes(), turnover.recent_items()
    else:
        (items, no_items), recent = changed_items(memory, new, rules), recent_items(memory, new)
    in_text = [*(each.passage for each in found.real), *changed_fields(stored, new.document)]
    is_retitled = headline_changed(versions, rules) and not _was_seen(memory, new)
    seen = replace(seen, recent_items=recent, streaks=seen.streaks | found.streaks)
    if not (in_text or items or is_retitled):
        kept = replace(new, document=replace(stored, doubt=new.document.doubt))
        why = found.reason or no_items or (reasons.REDESIGN if versions.is_redesign else reason)
        noise = Finding(Verdict.NOISE, why, is_redesign=versions.is_redesign)
        return noise, replace(seen, reading=kept)
    document = _with_reworded_asides(stored, new, found)
    before = stored if is_retitled else replace(stored, title=document.title)
    edit = describe_passages(before, document, [*in_text, *items])
    if edit.simhash_distance < rules.min_simhash_distance:
        # The old reading stays, so that small edits add up.
        waiting = replace(memory, visible_hash=seen.visible_hash, is_paywalled=False)
        return Finding(Verdict.NOISE, reasons.SMALL), waiting
    is_listing = document.kind in UNORDERED or not (in_text or is_retitled)
    if not is_listing and new.revised and new.revised != old.revised:
        edit = replace(edit, notice_added=True)
    is_text_only = len(in_text) == len(found.real) and not (items or is_retitled or is_listing)
    changes = [(each.removed, each.added) for each in found.real if each.is_extracted]
    finding = Finding(
        verdict=Verdict.LISTING if is_listing else Verdict.EDIT,
        reason=_reason(is_listing, bool(in_text or items)),
        document=document,
        edit=edit,
        replaced=_is_replaced(stored, document, edit.words_changed),
        is_redesign=versions.is_redesign,
        template_key=versions.template_key(changes) if is_text_only else "",
    )
    return finding, replace(seen, reading=replace(new, document=document))


def judge_paywalled(
    memory: Memory, new: Reading, rules: Rules, host: HostProfile, reason: str
) -> Judged:
    """Keep the full text, and go on tracking the headline."""
    reading, edit = memory.reading, None
    if new.headline and headline_changed(Versions(reading, new, host), rules):
        document = retitled(reading.document, new.document.title)
        edit = describe_passages(reading.document, document, [])
        reading = replace(reading, document=document, headline=new.headline)
    walled = replace(memory, reading=reading, visible_hash="", is_paywalled=True)
    return Finding(Verdict.PAYWALL, reason, document=reading.document, edit=edit), walled


def _was_seen(memory: Memory, new: Reading) -> bool:
    """Whether the last visit, which another extractor read, had the new headline for the old."""
    old, seen = memory.reading, memory.seen_keys
    if not seen or min(old.headline_position, new.headline_position) < 0:
        return False
    return new.keys[new.headline_position] in seen and old.keys[old.headline_position] not in seen


def _with_reworded_asides(stored: Document, new: Reading, found: Differences) -> Document:
    """A line beside the content stays in the text from the time that it is first reworded."""
    wanted = {*stored.text.splitlines(), *(x.text for each in found.real for x in each.added)}
    wanted.difference_update(line.text for line in new.lines)
    return extended(new, [line for line in new.asides if line.text in wanted])


def _reason(is_listing: bool, has_passages: bool) -> str:
    if is_listing:
        return "a new or rewritten item"
    return "the text changed" if has_passages else "the headline changed"


def _is_replaced(old: Document, new: Document, words_changed: int) -> bool:
    if old.words < _LEAST_REPLACED_WORDS or words_changed < _LEAST_REPLACED_SHARE * old.words:
        return False
    return bool(new.words) and surviving_share(old.text, new.text) < _MOST_LEFT
