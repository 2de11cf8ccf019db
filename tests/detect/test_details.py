"""What stands beside the words: changes that are reported, and look-alikes that are not."""

import random

import pytest

import recrawl
from recrawl import Rules
from recrawl.detect.examine import examine
from recrawl.detect.profile import HostProfile
from recrawl.model.document import Baseline
from tests.support.stories import HEADLINE, URL, linked, meta, picture, story


def changed(old, new, **settings):
    finding = recrawl.compare(story(**old).encode(), story(**new).encode(), url=URL, **settings)
    assert not finding.changed
    return [(each.name, each.old, each.new) for each in finding.details]


def visits(*pages):
    """The details that each visit after the first reports, as `new` values."""
    body = story(**pages[0]).encode()
    memory, told = examine(body, url=URL).memory, []
    for page in pages[1:]:
        finding = examine(story(**page).encode(), url=URL, previous=Baseline(body, "", memory))
        memory = finding.memory
        told.append([each.new for each in finding.details])
    return told


def published(at, modified=None):
    head = meta("article:published_time", at)
    return {"head": head + (meta("article:modified_time", modified) if modified else "")}


def frame(address, more=""):
    return {"inset": f'<div><iframe src="{address}" {more}></iframe></div>'}


def pictured(address, **more):
    return {"inset": picture(address, **more)}


def link(address):
    return {"inset": linked(address)}


def author(name):
    return {"head": meta("author", name)}


SITE = "https://post.example"
TOKENS = ("9f2c41d07be8a355", "c07d5e1a92bb6f14")


@pytest.mark.parametrize(
    ("old", "new", "detail"),
    [
        (author("A. Writer"), author("Staff"), ("byline", "A. Writer", "Staff")),
        (
            {"byline": "By A. Writer | 5 minutes ago"},
            {"byline": "By Staff | 2 hours ago"},
            ("byline", "A. Writer", "Staff"),
        ),
        (
            {"byline": "By A. Writer", **author("A. Writer")},
            {"byline": "By A. Writer and B. Other", **author("A. Writer, B. Other")},
            ("byline", "A. Writer", "A. Writer and B. Other"),
        ),
        (
            published("2026-03-12T09:00:00Z"),
            published("2026-03-12T07:00:00Z"),
            ("published", "2026-03-12 09:00 UTC", "2026-03-12 07:00 UTC"),
        ),
        (
            published("2026-03-12T09:00:00Z", "2026-03-12T09:00:00Z"),
            published("2026-03-08T09:00:00Z", "2026-03-08T09:00:00Z"),
            ("published", "2026-03-12 09:00 UTC", "2026-03-08 09:00 UTC"),
        ),
        (
            {"byline": "Published 12 March 2026"},
            {"byline": "Published 14 March 2026"},
            ("published", "2026-03-12", "2026-03-14"),
        ),
        (
            {},
            {"title": "Ferry chiefs in disgrace | Post"},
            ("title", f"{HEADLINE} | Post", "Ferry chiefs in disgrace | Post"),
        ),
        (
            {"head": meta("description", "Forty posts are saved.")},
            {"head": meta("description", "No post is saved.")},
            ("description", "Forty posts are saved.", "No post is saved."),
        ),
        ({}, {"head": meta("robots", "noindex, follow")}, ("robots", "none", "noindex")),
        ({"head": meta("robots", "noarchive")}, {}, ("robots", "noarchive", "none")),
        (pictured("/a.jpg"), pictured("/b.jpg"), ("picture", f"{SITE}/a.jpg", f"{SITE}/b.jpg")),
        (
            pictured("/quay/800x600.jpg"),
            pictured("/mill/800x600.jpg"),
            ("picture", f"{SITE}/quay/800x600.jpg", f"{SITE}/mill/800x600.jpg"),
        ),
        (
            {"head": meta("og:image", "/a.jpg")},
            {"head": meta("og:image", "/b.jpg")},
            ("picture", f"{SITE}/a.jpg", f"{SITE}/b.jpg"),
        ),
        (
            frame("/embed/aB3dE6gH9jK"),
            frame("/embed/zY8xW5vU2tS"),
            ("embed", f"{SITE}/embed/aB3dE6gH9jK", f"{SITE}/embed/zY8xW5vU2tS"),
        ),
        (
            {"inset": '<video><source src="/a.mp4"><source src="/a.webm"></video>'},
            {"inset": '<video><source src="/b.mp4"><source src="/b.webm"></video>'},
            ("embed", f"{SITE}/a.mp4", f"{SITE}/b.mp4"),
        ),
        (link("/a.pdf"), link("/b.pdf"), ("link", f"{SITE}/a.pdf", f"{SITE}/b.pdf")),
        (link("/d?id=7"), link("/d?id=8"), ("link", f"{SITE}/d?id=7", f"{SITE}/d?id=8")),
        (link("/r"), link("https://x.example/r"), ("link", f"{SITE}/r", "https://x.example/r")),
    ],
)
def test_a_detail_is_reported_with_both_values(old, new, detail):
    assert changed(old, new) == [detail]
    assert changed(old, new, rules=Rules(ignore_details=(detail[0],))) == []
    assert visits(old, old, new, new) == [[], [detail[2]], []]


