from hypothesis import given
from hypothesis import strategies as st

from recrawl.detect.flapping import Step, follow


def play(course):
    stored, trail, variants, steps = course[0], (), (), []
    for seen in course[1:]:
        result = follow(trail, variants, stored, seen)
        trail, variants = result.trail, result.variants
        stored = seen if result.step is Step.EDIT else stored
        steps.append(result.step)
    return stored, steps


@given(st.text("ABC", min_size=1, max_size=40), st.sampled_from("ABCD"))
def test_the_text_that_a_page_settles_on_is_always_stored(course, last):
    assert play(course + last * 9)[0] == last


@given(st.lists(st.integers(1, 3), min_size=6, max_size=30))
def test_quick_alternation_gives_three_edits_and_one_event(stays):
    steps = play("".join("AB"[n % 2] * stay for n, stay in enumerate(stays)))[1]
    assert (steps.count(Step.EDIT), steps.count(Step.BEGINS)) == (3, 1)


def test_a_page_that_goes_back_and_forth_slowly_is_edited_each_time():
    assert play(("A" * 6 + "B" * 6) * 4)[1].count(Step.EDIT) == 7


def test_texts_that_never_return_are_all_edits():
    assert set(play("ABCDEFGHIJKLMNOP")[1]) == {Step.EDIT}
