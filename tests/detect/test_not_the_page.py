import pytest

from recrawl.detect.memory import remembered_document
from recrawl.model.document import Verdict
from tests.detect.pages import (
    HEADLINE,
    Watch,
    article,
    between,
    first,
    listing,
    page,
    paragraphs,
    teaser,
)

RAILS = "".join(map(teaser, range(6)))
BANNER = (
    "<div class=cookie-bar><p>We and our partners use cookies, with your consent.</p>"
    "<button>Accept all</button></div>"
)
GATE = "<h1>Jarraitu aurretik</h1><p>Guk eta gure kideek zure gailuan datuak gordetzen ditugu.</p>"
POLL = "<form><p>Was this helpful?</p><button>Yes</button><button>No</button></form>"


def message(title, text="", button="", **around):
    form = f"<form><button>{button}</button></form>" if button else ""
    return page(f"<h1>{title}</h1><p>{text}</p>{form}", title, **around)


def cut(offer, title=HEADLINE, kept=1, **around):
    story = paragraphs(range(kept))
    return page(f"<article><h1>{title}</h1><div>{story}{offer}</div></article>", title, **around)


PLAIN_TO_SEE = [
    (Verdict.WALL, message("Your privacy", "We and our partners use cookies.", "Accept all")),
    (Verdict.WALL, message("Hinweis", "Wir und unsere Partner nutzen Cookies.", "Zustimmen")),
    (Verdict.WALL, message("お知らせ", "クッキーの使用に同意してください。", "同意する")),
    (Verdict.WALL, f"<html><body>{BANNER}</body></html>"),
    (Verdict.WALL, message("Just a moment...", "gazette.example")),
    (Verdict.WALL, message("One more step", "Please verify you are human.")),
    (Verdict.WALL, page("<h1>Ingia</h1><form><input type=password></form>")),
    (Verdict.WALL, "<html><script>location = '/check'</script></html>"),
    (Verdict.WALL, "<html><body><noscript>Turn it on</noscript><div id=app></div></body></html>"),
    (Verdict.WALL, page(f"{GATE}<form><button>Onartu</button><button>Baztertu</button></form>")),
    (Verdict.WALL, page(f"<div class=consent-page>{GATE}<a href=/ok>Onartu</a></div>")),
    (Verdict.WALL, f"{GATE}<form method=post><input type=submit value=Onartu></form>"),
    (Verdict.WALL, f"{GATE}<a href='/ok?to=%2Fnews%2Fferry'>Onartu</a>"),
    (Verdict.NOT_FOUND, message("Gwall 404: dim tudalen", "Nid yw yma.")),
    (Verdict.NOT_FOUND, page("<div class=error-404><h1>Dim tudalen</h1><p>Nid yw yma.</p></div>")),
    (Verdict.DROPOUT, message("502 Bad Gateway", "The upstream did not answer.")),
    (Verdict.DROPOUT, message("Gwall 500", "Daw yn ôl cyn hir.")),
    (Verdict.NOT_FOUND, message("Page not found", "Try the search.", rail=RAILS)),
    (Verdict.NOT_FOUND, message("Oops", "Sorry, this article is no longer available.")),
    (Verdict.NOT_FOUND, message("Seite nicht gefunden")),
    (Verdict.NOT_FOUND, message("ページが見つかりません")),
    (Verdict.NOT_FOUND, message("404", "Ukurasa haupatikani.")),
    (Verdict.DROPOUT, page("")),
    (Verdict.DROPOUT, ""),
]
PLAIN_ON_A_REVISIT = [
    (Verdict.WALL, message("Kabla ya kuendelea", "Tunatumia vidakuzi hapa.", "Kubali")),
    (Verdict.NOT_FOUND, message("Kosa 404: haupatikani", "Jaribu tena.")),
    (Verdict.NOT_FOUND, listing(range(9), head="<link rel=canonical href=/>")),
    (Verdict.NOT_FOUND, page("<h1>Dim tudalen</h1><p>Nid yw yma.</p><a href=/>Hafan</a>")),
    (Verdict.NOT_FOUND, "<meta http-equiv=refresh content='0; url=/'>"),
    (Verdict.WALL, page(f"{GATE}{paragraphs([9])}<a href=/ok>Onartu</a>")),
    (Verdict.DROPOUT, cut(f"<p>Something went wrong. {'We are on it. ' * 5}</p>", kept=0)),
    (Verdict.DROPOUT, cut("", kept=0, rail=RAILS)),
    (Verdict.DROPOUT, cut("<p>Loading…</p>", kept=0)),
    (Verdict.DROPOUT, message("Hitilafu", "Jaribu tena baadaye.")),
    (Verdict.DROPOUT, "upstream connect error"),
]


@pytest.mark.parametrize(("verdict", "body"), PLAIN_TO_SEE)
def test_some_pages_are_known_at_first_sight(verdict, body):
    assert first(body).verdict is verdict


@pytest.mark.parametrize(("verdict", "body"), PLAIN_TO_SEE + PLAIN_ON_A_REVISIT)
def test_an_absence_leaves_the_last_good_text_to_compare_with(verdict, body):
    watch = Watch(article())
    assert watch.verdicts([body, body, article()]) == [verdict, verdict, Verdict.SAME_TEXT]


