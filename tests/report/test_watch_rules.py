import pytest

from recrawl.changes import watching
from recrawl.changes.hits import hits_by_seq
from recrawl.changes.revisions import Copy
from recrawl.changes.watching import Transition
from recrawl.config.load import schedule_for
from recrawl.config.watch import Watch
from recrawl.errors import UsageError
from recrawl.model.document import Kind
from recrawl.model.records import Event
from recrawl.report.digest.compose import digest_of
from recrawl.report.digest.marks import Coverage
from recrawl.report.markup import diff_text
from recrawl.report.settings import last_schedule
from recrawl.store.reader import reading
from tests.report.archive import Archive
from tests.support import pages


def told(hits):
    return sorted((hit.term, hit.event, *map(diff_text, hit.excerpts)) for hit in hits)


def hits(old, new, kind=Kind.ARTICLE, **rule):
    copies = Copy(kind, "Title", old), Copy(kind, "Title", new)
    step = Transition(1, "https://echo.test/a", "echo.test", "edit", *copies)
    return told(watching.hits(step, [Watch(**rule)], body_of=None))


@pytest.mark.parametrize(
    ("rule", "old", "new", "expected"),
    [
        ({"words": "acme ltd"}, "A firm paid up.", "ACME Ltd paid up.", [("acme ltd", "appeared")]),
        ({"words": "Roe"}, "Roe paid. Roe left.", "Roe paid. He left.", [("Roe", "disappeared")]),
        ({"words": "Roe"}, "Roe paid up late.", "Roe paid up early.", []),
        ({"words": "art"}, "It was the end.", "It was the start.", []),
        ({"words": "resign*"}, "She has stayed.", "She has resigned.", [("resign*", "appeared")]),
        ({"words": "O'Dea"}, "So he said.", "So O’Dea said.", [("O'Dea", "appeared")]),
        ({"words": "東京"}, "大阪で会議。", "東京で会議。", [("東京", "appeared")]),
        ({"words": "C++"}, "We use Ada here.", "We use C++ here.", [("C++", "appeared")]),
        (
            {"regex": r"£\d+"},
            "Pay £5 now.",
            "Pay £7 now.",
            [("£5", "disappeared"), ("£7", "appeared")],
        ),
        ({"regex": r"£\d+", "on": "appears"}, "Pay £5 now.", "Pay £7 now.", [("£7", "appeared")]),
        ({"words": "Roe", "match": "/sport/"}, "He paid.", "Roe paid.", []),
        ({"words": "Roe", "sites": "post.test"}, "He paid.", "Roe paid.", []),
    ],
)
def test_a_term_is_hit_when_it_gains_or_loses_a_mention(rule, old, new, expected):
    found = hits(old, new, **rule)
    assert [hit[:2] for hit in found] == expected
    assert all(len(hit) == 3 for hit in found)  # each with the one sentence


@pytest.mark.parametrize(
    ("word", "written"),
    [
        ("desiree nautique", "Désirée NAUTIQUE"),
        ("Désirée", "DESIREE"),
        ("Désirée", "De\u0301sire\u0301e"),
        ("strasse", "Straße"),
        ("lodz*", "Łódzka"),
        ("nhk", "ＮＨＫ"),
        ("ガス", "ｶﾞｽ"),
        ("ΟΔΟΣ", "οδός"),
        ("محمد", "مُحَمَّد"),
    ],
)
def test_words_are_found_whatever_their_case_accents_or_width(word, written):
    line = f"Œuvre… ﬁne, {written}, ends."
    assert hits("", line, words=word) == [(word, "appeared", line.replace(written, f"*{written}*"))]


@pytest.mark.parametrize(
    ("word", "line", "is_hit"),
    [
        ("Apple", "これはAppleの話。", True),
        ("서울", "서울에서 열렸다.", True),
        ("Acme", "Buy Acme™ today.", True),
        ("cafe", "The cafés shut.", False),
        ("\u0301", "Anything at all.", False),
    ],
)
def test_a_word_ends_where_search_would_end_it(word, line, is_hit):
    assert bool(hits("", line, words=word)) is is_hit


def test_an_accent_that_comes_is_no_new_mention_and_a_pattern_is_taken_as_typed():
    assert hits("So Desiree said.", "So Désirée said.", words="Désirée") == []
    assert hits("", "So Désirée said.", regex="Desiree") == []


