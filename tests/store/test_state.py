"""What is written within a transaction is held back, and none of that may show."""

from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.model.page import Condition, Page, Provenance, Queue, Status
from recrawl.store import queues
from recrawl.store.rows import page_from_json
from recrawl.store.seals import Damaged
from recrawl.store.state import State, open_state

SITES = ("a.example", "b.example")
puts = st.tuples(st.integers(1, 6), st.sampled_from(SITES), st.sampled_from(Status), st.booleans())
parts = st.tuples(st.lists(puts, max_size=4), st.booleans())
transactions = st.tuples(st.lists(parts, max_size=4), st.booleans())


class Undo(Exception):
    pass


@pytest.mark.slow
@pytest.mark.parametrize("held", [2, 4000])
@given(st.lists(transactions, max_size=4))
def test_pages_counts_and_outbox_agree_whatever_is_undone(held, story):
    with (
        closing(open_state(Path(":memory:"))) as database,
        mock.patch("recrawl.store.state._MAX_HELD", held),
    ):
        state, kept = State(database), {}
        for savepoints, is_undone in story:
            with suppress(Undo), state.transaction():
                pages = kept
                for changes, is_part_undone in savepoints:
                    with suppress(Undo), state.savepoint():
                        changed = put_all(state, pages, changes)
                        if is_part_undone:
                            raise Undo
                        pages = changed
                    assert {number: state.page(number) for number in pages} == pages
                if is_undone:
                    raise Undo
                kept = pages
        assert {page.page_id: page for page in state.all_pages()} == kept
        rows = database.execute("SELECT row FROM outbox WHERE name = 'pages' ORDER BY seq")
        assert {(page := page_from_json(row)).page_id: page for (row,) in rows} == kept
        counts = Counter((page.site, page.queue) for page in kept.values())
        for site in SITES:
            assert queues.live_count(state, site) == counts[site, Queue.REVISIT]
            assert sum(queues.pending_hosts(state, site).values()) == counts[site, Queue.NEW]


def put_all(state, pages, changes):
    pages = dict(pages)
    for number, site, status, asks in changes:
        page = Page(number, f"https://{site}/{number}", site, Provenance("seed", 0.0))
        state.put(page := replace(page, condition=Condition(status)))
        pages[number] = page
        if asks:
            assert page in state.pages("site = ?", site)
    return pages


def test_a_memo_that_cannot_be_read_back_is_forgotten_unless_it_may_be_damaged(tmp_path):
    with closing(open_state(tmp_path / "state.sqlite")) as database:
        state = State(database)
        state.remember("delay", "", float("nan"))
        assert state.recall(float, "delay") is None
        database.execute("UPDATE memos SET seal = NULL")  # as in format 1
        with pytest.raises(Damaged):
            state.recall(float, "delay")
