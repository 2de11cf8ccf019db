"""The screens of sites and rules over real HTTP, with forms filled in as a browser does it."""

from collections import defaultdict

import lxml.html
import pytest

from recrawl.changes.muting import muted_pages
from recrawl.config.load import load_schedule
from recrawl.manage import preview
from recrawl.store.reader import query, reading
from recrawl.web.keys import PASSWORD_VARIABLE
from tests.support import pages
from tests.support.crawler import Borrower
from tests.support.serving import serving, texts
from tests.support.web import moved
from tests.support.webhook import webhook

ECHO = "/site?site=Valley%20Echo"
SETTINGS = "/site/settings?site=Valley+Echo"
SCREENS = ("/sites", ECHO, SETTINGS, "/site/remove?site=Valley+Echo", "/site/new", "/site/import")
SCREENS += ("/settings", "/rules", "/rules/new", "/rules/1", "/deliveries/new")


@pytest.fixture(autouse=True)
def _previews_on_the_tests_workers(monkeypatch, _warm):
    monkeypatch.setattr(preview, "Crawler", type("Lent", (Borrower,), {"lent": _warm[2]}))


def send(visitor, page, status=200, action="", **typed):
    """Post a page's form, with some fields changed, and return the page that follows."""
    page = visitor.page(page) if isinstance(page, str) else page
    form = next(f for f in page.cssselect("main form[method=post]") if action in f.action)
    fields = defaultdict(list)
    for name, value in form.form_values():
        fields[name].append(value)
    answer = visitor.submit(form.action, **fields | typed)
    assert answer.status_code == status, texts(lxml.html.fromstring(answer.text), "main")
    return lxml.html.fromstring(answer.text)


def said(page):
    return texts(page, "[data-said]")[0]


def seq_of(schedule, path):
    sql = "SELECT seq FROM changes WHERE url LIKE ? AND kind IN ('edit', 'details')"
    return query(schedule.parent / "data", sql, [f"%{path}"]).rows[0][0]


def append(schedule, text):
    schedule.write_text(f"{schedule.read_text()}\n{text}\n")


def test_the_list_and_a_site_s_page_give_its_figures(reader):
    assert sorted(texts(reader.page("/sites"), "tbody th")) == ["Harbour Post", "Valley Echo"]
    page = reader.page("/site?site=Harbour%20Post")
    assert texts(page, ".tally dd")[0] == "4"
    assert texts(page, ".key")[0] == "3 changes"
    assert "1,000 fetches a day" in texts(page, ".pairs dd")[0]
    assert "No site is called a/b" in texts(reader.page("/site?site=a%2Fb", 404), "main")[0]


@pytest.mark.slow
def test_doubts_blind_spots_and_skipped_links_come_with_what_to_do(crawler, site):
    shell = "<html><body><div id='root'></div><script src='/app.js'></script></body></html>"
    site.routes = {
        "/": pages.front(["/app", "/tag/a", "/a"]),
        "/app": shell,
        "/a": pages.story("a"),
    }
    crawler.run_file(f"""
        [[site]]
        name = "a/b"
        url = "{site.url}/"
        exclude = "/tag/"
        [[site]]
        name = "Gone"
        url = "{site.url}/gone"
    """)
    with serving(crawler.data.parent / "schedule.toml") as visitor:
        assert texts(visitor.page("/sites"), "tbody th") == ["Gone", "a/b"]
        assert "change the address" in texts(visitor.page("/site?site=Gone"), ".notice.bad")[0]
        (main,) = texts(visitor.page("/site?site=a%2Fb"), "main")
    assert f"{site.url}/app" in main
    assert f"Excluded by /tag/ · 1 link {site.url}/tag/a To watch these" in main


@pytest.mark.parametrize("name", ["..", "a/../b?c#d"])
def test_a_site_of_any_name_is_reached_by_its_link(visitor, schedule, name):
    append(schedule, f'[[site]]\nname = "{name}"\nurl = "https://odd.example/"')
    (link,) = (
        x for x in visitor.page("/sites").cssselect("tbody th a") if x.text_content() == name
    )
    assert texts(visitor.page(link.get("href")), "h1") == [name]


