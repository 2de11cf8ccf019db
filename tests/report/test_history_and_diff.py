import json
from datetime import UTC

import pytest

from recrawl.errors import UsageError
from recrawl.moments import local
from recrawl.report.history import compare_versions, comparison_lines
from recrawl.store.reader import reading
from tests.report.archive import at, cannery
from tests.support import pages
from tests.support.command import recrawl
from tests.support.web import Reply, moved


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    archive = cannery(tmp_path_factory.mktemp("cannery"))
    with archive.run(54):
        archive.edit("deal", "reaches", "abandons")
    return archive


def diff(archive, old=None, new=None, whole=False):
    with reading(archive.data) as connection:
        found = compare_versions(connection, 1, (old, new), at(60), UTC, whole)
    return "\n".join(comparison_lines(found, local(at(60), UTC), colour=False))


@pytest.mark.parametrize(
    ("names", "figure", "headline"),
    [
        ((), False, True),
        (("1",), True, True),
        (("v1", "v2"), True, False),
        (("first", "yesterday noon"), True, False),
        (("2026-03-03 07:00", "last"), False, True),
        (("30d ago",), True, True),
    ],
)
def test_versions_are_named_by_number_or_by_time(archive, names, figure, headline):
    text = diff(archive, *names)
    assert ("[-forty-] {+fourteen+}" in text, "[-reaches-] {+abandons+}" in text) == (
        figure,
        headline,
    )


def test_a_diff_can_run_backwards_show_everything_or_find_nothing(archive):
    assert "[-fourteen-] {+forty+}" in diff(archive, "2", "1")
    assert "A ballot" in diff(archive, "1", whole=True) and "A ballot" not in diff(archive, "1")
    assert diff(archive, "2", "2").endswith("No difference: both are version 2.")


@pytest.mark.parametrize(("name", "message"), [("9", "the latest is 3"), ("soon", "not a time")])
def test_a_bad_version_is_refused(archive, name, message):
    with pytest.raises(UsageError, match=message):
        diff(archive, name)


def test_an_old_slug_with_trackers_and_no_scheme_finds_the_whole_story(crawler, site):
    site.routes["/1-old"] = pages.story("a", title="Council denies plan")
    crawler.run("/1-old")
    site.routes["/1-old"] = Reply("Sorry", 500)
    crawler.again("/1-old")
    site.routes["/1-old"] = moved("/1-new")
    site.routes["/1-new"] = pages.story("a", "nine", title="Council admits plan")
    crawler.again("/1-old", after="1d")
    loose = (f"{site.host}/1-old?utm_source=mail", "--data", crawler.data)

    events = json.loads(recrawl("history", *loose, "--json").stdout)["events"]
    assert [event["kind"] for event in events] == ["first", "error", "moved", "edit"]
    for command in ("history", "diff"):
        text = recrawl(command, *loose).stdout
        assert "Council [-denies-] {+admits+} plan" in text and "[-seven-] {+nine+}" in text
        assert f"{site.url}/1-new" in text
    unknown = recrawl("diff", f"{site.host}/other", "--data", crawler.data)
    assert unknown.returncode == 2 and "no known page" in unknown.stderr
