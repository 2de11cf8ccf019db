"""A reading that may fall short says so; and a story that the markup lacks comes from the data."""

import json

import pytest

from recrawl import extract
from recrawl.model.document import Doubt, Rules, Verdict
from tests.detect.pages import HEADLINE, NEWS, Watch, article, first, page, paragraph, paragraphs
from tests.support import pages


def texts(word):
    return [*map(paragraph, range(5)), f"In all {word} workers will keep their posts this year."]


def html(word):
    return "".join(f"<p>{text}</p>" for text in texts(word))


def linked_data(word):
    data = {"@type": "NewsArticle", "headline": HEADLINE, "articleBody": " ".join(texts(word))}
    return f"<script type=application/ld+json>{json.dumps(data)}</script>"


def next_data(word):
    story = {"title": HEADLINE, "body": [{"type": "p", "text": text} for text in texts(word)]}
    other = {"title": "Another story", "body": paragraph(word) * 9}
    data = {"props": {"story": story, "more": [other]}, "buildId": word}
    return f"<script id=__NEXT_DATA__ type=application/json>{json.dumps(data)}</script>"


def rich_text(word):
    def node(text):
        spans = (text[: text.index(" ") + 1], text[text.index(" ") + 1 :])
        return {"nodeType": "paragraph", "content": [{"value": span} for span in spans]}

    data = {"entry": {"headline": HEADLINE, "body": {"content": list(map(node, texts(word)))}}}
    return f"<script>window.__STATE__ = {json.dumps(data)};start()</script>"


def parsed_string(word):
    data = json.dumps(
        {"post": {"title": {"rendered": HEADLINE}, "content": {"rendered": html(word)}}}
    )
    return f"<script>window['__DATA__'] = JSON.parse({json.dumps(data)})</script>"


def attribute(word):
    data = json.dumps({"props": {"post": {"title": HEADLINE, "body": html(word)}}})
    return f"<div data-page='{data}'></div>"


def nuxt_function(word):
    story = f"title:{json.dumps(HEADLINE)},id:a,content:{json.dumps(html(word))}"
    return f"<script>window.__NUXT__=(function(a){{return {{data:[{{{story}}}]}}}}(7))</script>"


def nuxt_table(word):
    table = [["Reactive", 1], {"data": 2}, {"title": 3, "body": 4}, HEADLINE, html(word)]
    return f"<script id=__NUXT_DATA__ type=application/json>{json.dumps(table)}</script>"


def streamed(word):
    row = "5:" + json.dumps(["$", "$L6", None, {"story": {"title": HEADLINE, "body": html(word)}}])
    return f"<script>self.__next_f.push({json.dumps([1, row])})</script>"


@pytest.mark.parametrize(
    "shell",
    [
        page(f"<h1>{HEADLINE}</h1><div id=root></div>DATA", rail="RAIL"),
        page(f"<h1>{HEADLINE}</h1><p>{paragraph(0)}</p>DATA", rail="RAIL"),
        f"<title>{HEADLINE}</title><div id=root></div>DATA",
    ],
)
@pytest.mark.parametrize(
    "data",
    [
        linked_data,
        next_data,
        rich_text,
        parsed_string,
        attribute,
        nuxt_function,
        nuxt_table,
        streamed,
    ],
)
def test_a_story_is_read_from_the_data_and_its_edits_pass_every_shortcut(shell, data):
    def body(word, rail=""):
        return shell.replace("DATA", data(word)).replace("RAIL", rail)

    document = first(body("forty")).document
    assert (document.title, document.doubt) == (HEADLINE, None)
    assert all(text in document.text for text in texts("forty"))
    watch = Watch(body("forty"))
    assert watch.visit(body("forty")).verdict is Verdict.SAME_TEXT
    assert watch.visit(body("fourteen")).edit.added_text == "fourteen"
    assert not watch.visit(body("fourteen", "<a href=/x>9 views</a>")).changed
    assert watch.visit(body("four", "<a href=/x>12 views</a>")).edit.added_text == "four"


def test_data_is_left_alone_where_the_markup_has_the_story():
    def body(word):
        return page(f"<h1>{HEADLINE}</h1>{html('forty')}{linked_data(word)}")

    assert Watch(body("forty")).visit(body("fourteen")).verdict is Verdict.SAME_TEXT


