"""Which pages are rendered, and what happens when that changes."""

import json
import subprocess
import sys

import pytest

from recrawl.errors import UsageError
from tests.render import apps
from tests.render.apps import SHELL, edit, edits, renders, serve
from tests.support import pages
from tests.support.web import Reply, tagged

ALONE = {"render": "auto", "depth": 0}
SCRIPT = '<script src="/app.js"></script>'
MENU = "<nav>" + "".join(f'<a href="/s{n}">Section {n}</a>' for n in range(8)) + "</nav>"
SHELLS = {
    "bare": SHELL,
    "placeholder": f"<!doctype html><div id=app>Loading…</div>{SCRIPT}",
    "element": f"<!doctype html><app-root id=app>Please wait</app-root>{SCRIPT}",
    "plea": f"<!doctype html><p id=app>Please enable JavaScript to view this site.</p>{SCRIPT}",
    "menus": f"<!doctype html>{MENU}<main id=app></main><footer>Valley Echo</footer>{SCRIPT}",
    "headline": f"<!doctype html>{MENU}<h1>Ferry times</h1><section id=app></section>{SCRIPT}",
}
slow, browser = pytest.mark.slow, apps.needs_chromium


@pytest.mark.parametrize("shell", SHELLS.values(), ids=SHELLS)
def test_by_default_nothing_is_rendered_and_the_user_is_told_what_to_set(crawler, site, shell):
    site.routes["/a"] = shell
    assert 'set render = "auto"' in crawler.run("/a", depth=0).messages[-1]
    assert site.asked("/app.js") == []


@browser
def test_auto_leaves_alone_a_page_with_its_story_in_the_markup_or_the_data(crawler, site):
    body = {"@type": "NewsArticle", "articleBody": "\n".join(pages.paragraphs("b"))}
    embedded = f'<script type="application/ld+json">{json.dumps(body)}</script>'
    site.routes["/a"] = tagged(pages.story("a", head=SCRIPT))
    site.routes["/b"] = f"<!doctype html>{embedded}<h1>Tides</h1><div id=app></div>{SCRIPT}"
    crawler.run("/a", "/b", **ALONE)
    crawler.again("/a", "/b", **ALONE)
    assert (renders(crawler), crawler.count("versions"), site.asked("/app.js")) == ([0, 0], 2, [])
    assert [each.status for each in site.log if each.path == "/a"] == [200, 304]


@browser
@pytest.mark.parametrize(
    "wall",
    [
        Reply(f"<title>Just a moment...</title>{SCRIPT}"),
        Reply(f"<p>Enable JavaScript and cookies to continue</p>{SCRIPT}"),
        Reply(SHELL, 202),
        Reply(SHELL, 403),
        Reply(SHELL, headers={"cf-mitigated": "challenge"}),
    ],
    ids=["title", "words", "202", "403", "header"],
)
def test_a_challenge_is_reported_and_not_rendered(crawler, site, wall):
    site.routes["/a"] = wall
    assert "behind a wall" in crawler.run("/a", render="always", depth=0).messages[-1]
    assert (crawler.page("/a")["status"], site.asked("/app.js")) == ("blocked", [])


@slow
@browser
def test_a_page_that_sets_a_cookie_and_reloads_is_not_let_through(crawler, site):
    gate = apps.inline("document.cookie = 'solved=1'; location.reload()")
    site.routes["/a"] = lambda request: pages.story("a") if request.headers["Cookie"] else gate
    crawler.run("/a", **ALONE)
    assert (crawler.count("versions"), site.asked("/a")) == (0, ["/a"])


@slow
@browser
def test_turning_rendering_on_and_off_raises_no_alert(crawler, site):
    paths = [f"/{name}" for name in SHELLS]
    serve(site, *paths)
    site.routes |= {f"/{name}": tagged(shell) for name, shell in SHELLS.items()}
    crawler.run(*paths, depth=0)
    crawler.run(*paths, after="1m", **ALONE)  # not due, but they have been waiting for this
    assert crawler.count("pages WHERE rendered AND status = 'live' AND doubt IS NULL") == 6
    crawler.again(*paths, depth=0)
    assert crawler.count("pages WHERE doubt = 'needs_scripts' OR reason LIKE '%set render%'") == 6
    assert (edits(crawler), crawler.count("pages WHERE NOT backlog")) == ([], 0)


@slow
@browser
def test_an_edit_made_as_rendering_is_turned_on_is_still_reported(crawler, site):
    note = "<p>Our scripts have added this long sentence to the end of the story.</p>"
    site.routes["/app.js"] = f"document.querySelector('article').innerHTML += '{note}'"
    site.routes["/a"] = pages.story("a", after=SCRIPT)
    crawler.run("/a", depth=0)
    site.routes["/a"] = pages.story("a", "nine", after=SCRIPT)
    crawler.again("/a", render="always", depth=0)
    crawler.again("/a", depth=0)
    assert edits(crawler) == [("/a", "edit", "nine")]
    versions = "SELECT rendered, text LIKE '%Our scripts%' FROM versions ORDER BY version"
    assert crawler.rows(versions) == [(False, False), (False, False), (True, True), (False, False)]


