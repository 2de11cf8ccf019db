"""What curl or a browser reads is read, and anything else ends in a clear error."""

import gzip
import random
import tracemalloc
from dataclasses import replace
from functools import partial

import brotli
import pytest
import zstandard

from recrawl.fetch import http, stream
from recrawl.fetch.mending import Mender
from tests.fetch.wire import ACCESS, CLOSE, PAUSE, exchange, ok

OK = b"HTTP/1.1 200 OK\r\n"
REST = b"Content-Length: 4\r\n\r\npage"
CHUNKED = b"Transfer-Encoding: chunked\r\n"
CHUNKS = b"\r\n2\r\npa\r\n2\r\nge\r\n0\r\n\r\n"
ZIPPED = gzip.compress(b"page")
SLOPPY = {
    "space before a colon": OK + b"X-Frame-Options : DENY\r\nContent-Length : 4\r\n\r\npage",
    "space in a name": OK + b"X Powered By: us\r\n" + REST,
    "slash in a name": OK + b"X-Cache/news.php: miss\r\n" + REST,
    "no name": OK + b": value\r\n" + REST,
    "a name beyond ASCII": OK + b"X-Caf\xe9: 1\r\n" + REST,
    "no colon": OK + b"Warning from line 12\r\n" + REST,
    "two status lines": OK + OK + REST,
    "folded": OK + b"X-Policy: a;\r\n\tb\r\n" + REST,
    "folded first line": OK + b" X-Policy: a\r\n" + REST,
    "bare LF": b"HTTP/1.1 200 OK\nContent-Length: 4\n\npage",
    "doubled CR": b"HTTP/1.1 200 OK\r\r\nContent-Length: 4\r\r\n\r\r\npage",
    "controls in a value": OK + b"X-Id: a\0b\rc\x0bd\x01\r\n" + REST,
    "a long header": OK + b"X-Policy: " + b"a " * 45_000 + b"\r\n" + REST,
    "two spaces": b"HTTP/1.1  200  OK\r\n" + REST,
    "no reason": b"HTTP/1.1 200\r\n" + REST,
    "no space": b"HTTP/1.1 200OK\r\n" + REST,
    "lower case": b"http/1.1 200 ok\r\n" + REST,
    "version 2": b"HTTP/2 200\r\n" + REST,
    "no version": b"HTTP 200 OK\r\n" + REST,
    "blank lines first": b"\r\n\r\n\n" + OK + REST,
    "a byte order mark": b"\xef\xbb\xbf" + OK + REST,
    "continue": b"HTTP/1.1 100 Continue\nX y\n\n" + OK + REST,
    "chunked twice": OK + CHUNKED * 2 + CHUNKS,
    "chunked, chunked": OK + b"Transfer-Encoding: Chunked, chunked\r\n" + CHUNKS,
    "identity": OK + b"Transfer-Encoding: identity\r\n" + REST,
    "chunked and a length": OK + b"Content-Length: x\r\n" + CHUNKED + CHUNKS,
    "gzip in transfer": OK
    + b"Transfer-Encoding: gzip, chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(ZIPPED), ZIPPED),
    "chunks with bare LF": OK + CHUNKED + b"\r\n4\npage\n0\n\n",
    "chunk extensions": OK + CHUNKED + b"\r\n004 ;a=b\r\npage\r\n0\r\n\r\n",
    "a sloppy trailer": OK + CHUNKED + b"\r\n4\r\npage\r\n0\r\nX y\r\n\r\n",
    "length repeated": OK + b"Content-Length: 4, 4\r\n" + REST,
    "lengths, the last right": OK + b"Content-Length: 9\r\n" + REST,
    "lengths, the first right": OK + b"Content-Length: 4\r\nContent-Length: 2\r\n\r\npage",
    "length with a tail": OK + b"Content-Length: 4 bytes\r\n\r\npage",
}
ENDED_BY_CLOSING = {
    "length of junk": OK + b"Content-Length: many\r\n\r\npage",
    "negative length": OK + b"Content-Length: -1\r\n\r\npage",
    "empty length": OK + b"Content-Length:\r\n\r\npage",
    "no line after the last chunk": OK + CHUNKED + b"\r\n4\r\npage\r\n0\r\n",
}


def outcomes(*scripts, **settings):
    fetched, _ = exchange(*scripts, idle_s=0, **settings)
    return [(each.response.status, each.body, each.response.error) for each in fetched]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(stream, "QUIET_S", 0.2)
    monkeypatch.setattr(http, "MAX_DISCARDING_S", 0.1)


@pytest.mark.slow
@pytest.mark.parametrize("secure", [False, True])
def test_sloppy_responses_are_read_whether_or_not_the_server_closes(secure):
    scripts = {name: [sent] for name, sent in SLOPPY.items()}
    scripts |= {name: [sent, CLOSE] for name, sent in ENDED_BY_CLOSING.items()}
    read = dict(zip(scripts, outcomes(*scripts.values(), secure=secure, fresh=True), strict=True))
    assert read == dict.fromkeys(scripts, (200, b"page", None))


