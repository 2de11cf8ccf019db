"""An upgrade for real: an older release crawls, delivers and snapshots, and this one carries on.

    git worktree add TREE COMMIT
    python -m venv TREE/.venv && TREE/.venv/bin/pip install 'TREE[notify]'
    python -m benchmarks.upgrade TREE [FOLDER]

The sites are the demo's newspaper and some real pages, on loopback. A folder that is named is kept.
The exit status is 1 if there was a fault.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import recrawl
from benchmarks.speed import corpus
from recrawl.demo.newsroom import Newsroom
from recrawl.demo.server import serving
from recrawl.durations import DAY_S, HOUR_S
from recrawl.store.folder import open_folder
from recrawl.store.verify import verify
from tests.support.web import Reply, Site

DAYS = 6  # of each release
EVERY_S = 6 * HOUR_S
REAL_PAGES = 100
SCHEDULE = """
data = "recrawl-data"
every = "6h"
delay = 0
site = [{{ url = "{paper}", budget = 100 }}, {{ url = {real}, depth = 0, budget = 20 }}]
watch = [{{ words = ["Riverside Ratepayers' Alliance", "asbestos"] }}]
deliver = [
    {{ to = "json://{hook}/all", format = "json" }},
    {{ to = "json://{hook}/hits", format = "json", only = "watch" }},
    {{ file = "digests/{{date}}.json", at = "07:00" }},
]
"""
# As `sitecustomize`, it moves the clock of the older release and of each process that it starts.
CLOCK = """
import os, time
time.time = lambda real=time.time: real() + float(os.environ.get("AHEAD_S", 0))
"""
# Each line that it reads is how far the clock is ahead, and an expression. It prints the value.
OLDER = """
import json, os, sys
import recrawl
for line in sys.stdin:
    os.environ["AHEAD_S"], expression = json.loads(line)
    print(json.dumps(eval(expression), default=str), flush=True)
"""
VIEWS = "SELECT view_name FROM duckdb_views() WHERE NOT internal AND schema_name = 'main'"
TOLD = ("hits", "removed", "headlines", "edits", "new", "live_updates", "listings", "incidents")
# A doubt is no alert: it tells of a page that the older release could not see either.
ALERTS = """SELECT 'change', url, kind FROM changes UNION ALL SELECT 'version', url, kind
FROM versions UNION ALL SELECT 'notice', message, kind FROM notices WHERE kind <> 'doubt'"""


class World:
    """The sites, the webhook and the schedule, on a clock that skips the waits."""

    def __init__(self, folder, stack):
        began_at = time.time() - 2 * DAYS * DAY_S - HOUR_S
        self.folder, self.data = folder, folder / "recrawl-data"
        self.ahead_s, self.paper_at = began_at - time.time(), began_at
        self.paper = stack.enter_context(serving(Newsroom(began_at), lambda: self.paper_at))
        self.real = stack.enter_context(closing(Site(clock=self.clock)))
        self.hook = stack.enter_context(closing(Site()))
        pages = corpus.load().pages
        every = max(1, len(pages) // REAL_PAGES)
        self.pages = {f"/{n}": page for n, page in enumerate(pages[::every])}
        self.delivered = {"/all": [], "/hits": []}
        self.is_hook_down = False
        self.hook.routes |= dict.fromkeys(self.delivered, self._receive)
        self.serve_real_pages()
        real = json.dumps([self.real.url + path for path in self.pages])
        schedule = SCHEDULE.format(paper=self.paper, real=real, hook=self.hook.host)
        (folder / "news.toml").write_text(schedule)

    def clock(self):
        return time.time() + self.ahead_s

    def wait(self):
        self.ahead_s += EVERY_S
        self.paper_at = self.clock()

    def serve_real_pages(self):
        """With new bytes, so that they are read again."""
        stamp = f"<!-- {self.clock()} -->".encode()
        self.real.routes |= {path: Reply(page + stamp) for path, page in self.pages.items()}

    def _receive(self, request):
        if self.is_hook_down:
            return Reply("", 503)
        self.delivered[request.path].append(json.loads(json.loads(request.body)["message"]))
        return Reply("")


def before(world, tree):
    """The older release's days. Returns a query for each of its views, with the rows it gave."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    (startup := world.folder / "startup").mkdir()
    (startup / "sitecustomize.py").write_text(CLOCK)
    environment = os.environ | {"PYTHONPATH": str(startup)}
    command = [tree / ".venv/bin/python", "-c", OLDER]
    with subprocess.Popen(command, cwd=world.folder, env=environment, **pipes) as older:

        def ask(expression):
            print(json.dumps([str(world.ahead_s), expression]), file=older.stdin, flush=True)
            return json.loads(older.stdout.readline())

        def rows(sql):
            return ask(f"recrawl.query('news.toml', {sql!r}).rows")

        assert ask("recrawl.__file__").startswith(str(tree))
        runs = int(DAYS * DAY_S / EVERY_S)
        for number in range(runs):
            world.is_hook_down = number >= runs - 3  # so that some news waits over the upgrade
            how = {8: "snapshot='before', size=20", runs - 1: "visit_all=True"}.get(number, "")
            world.wait()
            ask(f"recrawl.run('news.toml', {how}).run_id")
        shown = {}
        for (view,) in rows(VIEWS):
            columns = [f'"{name}"' for name, *_ in rows(f"DESCRIBE {view}") if name != "p_stale"]
            sql = f"SELECT to_json([{', '.join(f'to_json({c})' for c in columns)}]) FROM {view}"
            shown[sql] = sorted(row for (row,) in rows(sql))
    return shown


