import json
import re
import tomllib
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl import urls
from recrawl.config.load import load_schedule
from recrawl.crawl import preflight
from recrawl.errors import UsageError
from recrawl.exchange.importing import import_files
from recrawl.extraction.rules import without_ignored
from tests.support import pages
from tests.support.command import recrawl

SAMPLES = Path(__file__).parent / "samples"


class Importer:
    def __init__(self, folder):
        self.folder = folder
        self.schedule = folder / "schedule.toml"

    def __call__(self, name, content=None, **options):
        """Import a sample, or `content`. Returns each site by its first seed."""
        file = SAMPLES / name if content is None else self.folder / name
        if content is not None:
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        self.losses = "\n".join(import_files([file], self.schedule, **options).losses)
        self.loaded = load_schedule(self.schedule)
        preflight.check(self.loaded)
        self.seeds = [seed for site in self.loaded.sites for seed in site.seeds]
        return {site.seeds[0]: site for site in self.loaded.sites}

    def zipped(self, members):
        with zipfile.ZipFile(self.folder / "made.zip", "w") as archive:
            for name, value in members.items():
                archive.writestr(name, value if isinstance(value, str) else json.dumps(value))
        return self("backup.zip", (self.folder / "made.zip").read_bytes())


@pytest.fixture
def take(tmp_path):
    return Importer(tmp_path)


def test_a_list_is_watched_page_by_page_unless_told_to_crawl(take):
    sites = take("urls.txt")
    assert take.seeds == [
        *("https://example.com/prices", "https://example.com/terms"),
        *("https://example.org/map?at=51.5,-0.1;z=3", "http://example.net/news/"),
    ]
    assert {site.scope for site in sites.values()} == {"list"}
    assert not take.losses
    assert take("more.txt", "a.example", scope="host")["https://a.example/"].scope == "host"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "- <https://a.example/x>\n2. b.example\n"),
        ("a.txt", "https://a.example/x, https://b.example/"),
        ("a.txt", "https://a.example/x,https://b.example/"),
        ("a.txt", "From notes.example, in May\n[A](https://a.example/x)\nb.example\tthe other"),
        ("a.txt", "Name\tURL\nA\thttps://a.example/x\nB\tb.example"),
        ("a.csv", "https://a.example/x;A\nb.example;B"),
        ("a.csv", "Booking.com,https://a.example/x\nB,b.example"),
        ("a.csv", "Links\n\nsep=;\nName;Web Address\nA;https://a.example/x\n;\nB;b.example\n"),
        ("a.csv", "address,website\n1 High St,https://a.example/x\n2 Low Rd,b.example"),
        ("a.csv", 'url,note\nhttps://a.example/x,"two\nlines"\n#c.example,off\nb.example,'),
        ("a.csv", "selector,url\n#main,https://a.example/x\n,b.example"),
    ],
)
def test_lists_as_people_write_them(take, name, text):
    take(name, text)
    assert take.seeds == ["https://a.example/x", "https://b.example/"]


def test_a_comma_in_an_address_is_not_a_delimiter(take):
    take("a.csv", "https://a.example/1,2,3.html\nhttps://a.example/x")
    assert take.seeds == ["https://a.example/1,2,3.html", "https://a.example/x"]


def test_a_table_gives_names_selectors_and_intervals(take):
    sites = take("sites.csv")
    hall = sites["https://example.com/minutes"]
    assert (hall.name, hall.select, hall.max_interval_s) == ("Town hall", ("#minutes",), 6 * 3600)
    assert len(hall.seeds) == 2
    assert sites["https://example.org/menu"].name == "Café Müller"
    assert take.losses.endswith('the column "owner"')


@pytest.mark.parametrize("name", [file.name for file in sorted(SAMPLES.iterdir())])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows_give_the_same_schedule(take, name, encoding):
    take(name)
    clean = take.schedule.read_bytes()
    take.schedule.unlink()
    text = (SAMPLES / name).read_text("utf-8").replace("UTF-8", encoding)
    take(name, text.replace("\n", "\r\n").encode(encoding))
    assert take.schedule.read_bytes() == clean


