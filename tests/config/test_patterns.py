"""Users' patterns read as under `re`, and none can hang a run."""

import random
import re
import warnings

import pytest

import recrawl
from recrawl.config import patterns
from recrawl.config.patterns import compile_regex, first_match, noting_overruns
from recrawl.errors import UsageError
from recrawl.report.health import assess
from recrawl.store.reader import reading
from tests.support.command import recrawl as command
from tests.support.pages import front, story

PIECES = re.split(
    " +",
    r"a b é I k ² . ^ $ \w \W \d \D \s \S \b \A \Z \1 \. \x41 { } {e} {i<=1} {,2} {2} # "
    r"[[:alpha:]] [a-c] [^a] [^\W\d] [\w-] [a&&b] [a||b] [^\S\n] * + ? *? ++ | (a|) (b+) "
    r"(?i:A) (?-i:a) (?s:.) (?a:\w\b) (?=a) (?<!b) (?>a+) (?P<n>.)(?P=n) (?(1)a|b) a\B",
)
TEXTS = [
    "",
    "ab aab Ab",
    "a{e} b{i<=1}",
    "é É ² ٣ हिन्दी e\u0301",
    "a]\n:] &|\x1c\u00a0k\n",
    "ßss 12.b",
]
LONG = "/news/" + "council-approves-the-harbour-budget-" * 2


def test_a_pattern_matches_just_what_it_matches_under_re():
    draw, compared = random.Random(0), 0
    for _ in range(1500):
        flags = draw.choice(["", "", "(?i)", "(?m)", "(?x)", "(?a)"])
        expression = flags + "".join(draw.choices(PIECES, k=draw.randint(1, 4)))
        with warnings.catch_warnings(action="ignore"):
            try:
                expected = re.compile(expression)
            except re.error:
                with pytest.raises(UsageError):
                    compile_regex(expression)
                continue
            pattern = compile_regex(expression)
        compared += 1
        for text in TEXTS:
            spans = [match.span() for match in pattern.matches(text)]
            assert spans == [match.span() for match in expected.finditer(text)], (expression, text)
    assert compared > 700


def test_a_pattern_too_large_to_compile_is_refused():
    with pytest.raises(UsageError, match="repeats"):
        compile_regex("((a{1000}){1000}){1000}")


def test_wildcards_never_run_out_of_time():
    with noting_overruns() as slow:
        assert first_match(["/*a" * 30 + "*b$"], "https://example.com" + "/a" * 900) is None
    assert not slow


@pytest.fixture
def tries(monkeypatch):
    """Makes the limit short in this process, and shows how often a pattern has run out."""
    monkeypatch.setattr(patterns, "_LIMIT_S", 0.02)
    return lambda typed: patterns.compile_pattern(typed)._overruns


@pytest.mark.parametrize("key", ["exclude", "include"])
def test_a_slow_url_pattern_is_named_and_rested_and_keeps_no_page_out(crawler, site, tries, key):
    slow, paths = rf"re:/(\w|\w\w|-|\w-)+\d{{5}}(?#{key})", [f"{LONG}{n}" for n in range(8)]
    site.routes |= {path: story(path) for path in paths} | {"/": front(paths)}
    report = crawler.run(**{key: slow})
    assert [slow in message for message in report.messages] == [True]
    assert (crawler.count("versions WHERE kind = 'article'"), tries(slow)) == (8, 3)
    with reading(crawler.data) as connection:
        assert slow in assess(connection, crawler.clock()).problems[0].message
    assert not crawler.again().messages
    with reading(crawler.data) as connection:
        assert not assess(connection, crawler.clock()).problems


SLOW = r"(\w|\w\w|\W|\w\W)+\d{9}"


@pytest.mark.slow
@pytest.mark.parametrize(
    "rule",
    [
        {"ignore": SLOW},
        {"drop": f"//article[re:test(., '{SLOW}')]"},
        {"select": f"//article[not(re:test(., '{SLOW}', 'i'))]"},
    ],
)
def test_a_slow_rule_is_named_and_hides_no_edit(crawler, site, rule):
    site.publish(1)
    crawler.run("/news/0", depth=0, **rule)
    site.routes["/news/0"] = story("/news/0", "eight")
    assert SLOW in crawler.again("/news/0", depth=0, **rule).messages[-1]
    assert crawler.events() == ["edit"]


@pytest.mark.parametrize("key", ["select", "drop"])
def test_a_slow_selector_on_xml_hides_no_edit(tries, key):
    old, new = (f"<?xml version='1.0'?><a><b>{LONG}</b><c>{n}</c></a>".encode() for n in (1, 2))
    rules = recrawl.Rules(**{key: (f"//b[re:test(., '{SLOW}')]",)})
    with noting_overruns() as slow:
        assert recrawl.compare(old, new, url="https://example.com/a.xml", rules=rules).edit
    assert slow == {SLOW}


@pytest.mark.slow
def test_a_slow_watch_pattern_is_a_hit_and_a_slow_trial_says_so(crawler, site, tries):
    site.publish(1)
    text = f"[[site]]\nurl = '{site.url}/news/0'\n[[watch]]\nregex = '{SLOW}'\n"
    crawler.run_file(text)
    site.routes["/news/0"] = story("/news/0", "eight")
    crawler.run_file(text, "1m", visit_all=True)
    (trial,) = recrawl.try_rules(crawler.data, ignore=[SLOW])
    assert (trial.outcome, SLOW in trial.reason) == ("stays", True)
    done = command("digest", "--data", crawler.folder / "schedule.toml")
    assert f"“{SLOW}” ran out of time" in done.stdout
