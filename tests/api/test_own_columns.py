"""A log's other columns, whatever their names and types, change no figure."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import promptlab as lab
from tests.logs import compare, log, sides, write


def test_a_column_called_text_is_not_the_output():
    frame = log("+" * 10, "+" * 10, output=lambda version, i: version if i < 4 else "same", text="A ticket")
    assert compare(frame).outputs.agreement == pytest.approx(0.6)


def test_an_empty_column_called_value_does_not_hide_the_strata():
    frame = log("+" * 20, "+" * 20, topic=lambda _, i: "ab"[i % 2], value=None)
    assert set(lab.split(frame, "topic")["stratum"]) == {"a", "b"}


@pytest.mark.parametrize("name", ["cases", "attempts", "rate", "lower"])
def test_rates_by_a_column_named_like_a_figure(cli, name):
    log("++--", "++--", **{name: lambda _, i: "first" if i < 2 else "last"}).to_csv("log.csv", index=False)
    table = lab.rates("log.csv", name)
    assert table[[f"by_{name}", "attempts", "rate"]].to_numpy().tolist() == [["first", 2, 1], ["last", 2, 0]] * 2
    assert "first" in cli("rates", "log.csv", "--by", name).out


@pytest.mark.parametrize("values", [([1], [2, 3]), ({"a": 1}, {"a": 2}), pd.to_timedelta([1, 2], "s")])
def test_rates_by_lists_objects_and_durations(values):
    frame = log("++--", "++--", tags=lambda _, i: values[i // 2])
    pq.write_table(pa.Table.from_pandas(frame), "log.parquet")
    for source in frame, "log.parquet":
        assert lab.rates(source, "tags")["rate"].tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize(
    "columns",
    [
        {"passed": "answer_correct", "score_toxicity": ""},
        {"passed": "answer_correct", "score_calm": "toxicity"},
        {"check_right": "answer_correct", "check_format_ok": "", "score_toxicity": ""},
    ],
)
def test_a_loaded_frame_is_graded_as_its_file_is(columns, again):
    frame = log("+" * 30, "+" * 30, format_ok=sides(True, False), toxicity=sides(0.1, 0.9))
    frame.rename(columns={"passed": "answer_correct"}).to_csv("log.csv", index=False)
    direct = lab.compare("log.csv", baseline="old", candidate="new", columns=columns)
    loaded = compare(lab.load("log.csv", columns=columns), columns=columns if again else None)
    pd.testing.assert_frame_equal(loaded.results, direct.results)
    assert lab.gate(loaded).findings == lab.gate(direct).findings
    assert [finding.rule for finding in lab.gate(loaded).findings] == ["unjudged_column"] * ("passed" in columns)


def test_a_policy_that_hashes_the_question_also_reads_the_converted_table(cli):
    frame = log("++--", "+-+-", question=lambda _, i: f"Question {i}")
    frame.drop(columns="case_id").to_csv("log.csv", index=False)
    write("promptlab.toml", 'columns.case_id = "hash(question)"')
    cli("convert", "log.csv", "--out", "tidy.csv")
    original = lab.load("log.csv")
    pd.testing.assert_frame_equal(lab.load("tidy.csv")[original.columns], original)


@pytest.mark.parametrize(
    "columns",
    [
        {"old_f1": 0.5, "new_f1": 0.6, "old_oddness": 0.1, "new_oddness": 0.9},
        {
            "version": ["old", "new"] * 30,
            "case_id": [i // 2 for i in range(60)],
            "em_score": 1,
            "odd_score": [0.1, 0.9] * 30,
        },
    ],
)
def test_loading_neither_gives_a_score_a_direction_nor_drops_it(cli, columns):
    pd.DataFrame({"case_id": range(60)} | columns).to_csv("log.csv", index=False)
    for source in "log.csv", lab.load("log.csv"):
        verdict = lab.gate(lab.compare(source, baseline="old", candidate="new"))
        assert (verdict.verdict, verdict.findings[0].rule) == ("inconclusive", "direction_unknown")
    declared = lab.Policy(
        scores={name: {"better": "lower"} for name in verdict.comparison.scores["score"] if "odd" in name}
    )
    assert lab.gate(lab.compare(source, baseline="old", candidate="new", policy=declared)).verdict == "block"
    assert cli("convert", "log.csv", "--out", "tidy.csv").code == 0
    converted = lab.gate(lab.compare("tidy.csv", baseline="old", candidate="new"))
    assert (converted.verdict, converted.findings[0].rule) == ("inconclusive", "direction_unknown")
