"""Cookies, refreshes, scripts and frames: the ways to a page that are not a plain redirect."""

import itertools

import pytest

from recrawl.fetch.cookies import cookie_header
from recrawl.links.onward import find_frames, find_refresh
from recrawl.model.work import Refresh, Response
from recrawl.parse.parsed import Parsed
from recrawl.parse.tree import parse_html
from tests.support.pages import front, story
from tests.support.web import Reply, moved, tagged

HERE = "https://paper.example/news/"


def setting(cookie, to, status=302):
    return Reply(status=status, headers={"Location": to, "Set-Cookie": cookie})


def behind_a_cookie(page, refusal):
    def answer(request):
        if "visit=hush" not in (request.headers["Cookie"] or ""):
            return refusal
        return page(request) if callable(page) else page

    return answer


def meta(content):
    return f'<meta http-equiv="refresh" content="{content}">'


class TestCookies:
    @pytest.mark.parametrize(
        "refusal",
        [
            moved("/session", 302),
            moved("/session", 301),
            setting("visit=hush", "/a", 301),
            Reply(meta("0"), headers={"Set-Cookie": "visit=hush"}),
        ],
        ids=["302", "301", "to itself", "by a refresh"],
    )
    def test_a_round_trip_for_one_is_no_loop_and_no_move(self, crawler, site, refusal):
        site.routes["/session"] = setting("visit=hush; Path=/; HttpOnly", "/a", 301)
        for page in (story("a"), story("a"), story("a", "nine")):
            site.routes["/a"] = behind_a_cookie(tagged(page), refusal)
            crawler.again("/a", depth=0)
        visits = crawler.rows("SELECT outcome, redirected_to FROM visits ORDER BY visited_at")
        assert visits == [("new", None), ("not_modified", None), ("changed", None)]
        assert crawler.events() == ["edit"]
        assert sum(not r.headers["Cookie"] for r in site.log if r.path == "/a") == 3
        assert not any(b"hush" in file.read_bytes() for file in crawler.data.iterdir())

    def test_a_move_behind_a_round_trip_is_still_a_move(self, crawler, site):
        site.routes["/a"] = site.routes["/b"] = story("a")
        crawler.run("/a", depth=0)
        site.routes["/a"] = behind_a_cookie(moved("/b"), setting("visit=hush", "/a"))
        crawler.again("/a", depth=0)
        assert crawler.events() == ["moved"]

    @pytest.mark.parametrize(
        ("values", "requests"), [(itertools.repeat(1), 2), (itertools.count(), 3)]
    )
    def test_one_that_does_not_help_ends_in_a_loop(self, crawler, site, values, requests):
        site.routes["/a"] = lambda _: setting(f"n={next(values)}", "/a")
        crawler.run("/a", depth=0)
        assert crawler.column("SELECT error FROM visits") == ["redirects in a loop"]
        assert len(site.asked("/a")) == requests

    def test_robots_txt_may_be_behind_one(self, crawler, site):
        rules = "User-agent: *\nDisallow: /"
        site.routes["/robots.txt"] = behind_a_cookie(rules, setting("visit=hush", "/robots.txt"))
        assert crawler.run().visits == 0

    @pytest.mark.parametrize(
        ("cookie", "url", "sent"),
        [
            ("a=1", "https://paper.co.uk/news/x", "a=1"),
            ("a=caf\xe9 \xff", "https://paper.co.uk/news/x", "a=caf\xe9 \xff"),
            ("a=1", "https://paper.co.uk/sport", ""),
            ("a=1; Path=/", "http://paper.co.uk/sport", "a=1"),
            ("a=1; Path=/; Secure", "http://paper.co.uk/", ""),
            ("a=1; Path=/", "https://id.paper.co.uk/", ""),
            ("a=1; Path=/; Domain=paper.co.uk", "https://id.paper.co.uk/", "a=1"),
            ("a=1; Path=/; Domain=co.uk", "https://other.co.uk/", ""),
            ("a=1; Path=/; Domain=other.org", "https://other.org/", ""),
            ("a=1; Path=/; Max-Age=0", "https://paper.co.uk/", ""),
            ("a=" + "1" * 5000, "https://paper.co.uk/news/x", ""),
        ],
        ids=lambda value: value[:40],
    )
    def test_domain_path_and_secure_decide_where_one_goes(self, cookie, url, sent):
        hop = Response("https://paper.co.uk/news/a", 0, headers=(("set-cookie", cookie),))
        assert cookie_header(url, [hop], None) == sent

    def test_they_join_those_of_the_schedule(self):
        hop = Response(HERE, 0, headers=(("set-cookie", "b=new"),))
        assert cookie_header(HERE, [hop], "a=1; b=old") == "a=1; b=new"


