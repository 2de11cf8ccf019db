"""Measure change detection on real pages.

    python benchmarks/detection.py pairs FOLDER      labelled pairs, with and without the shortcut
    python benchmarks/detection.py mutations FOLDER  seeded edits and noise put into those pages
    python benchmarks/detection.py absences FOLDER   walls, paywalls and errors made from them
    python benchmarks/detection.py copies FOLDER     near-duplicates made from those pages
    python benchmarks/detection.py site FOLDER       one-word edits in a tree of HTML files

For the first four, FOLDER holds gzipped pages and a pairs.csv with the columns id, url, old, new
and label (change or noise), and kind (which holds "list" for a listing). For the last, each page
marks its content with <main> or role="main", as Sphinx does.
"""

import argparse
import copy
import csv
import gzip
import random
import re
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock

import lxml.html
from lxml.html import fragment_fromstring as fragment

from recrawl.detect import duplicates
from recrawl.detect.compare import compare
from recrawl.detect.examine import examine
from recrawl.model.document import Baseline, Verdict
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
_STORIES = ("Ferry fares to rise again next spring", "Harbour bridge closes for urgent repairs")
INLINE_NOISE = {
    "advert": ("<div class={c}><a href=//ads.example/{0}><img src=a>{1}</a></div>", *_STORIES),
    "pointer": ("<p><b>Soma pia:</b> <a href=/{0}>{1}</a></p>", *_STORIES),
    "teaser": (
        "<div class={c}><h3><a href=/{0}>{1}</a></h3><p>{1}, officials said today.</p></div>",
        *_STORIES,
    ),
    "link list": (
        "<ul class={c}><li><a href=/{0}>{1}</a><li><a href=/b>Weather</a></ul>",
        *_STORIES,
    ),
}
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


def timed(costs, body, **arguments):
    began = time.process_time()
    finding = examine(body, **arguments)
    costs[finding.verdict.value].append(time.process_time() - began)
    return finding


def report_costs(costs):
    for verdict, seconds in costs.items():
        median, most = 1000 * statistics.median(seconds), 1000 * max(seconds)
        print(f"{verdict:10} {len(seconds):5} pages, CPU ms: median {median:.1f}, most {most:.0f}")


def pairs(folder):
    tallies, costs = {"with": Counter(), "without": Counter()}, defaultdict(list)
    extractions = Counter()
    for row in read_pairs(folder):
        old, new, url = load(folder, row["old"]), load(folder, row["new"]), row["url"]
        first = timed(costs, old, url=url)
        previous = Baseline(old, memory=first.memory)
        finding = timed(costs, new, url=url, previous=previous)
        with mock.patch("recrawl.detect.examine.dismiss", return_value=None):
            extracted = examine(new, url=url, previous=previous)
        if finding.verdict is Verdict.NOISE:
            with mock.patch("recrawl.extraction.locate._main_text", return_value="") as extractor:
                examine(new, url=url, previous=previous)
            extractions[extractor.called] += 1
        tallies["with"][row["label"], finding.changed] += 1
        tallies["without"][row["label"], extracted.changed] += 1
        if finding.changed != (row["label"] == "change") or first.verdict is not Verdict.FIRST:
            print(row["id"], row["label"], "taken for", first.verdict, "then", finding.verdict)
    for name, tally in tallies.items():
        hits, false, missed = tally["change", True], tally["noise", True], tally["change", False]
        scores = f"precision {hits / (hits + false):.3f}, recall {hits / (hits + missed):.3f}"
        print(f"{name} the shortcut: {scores} ({false} false alarms, {missed} missed)")
    print(
        f"visible noise decided without trafilatura: {extractions[False]} of {extractions.total()}"
    )
    report_costs(costs)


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
                part.text = f"{rng.choice(_STORIES)} {rng.getrandbits(8)}"
                link.set("href", f"/story/{rng.getrandbits(24)}")
    yield "rails", False, body, serialise(rotated)


def mutations(folder):
    right, tried = Counter(), Counter()
    for url, tree, paragraphs in stories(folder):
        for name, is_change, old, new in mutated(tree, paragraphs, random.Random(url)):
            finding = compare(old, new, url=url, content_type=UTF8)
            tried[is_change, name] += 1
            right[is_change, name] += finding.changed == is_change
            if finding.changed != is_change:
                print(
                    "missed" if is_change else "false alarm",
                    name,
                    url,
                    finding.edit.added_text[:60] if finding.edit else finding.reason,
                )
    for is_change, heading in ((True, "edits found"), (False, "noise ignored")):
        keys = [key for key in tried if key[0] == is_change]
        print(f"{heading}: {sum(right[key] for key in keys)} of {sum(tried[key] for key in keys)}")
        print("  " + ", ".join(f"{key[1]} {right[key]}/{tried[key]}" for key in keys))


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


