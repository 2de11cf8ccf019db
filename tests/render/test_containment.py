"""The browser has no network of its own: whatever a page asks for meets the crawler's rules."""

import itertools
import socket
import ssl
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest
import trustme
from playwright.sync_api import sync_playwright

from recrawl.render.chromium import find_browser
from tests.render import apps
from tests.render.apps import data, serve
from tests.support.crawler import Crawler
from tests.support.web import Reply, moved

pytestmark = apps.needs_chromium
ALONE = {"render": "always", "depth": 0}
ELSEWHERE = "127.0.0.2"
slow = pytest.mark.slow

# Each asks for AT/its own name.
MARKUP = """
<link rel=stylesheet href=AT/style><link rel=icon href=AT/icon><link rel=manifest href=AT/manifest>
<link rel=preload as=script href=AT/preload><link rel=modulepreload href=AT/modulepreload>
<link rel=prefetch href=AT/prefetch><link rel=prerender href=AT/prerender>
<link rel=preconnect href=AT><link rel=dns-prefetch href=AT>
<style>@import "AT/import"; @font-face { font-family: f; src: url(AT/font) }
b { font-family: f; background: url(AT/background) }</style><b>x</b>
<script async src=AT/script></script><script async type=module src=AT/module></script>
<script type=speculationrules>{"prefetch": [{"urls": ["AT/speculation"]}],
"prerender": [{"urls": ["AT/speculative-page"]}]}</script>
<img src=AT/picture><img srcset="AT/srcset 1x"><svg><image href=AT/svg /></svg>
<video src=AT/video poster=AT/poster autoplay muted></video><audio src=AT/audio autoplay></audio>
<iframe src=AT/frame></iframe><iframe name=sink></iframe>
<iframe srcdoc="<img src=AT/srcdoc>"></iframe>
<object data=AT/object></object><embed src=AT/embed>
<form id=form action=AT/form method=post target=sink></form>
<a id=ping href=#x ping=AT/ping></a><a id=download href=AT/download download target=sink></a>
"""
CODE = """
const blob = (code) => URL.createObjectURL(new Blob([code], {type: "text/javascript"}));
for (const attempt of [
  () => fetch("AT/fetch"), () => fetch("AT/keepalive", {keepalive: true, mode: "no-cors"}),
  () => fetch("AT/preflight", {method: "PUT"}), () => fetch("/hop"), () => import("AT/dynamic"),
  () => { const x = new XMLHttpRequest(); x.open("GET", "AT/xhr"); x.send(); },
  () => { const x = new XMLHttpRequest(); x.open("GET", "AT/sync", false); x.send(); },
  () => navigator.sendBeacon("AT/beacon"), () => new EventSource("AT/events"),
  () => new WebSocket("ws://HOST/socket"), () => new WebSocket("wss://HOST/secure-socket"),
  () => new WebTransport("https://HOST/transport").ready, () => fetch("https://HOST/secure"),
  () => new Worker(blob('fetch("AT/worker"); new WebSocket("ws://HOST/worker-socket")')),
  () => new Worker(blob('importScripts("AT/worker-import")')),
  () => new SharedWorker(blob('fetch("AT/shared-worker")')),
  () => ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, "/worker.js"),
  () => CSS.paintWorklet.addModule("AT/worklet"), () => open("AT/window"),
  () => form.submit(), () => ping.click(), () => download.click(),
  () => addEventListener("pagehide", () => navigator.sendBeacon("AT/leaving")),
  async () => {
    const turn = {urls: ["turn:HOST", "turn:HOST?transport=tcp"], username: "u", credential: "c"};
    window.peer = new RTCPeerConnection({iceServers: [{urls: "stun:HOST"}, turn]});
    peer.createDataChannel("x");
    await peer.setLocalDescription();
  },
]) Promise.resolve().then(attempt).catch(() => 0);
"""


@pytest.fixture
def elsewhere():
    """A port that notes the first line of whatever reaches it, by TCP or UDP."""
    heard = []
    stream = socket.create_server((ELSEWHERE, 0), backlog=128)
    datagrams = socket.socket(type=socket.SOCK_DGRAM)
    datagrams.bind(stream.getsockname())

    def answer(connection):
        with connection, suppress(OSError):
            heard.append(connection.recv(4096).partition(b" HTTP")[0])
            connection.sendall(b"HTTP/1.1 404 No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")

    def accept():
        with suppress(OSError):
            while connection := stream.accept()[0]:
                heard.append(b"TCP")
                threading.Thread(target=answer, args=[connection], daemon=True).start()

    def receive():
        with suppress(OSError):
            while datagrams.recv(4096):
                heard.append(b"UDP")

    for listen in (accept, receive):
        threading.Thread(target=listen, daemon=True).start()
    with stream, datagrams:
        yield SimpleNamespace(host=f"{ELSEWHERE}:{stream.getsockname()[1]}", heard=heard)
        for each in (stream, datagrams):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


def serve_every_kind(site, host):
    at = f"{site.url.partition(':')[0]}://{host}"
    page = apps.inline(apps.showing("a") + CODE, MARKUP).replace("AT/", f"{at}/")
    headers = {
        "Link": f"<{at}/link-header>; rel=preload; as=script",
        "Content-Security-Policy-Report-Only": f"img-src 'none'; report-uri {at}/report",
    }
    site.routes |= {
        "/a": Reply(page.replace("=AT>", f"={at}>").replace("HOST", host), headers=headers),
        "/hop": moved(f"{at}/after-a-redirect", 302),
        "/worker.js": apps.script(f'fetch("{at}/service-worker")'),
    }


