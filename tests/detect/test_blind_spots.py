"""Content that is easy to take for furniture, and furniture that is easy to take for content."""

import pytest

from recrawl.detect.explain import label_blocks
from recrawl.model.document import Kind, Verdict
from tests.detect.pages import (
    HEADLINE,
    NEWS,
    URL,
    Watch,
    article,
    between,
    first,
    page,
    paragraph,
    paragraphs,
    sentence,
    teaser,
)

STANDFIRST = "Islanders will have to wait until {} for their boat, the council said"
MENU = (
    "<ul>" + "".join(f"<li><a href=/{x}>{x}</a>" for x in ("Jobs", "App", "Aid", "Map")) + "</ul>"
)


def words_of_edit(markup, old, new, **options):
    edit = between(markup.replace("{}", old), markup.replace("{}", new), **options).edit
    return edit and (edit.removed_text, edit.added_text)


@pytest.mark.parametrize("opening", ["", paragraphs([9]), paragraphs(range(9, 15))])
@pytest.mark.parametrize(
    "name", ["paywall-article", "l-sidebar-fixed", "pagination-first", "share-wrap", "related"]
)
def test_a_class_name_never_hides_a_body_of_prose(name, opening):
    body = page(f"<h1>{HEADLINE}</h1>{opening}<div class={name}>{paragraphs(range(5))}</div>")
    assert all(paragraph((0, n)) in first(body).document.text for n in range(5))
    assert between(body, body.replace("</div>", "<p>It sailed.</p></div>", 1)).changed


def test_a_story_in_a_box_named_like_furniture_is_not_outweighed_by_its_rails():
    story = f"<h1>{HEADLINE}</h1><div class=paywall-article>{paragraphs(range(6))}</div>"
    assert first(page(story + "".join(map(teaser, range(9))))).document.kind is Kind.ARTICLE


def test_an_opinion_piece_may_be_called_a_comment():
    body = page(
        f"<h1>{HEADLINE}</h1>{paragraphs([9])}<div class=comment>{paragraphs(range(5))}</div>"
    )
    assert paragraph((0, 4)) in first(body).document.text


@pytest.mark.parametrize(
    "body",
    [
        article(rail=f"<div class=sidebar><p>{STANDFIRST}.</p></div>"),
        article(footer=f"<p>{STANDFIRST}.</p>"),
        article(top=f"<div class=promo><p>{STANDFIRST}.</p><a href=/more>More</a></div>"),
        article(
            top=f"<div><h2>Delays</h2><p>{STANDFIRST}.</p><a href=/print><img src=i></a></div>"
        ),
        article().replace("<main>", f"<div class=modal>{STANDFIRST}.</div><main>"),
    ],
)
def test_prose_reworded_in_place_counts_wherever_it_stands(body):
    watch = Watch(body.replace("{}", "May"))
    finding = watch.visit(body.replace("{}", "June"))
    assert (finding.edit.removed_text, finding.edit.added_text) == ("May", "June")
    assert "June" in finding.document.text
    later = watch.visit(
        body.replace("{}", "June").replace("</p><p>", "</p><p>It sailed.</p><p>", 1)
    )
    assert later.edit.added_text == "It sailed." and "June" in later.document.text


@pytest.mark.parametrize(
    ("markup", "old", "new"),
    [
        (
            "This paper was last printed and checked on {} in the town, as it always is.",
            "3 May",
            "4 May",
        ),
        (
            "We and our {} partners store cookies on your device to measure what you read.",
            "81",
            "93",
        ),
        (
            "Join {} islanders who get our newsletter every morning before the boat goes.",
            "900",
            "950",
        ),
    ],
)
def test_what_a_site_says_about_itself_may_be_reworded(markup, old, new):
    assert not words_of_edit(article(footer=f"<p>{markup}</p>"), old, new)


