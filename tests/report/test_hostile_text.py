"""Whatever a page says, it stays text in every format."""

import json
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree, html
from markdown_it import MarkdownIt

from recrawl.diff.marking import Piece
from recrawl.report.digest.formats import render
from recrawl.report.history import history_lines, page_history
from recrawl.report.markup import diff_markdown
from recrawl.store.reader import reading
from tests.report.archive import HOSTILE, hostile

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
ATOM = "{http://www.w3.org/2005/Atom}"
MARKDOWN = MarkdownIt("commonmark").enable(["strikethrough", "table"])
SHOWN = HOSTILE.partition("\x1b")[0]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return hostile(tmp_path_factory.mktemp("hostile"))


@pytest.fixture(scope="module")
def digest(archive):
    return archive.digest(watch=[{"words": "forty", "name": HOSTILE}])


def assert_only_text(markup):
    root = html.fromstring(f"<div>{markup}</div>")
    assert not root.xpath("//img | //iframe | //@onerror | //script[contains(., 'alert')]")
    assert all(
        re.match("https://echo.test/|#[a-z0-9-]+$", href) for href in root.xpath("//a/@href")
    )
    return root.text_content()


@pytest.mark.parametrize("form", ["text", "markdown", "json", "atom", "html"])
def test_no_format_carries_a_control_code(digest, form):
    assert not CONTROL.search(render(digest, form))


@pytest.mark.parametrize("limit", [None, 10])
def test_html_shows_markup_as_text_and_links_only_to_the_web(digest, limit):
    assert SHOWN in assert_only_text(render(digest, "html", limit))


def test_markdown_shows_markup_as_text_once_rendered(digest):
    assert SHOWN in assert_only_text(MARKDOWN.render(render(digest, "markdown")))


def test_atom_is_well_formed_with_escaped_content_and_lasting_ids(archive, digest):
    entries = etree.fromstring(render(digest, "atom").encode()).findall(f"{ATOM}entry")
    contents = "".join(entry.findtext(f"{ATOM}content[@type='html']", "") for entry in entries)
    assert SHOWN in assert_only_text(contents)
    assert all(
        link.get("href").startswith("https://") for e in entries for link in e.iter(f"{ATOM}link")
    )
    ids = [entry.findtext(f"{ATOM}id") for entry in entries]
    again = re.findall("<id>(.*)</id>", render(archive.digest(), "atom"))[1:]
    assert len(set(ids)) == len(ids) and again and set(again) < set(ids)


def test_json_gives_back_the_very_text(digest):
    assert json.loads(render(digest, "json"))["removed"][0]["title"] == HOSTILE


def test_a_headline_cannot_forge_a_line_of_text(archive, digest):
    with reading(archive.data) as connection:
        lines = history_lines(page_history(connection, 1, UTC), datetime.now(UTC), colour=False)
    for text in (render(digest, "text"), "\n".join(lines)):
        assert "\nFORGED" not in text and "FORGED" in text and not CONTROL.search(text)


_TEXT = st.text("ab1 .*_~`[]()<>&#!\\-+=|:$東", min_size=1).filter(lambda t: t == t.strip())


@given(_TEXT, _TEXT, _TEXT, _TEXT)
def test_a_markdown_diff_renders_as_its_own_words(before, old, new, after):
    pieces = [*map(Piece, ("same", "removed", "added", "same"), (before, old, new, after))]
    root = html.fromstring(MARKDOWN.render(f"> {diff_markdown(tuple(pieces))}"))
    assert [element.tag for element in root.iter()] == ["blockquote", "p", "s", "strong"]
    assert "".join(root.text_content().split()) == (before + old + new + after).replace(" ", "")
