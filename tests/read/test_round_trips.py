"""A log gives one verdict, however it has been loaded, joined or written out again."""

import pandas as pd
import pytest

import promptlab as lab
from tests.logs import table

SIDES = {"baseline": "old", "candidate": "new"}


def outcome(logs, **options):
    diff = lab.compare(logs, **SIDES, **options)
    return {finding.rule: finding.level for finding in lab.gate(diff).findings}, set(diff.results["metric"])


def presumed(name, right):
    return table(name, 40, id=str, fetch_ok=True, length_ok=True, gold=str, output=lambda i: i if i < right else "none")


def beside_a_verdict(name, level):
    return table(name, 40, id=str, pass_rate=1, applying_score=lambda i: level + i % 7)


def beside_outputs(name, level):
    return table(name, 40, id=str, output="An answer.", abstained=lambda i: i < level)


@pytest.mark.parametrize(
    ("written", "rule"),
    [(presumed, "verdict_in_doubt"), (beside_a_verdict, "direction_unknown"), (beside_outputs, "direction_unknown")],
)
def test_frames_that_are_joined_or_saved_by_pandas_hold_the_release_as_their_files_do(cli, written, rule):
    files = [written("old.csv", 38), written("new.csv", 10)]
    wanted = outcome(files)
    assert wanted[0][rule] == "inconclusive"

    joined = pd.concat(map(lab.load, files))
    assert not joined.attrs
    joined.to_csv("saved.csv", index=False)
    cli("convert", *files, "--out", "tidy.parquet")
    assert outcome(joined) == outcome("saved.csv") == outcome("tidy.parquet") == wanted


def test_a_score_that_the_policy_declared_is_still_one_once_joined():
    files = [
        table(f"{name}.csv", 40, id=str, passed=True, wait=lambda i, base=base: base + i % 7)
        for name, base in (("old", 10), ("new", 60))
    ]
    policy = lab.Policy(scores={"wait": {"better": "lower"}})
    joined = pd.concat(lab.load(file, policy=policy) for file in files)
    assert lab.gate(lab.compare(joined, **SIDES)).verdict == "block"


def test_a_log_that_needs_no_mark_gets_none_and_a_mark_drops_no_row():
    assert list(lab.load(table("plain.csv", id=str, passed=True, f1=0.5))) == [
        *("version", "case_id", "repeat", "passed", "f1")
    ]
    marked = lab.load(presumed("old.csv", 38))
    assert "passed_is_presumed" in marked
    assert len(marked.dropna()) == 40


@pytest.mark.parametrize("text", ["a\rb", "\r", "a\r\nb", "\r=1", "a\u2028b", "a\0b"])
def test_a_converted_csv_keeps_every_kind_of_line_end(cli, text):
    rows = {"case_id": ["x", "y", "z"], "passed": [True, None, False], "output": [text, "k", None], "score": 1 / 3}
    pd.DataFrame(rows).to_parquet("log.parquet")
    cli("convert", "log.parquet", "--out", "log.csv")
    pd.testing.assert_frame_equal(lab.load("log.csv"), lab.load("log.parquet"))


def test_a_mark_is_no_verdict_once_a_merge_has_renamed_it():
    old, new = (lab.load(presumed(name, right)) for name, right in (("old.csv", 38), ("new.csv", 10)))
    own = ["case_id", "expected", "output", "passed_is_presumed"]
    merged = old[own].merge(new[own], on=["case_id", "expected"], suffixes=("_old", "_new"))
    assert lab.gate(lab.compare(merged, **SIDES)).verdict == "block"


def test_a_score_that_is_named_has_a_direction_whatever_its_mark_says():
    joined = pd.concat(map(lab.load, [beside_a_verdict("old.csv", 38), beside_a_verdict("new.csv", 10)]))
    assert outcome(joined, columns={"score_applying_score": "applying_score"})[0] == {"score_worse": "block"}
