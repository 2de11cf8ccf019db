"""A rendered page is a page like any other."""

import json

import pytest
from warcio.archiveiterator import ArchiveIterator

from recrawl import raw_body
from tests.render import apps
from tests.render.apps import SHELL, data, edit, edits, inline, renders, serve, showing
from tests.support import pages
from tests.support.command import recrawl
from tests.support.web import Reply, moved, tagged

pytestmark = [apps.needs_chromium, pytest.mark.slow]
ALONE = {"render": "auto", "depth": 0}


def test_hash_routes_are_pages_that_are_found_by_their_links(crawler, site):
    serve(site, "/")
    routes = ["/one", "/two", "/three"]

    def publish(count):
        links = [f"#{route}" for route in routes[:count]]
        front = pages.front([*links, "#/one?id=top", "#top"]).replace("<h1>", "<h1 id=top>")
        site.routes["/data/"] = tagged(json.dumps({"html": front}))
        for route in routes:
            edit(site, route, "seven")

    publish(2)
    crawler.run(render="auto")
    publish(3)
    edit(site, "/two", "nine")
    crawler.again(render="auto")
    found = crawler.rows("SELECT url, backlog FROM pages WHERE rendered ORDER BY page_id")
    assert found == [("/", True), ("/#/one", True), ("/#/two", True), ("/#/three", False)]
    assert [row[:2] for row in edits(crawler)] == [("/", "listing"), ("/#/two", "edit")]
    assert renders(crawler) == [3, 3] and not any("#" in path for path in site.asked())
    crawler.again()
    assert crawler.count("pages WHERE status = 'excluded' AND reason LIKE '%hash route%'") == 3


def test_redirects_by_a_script_and_with_a_route_are_followed_by_the_crawler(crawler, site):
    serve(site, "/new", "/app/")
    edit(site, "/one", "seven")
    site.routes |= {
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/old": inline("location.replace(['', 'new'].join('/'))"),
        "/sly": inline("setTimeout(() => location.assign(['', 'private'].join('/')), 3000)"),
        "/app": moved("/app/"),
    }
    crawler.run("/old", "/sly", "/app#/one", **ALONE)
    found = crawler.rows("SELECT url, outcome, redirected_to FROM visits ORDER BY url")
    assert found == [
        ("/app/#/one", "new", "/app/#/one"),
        ("/old", "new", "/new"),
        ("/sly", "blocked", None),
    ]
    assert site.asked("/private") == []


def test_details_of_a_rendered_page_are_watched(crawler, site):
    serve(site, "/a")
    for report in ("first", "second", "second"):
        link = (
            f'<p>The figures are all set out in <a href="/{report}.pdf">the report</a> of May.</p>'
        )
        story = apps.article("a").replace("</article>", f"{link}</article>")
        site.routes["/data/a"] = json.dumps({"html": story})
        crawler.again("/a", **ALONE)
    assert crawler.rows("SELECT kind, detail FROM changes") == [("details", "link")]


def test_content_that_comes_late_or_oddly_is_read(crawler, site, hurried):
    hurried.undo()
    component = f"""customElements.define('x-story', class extends HTMLElement {{
        connectedCallback() {{
            this.attachShadow({{mode: 'closed'}}).innerHTML = {data("d", "<slot></slot>")}.html
        }}
    }}); app.innerHTML = '<x-story>seven</x-story>'"""
    lazy = f"""app.style.marginTop = '3000px';
        new IntersectionObserver(([e]) => e.isIntersecting && show({data("c")})).observe(app)"""
    shells = {
        "/timer": inline(f"setTimeout(() => setTimeout(() => {{ {showing('a')} }}, 1500), 3000)"),
        "/polls": inline(showing("b") + "setInterval(() => fetch('/poll?_=' + Date.now()), 50)"),
        "/lazy": inline(lazy),
        "/worker": inline(f"new Worker('/slow.js').onmessage = () => {{ {showing('f')} }}"),
        "/shadow": inline(component),
        "/latin": Reply(
            inline(f"show({data('e', 'seven żółte')})"),
            headers={
                "Content-Type": "text/html; charset=latin-1",
                "Content-Security-Policy": "script-src 'unsafe-inline'",
            },
        ),
    }
    site.routes |= shells | {
        "/poll": "{}",
        "/slow.js": apps.script("setTimeout(postMessage, 900, 0)"),
    }
    crawler.run(*shells, render="always", depth=0)
    read = "versions WHERE doubt IS NULL AND regexp_matches(text, 'seven (żółte )?complaints')"
    assert crawler.column(f"SELECT url FROM {read} ORDER BY url") == sorted(shells)
    assert len(site.asked("/poll?")) == 3


def test_both_bodies_are_shown_exported_and_kept_by_a_prune(crawler, site, tmp_path):
    serve(site, "/app")
    for word in ("seven", "nine"):
        edit(site, "/one", word)
        crawler.again("/app#/one", **ALONE)
    url, folder = f"{site.url}/app#/one", ("--data", crawler.data)
    assert recrawl("show", url, "--raw", *folder).stdout == SHELL
    assert "nine complaints in all.</p>" in recrawl("show", url, "--rendered", *folder).stdout
    assert "{+nine+}" in recrawl("diff", url, *folder).stdout

    file = tmp_path / "all.warc"
    assert recrawl("export", file, *folder).returncode == 0
    with file.open("rb") as archive:
        found = [(each.rec_type, each.content_stream().read()) for each in ArchiveIterator(archive)]
    assert [kind for kind, _ in found[1:]] == ["response", "conversion"] * 2
    assert found[3][1] == SHELL.encode() and b"nine complaints" in found[4][1]

    assert recrawl("prune", "--bodies", "1s", *folder).returncode == 0
    assert recrawl("verify", *folder).returncode == 0
    assert raw_body(crawler.data, url) == SHELL.encode()


def test_a_page_that_stays_empty_says_why(crawler, site):
    serve(site, "/a")
    site.routes |= {"/a": SHELL, "/robots.txt": "User-agent: *\nDisallow: /data"}
    message = crawler.run("/a", **ALONE).messages[-1]
    assert message.endswith(f"scripts have run: {site.url}/data/a: robots.txt forbids it")
