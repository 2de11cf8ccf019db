import pytest
from hypothesis import given
from hypothesis import strategies as st

import recrawl
from recrawl.parse.charset import decode

FRENCH = "Le conseil a décidé de rouvrir l’école près du marché dès l’été, à côté du théâtre."
TEXTS = [
    ("utf-8", FRENCH),
    ("windows-1252", FRENCH),
    (
        "windows-1250",
        "Rada miasta zdecydowała, że szkoła będzie otwarta już we wrześniu, mówią władze.",
    ),
    ("windows-1251", "Городской совет решил открыть новую школу рядом с рынком уже этим летом."),
    (
        "windows-1253",
        "Το δημοτικό συμβούλιο αποφάσισε να ανοίξει το νέο σχολείο αυτό το καλοκαίρι.",
    ),
    ("shift_jis", "市議会は、この夏に市場の近くで新しい学校を開くことを決めました。"),
    ("iso-2022-jp", "市議会は、この夏に市場の近くで新しい学校を開くことを決めました。"),
]
LABELS = ["", "utf-8", "uft-8", "UTF-16", "iso-8859-1", "iso-2022-kr", "x-user-defined", "base64"]


@pytest.mark.parametrize(("label", "text"), TEXTS)
def test_a_true_label_is_read_in_the_header_or_the_page(label, text):
    assert decode(text.encode(label), f"text/html; charset={label}") == text
    page = f'<meta charset="{label}"><p>{text}</p>'
    assert decode(page.encode(label), "text/html") == page


@pytest.mark.parametrize(("encoding", "text"), TEXTS[:-1])
def test_a_page_with_no_label_is_read_by_its_bytes(encoding, text):
    assert decode(f"<p>{text}</p>".encode(encoding)) == f"<p>{text}</p>"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_outranks_the_label(encoding):
    assert decode(FRENCH.encode(encoding), "text/html; charset=iso-8859-1") == FRENCH


def test_a_false_label_is_believed():
    assert decode("café".encode(), "text/html; charset=iso-8859-1") == "cafÃ©"
    assert (
        decode("café au lait".encode("cp1252"), "text/html; charset=utf-8") == "caf\ufffd au lait"
    )


def test_a_pasted_legacy_byte_spoils_only_itself():
    body = "déjà vu".encode() + b" it\x92s"
    assert decode(body, "text/html; charset=utf-8") == "déjà vu it\ufffds"


@given(
    st.binary(),
    st.sampled_from([b"", b"<meta", b"<meta ", b"<?xml"]),
    st.sampled_from(LABELS) | st.text(),
)
def test_any_bytes_give_text_that_can_be_stored(body, ending, label):
    text = decode(body + ending, f"text/html; charset={label}")
    assert text.encode().decode() == text


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("ending", ["", "<meta"])
def test_links_are_read_without_an_error_under_any_label(label, ending):
    body = f'<html><meta charset="{label}"><a href="/a?q=é">x</a>{ending}'.encode()
    found = recrawl.read_links(body, url="https://example.com/")
    assert len(found) == (label != "iso-2022-kr")  # which browsers refuse to read
