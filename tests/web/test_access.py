"""Who is let in, by what way, and what they may do."""

import re
import socket
from pathlib import Path

import pytest

from recrawl.cli.serve import serve
from recrawl.web.address import Address
from recrawl.web.app import ROUTES
from recrawl.web.keys import stored_token
from tests.support.command import recrawl
from tests.support.serving import serving, texts

PASSWORD = "correct horse staple"
PUBLIC = "https://desk.example/news/"
PROXY = {"Host": "desk.example", "X-Forwarded-For": "192.0.2.1"}


def every_route():
    for route in ROUTES:
        if not route.path.startswith("/static") and route.path != "/login":
            yield "POST" if "POST" in route.methods else "GET", re.sub(r"\{.*?\}", "1", route.path)


@pytest.mark.slow
def test_no_route_answers_a_stranger(reader):
    with reader.stranger() as stranger:
        for method, path in every_route():
            headers = {"Sec-Fetch-Site": "same-origin"}
            answer = stranger.request(method, path, params={"token": "guess"}, headers=headers)
            assert (answer.status_code, "Valley" in answer.text) == (401, False), path


def test_no_post_is_taken_from_elsewhere(reader):
    other_port = f"http://127.0.0.1:{reader.base_url.port + 1}"
    for headers in (
        *({}, {"Origin": "null"}, {"Origin": other_port}, {"Sec-Fetch-Site": "same-site"}),
        {"Sec-Fetch-Site": "cross-site", "Origin": str(reader.base_url).rstrip("/")},
    ):
        for path in (path for method, path in every_route() if method == "POST"):
            assert reader.post(path, headers=headers).status_code == 403, (path, headers)
    own = {"Origin": str(reader.base_url).rstrip("/")}
    assert reader.post("/marks", headers=own).status_code == 400


def test_the_token_leaves_the_address_for_a_cookie_that_scripts_cannot_read(reader):
    with reader.stranger() as stranger:
        answer = stranger.get(f"/search?q=a&{reader.first.partition('?')[2]}")
    assert answer.headers["location"] == "/search?q=a"
    assert "HttpOnly" in answer.headers["set-cookie"]
    assert reader.first.partition("=")[2] not in answer.headers["set-cookie"]


def test_a_link_from_a_digest_opens_after_a_restart(schedule):
    with serving(schedule) as first:
        cookies = first.cookies
    assert (schedule.parent / "data/web.token").stat().st_mode & 0o077 == 0
    with serving(schedule) as second, second.stranger() as later:
        assert later.get("/pages/1").status_code == 401
        later.cookies = cookies
        assert later.get("/pages/1").status_code == 200


