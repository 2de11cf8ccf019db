"""Editing a schedule file: what stays, what is refused, and that the loader agrees."""

import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recrawl.config.editing import permitted
from recrawl.config.editing.file import Outdated, ScheduleFile
from recrawl.config.editing.source import TomlSource
from recrawl.config.load import load_schedule
from recrawl.config.mistakes import keys_of
from recrawl.config.patterns import exactly, first_match
from recrawl.config.settings import Rule, RunOptions, Site
from recrawl.config.watch import Delivery, Watch
from recrawl.crawl.keys import reading_key, timing_key
from recrawl.errors import RecrawlError, UsageError

NEWS = """\
# Our papers.
every = "1h"   # as in the crontab
ignore = 'Ref \\d+'

# The morning paper
[[site]]
url = [
    "https://a.example/",      # front
    "https://a.example/feed",  # and its feed
]
depth = 2  # deep enough
headers = { X-Api-Key = "${PAPER_KEY}" }
# weight = 2

[[site.rule]]
match = "/live/"
ignore = '''
[site]'''

# The evening paper, à Genève
[[site]]
url = "https://b.example/"

# Names
[[watch]]
words = "mayor"
sites = ["a.example", "b.example"]

[[deliver]]
file = "digests/{date}.html"
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "news.toml").write_text(NEWS, encoding="utf-8")
    return ScheduleFile(path)


def edit(file, method, *args):
    with file.editing(file.read().stamp) as draft:
        getattr(draft, method)(*args)
    return load_schedule(file.path)


def text(file):
    return file.path.read_text(encoding="utf-8")


def refusal(file, method, *args):
    before = file.path.read_bytes()
    with pytest.raises(UsageError) as error:
        edit(file, method, *args)
    assert file.path.read_bytes() == before
    return str(error.value)


def test_a_change_touches_its_own_lines_only(file):
    seeds = ["https://a.example/feed", "a.example/sport"]
    edit(file, "change_site", "a.example", {"depth": 1, "url": seeds, "paused": True})
    assert text(file) == (
        NEWS.replace("depth = 2", "depth = 1")
        .replace('    "https://a.example/",      # front\n', "")
        .replace("its feed\n", 'its feed\n    "https://a.example/sport",\n')
        .replace("# weight", "paused = true\n# weight")
    )


def test_a_key_that_goes_leaves_its_comment(file):
    edit(file, "change_site", "a.example", {"depth": None})
    assert text(file) == NEWS.replace("depth = 2  # deep", "# deep")


def test_a_removed_site_takes_its_own_comments_and_not_the_next_one_s(file):
    edit(file, "remove_site", "a.example")
    start, end = NEWS.index("# The morning"), NEWS.index("# The evening")
    assert text(file) == NEWS[:start] + NEWS[end:].replace('"a.example", ', "")
    assert "pause this one" in refusal(file, "remove_site", "b.example")


def test_a_new_site_stands_with_the_others_under_a_free_name(file):
    schedule = edit(file, "add_site", {"url": "b.example/sport", "scope": "prefix"})
    added = '[[site]]\nurl = "https://b.example/sport"\nname = "b.example (2)"\nscope = "prefix"\n'
    assert text(file) == NEWS.replace("# Names", f"{added}\n# Names")
    assert not schedule.sites[2].public_only
    assert "watched already, as b.example" in refusal(file, "add_site", {"url": "b.example"})


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "mark"),
    [("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")],
)
def test_encoding_line_ends_mode_and_a_link_are_kept(tmp_path, encoding, mark, newline):
    def saved(text):
        return (mark + text.replace("\n", newline)).encode(encoding)

    (real := tmp_path / "real.toml").write_bytes(saved(NEWS.rstrip()))
    real.chmod(0o640)
    (link := tmp_path / "news.toml").symlink_to(real)
    edit(ScheduleFile(link), "save_delivery", 1, {"at": "07:00"})
    assert real.read_bytes() == saved(f'{NEWS}at = "07:00"\n')
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["news.toml", "real.toml"]


def test_a_file_that_has_changed_is_not_overwritten(file):
    stamp = file.read().stamp
    file.path.write_text(f"{NEWS}# by hand\n", encoding="utf-8")
    with pytest.raises(Outdated), file.editing(stamp):
        pass
    with pytest.raises(Outdated), file.editing(None) as draft:  # even in the middle of an edit
        draft.change_top({"budget": 50})
        file.path.write_text(NEWS, encoding="utf-8")
    assert text(file) == NEWS


def test_the_first_site_makes_the_file(tmp_path):
    file = ScheduleFile(tmp_path / "news.toml")
    assert file.read().is_blank
    schedule = edit(file, "add_site", {"url": "example.org"})
    assert (schedule.data.name, schedule.every_s) == ("news-data", 3600)
    assert schedule.sites[0].seeds == ("https://example.org/",)
    with pytest.raises(RecrawlError, match=r"cannot write news\.toml"):
        edit(ScheduleFile(tmp_path / "absent" / "news.toml"), "add_site", {"url": "example.org"})


def test_a_broken_file_is_not_edited_and_its_secrets_are_not_quoted(file):
    file.path.write_text(f"{NEWS}to = slack://T0/B0/hunter2\n", encoding="utf-8")
    assert "line 31" in file.read().fault
    assert "hunter2" not in file.read().fault + refusal(file, "change_top", {"budget": 5})


def test_tables_written_inline_are_refused_with_the_cause(file):
    file.path.write_text('site = [{ url = "a.example" }]')
    assert "double brackets" in refusal(file, "change_site", "a.example", {"depth": 1})
    assert "double brackets" in refusal(file, "add_site", {"url": "b.example"})


def test_the_loader_has_the_last_word(file):
    assert "site 2, depth" in refusal(file, "change_site", "b.example", {"depth": -1})
    assert "longer than" in refusal(file, "change_site", "b.example", {"min_interval": "99d"})


@pytest.mark.parametrize(
    ("method", "target", "keys"),
    [
        ("change_top", (), "policy data ca_file cluster intranet browser web_url site deliver"),
        ("change_site", ("a.example",), "intranet public_only headers basic_auth rule"),
        ("save_delivery", (1,), "file public_only"),
    ],
)
def test_other_keys_can_be_neither_set_nor_taken_out(file, method, target, keys):
    for key in keys.split():
        for value in ("x", None):
            assert "only in the schedule file" in refusal(file, method, *target, {key: value})


def test_every_permitted_key_is_one_of_the_schedule():
    models = {"": RunOptions, "site": Site, "rule": Rule, "watch": Watch, "deliver": Delivery}
    for table, keys in permitted.KEYS.items():
        assert keys <= keys_of(models[table])


@pytest.mark.parametrize(
    "address",
    [
        "${HOME}",
        "json://hook.example/${HOME}",
        "syslog://",
        "dbus://",
        "slack://a/b/c?template=cards.json",
        "slack://a/b/c?to=x;template=cards.json",
        "slack://a/b/c?%74emplate=cards.json",
        "ntfy://topic?attach=notes.txt",
        "mailto://example.org?pgppub=key.asc",
        "json://hook.example/,syslog://",
        "https://hook.example/",
    ],
)
def test_destinations_that_reach_this_machine_are_refused(file, address):
    assert refusal(file, "save_delivery", None, {"to": address}).startswith("to: ")


def test_a_rule_that_holds_other_keys_is_not_removed(file):
    file.path.write_text(NEWS.replace('"/live/"', '"/live/"\nfields.score = ".score"'), "utf-8")
    assert "fields: this can be set only" in refusal(file, "remove_rule", "a.example", 1)


def test_a_file_delivery_cannot_be_turned_into_another(file):
    assert "only in the schedule" in refusal(file, "save_delivery", 1, {"to": "ntfy://topic"})


@pytest.mark.parametrize("seed", ["c.example", "http://a.example/", "https://a.example:8443/"])
def test_credentials_do_not_follow_a_site_elsewhere(file, seed):
    values = {"url": ["https://a.example/", seed]}
    assert "a site of its own" in refusal(file, "change_site", "a.example", values)


def test_when_shared_whatever_gains_an_address_is_public_only(file):
    file.is_shared = True
    edit(file, "change_site", "a.example", {"url": "https://a.example/", "depth": 1})
    edit(file, "change_site", "b.example", {"url": "c.example"})
    edit(file, "add_site", {"url": "d.example"})
    edit(file, "add_written", '[[site]]\nurl = "e.example"\n')
    schedule = edit(file, "save_delivery", None, {"to": "jsons://hook.example/"})
    assert [site.public_only for site in schedule.sites] == [False, True, True, True]
    assert [each.public_only for each in schedule.deliveries] == [False, True]
    assert "only in the" in refusal(file, "change_site", "a.example", {"render": "auto"})
    assert schedule.sites[1].name == "b.example"  # under which its history is known
    assert "intranet" in refusal(
        file, "add_written", '[[site]]\nurl = "f.example"\nintranet = true'
    )


def test_whatever_names_a_site_or_a_rule_follows_it(file):
    edit(file, "save_watch", None, {"words": "ferry", "sites": "b.example"})
    edit(file, "save_delivery", 1, {"sites": "b.example", "watch": "mayor"})
    edit(file, "change_site", "b.example", {"name": "Evening"})
    schedule = edit(file, "save_watch", 1, {"words": ["mayor", "deputy"]})
    assert [watch.sites for watch in schedule.watches] == [("a.example", "Evening"), ("Evening",)]
    assert schedule.deliveries[0].sites + schedule.deliveries[0].watch == (
        "Evening",
        "mayor, deputy",
    )
    assert "delivery 1 is for Evening alone" in refusal(file, "remove_site", "Evening")
    assert "delivery 1" in refusal(file, "remove_watch", 1)
    edit(file, "remove_delivery", 1)
    assert [watch.sites for watch in edit(file, "remove_site", "Evening").watches] == [
        ("a.example",)
    ]


@pytest.mark.parametrize("path", ["x", "x$", "a*b", "x*", "?q=${a}", "caf%C3%A9", "a.b?c=(d)"])
def test_muting_one_page_and_back(file, path):
    url, before = f"https://a.example/{path}", load_schedule(file.path)
    schedule = edit(file, "mute", "a.example", url, True)
    assert schedule.sites[0].options_for(url).mute
    for other in (f"{url}2", url[:-1], url.replace("*", "zz") + "z"):
        assert not first_match([exactly(url)], other)
    for key in (reading_key, timing_key):  # so no page is read or timed again
        assert key(schedule.sites[0], schedule) == key(before.sites[0], before)
    edit(file, "mute", "a.example", url, False)
    assert text(file) == NEWS


def test_one_page_of_a_muted_site_can_be_unmuted(file):
    edit(file, "change_site", "b.example", {"mute": True})
    site = edit(file, "mute", "b.example", "https://b.example/1", False).sites[1]
    assert [site.options_for(f"https://b.example/{n}").mute for n in (1, 12)] == [False, True]


def test_an_ignore_pattern_adds_to_every_list_that_holds_on_the_site(file):
    file.path.write_text(f"{NEWS}[[rule]]\nmatch = '/sport/'\nignore = 'Odds'\n", encoding="utf-8")
    edit(file, "ignore", "a.example", "ignore", r"\d+ mph")
    a, b = edit(file, "ignore", "a.example", "ignore", "Wind", "https://a.example/1").sites
    assert {
        p: a.options_for(f"https://a.example/{p}").ignore for p in ("", "1", "live/", "sport/")
    } == {
        "": (r"Ref \d+", r"\d+ mph"),
        "1": (r"Ref \d+", r"\d+ mph", "Wind"),
        "live/": ("[site]", r"\d+ mph"),
        "sport/": ("Odds", r"\d+ mph"),
    }
    assert b.options_for("https://b.example/sport/").ignore == ("Odds",)


_TEXT = st.text(st.sampled_from("a \"'\\#[]=\n\t\x7f\ufeffé語"), max_size=6)
_VALUE = st.one_of(_TEXT, st.booleans(), st.integers(0, 9), st.lists(_TEXT, max_size=4), st.none())
_STEP = st.tuples(
    st.sampled_from(["set", "set", "add", "rule", "remove"]),
    st.integers(0, 3),
    st.sampled_from(["url", "depth", "other"]),
    _VALUE,
)


@settings(max_examples=120)
@given(st.lists(_STEP, max_size=6), st.booleans())
def test_edits_to_the_text_are_those_to_its_values(steps, is_dense):
    start = NEWS.replace("\n\n", "\n") if is_dense else NEWS
    source, expected = TomlSource(start), tomllib.loads(start)
    for action, number, key, value in steps:
        index = number % len(sites := expected["site"])
        values = {} if value is None else {key: value}
        if action == "set":
            source.set(("site", index), key, value)
            if isinstance(sites[index].pop(key, None), list) and isinstance(value, str):
                values = {key: [value]}  # a list keeps its brackets
            sites[index] |= values
        elif action == "add":
            source.add((), "site", values)
            sites.append(values)
        elif action == "rule":
            source.add(("site", index), "rule", values, first=True)
            sites[index].setdefault("rule", []).insert(0, values)
        elif len(sites) > 1:
            source.remove(("site", index))
            del sites[index]
        assert tomllib.loads(source.text) == expected
    assert "# Our papers.\n" in source.text
    assert "# Names\n[[watch]]" in source.text