@pytest.mark.parametrize(
    "body",
    [
        article("<figure class=modal><figcaption class=meta>The pier at {}</figcaption></figure>"),
        article("<div class=image-meta><div class=caption>{}, 2019</div></div>"),
        article("<h2><a href=/shop>The {} ferry of 2024</a></h2>", head=NEWS),
        article("<div class=views-row><div class=views-field>{}</div></div>"),
        article(end="<p>As <a href=/r>the report on dues at {} and elsewhere</a> makes clear.</p>"),
        article("<p><a href=/r>www.gazette.example/ {} /the-whole-report</a></p>", head=NEWS),
        article(top="<div class=x9>Town of {} votes in 2020 for a longer pier</div>", head=NEWS),
        page(f"<div><h1>{HEADLINE}</h1><h2>No boat to {{}} for months to come</h2></div>"
             f"<div>{paragraphs(range(6))}</div>{MENU}", head=NEWS),
    ],
)  # fmt: skip
def test_short_lines_of_a_story_are_watched(body):
    assert words_of_edit(body, "Oslo", "Bonn") == ("Oslo", "Bonn")


def test_the_declared_summary_is_the_standfirst_whatever_its_class():
    summary = STANDFIRST.format("May")
    head = f'<meta name=description content="{summary}">'
    body = article(top=f"<div class=newsletter>{summary}</div>", head=head)
    assert summary in first(body).document.text


def test_a_correction_counts_below_the_story_whatever_its_box_is_called():
    note = "<div class=meta>Correction: an earlier version misspelt the captain's name.</div>"
    assert between(article(), article(rail=note)).edit.notice_added


@pytest.mark.parametrize(
    "markup",
    [
        "<div><p>Total positive cases: {}</p></div><h1>Virus</h1>PROSE",
        "<div>{} people have recovered</div><h1>Virus</h1>PROSE",
        "<h1>Virus</h1><div class=big>{}</div><div>cases</div><div>PROSE</div>",
        "<h1>Virus</h1><div>PROSE</div><div class=counter>{}</div>",
        "<h1>Virus</h1><div class=counter>{}</div><div>cases</div>",
        "<h1>Virus</h1><div class=counter>{}</div>" + "".join(map(teaser, range(8))),
    ],
)
def test_a_figure_on_a_page_of_facts_is_no_counter(markup):
    body = page(markup.replace("PROSE", paragraphs(range(3))), "Virus")
    assert words_of_edit(body, "178", "223") == ("178", "223")


@pytest.mark.parametrize(
    "struck",
    [
        *("<del>{}</del>", "<s>{}</s>", "<i style='text-decoration:line-through'>{}</i>"),
        *("<span class='red line-through'>{}</span>", "<span class=strikethrough>{}</span>"),
    ],
)
def test_striking_a_sentence_through_withdraws_it(struck):
    claim = "The captain knew of the fault."
    old, new = (
        article(f"<p>Six spoke. {x} It goes on.</p>") for x in (claim, struck.format(claim))
    )
    edit = between(old, new).edit
    assert (edit.removed_text, edit.added_text) == (claim, "[struck out]")


def test_a_story_that_is_struck_through_whole_is_retracted():
    struck = article().replace("<p>", "<p><s>").replace("</p>", "</s></p>")
    assert between(article(), struck).edit.notice_added


def test_a_masked_address_is_read_whatever_its_key():
    def masked(address, key):
        code = bytes([key, *(byte ^ key for byte in address.encode())]).hex()
        link = f"<a href=/cdn-cgi/l/email-protection data-cfemail={code}>[email protected]</a>"
        return article(f"<p>Write to {link} by May.</p>")

    assert not between(masked("a@x.example", 17), masked("a@x.example", 99)).changed
    edit = between(masked("a@x.example", 17), masked("b@x.example", 99)).edit
    assert edit.added_text == "b@x.example"


@pytest.mark.parametrize(
    "snippet", ["<div>\0</div></body></html>", "</div></main></BODY >\0</Html\n>"]
)
def test_text_after_a_null_byte_and_stray_end_tags_is_watched(snippet):
    assert words_of_edit(article(snippet, end="<p>In all {} stay.</p>"), "40", "14") == ("40", "14")


