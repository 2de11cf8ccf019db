"""Turn a fetched body into text, as a browser does."""

from recrawl.decoding import encoding_and_text


def decode(body: bytes, content_type: str = "") -> str:
    """The text of a body, given its Content-Type header. Bytes that do not fit become U+FFFD."""
    return encoding_and_text(body, content_type)[1]
