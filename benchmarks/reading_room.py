"""How long the web interface's pages and a search take on a large history.

    python -m benchmarks.reading_room [FOLDER] [PAGES]

The history has 100,000 pages on 20 sites, each with two versions of 500 words, one edit and ten
visits. Its rows are copies of those of a small real crawl, with texts drawn from a Zipf vocabulary.
A folder that is named is kept, and used again.
"""

import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

import httpx

import recrawl
from recrawl.store import history
from tests.web import newsroom

SITES, REPEATS = 20, 7
# Page n is first seen at step n, edited at step n + 500, and visited every 500 steps.
STEP = "(n + 500 * k)"
AT = f"($start + {STEP} * $step_s)"
ID = "(1000 + n)"
URL = f"'https://site' || n % {SITES} || '.example/story/' || n"
SITE = f"'site' || n % {SITES} || '.example'"
TEXT = """array_to_string(list_transform(
    range(10), lambda i: getvariable('paragraphs')[1 + (hash(n, i) % 20000)::INTEGER]), chr(10))"""
COPIES = {  # by table: how many for each page, from which visit on, and the columns that differ
    "identities": (0, 1, f"{URL} AS url, {SITE} AS site"),
    "pages": (0, 10, f"{URL} AS url, {SITE} AS site, $start + n * $step_s AS first_seen_at"),
    "visits": (0, 10, f"{AT} AS visited_at, least(k + 1, 2) AS version"),
    "versions": (
        0,
        2,
        f"""k + 1 AS version, {AT} AS first_seen_at, 'Story number ' || n AS title,
        {TEXT} || ' Officials counted ' || ['forty', 'fourteen'][k + 1] || ' votes.' AS text""",
    ),
    "changes": (
        1,
        2,
        f"""{AT} AS detected_at, {AT} - 3600 AS not_before, hash(n) % 1000 / 1000 AS significance,
        [['figure', 'name', 'negation', 'wording', 'cosmetic'][1 + n % 5]] AS tags,
        list_transform(range(3), lambda i: struct_update(places[1], sentence := places[1].sentence
            || left(getvariable('paragraphs')[1 + (n + i) % 20000], 150))) AS places""",
    ),
}


def build(folder: Path, pages: int) -> None:
    newsroom.build(folder)
    rng = random.Random(1)
    words = ["".join(rng.choices("aeioubcdfglmnprst", k=rng.randint(2, 9))) for _ in range(50_000)]
    words[:3] = "the", "of", "council"
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    paragraphs = [
        " ".join(rng.choices(words, cum_weights=weights, k=50)) + "." for _ in range(20000)
    ]
    with history.writing(folder / "data/history.duckdb") as connection:
        connection.execute("SET VARIABLE paragraphs = string_split(?, '|')", ["|".join(paragraphs)])
        model = history.scalar(connection, "SELECT page_id FROM pages WHERE url LIKE '%/figure'")
        for number, (table, (first, last, columns)) in enumerate(COPIES.items()):
            columns = columns.replace("$start", str(time.time() - 200 * 86400))
            columns = columns.replace("$step_s", str(190 * 86400 / (pages + 5000)))
            connection.execute(f"""
                INSERT INTO log.{table}
                SELECT t.* REPLACE (
                    100000 + {STEP} * 100 + k * 10 + {number} AS seq, {ID} AS page_id, {columns}
                )
                FROM (
                    FROM range({pages}) AS a(n), range({first}, {last}) AS b(k) ORDER BY {STEP}, k
                ), (FROM log.{table} WHERE page_id = {model} ORDER BY seq DESC LIMIT 1) AS t
                ORDER BY seq
            """)
        connection.execute("INSERT INTO log.batches SELECT max(seq) FROM log.pages")
        connection.execute(f"""
            INSERT INTO log.measures SELECT t.* REPLACE ({SITE} AS site)
            FROM range({SITES}) AS a(n), (FROM log.measures ORDER BY seq DESC LIMIT 1) AS t
        """)
    for file in (folder / "data").glob("state.sqlite*"):
        file.unlink()
    sites = "".join(f'[[site]]\nurl = "https://site{n}.example/"\n' for n in range(SITES))
    (folder / "schedule.toml").write_text(f'data = "data"\n{sites}')


def timed(work) -> float:
    seconds = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def measure_search(data: Path) -> None:
    began = time.perf_counter()
    recrawl.search(data, "council")
    size = (data / "search.sqlite").stat().st_size
    print(
        f"{time.perf_counter() - began:7.3f} s  the first search; its index has {size / 1e6:.0f} MB"
    )
    for query, filters in (
        ("the", {}),
        ("story 4711", {}),
        ('"of the council"', {}),
        ("offic*", {"sites": ["site3.example"]}),
        ("council", {"until": "180d ago"}),
        ("forty", {"removed": True}),
        ("the", {"added": True}),
    ):
        seconds = timed(lambda: recrawl.search(data, query, **filters))  # noqa: B023
        print(f"{seconds:7.3f} s  search {query} {filters or ''}")


def measure_pages(schedule: Path, pages: int) -> None:
    command = [sys.executable, "-m", "recrawl", "serve", schedule, "--no-crawl", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            root, token = re.search(r"(http\S+)\?token=(\w+)", server.stdout.readline()).groups()
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(
                base_url=root, headers=headers, trust_env=False, timeout=300
            ) as client:
                _measure_pages(client, f"/pages/{1000 + pages // 2}")
        finally:
            server.terminate()


def _measure_pages(client: httpx.Client, page: str) -> None:
    client.get("/").raise_for_status()
    seq = client.get(f"/api{page}").json()["events"][-1]["seq"]
    paths = [
        *("/", "/?show=all&order=time", "/?site=site3.example&tag=figure&since=30d+ago"),
        *("/?kind=new", f"/changes/{seq}", page, f"{page}/versions/2", f"{page}/versions/2/html"),
        *(
            f"{page}/diff/1/2",
            f"{page}/evidence/1/2",
            "/search?q=council",
            "/search?q=the&tag=name",
        ),
        *("/sites", "/site?site=site3.example", "/rules", f"/changes/{seq}/ignore?place=1"),
        *("/feed.atom", "/api/events?after=5000000", f"/api/count?after={seq}"),
    ]
    for path in filter(lambda path: re.search(os.environ.get("ONLY", ""), path), paths):
        print(f"{timed(lambda: client.get(path).raise_for_status()):7.3f} s  {path}")  # noqa: B023

    def mark() -> None:
        client.post("/api/marks", json={"seqs": [seq], "starred": True}).raise_for_status()

    print(f"{timed(mark):7.3f} s  starring a change")
    print(f"{timed(lambda: client.get('/')):7.3f} s  / while those marks wait for the history")


def main(folder: Path, pages: int) -> None:
    if not (folder / "data").exists():
        folder.mkdir(parents=True, exist_ok=True)
        build(folder, pages)
    measure_search(folder / "data")
    measure_pages(folder / "schedule.toml", pages)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path([*sys.argv[1:], scratch][0]), int([*sys.argv[2:], 100_000][0]))