def test_the_hits_of_any_events_are_those_that_a_digest_tells(demo_data):
    rules = [{"words": ["council", "fourteen", "the"]}, {"regex": r"\d+", "name": "figures"}]
    schedule = schedule_for(["echo.test"], watch=[*rules, {"select": "h1"}])
    digest = digest_of(demo_data, Coverage(), schedule, 2e9)
    with reading(demo_data) as connection:
        seqs = [seq for (seq,) in connection.execute("SELECT seq FROM events").fetchall()]
        found = hits_by_seq(connection, [*seqs, 10**12], schedule.watches)
        assert hits_by_seq(connection, [max(found)], schedule.watches).keys() == {max(found)}
    assert {hit.cause for hit in digest.hits} >= {"new", "edit", "removed"}
    assert sorted((seq, x.rule, x.term, x.event) for seq in found for x in found[seq]) == sorted(
        (x.seq, x.rule, x.term, x.event) for x in digest.hits
    )


def test_new_and_removed_pages_are_hits_and_the_backlog_is_not(tmp_path):
    archive = Archive(tmp_path)
    with archive.run(0):
        archive.publish("old", "Old", "It rained. Roe was fined.", backlog=True)
        archive.publish("new", "Roe appeals", "It snowed.")
    with archive.run(9):
        archive.event("old", Event.REMOVED, "HTTP 404")
    assert told(archive.digest(watch=[{"words": "Roe"}]).hits) == [
        ("Roe", "appeared", "*Roe* appeals"),
        ("Roe", "disappeared", "*Roe* was fined."),
    ]


def test_in_a_listing_a_new_item_counts_though_another_scrolls_off():
    old, new = "Welder wanted at the quarry\nCook", "Cook\nNight shift: senior welder, good pay"
    found = hits(old, new, Kind.LISTING, words="welder")
    assert found == [("welder", "appeared", "Night shift: senior *welder*, good pay")]


@pytest.mark.parametrize(
    "selector", ["//button[@class='buy']", "button.buy", "xpath:count(//button) > 0"]
)
def test_an_element_outside_the_content_is_seen_to_come_and_go(crawler, site, selector):
    button = "<aside><button class='buy'>Buy now</button></aside>"
    for after in ("", button, button, ""):
        site.routes["/"] = pages.story("a", after=after)
        crawler.again(watch=[{"name": "stock", "select": selector}])
    digest = digest_of(crawler.data, Coverage(), last_schedule(crawler.data), crawler.clock())
    assert [(hit.rule, hit.event) for hit in digest.hits] == [
        ("stock", "disappeared"),
        ("stock", "appeared"),
    ]
    assert not digest.edits and not digest.blind_spots


def test_words_can_be_watched_inside_an_element(crawler, site):
    for state in ("Sold out", "In stock"):
        site.routes["/"] = pages.story("a", after=f"<aside id='s'>{state}</aside>")
        crawler.again(watch=[{"select": "#s", "words": ["sold out", "complaints"]}])
    digest = digest_of(crawler.data, Coverage(), last_schedule(crawler.data), crawler.clock())
    assert told(digest.hits) == [("sold out", "disappeared", "[-Sold out-] {+In stock+}")]


@pytest.mark.parametrize(
    ("table", "values", "message"),
    [
        ("watch", {"name": "x"}, "watch 1: say what to watch for"),
        ("watch", {"words": ["*"]}, "would match everything"),
        ("watch", {"regex": "a("}, "not a regular expression"),
        ("watch", {"regex": "a*"}, "matches an empty text"),
        ("watch", {"select": "//p["}, "neither CSS nor XPath"),
        ("watch", {"words": "a", "on": "comes"}, "'appears', 'disappears' or 'both'"),
        ("deliver", {}, "deliver 1: give either to"),
        ("deliver", {"to": "me@example.org"}, "expected an apprise address"),
        ("deliver", {"to": "mailto://me:hunter2@example.org"}, "keep secrets out of the file"),
        ("deliver", {"file": "{day}.html"}, "only {date} and {time}"),
        ("deliver", {"file": "a.html", "at": "7am"}, 'write it like "07:00"'),
    ],
)
def test_a_bad_table_is_refused_with_its_fix(table, values, message):
    with pytest.raises(UsageError) as error:
        schedule_for(["echo.test"], **{table: [values]})
    assert message in str(error.value) and "hunter2" not in str(error.value)


def test_each_match_of_a_pattern_in_a_long_table_is_quoted_in_its_own_row():
    old, new = ("\n".join(f"Depot d{n} owes £{n}{k} today." for n in range(500)) for k in (1, 2))
    assert hits(old, new, regex=r"£\d+", on="appears") == sorted(
        (f"£{n}2", "appeared", f"Depot d{n} owes [-£{n}1-] {{+£{n}2+}} today.") for n in range(500)
    )