@pytest.mark.parametrize(
    "body",
    [
        message("Closed today"),
        message("Missing hiker not found", "The search goes on."),
        message("404 people rescued", "All are safe."),
        message("Cookie recipe", "Bake the cookies for ten minutes.", "OK"),
        message("Cookies", "We and our partners use cookies.", rail=BANNER),
        message("Opening hours", "Nine to five.", footer="<input type=password>"),
        article(title="Page not found"),
        cut("", "Access denied", kept=2),
        cut("", "Police file not found", kept=2),
        page(f"<h1>Returns</h1><p>Bring the receipt to any of our shops.</p>{POLL}"),
        "<h1>Kettle</h1><p>It holds two litres, for £29.</p><form method=post><button>Buy</button>",
        article("<p>Verify you are human, it said. Accept the partners' cookies.</p>", end=BANNER),
        page("<img src=strip.png>"),
        f"<body><noscript><h1>Thread</h1>{paragraphs(range(4))}</noscript><script></script>",
        cut("<p>Subscribe to read on.</p>"),
    ],
)
def test_a_real_page_however_short_is_a_first_version(body):
    assert first(body).verdict is Verdict.FIRST


@pytest.mark.parametrize(
    "body",
    [
        cut("<p>Subscribe to keep reading.</p>"),
        cut("<p>Soma zaidi kwa €1 kwa mwezi</p>"),
        cut("<div><a href=/jiunge>Jiunge sasa</a></div>", rail=RAILS),
        cut("<div class=paywall></div>"),
        cut("<div><h3>Harpidedunentzat</h3><p>Lehen hilabetea doan da.</p></div>"),
        cut("<form><p>Idatzi zure helbidea.</p><input><input type=submit></form>"),
        cut("<p>You have read all your free articles.</p>"),
        cut(f"{paragraphs([0])[:90]}…</p><button>Fungua</button>", kept=0),
        cut("<p>Weiterlesen mit einem Abo</p>", kept=0),
    ],
)
def test_a_story_cut_short_behind_an_offer_keeps_its_text(body):
    finding = between(article(), body)
    assert (finding.verdict, finding.edit) == (Verdict.PAYWALL, None)
    assert finding.document.text == first(article()).document.text


def test_the_headline_is_tracked_while_a_paywall_lasts():
    watch, offer = Watch(article()), "<p>Subscribe to keep reading.</p>"
    findings = [watch.visit(cut(offer, title)) for title in (HEADLINE, "No ferry", "No ferry")]
    assert {finding.verdict for finding in findings} == {Verdict.PAYWALL}
    assert [finding.edit and finding.edit.new_title for finding in findings] == [
        *(None, "No ferry", None)
    ]
    assert remembered_document(watch.baseline.memory).title == "No ferry"
    assert not watch.visit(article(title="No ferry")).changed


def test_an_edit_made_behind_a_paywall_shows_when_it_lifts():
    watch = Watch(article())
    watch.visit(cut("<p>Subscribe to keep reading.</p>"))
    assert watch.visit(article("<p>It sailed.</p>")).edit.added_text == "It sailed."


@pytest.mark.parametrize(
    "body",
    [cut("", kept=2), cut("<p>This article has been withdrawn for lack of sources.</p>", kept=0)],
)
def test_a_story_that_is_shortened_or_withdrawn_is_edited(body):
    assert between(article(), body).verdict is Verdict.EDIT


def test_a_listing_that_loses_all_its_items_has_dropped_out():
    assert between(listing(range(5)), listing([])).verdict is Verdict.DROPOUT


@pytest.mark.parametrize("items", [1, 5])
def test_a_listing_that_gives_way_to_a_message_and_a_link_is_walled(items):
    wall = page(f"{GATE}{paragraphs([9])}<a href=/ok>Onartu</a>")
    assert between(listing(range(items)), wall).verdict is Verdict.WALL


@pytest.mark.parametrize(
    ("verdict", "body"),
    [
        (
            Verdict.NOT_FOUND,
            cut(f"<p>This page has been removed.</p>{teaser(1)}{teaser(2)}", kept=0),
        ),
        (Verdict.NOT_FOUND, listing(range(9)).replace("Latest", "Kosa namba 404 kwenye tovuti")),
        (Verdict.WALL, page(f"{GATE}{paragraphs([9])}<button>Onartu</button>")),
        (Verdict.DROPOUT, cut(f"</div></article>{RAILS}", kept=0)),
    ],
)
def test_what_stands_where_a_short_story_was_names_the_cause(verdict, body):
    assert (
        between(message(HEADLINE, "Crossings suspended indefinitely. " * 9), body).verdict
        is verdict
    )


def test_a_short_text_may_give_way_to_a_shorter_one():
    new = message("Sailing again", "The boat is back in service from Monday. " * 5)
    assert between(message("No boat", "It is laid up for the winter. " * 10), new).changed


def test_a_listing_may_have_only_new_items():
    assert between(listing(range(5)), listing(range(5, 10))).verdict is Verdict.LISTING
