import pickle
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recrawl.detect import reasons
from recrawl.detect.memory import remembered_document
from recrawl.detect.profile import HostProfile, sightings_of
from recrawl.model.document import Verdict
from tests.detect.pages import Watch, article, between, first, page, paragraphs, sentence, teaser

EDIT, NOISE = Verdict.EDIT, Verdict.NOISE


def profile_of(bodies):
    profile = HostProfile()
    for body in bodies:
        profile = profile.learn(first(body, host=profile).sightings)
    return profile


@pytest.mark.parametrize(
    "restless",
    [lambda n: f"<div class=q>{sentence(n)}.</div>", lambda n: f"<p>Imetolewa 10:0{n}</p>"],
)
def test_a_block_that_changes_at_every_visit_is_written_off(restless):
    watch = Watch(article(end=restless(0)))
    assert watch.verdicts(article(end=restless(n)) for n in range(1, 6)) == [EDIT] * 3 + [NOISE] * 2
    assert watch.visit(article(end=restless(6))).reason == reasons.RESTLESS
    assert (
        watch.visit(article("<p>It sailed.</p>", end=restless(7))).edit.added_text == "It sailed."
    )


def test_a_figure_in_the_story_counts_however_often_it_changes():
    visits = [article(f"<p>So far {n} people have been rescued.</p>") for n in range(7)]
    assert Watch(visits[0]).verdicts(visits[1:]) == [EDIT] * 6


def test_a_live_blog_is_never_learned_away():
    def blog(latest):
        entry = "<article><time>{} min ago</time><h2><a href='#{}'>{}</a></h2>{}</article>"
        posts = (
            entry.format(latest - n, n, sentence(n, 6), paragraphs([n]))
            for n in range(latest, latest - 5, -1)
        )
        return page(f"<h1>Storm: live</h1>{''.join(posts)}")

    assert Watch(blog(10)).verdicts(map(blog, range(11, 18))) == [EDIT] * 7


def test_a_box_in_many_articles_may_be_swapped_unreported():
    def promoted(n, key=0):
        return article(f"<div>{sentence(n)}. <a href=/app>Get it</a></div>", key=key)

    host = profile_of(promoted(0, key) for key in range(5))
    assert between(promoted(0), promoted(1)).changed
    assert between(promoted(0), promoted(1), host=host).reason == reasons.TEMPLATE


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<p>In all forty jobs will go.</p>", "<p>In all fourteen jobs will go.</p>"),
        (
            "<div>In all 40 <a href=/j>jobs</a> go.</div>",
            "<div>In all 14 <a href=/j>jobs</a> go.</div>",
        ),
        ("", "<div>Marekebisho: toleo la awali lilikosea jina la waziri.</div>"),
    ],
)
def test_one_correction_in_many_articles_is_an_edit_in_each(old, new):
    host = profile_of(article(end=end, key=key) for key in range(5) for end in (old, new))
    assert between(article(end=old), article(end=new), host=host).verdict is EDIT


def test_a_site_name_is_learned_and_learning_it_raises_no_alert():
    def bare(n, rail=""):
        return f"<title>Notice {n} - Harbour Board</title><div>{paragraphs([n])}</div>{rail}"

    watch = Watch(bare(0))
    watch.host = profile_of(map(bare, range(5)))
    assert first(bare(9), host=watch.host).document.title == "Notice 9"
    assert not watch.visit(bare(0, f"<h4>More</h4>{teaser(1)}")).changed
    assert not watch.visit(
        bare(0, "<p>It sailed, in the end, on Monday.</p>")
    ).edit.headline_changed


def test_a_profile_stays_small_and_keeps_what_is_common():
    profile = HostProfile()
    for n in range(400):
        common = ["promotion"] * (n < 10)
        profile = profile.learn(sightings_of([*common, *(f"{n} {k}" for k in range(30))]))
    assert len(profile.to_bytes()) < 30_000
    assert HostProfile.from_bytes(profile.to_bytes()).is_common("promotion")


@given(st.binary(max_size=40))
def test_damaged_bytes_are_an_empty_memory_or_profile(data):
    assert remembered_document(b"\x01" + data) is None
    assert not HostProfile.from_bytes(data).is_common("promotion")


def test_memory_holds_the_stored_version_through_noise():
    stored = first(article()).document
    watch = Watch(article())
    watch.visit(article(rail=teaser(1)).replace("</p><p>", " ", 1))
    assert remembered_document(watch.baseline.memory) == stored


@pytest.mark.parametrize("memory", [None, b"", b"\x01damaged"])
def test_lost_memory_is_rebuilt_from_the_stored_body(memory):
    watch = Watch(article())
    watch.baseline = replace(watch.baseline, memory=memory)
    assert watch.verdicts([article(rail=teaser(1)), article("<p>It sailed.</p>")]) == [NOISE, EDIT]


def test_a_new_extractor_raises_no_alert(monkeypatch):
    watch = Watch(article())
    for module in ("detect.reader", "extraction.content"):
        monkeypatch.setattr(f"recrawl.{module}.extractor_name", lambda *_: "next")
    assert watch.visit(article()).verdict is Verdict.SAME_TEXT
    assert remembered_document(watch.baseline.memory).extractor == "next"


def test_findings_and_profiles_cross_a_process_boundary():
    finding = first(article())
    values = (finding, HostProfile().learn(finding.sightings))
    assert pickle.loads(pickle.dumps(values)) == values


def test_the_coordinator_need_not_load_trafilatura():
    modules = ", ".join(f"recrawl.detect.{x}" for x in ("memory", "profile", "duplicates"))
    code = f"import sys, {modules}; sys.exit('trafilatura' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
