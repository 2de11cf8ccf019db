"""The new and edited entries of a feed, found in two of its stored texts."""

from collections import Counter
from collections.abc import Iterator

from recrawl.diff.passages import REWORDED, Passage, pair_items
from recrawl.extraction.formats.feeds import words_and_address
from recrawl.parse.words import tokens


def changed_entries(old: str, new: str, reported: set[str]) -> Iterator[Passage]:
    """Those entries whose new words are among the `reported` ones, which the crawler counted.

    The texts hold no ids. An entry is shown as an edit of another if the words that it lost were
    reported too: otherwise the other has only scrolled off.
    """
    before, after = Counter(old.splitlines()), Counter(new.splitlines())
    gone, come = list((before - after).elements()), list((after - before).elements())
    for passage in pair_items(gone, come, REWORDED):
        was, now = (set(tokens(words_and_address(line)[0])) for line in passage)
        is_all_new = bool(passage.new) and set(tokens(passage.new)) <= reported
        is_edit = was - now <= reported and page_of(passage.old) == page_of(passage.new)
        if is_all_new and not is_edit:
            yield Passage("", passage.new)
        elif is_all_new or (passage.new and (was ^ now) & reported):
            yield passage


def page_of(line: str) -> str:
    """The address of an entry's own page; empty if it has none, and only the feed shows it."""
    return words_and_address(line)[1]