def test_unreadable_letters_are_reported_and_reach_no_address(take):
    take("a.txt", b"\xef\xbb\xbfhttps://a.example/\nhttps://b.example/caf\xe9")
    assert take.seeds == ["https://a.example/"]
    assert "line 2 is not UTF-8 text" in take.losses and "line 2: left out" in take.losses


def test_opml_gives_feeds_their_names_and_folders(take):
    sites = take("feeds.opml")
    assert {seed: site.name for seed, site in sites.items()} == {
        "https://example.com/feed.xml": "Café news",
        "https://example.com/rss?a=1&copy=2": "Bats & balls",
        "https://example.org/atom": "A blog",
    }
    assert re.findall(r"(?m)^\[\[site]](.*)", take.schedule.read_text("utf-8")) == [
        *("  # News", "  # News, Sport", ""),
    ]


def test_opml_with_raw_html_in_it(take):
    sites = take(
        "export.xml",
        """<opml><body><!-- <outline xmlUrl="https://off.example/"/> -->
        <outline text="Tom & "Jerry"" description="<a href="/">x</a><br/>" xmlUrl="https://a.example/?a&copy=1"/>
        <OUTLINE TEXT='B' XMLURL='https://b.example/f'/><outline text="C" htmlUrl="https://c.example/"/>""",
    )
    assert {seed: site.name for seed, site in sites.items()} == {
        "https://a.example/?a&copy=1": 'Tom & "Jerry"',
        "https://b.example/f": "B",
    }
    assert "cut short" in take.losses
    assert "(C): left out: it has a link but no feed" in take.losses


def test_every_real_opml_export_imports_with_all_its_feeds(take, shared_data):
    folder = shared_data / "formats" / "opml"
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8")).items():
        take(name, (folder / name).read_bytes())
        assert set(take.seeds) == set(map(urls.parse_seed, expected["urls"])), name
        take.schedule.unlink()


def test_urlwatch_jobs(take, monkeypatch):
    monkeypatch.chdir(take.folder)
    sites = take("urls.yaml")
    prices = sites["https://example.com/prices"]
    assert (prices.select, prices.drop) == (("#main table.prices",), (".advert",))
    assert prices.timeout_s == 10
    assert without_ignored("Page LAST updated today", prices.ignore) == ""
    assert list(prices.headers) == ["Accept-Language"]
    assert sites["https://example.org/private"].select == (".story",)
    assert "https://example.net/old" not in sites
    for lost in ("shellpipe", "runs a command", "JavaScript", "User-Agent", "X-Session"):
        assert lost in take.losses
    assert not (take.folder / "ran-a-command").exists()


@pytest.mark.parametrize(
    ("filters", "select", "lost"),
    [
        ("[{xpath: //main}, {css: p}]", ("(//main)//p",), ""),
        ("[{css: 'a, b'}, {css: ':is(i, u)'}]", ("a :is(i, u), b :is(i, u)",), ""),
        ("[{xpath: {path: 'id(\"x\")'}}]", ('xpath:id("x")',), ""),
        ("[{css: {selector: li, maxitems: 2}}]", ("li",), "maxitems"),
        ("[{css: 'a >>> b'}]", (), "not a valid CSS selector"),
        ("[{grep: '<b>'}]", (), "lines of markup"),
        ("[html2text, {keep_lines_containing: '#####'}]", ("h5, h6",), ""),
        ("[{css: main}, html2text, {keep_lines_containing: {re: '^## '}}]", ("main h2",), ""),
        ("[html2text, {keep_lines_containing: '**Price**'}]", (), "Markdown"),
        ("[html2text, {delete_lines_containing: {re: '^\\s*\\* '}}]", (), "Markdown"),
        ("[html2text, {keep_lines_containing: '](https://a.example/'}]", (), "Markdown"),
        ("[html2text, {re.sub: '\\[.*\\]\\(.*\\)'}]", (), "Markdown"),
        ("[{jq: .a}]", (), "the filter jq"),
    ],
)
def test_urlwatch_filters(take, filters, select, lost):
    (site,) = take("a.yaml", f"url: https://a.example/\nfilters: {filters}").values()
    assert (site.select, site.ignore) == (select, ())
    assert lost in take.losses
    assert bool(lost) == bool(take.losses)


