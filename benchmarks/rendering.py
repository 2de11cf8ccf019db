"""The CPU of revisiting script-built pages, against that of rendering them all. Linux only.

python benchmarks/rendering.py [PAGES]

Every page is one shell and one script, which fetches the page's data and builds its story. Each
run is the whole `recrawl run` command, with its start, its browser and its writing.
"""

import ctypes
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from recrawl import query

CHANGING_SHARE = 0.1
MOST_SHARE = 0.2
_SET_CHILD_SUBREAPER = 36
_WORDS = "harbour ferry board union clerk winter quay pilot cargo berth tide crane vote fare"
_SHELL = '<!doctype html><title>Post</title><div id="app"></div><script src="/app.js"></script>'
_APP = """fetch(location.pathname.replace(".html", ".json")).then((r) => r.json()).then((story) => {
  const tag = (name, text) => Object.assign(document.createElement(name), { textContent: text });
  const article = app.appendChild(tag("article", ""));
  article.append(tag("h1", story.headline), ...story.paragraphs.map((text) => tag("p", text)));
});"""


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass


def write_story(folder: Path, number: int, figure: int) -> None:
    rng = random.Random(number)
    headline, *paragraphs = (
        " ".join(rng.choices(_WORDS.split(), k=words)).capitalize() for words in (7, *[60] * 10)
    )
    paragraphs[4] += f", and the council counted {figure} complaints"
    story = {"headline": headline, "paragraphs": [f"{each}." for each in paragraphs]}
    (folder / f"{number}.json").write_text(json.dumps(story))


def measured_run(name: str, schedule: Path, *flags: str) -> float:
    """Make a run and print its line. Returns its CPU seconds, those of orphans included."""

    def cpu_s() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, command = cpu_s(), [sys.executable, "-m", "recrawl", "run", schedule, "--json", *flags]
    report = json.loads(subprocess.check_output(command))
    with suppress(ChildProcessError):
        while os.wait():
            pass
    spent_s = cpu_s() - before
    renders = "SELECT count(*) FILTER (rendered) FROM visits WHERE run_id = ?"
    ((count,),) = query(schedule, renders, [report["run_id"]]).rows
    print(
        f"{name:<18} {report['visits']:>6} {count:>7} {report['requests']:>8} "
        f"{report['outcomes']['changed']:>7} {spent_s:>7.1f}",
        flush=True,
    )
    return spent_s


def main(pages: int) -> int:
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1)  # a browser's children may outlive it
    with tempfile.TemporaryDirectory() as scratch:
        (site := Path(scratch, "site")).mkdir()
        (site / "app.js").write_text(_APP)
        for number in range(pages):
            (site / f"{number}.html").write_text(_SHELL)
            write_story(site, number, 40)
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=site))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        seeds = [f"http://127.0.0.1:{server.server_port}/{n}.html" for n in range(pages)]
        schedule = Path(scratch, "schedule.toml")
        schedule.write_text(
            f'render = "auto"\ndelay = 0\ndepth = 0\n[[site]]\nurl = {json.dumps(seeds)}'
        )
        print(f"{'':<18} visits renders requests changed   CPU s")
        all_s = measured_run("all rendered", schedule)
        time.sleep(1)  # Last-Modified counts in seconds
        for number in random.Random(0).sample(range(pages), round(CHANGING_SHARE * pages)):
            write_story(site, number, 14)
        revisit_s = measured_run("a tenth changed", schedule, "--all")
        measured_run("none changed", schedule, "--all")
        server.shutdown()
    print(f"A revisit takes {revisit_s / all_s:.0%} of the CPU; the aim is {MOST_SHARE:.0%}.")
    return revisit_s > MOST_SHARE * all_s


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200))