def absences(folder):
    right, tried = Counter(), Counter()
    for url, tree, paragraphs in stories(folder):
        body = serialise(tree)
        first = examine(body, url=url, content_type=UTF8)
        story = sum(len(p.text_content()) for p in paragraphs)
        if len(paragraphs) < 5 or story < 0.7 * len(first.document.text):
            continue
        for name, (is_revisit, wanted, *cut) in ABSENCES.items():
            previous = Baseline(body, UTF8, first.memory) if is_revisit else None
            page = emptied(tree, paragraphs, *cut)
            finding = examine(page, url=url, content_type=UTF8, previous=previous)
            is_right = finding.verdict == wanted and not (
                finding.document and finding.document.kind == "listing"
            )
            tried[name] += 1
            right[name] += is_right
            if not is_right:
                print(name, "taken for", finding.verdict, f"({finding.reason})", url)
    print(", ".join(f"{name} {right[name]}/{count}" for name, count in tried.items()))


def meets(a, b):
    """Whether a look-up of one document finds the other, and the text confirms it."""
    probes = set(duplicates.probe_keys(a.simhash))
    return (
        not probes.isdisjoint(duplicates.index_keys(b.simhash))
        and duplicates.is_candidate(a.simhash, b.simhash)
        and duplicates.similarity(a, b) >= duplicates.SAME_STORY
    )


def copies(folder):
    found, documents = Counter(), {}
    for url, tree, _ in stories(folder):
        original = examine(serialise(tree), url=url, content_type=UTF8).document
        lines, rng = original.text.splitlines(), random.Random(url)
        long = [n for n, line in enumerate(lines) if len(line) > 80]
        trimmed = rng.choice(long)
        variants = {
            "same text, bare page": (original.title, lines),
            "other headline, one paragraph less": (
                _STORIES[0],
                lines[:trimmed] + lines[trimmed + 1 :],
            ),
            "other headline, last fifth cut": (_STORIES[0], lines[: long[len(long) * 4 // 5]]),
        }
        for name, (title, kept) in variants.items():
            page = fragment(f"<article><h1></h1>{'<p></p>' * len(kept)}</article>")
            for element, text in zip(page, (title, *kept), strict=True):
                element.text = text
            found[name] += meets(
                examine(serialise(page), url=url, content_type=UTF8).document, original
            )
        documents[url] = original
    for name, count in found.items():
        print(f"{name}: {count} of {len(documents)}")
    report_copies(documents)


def report_copies(documents):
    index = defaultdict(list)
    for name, document in documents.items():
        near = {
            other for key in duplicates.probe_keys(document.simhash) for other in index.get(key, ())
        }
        for other in sorted(near):
            if meets(document, documents[other]):
                print("taken for one story:", name, other)
        for key in duplicates.index_keys(document.simhash):
            index[key].append(name)
    print(f"{len(documents)} pages, {len({d.text_hash for d in documents.values()})} text hashes")


def site(folder, edits_per_page=3):
    costs, documents, right = defaultdict(list), {}, Counter()
    for path in sorted(folder.rglob("*.html")):
        body, url = path.read_bytes(), f"http://docs.example/{path.relative_to(folder)}"
        first = timed(costs, body, url=url)
        if first.verdict is not Verdict.FIRST:
            print(url, "taken for", first.verdict)
            continue
        documents[url], rng = first.document, random.Random(url)
        tree = lxml.html.document_fromstring(decode(body))
        mains = tree.xpath("//main | //*[@role='main']")
        texts = [text for main in mains for text in main.xpath(SHOWN) if LETTERS.search(text)]
        for text in rng.sample(texts, min(edits_per_page, len(texts))):
            side = "tail" if text.is_tail else "text"
            edited = with_text(tree, text.getparent(), with_word_changed(text, rng), side)
            finding = timed(costs, edited, url=url, previous=Baseline(body, memory=first.memory))
            right[finding.changed] += 1
            if not finding.changed:
                print("missed", url, repr(text.strip()[:50]), finding.reason)
    print(f"one-word edits found: {right[True]} of {right.total()}")
    report_copies(documents)
    report_costs(costs)


def main():
    tasks = {task.__name__: task for task in (pairs, mutations, absences, copies, site)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("task", choices=tasks)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    tasks[arguments.task](arguments.folder)


if __name__ == "__main__":
    main()