@slow
@browser
def test_an_edit_made_as_rendering_is_turned_off_is_still_reported(crawler, site):
    note = "<p>Our scripts have added this long sentence to the end of the story.</p>"
    site.routes["/app.js"] = f"document.querySelector('article').innerHTML += '{note}'"
    site.routes["/a"] = pages.story("a", after=SCRIPT)
    crawler.run("/a", render="always", depth=0)
    site.routes["/a"] = pages.story("a", "nine", after=SCRIPT)
    crawler.again("/a", depth=0)
    crawler.again("/a", depth=0)
    assert edits(crawler) == [("/a", "edit", "nine")]
    assert crawler.column("SELECT rendered FROM versions ORDER BY version") == [True, False]
    assert crawler.count("pages WHERE rendered") == 0


@slow
@browser
def test_a_site_that_takes_to_scripts_and_gives_them_up_is_followed(crawler, site):
    site.routes["/a"] = pages.story("/a")
    crawler.run("/a", **ALONE)
    serve(site, "/a")
    edit(site, "/a", "nine")
    crawler.again("/a", **ALONE)
    site.routes["/a"] = SHELL.replace("</div>", apps.article("/a", "nine") + "</div>")
    crawler.again("/a", **ALONE)
    site.routes["/a"] = site.routes["/a"].replace("nine", "ten")
    crawler.again("/a", **ALONE)
    assert renders(crawler) == [0, 1, 1, 0]
    assert [added for *_, added in edits(crawler)] == ["nine", "ten"]


@slow
@browser
def test_a_section_where_rendering_adds_nothing_is_only_tried_now_and_then(crawler, site):
    locked = (
        '<script type="application/ld+json">{"@type": "NewsArticle", "wordCount": 900}</script>'
    )
    paths = [f"/paid/{number}" for number in range(12)]
    site.routes["/app.js"] = "0"
    site.routes |= {path: pages.story(path, head=locked + SCRIPT, count=1) for path in paths}
    crawler.run(*paths, **ALONE)
    assert crawler.count("pages WHERE doubt = 'partial' AND NOT rendered") == 12
    assert 3 <= renders(crawler)[0] <= 6


@slow
@browser
def test_in_a_section_that_needs_scripts_a_brief_page_is_rendered_too(crawler, site):
    serve(site, "/shop/1", "/shop/2", "/blog/3")
    brief = pages.story("x", count=1).replace("<main>", "<main id=app>") + SCRIPT
    site.routes |= {"/shop/2": brief, "/blog/3": brief}
    crawler.run("/shop/1", **ALONE)
    crawler.run("/shop/1", "/shop/2", "/blog/3", **ALONE)
    assert crawler.column("SELECT url FROM pages WHERE rendered ORDER BY 1") == [
        "/shop/1",
        "/shop/2",
    ]


@pytest.mark.slow
@browser
def test_a_rule_chooses_pages_and_keeps_their_hash_routes(crawler, site):
    serve(site, "/app")
    edit(site, "/one", "seven")
    site.routes["/other"] = SHELL
    seeds = json.dumps([f"{site.url}/app#/one", f"{site.url}/other#/two"])
    rule = '[[rule]]\nmatch = "/app*"\nrender = "auto"\n'
    crawler.run_file(f"{rule}[[site]]\ndepth = 0\nurl = {seeds}")
    found = crawler.rows("SELECT url, status FROM pages ORDER BY url")
    assert found == [("/app#/one", "live"), ("/other", "blocked")]


def test_a_missing_browser_or_extra_is_named_before_anything_is_fetched(crawler, site, monkeypatch):
    with pytest.raises(UsageError, match="browser: /nowhere/chrome is not a program"):
        crawler.run(render="auto", browser="/nowhere/chrome")
    monkeypatch.setattr("shutil.which", lambda _: None)
    monkeypatch.setattr("recrawl.render.chromium._playwrights_own", lambda: "/nowhere")
    with pytest.raises(UsageError, match="playwright install --with-deps chromium"):
        crawler.run(render="auto")
    monkeypatch.setattr("recrawl.extras.find_spec", lambda _: None)
    with pytest.raises(UsageError, match=r"pip install 'recrawl\[render\]'"):
        crawler.run(render="auto")
    assert site.log == []


@pytest.mark.slow
def test_a_crawl_that_renders_nothing_loads_none_of_it():
    modules = "recrawl.crawler, recrawl.workers.local, recrawl.workers.analyse"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [each for each in loaded if each.startswith(("recrawl.render", "playwright"))] == []
