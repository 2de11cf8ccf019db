"""Pages that no digest tells of, and destinations that get only a part."""

import json

import pytest

from recrawl.changes.muting import is_muted, muted_pages
from recrawl.config.load import schedule_for
from recrawl.config.watch import Delivery
from recrawl.errors import UsageError
from recrawl.model.document import Kind
from recrawl.model.records import Event
from recrawl.report.delivery import after_run, position_key
from recrawl.report.digest.compose import digest_of
from recrawl.report.digest.formats import render
from recrawl.report.digest.marks import Coverage
from recrawl.store.reader import reading
from tests.report.archive import STORY, Archive, at
from tests.support.templates import built_once

RULES = [{"name": "Pay", "words": "fourteen"}, {"words": "admits"}]


@built_once
def two_sites(data):
    archive = Archive(data)
    with archive.run(0):
        front = "Club denies sale of its ground\nTown fair is back"
        archive.publish("", "Front", front, kind=Kind.LISTING, seed=True, backlog=True)
        archive.publish("sport/club", "Club denies sale of its ground", STORY, backlog=True)
        for name in ("figure", "comma", "byline"):
            archive.publish(name, name, STORY, backlog=True)
        archive.publish("gone", "gone", STORY, site="post.test", backlog=True)
    with archive.run(1):
        archive.edit("sport/club", "denies", "admits")
        archive.edit("", "denies", "admits")
        archive.publish("sport/cup", "cup", "It snowed.")
        archive.edit("figure", "forty", "fourteen")
        archive.edit("comma", "fallen", "fallen,")
        archive.event("byline", Event.DETAILS, byline=("Ann Roe", "Staff"))
        archive.event("gone", Event.REMOVED, "HTTP 410")
    return archive


@pytest.fixture
def archive(tmp_path):
    return two_sites(tmp_path / "data")


def schedule_of(archive, echo=None, post=None, **top):
    sites = [{"url": "echo.test", **(echo or {})}, {"url": "post.test", **(post or {})}]
    return schedule_for([], site=sites, data=archive.data, **top)


SPORT = {"rule": [{"match": "/sport/", "mute": True}]}


@pytest.mark.parametrize(
    ("settings", "ids"),
    [
        ({}, set()),
        ({"echo": SPORT}, {2, 7}),
        (SPORT, {2, 7}),
        ({"post": {"mute": True}}, {6}),
        ({"mute": True, "echo": {"rule": [{"match": "/sport/", "mute": False}]}}, {1, 3, 4, 5, 6}),
    ],
)
def test_mute_is_set_for_all_a_site_or_a_rule(archive, settings, ids):
    schedule = schedule_of(archive, **settings)
    with reading(archive.data) as connection:
        pages = connection.execute("SELECT page_id, site, url FROM pages").fetchall()
        assert muted_pages(connection, schedule) == ids
    assert {page_id for page_id, *where in pages if is_muted(schedule, *where)} == ids
    assert not is_muted(schedule, "dropped.test", "https://dropped.test/sport/")


def test_a_muted_pages_past_is_in_no_format_even_by_way_of_its_front_page(archive):
    digest = digest_of(archive.data, Coverage(), schedule_of(archive, SPORT), at(2))
    for form in ("text", "markdown", "json", "atom", "html"):
        said = render(digest, form)
        assert "fourteen" in said and "admits" not in said and "/sport/" not in said
        assert form == "json" or "archive: 1 change and 1 new article on 2 pages." in said
    assert digest.backlog == {"echo.test": 3, "post.test": 1}
    assert sum(period.new + period.headlines for period in digest.trend) == 0


def delivered(archive, hours=2, settings=None, **table):
    file = archive.data / "out.json"
    file.unlink(missing_ok=True)
    schedule = schedule_of(archive, **settings or {}, watch=RULES, deliver=[{"file": file} | table])
    assert after_run(schedule, at(hours)) == []
    return json.loads(file.read_text()) if file.exists() else None


def told(found):
    lists = ("hits", "removed", "headlines", "edits", "details", "new", "listings")
    return " ".join(
        sorted("!" * (key == "hits") + x["url"].split("/")[-1] for key in lists for x in found[key])
    )


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"sites": "post.test"}, "gone"),
        ({"kinds": ["Removed", "new"]}, "cup gone"),
        ({"kinds": "headline"}, "!club club"),
        ({"kinds": "details"}, "byline"),
        ({"watch": "Pay"}, "!figure"),
        ({"watch": "admits", "kinds": "edit"}, "!club"),
        ({"min_significance": 0.82, "kinds": ["edit", "removed"]}, "!club !figure club figure"),
        ({"min_significance": 0.5, "kinds": ["new", "details"]}, "byline cup"),
        ({"min_significance": 0.1}, "! !club !figure byline club figure gone"),
    ],
)
def test_a_destination_gets_what_meets_all_its_conditions_once(archive, table, expected):
    found = delivered(archive, **table)
    assert told(found) == expected and (found["conditions"] or found["sites"])
    assert delivered(archive, 3, **table) is None
    assert archive.digest().has_news  # a part that was delivered is not all read


@pytest.mark.slow
def test_what_is_muted_or_not_chosen_is_no_reason_to_send(archive):
    table, settings = {"min_significance": 0.3}, {"echo": SPORT}
    assert "club" not in told(delivered(archive, 2, settings, **table))
    with archive.run(3):
        archive.edit("sport/club", "forty", "fourteen")
        archive.edit("comma", "fallen,", "fallen")
    assert delivered(archive, 4, settings, **table) is None
    with archive.run(5):
        archive.edit("comma", "forty", "ten")
    assert told(delivered(archive, 6, settings, **table)) == "comma"


def test_a_choice_that_is_widened_sends_nothing_again(archive):
    assert told(delivered(archive, kinds="removed")) == "gone"
    assert told(delivered(archive, 3, kinds=["removed", "new"])) == ""


def test_a_site_with_no_page_yet_can_be_chosen(archive):
    table = {"file": archive.data / "out.txt", "sites": "later.test"}
    schedule = schedule_for(["echo.test", "later.test"], data=archive.data, deliver=[table])
    assert after_run(schedule, at(2)) == []
    assert "Only: later.test." in table["file"].read_text()


def test_the_new_keys_change_no_stored_position_until_they_are_used():
    unset = {"sites": [], "kinds": [], "watch": [], "min_significance": 0}
    assert position_key(Delivery(to="${URL}", only="watch", **unset)) == "2521715cd845655c"
    assert position_key(Delivery(to="${URL}", only="watch", sites="a")) != "2521715cd845655c"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"sites": "eco.test"}, 'deliver 1, sites: no site is called "eco.test": try echo.test'),
        ({"watch": "pay"}, 'deliver 1, watch: no watch rule is called "pay": try Pay'),
        ({"kinds": "edits"}, '"edits" is no kind of change: did you mean "edit"?'),
        ({"kinds": "x"}, "use new, headline, edit, details"),
        ({"min_significance": 50}, "min_significance: should be less than or equal to 1"),
        ({"min_significance": "high"}, "min_significance: should be a valid number"),
        ({"significance": 0.5}, 'did you mean "min_significance"?'),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused_with_its_fix(table, message):
    with pytest.raises(UsageError) as error:
        schedule_for(["echo.test"], watch=RULES, deliver=[{"file": "a.html"} | table])
    assert message in str(error.value)
