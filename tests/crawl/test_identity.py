"""Articles, not addresses: moves, copies, canonical links and wire stories."""

import pytest

from tests.support.pages import canonical, front, story
from tests.support.web import Reply, moved

OLD, NEW = "/news/7-tram-to-close", "/news/7-tram-to-stay"
BEFORE, AFTER = "Tram line to close next year", "Tram line to stay open next year"
STORIES = "versions WHERE url LIKE '%/news/%'"


def rewrite(crawler, site):
    site.routes |= {"/": front([OLD]), OLD: story(7, title=BEFORE)}
    crawler.run()
    page_id = crawler.page(OLD)["page_id"]
    site.routes |= {OLD: moved(NEW), NEW: story(7, title=AFTER)}
    return page_id


@pytest.mark.parametrize("first", ["old address", "new address", "new address, in another run"])
def test_a_slug_that_follows_the_headline_is_one_move_and_one_edit(crawler, site, first):
    page_id = rewrite(crawler, site)
    if first != "old address":
        site.routes["/"] = front([NEW])
    if first.endswith("run"):
        crawler.run("/", NEW, after="1m", limit=1)
    crawler.again()
    crawler.again()
    assert sorted(crawler.events()) == ["edit", "moved"]
    assert crawler.rows("SELECT page_id, url, status FROM pages WHERE url LIKE '%/news/%'") == [
        (page_id, NEW, "live")
    ]
    assert crawler.rows(f"SELECT page_id, url, version, title FROM {STORIES} ORDER BY version") == [
        (page_id, NEW, 1, BEFORE),
        (page_id, NEW, 2, AFTER),
    ]
    assert crawler.rows("SELECT page_id, url, reason FROM aliases") == [(page_id, OLD, "moved")]
    assert set(crawler.column("SELECT page_id FROM visits WHERE url LIKE '%/news/%'")) == {page_id}
    site.routes[NEW] = story(7, "nine", title=AFTER)
    crawler.again()
    assert crawler.rows("SELECT version, added_text FROM changes WHERE version = 3") == [
        (3, "nine")
    ]


def test_a_near_copy_sends_the_crawler_to_look_at_the_older_address(crawler, site):
    site.routes |= {"/": front([OLD]), OLD: story(7, title=BEFORE)}
    schedule = f'[[site]]\nurl = "{site.url}"\n[[site.rule]]\nmatch = "/news/"\nweight = 1e-9'
    crawler.run_file(schedule)
    site.routes |= {"/": front([NEW]), OLD: moved(NEW), NEW: story(7, title=AFTER)}
    crawler.run_file(schedule, after="25h")
    assert sorted(crawler.events()) == ["edit", "moved"]


def test_a_page_can_move_twice_and_back(crawler, site):
    page_id = rewrite(crawler, site)
    site.routes["/"] = front([NEW])
    crawler.again()
    site.routes |= {"/": front([OLD]), NEW: moved(OLD), OLD: story(7, title=BEFORE)}
    crawler.again()
    assert crawler.rows("SELECT page_id, url, versions FROM pages WHERE url LIKE '%/news/%'") == [
        (page_id, OLD, 3)
    ]
    assert crawler.column("SELECT url FROM aliases") == [NEW]


def test_a_move_without_an_edit_is_only_a_move(crawler, site):
    rewrite(crawler, site)
    site.routes |= {"/": front([NEW]), NEW: story(7, title=BEFORE)}
    crawler.again()
    assert (crawler.events(), crawler.count(STORIES)) == (["moved"], 1)
    assert crawler.page(NEW)["status"] == "live"


def test_a_move_without_a_redirect_is_no_removal(crawler, site):
    page_id = rewrite(crawler, site)
    site.routes |= {"/": front([NEW]), OLD: Reply(status=404), NEW: story(7, title=BEFORE)}
    crawler.again()
    crawler.again()
    assert crawler.events() == ["moved"]
    assert crawler.page(NEW)["page_id"] == page_id


def test_a_redirect_to_another_story_merges_nothing(crawler, site):
    gone, other = site.publish(2)
    site.routes[other] = story(other, count=1).replace("The ", "Some other ").replace("was", "got")
    crawler.run()
    site.routes[gone] = moved(other)
    crawler.again()
    crawler.again()
    assert crawler.rows("SELECT url, kind FROM changes") == [(gone, "removed")]
    assert crawler.count("aliases") == 0


def test_a_temporary_redirect_keeps_the_address(crawler, site):
    rewrite(crawler, site)
    site.routes[OLD] = moved(NEW, 307)
    crawler.again()
    assert crawler.rows("SELECT url, kind FROM changes") == [(OLD, "edit")]


def test_a_first_fetch_that_redirects_is_no_event(crawler, site):
    site.routes |= {"/": front(["/n/7", "/s/7"]), "/n/7": moved(NEW), "/s/7": moved(NEW)}
    site.routes[NEW] = story(7)
    crawler.run()
    assert crawler.column(f"SELECT url FROM {STORIES}") == [NEW]
    assert crawler.column("SELECT url FROM aliases ORDER BY url") == ["/n/7", "/s/7"]
    assert crawler.events() == []


