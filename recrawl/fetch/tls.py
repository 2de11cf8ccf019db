"""The TLS context, which says whose certificates are believed."""

import os
import ssl
from pathlib import Path

import certifi

from recrawl.errors import UsageError


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Verifies against the usual authorities and, where given, a private one."""
    bundle = os.environ.get("SSL_CERT_FILE") or certifi.where()
    for path, name in ((bundle, "SSL_CERT_FILE"), (ca_file, "ca_file")):
        if path and not Path(path).is_file():
            raise UsageError(f"{name}: there is no file {path}")
    try:
        context = ssl.create_default_context(cafile=bundle, capath=os.environ.get("SSL_CERT_DIR"))
    except OSError:
        raise UsageError(f"SSL_CERT_FILE: {bundle} holds no certificate in PEM form") from None
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError:
            raise UsageError(f"ca_file: {ca_file} holds no certificate in PEM form") from None
    return context
