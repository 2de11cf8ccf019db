"""`recrawl.extract`, and the Markdown that it makes."""

import html
import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import recrawl
from tests.support.stories import HEADLINE, URL, meta, story


def extracted(**parts):
    return recrawl.extract(story(**parts).encode(), url=URL)


def test_it_gives_what_the_crawler_stores(crawler, site):
    site.routes["/a"] = page = story(head=meta("author", "A. Writer"), byline="By A. Writer")
    crawler.run("/a", depth=0)
    found = recrawl.extract(page.encode(), url=f"{site.url}/a")
    stored = crawler.rows("SELECT kind, title, text, author, doubt FROM versions")
    assert stored == [(found.kind, HEADLINE, found.text, "A. Writer", found.doubt)]


def test_a_wall_has_no_text_and_a_doubt():
    wall = b"<title>Just a moment...</title><h1>Checking your browser before accessing</h1>"
    found = recrawl.extract(wall, url=URL)
    assert (found.text, found.markdown, found.doubt) == ("", "", "not_the_page")


def test_markdown_keeps_the_structure():
    inset = """
        <h2>What is <em>known</em></h2>
        <p>See <a href="/r (1)">the <b>full</b> report</a>, <i>soon</i>, or
        run <code>a*b</code>.</p>
        <ol><li>Moor the boat<ul><li>Fore and aft</li></ul></li><li>Pay the dues</li></ol>
        <blockquote><p>We were never told.</p></blockquote>
        <table><tr><th>Ward</th><th>Seats</th><th>Lead</th></tr>
        <tr><td>North | East</td><td></td><td>Blue</td></tr></table>
        <pre>if late:\n    wait()</pre>"""
    markdown = extracted(inset=inset).markdown
    assert markdown.startswith(f"# {HEADLINE}\n\nThe harbour board said")
    wanted = """
## What is *known*

See [the **full** report](https://post.example/r%20%281%29), *soon*, or run `a*b`.

1. Moor the boat
   - Fore and aft
2. Pay the dues

> We were never told.

| Ward | Seats | Lead |
| --- | --- | --- |
| North \\| East |  | Blue |

```
if late:
    wait()
```
"""
    assert wanted in markdown


def test_emphasis_leaves_out_a_stop_that_would_undo_it():
    inset = "<p>Write to the desk<i>. We answer letters</i> within a week of getting them.</p>"
    assert "the desk. *We answer letters* within" in extracted(inset=inset).markdown


def test_text_without_markup_is_paragraphs():
    found = recrawl.extract(b"# one <b>\n\n2026. two", url=URL, content_type="text/plain")
    assert found.markdown.endswith("\\# one &lt;b&gt;\n\n2026\\. two")


_SIGNS = ("<script>", "![", "](x)", "*", "_", "`", "```", "#", "1.", "- ", "&amp;", "\\", "|", "!")
_WRAPPERS = (
    "{}",
    "<b>{}</b>",
    "<code>{}</code>",
    '<a href="javascript:x">{}</a>',
    '<a href="/x">{}</a>',
)
_PIECES = st.tuples(st.sampled_from(_WRAPPERS), st.lists(st.sampled_from((*_SIGNS, "w", " "))))


@settings(max_examples=60)
@given(st.lists(_PIECES, max_size=5))
def test_fetched_text_stays_text(pieces):
    marked = "".join(form.format(html.escape("".join(signs))) for form, signs in pieces)
    found = extracted(inset=f"<p>{marked} and the rest of a sentence that is long enough.</p>")
    rendered = MarkdownIt().render(found.markdown)
    assert set(re.findall(r"<(\w+)", rendered)) <= {"h1", "p", "strong", "code", "a"}
    assert set(re.findall(r'href="(.*?)"', rendered)) <= {"https://post.example/x"}
    shown = html.unescape(re.sub("<.*?>", "", rendered))
    assert "".join(shown.split()) == "".join(f"{found.title}{found.text}".split())
