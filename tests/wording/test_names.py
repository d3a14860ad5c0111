import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from promptlab.wording.names import short_names

SHARED = "customer_support_returns_policy"


def test_a_name_that_fits_is_kept():
    assert short_names(["v7", "a long one", "v7"], 10) == {"v7": "v7", "a long one": "a long one"}


@pytest.mark.parametrize("pattern", ["{}_" + SHARED, SHARED + "_{}", SHARED + "_{}_" + SHARED])
def test_the_words_that_differ_are_kept_wherever_they_are(pattern):
    names = {pattern.format(word): word for word in ("germany", "france", "0314", "0613")}
    assert all(names[name] in line for name, line in short_names(names, 20).items())


def test_a_name_keeps_every_word_that_tells_it_from_another():
    names = {f"{SHARED}/{a}/{SHARED}/{b}": (a, b) for a in ("eu", "us") for b in ("v1", "v2")}
    assert all(word in line for name, line in short_names(names, 20).items() for word in names[name])


def test_a_word_of_its_own_outlasts_a_pattern_even_where_another_word_already_differs():
    names = [f"{SHARED}/{a}/{SHARED}/{b}/{SHARED}" for a, b in (("eu", "v1"), ("us", "v2"))]
    whole, first, second = short_names(["All cases", *names], 20).values()
    assert whole == "All cases" and "v1" in first and "v2" in second


def test_an_id_keeps_the_number_at_its_end():
    names = [f"{team}/{SHARED}::test_answer[{n}]" for team, n in (("returns", 0), ("billing", 0), ("shipping", 4))]
    assert [line[-3:] for line in short_names(names, 30).values()] == ["[0]", "[0]", "[4]"]


def test_names_that_would_look_alike_are_numbered():
    assert short_names(["a  b", "a b", "a b (2)"], 12) == {"a  b": "a b (3)", "a b": "a b", "a b (2)": "a b (2)"}


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.lists(st.sampled_from(["a", "b", " ", "_", "…", "\n", "語", "x" * 20, " (2)"])).map("".join)),
    st.integers(8, 40),
)
def test_short_names_are_distinct_single_lines_within_the_limit(names, limit):
    short = short_names(names, limit)
    assert list(short) == list(dict.fromkeys(names)) and len(set(short.values())) == len(short)
    assert all(len(line) <= limit and "\n" not in line for line in short.values())
