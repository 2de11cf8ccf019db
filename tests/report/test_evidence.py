"""`recrawl diff --format html`: one page that can be cited."""

import hashlib
import random
from datetime import UTC
from zoneinfo import ZoneInfo

import duckdb
import pytest
from lxml import html

from recrawl.diff.marking import each_side, without
from recrawl.errors import UsageError
from recrawl.model.records import Event
from recrawl.parse.words import tokens
from recrawl.report.evidence import evidence_page
from recrawl.store.reader import reading
from tests.report.archive import STORY, cannery, hostile
from tests.report.test_hostile_text import CONTROL, SHOWN, assert_only_text
from tests.support import pages
from tests.support.command import recrawl
from tests.support.web import Reply, moved


def evidence(data, old=1, new=2, zone=UTC):
    with reading(data) as connection:
        return evidence_page(connection, 1, old, new, zone)


def record(page, version):
    names = html.fromstring(page).xpath(f"//*[@id='version-{version}']//dt")
    return {name.text: name.getnext().text_content() for name in names}


def text_of(page, version):
    lines = html.fromstring(page).xpath(f"//*[@id='version-{version}']/*[@class='text']/p")
    return "\n".join(line.text_content() for line in lines)


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.slow
def test_each_version_has_the_address_and_the_hash_of_what_was_served(crawler, site, tmp_path):
    bodies = [pages.story("a", figure) for figure in ("seven", "nine")]
    site.routes["/1-old"] = Reply(bodies[0])
    crawler.run("/1-old")
    site.routes |= {"/1-old": moved("/1-new"), "/1-new": Reply(bodies[1])}
    crawler.again("/1-old")
    page = recrawl("diff", "1", "--format", "html", "--data", crawler.data).stdout
    assert [(record(page, n)["Address"], record(page, n)["SHA-256 of body"]) for n in (1, 2)] == [
        (f"{site.url}/1-old", sha256(bodies[0])),
        (f"{site.url}/1-new", sha256(bodies[1])),
    ]
    assert "<del>seven</del> <ins>nine</ins>" in page and "pruned" not in page
    recrawl("diff", "1", "-o", tmp_path / "proof.html", "--data", crawler.data)
    assert (tmp_path / "proof.html").read_text(encoding="utf-8") == page

    with duckdb.connect(crawler.data / "history.duckdb") as history:
        history.execute("UPDATE log.versions SET body_hash = NULL WHERE version = 1")
    pruned = evidence(crawler.data)
    assert "SHA-256 of body" not in record(pruned, 1) and "has been pruned" in pruned
    assert record(pruned, 2)["SHA-256 of body"] == sha256(bodies[1])
    assert text_of(pruned, 1) == text_of(page, 1)


def test_both_texts_are_whole_and_dates_are_full_with_their_zone(tmp_path):
    page = evidence(cannery(tmp_path).data, zone=ZoneInfo("Europe/Paris"))
    assert (text_of(page, 1), text_of(page, 2)) == (STORY, STORY.replace("forty", "fourteen"))
    assert record(page, 1)["SHA-256 of text"] == sha256(STORY)
    assert record(page, 2)["First seen"] == "3 March 2026, 07:00:00 CET (UTC+01:00)"
    nameless = evidence(tmp_path, zone=ZoneInfo("Asia/Kathmandu"))
    assert record(nameless, 2)["First seen"] == "3 March 2026, 11:45:00 UTC+05:45"


def test_it_tells_of_a_removal_and_takes_any_two_stored_versions(tmp_path):
    archive = cannery(tmp_path)
    with archive.run(40):
        archive.edit("deal", "fourteen", "forty")
        archive.event("deal", Event.REMOVED, "HTTP 410")
    words = html.fromstring(evidence(tmp_path, 1, 3)).text_content()
    assert "gone on 3 March 2026, 16:00:00 UTC (HTTP 410)" in words
    assert "One version came between them" in words and "The two read the same" in words
    assert "<del>fourteen</del> <ins>forty</ins>" in evidence(tmp_path, 2, 1)
    assert evidence(tmp_path, 2, 2).count("<section") == 1
    with pytest.raises(UsageError, match="there is no version 9"):
        evidence(tmp_path, 1, 9)


def test_fetched_text_stays_text(tmp_path):
    page = evidence(hostile(tmp_path).data)
    assert SHOWN in assert_only_text(page) and not CONTROL.search(page)


def test_each_side_is_its_text_to_the_letter_and_what_is_unmarked_agrees():
    chance, parts = random.Random(3), ["a", "the", "12", "’", "'", ".", " ", " ", "  ", "\n", "東"]
    for _ in range(2000):
        old, new = ("".join(chance.choices(parts, k=chance.randrange(14))) for _ in "ab")
        left, right = each_side(old, new)
        assert "\n".join(without("added", line) for line in left) == old
        assert "\n".join(without("removed", line) for line in right) == new
        kept = [
            [token for line in side for x in line if x.kind == "same" for token in tokens(x.text)]
            for side in (left, right)
        ]
        assert kept[0] == kept[1]
