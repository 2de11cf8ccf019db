"""Which order of the frontier reaches the important pages first?

usage: python benchmarks/frontier.py [FOLDER]

Crawls a tenth of each graph with each order, and prints the share of the whole graph's PageRank
that the fetched pages hold. FOLDER is a site on disk, such as /usr/share/doc/python3/html.
"""

import argparse
import heapq
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from statistics import mean

import numpy as np

from recrawl.discover.order import Order, make_order
from recrawl.discover.pagerank import pagerank
from recrawl.links.outlinks import read_links
from recrawl.model.link import Link, Standing
from recrawl.parse.charset import decode
from recrawl.parse.tree import parse_html
from recrawl.urls import normalise

SHARE_FETCHED = 0.1
SEEDS = range(5)
ORIGIN = "https://site.example/"


@dataclass(frozen=True)
class Page:
    links: list[tuple[int, Link]]  # with the number of each target
    title: str = ""
    text: str = ""


def power_law_site(seed: int, size: int = 20_000) -> list[Page]:
    """In-degrees with the web's exponent of 2.1, over a random tree that reaches every page."""
    rng = np.random.default_rng(seed)
    appeal = rng.pareto(1.1, size) + 1
    degrees = np.ceil(rng.lognormal(1.8, 0.8, size)).astype(int)
    drawn = rng.choice(size, degrees.sum(), p=appeal / appeal.sum())
    targets = [each.tolist() for each in np.split(drawn, degrees.cumsum()[:-1])]
    for page in range(1, size):
        targets[rng.integers(page)].append(page)
    links = [Link(f"{ORIGIN}{page}") for page in range(size)]
    return [
        Page([(target, links[target]) for target in dict.fromkeys(own) if target != page])
        for page, own in enumerate(targets)
    ]


def site_on_disk(folder: Path) -> list[Page]:
    files = sorted(folder.rglob("*.html"), key=lambda file: (file != folder / "index.html", file))
    urls = [normalise(file.relative_to(folder).as_posix(), ORIGIN) or "" for file in files]
    numbers = {url: number for number, url in enumerate(urls)}
    pages = []
    for file, url in zip(files, urls, strict=True):
        body = file.read_bytes()
        tree = parse_html(decode(body))
        links = [link for link in read_links(body, url=url) if link.url in numbers]
        outward = [(numbers[link.url], link) for link in links if link.url != url]
        pages.append(Page(outward, tree.findtext(".//title", ""), " ".join(tree.itertext())))
    return pages


def ranks(site: list[Page], fetched: list[int]) -> np.ndarray:
    """PageRank in the graph that these fetches reveal; 0 for pages outside it."""
    edges = [(page, target) for page in fetched for target, _ in site[page].links]
    known, numbered = np.unique(np.array(edges, dtype=int).ravel(), return_inverse=True)
    scores = np.zeros(len(site))
    scores[known] = pagerank(numbered[0::2], numbered[1::2], len(known))
    return scores


def crawl(site: list[Page], order: Order, previous: np.ndarray | None = None) -> list[int]:
    """The pages fetched, from page 0. Ties go to the page found first."""
    prior = np.zeros(len(site)) if previous is None else previous
    standings = {0: Standing(cash=1.0, pagerank=prior[0])}
    arrivals, clock = {0: 0}, count(1)
    queue = [(-order.score(standings[0]), 0, 0)]
    fetched: dict[int, None] = {}
    while queue and len(fetched) < SHARE_FETCHED * len(site):
        _, _, number = heapq.heappop(queue)
        if number in fetched:  # scores only rise, so this is an older entry for the page
            continue
        fetched[number] = None
        page = site[number]
        parent = order.read(standings[number], page.title, page.text)
        for target, link in page.links:
            child = order.credit(parent, link, len(page.links), standings.get(target))
            if child is None or target in fetched:
                continue
            standings[target] = child = replace(
                child,
                depth=min(child.depth, parent.depth + 1),
                backlinks=child.backlinks + 1,
                pagerank=prior[target],
            )
            arrival = arrivals.setdefault(target, next(clock))
            heapq.heappush(queue, (-order.score(child), arrival, target))
    return list(fetched)


def shares(site: list[Page]) -> dict[str, float]:
    truth = ranks(site, list(range(len(site))))
    crawls = {name: crawl(site, make_order(name)) for name in ("breadth", "backlinks", "opic")}
    order = make_order("pagerank")
    earlier = crawl(site, order)
    crawls["pagerank, after one such crawl"] = crawl(site, order, ranks(site, earlier))
    crawls["pagerank, after a whole crawl"] = crawl(site, order, truth)
    crawls["the best tenth"] = np.argsort(-truth)[: len(earlier)].tolist()
    return {name: truth[fetched].sum() / truth.sum() for name, fetched in crawls.items()}


def harvest(site: list[Page], keyword: str) -> str:
    on_topic = {
        number for number, page in enumerate(site) if page.text.lower().count(keyword) >= 10
    }
    found = {
        name: len(on_topic.intersection(crawl(site, make_order(name, keywords=[keyword]))))
        for name in ("focused", "opic", "breadth")
    }
    counts = ", ".join(f"{name} {pages}" for name, pages in found.items())
    return f'Of {len(on_topic)} pages that say "{keyword}" ten times or more: {counts}'


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the orders of the frontier.")
    parser.add_argument("folder", nargs="?", type=Path, help="a site on disk, with an index.html")
    parser.add_argument("--keywords", nargs="*", default=["asyncio", "socket", "unicode"])
    arguments = parser.parse_args()
    if arguments.folder and not (arguments.folder / "index.html").is_file():
        parser.error(f"{arguments.folder} has no index.html")

    runs = [shares(power_law_site(seed)) for seed in SEEDS]
    columns = {"Power-law graph": {name: mean(run[name] for run in runs) for name in runs[0]}}
    site = site_on_disk(arguments.folder) if arguments.folder else []
    if site:
        columns[f"{len(site)} pages on disk"] = shares(site)

    print("| Order |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in runs[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.1%}" for column in columns.values()), "|")
    for keyword in arguments.keywords if site else ():
        print(harvest(site, keyword.lower()))


if __name__ == "__main__":
    main()