def test_mending_does_not_depend_on_how_the_bytes_arrive():
    for sent in (each for each in (SLOPPY | ENDED_BY_CLOSING).values() if len(each) < 1000):
        whole, piecemeal = Mender(), Mender()
        pieces = b"".join(piecemeal.feed(bytes([byte])) for byte in sent)
        assert pieces + piecemeal.finish() == whole.feed(sent) + whole.finish(), sent


def test_the_good_headers_of_a_sloppy_head_are_kept_on_a_connection_that_lasts():
    head = OK + b'ETag : "a"\r\nBad name: x\r\nX-Robots-Tag: noindex,\r\n noarchive\r\n'
    (fetched, _), connections = exchange([head + REST], [ok(b"two")], idle_s=0)
    assert fetched.response.headers[:2] == (("etag", '"a"'), ("x-robots-tag", "noindex, noarchive"))
    assert connections == 1


@pytest.mark.parametrize("status", [301, 304, 404, 503])
def test_a_body_that_is_not_wanted_need_not_be_whole(status):
    head = b"HTTP/1.1 %d So\r\nLocation: /b\r\n" % status
    short = head + b"Content-Length: 99\r\n\r\n" + b"Moved" * (status != 304)
    scripts = [short, CLOSE], [short], [head + CHUNKED + b"\r\nzz\r\n", CLOSE], [head, CLOSE]
    for script in scripts:
        assert outcomes(script) == [(status, b"", None)]


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (b"SSH-2.0-OpenSSH_9.2\r\n", "no response: the answer is not HTTP: it begins 'SSH-2.0"),
        (b"<p>Hi", "no response: the answer is not HTTP: it begins '<p>Hi'"),
        (b"HTTP/1.1 OK\r\n\r\n", "no response: the answer has no HTTP status code"),
        (OK + b"ETag: 1\r\n", "no response: the connection closed in the middle of the headers"),
        (b"HTTP/1.1 100 Go on\r\n\r\n" * 20_000, "no response: the headers are too long"),
        (b"\r\n" * 200_000, "no response: the headers are too long"),
        (OK + REST[:-1], "truncated: the server closed the connection after 3 of 4 bytes"),
        (OK + b"Content-Length: 9\r\n" + REST[:-1], "truncated: the body stops short"),
        (OK + CHUNKED + b"\r\n<html>\r\n", "truncated: the body's chunks are garbled, at '<html>'"),
        (OK + CHUNKED + b"\r\n2\r\npage\r\n0\r\n\r\n", "truncated: the body's chunks are garbled"),
    ],
    ids=lambda value: value[-25:] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_given_its_cause(sent, cause):
    ((_, body, error),) = outcomes([sent, CLOSE])
    assert error.startswith(cause) and not body


def test_of_two_lengths_the_shorter_does_not_cut_a_body_that_goes_on():
    head = OK + b"Content-Length: 4\r\nContent-Length: 2\r\n\r\n"
    assert outcomes([head + b"pa", PAUSE, b"ge"]) == [(200, b"page", None)]


def mangled(rng, sent):
    data = bytearray(sent)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        junk = rng.choice(
            [b"", b"\r", b"\n", b"\r\n", b"\0", b" ", b":", b"9" * 30, rng.randbytes(3)]
        )
        data[at : at + rng.choice([0, 1, 1, 5, 10_000])] = junk * rng.choice([1, 1, 1, 2, 3000])
    return bytes(data)


@pytest.mark.slow
def test_a_mangled_response_ends_in_a_page_or_a_clear_error_in_bounded_time_and_memory():
    rng, limit = random.Random(15), 100_000
    quick_brotli = partial(brotli.compress, quality=1)
    codings = {b"gzip": gzip.compress, b"br": quick_brotli, b"zstd": zstandard.compress}
    encoded = [
        ok(encode(text), b"Content-Encoding: " + name)
        for name, encode in codings.items()
        for text in (rng.randbytes(200).hex().encode(), bytes(3_000_000))
    ]
    sound = [*(each for each in SLOPPY.values() if len(each) < 1000), *encoded * 4]
    scripts = [[mangled(rng, rng.choice(sound)), CLOSE] for _ in range(200)]
    tracemalloc.start()
    try:
        read = outcomes(*scripts, access=replace(ACCESS, max_bytes=limit), fresh=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    causes = ("no response: the ", "truncated: the ", "the body is ", "the compressed body is ")
    for (sent, _), (status, body, error) in zip(scripts, read, strict=True):
        assert error.startswith(causes) and not body if error else status >= 200, sent
        assert len(body) <= limit and len(error or "") < 250
    assert 25 < sum(error is None for *_, error in read) < 175
    assert peak < 20_000_000
