import csv
import json
from datetime import datetime

import pytest
from typer.testing import CliRunner

from recrawl.cli.main import app
from recrawl.errors import UsageError
from tests.support.pages import front, story

SMALL = "simulate --world poisson --pages 20 --days 12 --rate 0.3 --wake 1d"


def recrawl(words, *more):
    return CliRunner().invoke(app, [*words.split(), *map(str, more)], catch_exceptions=False)


def test_a_trace_is_replayed_and_its_visits_written(tmp_path):
    trace, log = tmp_path / "trace.csv", tmp_path / "visits.csv"
    trace.write_text(
        'url,event,time\n"https://a.test/1,2",born,2025-01-01\n"https://a.test/1,2",change,2025-01-04'
    )
    header, row = recrawl(
        "simulate --wake 1d --budget 1", trace, "--visits", log
    ).stdout.splitlines()
    assert (header.split()[0], row.split()[0]) == ("policy", "bayes")
    visits = [(r["url"], datetime.fromisoformat(r["time"])) for r in csv.DictReader(log.open())]
    assert visits[0] == ("https://a.test/1,2", datetime.fromisoformat("2025-01-02T00:00Z"))


def test_policies_and_budgets_are_compared():
    results = json.loads(recrawl(f"{SMALL} --policy all --budget 5,10 --json").stdout)["results"]
    assert len({(row["policy"], row["budget_per_day"]) for row in results}) == 16


def test_the_budget_for_a_goal_or_why_there_is_none():
    assert "fetches a day catch 70%" in recrawl(f"{SMALL} --catch 70% --within 2d").stderr
    assert "Try waking more often" in recrawl(f"{SMALL} --catch 0.9 --within 6h").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("simulate", "name one thing to replay"),
        ("simulate missing.csv", "missing.csv: cannot read it"),
        ("simulate --world flat", "Choose from poisson"),
        (f"{SMALL} --budget 1,000", '"000" is not a budget'),
        (f"{SMALL} --budget 0", "above zero"),
        (f"{SMALL} --wake 60", "has no unit"),
        (f"{SMALL} --policy bays", 'Did you mean "bayes"'),
        (f"{SMALL} --hints some", "Choose from none, honest"),
        (f"{SMALL} --catch 90%", "--within"),
        (f"{SMALL} --catch 150% --within 1d", "at most 100%"),
        (f"{SMALL} --budget 5,9 --visits out.csv", "one budget"),
        (f"{SMALL} --visits no/history.duckdb", "a data folder's own files"),
        (f"{SMALL} --dates dmy", "how to read a trace file"),
        ("simulate trace.csv --pages 5", "add --world"),
        (f"{SMALL} --visits no/such/folder.csv", "cannot write"),
    ],
)
def test_bad_usage_names_the_cause(words, message):
    with pytest.raises(UsageError, match=message):
        recrawl(words)


def test_the_history_is_replayed_with_its_caveat(crawler, site):
    site.routes["/"] = story("a")
    crawler.run()
    with pytest.raises(UsageError, match="no changes yet"):
        recrawl("simulate --data", crawler.data)
    crawler.again(after="1d")
    site.routes["/"] = story("a", "eight")
    crawler.again(after="1d")
    crawler.again(after="1d")
    done = recrawl("simulate --wake 6h --json --data", crawler.data)
    assert "only the changes that were seen" in done.stderr
    assert json.loads(done.stdout)["results"][0]["changes"] == 1


def test_explain_gives_the_evidence_the_prior_the_rate_and_the_reason(crawler, site):
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /private"
    site.routes["/"] = front(["/news/a", "/private/b"])
    for word in ("seven", "eight", "eight"):
        site.routes["/news/a"] = story("a", word)
        crawler.again(after="1d")

    def explain(path, *more):
        return recrawl("explain", site.url + path, "--data", crawler.data, *more).stdout

    text = explain("/news/a?utm_source=mail")
    for part in ("1 of 2 revisits", "changed between", "Prior", "90% interval", "Next visit"):
        assert part in text
    stored = crawler.page("/news/a")
    forecast = json.loads(explain("/news/a", "--json"))["estimate"]["forecast"]
    assert forecast["rate_per_day"] == pytest.approx(stored["rate_per_day"], 0.01)
    assert forecast["reason"] == stored["reason"]
    assert datetime.fromisoformat(forecast["next_visit_at"]) > stored["last_visit_at"]
    assert "robots.txt" in explain("/private/b")
    with pytest.raises(UsageError, match="no known page"):
        explain("/unknown")
