"""A source that shows less than was published between two visits."""

import random
from email.utils import formatdate
from urllib.parse import parse_qs, urlsplit

import pytest

from recrawl.durations import HOUR_S
from tests.support.pages import NOUNS, front, sitemap, story
from tests.support.web import Reply

STORIES = "pages WHERE url LIKE '%/news/story%' AND status = 'live'"
PER_PAGE = 6


class Paper:
    """A story every hour, and a feed of the latest six."""

    def __init__(self, site, clock, paging=None):
        self.site, self.clock, self.paging = site, clock, paging
        self.began_at = clock() - PER_PAGE * HOUR_S + 60
        site.routes["/feed"] = self.feed
        site.routes["*"] = lambda r: story(r.path) if "/story-" in r.path else None

    def out(self):
        """Address and time of each story, newest first."""
        numbers = range(int((self.clock() - self.began_at) // HOUR_S), -1, -1)
        return {f"{self.site.url}/news/story-{n}": self.began_at + n * HOUR_S for n in numbers}

    def feed(self, request):
        asked = parse_qs(urlsplit(request.path).query).get(self.paging, ["1"])
        number = int(asked[0])
        entries = list(self.out().items())[(number - 1) * PER_PAGE : number * PER_PAGE]
        item = "<item><title>{0}</title><link>{0}</link><pubDate>{1}</pubDate></item>".format
        older = f"<atom:link rel='next' href='/feed?p={number + 1}'/>" * (self.paging == "p")
        items = "".join(item(url, formatdate(at)) for url, at in entries)
        space = "xmlns:atom='http://www.w3.org/2005/Atom'"
        return Reply(f"<rss version='2.0' {space}><channel>{older}{items}</channel></rss>")


@pytest.mark.slow
def test_a_feed_that_overflows_is_told_with_what_was_missed_and_how_often_to_run(
    crawler, site, clock
):
    Paper(site, clock)
    crawler.run("/feed", depth=1)
    assert crawler.run("/feed", depth=1, after="4h").messages == ()
    (message,) = crawler.run("/feed", depth=1, after="18h").messages
    assert "about 12 entries were missed" in message and "run every 2.5" in message
    assert crawler.run("/feed", depth=1, after="18h").messages == ()
    assert crawler.column("SELECT links FROM skipped WHERE reason LIKE 'scrolled%'") == [12, 12]
    assert len(site.asked("/feed?")) == 1


@pytest.mark.slow
@pytest.mark.parametrize("found_in", ["p", "paged", "sitemap", "section"])
def test_what_a_feed_has_dropped_is_found_elsewhere(crawler, site, clock, found_in):
    paper = Paper(site, clock, found_in)
    if found_in == "sitemap":
        site.routes["/sitemap.xml"] = lambda _: sitemap(paper.out())
    if found_in == "section":
        site.routes["/news/"] = lambda _: front(list(paper.out()))
    crawler.run("/feed", depth=1)
    for _ in range(2):
        crawler.run("/feed", depth=1, after="15h")
        assert crawler.count(STORIES) == len(paper.out())
    if found_in.startswith("p"):  # elsewhere, nothing says when they were published
        assert crawler.count(f"{STORIES} AND NOT backlog") == len(paper.out()) - PER_PAGE
    assert crawler.count("notices") == (found_in != "p")
    site.log.clear()
    crawler.run("/feed", depth=1, after="3h")
    assert not site.asked("/feed?")


def unlike_others(url):
    """A headline. The usual ones share so many phrases that some would seem to have stayed."""
    return " ".join(random.Random(urlsplit(url).path).sample(NOUNS, 8)).capitalize()


@pytest.mark.parametrize("has_sitemap", [False, True])
def test_a_front_page_that_turns_over_matters_only_without_a_sitemap(
    crawler, site, clock, has_sitemap
):
    paper = Paper(site, clock)
    site.routes["/"] = lambda _: front(list(paper.out())[:PER_PAGE], headline=unlike_others)
    if has_sitemap:
        site.routes["/sitemap.xml"] = lambda _: sitemap(paper.out())
    crawler.run(depth=1)
    messages = crawler.run(depth=1, after="25h").messages
    assert ["turned over completely" in each for each in messages] == [True] * (not has_sitemap)