def refresh_of(markup, **headers):
    return find_refresh(Parsed(markup.encode()), Response(HERE, 0, headers=tuple(headers.items())))


def with_content(markup):
    return story("a").replace("</head>", markup + "</head>")


class TestRefreshes:
    @pytest.mark.parametrize(
        "markup",
        [
            meta("0; url=b"),
            meta("0;URL='b'"),
            meta(" 0.5 , b"),
            "<HTML><META HTTP-EQUIV=REFRESH CONTENT='1; Url = \"b#top\"'>",
            "<base href='/news/x/'>" + meta("0; url=../b"),
            with_content(meta("0; url=b")),
            "<script>location = 'c'</script>" + meta("0; url=b"),
        ],
        ids=range(7),
    )
    def test_one_that_acts_at_once_is_a_lasting_redirect(self, markup):
        assert refresh_of(markup) == Refresh(HERE + "b", lasting=True)

    @pytest.mark.parametrize(
        "markup",
        [
            meta("5; url=b") + "<p>We have moved. You will be taken there in five seconds.",
            f"<noscript>{meta('0; url=b')}</noscript>",
            '<script>window.location = "b";</script>',
            "<script><!--\n// go\ntop.location='\\/news\\/b' + location.search\n//--></script>",
            "<script>setTimeout(function () { location.replace('b'); }, 500)</script>",
            "<script>track()</script><body onload=\"document.location='b'\">Redirecting",
        ],
    )
    def test_a_page_that_only_points_the_way_is_a_temporary_one(self, markup):
        assert refresh_of(markup) == Refresh(HERE + "b", lasting=False)

    @pytest.mark.parametrize(
        "markup",
        [
            meta("300"),
            meta("5; url=/news/"),
            meta("900; url=/logout"),
            meta("0; url=app://open"),
            meta("soon; url=b"),
            f"<!--[if IE]>{meta('0; url=b')}<![endif]--><p>Hello",
            with_content(meta("5; url=b")),
            with_content(f"<noscript>{meta('0; url=b')}</noscript>"),
            with_content("<script>location.href = 'b'</script>"),
            "<script>if (old) location.href = 'b'</script>",
            "<script>function leave() { location.href = 'b' }</script>",
            "<script>// location.href = 'b'</script>",
            "<script>location.href = 'b' + language</script>",
            "<script>document.cookie = 'a=1'; location.href = 'b'</script>",
            "This plain text tells how to write a refresh. " * 6 + meta("0; url=b"),
        ],
        ids=range(15),
    )
    def test_these_are_no_redirect(self, markup):
        assert refresh_of(markup) is None

    @pytest.mark.parametrize(
        "stub", [meta("0; url=/b"), Reply(headers={"Refresh": "0; url=/b"})], ids=["meta", "header"]
    )
    def test_a_story_can_move_by_one(self, crawler, site, stub):
        site.routes["/a"] = site.routes["/b"] = story("a")
        crawler.run("/a", depth=0)
        site.routes["/a"] = stub
        crawler.again("/a", depth=0)
        assert crawler.events() == ["moved"]
        assert crawler.rows("SELECT url, version FROM versions") == [("/b", 1)]

    def test_a_front_page_behind_a_script_is_crawled(self, crawler, site):
        site.publish(2)
        site.routes |= {"/portal": site.routes["/"], "/": "<script>location = '/portal'</script>"}
        assert crawler.run().outcomes["new"] == 3

    def test_a_page_that_reloads_itself_at_once_is_read_once(self, crawler, site):
        site.routes["/a"] = Reply(story("a"), headers={"Refresh": "0"})
        assert crawler.run("/a", depth=0).outcomes["new"] == len(site.asked("/a")) == 1

    def test_every_guard_of_a_redirect_holds(self, crawler, site, new_site):
        other = new_site("127.0.0.2")
        targets = {
            "/private": "robots.txt forbids",
            "/loop": "loop",
            "/far/0": "more than 10",
            f"http://desk:key@{site.host}/": "plain web address",
            other.url: "non-public address",
        }
        site.routes |= {f"/s{n}": meta(f"0; url={to}") for n, to in enumerate(targets)}
        site.routes |= {f"/far/{n}": meta(f"0; url=/far/{n + 1}") for n in range(12)}
        site.routes |= {"/loop": meta("0; url=/s1"), "/robots.txt": "User-agent: *\nDisallow: /pri"}
        crawler.run(*(f"/s{n}" for n in range(len(targets))), depth=0)
        reasons = crawler.column("SELECT reason FROM visits ORDER BY url")
        assert all(want in got for want, got in zip(targets.values(), reasons, strict=True))
        assert not other.log and not site.asked("/private")

    def test_a_found_page_cannot_leave_the_scope_by_one(self, crawler, site, new_site):
        other = new_site("127.0.0.2")
        site.routes[site.publish(3)[0]] = meta(f"0; url={other.url}/")
        crawler.run(intranet=True)
        assert not other.log


