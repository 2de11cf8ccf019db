"""The one call that turns bytes into text, for fetched bodies and users' files alike."""

from w3lib.encoding import html_to_unicode


def encoding_and_text(body: bytes, content_type: str = "") -> tuple[str, str]:
    """The Python codec that a browser would read these bytes with, and the text that it gives."""
    if body[-5:].lower() == b"<meta":  # w3lib's scanner panics unless something follows this
        body += b" "
    return html_to_unicode(content_type, body)
