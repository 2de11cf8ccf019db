"""Delivery through the real apprise, to mail and webhook servers on loopback."""

import email
import email.policy
import json
import os
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller

from recrawl.config.watch import Delivery
from recrawl.report.delivery import after_run, position_key
from recrawl.report.health import assess
from recrawl.report.notify import recipients_of
from recrawl.store.reader import reading
from recrawl.store.rebuild import remove_sqlite
from tests.report.archive import STORY, Archive, at, busy_day, cannery, hostile
from tests.support import pages
from tests.support.command import recrawl

SECRET = "s3cret-token"


class LaterDelivery(Delivery):
    later_sites: tuple[str, ...] = ()
    later_least: float = 0.0


class Hook(HTTPServer):
    def __init__(self):
        self.posts, self.statuses, self.status, self.most_bytes = [], [], 200, 10**9
        super().__init__(("127.0.0.1", 0), _HookHandler)
        self.url = f"json://127.0.0.1:{self.server_port}/{SECRET}"

    @property
    def messages(self):
        return [post["message"] for post in self.posts]


class _HookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = 413 if len(body) > self.server.most_bytes else self.server.status
        self.server.statuses.append(status)
        if status == 200:
            self.server.posts.append(json.loads(body))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Mailbox(list):
    answer = "250 OK"
    unknown = ()

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address in self.unknown:
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        if self.answer.startswith("250"):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.answer


@pytest.fixture
def hook(monkeypatch):
    with Hook() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HOOK", server.url)
        yield server
        server.shutdown()


