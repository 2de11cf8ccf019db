import pytest

from recrawl.detect import reasons
from recrawl.errors import UsageError
from recrawl.extraction.rules import check_selector
from recrawl.model.document import Rules, Verdict
from tests.detect.pages import HEADLINE, Watch, article, between, first, paragraphs


def stock(count, middle="", price="19"):
    head = f"<meta itemprop=price content={price}>"
    return article(middle, head=head, footer=f"<span id=stock>{count} views</span>")


@pytest.mark.parametrize("selector", ["#stock", "//span[@id='stock']", "xpath:.//span/text()"])
def test_selected_elements_are_exactly_the_content(selector):
    rules = Rules(select=(selector,))
    document = first(stock(3), rules=rules).document
    assert (document.title, document.text) == (HEADLINE, "3 views")
    assert between(stock(3), stock(4), rules=rules).verdict is Verdict.EDIT
    assert not between(stock(3), stock(3, "<p>It sailed.</p>"), rules=rules).changed


@pytest.mark.parametrize("rules", [Rules(drop=("p.tide",)), Rules(ignore=(r"\d+ cm",))])
def test_dropped_elements_and_ignored_patterns_may_change(rules):
    old, new = (f"<p class=tide>The tide stands at {n} cm today.</p>" for n in (40, 90))
    assert not between(article(old), article(new), rules=rules).changed
    edit = between(article(old), article(new, end="<p>It sailed.</p>"), rules=rules).edit
    assert (edit.removed_text, edit.added_text) == ("", "It sailed.")


def test_a_field_is_extracted_and_watched_even_where_no_reader_sees_it():
    rules = Rules(fields=(("price", "meta[itemprop=price]"), ("count", "xpath:count(//p)")))
    finding = between(stock(3), stock(3, price="21"), rules=rules)
    assert finding.document.fields == (("price", "21"), ("count", "8"))
    assert (finding.edit.removed_text, finding.edit.added_text) == ("19", "21")


def test_a_field_that_appears_is_an_edit_and_one_that_goes_is_a_broken_rule():
    watch = Watch(article(), fields=(("price", "meta[itemprop=price]"),))
    assert watch.visit(stock(3)).edit.added_text == "19"
    finding = watch.visit(article())
    assert (finding.changed, finding.broken_rules) == (False, ("meta[itemprop=price]",))


def test_a_selector_that_stops_matching_is_reported_and_is_no_edit():
    finding = Watch(stock(3), select=("#stock",)).visit(article())
    assert (finding.verdict, finding.broken_rules) == (Verdict.DROPOUT, ("#stock",))


def test_a_selector_that_never_matched_leaves_the_page_to_the_extractor():
    finding = first(article(), rules=Rules(select=("#stock",)))
    assert (finding.verdict, finding.broken_rules) == (Verdict.FIRST, ("#stock",))


@pytest.mark.parametrize(
    "rules",
    [Rules(select=("footer",)), Rules(drop=("p:first-child",)), Rules(fields=(("a", "h1"),))],
)
def test_changing_a_rule_raises_no_alert(rules):
    watch = Watch(stock(3))
    watch.rules = rules
    assert not watch.visit(stock(3)).changed
    watch.rules = Rules()
    assert not watch.visit(stock(3)).changed


def test_small_edits_add_up_against_the_stored_version():
    watch = Watch(article(), min_simhash_distance=10)
    assert watch.visit(article("<p>It sailed.</p>")).reason == reasons.SMALL
    finding = watch.visit(article("<p>It sailed.</p>", end=paragraphs(range(20, 28))))
    assert finding.edit.added_text.startswith("It sailed.")


@pytest.mark.parametrize(
    ("selector", "cause"),
    [("div >", "CSS"), ("", "CSS"), ("p::text", "CSS"), ("//p[", "XPath"), ("xpath:f()", "XPath")],
)
def test_a_faulty_selector_is_named(selector, cause):
    with pytest.raises(UsageError, match=cause):
        check_selector(selector)


@pytest.mark.parametrize(
    "selector",
    [
        "//div[matches(@id, 'a')]",
        "//div[@id and re:test(@id, '(')]",
        "//div[re:test(@id)]",
        "//div[@id = $name]",
        "//div[x:test(@id)]",
    ],
)
def test_an_xpath_that_would_fail_only_on_a_real_page_is_refused_at_once(selector):
    with pytest.raises(UsageError, match="XPath"):
        check_selector(selector)


@pytest.mark.parametrize(
    "selector",
    [
        "//span[re:test(@id, '^ST(o)ck', 'i')]",
        "(//footer/child::span[position() = last() and (not(@x) or @y = 'f(')])[1]/child::text()",
    ],
)
def test_an_xpath_that_is_accepted_works(selector):
    check_selector(selector)
    assert first(stock(3), rules=Rules(select=(selector,))).document.text == "3 views"


def test_a_selected_element_that_stays_and_empties_is_a_change():
    def jobs(count):
        return article(f"<ul id=jobs>{paragraphs(range(count), 'job')}</ul>")

    watch = Watch(jobs(3), select=("#jobs",))
    emptied = watch.visit(jobs(0))
    assert (emptied.verdict, emptied.doubt, emptied.replaced) == (Verdict.EDIT, "no_text", False)
    assert watch.verdicts([jobs(0), jobs(1)]) == [Verdict.SAME_TEXT, Verdict.EDIT]


def test_the_name_of_the_extractor_depends_only_on_the_rules_that_extract():
    def name(**rules):
        return first(stock(3), rules=Rules(**rules)).document.extractor

    assert name() == name(ignore=("x",), min_simhash_distance=3)
    assert len({name(), name(select=("p",)), name(drop=("p",))}) == 3
