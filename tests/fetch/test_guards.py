"""Addresses, certificates, credentials and proxies. Every connection here is to loopback."""

import asyncio
import ssl
from contextlib import closing

import pytest
import trustme

from recrawl.config.load import schedule_for
from recrawl.errors import UsageError
from recrawl.fetch.fetcher import Request
from recrawl.fetch.http import HttpFetcher
from recrawl.fetch.network import Network, PageError, is_public
from recrawl.fetch.tls import tls_context
from recrawl.workers.executor import Capacity
from recrawl.workers.local import LocalExecutor
from tests.fetch.wire import ACCESS
from tests.support.pages import front, story
from tests.support.web import Reply, moved


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.9", "100.64.0.1"),
        *("0.0.0.0", "224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1"),
        *("::ffff:127.0.0.1", "::127.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_these_addresses_are_not_public(address):
    assert not is_public(address)


def test_public_addresses_are_known_in_each_form():
    assert all(map(is_public, ["93.184.215.14", "2606:2800:21f::1", "64:ff9b::5db8:d70e"]))


def test_one_inner_address_among_public_ones_refuses_the_host_and_names_are_cached():
    asked = []

    async def resolver(hostname):
        asked.append(hostname)
        return ["93.184.215.14", "127.0.0.1"]

    network = Network(resolver)
    for _ in range(2):
        with pytest.raises(PageError, match=r"non-public address 127\.0\.0\.1"):
            asyncio.run(network.addresses("example.org", private=False))
    assert asked == ["example.org"]


@pytest.mark.parametrize("way", ["redirect", "redirect by name", "robots", "sitemap", "subdomain"])
@pytest.mark.parametrize("intranet", [False, True])
def test_an_unnamed_private_host_is_reached_only_on_an_intranet(
    crawler, site, new_site, names, way, intranet
):
    inner = new_site("127.0.0.2")
    names |= {"example.org": "127.0.0.1", "inner.example.org": "127.0.0.2"}
    by_name = f"http://inner.example.org:{inner.port}/"
    site.routes["/"] = front([by_name] if way == "subdomain" else [])
    site.routes |= {
        "redirect": {"/": moved(inner.url, 302)},
        "redirect by name": {"/": moved(by_name)},
        "robots": {"/robots.txt": moved(inner.url + "/robots.txt")},
        "sitemap": {"/robots.txt": f"Sitemap: {inner.url}/map"},
    }.get(way, {})
    report = crawler.run(f"http://example.org:{site.port}/", scope="domain", intranet=intranet)
    assert bool(inner.log) == intranet
    assert intranet or "non-public address 127.0.0.2" in report.messages[0]
    assert bool(report.failure) == (
        way.startswith("redirect") or (way == "robots" and not intranet)
    )


def test_a_host_that_does_not_resolve_is_named(crawler, names):
    report = crawler.run("https://exmaple.invalid/")
    assert report.failure and "cannot find the host exmaple.invalid" in report.messages[0]


@pytest.mark.parametrize(
    ("issued_to", "trusted", "cause"),
    [
        ("example.org", True, None),
        ("example.org", False, "issuer"),
        ("other.org", True, "mismatch"),
    ],
)
def test_certificates_are_verified_by_name_with_a_private_authority(
    crawler, new_site, names, clock, tmp_path, issued_to, trusted, cause
):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(issued_to).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure = new_site(tls=context)
    secure.routes["/"] = story("a")
    names["example.org"] = "127.0.0.1"
    url = f"https://example.org:{secure.port}/"
    schedule = schedule_for([url], ca_file=tmp_path / "ca.pem" if trusted else None)
    with LocalExecutor(Capacity.of(schedule), clock, names) as crawler.executor:
        report = crawler.run(url, depth=0)
    assert report.outcomes["new"] == (cause is None)
    assert not cause or (
        "bad TLS certificate" in report.messages[0] and cause in report.messages[0]
    )


def test_credentials_go_only_to_their_site_and_are_written_nowhere(
    crawler, site, new_site, monkeypatch
):
    monkeypatch.setenv("PAPER_KEY", "hush-4711")
    other = new_site("127.0.0.2")
    other.publish(0)
    site.routes |= {"/": story("a"), "/away": moved(other.url + "/", 302)}
    site.routes["/robots.txt"] = moved(other.url + "/robots.txt")
    report = crawler.run_file(
        f"""[[site]]
        url = ["{site.url}", "{site.url}/away"]
        intranet = true
        basic_auth = "desk:${{PAPER_KEY}}"
        headers = {{ X-Api-Key = "${{PAPER_KEY}}", Accept = "text/html" }}"""
    )
    assert {(r.headers["X-Api-Key"], r.headers["Authorization"]) for r in site.log} == {
        ("hush-4711", "Basic ZGVzazpodXNoLTQ3MTE=")
    }
    assert site.log[0].headers.get_all("Accept") == ["text/html"]
    assert {(r.headers["X-Api-Key"], r.headers["Authorization"]) for r in other.log} == {
        (None, None)
    }
    written = b"".join(file.read_bytes() for file in crawler.data.iterdir()) + repr(report).encode()
    assert b"hush" not in written and b"ZGVzazp" not in written


@pytest.mark.parametrize("bypassed", [False, True])
def test_the_usual_proxy_variables_work(
    crawler, site, new_site, clock, names, monkeypatch, bypassed
):
    proxy = new_site("127.0.0.2")
    proxy.routes[site.url + "/"] = site.routes["/"] = Reply(story("a"), headers={"So sloppy": 1})
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1" if bypassed else "elsewhere.invalid")
    with LocalExecutor(Capacity.of(schedule_for([site.url])), clock, names) as crawler.executor:
        assert crawler.run(depth=0).outcomes["new"] == 1
    assert (bool(site.log), bool(proxy.log)) == (bypassed, not bypassed)


def test_https_is_tunnelled_through_a_proxy(new_site, names, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("paper.example").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure, tunnels = new_site(tls=context), []
    secure.routes["/"] = Reply("page", headers={"So sloppy": 1})

    async def pipe(reader, writer):
        with closing(writer):
            while data := await reader.read(65536):
                writer.write(data)

    async def tunnel(reader, writer):
        tunnels.append(asyncio.current_task())
        await reader.readuntil(b"\r\n\r\n")
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", secure.port)
        writer.write(b"HTTP/1.0 200 Connection established\r\n\r\n")
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer))

    async def main():
        async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as proxy:
            monkeypatch.setenv("https_proxy", f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
            fetcher = HttpFetcher(Network(names), tmp_path / "ca.pem")
            request = Request("https://paper.example/", ACCESS)
            bodies = [(await fetcher.get(request, float)).body for _ in range(2)]
            await fetcher.close()
            await asyncio.wait(tunnels)
        return bodies

    assert (asyncio.run(main()), len(tunnels)) == ([b"page"] * 2, 1)


def test_a_bundle_without_certificates_is_named(crawler, tmp_path, monkeypatch):
    (tmp_path / "bundle.pem").write_text("not a certificate")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "bundle.pem"))
    crawler.executor = None
    with pytest.raises(UsageError, match=r"SSL_CERT_FILE: .* holds no certificate"):
        crawler.run()


@pytest.mark.parametrize(("text", "cause"), [(None, "there is no file"), ("x", "no certificate")])
def test_a_ca_file_that_cannot_be_used_is_named(tmp_path, text, cause):
    if text:
        (tmp_path / "ca.pem").write_text(text)
    with pytest.raises(UsageError, match=f"ca_file: .*{cause}"):
        tls_context(tmp_path / "ca.pem")
