import json
import random

import pytest

from recrawl.detect import reasons
from recrawl.model.document import Kind, Rules, Verdict
from tests.detect.files import calendar
from tests.detect.pages import Watch, between, first

FARES = [("Pier", "Fare", "Note"), ("Nørth", "4,50", "by day"), ("South", "5", "all; night")]


def as_csv(body):
    return first(body, content_type="text/csv").document


def changes(edit):
    return edit.removed_text, edit.added_text


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_csv_reads_the_same_however_it_is_written(delimiter, encoding):
    text = "".join(delimiter.join(f'"{cell}"' for cell in row) + "\r\n" for row in FARES)
    document = as_csv(text.encode(encoding))
    assert (document.kind, document.text) == (Kind.CSV, "\n".join(map(" | ".join, FARES)))


def test_csv_is_known_by_its_name_or_its_shape_and_prose_is_not():
    assert first("a,<p>b</p>\n", url="https://example.com/a.csv").document.text == "a | <p>b</p>"
    assert first("a,b,c\n1,2,3\n4,5,6\n", content_type="text/plain").document.kind is Kind.CSV
    assert first("Up, up, away\n" * 3, content_type="text/plain").document.kind is Kind.TEXT
    assert as_csv("sep=;\na,b;c\n").text == "a,b | c"


def test_the_order_of_rows_is_nothing_even_beside_a_changed_cell():
    rng, rows = random.Random(2), [f"pier {n},{n},open" for n in range(30)]
    watch = Watch("\n".join(rows))
    rng.shuffle(rows)
    assert watch.visit("\n".join(rows)).reason == reasons.ROW_ORDER
    rng.shuffle(rows)
    assert changes(watch.visit("\n".join(rows).replace(",7,open", ",7,shut")).edit) == (
        "open",
        "shut",
    )


STAMPS = [
    "2026-03-1{n}T0{n}:15:00Z",
    "1{n}/03/2026 0{n}:15",
    "17730000{n}0",
    "0{n}:15:0{n}",
    "2026-03-1{n}",
    "1{n} Mar 2026 0{n}:15:00 GMT",
]
FILES = {
    "csv": lambda at, fare: f"pier,fare,as of\nNorth,{fare},{at}\nSouth,7,{at}\nEast,9,{at}\n",
    "json": lambda at, fare: json.dumps({"now": at, "piers": [{"fare": fare, "seen": at}]}),
    "xml": lambda at, fare: f'<fares made="{at}"><pier seen="{at}">{fare}</pier></fares>',
    "text": lambda at, fare: f"Fares as of {at}\nThe fare is {fare} pounds.",
}


@pytest.mark.parametrize("stamp", STAMPS)
@pytest.mark.parametrize("form", FILES)
def test_a_restless_stamp_is_learned_and_a_change_beside_it_is_seen(form, stamp):
    bodies = [FILES[form](stamp.format(n=n), 4 if n < 6 else 5) for n in range(8)]
    watch = Watch(bodies[0])
    found = [watch.visit(body) for body in bodies[1:]]
    assert [each.changed for each in found] == [True, True, True, False, False, True, False]
    assert (found[3].reason, changes(found[5].edit)) == (reasons.RESTLESS, ("4", "5"))


@pytest.mark.parametrize(
    ("key", "value", "is_learned"),
    [
        ("requestId", "r{n}x", True),
        ("took_ms", "{n}", True),
        ("price", "{n}.50", False),
        ("departure_time", "2026-04-01T1{n}:00:00Z", False),
        ("commit", "abcdef012345678{n}", False),
    ],
)
def test_only_what_tells_of_the_request_is_learned(key, value, is_learned):
    bodies = [json.dumps({"pier": "North", key: value.format(n=n)}) for n in range(6)]
    assert Watch(bodies[0]).verdicts(bodies[1:])[-1] is (
        Verdict.NOISE if is_learned else Verdict.EDIT
    )


def test_a_time_that_moves_in_one_row_or_stands_alone_is_never_written_off():
    for form in ("a,1,0{n}:00\nb,2,12:00\nc,3,13:00\n", '{{"updated": "2026-03-1{n}"}}'):
        bodies = [form.format(n=n) for n in range(7)]
        assert set(Watch(bodies[0]).verdicts(bodies[1:])) == {Verdict.EDIT}