def after(world, shown):
    """This release's days. Yields faults."""
    with open_folder(world.data) as folder:
        yield from folder.notes
    for sql, rows in shown.items():
        now = Counter(row for (row,) in recrawl.query(world.data, sql).rows)
        if differing := [*(Counter(rows) - now), *(now - Counter(rows))]:
            yield f"{len(differing)} rows of {sql.split()[-1]} differ, such as {differing[0][:300]}"
    print(f"{sum(map(len, shown.values())):,} rows of {len(shown)} views were compared")
    with recrawl.Crawler(world.folder / "news.toml", clock=world.clock) as crawler:
        yield from _first_runs(world, crawler)
        for number in range(int(DAYS * DAY_S / EVERY_S)):
            world.wait()
            crawler.run(**{"snapshot": "after", "size": 20} if number == 8 else {})
        world.ahead_s += DAY_S
        crawler.run()
    yield from map(str, verify(world.data).damage)
    yield from _faults_of_delivery(world)


def _first_runs(world, crawler):
    """Only a fifth of the real pages are edited over the upgrade: just those may raise an alert."""
    edited = set()
    for path, page in list(world.pages.items())[::5]:
        url, altered = world.real.url + path, corpus.with_word(page, "altered")
        known = recrawl.query(world.data, "FROM pages WHERE url = ? AND status = 'live'", [url])
        if known.rows and recrawl.compare(page, altered, url=url).changed:
            world.pages[path] = altered
            edited.add(url)
    earlier = Counter(recrawl.query(world.data, ALERTS).rows)
    world.is_hook_down = False
    for _ in range(2):
        world.ahead_s += 60
        world.serve_real_pages()
        crawler.run(visit_all=True)
    alerts = Counter(recrawl.query(world.data, ALERTS).rows) - earlier
    yield from (f"the upgrade raised {each}" for each in alerts if each[1] not in edited)
    yield from (f"the edit of {url} was missed" for url in edited - {each[1] for each in alerts})
    print(f"{len(world.pages)} real pages were read again, {len(edited)} of them edited")


def _faults_of_delivery(world):
    files = [json.loads(file.read_text()) for file in sorted(world.folder.glob("digests/*"))]
    edits = recrawl.query(world.data, "SELECT seq FROM changes WHERE kind = 'edit'").rows
    for name, digests in (world.delivered | {"the files": files}).items():
        told = Counter(
            each
            for digest in digests
            for each in {(part == "hits", item["seq"]) for part in TOLD for item in digest[part]}
        )
        print(f"{name} got {len(digests)} digests, with {len(told)} items")
        yield from (f"{name} got {seq} twice" for (_, seq), count in told.items() if count > 1)
        if name != "/hits":
            yield from (f"{name} never got {seq}" for (seq,) in edits if (False, seq) not in told)


def documented(world, tree):
    """Run the older manual's programs, queries and commands on the folder. Yields faults."""
    text = "".join(page.read_text() for page in (tree / "README.md", *tree.glob("docs/*.md")))
    ((url,),) = recrawl.query(world.data, "SELECT min(url) FROM changes WHERE version > 2").rows
    # Nothing but loopback may be named by what is run.
    text = re.sub(r"(?<=show |diff )\S*example\S*|(?<=history )example\S*", url, text)
    text = re.sub(r"https://[\w.]*example\.(com|org)", world.paper, text)
    text = text.replace("--site bbc.co.uk", f"--site {world.real.host}")
    text = text.replace("recrawl.make_demo()", "'demo-data'")
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text)
    (world.folder / "trace.csv").write_text(dict(blocks)["csv"])
    (world.folder / "demo-data").symlink_to(world.data)
    (world.folder / "urls.yaml").write_text(f"url: {world.paper}/about\n")
    feed = f'<opml><body><outline xmlUrl="{world.paper}/feed.xml"/></body></opml>'
    (world.folder / "subscriptions.opml").write_text(feed)
    commands = [["-c", "\n".join(code for kind, code in blocks if kind == "python")]]
    queries = [code for kind, code in blocks if kind == "sql"]
    commands += [["-c", f"import recrawl\nfor q in {queries}: recrawl.query('news.toml', q)"]]
    shell = "".join(code for kind, code in blocks if kind in ("sh", "console"))
    for number, line in enumerate(dict.fromkeys(re.findall(r"(?m)^(?:\$ )?(recrawl .*)", shell))):
        line = line.replace("--output news.toml", f"--output news-{number}.toml")
        line = line.replace("export tables", f"export tables-{number}")
        if "--cluster" not in line:
            commands.append(["-m", *shlex.split(line, comments=True)])
    environment = os.environ | {"PYTHONPATH": str(Path(recrawl.__file__).parents[1])}
    for arguments in commands:
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=world.folder, env=environment, capture_output=True)
        if done.returncode:
            yield f"{shlex.join(arguments)[:200]} failed: {done.stderr.decode()[-500:]}"
    print(f"the manual's Python, {len(queries)} queries and {len(commands) - 2} commands were run")


def main(tree, folder):
    os.environ["no_proxy"] = "127.0.0.1"
    with ExitStack() as stack:
        world = World(folder, stack)
        faults = 0
        for stage in (after(world, before(world, tree)), documented(world, tree)):
            for fault in stage:
                print(f"FAULT: {fault}", flush=True)
                faults += 1
    return int(faults > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1]).resolve(), Path([*sys.argv[2:], scratch][0])))
