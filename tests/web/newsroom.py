"""A real crawl of two small papers, in which one thing of each kind has happened."""

from contextlib import closing

from tests.support import pages
from tests.support.crawler import Clock, Crawler
from tests.support.web import Reply, Site

HOSTILE = "Ferry <img src=x onerror=alert(1)> deal & </h2><script>alert(2)</script> signed"
_ARABIC = "قالت وزارة النقل إن الجسر الجديد سيفتتح بعد {} يوما وإن العمل يسير وفق الخطة المعلنة."
_CHINESE = "交通部门表示，新大桥将在{}天后通车，工程进度符合此前公布的计划，沿线居民对此表示欢迎。"
_SCHEDULE = """
timezone = "Europe/Paris"
every = "1h"
[[site]]
name = "Valley Echo"
url = "{}/"
[[site]]
name = "Harbour Post"
url = "{}/"
[[watch]]
name = "Resignations"
words = ["resign*"]
"""


def _foreign(title, sentence, days, language):
    rest = "".join(
        f"<p>{sentence.format(n)} {sentence.format(n + 1)}</p>" for n in range(40, 50, 2)
    )
    article = f"<article><h1>{title}</h1><p>{sentence.format(days)}</p>{rest}</article>"
    return pages.frame(title, article).replace("lang='en'", f"lang='{language}'")


def _echo(later):
    said = f"<p>The mayor said that she did {'' if later else 'not '}know of the payments.</p>"
    byline = f"<meta name='author' content='{'Staff' if later else 'City Desk Reporter'}'>"
    comma = f"<p>On Monday{',' * later} the council met in the old hall by the river.</p>"
    going = "<p>The treasurer resigned on Friday after the audit was published.</p>" * later
    return {
        "/negation": pages.story("a", title="Mayor answers questions on payments", before=said),
        "/figure": pages.story("b", "fourteen" if later else "forty", title=HOSTILE),
        "/comma": pages.story("c", before=comma),
        "/byline": pages.story("d", head=byline),
        "/resigned": pages.story("e", before=going),
        "/gone": Reply("Nothing here", 410) if later else pages.story("f"),
    }


def _post(later):
    title = f"Harbour board {'rejects' if later else 'backs'} the plan for a second quay"
    return {
        "/headline": pages.story("g", title=title),
        "/arabic": _foreign("الجسر الجديد يقترب من الافتتاح", _ARABIC, 90 if later else 30, "ar"),
        "/chinese": _foreign("新大桥即将通车", _CHINESE, 90 if later else 30, "zh"),
    }


def build(folder, executor=None, clock=None):
    """Fill a folder with schedule.toml and its data."""
    clock = clock or Clock()
    clock.skipped_s = -2 * 86400  # whatever an earlier test has skipped
    with (
        closing(Site(clock=clock)) as echo,
        closing(Site("127.0.0.2", clock=clock)) as post,
        closing(Crawler(folder, echo, clock, executor)) as crawler,
    ):

        def run(after, later, **more):
            for site, routes in ((echo, _echo(later) | more), (post, _post(later))):
                site.routes = routes | {"/": pages.front(list(routes))}
            crawler.run_file(_SCHEDULE.format(echo.url, post.url), after, visit_all=True)

        run(0, False)
        run("6h", False, **{"/figure": Reply("Try later", 500)})
        run("18h", True, **{"/fresh": pages.story("h")})
        run(86400 - 60, True, **{"/fresh": pages.story("h")})
    clock.skipped_s = 0.0
