"""The edges of a story and of a listing: what is stored, and what may move unreported."""

import pytest

from recrawl.detect import reasons
from recrawl.model.document import Verdict
from tests.detect.pages import (
    HEADLINE,
    NEWS,
    Watch,
    article,
    between,
    first,
    listing,
    page,
    paragraph,
    paragraphs,
    sentence,
    teaser,
)

LONG = "Harbour bridge will close for urgent repairs until the end of {}"
MENU = "".join(f"<li><a href=/{name}>{name}</a>" for name in ("Jobs", "App", "Aid", "Map"))
TEASER = f"<div><h3><a href=/next>{sentence(1, 6)}</a></h3><p>{LONG}, it was said.</p></div>"


def status(extra="", **around):
    return page(f"<h1>Ferry</h1><div>Running</div>{extra}", "Ferry", **around)


def changes(body, old="May", new="June"):
    return between(body.replace("{}", old), body.replace("{}", new)).changed


@pytest.mark.parametrize(
    "body",
    [
        article(rail=f"<h3><a href=/next>{LONG}</a></h3>"),
        article(rail="<p>One</p><p>Two</p><p>Three</p>" + TEASER),
        article("<div class=toolbar><a href=/print>Print in {}</a></div>"),
        article(end="<p>© 2025 The {} Press</p>"),
        article(top="<div class=byline>Anna {}</div>"),
        article(end="<h4>Best of {}</h4>" + teaser(1)),
        article(end=f"<div><a href=/next>{LONG}</a></div>", head=NEWS),
        article(end="<div>Imesomwa mara 98 {}</div>"),
        article().replace(
            "</main>", f"<article><h1>Next</h1>{paragraphs(range(4), 1)}<p>{LONG}.</main>"
        ),
        listing(range(6), footer=f"<h3><a href=/next>{LONG}</a></h3>"),
        listing(range(6), footer="Printed on the island every {} morning"),
        listing(
            [*range(6), teaser(9, extra="<div class=author>Anna {} and Bertil Sandqvist</div>")]
        ),
        status("<table>" + "<tr><td>Morning boat<td>On time" * 9 + "</table>" + TEASER),
    ],
)
def test_what_stands_around_the_content_may_change(body):
    assert not changes(body)


@pytest.mark.parametrize(
    "body",
    [
        article(f"<div><h3><a href=/film>{sentence(1, 6)}</a></h3><p>{LONG}.</p></div>", head=NEWS),
        article(f"<div><h3><a href=/next>{LONG}</a></h3></div>"),
        listing(
            [*range(6), "<div><a href=/next>Storm leaves 300 homes without power in {}</a></div>"]
        ),
    ],
)
def test_what_looks_like_a_teaser_may_be_part_of_the_content(body):
    assert changes(body)


def test_a_standfirst_above_the_box_of_a_story_is_stored():
    lead = f"<div><h1>{HEADLINE}</h1><h2>No boat until the autumn at best</h2></div>"
    body = f"{lead}<div>{paragraphs(range(6))}</div><ul>{MENU}</ul>"
    assert "until the autumn" in first(page(body, head=NEWS).replace("main>", "div>")).document.text


def test_a_labelled_figure_above_a_document_is_never_written_off():
    def counted(n):
        return page(f"<div><p>Total cases: {n}</p></div><h1>Virus</h1>{paragraphs(range(3))}")

    assert Watch(counted(0)).verdicts(map(counted, range(1, 7))) == [Verdict.EDIT] * 6


def test_a_figure_beside_a_document_that_never_rests_is_written_off():
    def counted(n):
        return page(f"<h1>Terms</h1>{paragraphs(range(3))}", rail=f"<div>Wageni {n}</div>")

    verdicts = Watch(counted(0)).verdicts(map(counted, range(1, 6)))
    assert verdicts == [Verdict.EDIT] * 3 + [Verdict.NOISE] * 2


def test_a_section_under_a_linked_heading_is_stored():
    section = f"<div class=s><h2><a href=/pier>The pier</a></h2><p>{paragraph(9)}</p></div>"
    others = "".join(f"<div class=s><h2>Part</h2>{paragraphs([n])}</div>" for n in range(4))
    assert paragraph(9) in first(page(f"<h1>Guide</h1>{others}{section}")).document.text


@pytest.mark.parametrize(
    "line",
    [
        "<p>It is all in <a href=/r>the long report on harbour dues and fares</a>.</p>",
        "<p><a href=/r>https://gazette.example/the-whole-report</a></p>",
    ],
)
def test_a_line_that_is_mostly_a_link_may_be_part_of_a_news_story(line):
    assert between(article(head=NEWS), article(line, head=NEWS)).changed


def test_clocks_and_links_may_move_on_a_page_without_prose():
    assert not changes(status("<div>{} min ago</div>"), "5", "9")
    assert not changes(status("<div><a href=/{}>{}</a></div>"))


def test_a_clock_is_no_item_of_an_index():
    links = "".join(f"<li><a href=/{n}>{sentence(n, 6)}</a>" for n in range(9))
    assert not changes(page(f"<h1>Files</h1><p>{{}}</p><ul>{links}</ul>"), "yesterday", "today")


def test_another_style_of_quotation_mark_is_typography():
    finding = between(article("<p>It's late.</p>"), article("<p>It’s late.</p>"))
    assert finding.reason == reasons.TYPOGRAPHY


def test_a_listing_that_withdraws_a_paragraph_of_its_own_has_changed():
    notice = f"<p>{LONG.format('May')}, so allow more time.</p>"
    edit = between(listing([notice, *range(8)]), listing(range(8))).edit
    assert edit.removed_text.startswith("Harbour bridge")


def test_a_section_page_that_calls_itself_a_story_is_watched_for_its_teasers():
    def section(keys):
        cards = "".join(map(teaser, keys))
        return page(f"<article><h1>Virus</h1>{paragraphs(range(3))}{cards}</article>", head=NEWS)

    assert between(section(range(14)), section(range(15))).verdict is Verdict.LISTING


def test_a_timed_subheading_of_a_story_is_stored():
    heading = "<h5 class=time>1.10: Heavy seas at the harbour mouth</h5>"
    assert "Heavy seas" in first(article(heading, head=NEWS)).document.text


def test_generated_class_names_make_no_redesign():
    old, new = (
        article().replace("<p>", f"<p class=css-{n}f3>").replace("<div>", f"<div class=a{n}>")
        for n in (1, 2)
    )
    assert not between(old, new.replace("</div>", "<p>It sailed.</p></div>", 1)).is_redesign
