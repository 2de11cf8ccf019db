"""Small, believable pages, and a crawler's memory of one of them."""

import random

from recrawl.detect.compare import compare
from recrawl.detect.examine import examine, examine_source
from recrawl.model.document import Baseline, Rules, Verdict

URL = "https://gazette.example/news/ferry"
HEADLINE = "Ferry service to resume in spring"
NEWS = (
    "<meta property=og:type content=article>"
    "<meta property=article:published_time content=2024-03-01T10:00:00Z>"
)
WORDS = """harbour ferry council crossing island timetable passenger engine repair contract winter
    spring operator subsidy vessel captain pier storm freight ticket school market doctor farmer
    budget meeting minister inquiry delay survey bridge tunnel village morning evening report
    agreed refused planned warned expected promised the a of with after before and for""".split()  # noqa: SIM905


def sentence(key, length=14):
    return " ".join(random.Random(f"s{key}").choices(WORDS, k=length)).capitalize()


def paragraph(key):
    return " ".join(f"{sentence((key, n))}." for n in range(3))


def paragraphs(numbers, key=0):
    return "".join(f"<p>{paragraph((key, n))}</p>" for n in numbers)


def page(main, title=HEADLINE, head="", rail="", footer="The Gazette"):
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title} | The Gazette'
        f'</title>{head}</head><body><nav><a href="/">Home</a> <a href="/sport">Sport</a></nav>'
        f"<main>{main}</main><div>{rail}</div><footer>{footer}</footer></body></html>"
    )


def article(middle="", *, top="", end="", title=HEADLINE, key=0, **around):
    story = f"{paragraphs(range(4), key)}{middle}{paragraphs(range(4, 8), key)}{end}"
    return page(f"<article><h1>{title}</h1>{top}<div>{story}</div></article>", title, **around)


def teaser(key, headline=None, extra=""):
    link = f'<a href="/news/{key}">{headline or sentence(("h", key), 7)}</a>'
    return f"<div><h3>{link}</h3><p>{sentence(('t', key))}.</p>{extra}</div>"


def listing(items, **around):
    cards = "".join(item if isinstance(item, str) else teaser(item) for item in items)
    return page(f"<h1>Latest</h1>{cards}", "Latest", **around)


def encoded(body):
    return body.encode() if isinstance(body, str) else body


def first(body, url=URL, **options):
    return examine(encoded(body), url=url, **options)


def between(old, new, **options):
    return compare(encoded(old), encoded(new), url=URL, **options)


class Watch:
    """Visits one page again and again, and keeps what the crawler keeps."""

    def __init__(self, body, **rules):
        self.rules, self.host, self.baseline = Rules(**rules), None, None
        self.visit(body)

    def visit(self, body):
        unchanged = self.baseline and examine_source(
            encoded(body), previous=self.baseline, rules=self.rules
        )
        finding = unchanged or first(body, previous=self.baseline, rules=self.rules, host=self.host)
        is_stored = finding.changed or finding.verdict is Verdict.FIRST
        stored = encoded(body) if is_stored else self.baseline.body
        self.baseline = Baseline(stored, memory=finding.memory)
        return finding

    def verdicts(self, bodies):
        return [self.visit(body).verdict for body in bodies]