@pytest.mark.parametrize(
    ("head", "ending"), [("", ""), ("<meta property=og:type content=article>", ""), (NEWS, ".pdf")]
)
def test_a_linked_item_added_to_guidance_is_a_change(head, ending):
    def guidance(count):
        items = "".join(f"<li><a href=/{n}{ending}>{sentence(n, 6)}</a>" for n in range(count))
        return page(
            f"<h1>Guidance</h1>{paragraphs(range(4))}<h2>Forms</h2><ul>{items}</ul>", head=head
        )

    assert between(guidance(2), guidance(3)).edit.added_text == sentence(2, 6)


def overlaid(key, tag="h3"):
    words = f"<{tag}>{sentence(key, 7)}</{tag}><p>{sentence((key, 1))}.</p>"
    return f"<div class=c><a class=cover href=/news/{key}></a><div><p>Local</p>{words}</div></div>"


@pytest.mark.parametrize("card", [teaser, overlaid, lambda key: overlaid(key, "div")])
@pytest.mark.parametrize(
    "layout",
    ["<div>{cards}</div><div><h1>Politics</h1>{about}</div>", "<h1>Politics</h1>{about}{cards}"],
)
@pytest.mark.parametrize("count", [3, 7])
def test_a_page_of_prose_and_teasers_is_watched_for_both(card, layout, count):
    def hub(keys, word="May"):
        about = f"{paragraphs(range(count))}<p>{STANDFIRST.format(word)}.</p>"
        return page(layout.format(cards="".join(map(card, keys)), about=about), "Politics")

    keys = list(range(12))
    assert between(hub(keys), hub([40, *keys[:-1]])).verdict is Verdict.LISTING
    assert not between(hub(keys), hub(keys[::-1])).changed
    assert between(hub(keys), hub(keys, "June")).edit.added_text == "June"


def test_a_section_page_may_name_itself_below_its_teasers():
    cards = "".join(map(overlaid, range(12)))
    body = page(f"<div>{cards}</div><div><h1>Politics</h1>{paragraphs(range(3))}</div>")
    assert first(body).document.kind is Kind.LISTING


def test_a_class_name_never_hides_most_of_a_listing():
    def front(keys):
        return page(f"<h1>Latest</h1><div class=l-sidebar>{''.join(map(teaser, keys))}</div>")

    assert between(front(range(8)), front(range(9))).verdict is Verdict.LISTING


@pytest.mark.parametrize(
    "top",
    [
        "<h1><a href=/>Island News</a></h1>",
        "<div class=logo><h1>Island News</h1></div>",
        "<h1>Gazette</h1>",
        "<h1>Local</h1>",
        f"<h1 class=sr-only>{HEADLINE}</h1>",
        f"<nav><h1>{HEADLINE}</h1></nav>",
    ],
)
def test_the_headline_is_the_one_that_a_reader_sees(top):
    def story(title=HEADLINE, word="May"):
        lead = f"<h2>{title}</h2><div>{STANDFIRST.format(word)}</div>"
        return f"<title>Island News</title>{top}<article>{lead}<div>{paragraphs(range(5))}</div>"

    assert first(story()).document.title == HEADLINE
    assert between(story(), story(HEADLINE.replace("spring", "autumn"))).edit.headline_changed
    assert between(story(), story(word="June")).edit.added_text == "June"


@pytest.mark.parametrize(
    "comment",
    [
        "<details class=ReplyBox><summary>reader{n}</summary>{text}</details>",
        "<div class=x9><div>Ann{n} says:</div>{text}</div>",
        "<article class=comment>{text}</article>",
        "<div itemscope itemtype='https://schema.org/Comment'><b>Ann{n}</b>{text}</div>",
    ],
)
def test_readers_comments_may_grow(comment):
    def story(count):
        talk = "".join(comment.format(n=n, text=paragraphs(range(3), n + 1)) for n in range(count))
        return page(f"<h1>{HEADLINE}</h1><div>{paragraphs(range(3))}</div>{talk}")

    assert not between(story(2), story(5)).changed


@pytest.mark.parametrize("heading", ["{} comments", "Kommentare ({})", "What readers say"])
def test_posts_under_a_heading_of_comments_are_readers_only_below_news(heading):
    def story(count, post, head):
        talk = "".join(post.format(paragraphs(range(2), n + 1)) for n in range(count))
        return article(end=f"<div><h3>{heading.format(count)}</h3>{talk}</div>", head=head)

    def changes(post, head):
        return between(story(2, post, head), story(5, post, head)).changed

    assert not changes("<div><b>Ann</b>{}</div>", NEWS)
    assert changes("<div><b>Ann</b>{}</div>", "") and changes("{}", NEWS)


