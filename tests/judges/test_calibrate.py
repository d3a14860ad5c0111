import json
import pickle
from pathlib import Path

import pandas as pd
import pytest

import promptlab as lab
from promptlab.cli import run
from promptlab.holdout.ledger import read_ledger
from promptlab.view.sections.calibration import as_json, as_text

LABELS, RUN = (str(lab.example(f"judge-{name}.csv")) for name in ("labels", "run"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(caught=40, missed=10, alarms=9, accepted=91, prefix="c", **more):
    rows = [(0, 0)] * caught + [(0, 1)] * missed + [(1, 0)] * alarms + [(1, 1)] * accepted
    ids = [f"{prefix}{n}" for n in range(len(rows))]
    return pd.DataFrame(rows, columns=["human", "judge"]).assign(case_id=ids, output=ids, **more)


def test_the_commands_json(capsys):
    pd.concat([table(), pd.DataFrame({"human": [1], "case_id": ["x"]})]).to_csv("labels.csv", index=False)
    assert run(["calibrate", "labels.csv", "--judge", "judge", "--human", "human", "--format", "json"]) == 0
    found = json.loads(capsys.readouterr().out)
    wanted = {"failures": 50, "failures_caught": 40, "passes": 100, "passes_accepted": 91, "missing": 1}
    wanted |= {"tpr": 0.8, "tnr": 0.91, "kappa": 2 * (40 * 91 - 90) / (50 * 101 + 49 * 100)}
    assert {key: found[key] for key in wanted} == pytest.approx(wanted)


def test_flagged_turns_round_ones_and_not_the_word_pass():
    labels = table()
    labels = labels.assign(judge=1 - labels["judge"], human=labels["human"].map({0: "Fail", 1: "pass"}))
    result = lab.calibrate(labels, flagged=True)
    assert (result.tpr, result.tnr) == (0.8, 0.91)


@pytest.mark.parametrize(
    ("labels", "options", "words"),
    [
        (table(0, 0), {}, "all passes (100)"),
        (table(25, 25, 50, 50), {}, "coin flip"),
        (table(10, 40, 91, 9), {}, "worse than chance"),
        (table().assign(judge=None), {}, "no verdict on any"),
        (table(), {"sample": "picked"}, "picked by the judge"),
        (pd.concat([table(version="a"), table(15, 35, version="b")]), {}, "differently for each version"),
    ],
)
def test_an_unusable_judge_says_why(labels, options, words):
    result = lab.calibrate(labels, **options)
    assert words in json.loads(as_json(result))["problem"]
    assert "UNUSABLE" in as_text(result)


@pytest.mark.parametrize(
    ("labels", "options", "words"),
    [
        (table(), {"log": RUN}, "None of the 150 labels .* matches the log"),
        (table().assign(human="maybe"), {}, "human is 'maybe'. Write pass or fail"),
        (table().assign(human=None), {}, "No row has a label"),
        (table(), {"judge": "human"}, "named twice"),
        (table(), {"columns": {"group": "nope"}}, "no column 'nope'"),
        (table().assign(judge=range(150)), {}, "gives scores"),
        (table(), {"held_out": True}, "No label is held out"),
        (pd.DataFrame({"case_id": ["S-001"], "human": [1]}), {"log": RUN}, "several attempts"),
        (pd.DataFrame({"case_id": ["S-001"] * 2, "human": [1, 0]}), {"log": RUN, "version": "v1"}, "labelled twice"),
    ],
)
def test_bad_input(labels, options, words):
    with pytest.raises(lab.InputError, match=words):
        lab.calibrate(labels, **options)


def test_a_tie_is_kept_and_people_are_the_ceiling():
    labels = table()
    result = lab.calibrate(labels.assign(other=labels["human"].mask(labels.index < 15, 1)), human=["human", "other"])
    assert result.overall["failures"] == 50
    assert result.people["agreement"].tolist() == [0.9]


def test_judges_are_compared_on_paired_labels():
    labels = table()
    other = lab.calibrate(labels.assign(best=labels["human"]), ["judge", "best"]).judges.iloc[1]
    assert (other["tpr_delta"], other["tnr_delta"], other["tpr_p"]) == pytest.approx((0.2, 0.09, 2 * 2 / 2**10))


def test_a_threshold_is_chosen_on_dev_and_reported_on_held_out():
    dev, held = table(split="dev"), table(prefix="h", split="held_out")
    labels = pd.concat([dev.assign(judge=2 + 2 * dev["human"]), held.assign(judge=2 + held["human"])])
    result = lab.calibrate(labels)
    assert result.thresholds == {"judge": 4}
    assert (result.tpr, result.tnr, result.dev["tnr"]) == (1, 0, 1)
    assert sum(row["used"] for row in lab.plot.roc(result).data["values"]) == 2
    assert not Path("ledger.jsonl").exists()


def test_held_out_labels_are_sealed_then_scored_once():
    held = table(30, 20, prefix="secret")
    held[["case_id"]].assign(split="held_out").to_csv("split.csv", index=False)
    labels = pd.concat([table(), held])
    sealed = lab.calibrate(labels, split="split.csv")
    assert (sealed.tpr, sealed.sealed, sealed.basis) == (0.8, 150, "dev")
    assert "secret" not in as_json(sealed) + as_text(sealed)
    assert "held_out=True" in as_text(sealed)
    for order in labels, labels[::-1]:
        scored = lab.calibrate(order, split="split.csv", held_out=True)
        assert (scored.tpr, scored.dev["tpr"]) == (0.6, 0.8)
    assert [entry.kind for entry in read_ledger(Path("ledger.jsonl"))] == ["judge_scoring"]
    tuned = labels.assign(judge=labels["human"])
    with pytest.raises(lab.InputError, match="already scored"):
        lab.calibrate(tuned, split="split.csv", held_out=True)
    assert lab.calibrate(tuned, split="split.csv", held_out=True, override="a typo").basis == "dev"


@pytest.fixture
def versions():
    """Labels of two versions on dev and held-out cases, whose verdicts are also in run.csv with a third's."""
    cases = pd.concat([table(), table(prefix="h")])
    pd.concat([cases.assign(version=name) for name in "abc"]).rename(columns={"judge": "passed"}).to_csv("run.csv")
    cases[["case_id"]].assign(split=["dev"] * 150 + ["held_out"] * 150).to_csv("split.csv", index=False)
    return cases.assign(version=["a", "b"] * 150)


def scored():
    return [entry.name for entry in read_ledger(Path("ledger.jsonl")) if entry.kind == "scoring"]


def test_held_out_labels_spend_the_scoring_of_their_versions(versions):
    options = {"log": "run.csv", "split": "split.csv"}
    assert set(lab.calibrate(versions, **options).run["case_id"].str[0]) == {"c"}
    assert scored() == []
    result = lab.calibrate(versions, held_out=True, **options)
    assert set(result.run["case_id"].str[0]) == {"c"}
    assert scored() == ["a", "b"]
    lab.compare("run.csv", baseline="a", candidate="b", split="split.csv", held_out=True)
    assert scored() == ["a", "b"]
    pd.read_csv("run.csv").assign(passed=1, pin_judge="another").to_csv("run.csv")
    with pytest.raises(lab.InputError, match="'a' was already scored"):
        lab.calibrate(versions, held_out=True, **options)


def test_versions_are_recorded_whichever_column_of_the_log_is_the_judge(versions):
    log = pd.read_csv("run.csv").rename(columns={"passed": "grader"})
    assert lab.calibrate(versions, "grader", log=log, split="split.csv", held_out=True).tpr == 0.8
    assert scored() == ["a", "b"]


@pytest.mark.parametrize("column", ["version", "model"])
def test_labelled_versions_are_recorded_without_their_log(versions, column):
    for _ in range(2):
        lab.calibrate(versions.rename(columns={"version": column}), split="split.csv", held_out=True)
    lab.compare("run.csv", baseline="a", candidate="b", split="split.csv", held_out=True)
    assert scored() == ["a (labels)", "b (labels)", "a", "b"]


def test_a_ledger_seals_a_split_column_and_nothing_is_saved(capsys):
    assert run(["calibrate", LABELS, "--human", "first", "--ledger", "l.jsonl", "--save", "c.json"]) == 2
    assert "--held-out" in capsys.readouterr().err
    assert not Path("c.json").exists()


def test_ppi_is_declined_for_labels_that_are_plainly_not_random():
    rest = table(0, 0, 50, 950, prefix="r").assign(human=None)
    assert lab.calibrate(pd.concat([table(), rest]), sample="random").runs["ppi"].isna().all()


def test_a_blind_sheet_comes_back_as_labels():
    log = pd.read_csv(RUN)
    log = log.assign(output="=" + log["output"])
    log.to_csv("run.csv", index=False)
    assert run(["calibrate", "--log", "run.csv", "--sheet", "one.csv", "--rows", "200"]) == 0
    sheet = pd.read_csv("one.csv")
    assert list(sheet) == ["label_id", "input", "expected", "output", "human", "sample", "formulas_escaped"]
    assert sheet["output"].str.startswith("'=").all()
    sheet["human"] = [f" {want}" in got for want, got in zip(sheet["expected"], sheet["output"], strict=True)]
    sheet.to_csv("one.csv", index=False)
    result = lab.calibrate("one.csv", log="run.csv", sample="random")
    assert (len(result.labels), result.pin) == (200, "rubric-3")
    for name in "corrected", "ppi":
        assert result.runs[f"{name}_lower"].lt([0.74, 0.86]).all() & result.runs[f"{name}_upper"].gt([0.74, 0.86]).all()
    assert run(["calibrate", "one.csv", "--log", "run.csv", "--sheet", "one.csv"]) == 2
    assert run(["calibrate", "one.csv", "--log", "run.csv", "--sheet", "two.csv"]) == 0
    assert set(pd.read_csv("two.csv")["label_id"]).isdisjoint(sheet["label_id"])


def test_pairwise_biases():
    pairs = pd.DataFrame({"human": ["A", "B"] * 20, "a": "short", "b": "much longer"})
    first = lab.calibrate(pairs.assign(judge=1, other=2), swapped="other", lengths=["a", "b"]).overall
    assert [first[k] for k in ("original", "both", "consistent", "position_bias", "length_bias")] == [0.5, 0, 0, 0.5, 0]
    longer = lab.calibrate(pairs.assign(judge=2, other=2), swapped="other", lengths=["a", "b"])
    assert [longer.overall[key] for key in ("consistent", "position_bias", "length_bias")] == [1, 0, 0.5]
    assert "chooses the longer output 50.0 points more" in as_text(longer)


def test_a_pairwise_share_is_of_the_pairs_that_were_judged():
    pairs = pd.DataFrame({"human": [1] * 40, "judge": [1, None] * 20, "other": 1})
    assert "100.0% of 20 pairs that it judged in both" in as_text(lab.calibrate(pairs, swapped="other"))


def test_text_can_be_kept_out():
    assert "days" not in as_json(lab.calibrate(LABELS, human="first", text=False))


def test_the_page_keeps_text_as_text():
    table().assign(output="<img src=x>").to_csv("labels.csv", index=False)
    assert run(["calibrate", "labels.csv", "--out", "page.html"]) == 0
    page = Path("page.html").read_text("utf-8")
    assert "catches 80.0% of failures" in page
    assert "&lt;img src=x&gt;" in page
    assert "<img src=x>" not in page


def test_a_calibration_cannot_be_edited():
    result = lab.calibrate(LABELS, "score", ["first", "second"], columns={"group": "input"})
    before = as_json(result)
    for name in "labels", "dev_labels", "run", "slices", "people", "roc", "disagreements":
        frame = getattr(result, name)
        del frame[frame.columns[0]]
    for held in result.overall, result.dev, result.thresholds, result.notes, result.request.policy.columns:
        held.clear()
    assert as_json(result) == before
    assert all("version" in frame for frame in (result.labels, result.dev_labels, result.run))
    assert result.request.policy.columns == {"group": "input"}
    with pytest.raises(AttributeError):
        result.overall = {}


@pytest.mark.parametrize("with_log", [False, True])
def test_a_calibration_holds_nothing_of_a_sealed_row(versions, with_log):
    labels = versions.assign(output=versions["output"].str.replace("h", "secret"))
    log = labels.drop(columns="human").rename(columns={"judge": "passed"}) if with_log else None
    result = lab.calibrate(labels, log=log, split="split.csv")
    assert result.sealed == 150
    assert b"secret" not in pickle.dumps(result)


def test_sealed_verdicts_are_not_read(versions):
    log = pd.read_csv("run.csv").rename(columns={"passed": "grader"})
    log["grader"] = log["grader"].astype(str).mask(log["case_id"].str.startswith("h"), "unreadable")
    assert lab.calibrate(versions, "grader", log=log, split="split.csv").tpr == 0.8


@pytest.mark.parametrize("mistake", [{"judge": "nope"}, {"by": "nope"}, {"by": "output", "text": False}])
def test_a_mistake_spends_no_scoring(versions, mistake):
    with pytest.raises(lab.InputError):
        lab.calibrate(versions, log="run.csv", split="split.csv", held_out=True, **mistake)
    assert scored() == []


def test_a_log_of_only_held_out_cases(versions):
    log = pd.read_csv("run.csv").query("case_id.str.startswith('h')")
    with pytest.raises(lab.InputError, match="All 150 labels are held out"):
        lab.calibrate(versions, log=log, split="split.csv")
    assert lab.calibrate(versions, log=log, split="split.csv", held_out=True).tpr == 0.8


def test_labels_find_repeated_attempts_by_their_output():
    log = pd.DataFrame({"case_id": "a", "output": ["x", "y", "x", None], "passed": [1, 0, 1, 0]})
    labels = pd.DataFrame({"case_id": "a", "output": ["y", "x"], "human": [0, 1]})
    result = lab.calibrate(labels, log=log)
    assert (result.tpr, result.tnr, len(result.run)) == (1, 1, 4)


def test_a_judge_scoring_in_a_stored_ledger_still_matches():
    stored = (Path(__file__).parent / "ledger-1.jsonl").read_bytes()
    Path("ledger.jsonl").write_bytes(stored)
    labels = table(2, 1, 1, 2, split="held_out", version="a")
    assert lab.calibrate(labels, pin="j1", held_out=True).basis == "held_out"
    assert lab.calibrate(labels.assign(human=1, judge=2, other=[1, 2] * 3), swapped="other", held_out=True).sealed == 0
    assert Path("ledger.jsonl").read_bytes() == stored
    with pytest.raises(lab.InputError, match="already scored"):
        lab.calibrate(labels.assign(judge=1), pin="j1", held_out=True)


@pytest.mark.parametrize("name", ["verdict", "truth", "unit"])
def test_a_slice_named_like_a_column_of_the_study_is_refused(name):
    labels = pd.DataFrame({"human": [True, False] * 10, "judge": True, name: ["a", "b", "c", "d"] * 5})
    with pytest.raises(lab.InputError, match=f"its own called '{name}'"):
        lab.calibrate(labels, "judge", "human", by=name)
