"""What a digest leads with, what it folds, and how its items can be pointed at."""

import re

import pytest
from lxml import etree, html

from recrawl.model.records import Event
from recrawl.report.digest.formats import render
from recrawl.report.digest.marks import Coverage
from tests.report.archive import STORY, Archive, at, cannery
from tests.report.newsday import REMOVED, WEIGHTY, newsday
from tests.report.test_hostile_text import ATOM
from tests.support.command import recrawl

WEB = "https://desk.test/news/"
FOR_PEOPLE = ["text", "markdown", "atom", "html"]


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    return newsday(tmp_path_factory.mktemp("day"))


@pytest.fixture(scope="module")
def digest(day):
    return day.digest(watch=[{"words": "desiree nautique"}], web_url=WEB)


@pytest.mark.slow
@pytest.mark.parametrize("form", FOR_PEOPLE)
def test_hits_come_first_and_then_the_weightiest_of_all_sites_with_their_tags(digest, form):
    said = render(digest, form).partition("<main>")[2] or render(digest, form)
    hit, negation, figure, removal, routine = map(
        said.index, ("Hartley Marine", "of the fault", "fourteen", "paid twice", "will visit")
    )
    assert hit < negation < figure < removal < routine
    assert "negation" in said[hit:negation] and "figure" in said[negation:figure]


def test_the_changes_that_matter_lead_and_one_that_a_hit_shows_is_not_repeated(day, digest):
    def led(digest):
        titles = {item.seq: item.title for item in digest.items()}
        return [titles[seq] for seq in digest.leading]

    wanted = {REMOVED, *(title.replace(*change) for title, _, change in WEIGHTY)}
    assert wanted <= set(led(day.digest())[:7])
    assert wanted - set(led(digest)) == {hit.title for hit in digest.hits}


def test_cosmetic_edits_and_tickers_are_folded_and_nothing_is_lost(day, digest):
    text = render(digest, "text")
    assert "42 ticker headlines, 126 cosmetic changes" in text
    assert len(re.findall(r"(?m)^ +cosmetic ·", text)) == 3 and text.count("[-70") == 1
    assert "21 rewrites; the latest" in text and "more: recrawl digest --since all --unfold" in text
    unfolded = recrawl("digest", "--unfold", "--data", day.data).stdout
    assert len(re.findall(r"(?m)^ +cosmetic\b.* ·", unfolded)) == 126
    feed = etree.fromstring(render(digest, "atom").encode())
    (entry,) = (x for x in feed.iter(f"{ATOM}entry") if "Cosmetic" in x.findtext(f"{ATOM}title"))
    assert entry.findtext(f"{ATOM}content").count("<blockquote") == 126


def test_every_item_has_one_anchor_which_is_the_same_in_every_digest(day, digest):
    ids = html.fromstring(render(digest, "html")).xpath("//main//article//@id")
    assert sorted(ids) == sorted({item.anchor for item in digest.items()})
    assert len(ids) == len([*digest.items()])
    later = day.digest(Coverage(since=at(10)), watch=[{"words": "desiree nautique"}])
    assert later.hits and {item.anchor for item in later.items()} < set(ids)


@pytest.mark.parametrize(
    ("form", "limit"), [*((form, None) for form in (*FOR_PEOPLE, "json")), ("html", 10)]
)
def test_items_link_to_the_web_interface_when_the_schedule_says_where(tmp_path, form, limit):
    archive = cannery(tmp_path)
    digest = archive.digest(web_url=WEB.rstrip("/"))
    said = render(digest, form, limit)
    assert f"{WEB}changes/{digest.edits[0].seq}" in said and f"{WEB}pages/1" in said
    assert "changes/" not in render(archive.digest(), form, limit)


def test_the_parts_of_one_edit_are_weighed_apart_and_its_weightiest_sentence_is_first(tmp_path):
    archive, commas = Archive(tmp_path), [f"On day{n}, it rained." for n in range(9)]
    with archive.run(0):
        archive.publish("a", "Wall, at last, is built", "\n".join([*commas, "It is not safe."]))
    with archive.run(1):
        archive.edit("a", ",", "", "not ", "")
    digest = archive.digest()
    assert (digest.headlines[0].tags, digest.edits[0].tags) == (("cosmetic",), ("negation",))
    text = archive.text()
    assert text.index("[-not-]") < text.index("day0") < text.index("COSMETIC") < text.index("Wall[")


def test_many_of_one_sort_from_one_site_leave_room_for_others(tmp_path):
    archive = Archive(tmp_path)
    with archive.run(0):
        for n in range(30):
            archive.publish(n, f"Job {n}", STORY, site="jobs.test")
        archive.publish("a", "Deal", STORY)
    with archive.run(1):
        archive.edit("a", "A ballot has been called off.\n", "")
        for n in range(30):
            archive.event(n, Event.REMOVED, "HTTP 404")
    digest = archive.digest()
    assert digest.edits[0].significance < digest.removed[0].significance
    assert digest.leading[-1] == digest.edits[0].seq and len(digest.leading) == 10


def test_a_tickers_figures_do_not_lead_but_its_lost_not_does(tmp_path):
    archive = Archive(tmp_path)
    with archive.run(0):
        archive.publish("a", "Shares at 100 are not safe", "The index stood at 100 points.")
    with archive.run(1):
        for n in range(100, 106):
            archive.edit("a", f"{n}", f"{n + 1}")
        archive.edit("a", "not ", "")
    digest = archive.digest()
    assert digest.leading == (max(item.seq for item in digest.headlines),)
    assert len(digest.edits) == 6 and all(edit.routine for edit in digest.edits)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hours", "is_routine"),
    [
        ((1, 2, 3, 4, 5, 8), [True] * 6),
        ((24, 48, 72, 96, 120, 190), [True] * 6),
        ((1, 2, 3, 4, 5, 400), [True] * 5 + [False]),
        ((1, 400, 401, 402, 403, 404), [False] + [True] * 5),
        ((100, 200, 300, 400, 500, 600), [False] * 6),
    ],
)
def test_a_page_is_a_ticker_only_while_its_headline_keeps_changing(tmp_path, hours, is_routine):
    archive = Archive(tmp_path)
    with archive.run(0):
        archive.publish("a", "Storm leaves 100 homes dark", "The count stood at 100 homes.")
    for n, hour in enumerate(hours, 100):
        with archive.run(hour):
            archive.edit("a", f"{n}", f"{n + 1}")
    edits = sorted(archive.digest().edits, key=lambda edit: edit.seq)
    assert [edit.routine for edit in edits] == is_routine


def test_json_keeps_the_keys_of_the_first_release(tmp_path):
    found = cannery(tmp_path).json()
    released = """crawl_id data since until last_seq ok health alarms hits removed headlines edits
    new backlog live_updates listings incidents notices blind_spots totals trend"""
    of_an_edit = """seq page_id url site title span version number_changed notice_added
    words_changed excerpts"""
    assert found.keys() >= {*released.split()} and found["edits"][0].keys() >= {*of_an_edit.split()}
    assert found["leading"] == [found["edits"][0]["seq"]]
