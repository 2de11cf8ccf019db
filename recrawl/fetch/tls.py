"""The TLS context, which says whose certificates are believed."""

import os
import ssl
from pathlib import Path

import certifi

from recrawl.errors import UsageError


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Verifies against the usual authorities and, where given, a private one."""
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
    return context
