import csv
import gzip
import json
import shutil
import signal
import subprocess
import sys
from collections import Counter

import duckdb
import pytest
from lxml import etree
from warcio.archiveiterator import ArchiveIterator

from recrawl.errors import RecrawlError, UsageError
from recrawl.exchange import export as exporting
from recrawl.exchange import warc
from recrawl.exchange.export import export
from recrawl.store.reader import query
from recrawl.store.views import public_views
from tests.support import pages
from tests.support.command import recrawl
from tests.support.web import Reply, moved, tagged

FORMATS = ("parquet", "csv", "jsonl", "warc", "graphml")


def records(path):
    with path.open("rb") as file:
        return [
            (each.rec_headers, each.http_headers, each.content_stream().read())
            for each in ArchiveIterator(file, check_digests="raise")
        ]


def text_of(path):
    if path.suffix == ".parquet":
        return repr(
            duckdb.execute("SELECT t::VARCHAR FROM read_parquet(?) t", [str(path)]).fetchall()
        )
    return (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()


@pytest.mark.parametrize("form", FORMATS[:3])
def test_a_folder_gets_every_row_of_every_view(demo_data, tmp_path, form):
    export(demo_data, tmp_path, format=form)
    for view in public_views():
        table, path = query(demo_data, f"FROM {view.name}"), tmp_path / f"{view.name}.{form}"
        if form == "parquet":
            rows = duckdb.read_parquet(str(path)).df().to_dict("records")
        else:
            with path.open(encoding="utf-8-sig", newline="") as file:
                rows = list(csv.DictReader(file) if form == "csv" else map(json.loads, file))
        assert len(rows) == len(table.rows)
        assert all(tuple(row) == table.columns for row in rows)
        if view.name == "versions":
            assert sorted(row["text"] for row in rows) == sorted(r["text"] for r in table.dicts())


def test_warc_holds_every_version_and_every_confirmation(demo_data, tmp_path):
    export(demo_data, tmp_path / "all.warc.gz")
    found = [fields for fields, _, _ in records(tmp_path / "all.warc.gz")]
    counts = "SELECT (SELECT count(*) FROM versions), count(version) FROM visits"
    ((versions, sightings),) = query(demo_data, counts).rows
    assert Counter(fields["WARC-Type"] for fields in found) == {
        "warcinfo": 1,
        "response": versions,
        "revisit": sightings - versions,
    }
    by_id = {fields["WARC-Record-ID"]: fields for fields in found}
    for revisit in (fields for fields in found if fields["WARC-Type"] == "revisit"):
        original = by_id[revisit["WARC-Refers-To"]]
        assert original["WARC-Payload-Digest"] == revisit["WARC-Payload-Digest"]
        assert original["WARC-Date"] == revisit["WARC-Refers-To-Date"] < revisit["WARC-Date"]


@pytest.mark.slow
def test_warc_says_truly_why_a_revisit_has_no_body(crawler, site, tmp_path):
    story = pages.story("a")
    zipped = Reply(gzip.compress(story.encode()), headers={"Content-Encoding": "gzip"})
    noisy = story + "<!-- token -->"
    for route in (zipped, story, noisy, tagged(noisy), tagged(noisy)):
        site.routes["/a"] = route
        crawler.again("/a", depth=0)
    site.routes |= {"/a": moved("/b"), "/b": pages.story("a", "nine")}
    crawler.again("/a", depth=0)
    export(crawler.data, tmp_path / "a.warc")
    _, first, *revisits, second = records(tmp_path / "a.warc")
    assert (first[0]["WARC-Target-URI"], first[2]) == (f"{site.url}/a", story.encode())
    assert first[1]["Content-Encoding"] is None
    assert [fields["WARC-Profile"] for fields, _, _ in revisits] == [
        *(warc.IDENTICAL, warc.NO_REAL_CHANGE, warc.NO_REAL_CHANGE, warc.NOT_MODIFIED),
    ]
    assert not any(http for _, http, *_ in revisits)  # replay then uses the original's head
    assert second[0]["WARC-Target-URI"] == f"{site.url}/b"


def test_warc_counts_the_bodies_that_are_gone(demo_data, tmp_path):
    data = shutil.copytree(demo_data, tmp_path / "data")
    with duckdb.connect(data / "history.duckdb") as connection:
        connection.execute("UPDATE log.versions SET body_hash = NULL WHERE title LIKE 'Rovers%'")
    done = recrawl("export", tmp_path / "a.warc", "--data", data)
    assert "left out 2 versions whose raw body is pruned" in done.stderr
    found = records(tmp_path / "a.warc")
    assert not any("rovers" in (fields["WARC-Target-URI"] or "") for fields, _, _ in found)


def test_graphml_has_each_page_once_and_no_loose_end(demo_data, tmp_path):
    export(demo_data, tmp_path / "links.graphml")
    graph = etree.parse(tmp_path / "links.graphml")
    nodes = [node.get("id") for node in graph.iter("{*}node")]
    edges = [(edge.get("source"), edge.get("target")) for edge in graph.iter("{*}edge")]
    assert (len(nodes), len(edges)) == (len(set(nodes)), len(set(edges)))
    assert {end for edge in edges for end in edge} <= set(nodes)
    assert not any("council-denies" in node for node in nodes)  # its former address
    assert any("feed.xml" in source and "council-admits" in target for source, target in edges)


@pytest.mark.slow
def test_content_that_asks_to_stay_out_does(crawler, site, tmp_path):
    def story(word):
        anchor = f"<a href='/elsewhere'>{word} link</a>"
        head = f"<meta name='author' content='Ann {word}'>" + "".join(
            f"<meta property='{name}' content='https://pictures.test/{word}.jpg'>"
            for name in ("og:description", "og:image", "article:section")
        )
        title = f"The {word} report on the harbour"
        return pages.story("a", word, title=title, head=head, after=anchor)

    site.routes["/open"] = pages.story("b", "plain")
    asked = {"secretone": "noindex", "secrettwo": "noarchive", "public": "all", "secret": "noindex"}
    for word, directive in asked.items():
        site.routes["/a"] = Reply(story(word), headers={"X-Robots-Tag": directive})
        crawler.again("/a", "/open", depth=0, fields={"headline": "h1"})
    assert crawler.count("changes") == 3
    for form in FORMATS:
        done = export(crawler.data, tmp_path / "out", format=form)
        assert (done.withheld_versions, done.withheld_pages) == (3, 1)
        export(crawler.data, tmp_path / "all", format=form, include_noarchive=True)
    telling = {path.stem for path in (tmp_path / "all").iterdir() if "secret" in text_of(path)}
    assert telling >= {"pages", "versions", "changes", "edits", "fields", "links", "history.warc"}
    assert not [path for path in (tmp_path / "out").iterdir() if "secret" in text_of(path)]
    assert all(word in text_of(tmp_path / "out" / "versions.csv") for word in ("plain", "public"))
    said = recrawl("export", tmp_path / "pages.csv", "--data", crawler.data).stderr
    assert "3 versions of 1 page marked noindex or noarchive" in said

    with duckdb.connect(crawler.data / "history.duckdb") as connection:
        connection.execute("DELETE FROM log.versions WHERE version < 3")  # as pruning does
    export(crawler.data, tmp_path / "pruned", format="csv", views=["changes", "fields"])
    assert not [path for path in (tmp_path / "pruned").iterdir() if "secret" in text_of(path)]


def test_fetched_text_stays_text(crawler, site, tmp_path):
    anchor = "<a href='/x?a=1&amp;b'>&lt;/data&gt; \uffff\x1b[2J &amp;</a>"
    site.routes["/a"] = pages.story("a", title="=SUM(A1:A9) rises again this year", after=anchor)
    crawler.run("/a", depth=0)
    export(crawler.data, tmp_path / "versions.csv")
    assert "'=SUM(A1:A9)" in text_of(tmp_path / "versions.csv")
    export(crawler.data, tmp_path / "a.graphml")
    assert any(
        "</data>" in text for text in etree.parse(tmp_path / "a.graphml").getroot().itertext()
    )


@pytest.mark.slow
def test_one_site_alone(crawler, site, new_site, tmp_path):
    other = new_site()
    site.routes["/"], other.routes["/"] = pages.story("a", "mine"), pages.story("b", "theirs")
    crawler.run("/", other.url, depth=0)
    for form in FORMATS:
        export(crawler.data, tmp_path / "out", format=form, sites=[site.url.partition("//")[2]])
    everything = "".join(map(text_of, (tmp_path / "out").iterdir()))
    assert "mine" in everything
    assert other.host not in everything


def test_a_failure_leaves_the_old_files_whole(demo_data, tmp_path, monkeypatch):
    def full_disk(selection, view, path):
        path.write_text("half")
        if view == "changes":
            raise OSError(28, "No space left on device")
        return 1

    (tmp_path / "pages.csv").write_text("old")
    monkeypatch.setitem(exporting._TABLES, "csv", full_disk)
    with pytest.raises(RecrawlError, match=r"changes\.csv: No space"):
        export(demo_data, tmp_path, format="csv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"pages.csv": "old"}


def test_the_history_is_never_overwritten(demo_data, tmp_path):
    data = shutil.copytree(demo_data, tmp_path / "data")
    (tmp_path / "pages.csv").symlink_to(data / "history.duckdb")
    for output in (data / "history.duckdb", data / "state.sqlite-wal", tmp_path / "pages.csv"):
        with pytest.raises(UsageError, match="own files"):
            export(data, output, format="csv", views=["pages"])


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.csv", {}, "choose it with --view"),
        ("pages.csv.gz", {"format": "csv"}, "only WARC"),
        ("a.xlsx", {}, "end the name with"),
        ("pages.csv", {"format": "parquet"}, "named like a csv"),
        ("out", {"format": "xml"}, "not a format"),
        ("out", {"views": ["page"]}, "The views are: pages"),
        ("out", {"sites": ["x"]}, "try Larkfield"),
        ("a.warc", {"views": ["pages"]}, "--view is for"),
    ],
)
def test_a_bad_request_names_its_cause(demo_data, tmp_path, name, options, cause):
    with pytest.raises(UsageError, match=cause):
        export(demo_data, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_warc_without_its_extra_says_what_to_install(demo_data, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "warcio", None)
    with pytest.raises(UsageError, match=r"recrawl\[warc\]"):
        export(demo_data, tmp_path / "a.warc")


DYING = """
import os, signal, sys
from recrawl.cli.main import main
os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)
main()
"""


@pytest.mark.slow
def test_sigterm_leaves_no_draft(crawler, site, tmp_path):
    site.publish(1)
    crawler.run()
    (out := tmp_path / "out").mkdir()
    command = [sys.executable, "-c", DYING, "export", out / "a.warc", "--data", crawler.data]
    assert subprocess.run(command).returncode == -signal.SIGTERM
    assert list(out.iterdir()) == []
