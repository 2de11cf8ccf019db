"""Past a limit, that page gets an error with its cause, and the run goes on."""

import gzip
import time
import tracemalloc
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from recrawl.fetch.body import Body, TooLarge
from recrawl.fetch.network import PageError
from tests.support.pages import story
from tests.support.web import Raw, Reply, moved

PAGE = story("bad").encode()
GZIP = {"Content-Encoding": "gzip"}
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def drip():
    yield OK + b"\r\n"
    for _ in range(100):
        time.sleep(0.05)
        yield b"<p>"


FAULTS = {
    "silence": (lambda _: time.sleep(3), "timeout"),
    "drip": (lambda _: Raw(drip()), "timeout"),
    "large": (Reply(b"x" * 300_000), "larger than the limit of 200,000"),
    "bomb": (Reply(gzip.compress(b" " * 20_000_000, 1), headers=GZIP), "larger than the limit"),
    "short": (Raw([OK + b"Content-Length: 99999\r\n\r\n" + PAGE]), "truncated"),
    "short chunks": (Raw([OK + b"Transfer-Encoding: chunked\r\n\r\nffff\r\n" + PAGE]), "truncated"),
    "short gzip": (Reply(gzip.compress(PAGE)[:-20], headers=GZIP), "truncated"),
    "short, with no length": (Raw([OK + b"\r\n" + PAGE[:-900]]), "truncated"),
    "short, as identity": (
        Raw([OK + b"Content-Encoding: identity\r\n\r\n" + PAGE[:-900]]),
        "trunc",
    ),
    "corrupt gzip": (Reply(b"\x1f\x8b" + PAGE, headers=GZIP), "corrupt"),
    "brotli": (Reply(PAGE, headers={"Content-Encoding": "br"}), "corrupt"),
    "compress": (Reply(PAGE, headers={"Content-Encoding": "X-Compress"}), "not offered"),
    "partial": (Reply(PAGE, 206, {"Content-Range": f"bytes 0-{len(PAGE) - 1}/99999"}), "HTTP 206"),
    "not http": (Raw([b"SSH-2.0\r\n\r\n"]), "no response"),
    "loop": (moved("/news/0"), "loop"),
    "chain": (
        lambda request: moved(f"/news/0?n={len(request.path)}{'x' * len(request.path)}"),
        "more than 10",
    ),
    "bad location": (moved("http://[::"), "plain web address"),
    "file location": (moved("file:///nowhere"), "plain web address"),
    "long location": (moved("/" + "x" * 3000), "over 2048"),
    "no location": (Reply(status=301), "HTTP 301"),
    "deep": (b"<html><body>" + b"<div>" * 30_000 + PAGE, "nest"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_reply_is_an_error_and_never_a_version(crawler, site, fault):
    bad, good = site.publish(2)
    site.routes[bad] = story("bad")
    crawler.run()
    site.routes[bad], cause = FAULTS[fault]
    site.routes[good] = story(good, "nine")
    report = crawler.again(timeout=1 if cause == "timeout" else 30, max_size="200 kB")
    ((url, error),) = crawler.rows("SELECT url, error FROM visits WHERE outcome = 'error'")
    assert url == bad and cause in error
    assert crawler.rows("SELECT url, kind FROM changes") == [(good, "edit")]
    assert report.failure is None


@pytest.mark.slow
def test_the_timeout_spans_a_chain_of_redirects_but_not_our_own_pauses(crawler, site):
    def slowly(reply):
        return lambda _: time.sleep(0.2) or reply

    site.routes |= {f"/slow/{n}": slowly(moved(f"/slow/{n + 1}")) for n in range(4)}
    site.routes |= {"/slow/4": story("slow"), "/a": moved("/b"), "/b": moved("/c"), "/c": story(1)}
    crawler.run("/slow/0", depth=0, timeout=0.5)
    assert crawler.column("SELECT error FROM visits") == ["timeout: no whole response in 0.5 s"]
    assert crawler.run("/a", depth=0, timeout=0.5, delay=0.3, after="1m").outcomes["new"] == 1


def test_any_success_that_holds_the_whole_page_is_a_version(crawler, site):
    whole = story(206).encode()
    site.routes |= {f"/{status}": Reply(story(status), status) for status in (201, 203, 299)}
    span = f"bytes 0-{len(whole) - 1}/{len(whole)}"
    site.routes["/206"] = Reply(whole, 206, {"Content-Range": span})
    site.routes["/103"] = Raw([b"HTTP/1.1 103 Early Hints\r\n\r\n", OK + b"\r\n" + PAGE])
    assert crawler.run(*site.routes, depth=0).outcomes["new"] == 5


def test_a_location_in_raw_utf_8_is_followed(crawler, site):
    site.routes["/a"] = moved("/café x".encode().decode("latin-1"))
    site.routes["/caf%C3%A9%20x"] = story("a")
    assert crawler.run("/a", depth=0).outcomes["new"] == 1


def raw_deflate(data):
    return zlib.compress(data, wbits=-15)


ENCODINGS = [
    ("gzip", gzip.compress),
    ("x-gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]) + b"\0\0\0"),
    ("Deflate", zlib.compress),
    ("deflate", raw_deflate),
    ("gzip, gzip", lambda data: gzip.compress(gzip.compress(data))),
    ("gzip", lambda data: b"<>" + data),
    ("utf-8", bytes),
    ("br", brotli.compress),
    ("zstd", lambda data: zstandard.compress(data[:9]) + zstandard.compress(data[9:])),
    ("zstd", lambda data: b"<>" + data),
    ("gzip, identity, br", lambda data: brotli.compress(gzip.compress(data))),
    ("br, zstd", lambda data: zstandard.compress(brotli.compress(data))),
]


@given(st.binary(max_size=300), st.sampled_from(ENCODINGS), st.integers(1, 40))
def test_a_body_is_the_same_however_it_is_encoded_and_cut_up(data, encoding, step):
    label, encode = encoding
    sent, body = encode(data), Body(label, 10_000)
    for start in range(0, len(sent), step):
        body.feed(sent[start : start + step])
    assert body.finish().removeprefix(b"<>") == data.removeprefix(b"<>" * (sent[:2] != b"<>"))


CODINGS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstandard.compress,
}


@given(st.binary(min_size=1, max_size=200), st.sampled_from(list(CODINGS)), st.integers(1, 18))
def test_no_part_of_a_compressed_stream_passes_for_the_whole(data, coding, missing):
    body = Body(coding, 10_000)
    sent = CODINGS[coding](data)
    body.feed(sent[: max(1, len(sent) - missing)])
    with pytest.raises(PageError, match="truncated"):
        body.finish()


@pytest.mark.parametrize("coding", CODINGS)
def test_a_large_body_is_read_whole_and_inflation_stops_at_the_limit(coding):
    encode = CODINGS[coding]
    body = Body(coding, 3_000_000)
    body.feed(encode(bytes(3_000_000)))
    assert body.finish() == bytes(3_000_000)
    bomb = encode(encode(bytes(100_000_000)))
    tracemalloc.start()
    with pytest.raises(TooLarge):
        Body(f"{coding}, {coding}", 1_000_000).feed(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


def test_endless_layers_and_members_are_refused():
    with pytest.raises(PageError, match="more than 5 times"):
        Body("gzip," * 6, 1000)
    with pytest.raises(PageError, match="more than 10,000 parts"):
        Body("gzip", 10**6).feed(gzip.compress(b"") * 20_000)


def test_encodings_that_were_not_offered_are_read_from_several_header_lines(crawler, site):
    packed = zstandard.compress(brotli.compress(PAGE))
    site.routes["/a"] = Raw(
        [OK + b"Content-Encoding: br\r\nContent-Encoding: zstd\r\n\r\n" + packed]
    )
    assert crawler.run("/a", depth=0).outcomes["new"] == 1
