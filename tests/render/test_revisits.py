"""A rendered page is visited again without a render, for as long as that is enough."""

import itertools
import json
import uuid

import pytest

from recrawl.store.bodies import raw_body
from recrawl.store.reader import reading
from tests.render import apps
from tests.render.apps import SHELL, data, edit, edits, renders, script, serve
from tests.support.web import Reply, tagged

pytestmark = apps.needs_chromium
ALONE = {"render": "auto", "depth": 0}
slow = pytest.mark.slow


@pytest.mark.slow
def test_an_edit_behind_an_unchanged_shell_is_seen_and_nothing_else_is_rendered(crawler, site):
    serve(site, "/a", "/b")
    crawler.run("/a", "/b", **ALONE)
    assert site.asked("/app.js") == ["/app.js"]
    site.log.clear()
    crawler.again("/a", "/b", **ALONE)
    assert sorted((each.path, each.status) for each in site.log) == [
        (path, 304) for path in ("/a", "/app.js", "/b", "/data/a", "/data/b")
    ]
    edit(site, "/b", "nine")
    crawler.again("/a", "/b", **ALONE)
    assert (renders(crawler), edits(crawler)) == ([2, 0, 1], [("/b", "edit", "nine")])
    assert crawler.rows("SELECT false_304s, audits FROM hosts") == [(0, 0)]

    hashes = crawler.rows("SELECT served_hash, body_hash FROM versions WHERE version = 2")[0]
    with reading(crawler.data) as connection:
        served, rendered = (raw_body(connection, each).decode() for each in hashes)
    assert served == SHELL and "nine complaints" in rendered


@slow
def test_a_new_script_or_shell_brings_a_render_even_without_validators(crawler, site):
    site.routes |= {"/a": SHELL, "/app.js": apps.SHOW + apps.showing("/a")}
    crawler.run("/a", **ALONE)
    crawler.again("/a", **ALONE)
    site.routes["/app.js"] = apps.SHOW + apps.showing("/a", "nine")
    crawler.again("/a", **ALONE)
    site.routes["/a"] = apps.inline(apps.showing("/a", "ten"))
    crawler.again("/a", **ALONE)
    assert renders(crawler) == [1, 0, 1, 1]
    assert [added for *_, added in edits(crawler)] == ["nine", "ten"]


@slow
def test_a_post_is_never_repeated_without_a_render_and_a_counter_is_not_checked(crawler, site):
    site.routes |= {
        "/query": apps.inline("load('/graphql', {method: 'POST', body: 'story'}).then(show)"),
        "/graphql": lambda request: data(request.body.decode()),
        "/counted": apps.inline(apps.showing("b") + "fetch('/count', {method: 'POST'})"),
        "/count": '{"ok": true}',
    }
    crawler.run("/query", "/counted", **ALONE)
    crawler.again("/query", "/counted", **ALONE)
    assert renders(crawler) == [2, 1]
    asked = [(each.method, each.path) for each in site.log if each.path in ("/graphql", "/count")]
    assert sorted(asked) == [("POST", "/count"), ("POST", "/graphql"), ("POST", "/graphql")]
    assert crawler.count("versions") == 2


@slow
def test_request_ids_and_nonces_cost_one_needless_render(crawler, site):
    serve(site, "/a")
    word = "seven"
    site.routes["/data/a"] = lambda _: data("/a", word, request_id=uuid.uuid4().hex)
    site.routes["/a"] = lambda _: SHELL.replace("<script", f'<script nonce="{uuid.uuid4()}"')
    for word in ("seven", "seven", "seven", "nine", "nine"):  # noqa: B007
        crawler.again("/a", **ALONE)
    assert (renders(crawler), edits(crawler)) == ([1, 1, 0, 1, 0], [("/a", "edit", "nine")])


@slow
def test_another_sites_restless_answer_is_dropped_unless_it_shows(crawler, site, new_site):
    other, counter = new_site("127.0.0.2"), itertools.count(1)
    other.routes["/advert"] = lambda _: apps.shared(json.dumps(["buy"] * next(counter)))
    other.routes["/story"] = apps.shared(data("a"))
    code = f"fetch('{other.url}/advert'); load('{other.url}/story').then(show)"
    site.routes["/a"] = apps.inline(code)
    for _ in range(4):
        crawler.again("/a", intranet=True, **ALONE)
    other.routes["/story"] = apps.shared(data("a", "nine"))
    crawler.again("/a", intranet=True, **ALONE)
    assert (renders(crawler), edits(crawler)) == ([1, 1, 1, 0, 1], [("/a", "edit", "nine")])


@slow
def test_an_audit_catches_what_a_check_cannot_see(crawler, site):
    serve(site, "/a")

    def stuck(word):
        whole = Reply(data("/a", word), headers={"ETag": '"stuck"'})
        return lambda request: Reply(status=304) if request.headers["If-None-Match"] else whole

    site.routes["/data/a"] = stuck("seven")
    crawler.run("/a", **ALONE)
    crawler.again("/a", after="25h", **ALONE)  # an audit, which finds nothing
    site.routes["/data/a"] = stuck("nine")
    crawler.again("/a", after="25h", **ALONE)
    report = crawler.again("/a", after="4d", **ALONE)
    assert "rendering it at each visit" in report.messages[0]
    site.routes["/data/a"] = stuck("ten")
    crawler.again("/a", **ALONE)
    assert renders(crawler) == [1, 1, 0, 1, 1]
    assert [added for *_, added in edits(crawler)] == ["nine", "ten"]


@slow
def test_data_that_fails_for_a_while_is_no_edit(crawler, site):
    more = (
        "load('/more').then((d) => app.firstChild.insertAdjacentHTML('beforeend', d.html), () => 0)"
    )
    serve(site, "/a", code=f"load('/data/a').then(show).then(() => {more})")
    sound = tagged(json.dumps({"html": "<p>The ferry will run again from the ninth of May.</p>"}))
    for answer in (sound, Reply(status=500), sound):
        site.routes["/more"] = answer
        crawler.again("/a", **ALONE)
    visits = crawler.rows("SELECT outcome, error FROM visits ORDER BY run_id")
    assert [outcome for outcome, _ in visits] == ["new", "error", "not_modified"]
    assert visits[1][1] == f"it was not rendered whole: {site.url}/more: HTTP 500"
    assert edits(crawler) == []


@slow
def test_a_lost_working_state_costs_a_render_and_no_alert(crawler, site):
    site.routes |= {"/a": tagged(SHELL), "/app.js": script(apps.showing("a"))}
    crawler.run("/a", **ALONE)
    for file in crawler.data.glob("state.sqlite*"):
        file.unlink()
    crawler.again("/a", **ALONE)
    crawler.again("/a", **ALONE)
    assert (renders(crawler), edits(crawler), crawler.count("versions")) == ([1, 1, 0], [], 1)