def test_a_file_added_to_guidance_is_a_change_though_it_is_set_as_a_card():
    def guidance(count):
        card = "<div class=file><h3><a href=/{}.pdf>{}</a></h3><p>PDF, 2 pages</p></div>"
        cards = "".join(card.format(n, sentence(n, 6)) for n in range(count))
        return page(f"<h1>Guidance</h1>{paragraphs(range(4))}<div>{cards}</div>")

    assert between(guidance(2), guidance(3)).edit.added_text == sentence(2, 6)


def test_a_shadow_root_in_the_markup_is_shown_and_another_template_is_not():
    def changes(tag):
        old, new = (
            article(f"<x-box><{tag}><p>{STANDFIRST.format(x)}.</p></template></x-box>")
            for x in ("May", "June")
        )
        return between(old, new).changed

    assert changes("template shadowrootmode=open") and not changes("template")


def test_a_byline_may_be_in_lower_case():
    old, new = (article(top=f"<p class=byline>By {x}</p>", head=NEWS) for x in ("Ann Lee", "staff"))
    assert [(x.old, x.new) for x in between(old, new).details] == [("Ann Lee", "staff")]


@pytest.mark.parametrize("heading", ["<h2><a href=/next>{}</a></h2>", "<h1>{}</h1>", "<h2>{}</h2>"])
def test_the_next_story_may_be_appended(heading):
    def scrolled(key, end=""):
        more = f"<article>{heading.format(sentence(key, 6))}{paragraphs(range(14), key)}</article>"
        return article(end=end).replace("</main>", f"{more}</main>")

    assert Watch(article()).verdicts([scrolled(1), scrolled(2)]) == [Verdict.NOISE] * 2
    assert between(scrolled(1), scrolled(2, "<p>It sailed.</p>")).edit.added_text == "It sailed."


def test_a_date_of_revision_is_a_notice_with_an_edit_and_nothing_without():
    def terms(day, days):
        text = (
            f"<p>Last updated: {day} May 2025</p>{paragraphs(range(3))}<p>You have {days} days.</p>"
        )
        return page(f"<h1>Terms</h1>{text}")

    assert between(terms(3, 30), terms(17, 14)).edit.notice_added
    assert not between(terms(3, 30), terms(3, 14)).edit.notice_added
    assert not between(terms(3, 30), terms(17, 30)).changed


@pytest.mark.parametrize(
    "notice",
    [
        "[바로잡습니다] 기사 중 선장의 이름을 잘못 적어 바로잡습니다.",
        "앞선 기사에서 선장의 이름이 잘못 표기되어 수정했습니다.",
        "Đính chính: bản trước của bài viết đã ghi sai tên thuyền trưởng.",
        "Bản tin này đã được đính chính ngày 2/3.",
        "編集部注：記事の一部を修正しました。",
        "Hinweis der Redaktion: Wir haben die Zahl korrigiert.",
        "Nota de la redacción: se ha corregido la cifra.",
        "Cet article a été modifié le 2 mars pour corriger un chiffre.",
        "An earlier headline misstated the number of ferries.",
        "This article was edited on 2 March to correct a figure.",
    ],
)
def test_a_correction_is_a_notice_in_other_languages(notice):
    assert between(article(), article(end=f"<p>{notice}</p>")).edit.notice_added


def test_every_block_is_listed_with_its_label_and_rule():
    body = article("<div>Advertisement</div>", top="<div>5 min ago</div>").encode()
    blocks = label_blocks(body, url=URL)
    labels = {block.text: (block.role, block.rule) for block in blocks}
    assert labels[HEADLINE] == ("headline", "the headline")
    assert labels["5 min ago"] == ("stamp", "a clock or a counter")
    assert labels["Advertisement"] == ("furniture", "an advert's label")
    stored = [block.text for block in blocks if block.is_stored]
    assert stored == [HEADLINE, *first(body).document.text.splitlines()]
