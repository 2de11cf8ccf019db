"""Completing a certificate chain that a server sends without its intermediates, as browsers do.

A certificate names where its issuer's is published (AIA, RFC 5280). What is fetched from there is
believed no more than what the server sends: the chain must still lead to a trusted root.
"""

import re
import ssl
import time
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID

from recrawl import urls
from recrawl.durations import DAY_S
from recrawl.fetch.tls import tls_context

Download = Callable[[str], Awaitable[bytes]]  # gives nothing where it fails

MAX_INTERMEDIATES = 3
_MAX_ADDRESSES = 2  # tried for each certificate
_KEPT = 64  # contexts take about a megabyte each, but many servers lack the same intermediate
_KEPT_S = DAY_S
_READERS: tuple[Callable[[bytes], list[x509.Certificate]], ...] = (
    lambda data: [x509.load_der_x509_certificate(data)],
    x509.load_pem_x509_certificates,
    pkcs7.load_der_pkcs7_certificates,
    pkcs7.load_pem_pkcs7_certificates,
)
_MALFORMED = (ValueError, TypeError, KeyError, x509.InvalidVersion, x509.DuplicateExtension)


class Chains:
    def __init__(self, ca_file: Path | None) -> None:
        self._context_with = lru_cache(_KEPT)(partial(tls_context, ca_file))
        self._published: dict[str, tuple[float, list[x509.Certificate]]] = {}  # by address

    async def contexts(self, leaf: bytes, download: Download) -> AsyncIterator[ssl.SSLContext]:
        """Contexts to try for the server of `leaf`, each with one more intermediate."""
        lowest, found = next(iter(_certificates(leaf)), None), b""
        for _ in range(MAX_INTERMEDIATES):
            if lowest is None or (lowest := await self._issuer_of(lowest, download)) is None:
                return
            found += lowest.public_bytes(Encoding.DER)
            yield self._context_with(found)

    async def _issuer_of(
        self, certificate: x509.Certificate, download: Download
    ) -> x509.Certificate | None:
        for url in _issuer_addresses(certificate)[:_MAX_ADDRESSES]:
            expires, candidates = self._published.get(url, (0.0, []))
            if expires <= time.monotonic() or not candidates:
                candidates = _certificates(await download(url))
                self._published[url] = (time.monotonic() + _KEPT_S, candidates)
                if len(self._published) > _KEPT:
                    del self._published[next(iter(self._published))]
            for each in candidates:
                with suppress(*_MALFORMED):
                    if each.subject == certificate.issuer and not _may_be_a_root(each):
                        return each
        return None


def _may_be_a_root(certificate: x509.Certificate) -> bool:
    """Whether it names itself as its issuer.

    OpenSSL compares names loosely, and would trust such a certificate. This is looser still.
    """
    subject, issuer = (
        sorted(re.sub(r"[^A-Za-z0-9]", "", str(part.value)).lower() for part in name)
        for name in (certificate.subject, certificate.issuer)
    )
    return subject == issuer


def _issuer_addresses(certificate: x509.Certificate) -> list[str]:
    try:
        ways = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
    except (x509.ExtensionNotFound, x509.UnsupportedGeneralNameType, *_MALFORMED):
        return []
    return [
        url
        for way in ways
        if way.access_method == AuthorityInformationAccessOID.CA_ISSUERS
        and isinstance(way.access_location, x509.UniformResourceIdentifier)
        and (url := urls.resolve(way.access_location.value, None))
    ]


def _certificates(data: bytes) -> list[x509.Certificate]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about other people's certificates
        for read in _READERS:
            with suppress(UnsupportedAlgorithm, *_MALFORMED):
                return read(data)
    return []
