import pytest

from recrawl.parse.folding import fold


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Désirée", "DESIREE"),
        ("Straße", "strasse"),
        ("Łódź, Tromsø, Đà Nẵng", "lodz, tromso, da nang"),
        ("İstanbul, Diyarbakır", "ISTANBUL, diyarbakir"),
        ("ΟΔΥΣΣΕΥΣ", "Οδυσσεύς"),
        ("Ёлка", "елка"),
        ("ＮＨＫ ２０２４ ｶﾞｽ", "nhk 2024 ガス"),
        ("أَحْمَد", "احمد"),
        ("שָׁלוֹם", "שלום"),
        ("l’œuvre", "l'oeuvre"),
    ],
)
def test_ways_of_typing_a_word_fold_alike(written, typed):
    assert fold(written) == fold(typed) == fold(fold(written))


@pytest.mark.parametrize("pair", [("ガス", "カス"), ("काम", "कम"), ("ข้าว", "ขาว"), ("한", "하")])
def test_marks_that_are_spelling_keep_words_apart(pair):
    assert tuple(map(fold, pair)) == pair