def test_a_stamp_that_holds_still_is_watched_again():
    bodies = [FILES["csv"](f"0{n}:15", 4) for n in (0, 1, 2, 3, 4, 4, 5)]
    verdicts = Watch(bodies[0]).verdicts(bodies[1:])
    assert verdicts[3:] == [Verdict.NOISE, Verdict.SAME_TEXT, Verdict.EDIT]


def test_a_calendar_is_compared_by_its_events():
    watch = Watch(calendar("01T1800", "08T1800"))
    assert watch.visit(calendar("08T1800", "01T1800", stamp=1)).verdict is Verdict.SAME_TEXT
    moved = watch.visit(calendar("01T1900", "08T1800", stamp=2))
    assert changes(moved.edit) == ("18:00", "19:00")
    assert moved.document.text.splitlines()[0] == (
        "Harbour board | starts: 2026-04-01 19:00 Europe/London | at: Room 1, Quay House"
    )
    assert watch.visit(calendar("01T1900")[:-30]).verdict is Verdict.DROPOUT
    assert "Harbour board" in watch.visit(calendar()).edit.removed_text


RATES = """<?xml version="1.0"?><!-- {made} -->
<rates xmlns="urn:rates" xmlns:b="urn:bank"><madeBy>{made}</madeBy>
<b:rate code="USD" b:kind="spot">{usd}</b:rate><note>Rates are <b>not</b> offers.</note></rates>"""


def test_xml_is_compared_by_its_content():
    old = RATES.format(made="a", usd="1.08")
    assert first(old).document.text.splitlines() == [
        "rates/madeBy: a",
        "rates/rate: 1.08 | code: USD | kind: spot",
        "rates/note: Rates are not offers.",
    ]
    rewritten = old.replace("b:", "bank:").replace(":b=", ":bank=").replace("\n", "\n\n  ")
    assert between(old, rewritten).verdict is Verdict.SAME_TEXT
    assert between(old, old[:-20]).verdict is Verdict.DROPOUT


@pytest.mark.parametrize(
    "rules",
    [
        *(Rules(select=(each,)) for each in ("rate", "rates > b|rate", r"b\:rate", "[code=USD]")),
        *(Rules(select=(each,)) for each in ("//rate", "/rates/b:rate", "//b:rate/text()")),
        Rules(select=("//*[local-name()='rate']",)),
        *(Rules(drop=(each,)) for each in ("madeBy", "//madeBy", "//madeBy/text()")),
    ],
)
def test_selectors_apply_to_xml(rules):
    old = RATES.format(made="a", usd="1.08")
    same = between(old, RATES.format(made="b", usd="1.08"), rules=rules)
    assert (same.changed, same.broken_rules) == (False, ())
    assert changes(between(old, RATES.format(made="b", usd="1.09"), rules=rules).edit) == (
        "1.08",
        "1.09",
    )


def test_a_selected_part_that_goes_is_a_dropout():
    old = RATES.format(made="a", usd="1.08")
    finding = between(old, old.replace("note", "n"), rules=Rules(select=("note",)))
    assert (finding.verdict, finding.broken_rules) == (Verdict.DROPOUT, ("note",))


def test_xml_entities_reach_no_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    body = f'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e SYSTEM "{secret.as_uri()}">]><r>&e;</r>'
    assert "hidden" not in first(body).document.text


def test_xml_that_is_only_called_a_feed_is_read_as_xml():
    assert first("<feed><product>Rope</product></feed>").document.text == "feed/product: Rope"


@pytest.mark.parametrize("body", ['{"a": 1}', "a,b,c\n" * 3, calendar()])
def test_a_selector_that_cannot_apply_is_reported(body):
    assert first(body, rules=Rules(select=("#a",), drop=("b",))).broken_rules == ("#a", "b")


def test_a_long_column_that_moves_is_told_in_part_and_hides_no_other_cell():
    def table(at, last):
        return "".join(f"pier {n},{last if n == 499 else 'open'},{at}\n" for n in range(500))

    edit = between(table("09:15", "open"), table("10:15", "shut")).edit
    assert edit.added_text.count("10:15") == 200 and edit.added_text.endswith("shut")
