"""Pages, sitemaps and feeds of an imaginary paper. The same key always gives the same text."""

import random
import re
from datetime import UTC, datetime
from html import escape

NOUNS = """orchard tram reservoir archive bakery quarry lighthouse choir allotment foundry viaduct
market clinic theatre depot meadow canal observatory workshop hostel""".split()  # noqa: SIM905
VERBS = "reopened surveyed extended closed inspected rebuilt leased moved renamed audited".split()  # noqa: SIM905
TAILS = (
    "before the winter",
    "despite objections",
    "with money from the county",
    "after a long wait",
    "for the second time",
    "at short notice",
    "as volunteers had hoped",
)


def _sentence(rng):
    first, second = rng.sample(NOUNS, 2)
    return f"The {first} near the {second} was {rng.choice(VERBS)} {rng.choice(TAILS)}."


def _seeded(key):
    """A key may be an address, whose port differs from run to run."""
    return random.Random(re.sub(r"(?<=\d):\d{4,5}\b", "", key))


def headline(key):
    return _sentence(_seeded(f"title {key}"))[:-1]


def paragraphs(key, word="seven", count=7):
    rng = _seeded(f"text {key}")
    texts = [" ".join(_sentence(rng) for _ in range(4)) for _ in range(count)]
    texts[min(3, count - 1)] += f" Officials counted {word} complaints in all."
    return texts


def frame(title, main, head=""):
    return (
        f"<!DOCTYPE html><html lang='en'><head><meta charset='utf-8'><title>{escape(title)} - "
        f"Valley Echo</title>{head}</head><body><header><nav><a href='/'>Front page</a></nav>"
        f"</header><main>{main}</main><footer>Valley Echo</footer></body></html>"
    )


def story(key, word="seven", *, title=None, head="", before="", after="", count=7):
    title = title or headline(key)
    body = "".join(f"<p>{text}</p>" for text in paragraphs(key, word, count))
    return frame(title, f"<article><h1>{escape(title)}</h1>{before}{body}</article>{after}", head)


def front(links, head="", headline=headline):
    items = (f"<li><h3><a href='{escape(link)}'>{headline(link)}</a></h3></li>" for link in links)
    return frame("Today", f"<h1>Today</h1><ul>{''.join(items)}</ul>", head)


def canonical(url):
    return f"<link rel='canonical' href='{url}'>"


def iso(at):
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")


def sitemap(entries, index=False):
    """From addresses, or from a mapping of address to modification time."""
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    dates = entries if isinstance(entries, dict) else dict.fromkeys(entries)
    items = "".join(
        f"<{inner}><loc>{escape(url)}</loc>"
        + (f"<lastmod>{iso(at)}</lastmod>" if at else "")
        + f"</{inner}>"
        for url, at in dates.items()
    )
    return f"<{outer} xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>{items}</{outer}>"


def feed(entries):
    """An Atom feed, from addresses or from a mapping of address to publication time."""
    dates = entries if isinstance(entries, dict) else dict.fromkeys(entries)
    items = "".join(
        f"<entry><id>{escape(url)}</id><title>{headline(url)}</title><link href='{escape(url)}'/>"
        + (f"<published>{iso(at)}</published><updated>{iso(at)}</updated>" if at else "")
        + "</entry>"
        for url, at in dates.items()
    )
    return f"<feed xmlns='http://www.w3.org/2005/Atom'><title>Valley Echo</title>{items}</feed>"
