from pathlib import Path

import pytest

from recrawl.config.load import load_schedule, schedule_from
from recrawl.config.mistakes import keys_of
from recrawl.config.patterns import first_match
from recrawl.config.settings import Rule, RunOptions, Site
from recrawl.crawl import preflight
from recrawl.errors import UsageError
from recrawl.policy.catalogue import policy_named

ROOT = Path(__file__).resolve().parents[2]
SITE = '[[site]]\nurl = "https://example.com/"\n'


@pytest.fixture
def load(tmp_path):
    def load(text, **flags):
        file = tmp_path / "news.toml"
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        schedule = load_schedule(file, **flags)
        preflight.check(schedule)
        return schedule

    return load


def test_a_flag_wins_over_a_site_and_a_site_over_the_defaults(load):
    text = f'delay = "2s"\ndepth = 5\ntimeout = 9\n{SITE}delay = 3\ntimeout = 8\n'
    text += '[[site]]\nurl = "example.org"'
    sites = load(text, timeout="7", depth=None).sites
    assert [(s.name, s.delay_s, s.depth, s.timeout_s) for s in sites] == [
        ("example.com", 3, 5, 7),
        ("example.org", 2, 5, 7),
    ]


def test_later_rules_win_and_leave_the_rest_alone(load):
    (site,) = load(
        f'[[rule]]\nmatch = "/live/"\nweight = 2\nselect = "main"\n{SITE}min_interval = "1h"\n'
        '[[site.rule]]\nmatch = "/live/sport"\nweight = 3'
    ).sites
    options = [site.options_for(f"https://example.com{p}") for p in ("/", "/live/a", "/live/sport")]
    assert [(o.weight, o.select, o.min_interval_s) for o in options] == [
        (1, (), 3600),
        (2, ("main",), 3600),
        (3, ("main",), 3600),
    ]


def test_paths_are_relative_to_the_file(load, tmp_path, monkeypatch):
    monkeypatch.chdir("/")
    assert load(SITE).data == tmp_path / "news-data"
    assert load(f'data = "../d"\n{SITE}').data == tmp_path / "../d"
    assert load(f'data = "~/d"\n{SITE}').data == Path.home() / "d"


def test_budgets(load):
    sites = f'{SITE}budget = 30\n[[site]]\nurl = "a.example"\n[[site]]\nurl = "b.example"'
    assert load(sites).budgets() == {"example.com": 30, "a.example": 1000, "b.example": 1000}
    assert load(f"budget = 100\n{sites}").budgets() == {"example.com": 30, "*": 70}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_file_is_read_as_editors_save_it(load, encoding, newline):
    text = f'# Café\nevery = "1 Hour"\n\n{SITE}scope = "Domain"\n'
    assert load(f"\ufeff{text}".replace("\n", newline).encode(encoding)) == load(text)


