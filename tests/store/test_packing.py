import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.errors import StoreError
from recrawl.store.packing import pack, unpack


@given(st.lists(st.binary(max_size=400), min_size=1, max_size=5), st.binary(max_size=3000))
def test_every_version_comes_back_in_at_most_two_decodes(edits, common):
    key = None
    for body in (common + edit for edit in edits):
        packed = pack(body, key)
        assert unpack(packed, key) == body
        key = key if packed.base_hash else packed
        assert key.base_hash is None


@pytest.mark.parametrize("size", [20_000, 6_000_000])
def test_a_small_edit_costs_little_whatever_the_size_of_the_page(size):
    body = random.Random(1).randbytes(size // 2).hex().encode()
    key = pack(body)
    delta = pack(body[:50] + b"edit" + body[50:], key)
    assert delta.base_hash == key.body_hash
    assert len(delta.data) < len(key.data) / 50


def test_damage_is_noticed():
    key = pack(random.Random(1).randbytes(2000))
    delta = pack(unpack(key) + b"!", key)
    with pytest.raises(StoreError, match="does not match its hash"):
        unpack(replace(key, data=key.data[:99] + b"x" + key.data[100:]))
    with pytest.raises(StoreError, match="is damaged"):
        unpack(replace(key, data=b"junk"))
    with pytest.raises(StoreError, match="lacks the body"):
        unpack(delta)