@pytest.fixture
def mailbox(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    box = Mailbox()
    controller = Controller(box, "127.0.0.1", port, server_hostname="localhost")
    controller.start()
    addresses = "from=recrawl@example.org&to=reader@example.org"
    monkeypatch.setenv("MAIL", f"mailto://127.0.0.1:{port}?{addresses}")
    yield box
    controller.stop()


def deliver(archive, hours, *tables, **settings):
    return after_run(archive.schedule(deliver=list(tables), **settings), at(hours) + 60)


def html_of(message):
    return message.get_body("html").get_content()


def test_mail_is_a_page_without_script_under_a_subject_that_sums_it_up(tmp_path, mailbox):
    archive = cannery(tmp_path)
    assert deliver(archive, 30, {"to": "${MAIL}"}) == []
    (message,) = mailbox
    assert message["Subject"] == "recrawl: 1 edit (1 to a figure), 1 new article"
    assert "<del>forty</del>" in html_of(message) and "<script" not in html_of(message)
    assert not archive.digest().has_news


@pytest.mark.slow
def test_a_failure_is_retried_and_neither_loses_nor_repeats_anything(tmp_path, mailbox, hook):
    archive, both = cannery(tmp_path), ({"to": "${MAIL}"}, {"to": "${HOOK}"})
    mailbox.answer = "451 try later"
    (problem,) = deliver(archive, 30, *both)
    assert problem.startswith("deliver 1: ") and problem.endswith("the next run tries again")

    mailbox.answer, hook.status = "250 OK", 500
    with archive.run(31):
        archive.edit("deal", "pleased", "glad")
    (problem,) = deliver(archive, 31, *both)
    assert "500" in problem and SECRET not in problem

    hook.status = 200
    remove_sqlite(tmp_path / "state.sqlite")
    assert deliver(archive, 32, *both) == deliver(archive, 33, *both) == []
    (message,) = mailbox
    assert "<ins>fourteen</ins>" in html_of(message) and "<ins>glad</ins>" in html_of(message)
    marked = [("{+fourteen+}" in text, "{+glad+}" in text) for text in hook.messages]
    assert marked == [(True, False), (False, True)]


def test_a_corrected_address_gets_what_the_wrong_one_missed(tmp_path, hook):
    archive, file = cannery(tmp_path), {"file": tmp_path / "d.txt"}
    (problem,) = deliver(archive, 30, file, {"to": f"jsno://{SECRET}"})
    assert "does not understand" in problem and SECRET not in problem
    assert deliver(archive, 31, file, {"to": "${HOOK}"}) == []
    assert "{+fourteen+}" in hook.messages[0]


def test_an_hourly_crawl_delivers_once_each_morning_even_if_nothing_changed(tmp_path, hook):
    archive, sent_at = cannery(tmp_path), []
    for hour in (30, 31, 35, 36, 37, 50, 59, 62, 63):  # the run at 60 is missed
        deliver(archive, hour, {"to": "${HOOK}", "at": "07:00"}, timezone="America/New_York")
        sent_at += [hour] * (len(hook.posts) - len(sent_at))
    assert sent_at == [30, 36, 62]  # the first at once, which tries the address
    assert hook.posts[-1]["title"] == "recrawl: nothing changed"


def test_without_a_time_only_news_or_a_new_problem_is_sent(tmp_path, hook):
    archive = cannery(tmp_path)
    for hour in (30, 31, 200, 201):
        deliver(archive, hour, {"to": "${HOOK}"})
    assert ["PROBLEM" in post["title"] for post in hook.posts] == [False, True]


@pytest.mark.slow
def test_watch_hits_can_go_out_at_once_and_leave_the_rest_for_the_morning(tmp_path, hook):
    archive, alert = cannery(tmp_path), {"to": "${HOOK}", "only": "watch", "format": "json"}
    deliver(archive, 30, alert, watch=[{"words": "Roe"}])
    with archive.run(31):
        archive.publish("roe", "Roe resigns", STORY)
    for hour in (31, 32):
        deliver(archive, hour, alert, watch=[{"words": "Roe"}])
    (sent,) = map(json.loads, hook.messages)
    assert (len(sent["hits"]), sent["new"]) == (1, [])
    assert len(archive.digest().edits) == 1


@pytest.mark.slow
def test_a_huge_digest_is_cut_to_fit_with_the_whole_page_attached(tmp_path, mailbox):
    assert deliver(busy_day(tmp_path, 400), 24, {"to": "${MAIL}"}) == []
    (message,) = mailbox
    (page,) = message.iter_attachments()
    assert len(html_of(message)) < 100_000 and "more: recrawl digest --since" in html_of(message)
    assert page.get_payload(decode=True).count(b"<article") == 400


def test_a_chat_gets_a_few_short_messages_and_nobody_is_paged(tmp_path, hook, monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 2000)
    assert deliver(hostile(tmp_path), 1, {"to": "${HOOK}"}) == []
    assert 1 < len(hook.messages) <= 5 and max(map(len, hook.messages)) <= 2000
    assert "everyone" in "".join(hook.messages) and "@everyone" not in "".join(hook.messages)


def delivery_problems(archive, hours, *tables):
    with reading(archive.data) as connection:
        schedule = archive.schedule(deliver=list(tables))
        problems = assess(connection, at(hours), None, archive.data, schedule).problems
    return [problem.serious for problem in problems if problem.message.startswith("deliver")]


def in_japanese(data, count):
    archive = Archive(data)
    with archive.run(0):
        for n in range(count):
            archive.publish(
                n, f"港の予算 {n}", "市議会は港の予算について議論し、" * 4 + "12件を承認した。"
            )
    with archive.run(24):
        for n in range(count):
            archive.edit(n, "12件", "21件")
    return archive


@pytest.mark.slow
@pytest.mark.parametrize("form", ["text", "html", "markdown"])
def test_matrix_gets_one_event_within_its_limit_in_bytes(tmp_path, hook, form):
    hook.most_bytes = 65_536
    to = f"matrix://token@127.0.0.1:{hook.server_port}?mode=matrix&format={form}"
    assert deliver(in_japanese(tmp_path, 200), 24, {"to": to}) == []
    assert hook.statuses == [200]
    assert "more: recrawl digest" in hook.posts[0]["text"].replace("<code>", "")


def test_a_chats_limit_is_kept_in_bytes(tmp_path, hook, monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 2000)
    assert deliver(in_japanese(tmp_path, 40), 24, {"to": "${HOOK}"}) == []
    assert len(hook.messages) <= 4 and max(len(each.encode()) for each in hook.messages) <= 2000
    assert "more: recrawl digest" in "".join(hook.messages)


def test_a_message_refused_as_too_large_is_sent_shorter(tmp_path, hook):
    hook.most_bytes = 12_000
    assert deliver(in_japanese(tmp_path, 40), 24, {"to": "${HOOK}"}) == []
    assert (hook.statuses[0], hook.statuses[-1], len(hook.posts)) == (413, 200, 1)
    assert "more: recrawl digest" in hook.messages[0]


@pytest.mark.slow
def test_a_digest_that_is_always_refused_is_given_up_and_status_says_so(tmp_path, mailbox):
    archive, table, seen = cannery(tmp_path), {"to": "${MAIL}"}, []
    mailbox.answer = "554 it looks like spam"
    for hour in (30, 31, 32):
        (message,) = deliver(archive, hour, table)
        seen += [("not tried again" in message, *delivery_problems(archive, hour, table))]
    assert seen == [(False, False), (False, True), (True, True)]
    assert delivery_problems(archive, 32) == [] and archive.digest().has_news
    mailbox.answer = "250 OK"
    assert deliver(archive, 33, table) == delivery_problems(archive, 33, table) == []
    assert "fourteen" not in html_of(mailbox[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    "more", [",gone@example.org", "&cc=gone@example.org", ", {}gone@example.org"]
)
def test_one_refused_recipient_costs_the_others_nothing(tmp_path, mailbox, monkeypatch, more):
    address = os.environ["MAIL"]
    monkeypatch.setenv("MAIL", address + more.format(address.removesuffix("reader@example.org")))
    archive, table, mailbox.unknown = cannery(tmp_path), {"to": "${MAIL}"}, ["gone@example.org"]
    for hour in (30, 31, 32):
        (message,) = deliver(archive, hour, table)
        assert message.startswith("deliver 1, recipient 2: ") and "550" in message
    assert delivery_problems(archive, 32, table) == [True]
    mailbox.unknown = ()
    assert deliver(archive, 33, table) == delivery_problems(archive, 33, table) == []
    assert [(each["To"], "fourteen" in html_of(each)) for each in mailbox] == [
        ("reader@example.org", True),
        ("gone@example.org", True),
    ]


@pytest.mark.parametrize("place", ["host", "host:25", "host:25/", "desk:${PASSWORD}@host:25"])
def test_mail_addresses_in_a_query_are_no_secret(place):
    assert Delivery(to=f"mailto://{place}?from=desk@example.org&to=me@example.org").to
    with pytest.raises(ValueError, match="keep secrets out"):
        Delivery(to="mailto://desk:12?34@host?to=me@example.org")


@pytest.mark.slow
def test_dated_files_never_replace_each_other_and_a_feed_keeps_its_week(tmp_path):
    archive, out = cannery(tmp_path / "data"), tmp_path / "out"
    tables = ({"file": out / "{date}.md"}, {"file": out / "feed.atom"})
    deliver(archive, 30, *tables)
    with archive.run(31):
        archive.edit("deal", "pleased", "glad")
    assert deliver(archive, 31, *tables) == []
    texts = {file.name: file.read_text() for file in out.iterdir()}
    assert {name: ("forty" in text, "glad" in text) for name, text in texts.items()} == {
        "2026-03-03.md": (True, False),
        "2026-03-03-2.md": (False, True),
        "feed.atom": (True, True),
    }


def test_a_missing_variable_or_extra_is_named(tmp_path, monkeypatch):
    archive = cannery(tmp_path)
    assert "NO_SUCH_NAME is not set" in deliver(archive, 30, {"to": "${NO_SUCH_NAME}"})[0]
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert "pip install 'recrawl[notify]'" in deliver(archive, 30, {"to": "${NO_SUCH_NAME}"})[0]
    assert archive.digest().has_news


@pytest.mark.slow
def test_a_run_delivers_and_keeps_the_address_out_of_the_data_folder(tmp_path, site, hook):
    site.routes["/"] = pages.story("a")
    (tmp_path / "news.toml").write_text(
        f'delay = 0\n[[site]]\nurl = "{site.url}/"\n'
        f'[[deliver]]\nto = "{hook.url}"\n[[deliver]]\nfile = "latest.html"\n'
    )
    done = recrawl("run", tmp_path / "news.toml")
    assert done.returncode == 0 and len(hook.posts) == 1 and (tmp_path / "latest.html").exists()
    memos = recrawl("sql", "--data", tmp_path / "news.toml", "FROM log.memos").stdout
    stored = b"".join(file.read_bytes() for file in (tmp_path / "news-data").iterdir())
    assert SECRET not in memos + done.stdout + done.stderr and SECRET.encode() not in stored


def test_a_bad_address_for_watch_hits_is_told_before_the_first_hit(tmp_path):
    alert = {"to": "nonsense://x", "only": "watch"}
    (message,) = deliver(cannery(tmp_path), 30, alert, watch=[{"words": "Roe"}])
    assert "does not understand the address" in message


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ({"to": "${MAIL}"}, "d438bc149533aa70"),
        ({"to": "${MAIL}", "at": ["07:00", "18:00"]}, "d438bc149533aa70"),
        (
            {"to": "json://127.0.0.1/hook?a=b", "format": "JSON", "only": "watch"},
            "0514433c1c5f4c17",
        ),
        ({"file": "./digests//{date}.html"}, "7ab6833e0fe70663"),
        ({"file": '~/résumé "東"\\\t\x7f\u2028😀.md', "format": "markdown"}, "a28f303ce33a0bae"),
        ({"to": "", "file": "feed.atom", "only": "watch"}, "d73497e538a8b20b"),
    ],
)
def test_a_position_keeps_the_key_of_the_first_release_whatever_settings_are_added(table, key):
    assert position_key(Delivery(**table)) == position_key(LaterDelivery(**table)) == key


def test_two_choices_of_what_to_send_to_one_address_have_positions_of_their_own():
    choices = ({}, {"later_sites": ["a"]}, {"later_sites": ["b"]}, {"later_least": 0.5})
    assert len({position_key(LaterDelivery(to="${MAIL}", **each)) for each in choices}) == 4


@pytest.mark.parametrize(
    ("address", "reached"),
    [
        ("rocket://one/two@chat.example/#desk/@ann/@bo", [1, 1, 1]),
        ("ntfys://push.example/desk/night?mode=private", [1, 1]),
        ("mailto://mail.example?from=a@b.example&to=c@d.example&cc=c@d.example", [1]),
        ("mailgun://me@mail.example/key/a@b.example/c@d.example?cc=e@f.example", [2]),
        ("sns://key/secret/us-west-2/15555550100/desk/night", [3]),
    ],
)
def test_an_address_is_divided_so_that_nobody_is_reached_twice(address, reached):
    assert [len(each.service) for each in recipients_of(address)] == reached
