import json
import re

import duckdb
import pytest

from recrawl.errors import UsageError
from recrawl.model.document import Kind
from recrawl.model.records import Event
from recrawl.report.digest.compose import digest_of, write_page
from recrawl.report.digest.formats import render
from recrawl.report.digest.marks import Coverage
from tests.report.archive import STORY, Archive, at, cannery
from tests.support import pages
from tests.support.web import Reply

NOTICE = "Correction: an earlier version of this article misstated the number of workers."
POST = "At {} o'clock the river rose by another hand and one more road was closed to traffic."


def test_an_edit_is_a_sentence_with_its_window_and_whether_readers_were_told(tmp_path):
    assert (
        'Mon 18:00 to Tue 06:00, no notice: "Both sides agreed that [-forty-] {+fourteen+} '
        'workers would move to days."'
    ) in cannery(tmp_path).text()


def test_times_are_in_the_schedules_zone(tmp_path):
    archive = cannery(tmp_path)
    assert "Tue 03:00 to 15:00, no notice" in archive.text(timezone="Asia/Tokyo")
    (edit,) = archive.json(timezone="Asia/Tokyo")["edits"]
    assert edit["span"]["detected_at"] == "2026-03-03T15:00:00+09:00"


def test_a_window_across_a_change_of_the_clocks_names_both_zones(tmp_path):
    archive, sunday = Archive(tmp_path), 27 * 24
    with archive.run(sunday):
        archive.publish("deal", "Deal", STORY)
    with archive.run(sunday + 2):
        archive.edit("deal", "forty", "ten")
    digest = archive.digest(timezone="Europe/London")
    assert "Sun 00:00 GMT to 03:00 BST" in render(digest, "text")
    assert sum(period.edits for period in digest.trend) == 1


def test_edits_come_weightiest_first_and_say_whether_a_figure_or_a_notice_came(tmp_path):
    archive = Archive(tmp_path)
    with archive.run(0):
        for name in ("silent", "declared", "wording"):
            archive.publish(name, name, STORY)
    with archive.run(1):
        archive.edit("silent", "forty", "41")
        archive.rewrite("declared", "declared", f"{STORY.replace('forty', '42')}\n{NOTICE}")
        archive.edit("wording", "pleased", "happy")
    edits = [(e.title, e.number_changed, e.notice_added) for e in archive.digest().edits]
    assert edits == [("declared", True, True), ("silent", True, False), ("wording", False, False)]


def test_a_removal_keeps_the_last_text_and_says_if_the_page_came_back(tmp_path):
    archive = cannery(tmp_path)
    with archive.run(40):
        archive.event("deal", Event.REMOVED, "HTTP 410")
    assert re.search("HTTP 410. It last said: .*fourteen workers", archive.text())
    with archive.run(50):
        archive.event("deal", Event.RESTORED)
    assert "HTTP 410, and since restored" in archive.text()


def test_new_articles_are_by_site_with_the_backlog_only_counted(tmp_path):
    archive = Archive(tmp_path)
    with archive.run(0):
        archive.publish("a", "Fresh", STORY)
        archive.publish("b", "Stale", STORY, backlog=True)
        archive.publish("c", "Elsewhere", STORY, site="post.test")
        archive.publish("d", "Section page", STORY, kind=Kind.LISTING)
    text = archive.text()
    assert "echo.test: 1 new, and 1 older page fetched as backlog" in text
    assert text.index("Fresh") < text.index("post.test: 1 new") < text.index("Elsewhere")
    assert "Stale" not in text and "Section page" not in text
    assert "Fresh" not in archive.text(Coverage(sites=("post.test",)))
    with pytest.raises(UsageError, match=r'no site is called "post": try post\.test'):
        archive.digest(Coverage(sites=("post",)))


@pytest.mark.slow
def test_a_live_blog_is_one_line_but_an_altered_post_is_still_an_edit(tmp_path):
    archive, posts = Archive(tmp_path), ["Sandbags are at the depot.", "Some 30 homes are dark."]
    with archive.run(0):
        archive.publish("storm", "Storm hits the valley", "\n".join(posts))
    for hour in range(1, 5):
        posts.append(POST.format(hour))
        with archive.run(hour):
            told = "\n".join(posts[hour > 2 :])  # the oldest post scrolls off
            archive.rewrite(
                "storm", "Storm hits the valley", told.replace("30", f"{30 + hour // 4}")
            )
    text = archive.text()
    assert f'Mon 00:00 to 04:00, 4 updates; the latest: "{{+{POST.format(4)}+}}"' in text
    assert "In full: recrawl diff https://echo.test/storm 1 5" in text
    assert POST.format(2) not in text and "[-Sandbags" not in text
    assert len(archive.digest().edits) == 1 and "[-30-] {+31+} homes" in text