def test_what_is_pasted_from_a_page_is_read_as_if_typed(load):
    text = f'{SITE}ignore = "Café du jour"\n[[watch]]\nwords = "café noir"\n'
    pasted = text.replace("é ", "e\u0301\xa0")
    assert load(f"```toml\n{pasted}```\n") == load(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"budgte = 5\n{SITE}", 'budgte: unknown key: did you mean "budget"?'),
        (
            f"{SITE}Min-Interval = '1h'",
            'site 1, Min-Interval: unknown key: did you mean "min_interval"?',
        ),
        ("[[site]]\nurls = ['example.com']", 'site 1, urls: unknown key: did you mean "url"?'),
        ("[[sites]]\nurl = 'example.com'", 'did you mean "site"?'),
        ("[site]\nurl = 'example.com'", "write [[site]], in double brackets"),
        ("[[site]]\ndepth = 1", 'site 1, url: missing: add url = "https://example.com/"'),
        (
            f"{SITE}[[deliver]]\nfile = 'a'\nsite = 'x'",
            'site: unknown key: did you mean "sites"?',
        ),
        (f"{SITE}[[deliver]]\nfile = 'a'\nwords = 'x'", "words: belongs under a [[watch]] line"),
        (f"{SITE}[[watch]]\nwords = 'a'\ndepth = 1", "depth: belongs under a [[site]] line"),
        (f"{SITE}[[watch]]\nwords = 'a'\nsite = 'x'", 'site: unknown key: did you mean "sites"?'),
        (f"{SITE}at = '07:00'", "at: belongs under a [[deliver]] line"),
        (f"{SITE}site = 'x'", "site: is a table of its own"),
        ("url = 'example.com'", "url: belongs under a [[site]] line"),
        (f"{SITE}every = '1h'", "site 1, every: belongs at the top of the file"),
        (f"[defaults]\ndepth = 1\n{SITE}", "put their keys at the top"),
        ("", "no sites: add [[site]]"),
        (f"every = 1h\n{SITE}", 'text needs quotes: every = "1h"'),
        (f"every = “1h”\n{SITE}", "curly quotes"),
        (f'{SITE}ignore = "\\d+"', "single quotes"),
        (f"every = 6\n{SITE}", 'every: 6 has no unit: write "6m", "6h" or "6d"'),
        (f"every = '6 huors'\n{SITE}", 'every: "6 huors" is not a duration'),
        (f"every = '1h'\ncron = '@daily'\n{SITE}", "keep one of them"),
        (f"timezone = 'europe/london '\n{SITE}", '"Europe/London"'),
        (f"budget = '500'\n{SITE}", "budget: expected a whole number without quotes"),
        (f"budget = 0\n{SITE}", "budget: should be greater than or equal to 1, not 0"),
        (f"budget = 10\n{SITE}budget = 20", "the sites' own budgets already take 20"),
        (f"{SITE}scope = 'site'", "site 1, scope: should be 'host', 'domain', 'prefix' or 'list'"),
        (f"{SITE}min_interval = '2d'\nmax_interval = '1d'", "is longer than max_interval"),
        (f"{SITE}max_size = 'big'", 'max_size: "big" is not a size'),
        (f"{SITE}exclude = 're:('", 'site 1, exclude: "re:(" is not a regular expression'),
        (f"{SITE}[[site.rule]]\nweight = 2", "site 1, rule 1, match: missing"),
        (f"{SITE}[[site.rule]]\nmatch = '/a'\ndelay = 2", "above its rules"),
        (f"{SITE}select = 'div >'", "site 1, select: "),
        (f"{SITE}order = 'focused'", "site 1, order: "),
        (f"policy = 'nuch'\n{SITE}", "policy: "),
        (f"policy = 'none.py:Mine'\n{SITE}", "save the class Mine there"),
        (f"ca_file = 'none.pem'\n{SITE}", "ca_file: there is no file"),
        (SITE + SITE, "two sites are called example.com"),
        ("[[site]]\nurl = 'ftp://example.com'", "site 1, url: "),
        (f"{SITE}headers = {{ Cookie = 'id=1' }}", "keep secrets out of the file"),
        (f"{SITE}headers = {{ X-A = '${{NOT_SET_HERE}}' }}", "variable NOT_SET_HERE is not set"),
        (f"# caf\xe9\n{SITE}".encode("latin-1"), "line 1 is not UTF-8"),
        (SITE.encode("utf-16-le"), "line 1 is not UTF-8"),
        (f"every =\xa0'1h'\n{SITE}", "no-break or invisible space"),
        (f"budget = 1,500\n{SITE}", "write numbers like 1500 or 1.5"),
        (f"feeds = False\n{SITE}", "write true or false"),
        (f"max_size = 50\n{SITE}", 'max_size: 50 has no unit: write "50 kB" or "50 MB"'),
        (f"bandwidth = '8 Mb/s'\n{SITE}", "bits or bytes"),
        (f"delay = '1,5'\n{SITE}", "is not a number of seconds"),
        (f"{SITE}name = ''", "name: it is empty"),
        (f"retire_after = '1y 6M'\n{SITE}", "could be minutes or months"),
        (f"{SITE}[[site.rule]]\nmatch = '/a'\nmax_interval = '5m'", "in the rule for /a"),
        (f"{SITE}[[watch]]\nwords = 'x'\nsites = 'www.example.com'", "try example.com"),
    ],
    ids=lambda value: repr(value[:25]),
)
def test_a_mistake_names_the_file_the_key_and_the_fix(load, tmp_path, text, message):
    with pytest.raises(UsageError) as caught:
        load(text)
    assert str(caught.value).startswith(f"{tmp_path / 'news.toml'}: ")
    assert message in str(caught.value) and "\n" not in str(caught.value)