@pytest.mark.parametrize("pattern", ["*://A.example/shop/*", "a.example/SHOP"])
def test_a_tag_that_applies_itself_by_address_brings_its_filters(take, pattern):
    tag = {"title": "Shop", "url_match_pattern": pattern, "include_filters": [".price"]}
    addresses = ("https://a.example/shop/1", "https://b.example/shop/1")
    watches = {f"w{n}/watch.json": {"url": url} for n, url in enumerate(addresses)}
    sites = take.zipped(watches | {"t/tag.json": tag})
    assert [sites[url].select for url in addresses] == [(".price",), ()]


def test_two_jobs_on_one_page_become_one_watch_of_both(take):
    jobs = (f"url: https://a.example/#{n}\nfilter: css:{css}" for n, css in enumerate(("h1", "p")))
    (site,) = take("a.yaml", "\n---\n".join(jobs)).values()
    assert site.select == ("h1", "p")
    assert "one watch covers both" in take.losses


@pytest.mark.parametrize("layout", ["json", "old zip", "new zip"])
def test_changedetection_backups(take, layout):
    store = json.loads((SAMPLES / "url-watches.json").read_text("utf-8"))
    if layout == "json":
        sites = take("url-watches.json")
    elif layout == "old zip":
        sites = take.zipped({"url-watches.json": store, "url-list.txt": "https://example.net/\r\n"})
    else:
        members = {f"{key}/watch.json": each for key, each in store.pop("watching").items()}
        members["t1/tag.json"] = store["settings"]["application"].pop("tags")["t1"]
        sites = take.zipped(members | {"changedetection.json": store})
    kettle, api = sites.values()
    assert (kettle.name, kettle.select, kettle.drop) == (
        "Café kettle",
        (".price", "//h1"),
        ("nav",),
    )
    assert (kettle.min_interval_s, kettle.max_interval_s, api.max_interval_s) == (300, 300, 7200)
    for line, left in (("Over 12 SOLD now", ""), ("visitors today: 4", ""), ("£12", "£12")):
        assert without_ignored(line, kettle.ignore) == left
    (watch,) = take.loaded.watches
    assert (watch.sites, watch.on, watch.regex) == (("Café kettle",), "appears", ("(?i)In stock",))
    for lost in ("template", "JSON filter", "notification_urls", "Cookie", "every 5m"):
        assert lost in take.losses


def test_a_damaged_watch_falls_back_on_the_backups_list(take):
    take.zipped({"a/watch.json": "{", "url-list.txt": "https://a.example/\r\n"})
    assert take.seeds == ["https://a.example/"]
    assert "a/watch.json: not valid JSON" in take.losses


@pytest.mark.slow
def test_no_secret_reaches_the_schedule_or_the_screen(take):
    more = take.folder / "more.yaml"
    more.write_text(
        "url: https://a.example/feed?api_key=hunter2\nname: https://a.example/feed?api_key=hunter2"
        "\n---\nurl: https://b.example/\ncookies: {id: hunter2}\n"
        "headers: {Referer: 'https://b.example/?t=hunter2'}\n---\ncommand: curl -u me:hunter2"
    )
    done = recrawl("import", *SAMPLES.iterdir(), more, "-o", take.schedule)
    assert done.returncode == 0
    assert "holds a secret (api_key=)" in done.stdout
    assert "hunter2" not in done.stdout + done.stderr + take.schedule.read_text("utf-8")