QUIET = {
    "a signed picture": [pictured(f"/q.jpg?w=640&sig={token}") for token in TOKENS],
    "a signature in the path": [pictured(f"/{token}=/640x0/q.jpg") for token in TOKENS],
    "a size in the name": [pictured("/quay-300x200.jpg"), pictured("/quay-large@2x.webp")],
    "a size as the name": [pictured("/quay/620.jpg"), pictured("/quay/1200.jpg")],
    "a width after the name": [pictured("/quay-640.jpg"), pictured("/quay-800.jpg")],
    "a shard": [pictured(f"https://img{n}.cdn.example/q.jpg") for n in (1, 2)],
    "a resizing proxy": [pictured("/q.jpg"), pictured("/_image?url=%2Fq.jpg&w=64")],
    "lazy loading": [pictured("/q.jpg"), pictured("/grey.gif", more='data-src="/q.jpg"')],
    "names made anew": [pictured(f"/{token}.jpg", more='alt="The quay"') for token in TOKENS],
    "a counting pixel": [{"inset": f'<img src="/{t}" width="1" height="1">'} for t in TOKENS],
    "an advert's frame": [frame(f"/{token}", 'width="300" height="250"') for token in TOKENS],
    "a linked banner": [{"inset": f'<a href="/go"><img src="/{n}.jpg"></a>'} for n in "ab"],
    "a picture in a rail": [{"after": f'<aside><img src="/{n}.jpg"></aside>'} for n in "ab"],
    "a player's options": [frame(f"/embed/x?autoplay={n}&_={n}") for n in (0, 1)],
    "a tracked link": [link(f"/r?utm_source={n}&ref={n}&x={t}") for n, t in enumerate(TOKENS)],
    "a signed file": [link(f"/{token}/a.pdf?Expires={token}") for token in TOKENS],
    "a link's spelling": [link("http://www.x.example/A/"), link("https://x.example/a#top")],
    "a link through a counter": [link("https://x.example/a"), link("/out?u=https://x.example/a")],
    "a new slug": [link("/news/1234567/ferry-sinks"), link("/news/1234567/ferry-wobbles")],
    "a counter in the title": [{"title": f"({n}) {HEADLINE} | Post"} for n in (2, 31)],
    "comments in the title": [{"title": f"{HEADLINE} - {n} comments"} for n in (2, 31)],
    "the site's name": [{}, {"title": f"The Harbour Post - Local - {HEADLINE}"}],
    "a title that is only the site's": [{}, {"title": "Post"}],
    "another zone": [published("2026-03-12T09:00:00Z"), published("2026-03-12T10:00:00+01:00")],
    "a zone left out": [published("2026-03-12T09:00:00-05:00"), published("2026-03-12T09:00:00")],
    "a time left out": [published("2026-03-12T22:00:00-05:00"), published("2026-03-12")],
    "a modification": [published("2026-03-01", f"2026-03-0{day}") for day in (2, 5)],
    "both dates as a clock": [published(at, at) for at in ("2026-03-01", "2026-03-05")],
    "a shown update": [{"byline": f"By A. Writer, updated {n} March 2026"} for n in (5, 2)],
    "a shown weekday": [{"byline": f"By A. Writer {day} 10:15"} for day in ("Monday", "Friday")],
    "capitals in a byline": [author("A. Writer and B. Other"), author("B. OTHER, A. WRITER")],
    "other wishes for robots": [{}, {"head": meta("robots", "index, max-image-preview:large")}],
    "a head that drops out": [{"head": meta("author", "A") + meta("robots", "noindex")}, {}],
    "a site that moves its files": [
        {"inset": "".join(picture(f"/{name}{n}.jpg") for n in range(3))} for name in "ab"
    ],
}


@pytest.mark.parametrize("case", QUIET)
def test_a_look_alike_is_no_detail(case):
    assert changed(*QUIET[case]) == []


@pytest.mark.parametrize(
    "form",
    [
        "https://cdn.example/photos/{}.jpg",
        "https://cdn.example/image/7123456{}_605.jpg",
        "https://cdn.example/photos/1863724{}/3/rawImage.jpg",
        "https://cdn.example/kQ9xLm2Zr7Tb4Yw8Nc3Vd{}=s750",
        "https://cdn.example/?source=https://files.example/quay{}&width=640",
    ],
)
def test_pictures_are_told_apart_wherever_their_addresses_name_them(form):
    assert changed(pictured(form.format(1)), pictured(form.format(2)))


