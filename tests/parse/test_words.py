import random
import re

import pytest

from recrawl.extraction.lexicon import mentions, pattern
from recrawl.parse.words import TOKEN, WORD, plain, tokens, words_of

LETTERS = "ab1É ß.,:'’“—|·-−!(\n\xa0東ก。，\u0301\U00020001$"


def test_tokens_and_words_are_those_that_their_patterns_match():
    chance = random.Random(1)
    for _ in range(3000):
        text = "".join(chance.choices(LETTERS, k=chance.randint(0, 12)))
        matched = [re.sub("^[—|·•]$", "-", each) for each in TOKEN.findall(plain(text))]
        assert tokens(text) == matched, text
        assert words_of(text) == WORD.findall(plain(text).casefold()), text


@pytest.mark.parametrize(
    ("topic", "name", "text"),
    [
        ("stamps", "live", "5 DAKİKA ÖNCE"),
        ("stamps", "live", "منذ 5 دقائق"),
        ("stamps", "live", "5 MINUTES AGOG"),
        ("walls", "privacy", "GIZLILIK"),
        ("notices", "notice", "ΔΙΌΡΘΩΣΗ: ένα"),
        ("notices", "notice", "No Correction Was Made"),
        ("stamps", "money", "12 usd"),
        ("furniture", "advert_label", "— ADVERTISEMENT —"),
    ],
)
def test_a_word_list_is_mentioned_just_where_its_pattern_is_found(topic, name, text):
    assert mentions(topic, name, text) == bool(pattern(topic, name).search(text))
