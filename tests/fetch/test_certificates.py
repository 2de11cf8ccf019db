"""Older ciphers and incomplete chains are read, and no certificate goes unverified."""

import asyncio
import datetime
import ssl
from dataclasses import replace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    pkcs7,
)

from recrawl.fetch.fetcher import Request
from recrawl.fetch.http import HttpFetcher
from recrawl.fetch.network import Network
from tests.fetch.wire import ACCESS
from tests.support.web import moved

HOST = "paper.example"


class Holder:
    """A key and its certificate, which lacks all that a strict verifier would ask for."""

    def __init__(self, name, issuer=None, issuer_at=None, *, key=None, issuer_name=None, days=9):
        self.key, self.name = key or ec.generate_private_key(ec.SECP256R1()), name
        issuer, now = issuer or self, datetime.datetime.now(datetime.UTC)
        names = (
            x509.Name.from_rfc4514_string(f"CN={n}") for n in (issuer_name or issuer.name, name)
        )
        dates = (now + datetime.timedelta(each) for each in (-9, days))
        draft = x509.CertificateBuilder(*names, self.key.public_key(), 1, *dates)
        draft = draft.add_extension(x509.BasicConstraints(name != HOST, None), True)
        draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False)
        if issuer_at:
            where = x509.UniformResourceIdentifier(issuer_at)
            way = x509.AccessDescription(x509.AuthorityInformationAccessOID.CA_ISSUERS, where)
            draft = draft.add_extension(x509.AuthorityInformationAccess([way]), False)
        self.certificate = draft.sign(issuer.key, hashes.SHA256())
        self.der, self.pem = map(self.certificate.public_bytes, (Encoding.DER, Encoding.PEM))


ROOT = Holder("root")
MIDDLE = Holder("middle", ROOT)


@pytest.fixture
def shelf(site):
    """Where certificates are published, on the host of the server itself."""
    site.url = f"http://{HOST}:{site.port}"
    return site


@pytest.fixture
def fetch(new_site, names, tmp_path):
    """Fetches twice, on two connections, from a server with this chain. Gives the error, if any."""

    def run(leaf, *chain, trusted=ROOT, ciphers=None, access=ACCESS):
        secret = leaf.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (tmp_path / "server.pem").write_bytes(secret + b"".join(c.pem for c in (leaf, *chain)))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / "server.pem")
        if ciphers:
            context.maximum_version = ssl.TLSVersion.TLSv1_2
            context.set_ciphers(ciphers)
        server, ca_file = new_site(tls=context), trusted and tmp_path / "ca.pem"
        if trusted:
            ca_file.write_bytes(trusted.pem)
        names[HOST] = "127.0.0.1"

        async def twice():
            fetcher = HttpFetcher(Network(names), ca_file)
            for _ in range(2):
                got = await fetcher.get(Request(f"https://{HOST}:{server.port}/", access), float)
                await fetcher.close()
            return got.response.error

        error = asyncio.run(twice())
        assert len(server.log) == (0 if error else 2)
        return error

    return run


def test_the_older_ciphers_of_browsers_are_spoken_and_still_verified(fetch):
    leaf = Holder(HOST, ROOT, key=rsa.generate_private_key(65537, 2048))
    for ciphers in ("AES256-GCM-SHA384", "AES128-SHA", "ECDHE-RSA-AES256-SHA"):
        assert fetch(leaf, ciphers=ciphers) is None
    assert "bad TLS certificate" in fetch(leaf, ciphers="AES128-SHA", trusted=Holder("other"))
    assert "shares no cipher" in fetch(leaf, ciphers="CAMELLIA128-SHA")


@pytest.mark.parametrize(
    "published",
    [
        MIDDLE.der,
        MIDDLE.pem,
        pkcs7.serialize_certificates([ROOT.certificate, MIDDLE.certificate], Encoding.DER),
        moved("/elsewhere"),
    ],
    ids=["DER", "PEM", "PKCS 7", "redirected"],
)
def test_a_missing_intermediate_is_fetched_once_and_without_credentials(fetch, shelf, published):
    shelf.routes |= {"/middle": published, "/elsewhere": MIDDLE.der}
    access = replace(ACCESS, headers=(("Authorization", "hush"),))
    assert fetch(Holder(HOST, MIDDLE, shelf.url + "/middle"), access=access) is None
    assert shelf.asked("/middle") == ["/middle"]
    assert not any(request.headers["Authorization"] for request in shelf.log)


@pytest.mark.parametrize(("missing", "is_read"), [(3, True), (4, False)])
def test_up_to_three_intermediates_are_fetched(fetch, shelf, missing, is_read):
    lowest = ROOT
    for number in range(missing):
        lowest = Holder(f"middle{number}", lowest, f"{shelf.url}/{lowest.name}")
        shelf.routes[f"/{lowest.name}"] = lowest.der
    assert (fetch(Holder(HOST, lowest, f"{shelf.url}/{lowest.name}")) is None) == is_read
    assert len(shelf.log) == 3


@pytest.mark.parametrize(
    "issuer",
    [
        Holder("own"),
        Holder("own", issuer_name="OWN"),
        Holder("own", Holder("unknown")),
        Holder("own", Holder("root")),
        Holder("own", Holder(HOST, ROOT)),
    ],
    ids=["a root", "a root in other letters", "unknown", "forged", "issued by a server"],
)
def test_a_fetched_certificate_is_never_trusted_by_itself(fetch, shelf, issuer):
    shelf.routes["/issuer"] = issuer.der
    assert "bad TLS certificate" in fetch(Holder(HOST, issuer, shelf.url + "/issuer"))
    assert shelf.log


@pytest.mark.parametrize("intranet", [False, True])
def test_the_address_of_an_intermediate_passes_the_guard(fetch, new_site, intranet):
    inner = new_site("127.0.0.2")
    inner.routes["/middle"] = MIDDLE.der
    leaf = Holder(HOST, MIDDLE, inner.url + "/middle")
    assert (fetch(leaf, access=replace(ACCESS, intranet=intranet)) is None) == intranet
    assert bool(inner.log) == intranet


@pytest.mark.parametrize("published", [None, b"junk", MIDDLE.pem + b" " * 70_000], ids=range(3))
def test_an_intermediate_that_cannot_be_had_is_named_as_the_cause(fetch, shelf, published):
    shelf.routes["/middle"] = published
    error = fetch(Holder(HOST, MIDDLE, shelf.url + "/middle"))
    assert "lacks an intermediate certificate" in error and "ca_file" not in error


def test_ca_file_is_suggested_only_where_it_could_help(fetch):
    assert "self-signed (ca_file can" in fetch(Holder(HOST), trusted=None)
    assert "not trusted (ca_file can" in fetch(Holder(HOST, ROOT), ROOT, trusted=None)
    expired = fetch(Holder(HOST, ROOT, days=-1))
    assert "expired" in expired and "ca_file" not in expired


def test_ca_file_may_hold_an_intermediate(fetch):
    assert fetch(Holder(HOST, MIDDLE), trusted=MIDDLE) is None
