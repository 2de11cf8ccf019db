import json
from base64 import b64decode

import pytest
from frostwork.encoding import codec_name
from hypothesis import given
from hypothesis import strategies as st

from recrawl.parse.charset import declared_encoding, decode

FRENCH = "Le conseil a décidé de rouvrir l’école près du marché dès l’été, à côté du théâtre."
TEXTS = [
    ("utf-8", FRENCH),
    ("utf-8-sig", FRENCH),
    ("utf-16", FRENCH),
    ("utf-16-be", FRENCH),
    ("utf-32", FRENCH),
    ("cp1252", FRENCH),
    ("cp1250", "Rada miasta zdecydowała, że szkoła będzie otwarta już we wrześniu, mówią władze."),
    ("cp1251", "Городской совет решил открыть новую школу рядом с рынком уже этим летом."),
    ("cp1253", "Το δημοτικό συμβούλιο αποφάσισε να ανοίξει το νέο σχολείο αυτό το καλοκαίρι."),
    ("cp932", "市議会は、この夏に市場の近くで新しい学校を開くことを決めました。"),
    ("iso2022_jp", "市議会は、この夏に市場の近くで新しい学校を開くことを決めました。"),
]
LABELS = ["", "utf-8", "utf8", "uft-8", "UTF-16", "iso-8859-1", "us-ascii", "none", "base64"]


@pytest.mark.parametrize(("encoding", "text"), TEXTS)
def test_a_wrong_misspelt_or_absent_label_changes_nothing(encoding, text):
    for label in [*LABELS, encoding]:
        page = f'<meta charset="{label}"><p>{text}</p>'
        assert decode(page.encode(encoding), f"text/html; charset={label}") == page, label


@pytest.mark.parametrize("label", ["iso-8859-15", "ISO8859_15", "'iso-885915'", "latin9"])
def test_the_label_decides_where_the_bytes_cannot(label):
    assert decode(b"<p>5 \xa4</p>", f"text/html; charset={label}") == "<p>5 €</p>"


def test_a_pasted_legacy_byte_does_not_spoil_utf8():
    assert decode("déjà vu, café".encode() + b" it\x92s") == "déjà vu, café it’s"


@given(st.text(st.characters(codec="utf-8", min_codepoint=32)), st.sampled_from(LABELS))
def test_utf8_is_always_read_as_utf8(text, label):
    assert decode(f"<p>{text}".encode(), f"text/html; charset={label}") == f"<p>{text}"


@given(st.binary(), st.sampled_from([b"", b"<meta", b"<meta ", b"<?xml"]), st.text())
def test_any_bytes_give_text_that_can_be_stored(body, ending, label):
    text = decode(body + ending, f"text/html; charset={label}")
    assert text.encode().decode() == text


def test_html5lib_cases(shared_data):
    """These are nearly all ASCII, so they test only how a declaration is found."""
    differences = {
        "tests1/11": "we accept a space after the name in http-equiv",
        "tests1/12": "we accept a space after the name in http-equiv",
        "tests1/41": "a byte-order mark, which is read with the bytes and is no declaration",
        "tests1/42": "a byte-order mark, which is read with the bytes and is no declaration",
        "tests1/54": "a meta tag inside a script is text",
        "tests1/55": "a meta tag inside a script is text",
        "tests1/56": "a meta tag inside a style sheet is text",
        "tests2/4": "we accept a tag that the end of the body cuts short",
        "tests2/10": "single quotes inside `content` hide a UTF-8 label, which we never need",
    }
    lines = (shared_data / "formats/charset/cases.jsonl").read_bytes().splitlines()
    differing = {
        case["id"]
        for case in map(json.loads, lines)
        if (declared_encoding(b64decode(case["html_b64"])) or "cp1252")
        != codec_name(case["encoding"])
    }
    assert differing == set(differences)
