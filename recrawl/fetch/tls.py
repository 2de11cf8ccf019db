"""TLS contexts, which say whose certificates are believed and which ciphers are spoken."""

import os
import ssl
from pathlib import Path

import certifi

from recrawl.errors import UsageError

# Python's own choice for TLS 1.2, and after it what browsers also offer: SHA-1 as a MAC, and RSA
# key exchange. Level 2 still refuses short keys, and certificates that are signed with SHA-1.
_CIPHERS = (
    "@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AESGCM:kRSA+AESGCM:DHE+AES:kRSA+AES"
    ":!aNULL:!eNULL:!aDSS:!AESCCM"
)
_OP_LEGACY_SERVER_CONNECT = 0x4  # for servers without RFC 5746; Python 3.11 has no name for it


def tls_context(ca_file: Path | None, intermediates: bytes = b"") -> ssl.SSLContext:
    """Verifies against the usual authorities and, where given, a private one.

    `intermediates`, in DER, only help to link a chain to one of those. None may be self-issued,
    since OpenSSL would take that for a root.
    """
    bundle = os.environ.get("SSL_CERT_FILE") or certifi.where()
    try:
        name, path = "SSL_CERT_FILE", Path(bundle)
        context = ssl.create_default_context(cafile=path, capath=os.environ.get("SSL_CERT_DIR"))
        if ca_file:
            name, path = "ca_file", ca_file
            context.load_verify_locations(path)
    except OSError:
        problem = "{} holds no certificate in PEM form" if path.is_file() else "there is no file {}"
        raise UsageError(f"{name}: {problem.format(path)}") from None
    # Python 3.13's strictness refuses private authorities that curl and browsers accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if intermediates:
        context.verify_flags &= ~ssl.VERIFY_X509_PARTIAL_CHAIN  # or a chain could end at them
        context.load_verify_locations(cadata=intermediates)
    else:
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # `ca_file` need not hold a root
    return _like_a_browser(context)


def peeking_context() -> ssl.SSLContext:
    """Verifies nothing, and serves only to see a certificate: no request can be sent under it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return _like_a_browser(context)


def _like_a_browser(context: ssl.SSLContext) -> ssl.SSLContext:
    context.set_ciphers(_CIPHERS)
    context.set_alpn_protocols(["http/1.1"])
    context.options |= _OP_LEGACY_SERVER_CONNECT
    return context