def test_an_untouched_form_changes_nothing(visitor, schedule):
    odd = 'ignore = ["a ", "\\u202ex", "b\\nc"]\nignore_details = true\n'
    odd += 'scope = "HOST"\nweight = 1e3\n'
    schedule.write_text(schedule.read_text().replace('Echo"\n', f'Echo"\n{odd}'))
    append(schedule, '[[deliver]]\nto = "ntfy://topic"\nat = 07:00:00\nkinds = "EDIT"')
    before = schedule.read_bytes()
    for path in (SETTINGS, "/settings", "/rules/1", "/deliveries/1"):
        assert "aved" in said(send(visitor, path))
    assert schedule.read_bytes() == before


def test_settings_are_saved_and_keys_that_a_browser_may_not_set_are_not(visitor, schedule):
    typed = {"name": "صدى الوادي", "budget": "2,500", "exclude": "/a/\r\n\r\n/b/", "feeds": "false"}
    page = send(visitor, SETTINGS, **typed, intranet="true", public_only="false")
    site = load_schedule(schedule).sites[0]
    assert (site.budget, site.exclude, site.feeds, site.intranet) == (
        2500,
        ("/a/", "/b/"),
        False,
        False,
    )
    assert texts(page, "h1") == [site.name] == ["صدى الوادي"]
    send(visitor, "/settings", every="30m")
    assert "when to run" in texts(send(visitor, "/settings", 400, every=""), "#cause-every")[0]
    assert load_schedule(schedule).every_s == 1800


@pytest.mark.parametrize(
    ("key", "typed", "cause"),
    [
        ("depth", "two", "not a whole number"),
        ("budget", "0", "greater than or equal to 1"),
        ("ignore", "a(", "not a regular expression"),
        ("select", "div[", "not a valid CSS selector"),
        ("min_interval", "soon", "soon"),
        ("min_interval", "99d", "longer than"),
        ("weight", "<b>", "<b>"),
        ("url", "", "empty"),
        ("url", "file:///notes.txt", "file path"),
        ("name", "Harbour Post", "nother site"),
        ("exclude", "${HOME}", "environment variable"),
    ],
)
def test_a_refused_form_comes_back_with_the_cause_beside_the_field(reader, key, typed, cause):
    before = reader.room.file.read_bytes()
    page = send(reader, SETTINGS, 400, **{key: typed, "max_pages": "7"})
    assert cause in texts(page, f"#cause-{key}")[0]
    values = [page.get_element_by_id(f"field-{each}").value or "" for each in (key, "max_pages")]
    assert values == [typed, "7"]
    assert reader.room.file.read_bytes() == before


def test_a_form_older_than_the_file_is_refused_and_then_keeps_both_edits(visitor, schedule):
    form, site = visitor.page(SETTINGS), visitor.page(ECHO)
    schedule.write_text(by_hand := schedule.read_text().replace('Echo"\n', 'Echo"\ndepth = 1\n'))
    again = send(visitor, form, 409, weight="2")
    send(visitor, site, 409, paused="1")
    assert schedule.read_text() == by_hand
    send(visitor, again)
    site = load_schedule(schedule).sites[0]
    assert (site.depth, site.weight) == (1, 2)


@pytest.mark.slow
def test_pause_resume_and_remove(visitor, schedule):
    before = schedule.read_text()
    assert texts(send(visitor, ECHO, paused="1"), ".condition") == ["Paused"]
    assert load_schedule(schedule).sites[0].paused
    send(visitor, ECHO, paused="0")
    assert schedule.read_text() == before
    page = send(visitor, "/site/remove?site=Valley+Echo")
    assert "history is kept" in said(page)
    assert texts(page, "tbody th") == ["Harbour Post"]
    assert texts(visitor.page(ECHO), ".condition") == ["No longer watched"]
    assert "needs a site" in texts(send(visitor, "/site/remove?site=Harbour+Post", 400), ".bad")[0]


def test_a_resumed_site_is_not_called_paused_for_its_last_run(crawler, site):
    site.publish(1)
    for more in ("", "paused = true"):
        crawler.run_file(f'[[site]]\nname = "a"\nurl = "{site.url}/"\n{more}')
    with serving(crawler.data.parent / "schedule.toml") as visitor:
        assert texts(send(visitor, "/site?site=a", paused="0"), ".condition") == ["All is well"]


def test_a_site_is_previewed_and_then_added(visitor, schedule, site):
    site.routes["/"] = pages.story("a", title="<script>x()</script> ships")
    page = send(visitor, "/site/new", url=site.host, reach="page", do="preview")
    assert texts(page, ".preview h3") == ["<script>x()</script> ships"]
    assert len(load_schedule(schedule).sites) == 2
    assert "is added" in said(send(visitor, page, do="add"))
    added = load_schedule(schedule).sites[2]
    assert (added.seeds, added.scope) == ((f"{site.url}/",), "list")


