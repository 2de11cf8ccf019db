import datetime
import random
import struct
import sys
from dataclasses import replace

import pytest

from recrawl import extras
from recrawl.detect.memory import Memory
from recrawl.extraction.formats import office, workbooks
from recrawl.model.document import Baseline, Doubt, Kind, Verdict
from tests.detect.files import bare_word, members_of, open_document, slides, word, workbook, zipped
from tests.detect.pages import Watch, between, first


def without_extra(patch):
    for module in ("docx", "docx.package", "pptx", "openpyxl"):
        patch.setitem(sys.modules, module, None)


@pytest.mark.parametrize("make", [word, workbook, slides, open_document, bare_word])
def test_a_new_export_is_nothing_and_a_changed_word_is_one_edit(make):
    watch = Watch(make())
    assert watch.visit(make(day=2)).verdict is Verdict.SAME_TEXT
    finding = watch.visit(make("five", day=3))
    assert (finding.verdict, finding.document.kind) == (Verdict.EDIT, Kind.OFFICE)
    assert (finding.edit.removed_text, finding.edit.added_text) == ("four", "five")
    assert finding.doubt == (Doubt.UNREADABLE if make is bare_word else None)


def test_tables_footers_and_notes_are_read():
    document = first(word()).document
    assert (document.title, document.text) == (
        "Fares",
        "The fare is four pounds.\nPier | North\nDraft",
    )
    assert first(slides()).document.text == "Fares\nThe fare is four pounds.\nSmile"
    assert first(open_document()).document.text == "Fares\nNorth pier | four pounds"


def test_tracked_changes_are_read_as_accepted():
    members = members_of(word())
    tracked = (
        b"<w:p><w:del><w:r><w:delText>Open</w:delText></w:r></w:del>"
        b"<w:ins><w:r><w:t>Shut</w:t></w:r></w:ins></w:p><w:sectPr"
    )
    members["word/document.xml"] = members["word/document.xml"].replace(b"<w:sectPr", tracked)
    assert between(word(), zipped(members)).edit.added_text == "Shut"


def test_cells_are_shown_as_a_spreadsheet_shows_them():
    rows = [(datetime.date(2026, 4, 1), None, 0.1 + 0.2, 3.0, "=C3*2")]
    assert first(workbook(rows=rows)).document.text.splitlines() == [
        "Sheet: Sheet",
        "Pier | Fare",
        "North | four",
        "2026-04-01 | | 0.3 | 3 | =C3*2",
    ]


@pytest.mark.parametrize("make", [word, workbook, slides])
def test_without_the_extra_it_is_named_and_installing_it_raises_no_alert(make, monkeypatch):
    old, again, edited, last = make(), make(day=2), make("five"), make("five", day=3)
    with monkeypatch.context() as patch:
        without_extra(patch)
        watch = Watch(old)
        finding = watch.visit(again)
        assert not finding.changed and "recrawl[office]" in finding.doubt.advice
        assert watch.visit(edited).changed
    finding = watch.visit(last)
    assert (finding.changed, finding.doubt) == (False, None)


def test_a_file_that_is_cut_short_is_no_edit():
    label = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
    assert between(word(), word()[:3000], content_type=label).verdict is Verdict.DROPOUT


def test_a_file_beyond_a_limit_is_doubted_and_still_watched(monkeypatch):
    monkeypatch.setattr(office, "MAX_UNPACKED_BYTES", 1000)
    assert first(word()).doubt is Doubt.UNREADABLE
    assert between(word(), word("five")).changed and not between(word(), word(day=2)).changed
    monkeypatch.undo()
    monkeypatch.setattr(workbooks, "MAX_CELLS", 3)
    assert "over 3 cells" in first(workbook()).reason


def test_a_member_that_understates_its_size_is_not_unpacked():
    body = zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": b" " * 5_000_000})
    lying = body.replace(struct.pack("<I", 5_000_000), struct.pack("<I", 50))
    assert first(lying).doubt is Doubt.UNREADABLE


@pytest.mark.parametrize("make", [workbook, open_document, bare_word])
def test_damage_anywhere_gives_a_verdict(make):
    rng, body = random.Random(1), make()
    for _ in range(40):
        damaged = bytearray(body)
        damaged[rng.randrange(4, len(body))] ^= 1 << rng.randrange(8)
        assert first(bytes(damaged)).verdict in (Verdict.FIRST, Verdict.DROPOUT)


def test_any_other_archive_is_compared_by_its_members():
    assert not between(zipped({"a.txt": "1"}), zipped({"a.txt": "1"}, day=2)).changed
    edit = between(zipped({"a.txt": "1"}), zipped({"a.txt": "2"})).edit
    assert edit and not edit.number_changed


@pytest.mark.parametrize("make", [word, workbook])
def test_a_file_that_an_older_extractor_stored_by_its_hash_is_read_again(make):
    stored = first(b"\x00\x01" * 100)
    memory = Memory.from_bytes(stored.memory)
    document = replace(memory.reading.document, extractor="recrawl/2")
    old = replace(memory, reading=replace(memory.reading, document=document))
    previous = Baseline(make(), memory=old.to_bytes())
    assert not first(make(day=2), previous=previous).changed
    assert first(make("five"), previous=previous).edit.added_text == "five"


def test_a_page_is_due_for_another_reading_once_its_extra_is_installed(monkeypatch):
    assert extras.is_answered(Doubt.NEEDS_OFFICE_EXTRA) and extras.is_answered(
        Doubt.NEEDS_PDF_EXTRA
    )
    without_extra(monkeypatch)
    assert not any(map(extras.is_answered, (Doubt.NEEDS_OFFICE_EXTRA, Doubt.UNREADABLE, None)))