@pytest.mark.parametrize("links", [["/amp/7", "/news/7"], ["/news/7", "/amp/7"], ["/amp/7"]])
def test_copies_are_one_page_at_its_canonical_address_and_one_form_is_fetched(crawler, site, links):
    head = canonical(site.url + "/news/7")
    site.routes |= {
        "/": front([*links, "/news/7?utm_campaign=x"][: 2 * len(links) - 1]),
        "/news/7": story(7, head=head),
        "/amp/7": story(7, head=head).replace("</article>", "<p>Read the full site.</p></article>"),
    }
    crawler.run()
    assert crawler.column("SELECT url FROM versions WHERE url LIKE '%/7%'") == ["/news/7"]
    assert crawler.rows("SELECT url, page_url, reason FROM aliases") == [
        ("/amp/7", "/news/7", "canonical")
    ]
    site.log.clear()
    crawler.again(after="30d")
    assert [path for path in site.asked() if "/7" in path] == ["/news/7"]


def test_a_canonical_link_to_other_content_is_not_believed(crawler, site):
    paths = site.publish(3)
    site.routes |= {path: story(path, head=canonical(site.url + "/")) for path in paths}
    crawler.run()
    assert (crawler.count(STORIES), crawler.count("aliases")) == (3, 0)


def test_links_are_not_followed_out_of_a_copy(crawler, site):
    site.routes |= {"/": front(["/a/x", "/b/x"]), "*": story("x", after="<a href='more'>More</a>")}
    crawler.run(sitemaps=False)
    assert len([path for path in site.asked() if path.endswith("/more")]) == 1


def test_copies_that_part_ways_become_two_pages(crawler, site):
    site.routes |= {"/": front(["/news/a", "/news/b"]), "/news/a": story(0), "/news/b": story(0)}
    crawler.run()
    assert crawler.rows("SELECT url, reason FROM aliases") == [("/news/b", "same_text")]
    site.routes["/news/b"] = story("its own text at last")
    crawler.run(after="8d")
    assert (crawler.count("aliases"), crawler.page("/news/b")["status"]) == (0, "live")


def test_a_wire_story_on_two_sites_is_a_duplicate_and_no_alias(crawler, site, new_site):
    other = new_site("127.0.0.2")
    site.publish(3)
    crawler.run()
    other.routes |= {"/": front(["/w", "/own"]), "/own": story("own")}
    other.routes["/w"] = story("/news/1", "nine", title="Another headline altogether")
    crawler.run("/", other.url)
    assert crawler.rows("SELECT url, other_url, similarity > 0.8 FROM duplicates") == [
        (other.url + "/w", "/news/1", True)
    ]
    assert crawler.count("aliases") == 0


@pytest.mark.parametrize("order", [1, -1])
def test_seeds_that_are_forms_of_one_page_give_one_edit(crawler, site, order):
    seeds = ["/a", "/a/amp", "/a?from=list"][::order]
    for word in ("seven", "nine"):
        site.routes |= {"/a": story("a", word), "/a/amp": story("a", word, head=canonical("/a"))}
        crawler.again(*seeds, depth=0)
    assert (crawler.events(), crawler.count("aliases")) == (["edit"], 2)


def test_seeds_at_two_paths_are_both_watched_though_they_read_the_same(crawler, site):
    site.routes |= dict.fromkeys(["/a", "/b"], story("a"))
    crawler.run("/a", "/b", depth=0)
    assert crawler.count("pages WHERE status = 'live'") == 2


@pytest.mark.parametrize("path", ["/index.html", "/en/"])
def test_a_front_page_that_moves_to_the_root_is_not_removed(crawler, site, path):
    site.routes[path] = story("home")
    crawler.run(path, depth=0)
    site.routes |= {path: moved("/"), "/": story("home")}
    for _ in range(2):
        crawler.again(path, depth=0)
    assert crawler.events() == ["moved"]


def test_a_passing_error_does_not_end_the_rechecks_of_a_copy(crawler, site):
    site.routes |= {"/": front(["/news/a", "/news/b"]), "/news/a": story(1), "/news/b": story(1)}
    crawler.run()
    (copy,) = crawler.column("SELECT url FROM aliases")
    site.routes[copy] = Reply("Try later", 500)
    crawler.run(after="8d")
    site.routes[copy] = story(2)
    crawler.run(after="8d")
    assert (crawler.page(copy)["status"], crawler.page(copy)["versions"]) == ("live", 1)


@pytest.mark.parametrize("title", [BEFORE, AFTER])
@pytest.mark.parametrize("is_seen_first", [True, False])
def test_each_edit_of_two_merged_pages_tells_its_own_pair_of_versions(
    crawler, site, title, is_seen_first
):
    site.routes |= {OLD: story(7, title=BEFORE), NEW: story(7, title=title)}
    crawler.run(OLD, NEW)
    site.routes[NEW] = story(7, "nine", title=title)
    if is_seen_first:
        crawler.again()
    site.routes[OLD] = moved(NEW)
    crawler.again()
    crawler.again()
    edits = crawler.rows("SELECT version, added_text FROM changes WHERE kind = 'edit'")
    assert sorted(edits) == [(2, "stay open")] * (title == AFTER) + [(3, "nine")]
    assert crawler.rows(f"SELECT count(DISTINCT page_id), count(*) FROM {STORIES}") == [(1, 3)]
