"""The demo's pages, with the noise of real ones: clocks, counters, a shuffled rail, a token."""

import random
from datetime import UTC, datetime
from email.utils import formatdate
from html import escape

from recrawl.demo.newsroom import Story
from recrawl.durations import DAY_S, HOUR_S

PAPER = "Larkfield Courier"
SECTIONS = ("town", "council", "business", "sport")
_OFFER = (
    '<div class="paywall"><h2>Subscribe to continue reading</h2><p>This article is for '
    'subscribers. Get unlimited access for £4 a month.</p><a href="/account/subscribe">Subscribe'
    '</a> <a href="/account/login">Log in</a></div>'
)


def article(story: Story, others: list[Story], now: float) -> str:
    age_h = (now - story.published_at) / HOUR_S
    ago = f"{age_h:.0f} hours ago" if age_h < 48 else f"{age_h / 24:.0f} days ago"
    shown = story.paragraphs[:1] if story.paywalled else story.paragraphs
    rail = random.Random(now // DAY_S).sample(others, min(4, len(others)))
    head = (
        f'<meta property="article:published_time" content="{_iso(story.published_at)}">'
        f'<meta property="article:modified_time" content="{_iso(story.modified_at)}">'
        f'<meta name="author" content="{escape(story.byline)}">'
    )
    main = (
        f'<article><h1>{escape(story.headline)}</h1><div class="byline">{escape(story.byline)} · '
        f"<time>{ago}</time> · {int(3 * age_h**0.5)} comments</div>"
        + "".join(f"<p>{escape(text)}</p>" for text in shown)
        + f"{_OFFER if story.paywalled else ''}</article><aside><h2>Most read</h2><ol>"
        + "".join(f"<li>{_link(other)}</li>" for other in rail)
        + "</ol></aside>"
    )
    return _page(story.headline, main, head)


def listing(title: str, stories: list[Story], now: float) -> str:
    teasers = "".join(
        f"<li><h2>{_link(story)}</h2><p>{escape(story.paragraphs[0])}</p></li>" for story in stories
    )
    head = (
        '<link rel="alternate" type="application/rss+xml" href="/feed.xml">'
        f'<script>window.requestId = "{now:.0f}"</script>'
    )
    return _page(title, f"<h1>{title}</h1><ul>{teasers}</ul>", head)


def about() -> str:
    text = (
        f"The {PAPER} is an imaginary paper in an imaginary town. It exists so that recrawl has "
        "something to crawl: its stories are edited, moved, removed and put behind a paywall on a "
        "fixed timetable, and this page never changes at all."
    )
    return _page("About us", f"<article><h1>About us</h1><p>{text}</p></article>")


def feed(origin: str, stories: list[Story]) -> str:
    items = "".join(
        f"<item><title>{escape(story.headline)}</title><link>{origin}{story.path}</link>"
        f"<pubDate>{formatdate(story.published_at, usegmt=True)}</pubDate></item>"
        for story in stories
    )
    return f'<rss version="2.0"><channel><title>{PAPER}</title>{items}</channel></rss>'


def sitemap(origin: str, stories: list[Story]) -> str:
    entries = "".join(
        f"<url><loc>{origin}{story.path}</loc><lastmod>{_iso(story.modified_at)}</lastmod></url>"
        for story in stories
    )
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def _page(title: str, main: str, head: str = "") -> str:
    menu = " ".join(f'<a href="/{section}/">{section.title()}</a>' for section in SECTIONS)
    return (
        f'<!DOCTYPE html><html lang="en-GB"><head><meta charset="utf-8"><title>{escape(title)} | '
        f'{PAPER}</title>{head}</head><body><header><nav><a href="/">{PAPER}</a> {menu}</nav>'
        f'</header><main>{main}</main><footer><a href="/about">About us</a> '
        '<a href="/account/login">Log in</a></footer></body></html>'
    )


def _link(story: Story) -> str:
    return f'<a href="{story.path}">{escape(story.headline)}</a>'


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