def test_a_foreign_name_or_an_unannounced_proxy_is_refused(reader):
    for host in ("elsewhere.test", "127.0.0.1.elsewhere.test", "192.0.2.1", "[", ""):
        assert reader.get("/", headers={"Host": host}).status_code == 421, host
    assert reader.get("/", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 403


def test_a_server_on_every_address_answers_to_numbers_and_its_own_name():
    address = Address("0.0.0.0")
    assert address.is_shared
    assert all(map(address.answers_to, ("192.0.2.1:80", "[2001:db8::1]", socket.gethostname())))
    assert not address.answers_to("elsewhere.test")


def test_every_answer_forbids_loading_from_elsewhere(reader):
    for path in ("/", "/nothing", "/api/events", "/static/app.js"):
        assert "default-src 'none'" in reader.get(path).headers["content-security-policy"]


def test_only_a_static_file_may_be_kept_and_is_then_checked(reader):
    first = reader.get("/static/app.js")
    again = reader.get("/static/app.js", headers={"If-None-Match": first.headers["etag"]})
    assert (first.headers["cache-control"], again.status_code) == ("no-cache", 304)
    assert reader.get("/").headers["cache-control"] == "no-store"


@pytest.mark.parametrize("path", ["/login", "/marks"])
def test_a_malformed_form_is_bad_input(reader, path):
    headers = {"Sec-Fetch-Site": "same-origin", "Content-Type": "multipart/form-data"}
    assert reader.post(path, content=b"x", headers=headers).status_code == 400


def test_a_proxy_may_pass_on_a_path_that_is_percent_encoded(schedule, monkeypatch):
    monkeypatch.setenv("RECRAWL_PASSWORD", PASSWORD)
    with serving(schedule, public="https://desk.example/caf%C3%A9/") as visitor:
        assert visitor.get("/caf%C3%A9/static/app.js", headers=PROXY).status_code == 200


@pytest.mark.slow
def test_behind_a_proxy_it_needs_the_password_and_keeps_to_its_path(schedule, monkeypatch):
    monkeypatch.setenv("RECRAWL_PASSWORD", PASSWORD)
    with serving(schedule, public=PUBLIC) as visitor:
        assert visitor.first == PUBLIC
        visitor.headers, visitor.follow_redirects = PROXY, False
        token = (schedule.parent / "data/web.token").read_text()
        for secret in (token, PASSWORD):
            visitor.page("/news/pages/1", 401, token=secret)
        assert visitor.submit("/news/login", secret=token).status_code == 401
        answer = visitor.submit("/news/login", secret=PASSWORD, next="/pages/1")
        assert answer.headers["location"] == "/news/pages/1"
        assert {"Secure", "Path=/news/"} <= set(answer.headers["set-cookie"].split("; "))
        visitor.headers["Cookie"] = answer.headers["set-cookie"].partition(";")[0]
        for path in (
            "/news/",
            "/",
            "/news/pages/1",
            "/news/search?q=the",
            "/news/pages/1/diff/1/1",
        ):
            ours = visitor.page(path).xpath("(//@href | //@src | //@action)[starts-with(., '/')]")
            assert [each for each in ours if not each.startswith("/news/")] == []
        assert f'"{PUBLIC}changes/' in visitor.get("/news/feed.atom").text
        for _ in range(10):
            visitor.get("/api/events", headers={"Authorization": "Bearer guess"})
        assert visitor.submit("/news/login", secret=PASSWORD).status_code == 429
        visitor.page("/news/")  # whoever is in stays in


@pytest.mark.slow
def test_an_audience_reads_but_changes_nothing_and_sees_no_note(schedule):
    with serving(schedule) as owner:
        seq = owner.api("/changes")["changes"][0]["seq"]
        owner.submit("/marks", act="note", seq=seq, note="My source is the clerk")
    before = schedule.read_bytes()
    with serving(schedule, read_only=True) as visitor:
        for path in (path for method, path in every_route() if method == "POST"):
            assert path == "/logout" or visitor.submit(path).status_code == 403
            visitor.get(visitor.first)
        page = "/pages/" + str(visitor.api(f"/changes/{seq}")["page_id"])
        for path in ("/", f"/changes/{seq}", page, f"/api{page}", "/api/changes", "/api/marks"):
            assert "clerk" not in visitor.get(path).text
        assert texts(visitor.page("/"), "main form[method=post]") == []
    assert schedule.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["schedule.toml", "--url", PUBLIC], "RECRAWL_PASSWORD"),
        (["schedule.toml", "--url", "desk"], "write where"),
        (["--data", "nowhere"], "there is no history"),
        (["data"], "give a folder with --data"),
        (["new.toml", "--read-only"], "no such file"),
    ],
)
def test_a_server_that_cannot_start_says_why(schedule, arguments, cause):
    done = recrawl("serve", *arguments, "--port", 0, cwd=schedule.parent)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_a_port_that_is_taken(reader, schedule):
    done = recrawl("serve", schedule, "--port", reader.base_url.port)
    assert (done.returncode, "is in use" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("folder", "schedules", "served"),
    [
        (None, [], "recrawl.toml"),
        ("with a token", [], "recrawl.toml"),
        ("with a token", ["recrawl.toml"], "recrawl.toml"),
        ("crawled", ["news.toml", "recrawl.toml"], "recrawl.toml"),
        ("crawled", ["news.toml"], None),
        (None, ["news.toml"], "news.toml"),
    ],
)
def test_the_bare_command_takes_up_where_it_left_off(
    schedule, monkeypatch, folder, schedules, served
):
    monkeypatch.chdir(schedule.parent)
    schedule.unlink()
    if folder == "crawled":
        Path("data").rename("recrawl-data")
    elif folder:
        stored_token(Path("recrawl-data/web.token"))
    for name in schedules:
        Path(name).write_text('[[site]]\nurl = "https://echo.test/"\n')
    started = []
    monkeypatch.setattr(
        "recrawl.web.server.serve_until", lambda _, room, *rest: started.append((room, rest[-1]))
    )
    serve(None, None, 0, "127.0.0.1", None, no_crawl=False, read_only=False)
    ((room, crawls),) = started
    assert (room.file, crawls) == (served and Path(served), bool(served))
