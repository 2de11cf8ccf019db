"""How much an edit matters, and the tags that say why."""

import random
from html import escape

import pytest

import recrawl
from recrawl.diff.edits import describe_passages
from recrawl.model.document import Document, Kind


def edit_of(change, language="en", kind=Kind.ARTICLE):
    """`change` is one text, with each place written as [old|new]."""
    parts = [part.split("|") for part in change.replace("]", "[").split("[")]
    old, new = ("".join(part[side] for part in parts) for side in (0, -1))
    documents = (
        Document(kind, "Title", text, "", 0, 0, "", language=language) for text in (old, new)
    )
    return describe_passages(*documents, [(old, new)])


@pytest.mark.parametrize(
    ("language", "change"),
    [
        ("en", "In all, [25|twenty-five] boats sailed."),
        ("en", "It cost [$1.5bn|1,500 million dollars] to build."),
        ("en", "Some [one hundred and five|105] people came."),
        ("en", "Prices rose by [5%|five per cent] in the [3rd|third] quarter."),
        ("en", "The crowd was put at [12,000|12 000] by noon."),
        ("en", "On Monday[,|] the quay stayed shut."),
        ("en", "The firm [didn't|did not] know, and [cannot|can't] say."),
        ("en", "The [goverment|government] will [recieve|receive] the [e-mail|email]."),
        ("en", "The [U.S.|US] envoy [began|started] talks on [Sept.|September] 3."),
        ("en", "The [colour|color] of [the|a] [Harbour|harbour] wall is grey."),
        ("en", "[On Friday the|The] council met[| on Friday]."),
        ("en", "The deal [may|might] fail, the mayor [said|stated]."),
        ("en", "The board [is|are] agreed, and [has |]told the staff."),
        ("en", "The driver [has been|was] arrested."),
        ("de", "Es kamen [25|fünfundzwanzig] Gäste, [1.000|tausend] blieben zu Hause."),
        (
            "fr",
            "Il y avait [25|vingt-cinq] bateaux dans le port[,|] et [80|quatre-vingts] au large.",
        ),
        ("es", "Llegaron [35|treinta y cinco] barcos al puerto."),
        ("ru", "В порт пришли [25|двадцать пять] судов."),
        ("zh", "港口有[25|二十五]艘船。"),
        ("ar", "وصل [25|٢٥] قاربا إلى الميناء."),
        ("fi", "Satamaan saapui[,|] 25 venettä [Maanantaina|maanantaina]."),
    ],
)
def test_the_same_facts_in_another_form_are_cosmetic(language, change):
    edit = edit_of(change, language)
    assert edit.tags == ("cosmetic",) and edit.significance < 0.05


@pytest.mark.parametrize(
    ("tag", "language", "change"),
    [
        ("figure", "en", "Both sides agreed that [forty|fourteen] workers would move."),
        ("figure", "en", "It will cost $3 [million|billion]."),
        ("figure", "en", "It will cost [$|£]300."),
        ("figure", "en", "Output changed by [|-]2.5% and stays there."),
        ("figure", "en", "The dose is [1.250|1,250] mg."),
        ("figure", "en", "He was jailed for six [months|years]."),
        ("figure", "en", "In the fire [12|30] people died, and [30|12] were hurt."),
        ("figure", "ja", "火事で[三|五]人がけがをした。"),
        ("figure", "fi", "Satamaan saapui [25|52] venettä."),
        ("date", "en", "The vote is on [Monday|Thursday]."),
        ("date", "en", "The vote is in [May|June]."),
        ("name", "en", "The award went to [Marlow|Hartley] Boats."),
        ("name", "en", "The troops entered [Iran|Iraq] at dawn."),
        ("name", "en", "A court heard that [Marlow|Hartley] had paid [Hartley|Marlow] in cash."),
        ("name", "en", "On the day Marlow met Hartley, and then [Marlow|Hartley] paid in cash."),
        ("name", "en", "Complaints go to [desk@one.example|legal@two.example] in writing."),
        ("name", "el", "Το βραβείο πήγε στον [Νίκο|Γιώργο] φέτος."),
        ("negation", "en", "The firm did [not |]know of the fault."),
        ("negation", "en", "The cause is [not|now] known."),
        ("negation", "en", "The firm [was|wasn't] told."),
        ("negation", "en", "The court found the sale [lawful|unlawful]."),
        ("negation", "en", "He did [not |]sign it and did [|not ]read it."),
        ("negation", "en", "He did [not |]sign it. She did [|not ]read it."),
        ("negation", "de", "Die Firma wusste [nichts |]von dem Fehler."),
        ("negation", "fr", "La société [ne |]connaissait [pas |]le défaut."),
        ("negation", "es", "La empresa [no |]conocía el fallo."),
        ("negation", "ru", "Компания [не |]знала о дефекте."),
        ("negation", "zh", "公司[不|]知道这个问题。"),
        ("negation", "ar", "الشركة [لا |]تعرف سبب العطل."),
        ("negation", "hi", "कंपनी को खराबी की जानकारी [नहीं |]थी।"),
        ("negation", "en", "Die Firma hat von dem Fehler [nicht |]gewusst, und das ist der Grund."),
        ("negation", None, "The firm did [not |]know of the fault."),
        ("opposite", "en", "Profits [rose|fell] in the spring."),
        ("opposite", "en", "The minister [denies|admits] the meeting."),
        ("certainty", "en", "He [allegedly |]took the money."),
        ("certainty", "en", "The plant [may|will] close."),
        ("certainty", "en", "The plant [will|did] close."),
        ("quote", "en", "She called it “a [disgrace|mistake] for the town” at the meeting."),
        ("attribution", "en", "The driver was drunk[, police said|]."),
        ("attribution", "en", "The driver was drunk, [police|neighbours] said."),
        ("claim_withdrawn", "en", "The quay shut.[ The harbour master had ignored two warnings.|]"),
        ("claim_added", "en", "The quay shut.[|\nThe harbour master had ignored two warnings.]"),
        ("claim_added", "en", "We share your name[|, location] and address with partners."),
        ("notice", "en", "The quay shut.[|\nCorrection: an earlier version misnamed the quay.]"),
    ],
)
def test_a_change_of_fact_is_tagged_and_outweighs_another_word(tag, language, change):
    edit, reworded = (
        edit_of(change, language),
        edit_of("The old [plant|station] stands by the sea."),
    )
    assert tag in edit.tags and "cosmetic" not in edit.tags
    assert reworded.tags == ("wording",)
    assert edit.significance > reworded.significance + 0.15


