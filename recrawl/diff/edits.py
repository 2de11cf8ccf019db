"""Sum up how two documents differ, as the `Edit` that the history keeps."""

from collections.abc import Iterable, Sequence

from recrawl.diff.marking import Excerpt, changes_a_figure, marked, places, sentences
from recrawl.diff.passages import Passage, changed_passages
from recrawl.diff.significance.scale import Weight
from recrawl.diff.significance.weighing import weigh, weigh_file, weigh_listing
from recrawl.extraction.fingerprint import distance
from recrawl.extraction.reading import UNORDERED
from recrawl.extraction.stamps import is_notice
from recrawl.model.document import Document, Edit, EditPlace, Kind
from recrawl.parse.words import WORD, tokens

GAP = " … "  # stands between the separate places of one edit


def changed_fields(old: Document, new: Document) -> list[Passage]:
    """The fields whose value changed. One that has gone is a broken rule, not an edit."""
    before = dict(old.fields)
    pairs = (Passage(before.get(name, ""), value) for name, value in new.fields)
    return [pair for pair in pairs if tokens(pair.old) != tokens(pair.new)]


def describe_passages(old: Document, new: Document, texts: Iterable[tuple[str, str]]) -> Edit:
    """The edit made of the two headlines and these old and new texts, whatever else differs."""
    is_retitled = tokens(old.title) != tokens(new.title)
    headline = [[Passage(old.title, new.title)]] if is_retitled else []
    body = [changed_passages(*pair) for pair in texts]
    paragraphs = [list(map(marked, run)) for run in headline + body]
    runs = [[each for paragraph in run for each in sentences(paragraph)] for run in paragraphs]
    changed = [sentence for run in runs for sentence in run]
    found = [
        EditPlace("headline" if number < len(headline) else "body", *place)
        for number, run in enumerate(runs)
        for sentence in run
        for place in places(sentence)
    ]
    notice_added = sum(is_notice(b) - is_notice(a) for run in body for a, b in run) > 0
    weight = _weigh([each for run in paragraphs for each in run], new, notice_added)
    return Edit(
        old_title=old.title,
        new_title=new.title,
        removed_text=GAP.join(place.removed for place in found if place.removed),
        added_text=GAP.join(place.added for place in found if place.added),
        words_changed=sum(map(_words_changed, runs)),
        simhash_distance=distance(old.simhash, new.simhash),
        headline_changed=is_retitled,
        number_changed=any(map(changes_a_figure, changed)),
        notice_added=notice_added,
        significance=weight.significance,
        tags=weight.tags,
        places=() if new.kind in UNORDERED else tuple(found),
    )


def _weigh(paragraphs: Sequence[Excerpt], new: Document, notice_added: bool) -> Weight:
    if new.kind == Kind.BINARY:
        return weigh_file()
    if new.kind in UNORDERED:
        return weigh_listing(paragraphs, new.language)
    return weigh(paragraphs, new.language, new.text, notice_added=notice_added)


def _words_changed(run: Sequence[Excerpt]) -> int:
    """A replacement counts as its longer side, also where whole paragraphs replace others."""
    in_place = went = came = 0
    for sentence in run:
        for place in places(sentence):
            removed, added = (len(WORD.findall(text)) or bool(text) for text in place[:2])
            if len(sentence) > 1:
                in_place += max(removed, added)
            else:
                went, came = went + removed, came + added
    return in_place + max(went, came)
