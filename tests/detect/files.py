"""Office files, calendars and feeds, made as their usual programs make them."""

import io
import zipfile

import docx
import openpyxl
import pptx

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
ODF = "urn:oasis:names:tc:opendocument:xmlns"


def zipped(members, day=1):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name, (2026, 3, day, 9, 0, 0)), data, 8)
    return file.getvalue()


def members_of(body):
    archive = zipfile.ZipFile(io.BytesIO(body))
    return {name: archive.read(name) for name in archive.namelist()}


def saved(document, day):
    document.save(file := io.BytesIO())
    return zipped(members_of(file.getvalue()), day)


def word(fare="four", day=1, cell="North", footer="Draft"):
    document = docx.Document()
    document.core_properties.author = f"export {day}"
    document.core_properties.title = "Fares"
    document.add_paragraph("The fare is ").add_run(f"{fare} pounds.").bold = True
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Pier", cell
    document.sections[0].footer.paragraphs[0].text = footer
    return saved(document, day)


def workbook(fare="four", day=1, rows=()):
    book = openpyxl.Workbook()
    book.properties.creator = f"export {day}"
    for row in (("Pier", "Fare"), ("North", fare), *rows):
        book.active.append(row)
    return saved(book, day)


def slides(fare="four", day=1, note="Smile"):
    deck = pptx.Presentation()
    deck.core_properties.author = f"export {day}"
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Fares", f"The fare is {fare} pounds."
    slide.notes_slide.notes_text_frame.text = note
    return saved(deck, day)


def bare_word(fare="four", day=1):
    """With no relationships, so that Word would refuse it."""
    text = f"<w:p><w:r><w:t>The fare is {fare} pounds.</w:t></w:r></w:p>"
    body = f'<w:document xmlns:w="{WORD}"><w:body>{text}</w:body></w:document>'
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": body}, day)


def open_document(fare="four", day=1):
    cells = (
        "<t:table-cell><x:p>North<x:s/>pier</x:p></t:table-cell>"
        f"<t:table-cell><x:p><x:span>{fare}</x:span> pounds</x:p></t:table-cell>"
        '<t:table-cell t:number-columns-repeated="16382"/>'
    )
    table = f"<x:h>Fares</x:h><t:table><t:table-row>{cells}</t:table-row></t:table>"
    content = f'<content xmlns:t="{ODF}:table:1.0" xmlns:x="{ODF}:text:1.0">{table}</content>'
    return zipped({"mimetype": "", "content.xml": content, "meta.xml": f"<m>{day}</m>"}, day)


def calendar(*starts, stamp=0):
    events = "".join(
        f"BEGIN:VEVENT\r\nUID:{stamp}-{start}\r\nDTSTAMP:2026031{stamp}T091500Z\r\n"
        f"SEQUENCE:{stamp}\r\nDTSTART;TZID=Europe/London:202604{start}00\r\n"
        "SUMMARY:Harbour\r\n  board\r\nLOCATION:Room 1\\, Quay House\r\nEND:VEVENT\r\n"
        for start in starts
    )
    return f"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:{stamp}\r\n{events}END:VCALENDAR\r\n"


def entry(guid=None, title=None, description=None, link=None):
    parts = {"title": title, "description": description, "link": link}
    inside = "".join(f"<{name}>{text}</{name}>" for name, text in parts.items() if text)
    identifier = f'<guid isPermaLink="false">{guid}</guid>' if guid else ""
    return f"<item>{inside}{identifier}</item>"


def rss(*entries, built=""):
    head = f"<title>Ferry</title><lastBuildDate>{built}</lastBuildDate>"
    return f'<rss version="2.0"><channel>{head}{"".join(entries)}</channel></rss>'
