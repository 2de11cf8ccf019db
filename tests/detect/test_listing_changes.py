import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recrawl.model.document import Kind, Verdict
from tests.detect.pages import Watch, between, first, listing, page, paragraphs, sentence, teaser


def test_a_page_of_teasers_is_a_listing():
    assert first(listing(range(5))).document.kind is Kind.LISTING


@settings(max_examples=15)
@given(st.permutations(range(8)), st.integers(1, 8))
def test_a_reshuffle_or_a_lost_item_is_no_change(order, count):
    assert not between(listing(range(8)), listing(order[:count])).changed


def test_a_reshuffled_copy_has_the_same_text_hash():
    one, other = (first(listing(order)).document for order in ([1, 2, 3], [3, 1, 2]))
    assert one.text_hash == other.text_hash


def test_a_new_item_is_a_change():
    finding = between(listing(range(5)), listing([9, 4, 3, 2, 1, 0]))
    assert finding.verdict is Verdict.LISTING
    assert finding.edit.removed_text == ""
    assert sentence(("h", 9), 7) in finding.edit.added_text


def test_a_rewritten_item_shows_only_its_words():
    old, new = (teaser(9, f"Storm leaves {n} homes without any power") for n in (300, 800))
    edit = between(listing([old, 1, 2]), listing([2, 1, new])).edit
    assert (edit.removed_text, edit.added_text, edit.number_changed) == ("300", "800", True)


def test_counters_and_adverts_are_no_items():
    def front(n):
        counted = [teaser(k, extra=f"<div>{n + k} maoni</div><p>{n} min ago</p>") for k in range(4)]
        return listing([*counted, teaser(f"ad{n}", extra="<div>Anzeige</div>")])

    assert between(front(1), front(7)).verdict is Verdict.NOISE


def test_a_menu_that_holds_the_name_of_the_section_is_still_a_menu():
    def front(topic):
        menu = f"<nav><a href=/t>{sentence(topic, 6)}</a><h1>Travel</h1></nav>"
        return page(menu + "".join(map(teaser, range(6))), "Travel")

    assert not between(front(1), front(2)).changed


def test_links_stacked_in_one_line_are_separate_items():
    def front(order):
        return page("".join(f"<a href=/{n}><span>{sentence(n, 7)}</span></a>" for n in order))

    assert not between(front([1, 2, 3]), front([3, 2, 1])).changed
    assert between(front([1, 2, 3]), front([4, 1, 2])).changed


def test_an_item_that_rotates_back_is_not_new():
    watch = Watch(listing([0, 1, 2]))
    verdicts = watch.verdicts([listing([3, 1, 2]), listing([0, 1, 2]), listing([3, 1, 2])])
    assert verdicts == [Verdict.LISTING, Verdict.NOISE, Verdict.NOISE]


def test_an_empty_listing_is_a_page_and_its_first_item_a_change():
    assert Watch(listing([])).verdicts([listing([1])]) == [Verdict.LISTING]


def test_short_links_are_the_items_of_an_index():
    def index(names):
        return page("<h1>Files</h1><ul>" + "".join(f"<li><a href={n}>{n}</a>" for n in names))

    assert between(index(["v1.0", "v1.1"]), index(["v1.0", "v1.1", "v1.2"])).changed


def test_a_feed_changes_with_its_entries_and_not_its_dates_or_order():
    def feed(numbers, day):
        items = "".join(
            f"<item><title>{sentence(n)}</title><link>https://gazette.example/{n}</link>"
            f"<pubDate>{day} Mar 2024 10:00:00 GMT</pubDate></item>"
            for n in numbers
        )
        return f"<rss version='2.0'><channel><title>News</title>{items}</channel></rss>"

    assert first(feed([1], 1)).document.kind is Kind.FEED
    verdicts = Watch(feed([1, 2], 1)).verdicts([feed([2, 1], 2), feed([], 3), feed([3, 1], 4)])
    assert verdicts == [Verdict.NOISE, Verdict.NOISE, Verdict.LISTING]


def test_a_sitemap_changes_when_it_gains_an_address():
    def sitemap(numbers, day):
        entry = "<url><loc>https://gazette.example/{}</loc><lastmod>2024-03-0{}</lastmod></url>"
        return f"<urlset>{''.join(entry.format(n, day) for n in numbers)}</urlset>"

    assert not between(sitemap([1, 2], 1), sitemap([2], 2)).changed
    edit = between(sitemap([1, 2], 1), sitemap([3, 1, 2], 1)).edit
    assert edit.added_text == "https://gazette.example/3"


def test_a_count_on_the_line_of_a_link_is_no_part_of_the_item_but_a_price_is():
    def index(tail):
        items = (f"<li><a href=/{n}>{sentence(n, 7)}</a> <i>{tail}</i></li>" for n in range(9))
        return page(f"<h1>Latest</h1><ul>{''.join(items)}</ul>")

    assert not between(index("duela 2 ordu"), index("duela 5 ordu")).changed
    assert between(index("€2"), index("€5")).changed


@pytest.mark.parametrize(
    "post",
    [
        "<article><h2><a href=/{0}>{1}</a></h2>{2}</article>",
        "<div><h2>{1}</h2>{2}<a href=/{0}>Gehiago</a></div>",
    ],
)
def test_a_blog_that_prints_its_posts_in_full_is_a_listing(post):
    def blog(keys):
        posts = (post.format(key, sentence(key, 6), paragraphs(range(4), key)) for key in keys)
        return page(f"<h1>Notes</h1>{''.join(posts)}", "Notes")

    assert not between(blog([1, 2, 3]), blog([3, 2, 1])).changed
    assert between(blog([1, 2, 3]), blog([4, 1, 2])).verdict is Verdict.LISTING
