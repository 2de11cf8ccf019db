"""Measure change detection on real pages.

    python benchmarks/detection.py pairs FOLDER      labelled pairs, with and without the shortcut
    python benchmarks/detection.py ablation FOLDER   which case fails without each named rule
    python benchmarks/detection.py mutations FOLDER  seeded edits and noise put into those pages
    python benchmarks/detection.py absences FOLDER   walls, paywalls and errors made from them
    python benchmarks/detection.py copies FOLDER     near-duplicates made from those pages
    python benchmarks/detection.py site FOLDER       one-word edits in a tree of HTML files

For the first five, FOLDER holds gzipped pages and a pairs.csv with the columns id, url, old, new
and label (change or noise), and kind (which holds "list" for a listing). For the last, each page
marks its content with <main> or role="main", as Sphinx does.
"""

import argparse
import random
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock

import lxml.html
from ablation import ablation
from lxml.html import fragment_fromstring as fragment
from seeded import (
    ABSENCES,
    HEADLINES,
    LETTERS,
    SHOWN,
    UTF8,
    emptied,
    load,
    mutated,
    read_pairs,
    serialise,
    stories,
    with_text,
    with_word_changed,
)

from recrawl.detect import duplicates
from recrawl.detect.examine import examine, examine_source
from recrawl.model.document import Baseline, Verdict
from recrawl.parse.charset import decode


def revisit(body, *, url, previous=None, content_type=""):
    """As the crawler does: by the bytes alone if it can."""
    unchanged = previous and examine_source(body, content_type=content_type, previous=previous)
    return unchanged or examine(body, url=url, content_type=content_type, previous=previous)


def timed(costs, body, **arguments):
    began = time.process_time()
    finding = revisit(body, **arguments)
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
        with mock.patch("recrawl.detect.examine.may_be_carried", return_value=False):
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
        print(f"{name} the shortcuts: {scores} ({false} false alarms, {missed} missed)")
    print(
        f"visible noise decided without trafilatura: {extractions[False]} of {extractions.total()}"
    )
    report_costs(costs)


def mutations(folder):
    right, tried = Counter(), Counter()
    for url, tree, paragraphs in stories(folder):
        memories = {}
        for name, is_change, old, new in mutated(tree, paragraphs, random.Random(url)):
            if old not in memories:
                memories[old] = examine(old, url=url, content_type=UTF8).memory
            previous = Baseline(old, UTF8, memories[old])
            finding = revisit(new, url=url, content_type=UTF8, previous=previous)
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
                HEADLINES[0],
                lines[:trimmed] + lines[trimmed + 1 :],
            ),
            "other headline, last fifth cut": (HEADLINES[0], lines[: long[len(long) * 4 // 5]]),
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
    tasks = {task.__name__: task for task in (pairs, ablation, mutations, absences, copies, site)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("task", choices=tasks)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    tasks[arguments.task](arguments.folder)


if __name__ == "__main__":
    main()
