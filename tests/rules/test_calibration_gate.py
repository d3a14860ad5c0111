import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import promptlab as lab
from promptlab.judges import saved as calibration
from promptlab.judges.saving import save
from promptlab.view.headline import tiles
from promptlab.view.verdicts import as_json, text

STORED = Path(__file__).parents[1] / "fixtures/stored/calibration-1.json"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def labels(caught=40, missed=10, alarms=9, accepted=91, **more):
    rows = [(0, 0)] * caught + [(0, 1)] * missed + [(1, 0)] * alarms + [(1, 1)] * accepted
    return pd.DataFrame(rows, columns=["human", "judge"]).assign(**more)


def log(passes=96, cases=120, version="new", pin="j1", **more):
    passed = [n < passes for n in range(cases)]
    return pd.DataFrame({"version": version, "case_id": range(cases), "passed": passed, "pin_judge": pin, **more})


def gate(logs, policy, table=None, pin="j1", baseline=None, **options):
    save(lab.calibrate(labels() if table is None else table, pin=pin, **options), Path("c.json"))
    Path("promptlab.toml").write_text(f'calibration = "c.json"\n{policy}')
    return lab.gate(lab.compare(logs, baseline=baseline, candidate="new"))


@pytest.mark.parametrize(("limit", "level"), [(0.71, "pass"), (0.715, "block"), (0.95, "inconclusive")])
def test_thresholds_apply_to_the_corrected_bound(limit, level):
    """The raw lower bound is 0.7196, and the corrected one 0.7126."""
    verdict = gate(log(), f"thresholds.overall = {limit}")
    assert verdict.verdict == level
    row = json.loads(as_json(verdict))["corrected"]["overall"]
    found = [row[key] for key in ("raw_rate", "rate", "rate_lower", "rate_upper")]
    assert found == pytest.approx([0.8, 0.8451, 0.7126, 0.9684], abs=5e-5)
    assert "84.5% (71.3–96.8%)" in text(verdict)


def test_an_allowed_drop_applies_to_the_corrected_change():
    logs = pd.concat([log(320, 400, "old"), log(312, 400)])
    verdict = gate(logs, "allowed_drop.overall = 0.04", baseline="old")
    assert verdict.comparison.overall["delta_lower"] > -0.04
    assert ("allowed_drop", "block") in [(f.rule, f.level) for f in verdict.findings]


@pytest.mark.parametrize(
    ("logs", "options", "words"),
    [
        (log(pin="j2"), {}, "graded by judge j2"),
        (log(pin=None), {}, "graded by a judge with no pin"),
        (log(), {"pin": None}, "measured a judge with no pin"),
        (log(), {"table": labels(6, 4, 4, 6)}, "coin flip"),
        (log(), {"table": labels(0, 0)}, "all passes"),
        (log(), {"table": pd.concat([labels(version="a"), labels(15, 35, version="b")])}, "each version"),
        (log(), {"table": labels().replace({"judge": {1: 5}}), "pass_at": 3}, "pass at 3"),
        (log(120), {}, "no true rate"),
    ],
)
def test_inconclusive(logs, options, words):
    verdict = gate(logs, "thresholds.overall = 0.1", **options)
    assert verdict.verdict == "inconclusive"
    assert words in verdict.findings[0].message
    assert "unknown 10%" in text(verdict)


def test_the_tile():
    assert "Corrected for the judge" not in tiles(lab.compare(log(), candidate="new"))
    applied, refused = (tiles(gate(log(pin=pin), "").comparison)["Corrected for the judge"] for pin in ("j1", "j2"))
    assert str(applied) == "84.5% (95% interval 71.3–96.8%)"
    assert str(refused) == "– (the calibration cannot correct this run)"


@pytest.mark.parametrize(("pass_at", "level"), [(4, "pass"), (2, "inconclusive")])
def test_a_calibration_from_a_log_of_scores_holds_only_at_its_threshold(pass_at, level):
    table = labels().assign(case_id=range(150))
    scores = table.assign(version="new", score=1 + 4 * table["judge"], pin_judge="j1").drop(columns=["human", "judge"])
    policy = f"pass_at = {pass_at}\nthresholds.overall = 0.1"
    assert gate(scores, policy, table, log=scores, pass_at=4).verdict == level


@pytest.mark.parametrize("text", [True, False])
@pytest.mark.parametrize(("said", "levels"), [("fail", ["inconclusive"]), ("pass", [])])
def test_a_verdict_that_a_review_overturned_is_not_corrected_again(said, levels, text):
    """The reviewed output of OA-019 is one that the grader passed."""
    reviews = pd.read_csv(STORED.with_name("reviews-1.csv"), dtype=str).query("case_id == 'OA-019'")
    reviews.assign(verdict=said).to_csv("read.csv", index=False)
    logs = lab.load(lab.example("assistant.csv")).assign(pin_judge="j1")
    gate(log(), "")
    verdict = lab.gate(lab.compare(logs, candidate="v8", reviews="read.csv", text=text))
    assert [f.level for f in verdict.findings if "correct twice" in f.message] == levels


def test_families_that_the_judge_treats_differently_use_their_own_labels():
    table = pd.concat([labels(family="a"), labels(20, 30, family="b")])
    logs = log(288, 360, family=["a", "b", "c"] * 120)
    verdict = gate(logs, "thresholds.family = { a = 0.7, b = 0.7, c = 0.1 }", table)
    found = [(f.level, f.message[:8]) for f in verdict.findings if f.rule == "threshold"]
    assert found == [("block", "Family b"), ("inconclusive", "Family c")]


def test_the_first_format_opens():
    saved = calibration.read(STORED)
    assert (saved.pin, saved.counts.failures_caught, saved.counts.passes) == ("rubric-3", 54, 126)
    for encoding in "utf-8-sig", "utf-16":
        Path("c.json").write_text(STORED.read_text(), encoding, newline="\r\n")
        assert calibration.read(Path("c.json")) == saved


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [('"format": 1', '"format": 2', "Upgrade"), (": 54", ": 540", "contradict"), ("}", "", "not a calibration")],
)
def test_a_damaged_file_is_refused_and_never_replaced(old, new, words):
    Path("c.json").write_text(STORED.read_text().replace(old, new))
    with pytest.raises(lab.InputError, match=words):
        calibration.read(Path("c.json"))
    with pytest.raises(lab.InputError, match="exists"):
        save(lab.calibrate(labels()), Path("c.json"))


def test_the_gate_loads_neither_scipy_stats_nor_statsmodels():
    words = [
        "gate",
        str(lab.example("judge-run.csv")),
        "--candidate",
        "v2",
        "--policy",
        str(lab.example("judge-policy.toml")),
    ]
    script = (
        f"import sys; from promptlab.cli import run; run({words!r}); "
        f"sys.exit(len({{'scipy.stats', 'statsmodels'}} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert done.returncode == 0
    assert "Corrected for the judge" in done.stdout
