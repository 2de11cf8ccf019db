"""The check that needs no tree may pass over only what the full check would."""

import random

import pytest

from recrawl.detect.examine import examine, examine_source
from recrawl.detect.source import differ_only_unread
from recrawl.links.outlinks import read_links
from recrawl.model.document import Baseline, Rules, Verdict
from tests.detect.pages import NEWS, URL, article, first, page, paragraphs


def by_source(old, new, **options):
    stored = Baseline(old.encode(), memory=first(old, rules=options.get("rules", Rules())).memory)
    return examine_source(new.encode(), previous=stored, **options)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<script>a = '<p>1</p>'</script>", "<script nonce=x>a = '<p>22</p>'</script>"),
        ("", "<!-- served by <b>web7</b> --><style>p { color: red }</style>"),
        ('<link rel="stylesheet" href="/a.css?v=1">', '<link rel="stylesheet" href="/a.css?v=2">'),
        ('<meta name="csrf-token" content="a">', '<meta name="csrf-token" content="b">'),
        ('<p class="css-1" data-id="7">Fares rise.</p>', '<p id=x class="css-2">Fares  rise.</p>'),
        ('<input name="token" value="a>b">', '<input name="token" value="c">'),
    ],
)
def test_what_is_never_read_may_differ(old, new):
    assert by_source(article(old), article(new)).verdict is Verdict.SAME_TEXT
    assert by_source(article(new), article(old)).verdict is Verdict.SAME_TEXT


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<p>Fares rise 3%.</p>", "<p>Fares rise 4%.</p>"),
        ("<p>a<b>b</b></p>", "<p>a <b>b</b></p>"),
        ("<script><!--</script><p>One.</p>", "<script><!--<script></script><p>One.</p>"),
        ("<p hidden>Sold out</p>", "<p>Sold out</p>"),
        ('<p style="display:none">Sold out</p>', '<p style="color:red">Sold out</p>'),
        ('<p class="a">Open daily.</p>', '<p class="a line-through">Open daily.</p>'),
        ('<a href="/a">Timetable</a>', '<a href="/b">Timetable</a>'),
        ('<img data-src="/a.jpg">', '<img data-src="/b.jpg">'),
        ("", '<meta name="robots" content="noindex">'),
        ("", '<link rel="canonical" href="/b">'),
        *(
            (markup.format(1), markup.format(2))
            for markup in (
                '<script type="application/ld+json">{}</script>',
                "<script src=a.js /><p>{}</p><script></script>",
                "<textarea><!--</textarea><p>{}</p>-->",
                "<!--><p>{}</p>-->",
                '<a title="<script>">{}</a><script></script>',
            )
        ),
    ],
)
def test_anything_else_is_left_to_the_full_check(old, new):
    assert by_source(article(old), article(new)) is None


def test_a_page_whose_story_may_be_in_its_scripts_is_left_to_the_full_check():
    old, new = (page(f"<h1>Ferry</h1>{paragraphs([1])}<script>{n}</script>") for n in (1, 2))
    assert by_source(old, new) is None


def test_so_is_one_with_selectors_or_with_other_headers():
    old, new = article('<p class="a">Fares rise.</p>'), article('<p class="b">Fares rise.</p>')
    assert by_source(old, new, rules=Rules(drop=(".b",))) is None
    assert by_source(old, new, directives=frozenset({"noindex"})) is None
    assert by_source(old, new, content_type="text/html; charset=koi8-r") is None


def test_so_is_a_return_to_the_stored_body_after_a_visit_that_taught_something():
    old = article(head=NEWS + "<meta name=author content=Newsroom>")
    stored = Baseline(old.encode(), memory=first(old).memory)
    unsettled = first(article(head=NEWS), previous=stored)
    assert unsettled.is_unsettled
    later = Baseline(stored.body, memory=unsettled.memory)
    assert examine_source(f"{old}<!-- 1 -->".encode(), previous=later) is None


PIECES = [
    *("<script>", "</script>", "<script/>", "<SCRIPT >", "<style>", "</style>", "<!--", "-->"),
    *("--!>", "<textarea>", "</textarea>", "<title>", "</title>", "<xmp>", "</xmp>", "<![CDATA["),
    *("]]>", "<?", "<!", "<", ">", '"', "'", "=", " ", "/", "<p", "<p>", "</p>", "<a href=/x"),
    *(" class=", " id=", " hidden", " onclick=", "<link ", "<meta name=token", "<plaintext>"),
    *(
        "<svg>",
        "<iframe/>",
        "<style/>",
        "<iframe>",
        "</iframe>",
        "<noscript>",
        "Fares",
        "rise",
        "</script",
        "</",
    ),
]


def test_whatever_the_soup_a_page_that_passes_has_the_same_blocks_and_links():
    chance, passed = random.Random(7), 0
    for _ in range(2500):
        old = chance.choices(PIECES, k=chance.randint(2, 9))
        new, at = old[:], chance.randrange(len(old))
        new[at : at + chance.randint(0, 1)] = chance.choices(PIECES, k=chance.randint(1, 2))
        a, b = (article("".join(each) + "</script>-->").encode() for each in (old, new))
        if a != b and differ_only_unread(a, b):
            passed += 1
            if passed % 3 == 0:
                finding = examine(b, url=URL, previous=Baseline(a))
                assert (finding.verdict, finding.details) == (Verdict.SAME_TEXT, ()), (old, new)
            links = [{link.url for link in read_links(each, url=URL)} for each in (a, b)]
            assert links[0] == links[1], (old, new)
    assert passed > 100