def test_a_paragraph_added_to_a_story_about_living_is_an_ordinary_edit(tmp_path):
    archive = Archive(tmp_path)
    with archive.run(0):
        archive.publish("a", "The best places to live", STORY)
    with archive.run(1):
        archive.append("a", POST.format(1))
    assert (len(archive.digest().edits), len(archive.digest().live_updates)) == (1, 0)


def test_a_rewrite_of_everything_is_cut_short_and_points_to_the_rest(tmp_path):
    archive, text = Archive(tmp_path), "\n".join(f"Row {n} is in the red." for n in range(40))
    with archive.run(0):
        archive.publish("a", "Table", text)
    with archive.run(1):
        archive.edit("a", "red", "black")
    assert "35 more places: recrawl diff https://echo.test/a 1 2" in archive.text()
    assert len(archive.json()["edits"][0]["excerpts"]) == 40


def test_since_and_until_choose_by_the_time_of_detection(tmp_path):
    archive = cannery(tmp_path)
    early, late = (archive.digest(Coverage(**{key: at(30)})) for key in ("until", "since"))
    assert [(len(d.new), len(d.edits)) for d in (early, late)] == [(1, 0), (0, 1)]


def test_the_health_line_says_when_runs_have_stopped(tmp_path):
    archive = cannery(tmp_path)
    assert archive.digest().health.startswith("All is well: last run Tue 06:00, 1 page on 1 site")
    late = digest_of(tmp_path, Coverage(), None, at(200))
    assert not late.ok and late.health.startswith("PROBLEM: no run has finished")


def crawled(crawler):
    return digest_of(crawler.data, Coverage(), None, crawler.clock())


def test_a_walled_site_is_one_blind_spot_however_many_pages_it_hides(crawler, site):
    paths = site.publish(4)
    crawler.run()
    wall = Reply("Just a moment...", 403, {"cf-mitigated": "challenge"})
    site.routes |= dict.fromkeys(paths, wall)
    crawler.again()
    digest = crawled(crawler)
    (spot,) = digest.blind_spots
    assert spot.serious and "wall" in " ".join(spot.messages)
    assert digest.health.startswith(f"PROBLEM: {spot.site} cannot be seen")
    assert not digest.edits and not digest.removed


def test_a_front_page_that_announces_a_story_is_routine_but_a_watched_list_is_news(crawler, site):
    paths = site.publish(6)
    crawler.run()
    site.publish(7)
    crawler.again()
    digest = crawled(crawler)
    assert [page.url for page in digest.new] == [f"{site.url}/news/6"]
    assert (len(digest.listings), digest.totals.listing_changes) == (0, 1)
    site.routes["/"] = pages.front([*paths, "/news/6", "https://jobs.test/welder"])
    crawler.again()
    assert pages.headline("https://jobs.test/welder") in render(crawled(crawler), "text")


def test_a_changed_field_is_shown_by_name(crawler, site):
    for price in ("£5", "£7"):
        site.routes["/"] = pages.story("a", after=f"<aside><b id='p'>{price}</b></aside>")
        crawler.again(fields={"price": "#p"})
    assert '"price: [-£5-] {+£7+}"' in render(crawled(crawler), "text")


def test_the_demos_digest_has_every_section_in_order(demo_data, tmp_path):
    text = write_page(demo_data, tmp_path / "digest.html", at(24 * 3650))
    titles = re.findall(r"^([A-Z ]+) \(\d+\)$", text, re.MULTILINE)
    expected = ["MOST SIGNIFICANT", "EDITS", "NEW ARTICLES", "LIVE BLOGS"]
    assert [title for title in titles if title in expected] == expected
    assert re.search(r"Noise suppressed on \d+ visits.*\n.*\n[\d,]+ requests in", text)
    assert (
        "[-forty-] {+fourteen+}" in text
        and "<del>forty</del>" in (tmp_path / "digest.html").read_text()
    )
    found = json.loads(render(digest_of(demo_data, Coverage(), None, at(24 * 3650)), "json"))
    assert all(rewrite["moved_from"] for rewrite in found["headlines"])


def test_an_edit_whose_versions_were_pruned_is_told_by_its_words(tmp_path):
    archive = cannery(tmp_path)
    with duckdb.connect(tmp_path / "history.duckdb") as history:
        history.execute("DELETE FROM log.versions WHERE version = 1")
    assert 'no notice: "[-forty-] {+fourteen+}"' in archive.text()


def test_a_dead_link_is_no_blind_spot_and_a_changed_file_no_figure(crawler, site):
    site.routes["/"] = pages.front([*site.publish(3), "/gone"])
    for body in (b"\0\1" * 99, b"\0\2" * 99):
        site.routes["/f"] = Reply(body, headers={"Content-Type": "application/octet-stream"})
        crawler.again("/", "/f")
    digest = crawled(crawler)
    assert not digest.blind_spots and [edit.number_changed for edit in digest.edits] == [False]
