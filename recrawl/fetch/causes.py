"""Saying why a request failed, in the user's words. The libraries wrap the cause in layers."""

import re
import ssl
from collections.abc import Iterator

import httpcore

from recrawl.fetch.mending import Garbled

# OpenSSL's codes for a certificate that does not verify.
_UNKNOWN_ISSUER = (2, 20, 21)
_PRIVATE = {18: "it is self-signed", 19: "its chain ends at an issuer that is not trusted"}
_INVALID = {
    9: "it is not valid yet, or this machine's clock is wrong",
    10: "it has expired, or this machine's clock is wrong",
}
_NO_COMMON_GROUND = "it shares no cipher with recrawl, or wants a client certificate"
_TOO_OLD = "it speaks only a TLS older than 1.2, which browsers refuse too"
_HANDSHAKE = {
    "WRONG_VERSION_NUMBER": "it does not speak https, so try http://",
    "RECORD_LAYER_FAILURE": "it does not speak https, so try http://",
    "UNSUPPORTED_PROTOCOL": _TOO_OLD,
    "TLSV1_ALERT_PROTOCOL_VERSION": _TOO_OLD,
    "SSLV3_ALERT_HANDSHAKE_FAILURE": _NO_COMMON_GROUND,
    "TLSV13_ALERT_CERTIFICATE_REQUIRED": "it wants a client certificate",
    "TLSV1_UNRECOGNIZED_NAME": "it has no certificate for this host name",
    "DH_KEY_TOO_SMALL": "its Diffie-Hellman key is too short to be safe",
}
_SHORT_BODY = re.compile(r"received (\d+) bytes, expected (\d+)")  # as h11 puts it


def cause_of(fault: BaseException, *, answered: bool, has_ca_file: bool) -> str:
    """`answered` is whether the head of a response had arrived."""
    chain = list(_chain(fault))
    for link in chain:
        if isinstance(link, ssl.SSLCertVerificationError):
            return f"bad TLS certificate: {_certificate(link, has_ca_file)}"
        if isinstance(link, ssl.SSLError) and not answered:
            return f"TLS failed with the server: {_handshake(link)}"
        if isinstance(link, ConnectionRefusedError):
            return "connection refused: the site is down, or its port is wrong"
    detail = next((str(link) for link in reversed(chain) if str(link)), "the connection was lost")
    if isinstance(fault, httpcore.ProxyError):
        return f"the proxy refused: {detail}"
    if isinstance(fault, httpcore.ConnectError):
        return f"cannot connect: {detail}"
    if isinstance(fault, httpcore.LocalProtocolError):  # its own words may quote a secret header
        return "the request cannot be sent: a header holds a character that HTTP forbids"
    if isinstance(fault, httpcore.RemoteProtocolError):  # after mending, only an early close
        sizes = _SHORT_BODY.search(detail)
        detail = "the server closed the connection"
        detail += f" after {int(sizes[1]):,} of {int(sizes[2]):,} bytes" if sizes else ""
    elif not isinstance(fault, Garbled) and any(isinstance(e, ConnectionError) for e in chain):
        detail = "the server broke off the connection"
    return f"{'truncated' if answered else 'no response'}: {detail}"


def lacks_issuer(fault: BaseException) -> bool:
    """Whether a certificate was refused for want of the next one in its chain."""
    errors = (link for link in _chain(fault) if isinstance(link, ssl.SSLCertVerificationError))
    return any(error.verify_code in _UNKNOWN_ISSUER for error in errors)


def _certificate(error: ssl.SSLCertVerificationError, has_ca_file: bool) -> str:
    hint = "" if has_ca_file else " (ca_file can name a private authority)"
    if error.verify_code in _UNKNOWN_ISSUER:
        return (
            "its issuer is unknown: the server's chain lacks an intermediate certificate that "
            f"cannot be fetched, or ends at an authority that is not trusted{hint}"
        )
    if error.verify_code in _PRIVATE:
        return _PRIVATE[error.verify_code] + hint
    return _INVALID.get(error.verify_code) or error.verify_message.rstrip(".")


def _handshake(error: ssl.SSLError) -> str:
    if isinstance(error, ssl.SSLEOFError):
        return "it closed the connection"
    reason = getattr(error, "reason", None) or str(error)
    return _HANDSHAKE.get(reason) or reason.replace("_", " ").lower()


def _chain(fault: BaseException) -> Iterator[BaseException]:
    seen: list[BaseException] = []
    link: BaseException | None = fault
    while link is not None and link not in seen:
        seen.append(link)
        yield link
        link = link.__cause__ or link.__context__
