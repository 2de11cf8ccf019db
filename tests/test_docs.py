"""The docs' commands, schedules, SQL and links are checked, so that they cannot go stale."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from recrawl.cli.main import COMMANDS, app
from recrawl.config.load import load_schedule
from recrawl.store.reader import query
from tests.support.command import recrawl

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(language):
    return [
        pytest.param(text, id=f"{page.name}-{number}")
        for page in PAGES
        for number, text in enumerate(
            re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())
        )
    ]


def test_every_command_and_every_flag_of_run_is_listed():
    page = (ROOT / "docs" / "commands.md").read_text()
    flags = [
        flag
        for option in typer.main.get_command(app).commands["run"].params
        for flag in option.opts
    ]
    wanted = [f"| `recrawl {name}`" for name in COMMANDS] + [f"`{f}" for f in flags if f[0] == "-"]
    assert [each for each in wanted if each not in page] == []


@each_page
def test_every_command_shown_has_the_flags_shown(page):
    commands, unknown = typer.main.get_command(app).commands, []
    for line in re.findall(
        r"(?m)(?:^(?:\.venv/bin/)?|`)recrawl ([a-z]+ [^`\n]*--[^`\n]*)", page.read_text()
    ):
        name, *words = shlex.split(line.rstrip("\\"), comments=True)
        known = {flag for option in commands[name].params for flag in option.opts}
        unknown += [
            word for word in words if word.startswith("--") and word not in {*known, "--help"}
        ]
    assert unknown == []


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        headings = re.findall(r"(?m)^#+ (.*)", file.read_text()) if anchor and file.exists() else []
        slugs = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
        if not file.exists() or (anchor and anchor not in slugs):
            broken.append(target)
    assert broken == []


@pytest.mark.parametrize("text", blocks("toml"))
def test_schedules_are_valid(text, tmp_path):
    site = "" if "[[site]]" in text else '\n[[site]]\nurl = "example.com"'
    (file := tmp_path / "shown.toml").write_text(text + site)
    assert load_schedule(file).sites


@pytest.mark.parametrize(
    "sql", [each for each in blocks("sql") if not each.id.startswith("sql.md")]
)
def test_queries_outside_the_cookbook_run(sql, demo_data):
    assert query(demo_data, sql).columns


def test_the_commands_shown_on_the_demo_run(demo_data, tmp_path):
    shutil.copytree(demo_data, tmp_path / "demo-data")
    manual = "".join(page.read_text() for page in PAGES)
    lines = re.findall(r"(?m)^recrawl ((?!serve).* --data demo-data.*)", manual)
    runs = {line: recrawl(*shlex.split(line, comments=True), cwd=tmp_path) for line in lines}
    assert runs and {line: done.stderr for line, done in runs.items() if done.returncode} == {}
