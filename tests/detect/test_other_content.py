import io
import sys

import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from recrawl.model.document import Doubt, Kind, Verdict
from tests.detect.pages import Watch, between, first


def pdf(text, producer="one", password=None):
    writer = PdfWriter()
    page = writer.add_blank_page(300, 100)
    font = DictionaryObject({NameObject("/Subtype"): NameObject("/Type1")})
    font[NameObject("/BaseFont")] = NameObject("/Helvetica")
    fonts = DictionaryObject({NameObject("/F"): font})
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    stream = ContentStream(None, writer)
    stream.set_data(f"BT /F 12 Tf 10 50 Td ({text}) Tj ET".encode())
    page.replace_contents(stream)
    writer.add_metadata({"/Producer": producer})
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def test_plain_text_may_be_rewrapped_but_not_reworded():
    old = "Boats leave at nine\nfrom the <b> pier.\n"
    assert first(old, content_type="text/plain").document.kind is Kind.TEXT
    rewrapped = "Boats leave\r\nat nine from the <b> pier."
    assert not between(old, rewrapped, content_type="text/plain").changed
    edit = between(old, old.replace("nine", "ten"), content_type="text/plain").edit
    assert (edit.removed_text, edit.added_text) == ("nine", "ten")


@pytest.mark.parametrize(
    ("new", "changed"),
    [
        ('{\n "b": [1, 2.50], "a": "\\u00e9"}', False),
        ('{"a": "é", "b": [2.5, 1]}', True),
        ('{"a": "é", "b": ["1", 2.5]}', True),
        ('{"a": "é", "b": [1, -2.5]}', True),
        ('{"a": "é", "c": [1, 2.5]}', True),
    ],
)
def test_json_is_compared_by_its_values(new, changed):
    assert between('{"a": "é", "b": [1, 2.5]}', new).changed is changed


def test_json_that_is_cut_short_is_no_edit():
    finding = between('{"a": 1}', '{"a": ', content_type="application/json")
    assert finding.verdict is Verdict.DROPOUT


def test_a_pdf_is_compared_by_its_text():
    assert not between(pdf("Fare is 4"), pdf("Fare is 4", "two")).changed
    assert between(pdf("Fare is 4"), pdf("Fare is 5")).edit.added_text == "5"
    assert between(pdf("Fare is 4"), pdf("Fare is 5")[:200]).verdict is Verdict.DROPOUT


def test_without_the_extra_a_pdf_is_tracked_by_its_hash(monkeypatch):
    old, new = pdf("Fare is 4"), pdf("Fare is 4", "two")
    monkeypatch.setitem(sys.modules, "pypdf", None)
    finding = between(old, new)
    assert finding.changed
    assert "recrawl[pdf]" in finding.doubt.advice


def test_a_locked_pdf_is_read_if_its_password_is_empty():
    assert first(pdf("Fare is 4", password="")).document.text == "Fare is 4"
    assert first(pdf("Fare is 4", password="secret")).doubt is Doubt.UNREADABLE


def test_installing_the_extra_raises_no_alert(monkeypatch):
    body = pdf("Fare is 4")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pypdf", None)
        watch = Watch(body)
    assert not watch.visit(pdf("Fare is 4", "two")).changed


def test_anything_else_is_tracked_by_its_hash():
    picture = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
    assert first(picture).document.kind is Kind.BINARY
    assert between(picture, picture).verdict is Verdict.SAME_TEXT
    assert between(picture, picture + b"\0").verdict is Verdict.EDIT
