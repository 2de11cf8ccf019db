"""Search finds every version, in any script, on an index that looks after itself."""

import json
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import recrawl
from recrawl.changes.snippets import snippet_of
from recrawl.changes.terms import indexed_form, match_expression, parse_query
from recrawl.store.prune import prune
from recrawl.store.retention import Retention
from tests.store.test_folder import notebook
from tests.support.command import recrawl as command
from tests.support.pages import front, story
from tests.support.web import Reply

SCRIPTS = {
    "Le marché va à la société Désirée Nautique, dit l’adjoint.": [
        *("DESIREE nautique", '"societe désirée"', "l'adjoint", "naut*", "«va a la»")
    ],
    "東京都の新しい港は来年の春に開港する予定です。": ["東京", "港", "開港 来年"],
    "รัฐบาลประกาศขึ้นค่าแรงขั้นต่ำในปีหน้า": ["ค่าแรง", "ขั้นต่ำ"],
    "서울에서 새 항구가 내년 봄에 문을 연다.": ["서울", "항구"],
    "قالَ الوزيرُ إن الميناء سيفتح قريبا.": ["الوزير", '"قال الوزير"'],
    "सरकार ने किसानों के लिए नई योजना शुरू की।": ["किसानों"],
    "Ёлки у Straße: Acme™ paid ２,１５０ and NOT a penny OR more.": [
        *("елки STRASSE", "acme", "2,150", "NOT penny", "a OR more", "penny:(OR)^ {more}")
    ],
}


def say(crawler, site, *texts, path="/a", **more):
    """Give a story one version for each text."""
    for text in texts:
        site.routes[path] = story(path, before=f"<p>{text}</p>", **more)
        crawler.again(*sorted(site.routes), after="1h", depth=0)


def found(crawler, query, **filters):
    hits = recrawl.search(crawler._data, query, **filters)  # a run may be holding the folder
    return [(hit.url.removeprefix(crawler.site.url), hit.version) for hit in hits]


def test_any_script_case_or_accent_is_found_and_marked(crawler, site):
    site.routes |= {f"/{n}": story(n, before=f"<p>{text}</p>") for n, text in enumerate(SCRIPTS)}
    crawler.run(*site.routes, depth=0)
    for number, (text, queries) in enumerate(SCRIPTS.items()):
        for query in queries:
            hits = [(h.url, h["snippet"]) for h in recrawl.search(crawler.data, query) if h.matches]
            assert hits == [(f"{site.url}/{number}", text)], query
    (hit,) = recrawl.search(crawler.data, "東京 予定")
    assert [hit.snippet[a:b] for a, b in hit.matches] == ["東京", "予定"]
    for query in ('"nautique desiree"', "京東", "naut", "किसान", "acme OR nautique", "penny:more"):
        assert found(crawler, query) == [], query


def test_a_page_is_one_hit_and_words_are_followed_in_and_out(crawler, site):
    plain, named = "A local firm has won the work.", "The firm Zorvath has won the work."
    say(crawler, site, plain, named, named + " It starts in May.")
    assert found(crawler, "zorvath") == [("/a", 3)]
    assert found(crawler, "zorvath", removed=True) == []
    before_it_went = datetime.fromtimestamp(crawler.clock() + 60, UTC)
    say(crawler, site, plain + " It starts in June.")
    say(crawler, site, named, path="/b", title="Quay reopens to the Ålesund ferry")
    assert found(crawler, "zorvath") == [("/b", 1), ("/a", 3)]
    assert found(crawler, "zorvath", limit=1, offset=1) == [("/a", 3)]
    assert found(crawler, "zorvath", added=True) == [("/a", 2)]
    assert found(crawler, '"firm zorvath"', removed=True, since=before_it_went) == [("/a", 3)]
    assert found(crawler, "zorvath", since=before_it_went) == [("/b", 1)]
    assert found(crawler, "zorvath", until=before_it_went, sites=site.host) == [("/a", 3)]
    assert found(crawler, "alesund zorvath") == [("/b", 1)]
    assert found(crawler, '"ferry the firm"') == []  # a phrase stays within a line


def test_stories_come_before_the_listings_that_name_them(crawler, site):
    site.routes["/a"] = story("/a")
    crawler.run("/a")
    site.routes["/"] = front(["/a", "/b", "/c"])
    crawler.run("/a", "/", after="1h", depth=0)
    assert found(crawler, f'"{crawler.page("/a")["title"]}"') == [("/a", 1), ("/", 1)]


@pytest.mark.parametrize("is_flushed", [False, True])
def test_the_index_follows_a_merge(crawler, site, is_flushed):
    say(crawler, site, "The firm Zorvath has won the work.")
    site.routes["/new"] = story("/a", before="<p>The firm Quillon has won the work.</p>")
    crawler.run("/a", "/new", depth=0, **{"data": crawler._data} if is_flushed else {})
    assert found(crawler, "firm") == [("/new", 1), ("/a", 1)]
    site.routes["/a"] = Reply("", 301, {"Location": "/new"})
    crawler.again("/a", "/new", depth=0)
    assert found(crawler, "firm") == [("/new", 2)]
    assert found(crawler, "zorvath", removed=True) == [("/new", 1)]


