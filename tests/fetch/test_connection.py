"""The kept connection, against a server that is scripted byte by byte."""

import asyncio
import socket
from dataclasses import replace

import pytest

from recrawl.fetch import transports
from recrawl.fetch.fetcher import Request
from recrawl.fetch.http import HttpFetcher
from recrawl.fetch.network import Network
from tests.fetch.wire import ACCESS, CLOSE, PAUSE, RESET, exchange, ok


@pytest.mark.parametrize("secure", [False, True])
def test_one_connection_carries_large_bodies_in_a_row(secure):
    bodies = [bytes([letter]) * 3_000_000 for letter in b"abc"]
    fetched, connections = exchange(*([ok(body)] for body in bodies), secure=secure)
    assert ([each.body for each in fetched], connections) == (bodies, 1)


@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize(
    "first",
    [
        pytest.param([ok(b"one"), CLOSE], id="closed at once"),
        pytest.param([ok(b"one"), PAUSE, CLOSE], id="closed while idle"),
        pytest.param([ok(b"one"), PAUSE, RESET], id="reset while idle"),
        pytest.param([ok(b"one", b"Connection: close")], id="asked to close"),
        pytest.param([ok(b"one") + ok(b"stray")], id="more than was asked for"),
        pytest.param([ok(b"one"), ok(b"stray")], id="a second answer close behind"),
        pytest.param([ok(b"one"), PAUSE, ok(b"stray")], id="an answer while idle"),
    ],
)
def test_a_connection_in_doubt_is_replaced_unnoticed(first, secure):
    fetched, connections = exchange(first, [ok(b"two")], secure=secure)
    assert [(each.body, each.response.error) for each in fetched] == [
        (b"one", None),
        (b"two", None),
    ]
    assert connections == 2


def test_a_connection_is_not_kept_for_ever(monkeypatch):
    monkeypatch.setattr(transports, "KEEPALIVE_S", 0.01)
    assert exchange([ok(b"one")], [ok(b"two")])[1] == 2


def test_early_hints_are_passed_over():
    hints = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n"
    (fetched,), _ = exchange([hints, PAUSE, hints + ok(b"page")])
    assert (fetched.response.status, fetched.body) == (200, b"page")


@pytest.mark.parametrize("secure", [False, True])
def test_a_close_ends_a_body_without_length_but_a_reset_does_not(secure):
    start = b"HTTP/1.1 200 OK\r\n\r\nsome text"
    (closed, reset), _ = exchange([start, PAUSE, CLOSE], [start, PAUSE, RESET], secure=secure)
    assert (closed.body, closed.response.error) == (b"some text", None)
    assert reset.body == b"" and reset.response.error.startswith("truncated")


def test_only_a_kept_connection_that_gives_no_answer_is_worth_another_try():
    fetched, _ = exchange([CLOSE], [CLOSE], [ok(b"one")], [CLOSE])
    assert [each.stale for each in fetched] == [False, False, False, True]
    assert fetched[0].response.error == "no response: the server closed the connection"


def test_an_endless_head_is_refused():
    (fetched,), _ = exchange([b"HTTP/1.1 200 OK\r\n" + b"X-Filler: y\r\n" * 50_000])
    assert fetched.response.status is None and "too long" in fetched.response.error


def get(url, *answers, timeout_s=20):
    """One request, for a name that resolves to each of `answers` in turn."""
    waiting = list(answers)

    async def resolver(_):
        return waiting.pop(0)

    async def main():
        fetcher = HttpFetcher(Network(resolver))
        fetched = await fetcher.get(Request(url, replace(ACCESS, timeout_s=timeout_s)), float)
        await fetcher.close()
        return fetched.response

    return asyncio.run(main())


def test_the_addresses_of_one_look_up_are_dialled_in_turn(site):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.2", site.port))
        url = f"http://paper.invalid:{site.port}/"
        assert get(url, ["127.0.0.2"]).error.startswith("connection refused")
        assert get(url, ["127.0.0.2", "127.0.0.1"]).status == 404
    assert site.log[0].headers["Host"] == f"paper.invalid:{site.port}"


def test_https_to_a_plain_server_says_so(site):
    assert "does not speak https" in get(f"https://{site.host}/").error


def test_a_handshake_that_never_ends_times_out_and_its_socket_is_closed():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        response = get(f"https://127.0.0.1:{mute.getsockname()[1]}/", timeout_s=0.3)
        with mute.accept()[0] as theirs:
            theirs.settimeout(5)
            assert theirs.recv(65536) and theirs.recv(1) == b""
    assert response.error == "timeout: no whole response in 0.3 s"
