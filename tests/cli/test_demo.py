import re
import shlex
import shutil
import subprocess
from pathlib import Path
from urllib.request import getproxies

import pytest

from recrawl import UsageError, make_demo
from recrawl.demo import fortnight
from recrawl.store.reader import query
from tests.support.command import recrawl


def test_the_demo_finds_what_its_site_did_and_nothing_else(demo_data):
    events = dict(query(demo_data, "SELECT kind, count(*) FROM changes GROUP BY kind").rows)
    assert (events["moved"], events["removed"], events["paywalled"]) == (3, 1, 1)
    assert events.keys() == {"edit", "details", "listing", "moved", "removed", "paywalled"}
    edits = query(
        demo_data, "SELECT removed_text, added_text FROM changes WHERE kind = 'edit'"
    ).rows
    assert {("forty", "fourteen"), ("denies", "admits"), ("£2,150", "£2,510")} <= set(edits)
    assert not any("ago" in added or "comments" in added for _, added in edits)
    span = "SELECT round(epoch(max(started_at) - min(started_at)) / 86400) FROM runs"
    assert query(demo_data, span).rows == [(14,)]


def test_the_demo_ends_with_its_digest_and_the_path_of_the_page(demo_data):
    printed = (demo_data.parent / "demo.txt").read_text()
    assert "[-forty-] {+fourteen+}" in printed
    page = Path(printed.split()[-1])
    assert page.name == "digest.html"
    assert page.read_text() == (demo_data / "digest.html").read_text() != ""


def test_the_demo_opens_with_a_weighty_edit_and_shows_a_byline_and_a_search(demo_data):
    printed = (demo_data.parent / "demo.txt").read_text()
    assert re.search(r"\[-(.*?)-]", printed)[1] == "denies"
    assert "byline: [-Business desk-] {+Advertising team+}" in printed
    assert "Riverside *Ratepayers*" in printed.partition("--removed")[2]


def test_the_commands_that_the_demo_offers_run_as_printed(demo_data):
    offered = re.findall(r"(?m)^  (\S+ -m recrawl .*)", (demo_data.parent / "demo.txt").read_text())
    sql, serve = map(shlex.split, offered)
    assert "fourteen" in subprocess.run(sql, capture_output=True, text=True).stdout
    assert serve[3:] == ["serve", *sql[-2:]]


def test_the_demo_never_replaces_a_real_crawl(crawler, site):
    site.publish(0)
    crawler.run()
    done = recrawl("demo", "--data", crawler.data)
    assert done.returncode == 2 and "holds a real crawl" in done.stderr
    assert crawler.count("versions") == 1


@pytest.mark.slow
def test_the_demo_leaves_the_proxy_settings_as_they_were(tmp_path, monkeypatch):
    monkeypatch.setattr(fortnight, "PASSES", 1)
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.setenv("NO_PROXY", "wiki.example")
    fortnight.run_demo(tmp_path)
    assert getproxies()["no"] == "wiki.example"


def test_the_demo_keeps_a_real_crawl_that_was_added_to_its_folder(crawler, site, demo_data):
    shutil.copytree(demo_data, crawler.data)
    site.publish(0)
    crawler.run()
    with pytest.raises(UsageError, match="holds a real crawl"):
        make_demo(crawler.data)
    assert crawler.page("/")["versions"] == 1
