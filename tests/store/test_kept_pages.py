"""A run decodes each page once, and never sees one that has been undone."""

from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from recrawl.model.page import Page, Provenance
from recrawl.store.state import State, open_state

PAGES = [Page(n, f"https://a.example/{n}", "a.example", Provenance("seed", 0.0)) for n in (1, 2, 3)]


@pytest.fixture
def state():
    with closing(open_state(Path(":memory:"))) as database:
        state = State(database)
        with state.transaction():
            for page in PAGES:
                state.put(page)
        with state.keeping_pages():
            yield state


def test_a_page_is_decoded_once(state):
    with state.transaction():
        first, *_ = state.pages()
    with state.transaction():
        assert state.page(1) is first is state.pages()[0]


@pytest.mark.parametrize("room", [1, 100])
def test_a_transaction_that_is_undone_leaves_nothing(state, monkeypatch, room):
    monkeypatch.setattr("recrawl.store.state._MAX_KEPT", room)
    with state.transaction():
        state.put(committed := replace(PAGES[0], title="committed"))
    with suppress(KeyError), state.transaction():
        for page in PAGES:
            state.put(replace(page, title="undone"))
        assert {page.title for page in state.pages()} == {"undone"}
        state.page(4)
    assert state.pages() == [committed, *PAGES[1:]] == [state.page(n) for n in (1, 2, 3)]
