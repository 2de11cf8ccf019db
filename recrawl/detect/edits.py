"""Describe how two texts differ, word by word."""

import re
from collections.abc import Iterable, Iterator, Sequence

from recrawl.detect.align import hunks
from recrawl.extraction.fingerprint import distance
from recrawl.extraction.reading import UNORDERED
from recrawl.extraction.stamps import is_notice
from recrawl.model.document import Document, Edit
from recrawl.parse.words import TOKEN, WORD, is_figure, plain, tokens

Passage = tuple[str, str]  # some lines of the old text, and those that took their place

GAP = " … "  # stands between the separate places of one edit


def describe_edit(old: Document, new: Document) -> Edit:
    before, after = old.text.splitlines(), new.text.splitlines()
    if new.kind in UNORDERED:
        kept = set(before) & set(after)
        passages = pair_items(*([x for x in lines if x not in kept] for lines in (before, after)))
    else:
        passages = changed_passages(before, after)
    return describe_passages(old, new, [*passages, *changed_fields(old, new)])


def changed_passages(old: Sequence[str], new: Sequence[str]) -> list[Passage]:
    return [("\n".join(old[hunk.removed]), "\n".join(new[hunk.added])) for hunk in hunks(old, new)]


def changed_fields(old: Document, new: Document) -> list[Passage]:
    """A field that has gone is a broken rule, not an edit."""
    before = dict(old.fields)
    pairs = ((before.get(name, ""), value) for name, value in new.fields)
    return [pair for pair in pairs if tokens(pair[0]) != tokens(pair[1])]


def pair_items(removed: Sequence[str], added: Sequence[str]) -> list[Passage]:
    """Match each rewritten item of a listing with its former self, and leave the rest whole."""
    if len(removed) * len(added) > 40_000:
        return [("\n".join(removed), ""), ("", "\n".join(added))]
    unmatched = {item: set(tokens(item)) for item in removed}
    passages = []
    for item in added:
        own = set(tokens(item))
        likeness = {old: len(own & words) / len(own | words) for old, words in unmatched.items()}
        former = max(likeness, key=likeness.__getitem__, default="")
        if former and likeness[former] >= 0.6:
            del unmatched[former]
            passages.append((former, item))
        else:
            passages.append(("", item))
    return passages + [(item, "") for item in unmatched]


def describe_passages(old: Document, new: Document, passages: Iterable[Passage]) -> Edit:
    """The edit made of the two headlines and these passages, whatever else differs."""
    passages = list(passages)
    places = [place for pair in [(old.title, new.title), *passages] for place in differences(*pair)]
    notices = [
        sum(is_notice(line) for passage in passages for line in passage[side].splitlines())
        for side in (0, 1)
    ]
    return Edit(
        old_title=old.title,
        new_title=new.title,
        removed_text=GAP.join(removed for removed, _ in places if removed),
        added_text=GAP.join(added for _, added in places if added),
        words_changed=sum(max(len(WORD.findall(text)) for text in place) or 1 for place in places),
        simhash_distance=distance(old.simhash, new.simhash),
        headline_changed=tokens(old.title) != tokens(new.title),
        number_changed=any(
            _is_number_change(*passage) for passage in [(old.title, new.title), *passages]
        ),
        notice_added=notices[1] > notices[0],
    )


def differences(old: str, new: str) -> Iterator[Passage]:
    """The words removed and added at each place where two texts differ."""
    a, b = list(TOKEN.finditer(plain(old))), list(TOKEN.finditer(plain(new)))
    for hunk in hunks([match[0] for match in a], [match[0] for match in b]):
        yield _quote(old, a[hunk.removed]), _quote(new, b[hunk.added])


def _quote(text: str, matches: list[re.Match[str]]) -> str:
    return text[matches[0].start() : matches[-1].end()] if matches else ""


def _is_number_change(old: str, new: str) -> bool:
    """A figure, its sign or its currency was altered. One that comes with new text was not."""
    before, after = (list(filter(is_figure, tokens(text.casefold()))) for text in (old, new))
    return any(before[hunk.removed] and after[hunk.added] for hunk in hunks(before, after))
