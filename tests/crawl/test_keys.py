"""The keys that a folder keeps of its settings must stay what format 1 stored."""

from recrawl import load_schedule
from recrawl.crawl.keys import digest, reading_key, timing_key

SCHEDULE = r"""
backfill = "all"
ignore = 'vu \d+ fois, "é"'
[[watch]]
select = ".badge"
[[site]]
url = ["https://www.a.example/news/", "http://b.example/"]
scope = "prefix"
exclude = ["/sport/"]
fields = { price = ".price" }
min_interval = "90s"
[[site.rule]]
match = "/live/"
weight = 2.5
retire_after = "never"
[[site]]
url = "https://c.example/"
"""


def test_the_keys_are_those_of_the_first_release(tmp_path):
    (file := tmp_path / "s.toml").write_text(SCHEDULE)
    schedule = load_schedule(file)
    keys = [[reading_key(s, schedule), digest(timing_key(s, schedule))] for s in schedule.sites]
    assert keys == [["41aab6e2", "27263d6e"], ["a2d87878", "d27ea6ed"]]
