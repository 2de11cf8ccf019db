"""The index holds an edited text as its difference from another, and that shows in no result."""

import random
import sqlite3
from contextlib import closing

from recrawl.changes import index as indexing
from recrawl.changes.search import _matching
from recrawl.changes.terms import parse_query
from recrawl.store.layout import script

WORDS = [f"{stem}{ending}" for stem in ("quay", "ferry", "tide", "boat") for ending in range(40)]


def lives(rng, pages, versions):
    """Rows for pages whose lines are reworded, dropped, added, repeated and moved."""

    def line():
        return " ".join(rng.choices(WORDS, k=rng.randint(0, 12)))

    texts = [[line() for _ in range(30)] for _ in range(pages)]
    for seq in range(1, pages * versions + 1):
        lines = texts[page := rng.randrange(pages)]
        at, moved = rng.randrange(len(lines)), rng.choice(lines)
        reworded = " ".join([*lines[at].split()[1:], rng.choice(WORDS)])
        lines[at : at + 1] = rng.choice([[reworded], [], [lines[at], line()], [moved, lines[at]]])
        yield seq, page, seq, 0.0, "article", lines[0], "\n".join(lines[1:])


def indexed(rows):
    index = sqlite3.connect(":memory:")
    index.executescript(script("search"))
    for start in range(0, len(rows), 50):
        indexing._add_versions(index, rows[start : start + 50])
        indexing._read_words(index)
    return closing(index)


def test_a_query_finds_just_the_versions_that_have_its_phrases():
    rng = random.Random(1)
    rows = list(lives(rng, pages=3, versions=50))
    texts = {seq: f"{title}\n{text}" for seq, *_, title, text in rows}
    padded = {seq: f" {text} ".replace("\n", " \n ") for seq, text in texts.items()}
    with indexed(rows) as index:
        assert {seq: indexing.text_of(index, seq) for seq in texts} == texts
        assert 50 < index.execute("SELECT count(*) FROM heirs").fetchone()[0] < len(rows) - 3
        for _ in range(200):
            words = rng.choice(list(texts.values())).split()  # a pair may span two lines
            places = rng.sample(range(len(words) - 1), rng.randint(1, 2))
            phrases = [" ".join(words[at : at + rng.randint(1, 2)]) for at in places]
            star = rng.choice(["", "*"])
            query = " ".join(f'"{phrase}"{star}' for phrase in phrases)
            needles = [f" {phrase}{'' if star else ' '}" for phrase in phrases]
            having = {seq for seq, text in padded.items() if all(x in text for x in needles)}
            assert _matching(index, parse_query(query)) == having, query


def test_a_word_that_was_taken_out_is_sought_without_reading_the_texts(monkeypatch):
    rest = "\n".join(" ".join(random.Random(n).choices(WORDS, k=40)) for n in range(50))
    firsts = enumerate(("forty jobs go", "fourteen jobs go"), 1)
    rows = [(n, 1, n, 0.0, "article", "Fares", f"{first}\n{rest}") for n, first in firsts]
    with indexed(rows) as index:
        monkeypatch.delattr("recrawl.changes.search.text_of")
        for query in ("forty", '"forty jobs"', '"forty job"*'):
            assert _matching(index, parse_query(query)) == {1}


def test_small_edits_take_little_room():
    def size(rows):
        query = "SELECT sum(length(block)) + (SELECT sum(length(data)) FROM texts) FROM words_data"
        with indexed(rows) as index:
            return index.execute(query).fetchone()[0]

    text = "\n".join(" ".join(random.Random(n).choices(WORDS, k=40)) for n in range(50))
    rows = [(n, 1, n, 0.0, "article", "Fares", f"{text} edit{n}") for n in range(1, 11)]
    assert size(rows) < 2 * size(rows[:1])
