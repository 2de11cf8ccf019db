"""Real pages with known edits, noise and absences put into them, for `detection.py`."""

import copy
import csv
import gzip
import re
from collections import Counter

import lxml.html
from lxml.html import fragment_fromstring as fragment

from recrawl.parse.charset import decode

UTF8 = "text/html; charset=utf-8"
LETTERS = re.compile(r"[^\W\d_]{3,12}")
SHOWN = ".//text()[not(ancestor::script or ancestor::style or ancestor::svg or ancestor::noscript)]"
RAIL_LINKS = "//a[not(ancestor::p or ancestor::h1 or .//h1)][contains(@href, '/')]"

# Each is (markup, before, after), put into both versions of a page. {c} is a meaningless class.
EDITS = {
    "sign": ("<p>Output moved by {} against the same quarter of last year.</p>", "-2.5%", "2.5%"),
    "currency": ("<p>The settlement is worth {} million.</p>", "$40", "€40"),
    "short line": ("<p>Final score: {}</p>", "2–1", "3–1"),
    "caption": ("<figure><img src=a><figcaption>{} in 2019</figcaption></figure>", "Oslo", "Bonn"),
    "table cell": ("<table><tr><th>Seats<th>Votes<tr><td>12<td>{}</table>", "4,310", "4,130"),
    "list item": ("<ul><li>Bread</li><li>{}</li></ul>", "Milk", "Eggs"),
    "subheading": ("<h2>{} ahead</h2>", "Trouble", "Calm"),
    "quotation": ("<blockquote class={c}>We {} sign.</blockquote>", "will", "cannot"),
    "fact box": ("<aside><h3>In brief</h3><p>{} homes lost power.</p></aside>", "300", "800"),
    "linked words": (
        "<p>It was first <a href=/a>{} by a court</a> in May.</p>",
        "upheld",
        "voided",
    ),
    "closing note": (
        "{}",
        "<span></span>",
        "<div class={c}>Marekebisho: toleo la awali la habari hii lilikosea jina la waziri.</div>",
    ),
}
NOISE = {
    "clock": ("<div class={c}>{}</div>", "Updated 4 minutes ago", "Updated an hour ago"),
    "clock, Swahili": ("<div class={c}>{}</div>", "dakika 5 zilizopita", "saa 2 zilizopita"),
    "clock, Japanese": ("<p>{}</p>", "5分前", "2時間前"),
    "time stamp": ("<div class={c}>12.03.2025, {}</div>", "09:15", "11:40"),
    "counter": ("<p>{} comments</p>", "9", "14"),
    "counter, Estonian": ("<div class={c}><span>Vaadatud {} korda</span></div>", "98", "1 204"),
}
HEADLINES = ("Ferry fares to rise again next spring", "Harbour bridge closes for urgent repairs")
INLINE_NOISE = {
    "advert": ("<div class={c}><a href=//ads.example/{0}><img src=a>{1}</a></div>", *HEADLINES),
    "pointer": ("<p><b>Soma pia:</b> <a href=/{0}>{1}</a></p>", *HEADLINES),
    "teaser": (
        "<div class={c}><h3><a href=/{0}>{1}</a></h3><p>{1}, officials said today.</p></div>",
        *HEADLINES,
    ),
    "link list": (
        "<ul class={c}><li><a href=/{0}>{1}</a><li><a href=/b>Weather</a></ul>",
        *HEADLINES,
    ),
}
FURNITURE_NAMES = ("paywall-article", "l-sidebar-fixed", "pagination-first", "share-container")
_GONE = "<p>Sorry, we could not find that page.</p>"
_OFFER = "<div><p>Subscribe to read the rest.</p></div>"
# (is a revisit, right verdict, paragraphs kept, what replaces the rest, new headline)
ABSENCES = {
    "one-paragraph story": (False, "first", 1),
    "teaser at first sight": (False, "first", 1, _OFFER),
    "last paragraphs cut": (True, "edit", -3),
    "retraction": (True, "edit", 0, "<p>This article has been withdrawn for lack of sources.</p>"),
    "dropout": (True, "dropout", 0),
    "paywall": (True, "paywall", 1, _OFFER),
    "paywall, Swahili": (True, "paywall", 1, "<p>Ili kuendelea, <a href=/j>jiunge sasa</a></p>"),
    "soft 404": (True, "not_found", 0, _GONE, "Page not found"),
    "soft 404 at first sight": (False, "not_found", 0, _GONE, "Page not found"),
    "wall, Swahili": (
        *(True, "wall", 0),
        "<div><p>Tunatumia vidakuzi kwenye tovuti hii.</p><button>Kubali</button></div>",
        "Kabla ya kuendelea",
    ),
}


