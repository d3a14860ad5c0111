import numpy as np
import pytest

import promptlab as lab
from promptlab.analysis import leads as analysis
from promptlab.analysis.comparison import evidence_of
from tests.logs import compare, log

OLD, NEW = ["+"] * 100, ["-"] * 12 + ["+"] * 88


def language(_, i):
    return "de" if i < 20 else "en"


def leads(diff):
    return analysis.leads(evidence_of(diff))


def test_a_slice_that_fell_is_found_and_adjusted_for_the_whole_search():
    diff = compare(log(OLD, NEW, language=language, shard=lambda _, i: i % 5))
    found = leads(diff)
    [row] = found.worse.to_dict("records")
    assert (row["column"], row["slice"], row["delta"], row["elsewhere"]) == ("language", "de", -0.6, 0)
    assert found.searched == 7 and row["p_adjusted"] == pytest.approx(7 * 2 / 2**12)
    assert "language = de" in repr(lab.show.where(diff))


def test_numbers_are_cut_into_quarters():
    assert list(leads(compare(log(OLD, NEW, length=lambda _, i: i))).worse["slice"]) == ["0 to 24"]


@pytest.mark.parametrize(
    "column",
    [
        {"finish": lambda version, i: "cut" if version == "new" and i < 12 else "stop"},
        {"remark": lambda version, i: "bad" if version == "new" and i < 12 else None},
        {"new_verdict": lambda _, i: i >= 12},
        {"pin_model": language},
    ],
)
def test_outcomes_are_never_sliced(column):
    assert leads(compare(log(OLD, NEW, **column))).searched == 0


def test_a_fall_everywhere_points_nowhere():
    assert not lab.show.where(compare(log(OLD, ["-"] * 100, language=language)))


def test_noise_seldom_gives_a_lead():
    random, alarms = np.random.default_rng(3), 0
    for _ in range(12):
        old, new = random.choice(["+", "-"], (2, 300))
        frame = log(old, new)
        for column in "abcd":
            frame[column] = np.tile(random.integers(0, 10, 300), 2)
        alarms += len(leads(compare(frame)).worse)
    assert alarms <= 1  # Unadjusted, these 480 tests would give about six.


def test_broken_cases_are_grouped_by_what_they_share():
    frame = log(
        ["+"] * 6 + ["-"], ["-"] * 5 + ["+", "-"],
        error_type=lambda _, i: "late" if i in (0, 1, 2, 6) else f"own{i}",
        reason=lambda _, i: f"Off by {i} days." if i in (3, 4) else "abcdefg"[i],
        check_date=lambda version, i: version == "old" or i > 3, check_tone=True,
    )  # fmt: skip
    shared = [(kind, value, list(at)) for kind, value, at in leads(compare(frame)).shared.to_numpy()]
    assert shared == [
        ("check", "date", [0, 1, 2, 3]),
        ("error type", "late", [0, 1, 2]),
        ("reason", "Off by 3 days.", [3, 4]),
    ]
    assert "Off by" not in lab.show.where(compare(frame, text=False)).html()


def test_without_the_baselines_rows_nothing_is_sliced():
    frame = log(OLD, NEW, language=language)
    assert not lab.show.where(compare(frame.query("version == 'new'")))
    lab.accept(frame.query("version == 'old'"))
    diff = compare(frame.query("version == 'new'"))
    assert diff.counts["broke"] == 12 and leads(diff).searched == 0


def test_a_column_that_was_given_a_role_is_no_lead():
    frame = log(OLD, NEW, Topic=language, Speed=lambda version, i: i % 7 + 3 * (version == "new"))
    found = leads(compare(frame))
    assert list(found.worse["column"]) == ["Topic"] and list(found.moved["column"]) == ["Speed"]
    assert not lab.show.where(compare(frame, columns={"family": "Topic", "score_pace": "Speed"}))