POLICY = """
from __future__ import annotations
from dataclasses import dataclass
import numpy as np

@dataclass
class Never:
    level: float = {}
    def priority(self, pages, now):
        return np.full(len(pages), self.level)
"""


@pytest.mark.parametrize("name", ["mine:Never", "mine.py:Never"])
def test_each_schedule_finds_the_policy_beside_it(tmp_path, name):
    for level in (1, 2):
        (folder := tmp_path / str(level)).mkdir()
        (folder / "mine.py").write_text(POLICY.format(level))
        (folder / "news.toml").write_text(f'policy = "{name}"\n{SITE}')
        policy = policy_named(load_schedule(folder / "news.toml").policy)
        assert policy.priority(["a page"], 0).tolist() == [level]


def test_all_mistakes_of_the_sites_are_listed_at_once(load):
    with pytest.raises(UsageError) as caught:
        load(f"{SITE}depht = 1\n[[site]]\nurl = 'a.example'\ndelay = -1")
    assert len(str(caught.value).splitlines()) == 2


def test_bare_addresses_are_grouped_by_site():
    schedule = schedule_from(["example.com", "https://www.example.com/feed", "localhost:8000"], {})
    assert [(site.name, len(site.seeds)) for site in schedule.sites] == [
        ("example.com", 2),
        ("localhost:8000", 1),
    ]


@pytest.mark.parametrize(
    ("target", "advice"),
    [
        *(
            (typo, "did you mean news.toml")
            for typo in ("nwes.toml", "news", "news.tml", "news-data")
        ),
        ("other.toml", "recrawl init"),
        ("wiki/start", "add http://"),
        ("absent.csv", "neither a schedule file nor a web address"),
        ("urls.txt", "`recrawl import urls.txt`"),
    ],
)
def test_a_wrong_path_is_not_taken_for_a_host(tmp_path, monkeypatch, target, advice):
    monkeypatch.chdir(tmp_path)
    Path("news.toml").write_text(SITE)
    Path("urls.txt").write_text("example.com")
    with pytest.raises(UsageError, match=advice):
        schedule_from([target], {})


@pytest.mark.parametrize(
    ("pattern", "matches", "misses"),
    [
        ("/news/", "/news/1", "/old/news/1"),
        ("news/", "/old/news/1", "/newsy"),
        ("/*/page/", "/tag/x/page/2", "/page/2"),
        ("*.pdf$", "/a/b.pdf", "/a/b.pdf.html"),
        ("?print=", "/a?print=1", "/aprint=1"),
        ("https://example.com/a", "/ab", "/?u=https://example.com/a"),
        ("/café", "/caf%C3%A9", "/cafe"),
        (r"re:/\d{4}/", "/a/2026/b", "/a/26/b"),
    ],
)
def test_patterns(pattern, matches, misses):
    assert first_match([pattern], f"https://example.com{matches}") == pattern
    assert first_match([pattern], f"https://example.com{misses}") is None


@pytest.mark.parametrize("file", sorted(ROOT.glob("schedules/*.toml")), ids=lambda file: file.name)
def test_the_example_schedules_are_valid(file):
    schedule = load_schedule(file)
    preflight.check(schedule)
    assert schedule.data.parent == file.parent


def test_every_key_is_documented():
    page = (ROOT / "docs" / "schedules.md").read_text()
    keys = keys_of(RunOptions) | keys_of(Site) | keys_of(Rule)
    assert [key for key in keys if f"`{key}`" not in page and f"{key}]]`" not in page] == []


def test_a_paused_site_leaves_its_own_budget_to_the_others(load):
    sites = '[[site]]\nurl = "a.example"\nbudget = 30\npaused = true\n[[site]]\nurl = "b.example"'
    assert load(f"budget = 100\n{sites}").budgets()["*"] == 100
    with pytest.raises(UsageError, match="already take 30"):
        load(f"budget = 30\n{sites}")
