import random
from functools import partial

import pytest

from recrawl.detect.duplicates import Stories, similarity, surviving_share
from recrawl.model.document import Document, Kind


def document(words):
    text = " ".join(words)
    return Document(Kind.ARTICLE, "", text, f"hash of {text}", 0, len(words), "")


def runs(words):
    return set(zip(*(words[n:] for n in range(5)), strict=False)) or {tuple(words)}


@pytest.mark.parametrize("room", [0, 10**6])
def test_similarity_is_the_share_of_runs_whatever_is_remembered(monkeypatch, room):
    monkeypatch.setattr("recrawl.detect.duplicates._RUNS_KEPT", room)
    rng, stories = random.Random(1), Stories()
    texts = [rng.choices("abc", k=rng.randint(1, 90)) for _ in range(25)]
    for ours, theirs in (rng.choices(texts, k=2) for _ in range(300)):
        shared, a, b = len(runs(ours) & runs(theirs)), document(ours), document(theirs)
        expected = shared / max(len(runs(ours)), len(runs(theirs)))
        assert stories.similarity(a, b.text_hash, partial(document, theirs)) == expected
        assert similarity(a, b) == expected
        assert surviving_share(a.text, b.text) == shared / len(runs(ours))


def test_a_story_is_read_once_however_many_copies_come():
    stories, original, loads = Stories(), document("abcdefghij"), []

    def load():
        loads.append(original)
        return original

    copies = map(document, ("abcdefghij", "abcdefghi", "abcdefgh"))
    shares = [stories.similarity(copy, original.text_hash, load) for copy in copies]
    assert (shares, loads) == ([1, 5 / 6, 4 / 6], [original])


def test_a_page_without_a_stored_text_is_like_no_other():
    assert Stories().similarity(document("abcdef"), "lost", lambda: None) == 0
