"""The command line, in real processes."""

import csv
import io
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from recrawl.cli.main import COMMANDS
from tests.support.command import COMMAND, recrawl
from tests.support.pages import front, story
from tests.support.terminal import on_a_terminal, showing_steps_after
from tests.support.web import Reply

HOSTILE = "=SUM(A1) \x1b[31mred\x9b \u202eback"


@pytest.mark.slow
def test_init_writes_a_schedule_whose_cron_line_works_from_anywhere(site, tmp_path):
    site.publish(2)
    folder = tmp_path / "my 100% news"
    folder.mkdir()
    done = recrawl("init", site.url, "-o", "news.toml", "--every", "6 hours", cwd=folder)
    when, command = re.fullmatch(r"\d+ (\*/6 \* \* \*) (.*)\n", done.stdout).groups()
    assert when and "%" not in command.replace(r"\%", "")
    schedule = folder / "news.toml"
    schedule.write_text(schedule.read_text().replace("# delay = 1 ", "delay = 0 "))
    cron = subprocess.run(
        ["/bin/sh", "-c", command.replace(r"\%", "%")], cwd="/", env={}, capture_output=True
    )
    assert (cron.returncode, cron.stdout, cron.stderr) == (0, b"", b"")
    (line,) = (folder / "news.log").read_text().splitlines()
    assert re.fullmatch(rf"{re.escape(str(folder))}/news-data: 3 visits \(.*\): 3 new", line)
    status = recrawl("status", "--check", "--data", schedule)
    assert status.returncode == 0 and "All is well" in status.stdout
    again = recrawl("init", site.url, "-o", schedule)
    assert again.returncode == 2 and "exists already" in again.stderr


def test_every_commented_key_of_a_new_schedule_is_valid(tmp_path):
    from recrawl.config.load import load_schedule

    recrawl("init", "example.com", "https://example.com/feed", "example.org", cwd=tmp_path)
    file = tmp_path / "recrawl.toml"
    file.write_text(re.sub(r"(?m)^# (\w+ = |\[\[)", r"\1", file.read_text()))
    assert [len(site.seeds) for site in load_schedule(file).sites] == [2, 1]


@pytest.mark.slow
def test_run_shows_a_bar_on_a_terminal_and_json_on_request(site, tmp_path):
    site.publish(2)
    flags = ("run", site.url, "--data", tmp_path, "--delay", "0")
    assert "Visits" in on_a_terminal(*flags, command=showing_steps_after(0))
    done = recrawl(*flags, "--all", "--json")
    report = json.loads(done.stdout)
    assert (report["visits"], report["outcomes"]["unchanged"], done.stderr) == (3, 3, "")