def framing(*sources, text="The current notice is shown below."):
    frames = "".join(f'<iframe src="{source}"></iframe>' for source in sources)
    return f"<html><title>Notices</title><body><h1>Notices</h1><p>{text}</p>{frames}</body></html>"


class TestFrames:
    @pytest.mark.parametrize("depth", [0, 2])
    @pytest.mark.parametrize(
        "around",
        [
            framing("/f"),
            "<html><frameset><frame src=/menu><frame src=/inner></frameset></html>",
            "<html><script src=/count.js></script><body><iframe src=/f></iframe></body></html>",
        ],
        ids=["iframe", "nested frameset", "nothing else"],
    )
    def test_an_edit_in_a_seeds_frame_is_seen(self, crawler, site, around, depth):
        site.routes |= {"/a": tagged(around), "/menu": front([]), "/inner": framing("/f")}
        for figure, seeds in (("four", ["/a"]), ("nine", ["/a", "/menu"])):  # a new schedule
            site.routes["/f"] = story("f", figure)
            crawler.again(*seeds, depth=depth)
        assert crawler.rows("SELECT url, kind FROM changes") == [("/f", "edit")]
        assert crawler.count("visits WHERE outcome = 'error'") == 0

    def test_the_text_around_it_is_watched_too(self, crawler, site):
        site.routes["/f"] = story("f")
        for text in (
            "The office is open on Monday as usual.",
            "The office is shut on Monday as usual.",
        ):
            site.routes["/a"] = framing("/f", text=text)
            crawler.again("/a", depth=0)
        assert crawler.rows("SELECT url, kind FROM changes") == [("/a", "edit")]

    def test_a_frame_whose_address_changes_is_still_one_page(self, crawler, site):
        for token, figure in enumerate(["four", "four", "nine", "nine"]):
            site.routes |= {"/a": framing(f"/f?t={token}"), "/f": story("f", figure)}
            crawler.again("/a", depth=0)
        assert (crawler.count("pages"), crawler.count("changes WHERE kind = 'edit'")) == (2, 1)

    @pytest.mark.parametrize("seed", ["/a", "/b"], ids=["the frame goes", "the seed goes"])
    def test_it_is_watched_only_while_a_seed_shows_it(self, crawler, site, seed):
        site.routes |= {"/a": framing("/f"), "/f": story("f"), "/b": story("b")}
        crawler.run("/a", depth=0)
        site.routes["/a"] = framing()
        crawler.again(seed, depth=0)
        site.log.clear()
        crawler.again(seed, depth=0)
        assert site.asked() == [seed]

    def test_limits_and_guards_hold_and_another_sites_frame_is_named(self, crawler, site, new_site):
        other = new_site("127.0.0.2")
        site.routes["/robots.txt"] = "User-agent: *\nDisallow: /private"
        site.routes |= {"/a": framing("/private", "/skip", "/n"), "/b": framing(other.url + "/x")}
        site.routes["*"] = lambda request: framing(request.path + "n", text=request.path * 9)
        report = crawler.run("/a", "/b", depth=0, intranet=True, exclude="/skip")
        assert sorted(site.asked()) == ["/a", "/b", "/n", "/nn", "/robots.txt"] and not other.log
        assert any(f"a frame that is not watched: {other.url}/x" in m for m in report.messages)

    @pytest.mark.parametrize(
        "markup",
        [
            story("a").replace("</body>", "<iframe src=/f></iframe></body>"),
            "<p>Hello<iframe src=/f width=1 height=1></iframe>",
            "<p>Hello<iframe src=/f style='display: none'></iframe>",
            "<p>Hello<footer><iframe src=/f></iframe></footer>",
            "<p>Hello<noscript><iframe src=/f></iframe></noscript>",
            "<p>Hello<iframe src=about:blank></iframe>",
        ],
        ids=range(6),
    )
    def test_these_frames_are_not_the_content(self, markup):
        assert find_frames(parse_html(markup), HERE) == ()
