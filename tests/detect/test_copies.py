import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.detect.duplicates import SAME_STORY, index_keys, is_candidate, probe_keys, similarity
from tests.detect.pages import article, first, page, paragraphs, teaser


@given(st.integers(0, 2**64 - 1), st.sets(st.integers(0, 63), max_size=8))
def test_fingerprints_up_to_eight_bits_apart_always_meet(simhash, bits):
    other = simhash ^ sum(1 << bit for bit in bits)
    probes = set(probe_keys(simhash))
    assert probes & set(index_keys(other))
    assert is_candidate(simhash, other)
    assert min(probes) >= 0 and max(probes) < 2**63


def test_a_look_up_meets_few_unrelated_pages():
    rng = random.Random(1)
    probes = set(probe_keys(rng.getrandbits(64)))
    met = sum(not probes.isdisjoint(index_keys(rng.getrandbits(64))) for _ in range(100_000))
    assert met < 60


def test_a_trimmed_copy_under_another_headline_is_the_same_story():
    original, other = first(article()).document, first(article(key=1)).document
    copy = first(page(f"<h1>Boats are back</h1>{paragraphs(range(7))}")).document
    assert is_candidate(original.simhash, copy.simhash)
    assert similarity(original, other) < SAME_STORY <= similarity(original, copy)


def test_the_text_hash_looks_past_furniture_and_invisible_characters():
    copy = article(rail=teaser(1)).replace("harbour", "har\xadbour")
    assert first(copy).document.text_hash == first(article()).document.text_hash


@pytest.mark.parametrize(
    "markup",
    [
        "<h1>Photo</h1><img src=/{}.jpg>",
        "<h1>Download</h1><p>Get it <a href=/v{}.zip>here</a>.</p>",
        "<h1>Bulletin</h1><div>Issue {}</div><p>The bulletin is on sale at the harbour office.</p>",
        "<h1>Video</h1><iframe src=/embed/{}></iframe>",
    ],
)
def test_short_pages_that_differ_outside_their_text_are_not_copies(markup):
    one, other = (first(page(markup.format(n))).document for n in (1, 2))
    assert one.text_hash != other.text_hash


def test_pages_without_text_are_not_copies():
    one, other = (first(page("<h1>Map</h1>"), f"https://a.example/{n}").document for n in (1, 2))
    assert one.text_hash != other.text_hash
    assert similarity(one, other) == 0
