import random

import pytest

from recrawl.model.document import Rules, Verdict
from tests.detect.files import entry, rss
from tests.detect.pages import Watch, between, first

NOTES = [
    "The morning sailing is delayed by fog.",
    "Our car deck is closed for painting.",
    "Gales have stopped every evening crossing.",
    "A new timetable starts on Monday.",
    "Dogs must be kept on leads aboard.",
]
IDS = {
    "steady": lambda n, place, fetch: f"id-{n}",
    "none": lambda n, place, fetch: None,
    "one for all": lambda n, place, fetch: "same",
    "new at each fetch": lambda n, place, fetch: f"{fetch}-{n}",
    "by place": lambda n, place, fetch: f"place-{place}",
}
LINKS = {
    "own": lambda n: f"https://example.com/{n}",
    "none": lambda n: None,
    "one for all": lambda n: f"https://example.com/status#{n}",
}


@pytest.mark.parametrize("links", LINKS)
@pytest.mark.parametrize("ids", IDS)
def test_only_new_and_edited_entries_are_changes(ids, links):
    notes, rng = list(NOTES), random.Random(0)

    def feed(*shown):
        fetch = rng.random()
        parts = (
            (IDS[ids](n, at, fetch), None, notes[n], LINKS[links](n)) for at, n in enumerate(shown)
        )
        return rss(*(entry(*each) for each in parts), built=fetch)

    watch = Watch(feed(2, 1, 0))
    assert not any(watch.visit(feed(*x)).changed for x in [(0, 2, 1), (2, 1), (2,), (2, 1, 0)])
    edit = watch.visit(feed(3, 2, 1)).edit
    assert edit.removed_text == "" and edit.added_text.startswith(NOTES[3])
    notes[1] = notes[1].replace("closed", "open")
    edit = watch.visit(feed(3, 2, 1)).edit
    assert (edit.removed_text, edit.added_text) == ("closed", "open")
    notes[1] = NOTES[1]
    assert watch.visit(feed(3, 2, 1)).edit.added_text == "closed"


def test_words_used_before_are_new_under_a_new_id():
    calm, fog = "Service is normal.", NOTES[0]
    watch = Watch(rss(entry("2", fog), entry("1", calm)))
    assert not watch.visit(rss(entry("2", fog))).changed
    assert watch.visit(rss(entry("3", calm), entry("2", fog))).edit.added_text == calm


def test_an_entry_without_a_page_is_read_to_its_end():
    long = " ".join(NOTES * 10)
    old, new = (rss(entry("1", "Notice", f"{long} {end}")) for end in ("Open", "Shut"))
    assert between(old, new).edit.added_text == "Shut"


def test_links_and_ids_with_a_new_token_are_nothing():
    def feed(token):
        links = (f"https://example.com/{n}?t={token}" for n in range(3))
        return rss(
            *(entry(link, note, link=link) for link, note in zip(links, NOTES, strict=False))
        )

    assert not between(feed(1), feed(2)).changed


def atom(*entries):
    inside = "".join(
        f'<entry><id>{n}</id><title>{title}</title><category term="{term}"/>'
        f"<g:price>{price}</g:price><summary>Seen {price} times</summary></entry>"
        for n, title, term, price in entries
    )
    namespaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:g="urn:g"'
    return f"<feed {namespaces}><title>Shop</title>{inside}</feed>"


ROPE, OARS = (1, "Rope", "gear", 4), (2, "Oars", "boats", 9)


@pytest.mark.parametrize(
    ("rules", "text"),
    [
        (Rules(select=("entry > title",)), "Rope\nOars"),
        (Rules(select=("//atom:entry/atom:title/text()",)), "Rope\nOars"),
        (Rules(select=("//entry[category/@term='gear']",)), "Rope — Seen 4 times"),
        (Rules(select=("entry title", "g|price")), "Rope — 4\nOars — 9"),
        (Rules(select=("/feed/title",)), "title: Shop"),
        (Rules(drop=("summary",)), "Rope\nOars"),
        (Rules(drop=("entry:has(category[term=gear])",)), "Oars — Seen 9 times"),
    ],
)
def test_selectors_apply_to_a_feed(rules, text):
    finding = first(atom(ROPE, OARS), rules=rules)
    assert (finding.document.text, finding.broken_rules) == (text, ())


def test_selected_entries_may_all_scroll_off():
    watch = Watch(atom(ROPE), select=("//entry[category/@term='gear']",))
    feeds = [atom(OARS, ROPE), atom(OARS), atom((3, "Hooks", "gear", 1), OARS)]
    assert watch.verdicts(feeds) == [Verdict.SAME_TEXT, Verdict.NOISE, Verdict.LISTING]
