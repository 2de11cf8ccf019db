"""The weights and places of changes in the history: as a crawl stores them, and from format 1."""

import tarfile

import duckdb
import pytest

from recrawl.store import reweighing
from recrawl.store.folder import open_folder
from recrawl.store.reader import query
from tests.store.test_released_formats import SAMPLES
from tests.support.web import Reply

WEIGHTS = "SELECT seq, kind, significance, tags FROM changes ORDER BY seq"
PLACES = "SELECT seq, place, part, removed, added, sentence FROM edits ORDER BY seq, place"
REST = "".join(
    f"<p>Talks about wall {n} ran for most of the week, and ended late.</p>" for n in "ABCD"
)


def story(title, *lines):
    text = "".join(f"<p>{line}</p>" for line in lines)
    return f"<title>{title}</title><article><h1>{title}</h1>{text}{REST}</article>"


@pytest.fixture
def edited(crawler, site):
    knew, later = "The firm did {}know of the fault.".format, "A diver went down on the next tide."
    for body in (
        story("Wall gives way", knew("not ")),
        story("Wall gives way", knew("")),
        story("Quay gives way", knew(""), later),
        *[story("Quay gives way", knew("not "), later)] * 13,
        story("Wall gives way", knew("not "), later),
    ):
        site.routes["/"] = Reply(body)
        crawler.run(visit_all=True)
    return crawler


def test_an_edit_that_takes_back_another_is_a_revert_whatever_came_between(edited):
    rows = query(edited.data, WEIGHTS).rows
    assert ["revert" in tags for *_, tags in rows] == [False, False, True, True]
    assert rows[2][2:] == (rows[0][2], ["negation", "revert"])


def refilled(data, *statements):
    with duckdb.connect(data / "history.duckdb") as connection:
        connection.execute("UPDATE log.changes SET significance = NULL, tags = NULL, places = NULL")
        for statement in statements:
            connection.execute(statement)
        reweighing.weigh_old_changes(connection)
    return query(data, WEIGHTS).rows, query(data, PLACES).rows


@pytest.mark.slow
def test_old_changes_get_what_a_crawl_would_have_given_them(edited, monkeypatch):
    weights, places = query(edited.data, WEIGHTS).rows, query(edited.data, PLACES).rows
    monkeypatch.setattr(reweighing, "_BATCH_WORDS", 1)
    assert refilled(edited.data) == (weights, places)
    # Once the versions are pruned, the words that differed are left.
    _, pruned = refilled(edited.data, "DELETE FROM log.versions")
    assert [row[:5] for row in pruned] == [row[:5] for row in places]


@pytest.mark.slow
def test_every_change_of_a_released_folder_has_a_weight(crawler):
    with tarfile.open(SAMPLES / "format_1.tar.xz") as archive:
        archive.extractall(crawler.folder, filter="data")
    weights, places = query(crawler.data, WEIGHTS).rows, query(crawler.data, PLACES).rows
    assert all(0 < significance < 1 and tags for *_, significance, tags in weights)
    assert {row[0] for row in places} == {row[0] for row in weights if row[1] == "edit"} != set()
    with open_folder(crawler.data) as folder:
        folder.flush()
    assert (query(crawler.data, WEIGHTS).rows, query(crawler.data, PLACES).rows) == (
        weights,
        places,
    )


def test_a_detail_is_weighed_and_is_a_place_alone_or_after_the_words(crawler, site):
    for author, cost in [("Ann Roe", 12)] * 2 + [("Li Wu", 12)] * 3 + [("Sam Oke", 21)] * 3:
        head = f'<meta name="author" content="{author}">'
        site.routes["/"] = Reply(head + story("Wall gives way", f"It cost {cost} pounds."))
        crawler.again()
    assert [row[1::2] for row in query(crawler.data, WEIGHTS).rows] == [
        ("details", ["byline"]),
        ("edit", ["figure", "byline"]),
    ]
    assert [row[1:5] for row in query(crawler.data, PLACES).rows] == [
        (1, "byline", "Ann Roe", "Li Wu"),
        (1, "body", "12", "21"),
        (2, "byline", "Li Wu", "Sam Oke"),
    ]
