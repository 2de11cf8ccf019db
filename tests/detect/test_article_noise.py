import pytest

from recrawl.detect import reasons
from recrawl.model.document import Verdict
from tests.detect.pages import Watch, article, between, paragraph, sentence, teaser

NOISE = [
    ("top", "<div class=byline>Updated {} hours ago, 14 comments</div>", 2, 5),
    ("top", "<p>{}</p>", "vor 5 Minuten", "vor einer Stunde"),
    ("top", "<div class=x9>{}</div>", "23 hours ago", "yesterday"),
    ("top", "<p>{}</p>", "5分前", "2時間前"),
    ("top", "<p>{}</p>", "منذ 5 دقائق", "منذ ساعتين"),
    ("top", "<div class=x9>dakika {} zilizopita</div>", 5, 40),
    ("top", "<div class=x9>12.03.2025, {}</div>", "09:15", "11:40"),
    ("top", "<p>{}</p>", "59 minutes ago", "about two hours ago"),
    ("top", "<p>Last updated {} hours ago.</p>", 2, 5),
    ("top", "<p>Ane Lasa, <time>duela {} ordu</time></p>", 2, 5),
    ("top", "<p><small>duela {} ordu</small></p>", 2, 5),
    ("end", "<p>{} comments</p>", 9, 14),
    ("end", "<p>👍 {}</p>", 9, 14),
    ("middle", "<p>Read more: <a href=/a>{}</a></p>", "Oil falls again", "Pier closes for a week"),
    ("middle", "<div class=ad-slot>{}</div>", sentence(1), sentence(2)),
    ("middle", "{}", "", "<div>Advertisement</div>"),
    ("middle", "{}", teaser(1), teaser(2)),
    ("end", "<div id=comments><p>{}</p></div>", paragraph(1), paragraph(2)),
    ("rail", "{}", teaser(1) + teaser(2), teaser(3)),
    ("footer", "© {} The Gazette", 2025, 2026),
]


@pytest.mark.parametrize("shortcut", [True, False])
@pytest.mark.parametrize(("place", "markup", "old", "new"), NOISE)
def test_furniture_is_noise(place, markup, old, new, shortcut, monkeypatch):
    if not shortcut:
        monkeypatch.setattr("recrawl.detect.examine.may_be_carried", lambda *_: False)
    finding = between(*(article(**{place: markup.format(value)}) for value in (old, new)))
    assert finding.verdict is Verdict.NOISE
    assert finding.reason in (reasons.CLOCK, reasons.OUTSIDE, reasons.LINKS)


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda html: html.replace(" the ", "\xa0the\n   "),
        lambda html: html.replace("harbour", "har\xadb\u200bour"),
        lambda html: html.replace("café", "cafe\u0301"),
        lambda html: html.replace("it's", "it’s"),
        lambda html: html.replace("渡轮合同", "渡轮\n合同"),
        lambda html: html.replace("harbour", "<b>har</b>bour"),
        lambda html: html.replace("</p><p>", " ", 1),
        lambda html: html.replace("<p>", "<p class=a1b2>"),
        lambda html: html.replace("<div>", "<div><script>t = 9</script><i hidden>9f3a</i>"),
        lambda html: html.replace("2 min ago", "1 hour ago"),
        lambda html: html.replace("| The Gazette", "| The New Gazette"),
    ],
)
def test_what_a_reader_would_not_call_a_change_is_none(rewrite):
    old = article("<p>The café says it's open. 渡轮合同 <time>2 min ago</time></p>")
    assert between(old, rewrite(old)).verdict in (Verdict.SAME_TEXT, Verdict.NOISE)


@pytest.mark.parametrize("label", ["", "text/html; charset=nonsense"])
def test_the_same_text_in_another_charset_is_no_change(label):
    html = article("<p>Die Fähre nach Rügen fährt künftig öfter über die größere Förde.</p>")
    latin = html.replace("utf-8", "iso-8859-1").encode("latin-1")
    assert between(html, latin, content_type=label).verdict is Verdict.SAME_TEXT


@pytest.mark.parametrize(
    "post", ["<div><div>duela {} minutu</div><p>{}</p></div>", "<p><b>{} min ago</b> {}</p>"]
)
def test_the_clocks_of_a_live_blog_are_noise(post):
    def blog(minutes):
        return article("".join(post.format(minutes + 5 * n, paragraph(n)) for n in range(4)))

    assert not between(blog(1), blog(3)).changed


def test_a_menu_that_nothing_names_ends_the_story():
    def bare(version):
        menu = "".join(f"<li><a href=/{name}>{name}</a>" for name in ("Jobs", "App", "Aid", "Map"))
        return f"<h1>Terms</h1><p>{paragraph(1)}</p><p>{paragraph(2)}</p><ul>{menu}</ul>{version}"

    assert not between(bare("<p>Build red</p>"), bare("<p>Build blue</p>")).changed


def test_moving_rails_are_dismissed_without_extracting(monkeypatch):
    watch = Watch(article(rail=teaser(0), top="<div>0 views</div>"))
    with monkeypatch.context() as patch:
        patch.delattr("recrawl.detect.reader.read_page")
        visits = [article(rail=teaser(n), top=f"<div>{n} views</div>") for n in (1, 2, 2)]
        assert watch.verdicts(visits) == [Verdict.NOISE, Verdict.NOISE, Verdict.SAME_TEXT]
    assert watch.visit(article(end="<p>It sailed.</p>")).edit.added_text == "It sailed."


def test_a_block_that_is_extracted_only_once_is_no_edit(monkeypatch):
    watch = Watch(article(rail=f"<p>{paragraph('aside')}</p>"))
    monkeypatch.setattr("recrawl.extraction.locate._main_text", lambda root: root.text_content())
    edit = watch.visit(article("<p>It sailed.</p>", rail=f"<p>{paragraph('aside')}</p>")).edit
    assert (edit.removed_text, edit.added_text) == ("", "It sailed.")