@pytest.mark.slow
def test_no_kind_of_request_reaches_a_host_that_the_guard_refuses(crawler, site, elsewhere):
    serve_every_kind(site, elsewhere.host)
    crawler.run("/a", **ALONE)
    assert (crawler.count("versions WHERE rendered"), site.asked("/hop")) == (1, ["/hop"])
    assert elsewhere.heard == []


@slow
def test_nor_does_any_from_a_secure_page(tmp_path, new_site, clock, elsewhere):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    serve_every_kind(site := new_site(tls=tls), elsewhere.host)
    crawler = Crawler(tmp_path, site, clock, None)
    crawler.run("/a", ca_file=tmp_path / "ca.pem", **ALONE)
    assert (crawler.count("versions WHERE rendered"), elsewhere.heard) == (1, [])


@slow
def test_those_requests_are_real(site, elsewhere):
    """The same page, in a browser that is allowed both of the test's servers."""
    serve_every_kind(site, elsewhere.host)
    rule = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE {ELSEWHERE}"
    flags = [rule, "--disable-features=WebRtcHideLocalIpsWithMdns"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_browser(None), args=flags).new_page()
        page.goto(site.url + "/a", wait_until="commit")
        for _ in range(150):
            if len(set(elsewhere.heard)) < 35:
                page.wait_for_timeout(100)
    assert len(set(elsewhere.heard)) >= 35


@slow
def test_every_host_is_asked_by_its_own_rules_and_gets_no_credentials_of_another(
    crawler, site, new_site, monkeypatch
):
    other = new_site(ELSEWHERE)
    other.routes |= {"/robots.txt": "User-agent: *\nDisallow: /private\nCrawl-delay: 0.3"}
    other.routes["*"] = apps.shared("[1]")
    asks = ["/private", "/hop", *(f"{other.url}/{path}" for path in ("private", "one", "two"))]
    code = f"{asks}.forEach((url) => fetch(url)); fetch('/erase', {{method: 'DELETE'}});"
    media = "app.insertAdjacentHTML('afterend', '<img src=/pic><video src=/pic></video>');"
    serve(site, "/a", code=f"document.cookie = 'theme=dark';{code}{media}{apps.APP}")
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /private"
    site.routes["/hop"] = moved(f"{other.url}/after", 307)
    monkeypatch.setenv("SESSION", "session=1")
    schedule = (
        f'[[site]]\nurl = "{site.url}/a"\nrender = "always"\ndepth = 0\nintranet = true\n'
        'delay = 0.1\nheaders = { Cookie = "${SESSION}" }'
    )
    report = crawler.run_file(schedule)
    assert sorted(site.asked()) == ["/a", "/app.js", "/data/a", "/hop", "/robots.txt"]
    assert sorted(other.asked()) == ["/after", "/one", "/robots.txt", "/two"]
    assert report.requests == len(site.log + other.log)
    assert {each.headers["User-Agent"][:8] for each in site.log + other.log} == {"recrawl/"}
    assert site.log[-1].headers["Cookie"] == "session=1; theme=dark"
    assert [each.headers["Cookie"] for each in other.log] == [None] * 4
    for log, pause_s in ((site.log, 0.1), (other.log, 0.3)):
        assert min(b.began - a.ended for a, b in itertools.pairwise(log)) > 0.9 * pause_s

    other.routes["*"] = Reply(status=429, headers={"Retry-After": "3600"})
    other.log.clear()
    for _ in range(2):
        crawler.run_file(schedule, after="1m", visit_all=True)
    assert len(other.log) == 1


@slow
def test_a_script_cannot_read_what_cors_keeps_from_it(crawler, site, new_site):
    other = new_site(ELSEWHERE)
    other.routes["/secret"] = data("secret", "stolen")
    code = f"load('{other.url}/secret').then(show, () => {{ {apps.showing('a')} }})"
    site.routes["/a"] = apps.inline(code)
    crawler.run("/a", intranet=True, **ALONE)
    assert other.asked("/secret") and crawler.count("versions WHERE text LIKE '%seven%'") == 1


@slow
def test_a_preflight_and_a_head_request_are_sent_as_such(crawler, site, new_site):
    other = new_site(ELSEWHERE)
    allowing = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "x-key"}
    other.routes["/story"] = Reply(data("a"), headers=allowing)
    story = f"load('{other.url}/story', {{headers: {{'X-Key': 'k'}}}})"
    site.routes["/a"] = apps.inline(
        f"fetch('/a', {{method: 'HEAD'}}).then(() => {story}).then(show)"
    )
    crawler.run("/a", intranet=True, **ALONE)
    assert [each.method for each in site.log[1:] + other.log[1:]] == [
        "GET",
        "HEAD",
        "OPTIONS",
        "GET",
    ]
    assert (other.log[-1].headers["X-Key"], crawler.count("versions")) == ("k", 1)


@slow
def test_nothing_that_a_page_stores_is_there_for_the_next(crawler, site):
    found = "[document.cookie, localStorage.x, sessionStorage.x, name].join('') || 'nothing'"
    store = "document.cookie = 'x=1'; localStorage.x = sessionStorage.x = name = 'x'"
    for path in ("/a", "/b", "/c"):
        story = data(path, "@")
        site.routes[path] = apps.inline(
            f"show({{html: {story}.html.replace('@', {found})}}); {store}"
        )
    crawler.run_file(
        'render = "always"\ndepth = 0\n'
        f'[[site]]\nname = "one"\nurl = ["{site.url}/a", "{site.url}/b"]\n'
        f'[[site]]\nname = "two"\nurl = "{site.url}/c"'
    )
    assert crawler.count("versions WHERE text LIKE '%counted nothing complaints%'") == 3
