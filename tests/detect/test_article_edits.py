import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recrawl.model.document import Kind, Verdict
from tests.detect.pages import HEADLINE, article, between, first, page, paragraphs, teaser


@pytest.mark.parametrize(
    ("markup", "old", "new"),
    [
        ("<p>In all {} people were on board.</p>", "forty", "fourteen"),
        ("<p>Fares rose by {} this year.</p>", "1.5%", "15%"),
        ("<p>Output moved {} points.</p>", "-2", "2"),
        ("<p>It cost {} a head.</p>", "$40", "€40"),
        ("<p>The area is 4 {}.</p>", "km²", "km2"),
        ("<p>The ship left {} hours ago, the captain said.</p>", "2", "5"),
        ("<p>The plan drew {} comments from islanders.</p>", "14", "40"),
        ("<p>It got {} votes.</p>", "120", "210"),
        ("<p>He left {} days ago.</p>", "3", "4"),
        ("<ul><li>Ann Lee: {} votes<li>Bo Ek: 90 votes</ul>", "120", "210"),
        ("<p>Score: {}</p>", "2–1", "3–1"),
        ("<p>市议会{}了渡轮合同。</p>", "批准", "否决"),
        ("<p>フェリーは{}に再開する。</p>", "春", "秋"),
        ("<p>المجلس {} على العقد.</p>", "وافق", "اعترض"),
        ("<p>המועצה {} את החוזה.</p>", "אישרה", "דחתה"),
        ("<p>यह {} की बात है।</p>", "दिन", "दान"),
        ("<p>เรือออกตอน{}</p>", "สาย", "ดึก"),
        ("<h2>{} ahead</h2>", "Trouble", "Calm"),
        ("<ul><li>Bread<li>{}</ul>", "Milk", "Eggs"),
        ("<table><tr><td>Yes<td>{}<td>No</table>", "Yes", "No"),
        ("<figure><img src=a.jpg><figcaption>The pier in {}</figcaption></figure>", "1998", "1989"),
        ("<aside><h3>In brief</h3><p>{} homes lost power.</p></aside>", "300", "800"),
        ("<pre>timeout = {}</pre>", "30", "60"),
        ("<p>Write to <a href='mailto:x'>{}</a></p>", "legal@x.example", "press@x.example"),
        ("<ul><li><a href=/r>The {} report on harbour dues</a></ul>", "interim", "final"),
        ("<section id=comments><h2>Comments</h2><p>They start with {}.</p></section>", "#", "//"),
    ],
)
def test_any_change_in_the_story_is_an_edit_of_just_those_words(markup, old, new):
    finding = between(article(markup.format(old)), article(markup.format(new)))
    assert finding.verdict is Verdict.EDIT
    assert (finding.edit.removed_text, finding.edit.added_text) == (old, new)


@settings(max_examples=25)
@given(st.data())
def test_one_word_changed_anywhere_is_found_among_moving_rails(data):
    words = paragraphs(range(6)).split(" ")
    at = data.draw(st.sampled_from([n for n, word in enumerate(words) if word.isalpha()]))
    edited = [*words[:at], "zebra", *words[at + 1 :]]
    old, new = (
        page(f"<h1>{HEADLINE}</h1>{' '.join(story)}", rail=teaser(n))
        for n, story in enumerate((words, edited))
    )
    edit = between(old, new).edit
    assert (edit.removed_text, edit.added_text, edit.words_changed) == (words[at], "zebra", 1)


def test_a_rewritten_headline_is_an_edit():
    edit = between(article(title="Mayor denies deal"), article(title="Mayor admits deal")).edit
    assert (edit.old_title, edit.new_title) == ("Mayor denies deal", "Mayor admits deal")
    assert edit.headline_changed


def test_a_standfirst_counts_whatever_its_class():
    markup = "<p class='article-teaser'>Islanders will wait until {} for their boat.</p>"
    assert between(article(top=markup.format("May")), article(top=markup.format("June"))).changed


def test_paragraph_order_counts():
    old, new = (page(f"<h1>A</h1>{paragraphs(order)}") for order in ([0, 1, 2], [0, 2, 1]))
    assert between(old, new).verdict is Verdict.EDIT


def test_a_story_is_found_in_boxes_that_are_named_like_furniture():
    def split(word):
        parts = (paragraphs(range(5)), f"{paragraphs([5])}<p>It was {word}.</p>")
        return page("<h1>A</h1>" + "".join(f"<div class='text ads'>{x}</div>" for x in parts))

    assert between(split("late"), split("early")).changed


def test_a_page_without_prose_is_compared_too():
    old, new = (page(f"<h1>Kettle</h1><div class=price>{x}</div>") for x in ("£19", "£21"))
    assert between(old, new).edit.number_changed


def test_a_short_story_among_many_teasers_is_an_article():
    head = (
        "<meta property=og:type content=article>"
        "<meta property=article:published_time content=2024-03-01T10:00:00Z>"
    )
    rails = "".join(map(teaser, range(30)))
    document = first(page(f"<h1>{HEADLINE}</h1><div>{paragraphs([0])}</div>{rails}", head=head))
    assert (document.document.kind, document.document.words) == (Kind.ARTICLE, 42)


def test_a_text_that_gives_way_to_another_is_marked_as_replaced():
    assert between(article(), article(key=1)).replaced
    assert not between(article(), article("<p>One more line.</p>")).replaced