@pytest.mark.slow
def test_with_no_file_the_first_page_asks_for_an_address(tmp_path):
    with serving(file := tmp_path / "news.toml") as visitor:
        for path in ("/", "/sites", "/rules"):
            assert visitor.get(path).url.path == "/welcome"
        assert "empty" in texts(send(visitor, "/welcome", 400, do="preview"), "#cause-url")[0]
        assert not file.exists()
        page = send(visitor, "/welcome", url="news.example", do="add")
        assert texts(page, ".condition") == ["Not crawled yet"]
        assert visitor.get("/welcome").url.path == "/sites"
        with webhook() as hook:  # a test needs no history
            send(visitor, "/deliveries/new", to=f"json://127.0.0.1:{hook.server_port}/")
            send(visitor, "/rules")
    assert "Nothing has been crawled yet" in hook.bodies[0]
    assert sorted(each.name for each in tmp_path.glob("**/*.duckdb")) == []


def test_import_from_a_file_or_from_pasted_lines(visitor, schedule):
    page = send(visitor, "/site/import", addresses="bücher.example/neu\nnonsense")
    assert texts(page, "h1") == ["1 site added"]
    assert "line 2" in texts(page, ".entries li")[0]
    stamp = visitor.page("/site/import").cssselect("[name=stamp]")[0].value

    def upload(body):
        headers, files = {"Sec-Fetch-Site": "same-origin"}, {"file": ("feeds.opml", body)}
        return visitor.post("/site/import", data={"stamp": stamp}, files=files, headers=headers)

    assert [upload(body).status_code for body in (b"", b"<opml/>", b"x" * 6_000_000)] == [
        400,
        400,
        413,
    ]
    assert upload(b'<opml><outline text="F" xmlUrl="https://f.example/rss"/></opml>').is_success
    assert [site.name for site in load_schedule(schedule).sites][2:] == [
        "xn--bcher-kva.example",
        "F",
    ]


@pytest.mark.slow
def test_a_search_becomes_a_watch_rule_that_can_be_changed_and_removed(visitor, schedule):
    send(visitor, "/rules/new?words=second+quay&words=ferry&site=Harbour+Post")
    rule = load_schedule(schedule).watches[1]
    assert (rule.words, rule.sites) == (("second quay", "ferry"), ("Harbour Post",))
    send(visitor, "/rules/2", sites=[], on="appears")
    rule = load_schedule(schedule).watches[1]
    assert (rule.on, rule.sites) == ("appears", ())
    assert texts(send(visitor, "/rules/2", 400, words=""), "#cause-words")
    assert texts(send(visitor, "/rules/1", action="remove"), "main h3") == ["second quay, ferry"]
    visitor.page("/rules/2", 404)


@pytest.mark.slow
def test_a_delivery_is_tested_and_its_address_never_shown(visitor, schedule):
    with webhook() as hook:
        to = f"json://127.0.0.1:{hook.server_port}/hunter2"
        page = send(visitor, "/deliveries/new", to=to, at="07:00")
        assert "was sent" in said(send(visitor, page))
        assert "This is a test" in hook.bodies[0]
        hook.status = 500
        failed = send(visitor, page, 502)
    assert "not delivered" in texts(failed, ".notice.bad")[0]
    send(visitor, "/deliveries/1", at="08:30")
    assert load_schedule(schedule).deliveries[0].to == to
    for each in (page, failed, visitor.page("/deliveries/1")):
        assert b"hunter2" not in lxml.html.tostring(each)
    refused = send(visitor, "/deliveries/1", 400, to="mailtos://me:pw@example.org")
    assert "only in the schedule file" in texts(refused, "#cause-to")[0]
    send(visitor, "/deliveries/1", action="remove")
    assert load_schedule(schedule).deliveries == ()


def test_on_a_shared_server_nothing_entered_reaches_a_private_address(schedule, site, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, password := "a long enough password")
    with serving(schedule, public="http://127.0.0.1/") as visitor, webhook() as hook:
        visitor.headers["Authorization"] = f"Bearer {password}"
        for do in ("preview", "add"):
            page = send(visitor, "/site/new", 400, url=site.url, do=do)
            assert "public internet" in texts(page, "#cause-url")[0]
        page = send(visitor, "/deliveries/new", to=f"json://127.0.0.1:{hook.server_port}/")
        assert "non-public" in texts(send(visitor, page, 502), ".notice.bad")[0]
    assert site.log == hook.bodies == []