@pytest.mark.slow
def test_what_is_pruned_or_dropped_leaves_the_index(crawler, site, new_site):
    say(crawler, site, "The firm Zorvath has won.", "A local firm has won.")
    other = new_site()
    other.routes["/"] = story("o", before="<p>The firm Quillon has lost.</p>")
    crawler.run("/a", other.url, depth=0)
    assert found(crawler, "firm", sites=[site.host]) == [("/a", 2)]
    index = crawler.data / "search.sqlite"
    stale = index.read_bytes()
    for word, retention in (
        ("zorvath", Retention(versions_s=0)),
        ("quillon", Retention(sites=(other.host,))),
    ):
        assert found(crawler, word)
        prune(crawler.data, retention, crawler.clock())
        assert not index.exists()
        assert found(crawler, word) == []
    index.write_bytes(stale)  # as from a backup
    assert found(crawler, "firm") == [("/a", 2)]
    assert b"zorvath" not in index.read_bytes()


@pytest.mark.slow
def test_versions_lost_with_the_outbox_leave_the_index(crawler, site, monkeypatch):
    monkeypatch.setattr("recrawl.crawler._FLUSH_PATIENCE_S", 0)
    say(crawler, site, "A local firm has won.")
    with notebook(crawler, read_only=True):
        say(crawler, site, "The firm Zorvath has won.")
        assert found(crawler, "zorvath") == [("/a", 2)]
        (crawler.data / "state.sqlite").unlink()
        say(crawler, site, "The firm Quillon has won.")
        assert (found(crawler, "zorvath"), found(crawler, "quillon")) == ([], [("/a", 2)])


@pytest.mark.slow
def test_a_damaged_or_missing_index_is_made_anew(crawler, site):
    say(crawler, site, "The firm Zorvath has won.")
    index = crawler.data / "search.sqlite"
    assert found(crawler, "zorvath") == [("/a", 1)]
    sound, rng = index.read_bytes(), random.Random(1)
    blanked = (sound[:at] + bytes(4096) + sound[at + 4096 :] for at in range(0, len(sound), 4096))
    for damaged in (b"", sound[:5000], rng.randbytes(9000), *blanked):
        index.write_bytes(damaged)
        assert found(crawler, "zorvath") == [("/a", 1)]


def test_a_folder_in_which_no_index_can_be_written_is_searched(crawler, site):
    say(crawler, site, "The firm Zorvath has won.")
    assert found(crawler, "zorvath") == [("/a", 1)]
    say(crawler, site, "The firm Quillon has won.")
    index, lock = crawler.data / "search.sqlite", crawler.data / "search.lock"
    lock.unlink()
    lock.symlink_to(crawler.data / "nowhere" / "lock")  # which stops root too, as modes do not
    before = index.read_bytes()
    assert found(crawler, "quillon") == [("/a", 2)]
    assert index.read_bytes() == before
    index.unlink()
    assert found(crawler, "quillon") == [("/a", 2)]
    assert not index.exists()


def test_threads_search_while_a_crawl_runs(crawler, site):
    say(crawler, site, "Zorvath has sent 0 boats.")
    with ThreadPoolExecutor(4) as pool:
        for number in range(1, 5):
            asked = [pool.submit(found, crawler, "zorvath") for _ in range(6)]
            say(crawler, site, f"Zorvath has sent {number} boats.")
            if number % 2:
                crawler.close()
            assert all(each.result() in ([("/a", number)], [("/a", number + 1)]) for each in asked)
    assert found(crawler, "zorvath") == [("/a", 5)]


def test_the_command_prints_hits_and_explains_bad_queries(crawler, site):
    say(crawler, site, "The firm Zorvath has won.", "A local firm has won.")

    def search(*words):
        return command("search", "--data", crawler.data, *words)

    assert "The firm *Zorvath* has won." in search("zorvath", "--removed").stdout
    (hit,) = json.loads(search("FIRM", "zorvath", "--json", "--since", "1d").stdout)["hits"]
    assert (hit["url"], hit["version"], hit["latest_version"]) == (f"{site.url}/a", 1, 2)
    assert search("x'; DROP TABLE words; --").stdout == "No page matches.\n"
    for words, cause in {
        ('"firm',): "quotation mark",
        ("*()",): "no word",
        ("f*",): "3 letters",
        ("firm", "--since", "soon"): "not a time",
        ("firm", "--site", "elsewhere"): "no site is called",
        ("firm", "--added", "--removed"): "not both",
    }.items():
        done = search(*words)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


@given(st.text() | st.text('ab "*:^-+(){}東ำé\0\n¶'))
def test_any_line_finds_itself_or_is_refused_with_a_message(text):
    line = " ".join(recrawl.parse.words.tidy(text).split())
    try:
        phrases = parse_query(line)
    except recrawl.UsageError:
        return
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = 'ascii')")
    index.execute("INSERT INTO words VALUES (?)", [indexed_form(line)])
    assert index.execute("SELECT 1 FROM words(?)", [match_expression(phrases)]).fetchall()
    snippet = snippet_of("", line, phrases)
    assert all(0 <= start < end <= len(snippet.text) for start, end in snippet.matches)
    index.close()
