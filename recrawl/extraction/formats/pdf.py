"""Read the text of a PDF with pypdf, which the `pdf` extra installs."""

import logging
from io import BytesIO

from recrawl.extraction.formats.content import Content, by_hash, lines_of
from recrawl.model.document import Doubt, Kind
from recrawl.parse.words import tidy

MAX_PDF_PAGES = 2000
_END_BYTES = 2048  # within which a whole file has its end mark

# pypdf logs each flaw that it repairs, which would otherwise reach stderr.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def read_pdf(body: bytes) -> Content:
    """The file's lines or, failing those, its hash. An empty password is tried if it is locked."""
    try:
        from pypdf import PdfReader
        from pypdf.errors import DependencyError, FileNotDecryptedError
    except ImportError:
        return _without_extra(body)
    try:
        reader = PdfReader(BytesIO(body))
        if len(reader.pages) > MAX_PDF_PAGES:
            return _unread(body, f"over {MAX_PDF_PAGES} pages")
        lines = lines_of("\n".join(page.extract_text() for page in reader.pages))
        title = tidy(str(reader.metadata.title or "")) if reader.metadata else ""
    except DependencyError:  # pypdf was installed without its ciphers
        return _without_extra(body)
    except FileNotDecryptedError:
        return _unread(body, "locked with a password")
    except Exception:  # on a damaged file pypdf raises nearly any kind
        if b"%%EOF" not in body[-_END_BYTES:]:
            return Content(Kind.PDF, note="the PDF is cut short", is_broken=True)
        return _unread(body, "damaged")
    return Content(Kind.PDF, lines, title) if lines else _unread(body, "no readable text")


def _without_extra(body: bytes) -> Content:
    note = "tracked by its hash; install recrawl[pdf] to compare text"
    return by_hash(body, Kind.PDF, note, Doubt.NEEDS_PDF_EXTRA)


def _unread(body: bytes, why: str) -> Content:
    return by_hash(body, Kind.PDF, f"{why}, so tracked by its hash", Doubt.UNREADABLE)