def test_a_secret_is_switched_on_by_taking_off_the_comment_mark(take, monkeypatch):
    take("urls.yaml")
    text = re.sub(r"(?m)^# (headers\.|basic_auth)", r"\1", take.schedule.read_text("utf-8"))
    take.schedule.write_text(text, "utf-8")
    for variable in re.findall(r"set (RECRAWL_\w+)", take.losses):
        monkeypatch.setenv(variable, "me:secret")
    schedule = load_schedule(take.schedule)
    preflight.check(schedule)
    assert "X-Session" in schedule.sites[0].headers
    assert schedule.sites[1].basic_auth


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_schedule_is_only_added_to_and_only_once(take, encoding):
    own = '# Mine\r\nmin_interval = "1d"\r\n[[site]]\r\nurl = "example.com/prices"  # keep'
    take.schedule.write_bytes(own.encode(encoding))
    files = sorted(SAMPLES.iterdir())
    first = import_files(files, take.schedule)
    once = take.schedule.read_bytes()
    assert once.startswith(own.encode(encoding))
    assert "\n" not in once.decode(encoding).replace("\r\n", "")
    assert first.known == 1
    assert not import_files(files, take.schedule).blocks
    assert take.schedule.read_bytes() == once


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "no address"),
        ("a.txt", b"ftp://example.com/", "only http"),
        ("a.csv", b"url\nme@example.com", "e-mail address"),
        ("a.csv", b'url,name\na.example,"A\nb.example,B', "line 2 opens a quote"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "save the sheet as CSV"),
        ("a.zip", b"PK\x03\x04", "damaged"),
        ("a.html", b"<html><a href='https://a.example/'>", "this is not a list"),
        ("a.json", b'{"a": 1}', "no watches"),
        ("a.yaml", b"url: a.example\nurl: b.example", "put --- between"),
        ("a.yaml", b"url: !!python/name:os.getcwd", "line 1: not valid YAML"),
        ("a.yaml", b"url: a.example\nenabled: no", "every watch is paused"),
        ("a.yaml", b"url: a.example\ndata: {q: 1}", "only makes GET requests"),
    ],
)
def test_a_bad_file_names_its_cause_and_writes_nothing(take, name, content, cause):
    with pytest.raises(UsageError, match=cause):
        take(name, content)
    assert not take.schedule.exists()


@pytest.mark.parametrize("own", ["budget = ", 'site = [{url = "a.example"}]', "budgett = 1"])
def test_a_schedule_that_would_not_load_is_left_alone(take, own):
    take.schedule.write_text(own)
    with pytest.raises(UsageError, match=r"schedule\.toml"):
        take("urls.txt")
    assert take.schedule.read_text() == own


@given(st.text(), st.text(), st.booleans())
def test_no_text_breaks_out_of_its_value(tmp_path_factory, name, text, paused):
    take = Importer(tmp_path_factory.mktemp("any"))
    watch = {"title": name, "tag": text, "ignore_text": [text], "trigger_text": [text]}
    watch |= {"include_filters": [text], "headers": {"Accept": text, name: text}, "paused": paused}
    watching = {"a": watch | {"url": "https://a.example/"}, "b": {"url": "https://b.example/"}}
    take("a.json", json.dumps({"watching": watching}))
    assert len(take.seeds) == 2 - paused
    assert set(tomllib.loads(take.schedule.read_text("utf-8"))) <= {
        "data",
        "every",
        "site",
        "watch",
    }


@pytest.mark.slow
def test_an_imported_schedule_watches_what_was_watched(take, crawler, site):
    def shop(price, advert):
        return pages.frame("Shop", f"<p id='price'>{price}</p><p>{advert}</p><a href='/x'>X</a>")

    site.routes |= {
        "/shop": shop("£10", "Buy hats"),
        "/feed": pages.feed([f"{site.url}/story"]),
        "/story": pages.story("a", after="<a href='/x'>More</a>"),
    }
    take("a.yaml", f"url: {site.url}/shop\nfilter: element-by-id:price")
    take("a.opml", f'<opml><outline text="Blog" xmlUrl="{site.url}/feed"/></opml>')
    text = take.schedule.read_text("utf-8").partition("\n[[site]]")
    crawler.run_file("".join(text[1:]))
    for price, advert in (("£10", "Buy scarves"), ("£12", "Buy scarves")):
        site.routes["/shop"] = shop(price, advert)
        crawler.run_file("".join(text[1:]), after="1h", visit_all=True)
    assert {request.path for request in site.log} == {"/robots.txt", "/shop", "/feed", "/story"}
    assert crawler.rows("SELECT removed_text, added_text FROM changes") == [("£10", "£12")]


@pytest.mark.parametrize("heading", ["## Links", "Links", "URLs:"])
def test_a_heading_does_not_make_a_list_a_table(take, heading):
    lines = ["- https://a.example/x", "https://b.example/y My title", "feed:https://c.example/@me"]
    take("list.txt", "\n".join([heading, *lines]))
    assert take.seeds == ["https://a.example/x", "https://b.example/y", "https://c.example/@me"]