def test_a_story_that_moves_from_the_markup_into_the_data_is_not_edited():
    shell = page(f"<h1>{HEADLINE}</h1>{linked_data('forty')}")
    assert not Watch(page(f"<h1>{HEADLINE}</h1>{html('forty')}")).visit(shell).changed


def test_a_retraction_in_the_markup_outranks_data_that_lags_behind():
    def body(story, rail=""):
        return page(f"<h1>{HEADLINE}</h1>{story}{linked_data('forty')}", rail=rail)

    notice = "<p>This article has been withdrawn, because its sources could not be confirmed.</p>"
    watch = Watch(body(html("forty")))
    assert watch.visit(body(notice)).edit.notice_added
    assert not watch.visit(body(notice, "<a href=/x>Tides</a>")).changed


LOCKED = '<script type=application/ld+json>{"@type": "Article", "wordCount": 900}</script>'


@pytest.mark.parametrize(
    ("doubt", "body"),
    [
        (None, article()),
        (Doubt.NO_TEXT, page(f"<h1>{HEADLINE}</h1>")),
        (Doubt.NO_TEXT, page("<img src=strip.png>")),
        (Doubt.NEEDS_SCRIPTS, page("<h1>Tides</h1><div id=app></div><script src=a.js></script>")),
        (Doubt.PARTIAL, page(f"<h1>{HEADLINE}</h1>{paragraphs([0])}", head=LOCKED)),
        (Doubt.PARTIAL, page(f"<h1>{HEADLINE}</h1><p>Watch the film.</p>", head=NEWS)),
        (
            Doubt.GUESSED_FROM_DATA,
            f"<h1>Tides</h1><script>s={json.dumps({'body': html(1)})}</script>",
        ),
    ],
)
def test_a_reading_that_may_fall_short_has_a_doubt_that_lasts(doubt, body):
    finding = first(body)
    assert (finding.document.doubt, finding.doubt) == (doubt, doubt)
    assert Watch(body).visit(body).doubt is doubt


def test_where_trafilatura_and_the_page_disagree_both_are_watched(monkeypatch):
    monkeypatch.setattr("recrawl.extraction.locate._main_text", lambda _: paragraph((0, 9)))
    body = page(f"<h1>{HEADLINE}</h1>{paragraphs([9])}<div class=rail>{paragraphs(range(5))}</div>")
    document = first(body).document
    assert (document.doubt, len(document.text.splitlines())) == (Doubt.READINGS_DIFFER, 6)


def test_much_prose_outside_the_story_is_a_doubt(monkeypatch):
    monkeypatch.setattr("recrawl.extraction.locate._main_text", lambda _: paragraph((0, 9)))
    boxes = "".join(f"<div class=rail>{paragraphs([n])}</div>" for n in range(5))
    body = page(f"<h1>{HEADLINE}</h1>{paragraphs([9])}{boxes}")
    assert first(body).document.doubt is Doubt.UNWATCHED_PROSE


@pytest.mark.parametrize("body", [article(), "Plain words, on one line."])
def test_a_pattern_that_swallows_the_page_is_a_doubt_until_it_is_narrowed(body):
    assert first(body, rules=Rules(ignore=(".+",))).document.doubt is Doubt.ALL_IGNORED
    watch = Watch(body)
    watch.rules = Rules(ignore=(r"\w+",))
    assert watch.visit(body).doubt is Doubt.ALL_IGNORED
    watch.rules = Rules(ignore=("ferry",))
    assert watch.visit(body).doubt is None


def test_every_doubt_says_what_is_wrong_and_what_to_do():
    assert len({doubt.wording for doubt in Doubt}) == len(Doubt)
    assert all(doubt.advice for doubt in Doubt)


def test_a_page_whose_words_are_mostly_on_buttons_is_doubted():
    rows = "".join(
        f"<div><button aria-expanded='false'><b>GET</b><div>Find the {noun} by its number</div>"
        "</button></div>"
        for noun in pages.NOUNS
    )
    intro = f"<h1>Registry service</h1><p>{pages.paragraphs('a')[0]}</p>"
    found = extract(pages.frame("Registry", intro + rows).encode(), url="https://a.example/")
    assert found.doubt == Doubt.UNWATCHED_PROSE
