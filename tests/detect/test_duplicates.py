import random
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from recrawl.detect.duplicates import FLIPS, Stories, index_keys, similarity, surviving_share
from recrawl.model.document import Document, Kind
from recrawl.store import simhashes
from recrawl.store.state import State, open_state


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


def test_the_index_proposes_every_fingerprint_within_eight_bits_and_few_others():
    rng = random.Random(1)
    wanted = rng.getrandbits(64)
    near = {n: wanted ^ sum(1 << b for b in rng.sample(range(64), n % 9)) for n in range(200)}
    others = {n: rng.getrandbits(64) for n in range(200, 1000)}
    with closing(open_state(Path(":memory:"))) as database:
        for page_id, simhash in (near | others).items():
            simhashes.index(State(database), page_id, simhash, index_keys)
        found = simhashes.near(State(database), index_keys(wanted), FLIPS)
    assert near.items() <= found.items() and len(found) < len(near) + 5