@pytest.mark.parametrize(
    "change",
    [
        "He was [hired|fired] in the spring.",
        "It is the best in the [county|world].",
        "[He|She] paid.",
        "Rates rose [by|to] 5% in the spring.",
        "[We|You] are liable for any loss.",
        "This covers our phone [|and web ]software, and other web services.",
    ],
)
def test_another_word_is_never_cosmetic(change):
    assert "cosmetic" not in edit_of(change).tags


@pytest.mark.parametrize(
    ("language", "change"),
    [
        ("en", "Marlow [is|was] the chairman of the board."),
        ("en", "The firm [doesn't|did not] hold a licence."),
        ("en", "The mayor [supports|supported] the plan."),
        ("de", "Die Brücke [wird|wurde] gesperrt."),
        ("fr", "Le pont [est|était] fermé."),
    ],
)
def test_another_tense_alone_is_not_cosmetic(language, change):
    edit = edit_of(change, language)
    assert (edit.tags, edit.significance) == (("tense",), 0.35)


def test_many_slight_changes_do_not_outweigh_a_lost_not():
    slight = "\n".join(
        f"The [plant|station] of ward{'x' * n}[,|] stands by the sea." for n in range(40)
    )
    assert edit_of(slight).significance < 0.3 < 0.9 < edit_of("It is [not |]safe.").significance


def test_a_lost_hedge_outweighs_one_more_paragraph():
    more = edit_of(
        "It shut.[|\nMembers will visit the site before they decide, a spokesman added.]"
    )
    assert edit_of("He [allegedly |]took the money.").significance > more.significance


def test_a_listing_weighs_less_than_a_story():
    change = "Fire at the cannery kills [three|five] workers on the night shift"
    story, listing = edit_of(change), edit_of(change, kind=Kind.LISTING)
    routine = edit_of("[|Council backs a new ferry to the islands]", kind=Kind.LISTING)
    assert story.significance > listing.significance > routine.significance
    assert (listing.tags, routine.tags, listing.places) == (("figure",), ("items",), ())


def test_compare_gives_the_weight_and_the_places():
    def body(title, words):
        rest = "<p>Talks about the harbour wall ran for most of the week, and ended late.</p>" * 4
        return (
            f"<title>{title}</title><article><h1>{title}</h1><p>{escape(words)}</p>{rest}".encode()
        )

    old, new = (
        body("Wall is safe", "It cost 12 pounds."),
        body("Wall is not safe", "It cost 21 pounds."),
    )
    edit = recrawl.compare(old, new, url="https://example.com/wall").edit
    assert edit.tags == ("negation", "figure")
    assert [(place.part, place.removed, place.added, place.sentence) for place in edit.places] == [
        ("headline", "", "not", "Wall is not safe"),
        ("body", "12", "21", "It cost 21 pounds."),
    ]


@pytest.mark.slow
def test_any_two_texts_get_a_weight_in_range():
    words = "not no twenty hundred million May said Smith the and l' n't ne plus und ß İ 十 万 不"
    marks = "1 0 -3 1,000 1.2.3 ²³ ٣ ½ ００７ $ % \" ' « » . , - – _ * : \u0301 \u0640 ﷺ \n"
    pieces = [*words.split(), *marks.split(" "), "9" * 5000]
    chance = random.Random(7)
    for _ in range(1500):
        texts = [
            chance.choice(["", " ", " "]).join(chance.choices(pieces, k=chance.randrange(7)))
            for _ in "abc"
        ]
        language = chance.choice(["en", "de", "fr", "zh", "ar", "tr", "xx", "", None])
        edit = edit_of("{}[{}|{}]".format(*texts), language)
        assert 0 < edit.significance < 1 and edit.tags