def test_a_detail_that_changes_with_the_words_comes_with_the_edit():
    old, new = story(**author("A. Writer")), story(figure="four", **author("Staff"))
    finding = recrawl.compare(old.encode(), new.encode(), url=URL)
    assert finding.changed
    assert [each.new for each in finding.details] == ["Staff"]


def test_a_link_is_followed_through_a_rewording_of_its_paragraph():
    old, new = story(**link("/a.pdf")), story(**link("/b.pdf")).replace("ninety", "nine")
    finding = recrawl.compare(old.encode(), new.encode(), url=URL)
    assert [(each.about, each.new) for each in finding.details] == [("the report", f"{SITE}/b.pdf")]


def test_a_title_that_follows_its_headline_is_not_told_twice():
    finding = recrawl.compare(story().encode(), story(headline="Ferry is sold").encode(), url=URL)
    assert finding.edit.headline_changed
    assert finding.details == ()


def test_a_value_must_stay_away_to_be_gone():
    there = author("A. Writer")
    assert visits(there, {}, there, {}, there) == [[], [], [], []]
    assert visits(there, {}, author("Staff")) == [[], ["Staff"]]
    assert visits(there, {}, {}, {}) == [[], [""], []]


def test_a_restless_detail_falls_silent_hides_no_other_and_is_told_when_it_settles():
    def page(restless, steady):
        return {"inset": picture(f"/{restless}.jpg") + picture(f"/{steady}.jpg")}

    pages = [page(f"n{n}", "quay" if n < 6 else "mill") for n in range(10)]
    told = [value for visit in visits(*pages, *pages[-1:] * 10) for value in visit]
    assert told == [f"{SITE}/{name}.jpg" for name in ("n1", "mill", "n9")]


@pytest.mark.parametrize("seed", range(3))
def test_titles_in_random_rotation_are_told_only_a_few_times(seed):
    rng = random.Random(seed)
    pages = [{"title": rng.choice(["Ferry is sold", "Chiefs in disgrace"])} for _ in range(40)]
    assert sum(map(len, visits(*pages))) <= 3


def test_an_old_copy_from_a_cache_undoes_nothing():
    old, new = (
        {"head": meta("author", name) + meta("article:modified_time", f"2026-03-0{day}")}
        for name, day in (("A. Writer", 1), ("Staff", 2))
    )
    assert visits(old, new, old, new, old, new) == [["Staff"], [], [], [], []]


def test_a_description_that_many_pages_share_is_the_templates():
    old, new = ({"head": meta("description", text)} for text in ("Local news", "Harbour news"))
    host = HostProfile()
    for _ in range(4):
        host = host.learn(examine(story(**old).encode(), url=URL).sightings)
    assert changed(old, new)
    assert changed(old, new, host=host) == []


def test_the_users_rules_apply_to_details():
    old, new = link("/report/red"), link("/report/blue")
    assert changed(old, new, rules=Rules(select=("article",)))
    assert changed(old, new, rules=Rules(ignore=("/report/.*",))) == []
    assert changed(author("A"), author("B"), rules=Rules(select=("article",))) == []


def test_a_listing_has_no_details():
    items = "".join(f'<li><h2><a href="/n/{n}">{HEADLINE} {n}</a></h2></li>' for n in range(12))
    old, new = (f"<title>{title}</title><ul>{items}</ul>".encode() for title in ("News", "Latest"))
    assert recrawl.compare(old, new, url=f"{SITE}/").details == ()


@pytest.mark.parametrize("place", [link, frame, pictured])
@pytest.mark.parametrize(
    "queries",
    [
        "v=1709287200 v=1709290800",
        "v=1709287200123 v=1709290800456",
        "v=2024-03-01 v=2024-03-02",
        "v=202403011000 v=202403011100",
        "v=7 v=8",
        "v=2.9.1 v=2.10.0-rc1",
        "v=9f2c41d v=c07d5e1",
        "build=412 build=413",
        "bust=0.71 bust=0.29",
    ],
)
def test_a_parameter_that_only_gets_past_caches_is_no_detail(place, queries):
    old, new = queries.split()
    assert changed(place(f"/fares?{old}"), place(f"/fares?{new}")) == []
    assert changed(place(f"/fares?{old}"), place(f"/times?{old}"))


@pytest.mark.parametrize(
    "addresses",
    [
        "/watch?v=aB3dE6gH9jK /watch?v=zY8xW5vU2tS",
        "/watch/?v=1709287200 /watch/?v=1709290800",
        "/video.php?v=7 /video.php?v=8",
        "/?v=aB3dE6gH9jK /?v=zY8xW5vU2tS",
        "/show?v=4815162 /show?v=4815163",
        "/show?v=7 /show?v=aB3dE6gH9jK",
        "/fares?id=7&v=1 /fares?id=8&v=2",
    ],
)
def test_a_parameter_that_names_a_video_is_a_detail(addresses):
    assert changed(*map(link, addresses.split()))