def read_pairs(folder):
    with (folder / "pairs.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def load(folder, name):
    return gzip.decompress((folder / name).read_bytes())


def stories(folder):
    """One page of each host, with the paragraphs that trafilatura alone takes for its story."""
    import trafilatura

    listings = {row["url"] for row in read_pairs(folder) if "list" in row["kind"]}
    rows = {
        row["url"].split("/")[2]: row for row in read_pairs(folder) if row["url"] not in listings
    }
    for row in rows.values():
        html = decode(load(folder, row["old"]))
        text = "".join((trafilatura.extract(html, include_comments=False) or "").split())
        tree = lxml.html.document_fromstring(html.encode(), lxml.html.HTMLParser(encoding="utf-8"))
        found = [
            p
            for p in tree.iter("p")
            if len(own := "".join(p.text_content().split())) > 60
            and own in text
            and len(p.text or "") > 20
        ]
        if len(found) >= 3:
            ((parent, _),) = Counter(p.getparent() for p in found).most_common(1)
            yield row["url"], tree, [p for p in found if p.getparent() is parent]


def serialise(tree, encoding="utf-8"):
    return lxml.html.tostring(tree, encoding="unicode").encode(encoding, "xmlcharrefreplace")


def with_text(tree, element, text, attribute="text"):
    original = getattr(element, attribute)
    setattr(element, attribute, text)
    body = serialise(tree)
    setattr(element, attribute, original)
    return body


def with_word_changed(text, rng):
    words = list(LETTERS.finditer(text))
    if not words:
        return text + " zebra"
    word = rng.choice(words)
    return f"{text[: word.start()]}zebra{text[word.end() :]}"


def inserted(tree, place, template, rng):
    """The page with each of a template's two values in turn, just after `place`."""
    markup, *values = template
    name = f"c{rng.getrandbits(24):06x}"
    for number, value in enumerate(values):
        filled = (
            markup.replace("{c}", name)
            .replace("{}", "{1}")
            .format(number, value.replace("{c}", name))
        )
        element = fragment(filled)
        place.addnext(element)
        yield serialise(tree)
        element.drop_tree()


def renamed_wrapper(tree, paragraphs, rng):
    """A paragraph added to a story whose own box is named like furniture."""
    box = paragraphs[0].getparent()
    original = box.get("class", "")
    box.set("class", rng.choice(FURNITURE_NAMES))
    added = ("{}", "<span></span>", "<p>The council has since said that it will appeal.</p>")
    old, new = inserted(tree, paragraphs[0], added, rng)
    box.set("class", original)
    yield "wrapper named like furniture", True, old, new


def reworded_parts(tree, paragraphs, body, rng):
    """A word changed in the page's own headline, standfirst, caption, subheading, item or cell."""
    box, own = paragraphs[0].getparent(), "[not(.//a or ancestor::a)]"
    summary = "".join(tree.xpath("(//meta[@name='description']/@content)[1]"))[:40]
    parts = {
        "own headline": tree.xpath(f"//article//h1{own}"),
        "own standfirst": tree.xpath(f"//h1/following::*[self::p or self::h2]{own}"),
        "own caption": box.xpath(f".//figcaption/descendant-or-self::*{own}"),
        "own subheading": box.xpath(f"./*[self::h2 or self::h3][following-sibling::p]{own}"),
        "own list item": box.xpath(f"./ul/li{own} | ./ol/li{own}"),
        "own table cell": box.xpath(f".//td{own}"),
    }
    parts["own standfirst"] = [
        e for e in parts["own standfirst"] if len(summary) == 40 and summary in (e.text or "")
    ]
    for name, elements in parts.items():
        for element in [e for e in elements if len((e.text or "").strip()) > 15][:1]:
            yield name, True, body, with_text(tree, element, with_word_changed(element.text, rng))


def mutated(tree, paragraphs, rng):
    """(name, is a change, old body, new body)"""
    body = serialise(tree)
    for name, p in (
        ("first paragraph", paragraphs[0]),
        ("last paragraph", paragraphs[-1]),
        ("any paragraph", rng.choice(paragraphs)),
    ):
        yield name, True, body, with_text(tree, p, with_word_changed(p.text, rng))
    for p in [p for p in paragraphs if re.search(r"\d", p.text)][:1]:
        text = re.sub(r"\d", lambda digit: str((int(digit[0]) + 1) % 10), p.text, count=1)
        yield "digit", True, body, with_text(tree, p, text)
    yield from renamed_wrapper(tree, paragraphs, rng)
    yield from reworded_parts(tree, paragraphs, body, rng)
    for name, template in EDITS.items():
        place = paragraphs[-1] if name == "closing note" else rng.choice(paragraphs)
        yield name, True, *inserted(tree, place, template, rng)
    for name, template in INLINE_NOISE.items():
        yield name, False, *inserted(tree, rng.choice(paragraphs), template, rng)
    for headline in tree.xpath("(//h1[normalize-space()])[1]"):
        for name, template in NOISE.items():
            yield name, False, *inserted(tree, headline, template, rng)
    p = rng.choice(paragraphs)
    yield "re-wrapping", False, body, with_text(tree, p, p.text.replace(" ", "\n\xa0", 3))
    yield "charset label", False, body, serialise(tree, "ascii")
    rotated = copy.deepcopy(tree)
    for link in rotated.xpath(RAIL_LINKS):
        for part in link.iter("*"):
            if len(part.text or "") > 30 and len((part.text or "").split()) > 4:
                part.text = f"{rng.choice(HEADLINES)} {rng.getrandbits(8)}"
                link.set("href", f"/story/{rng.getrandbits(24)}")
    yield "rails", False, body, serialise(rotated)


def emptied(tree, paragraphs, keep, markup="", headline=None):
    """The page with `markup` in place of all of its story but the first `keep` paragraphs."""
    path = tree.getroottree().getpath(paragraphs[keep])
    page = copy.deepcopy(tree)
    (first,) = page.xpath(path)
    for box in first.iterancestors():  # a story may go on in the boxes after this one
        if box.tag in ("article", "main", "body") or box.xpath(".//h1"):
            break
        for following in box.xpath("following-sibling::*[.//p]"):
            following.drop_tree()
    earlier = first.xpath("preceding-sibling::p") if keep == 0 else []
    for element in (*first.itersiblings(), *earlier):
        first.getparent().remove(element)
    first.getparent().replace(first, fragment(markup or "<div></div>"))
    if headline:
        for element in page.xpath("//h1 | //title | //meta | //script"):
            element.clear(keep_tail=True)
            element.text = headline if element.tag in ("h1", "title") else None
    return serialise(page)
