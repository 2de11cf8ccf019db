"""`placements`, `is_live_blog`, `section` and the communities of `hubs`."""

import json

import pytest

from recrawl.links.outlinks import read_outlinks
from recrawl.store.prune import prune
from recrawl.store.reader import query
from recrawl.store.retention import Retention
from tests.support import pages
from tests.support.command import recrawl
from tests.support.web import tagged
from tests.test_cookbook import recipe

STAYS = """
SELECT url, position, headline, round(epoch(first_seen_at - start) / 3600),
    round(epoch(last_seen_at - start) / 3600), round(epoch(ended_at - start) / 3600)
FROM placements, (SELECT min(started_at) AS start FROM runs) WHERE url LIKE '%/a' ORDER BY 4
"""


@pytest.fixture
def front(crawler, site):
    def show(*paths, old="", new=""):
        html = pages.front([*paths, "/x", "/y", "/z"]).replace(old, new)
        site.routes["/"] = tagged(html)
        crawler.again(after="1h" if site.log else 0, depth=0)

    return show


@pytest.mark.slow
def test_a_story_has_a_stay_for_each_place_and_headline(crawler, front):
    first, second = pages.headline("/a"), "Council gives way on the viaduct at last"
    front("/a", "/b")
    front("/a", "/b")  # a 304
    front("/b", "/a")  # only the order differs, which is no change of the page
    front("/b", "/a", old=first, new=second)
    front("/b", "/c")
    front("/a", "/b")
    assert crawler.rows(STAYS) == [
        ("/a", 1, first, 0, 1, 2),
        ("/a", 2, first, 2, 2, 3),
        ("/a", 2, second, 3, 3, 4),
        ("/a", 1, first, 5, 5, None),
    ]
    (a,) = (x for x in query(crawler.data, recipe("how high")).dicts() if x["url"].endswith("/a"))
    assert (a["highest"], a["hours"], a["hours_on_top"]) == (1, 5, 2)
    assert sorted(a["headlines"]) == sorted([first, second])


def test_a_prune_of_old_visits_keeps_what_still_stands(crawler, front, clock):
    front("/b", "/a")
    front("/a", "/b")
    front("/a", "/b")
    prune(crawler.data, Retention(visits_s=60), clock() + 86400)
    assert crawler.rows("SELECT url FROM placements WHERE position = 1") == [("/a",)]


def test_only_headlines_among_the_stories_have_a_position():
    long = "A headline that is long enough to be one"
    body = f"""<html><body><nav><a href="/menu">{long}</a></nav><h2><a href="/world">World</a></h2>
    <a href="/one"><img alt="{long}, in a picture"></a>
    <h2><a href="/one">Storm shuts the port</a></h2>
    <a href="/two"><h3>{long}</h3><p>Its summary</p><time>2 hours ago</time></a>
    <aside><a href="/popular">{long}</a></aside><a href="/one">{long}</a><a href="/more">More</a>
    <p>{long}, {long} and <a href="/prose">{long}</a>.</p>
    <li><a href="/三">新大桥将在下月正式通车运营</a>
    </body></html>""".encode()
    lineup = read_outlinks(body, url="https://example.com/", lineup=True).lineup
    assert [headline for _, headline in lineup] == [
        "Storm shuts the port",
        long,
        "新大桥将在下月正式通车运营",
    ]


@pytest.mark.parametrize(
    ("markup", "has_a_position"),
    [
        ("<header><h1>Echo</h1><ul><li>{}</ul></header>", False),
        ("<div class='MegaMenu'><ul><li>{}</ul></div>", False),
        ("<template><article>{}</article></template>", False),
        ("<article><header>{}</header></article>", True),
        ("<header><article>{}</article></header>", True),
        ("<div class='page menu-open'><h2>Today</h2><div>{}</div></div>", True),
    ],
)
def test_a_masthead_and_a_menu_without_its_tag_hold_no_stories(markup, has_a_position):
    link = "<a href='/a'>A headline that is long enough to be one</a>"
    body = f"<html><body class='has-menu'>{markup.format(link)}</body></html>".encode()
    lineup = read_outlinks(body, url="https://example.com/", lineup=True).lineup
    assert bool(lineup) is has_a_position


def test_a_live_blog_is_known_by_its_data_its_name_or_its_growth(crawler, site):
    data = json.dumps({"@type": "LiveBlogPosting", "articleSection": "Politics"})
    site.routes = {
        "/declared": pages.story("a", head=f"<script type='application/ld+json'>{data}</script>"),
        "/named": pages.story("b", title="Election night: live updates"),
        "/olive/grove": pages.story("c", title="Where the olive growers live"),
    }
    for count in range(7, 11):
        site.routes["/growing"] = pages.story("d", count=count)
        crawler.again(*site.routes, depth=0)
    assert crawler.rows("SELECT url, is_live_blog, section FROM pages ORDER BY url") == [
        ("/declared", True, "Politics"),
        ("/growing", True, None),
        ("/named", True, None),
        ("/olive/grove", False, None),
    ]
    assert [row["articles"] for row in query(crawler.data, recipe("sections")).dicts()] == [1]


def test_hubs_that_lead_to_the_same_stories_are_one_community(crawler, site):
    sections = {"/football": "s", "/results": "s", "/scores": "s", "/markets": "m", "/banks": "m"}
    menu = "".join(f"<a href='{path}'>Section</a>" for path in sections)
    site.routes["/"] = pages.front(sections)
    for shift, (path, topic) in enumerate(sections.items()):
        stories = [f"/{topic}/{(n + shift) % 9}" for n in range(8 if topic == "s" else 6)]
        site.routes[path] = pages.front(stories).replace("</nav>", f"{menu}</nav>")
        site.routes |= {story: pages.story(story) for story in stories}
    crawler.run(sitemaps=False)
    found = crawler.rows("SELECT url, community FROM hubs")
    assert len({(sections[url], community) for url, community in found}) == 2
    assert {community for _, community in found[:2]} == {1, 2}
    assert len(found) == 5
    assert len(query(crawler.data, recipe("different ground")).rows) == 2


@pytest.mark.slow
def test_the_hour_of_an_edit_is_that_of_the_zone_asked_for(crawler, site):
    for word in ("seven", "nine"):
        site.routes["/a"] = pages.story("a", word)
        crawler.again("/a", depth=0)
    hours = [
        json.loads(recrawl("sql", recipe("what hour"), *flags, "--format", "json").stdout)[0][
            "hour"
        ]
        for zone in ("UTC", "Asia/Tokyo")
        if (flags := ("--data", crawler.data, "--timezone", zone))
    ]
    assert (hours[1] - hours[0]) % 24 == 9