@pytest.mark.slow
def test_only_a_first_run_at_a_terminal_says_what_to_do_next(site, tmp_path):
    site.publish(1)
    flags = ("run", site.url, "--delay", "0", "--data")
    assert f"digest --data {tmp_path}/a" in on_a_terminal(*flags, tmp_path / "a")
    assert "digest" not in on_a_terminal(*flags, tmp_path / "a")
    assert recrawl(*flags, tmp_path / "b").stderr == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run bad.toml", 'bad.toml: site 1, dept: unknown key: did you mean "depth"?'),
        ("run htp://example.com", "htp://example.com"),
        ("run localhost --delay soon", "delay"),
        ("run localhost --size 5", "--snapshot"),
        ("init localhost --every 7h", "divide an hour or a day"),
        ("status", "bad.toml: site 1, dept"),  # the only schedule here stands for --data
        ("status --data recrawl-data", "there is no history in recrawl-data"),
        ("digest bad.toml", "write --data bad.toml"),
        ("sql . 'FROM pages'", "write --data ."),
        ("sql FROM pages", "Too many arguments (pages)"),
        ("simulate bad.toml", "write --data bad.toml"),
    ],
)
def test_bad_usage_exits_with_2_and_writes_nothing(tmp_path, arguments, message):
    (tmp_path / "bad.toml").write_text("[[site]]\nurl = 'localhost'\ndept = 1")
    done = recrawl(*shlex.split(arguments), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["bad.toml"]


@pytest.mark.slow
def test_a_site_that_is_down_fails_the_run_only_when_it_is_the_only_one(site, new_site, tmp_path):
    site.publish(1)
    down = new_site("127.0.0.2")
    down.close()
    flags = ("--data", tmp_path, "--delay", "0")
    alone, both = recrawl("run", down.url, *flags), recrawl("run", down.url, site.url, *flags)
    assert (alone.returncode, both.returncode) == (1, 0)
    assert "connection refused" in alone.stderr and down.host in both.stderr
    status = recrawl("status", "--check", "--json", "--data", tmp_path)
    assert status.returncode == 1
    assert [(p["kind"], p["site"]) for p in json.loads(status.stdout)["problems"]] == [
        ("blind", down.host)
    ]


def test_help_gives_each_command_a_whole_sentence():
    listed = recrawl("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0].splitlines()
    assert len(listed) == len(COMMANDS)
    assert [line for line in listed if line.endswith("...")] == []


def test_explain_takes_a_page_by_its_id_or_headline(crawler, site):
    site.routes["/"] = story("a")
    crawler.run(depth=0)
    page = crawler.page("/")
    for name in (page["page_id"], page["title"]):
        assert recrawl("explain", name, "--data", crawler.data).stdout.startswith(page["url"])


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    done = recrawl("run", "localhost:1", "--data", tmp_path / "file" / "data")
    assert done.returncode == 1 and f"cannot write to {tmp_path}/file/data" in done.stderr


class TestSql:
    @pytest.fixture
    def sql(self, crawler, site):
        site.routes["/"] = story("a")
        crawler.run(depth=0)
        return lambda *arguments, **options: recrawl(
            "sql", "--data", crawler.data, *arguments, **options
        )

    def test_formats_keep_text_as_text(self, sql):
        query = f"SELECT '{HOSTILE}' AS t, -1.5 AS t, first_seen_at, NULL AS n, [1] AS l FROM pages"
        printed = {
            form: sql("-", "--format", form, input=query).stdout
            for form in ("json", "csv", "table")
        }
        (row,) = json.loads(printed["json"])
        assert (row["t"], row["t_1"], row["n"], row["l"]) == (HOSTILE, -1.5, None, [1])
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+[+-]\d\d:\d\d", row["first_seen_at"])
        assert list(csv.reader(io.StringIO(printed["csv"])))[1][:2] == [
            r"'=SUM(A1) \x1b[31mred\x9b \u202eback",
            "-1.5",
        ]
        assert not re.search("[\x1b\x9b\u202e]", "".join(printed.values()))

    def test_bad_sql_names_the_cause(self, sql):
        done = sql("SELECT * FROM page")
        assert done.returncode == 2 and "The views are: pages, visits" in done.stderr

    def test_a_table_fits_the_terminal(self, sql, crawler):
        shown = on_a_terminal("sql", "--data", crawler.data, "SELECT version, text FROM versions")
        assert max(map(len, shown.splitlines())) == 60


def test_show_prints_the_extraction_now_then_raw_and_under_new_rules(
    crawler, site, clock, tmp_path
):
    clock.skipped_s = -3 * 86400
    for word in ("seven", "nine"):
        site.routes["/a"] = story("a", word, after="<aside class='tag'>Sold out</aside>")
        crawler.again("/a", depth=0, after="1d")
    loose = f"{site.host}/a/?utm_source=mail"

    def show(*flags, data=crawler.data):
        return recrawl("show", loose, "--data", data, *flags)

    now = show().stdout
    assert "nine complaints" in now and "Sold out" not in now
    assert show("--at", "36h ago", "--raw").stdout == story(
        "a", after="<aside class='tag'>Sold out</aside>"
    )
    assert "had not been seen by" in show("--at", "5 days ago").stderr
    (file := tmp_path / "s.toml").write_text(
        f'data = "data"\n[[site]]\nurl = "{site.url}"\nselect = [".tag", ".gone"]'
    )
    tried = show("--json", data=file)
    assert json.loads(tried.stdout)["text"] == "Sold out"
    assert ".gone matches nothing" in tried.stderr


@pytest.mark.slow
def test_show_fetches_an_unknown_page_politely_and_stores_nothing(site, tmp_path):
    site.routes |= {
        "/a": story("a"),
        "/": front([]),
        "/robots.txt": Reply("User-agent: *\nDisallow: /b"),
    }
    assert "seven complaints" in recrawl("show", site.url + "/a", cwd=tmp_path).stdout
    assert "robots.txt forbids" in recrawl("show", site.url + "/b", cwd=tmp_path).stderr
    assert (site.asked("/b"), list(tmp_path.iterdir())) == ([], [])


def test_help_imports_nothing_heavy():
    script = "import sys, recrawl.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    heavy = {"duckdb", "trafilatura", "numpy", "httpx", "pydantic", "lxml", "jinja2"}
    assert "typer" in loaded and heavy.isdisjoint(loaded.split())


def test_a_path_that_the_system_refuses_gets_a_message(tmp_path, demo_data):
    file = tmp_path / ("n" * 300) / "pages.csv"
    done = recrawl("export", file, "--view", "pages", "--data", demo_data)
    assert done.returncode == 1
    assert done.stderr.startswith("recrawl: cannot ") and "name too long" in done.stderr
    if sys.version_info < (3, 14):  # from then on `Path.is_dir` says no, and the write is refused
        assert done.stderr.startswith("recrawl: cannot use ") and "Check the path" in done.stderr


def test_a_full_disk_under_the_output_gets_a_message(demo_data):
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, "status", "--data", demo_data]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "cannot write the output" in done.stderr


def test_a_query_is_read_from_a_file_as_windows_saves_it(demo_data):
    saved = "SELECT 'café' AS word\r\n".encode("utf-16")
    assert "café" in recrawl("sql", "-", "--data", demo_data, input=saved).stdout


def test_show_takes_the_rules_of_the_pages_own_site_and_the_schedules_zone(crawler, site, tmp_path):
    for name in "ab":
        site.routes[f"/{name}"] = story(name, after="<i class='a'>first</i><i class='b'>second</i>")
    blocks = (f'[[site]]\nname = "{n}"\nurl = "{site.url}/{n}"\nselect = ".{n}"\n' for n in "ab")
    crawler.run_file(f'depth = 0\ntimezone = "Pacific/Kiritimati"\n{"".join(blocks)}')
    home = {"env": os.environ | {"HOME": str(tmp_path), "TZ": "UTC"}}
    seen = crawler.page("/b")["last_version_at"].astimezone(ZoneInfo("Pacific/Kiritimati"))
    for data in ("~/schedule.toml", "~/data"):
        shown = recrawl("show", f"{site.url}/b", f"--data={data}", **home).stdout
        assert shown.endswith("second\n") and f"seen from {seen:%Y-%m-%d %H:%M}" in shown