def test_ignoring_shows_what_would_go_and_then_saves_the_pattern(visitor, schedule):
    path = f"/changes/{seq_of(schedule, '/chinese')}/ignore?place=1"
    page = visitor.page(path)
    assert "1 of the last" in texts(page, "main h2")[-1]
    assert "Any figures" in texts(page, ".choices [aria-current]")[0]
    assert "not a regular" in texts(visitor.page(f"{path}&pattern=("), "#cause-pattern")[0]
    send(visitor, page, 400, pattern=".*")
    send(visitor, page)
    (pattern,) = load_schedule(schedule).sites[1].ignore
    assert r"\d+" in pattern
    visitor.page(path.replace("place=1", "place=9"), 404)


def test_a_detail_is_ignored_by_its_sort_and_on_one_page_alone(visitor, schedule):
    send(visitor, f"/changes/{seq_of(schedule, '/byline')}/ignore?place=1&where=page")
    site = load_schedule(schedule).sites[0]
    found = [site.options_for(site.seeds[0] + path).ignore_details for path in ("byline", "comma")]
    assert found == [("byline",), ()]
    assert texts(visitor.page(SETTINGS), ".entries code") == ["ignore_details = byline"]
    send(visitor, SETTINGS, action="/rules/1/remove")
    assert load_schedule(schedule).sites[0].rules == ()


def test_mute_and_unmute(visitor, schedule):
    before = schedule.read_text()
    assert "muted" in texts(send(visitor, "/pages/3", action="mute", muted="1"), ".chip")
    assert "muted" not in texts(send(visitor, "/pages/3", action="mute", muted="0"), ".chip")
    assert schedule.read_text() == before
    assert visitor.submit("/pages/3/mute", muted="yes").status_code == 400
    assert visitor.submit("/pages/999/mute", muted="1").status_code == 404


@pytest.mark.slow
def test_a_pages_own_mute_follows_it_when_it_moves_and_a_sections_does_not(crawler, site):
    text = f'[[site]]\nurl = "{site.url}/"\n[[site.rule]]\nmatch = "/sport/"\nmute = true\n'
    text += f'[[site.rule]]\nmatch = "{site.url}/a$"\nmute = true\n'
    site.routes = {
        "/": pages.front(["/a", "/sport/b"]),
        "/a": pages.story("a"),
        "/sport/b": pages.story("b"),
    }
    crawler.run_file(text)
    site.routes |= {"/a": moved("/a2"), "/sport/b": moved("/b2")}
    site.routes |= {"/a2": pages.story("a", "nine"), "/b2": pages.story("b", "nine")}
    crawler.run_file(text, "1h", visit_all=True)
    path, file = f"/pages/{crawler.page('/a2')['page_id']}", crawler.folder / "schedule.toml"
    with reading(crawler.data) as connection:
        assert [f"/pages/{x}" for x in muted_pages(connection, load_schedule(file))] == [path]
    with serving(file) as visitor:

        def edited():
            return sorted(x["url"][-2:] for x in visitor.api("/changes", kind="edit")["changes"])

        assert edited() == ["b2"] and "muted" in texts(visitor.page(path), ".chip")
        send(visitor, path, action="mute", muted="0")
        assert edited() == ["a2", "b2"] and "/a$" not in file.read_text()


def test_read_only_screens_only_show(schedule):
    with serving(schedule, read_only=True) as visitor:
        for path in SCREENS:
            assert not visitor.page(path).cssselect("main form[method=post] button"), path
        send(visitor, SETTINGS, 403, depth="1")


@pytest.mark.slow
def test_a_folder_without_its_file_says_why_nothing_can_be_edited(schedule):
    schedule.unlink()
    with serving(data=schedule.parent / "data") as visitor:
        for path, status in (("/sites", 200), (ECHO, 200), ("/rules", 200), (SETTINGS, 409)):
            assert "without its schedule file" in texts(visitor.page(path, status), "main")[0]
        assert visitor.submit("/pages/3/mute", muted="1").status_code == 409


@pytest.mark.slow
def test_a_file_that_breaks_is_not_edited_and_its_secrets_are_not_quoted(visitor, schedule):
    append(schedule, "[[deliver]]\nto = slack://T0/B0/hunter2")
    for path in ("/sites", "/rules", SETTINGS):
        text = visitor.get(path).text
        assert "mended in a text editor" in text
        assert "hunter2" not in text
