"""Read office files, which are zip archives, with the libraries of the `office` extra.

Where a library is missing or refuses the file, the members that hold its content stand in. So a
file that is exported afresh is no change in either case.
"""

import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from recrawl.errors import RecrawlError
from recrawl.extraction.formats.content import Content, by_hash, fingerprint
from recrawl.extraction.formats.paragraphs import paragraphs_of
from recrawl.extraction.formats.workbooks import read_workbook
from recrawl.extraction.formats.xml import parse_xml
from recrawl.model.document import Doubt, Kind
from recrawl.parse.words import tidy

MAX_UNPACKED_BYTES = 64 * 1024 * 1024
MAX_MEMBERS = 10_000

_EXTENSIONS = ("docx", "xlsx", "pptx", "odt", "ods", "odp")
_LABELS = ("officedocument", "opendocument")
# Members that say when and how the file was saved, or how it looks.
_NOT_CONTENT = re.compile(
    r"^(?:docProps|customXml|Thumbnails|Configurations2|META-INF)/|/(?:theme|printerSettings)/"
    r"|\.rels$|(?:^|/)(?:\[Content_Types\]|meta|(?:webS|s)ettings|styles\w*|fontTable|calcChain"
    r"|(?:view|pres)Props)\.xml$"
)
_WITH_PARAGRAPHS = re.compile(r"(?:word|ppt/slides)/[^/]+\.xml|content\.xml")
# The kinds of part, beside a document's body or a slide, whose words a reader sees.
_BESIDE = ("header", "footer", "footnotes", "endnotes", "notesSlide", "chart", "diagramData")


def read_zip(body: bytes, label: str, extension: str) -> Content:
    """An office file by its words, and any other archive by the checksums of its members."""
    try:
        archive = ZipFile(BytesIO(body))
    except Exception:  # on a damaged file zipfile raises several kinds
        if extension in _EXTENSIONS or any(each in label for each in _LABELS):
            return Content(Kind.OFFICE, note="the file is cut short or damaged", is_broken=True)
        return by_hash(body, Kind.BINARY, "not text, so tracked by its hash")
    members = [each for each in archive.infolist() if not each.filename.endswith("/")]
    members.sort(key=lambda member: member.filename)
    read = _reader_of({member.filename for member in members})
    if not read:
        return Content(Kind.BINARY, (_checksum("an archive", members),), note="an archive")
    try:
        parts = _unpacked(archive, members)
    except Exception as error:
        why = str(error) if isinstance(error, RecrawlError) else "damaged"
        return _by_members(members, {}, why, Doubt.UNREADABLE)
    try:
        with warnings.catch_warnings(action="ignore"):  # of features that the libraries pass over
            content = read(parts)
    except ImportError:
        return _by_members(members, parts, "recrawl[office] is missing", Doubt.NEEDS_OFFICE_EXTRA)
    except Exception as error:  # on a malformed file the libraries raise nearly any kind
        why = str(error) if isinstance(error, RecrawlError) else "malformed"
        return _by_members(members, parts, why, Doubt.UNREADABLE)
    return content if content.lines else _by_members(members, parts, "no text", Doubt.UNREADABLE)


def _reader_of(names: set[str]) -> Callable[[dict[str, bytes]], Content] | None:
    if {"mimetype", "content.xml"} <= names:
        return _open_document
    folders = {name.partition("/")[0] for name in names if name.endswith(".xml")}
    readers = {"word": _word, "xl": _workbook, "ppt": _slides}
    found = (read for folder, read in readers.items() if folder in folders)
    return next(found, None) if "[Content_Types].xml" in names else None


def _unpacked(archive: ZipFile, members: list[ZipInfo]) -> dict[str, bytes]:
    """Each member's bytes, within the limits even if it understates its size. Media are empty."""
    wanted = [each for each in members if each.filename.endswith((".xml", ".rels"))]
    if len(members) > MAX_MEMBERS or sum(each.file_size for each in wanted) > MAX_UNPACKED_BYTES:
        raise RecrawlError(f"over {MAX_UNPACKED_BYTES >> 20} MB or {MAX_MEMBERS:,} members")
    parts = {member.filename: b"" for member in members}
    for member in wanted:
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile bounds no other
            raise RecrawlError("compressed as no office file is")
        with archive.open(member) as file:
            parts[member.filename] = file.read(member.file_size)
    return parts


def _package(parts: dict[str, bytes]) -> BytesIO:
    """The parts as an archive with no compression, which a library can open safely."""
    with ZipFile(file := BytesIO(), "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return file


def _by_members(members: list[ZipInfo], parts: dict[str, bytes], why: str, doubt: Doubt) -> Content:
    """The paragraphs of those members that have any, and one checksum for the rest."""
    lines, others = list[str](), []
    for member in members:
        name = member.filename
        if _WITH_PARAGRAPHS.fullmatch(name) and (found := _paragraphs(parts.get(name, b""))):
            lines += found
        elif not _NOT_CONTENT.search(name):
            others.append(member)
    if others or not lines:
        lines.append(_checksum("parts", others))
    note = f"{why}, so compared by its members"
    return Content(Kind.OFFICE, tuple(lines), note=note, doubt=doubt)


def _checksum(what: str, members: list[ZipInfo]) -> str:
    listed = [(member.filename, member.file_size, member.CRC) for member in members]
    return f"{what} with the hash {fingerprint(ascii(listed).encode())}"


def _paragraphs(xml: bytes) -> list[str]:
    root = parse_xml(xml)
    return [] if root is None else list(paragraphs_of(root))


def _open_document(parts: dict[str, bytes]) -> Content:
    lines = _paragraphs(parts["content.xml"]) + _paragraphs(parts.get("styles.xml", b""))
    meta = parse_xml(parts.get("meta.xml", b""))
    title = "" if meta is None else meta.findtext(".//{*}title") or ""
    return Content(Kind.OFFICE, tuple(lines), tidy(title))


def _word(parts: dict[str, bytes]) -> Content:
    from docx.package import Package  # unlike `docx.Document`, it opens templates too

    package = Package.open(_package(parts))
    return _of_parts([package.main_document_part], parts)


def _slides(parts: dict[str, bytes]) -> Content:
    from pptx import Presentation

    return _of_parts((slide.part for slide in Presentation(_package(parts)).slides), parts)


def _of_parts(pages: Iterable[Any], parts: dict[str, bytes]) -> Content:
    """The words of a document's body or of each slide, followed by those that stand beside it."""
    lines: list[str] = []
    for page in pages:
        links = (link for link in page.rels.values() if not link.is_external)
        beside = {link.target_part for link in links if link.reltype.endswith(_BESIDE)}
        for part in (page, *sorted(beside, key=lambda part: str(part.partname))):
            root = parse_xml(part.blob)
            if root is None:
                raise RecrawlError(f"{part.partname} is malformed")
            lines += paragraphs_of(root)
    return _titled(Content(Kind.OFFICE, tuple(lines)), parts)


def _workbook(parts: dict[str, bytes]) -> Content:
    return _titled(read_workbook(_package(parts)), parts)


def _titled(content: Content, parts: dict[str, bytes]) -> Content:
    properties = parse_xml(parts.get("docProps/core.xml", b""))
    title = None if properties is None else properties.findtext("{*}title")
    return replace(content, title=tidy(title or ""))
