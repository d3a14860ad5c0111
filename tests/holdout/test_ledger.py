"""Sealing, one scoring for each candidate, accepted releases, and the stored formats."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import promptlab as lab
from promptlab.analysis.comparison import evidence_of
from promptlab.holdout.ledger import read_ledger
from promptlab.holdout.scorings import record, scoring
from tests.logs import ROOT, log, write

LEDGER = Path("ledger.jsonl")
STORED = ROOT / "tests/fixtures/stored"


def hold_out(*numbers, of=10):
    write(
        "split.csv", "case_id,split\n" + "".join(f"c{i},{'held_out' if i in numbers else 'dev'}\n" for i in range(of))
    )
    write("promptlab.toml", 'split = "split.csv"')


def run(name, marks="+" * 10, **columns):
    return log([], marks, **columns).assign(version=name)


def score(*runs, **options):
    return lab.compare(list(runs), held_out=True, **options)


def rules(diff):
    return {finding.rule for finding in lab.gate(diff).findings}


def test_held_out_cases_are_left_out_of_everything_and_counted(cli):
    hold_out(0, 7, 8, 9)
    frame = log(
        "+" * 11,
        "+++++++--?+",
        protected=lambda v, i: (v, i) == ("old", 0),
        output=lambda v, i: f"secret{i}" * (7 <= i <= 9),
    )
    frame.to_csv("log.csv", index=False)
    assert set(lab.load("log.csv")["case_id"]) == {f"c{i}" for i in (0, 1, 2, 3, 4, 5, 6, 10)}
    for source in "log.csv", frame, lab.load("log.csv"):
        verdict = lab.gate(lab.compare(source, baseline="old", candidate="new"))
        assert verdict.verdict == "pass"
        assert "3 held-out cases sealed" in verdict._repr_html_() and "1 case not in split.csv" in verdict._repr_html_()
    for command in ["rates"], ["history"], ["plan", "--baseline", "old"], ["convert", "--out", "out.csv"]:
        result = cli(*command, "log.csv")
        assert result.code == 0 and "3 held-out cases sealed" in " ".join((result.out + result.err).split())
    assert "secret" not in Path("out.csv").read_text() and not LEDGER.exists()
    with pytest.raises(lab.InputError, match="held_out=True"):
        lab.compare(lab.load("log.csv"), baseline="old", held_out=True)


def test_a_policy_given_only_to_gate_seals_too():
    diff = lab.compare(log("+" * 10, "+" * 9 + "-"), baseline="old")
    hold_out(9)
    assert (diff.broke, lab.gate(diff, "promptlab.toml").comparison.broke) == (["c9"], [])


def test_one_scoring_for_every_version_shown():
    hold_out(7, 8, 9)
    old, new, unseen = run("old"), run("new", "+" * 9 + "-"), run("unseen")
    diff = score(old, new, unseen, baseline="old", candidate="new")
    assert (diff.counts["paired"], diff.broke, evidence_of(diff).sums.versions) == (3, ["c9"], ["new", "old"])
    recorded = LEDGER.read_bytes()
    assert [entry.name for entry in read_ledger(LEDGER)] == ["new", "old"]
    score(old, new[::-1], baseline="old", candidate="new")
    for attempt in (
        lambda: score(old, run("new")),
        lambda: score(run("old", "-" * 10), unseen),
        lambda: lab.rates(run("new"), held_out=True),
        lambda: lab.load(run("new"), held_out=True),
        lambda: lab.history(run("new"), held_out=True),
    ):
        with pytest.raises(lab.InputError, match=r"already scored.*scored by .* on \d{4}"):
            attempt()
    assert LEDGER.read_bytes() == recorded


def test_the_same_pins_under_another_name_are_the_same_candidate():
    hold_out(8, 9)
    pins = {"pin_prompt": "p", "pin_model": "m"}
    score(run("a", "-" * 10, **pins))
    score(run("renamed", "-" * 10, **pins))
    with pytest.raises(lab.InputError, match="same pins as 'a'"):
        score(run("b", **pins, pin_judge="kinder"))
    score(run("c", **pins | {"pin_prompt": "q"}))
    assert [entry.name for entry in read_ledger(LEDGER)] == ["a", "c"]


def test_changing_the_split_does_not_reset_the_count():
    hold_out(8, 9)
    score(run("a", "+" * 9 + "-"))
    hold_out(9, 7, 6)
    with pytest.raises(lab.InputError, match="already scored"):
        score(run("a"))
    assert evidence_of(score(run("a", "+" * 9 + "-"))).account.standing.candidates == 1
    hold_out(0, 1)
    assert lab.ledger().candidates == []


def test_an_override_is_recorded_and_stamps_the_results_for_good():
    hold_out(8, 9)
    first = run("a", "-" * 10)
    score(first)
    assert "dev results" in lab.gate(score(run("a"), override="The judge was down"))._repr_html_()
    assert "held_out_reused" in rules(score(run("a")))
    assert "held_out_reused" not in rules(score(first))
    assert [entry.reason for entry in read_ledger(LEDGER)] == [None, "The judge was down"]


def test_the_fifth_candidate_wears_the_slice():
    hold_out(8, 9)
    assert ["held_out_worn" in rules(score(run(name))) for name in "abcde"] == [False] * 4 + [True]
    assert "Worn" in lab.ledger()._repr_html_()


def test_a_held_out_verdict_still_guards_protected_cases():
    hold_out(8, 9)
    diff = score(log("+" * 10, "-" + "+" * 9, protected=lambda v, i: i == 0), baseline="old")
    assert (diff.counts["paired"], lab.gate(diff).verdict) == (2, "block")


RACER = """
import os, sys
from pathlib import Path
from promptlab.errors import InputError
from promptlab.holdout.scorings import record, scoring
import filelock, pydantic
gate, opener = os.pipe()
for n in range(20):
    if not os.fork():
        os.close(opener)
        os.read(gate, 1)
        try:
            record(Path("ledger.jsonl"), [scoring("v", None, {"case": n})], None)
        except InputError:
            os._exit(2)
        os._exit(0)
os.close(opener)
print(sorted(os.waitstatus_to_exitcode(os.wait()[1]) for _ in range(20)))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_of_twenty_racing_processes_one_wins():
    codes = subprocess.run([sys.executable, "-c", RACER], capture_output=True, text=True, check=True).stdout
    assert json.loads(codes) == [0] + [2] * 19
    assert len(read_ledger(LEDGER)) == 1


def test_a_process_killed_mid_write_loses_nothing():
    record(LEDGER, [scoring("a", None, {"case": 1})], None)
    killed = """
import os, pathlib
from promptlab.holdout.scorings import record, scoring
def half(path, data):
    path.open("wb", buffering=0).write(data[:-30])
    os._exit(9)
pathlib.Path.write_bytes = half
record(pathlib.Path("ledger.jsonl"), [scoring("b", None, {"case": 1})], None)
"""
    assert subprocess.run([sys.executable, "-c", killed], check=False).returncode == 9
    record(LEDGER, [scoring("c", None, {"case": 1})], None)
    assert [entry.name for entry in read_ledger(LEDGER)] == ["a", "c"]


def test_two_branches_merge_cleanly():
    def git(*words):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words], check=True, capture_output=True
        )

    git("init", "-b", "main")
    for name, branch in ("a", "main"), ("b", "other"), ("c", "main"):
        if name != "a":
            git("checkout", *["-b"] * (name == "b"), branch)
        record(LEDGER, [scoring(name, None, {"case": 1})], None)
        git("add", ".")
        git("commit", "-m", name)
    git("merge", "other", "-m", "merge")
    assert [entry.name for entry in read_ledger(LEDGER)] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("line", "said"),
    [('{"format":1,"ki', "line 2 is damaged"), ("<<<<<<< HEAD", "line 2 is damaged"), ('{"format":2}', "Upgrade")],
)
def test_a_damaged_line_is_reported(line, said):
    hold_out(9)
    score(run("a"))
    write(LEDGER, LEDGER.read_text() + line)
    with pytest.raises(lab.InputError, match=said):
        score(run("b"))


@settings(max_examples=200, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    st.floats(0, 1),
    st.integers(0, 30),
    st.sampled_from(["", "\n", '"', "[", "}", "=", "null", "-1", "1e999", "\0", "é"]),
)
def test_a_damaged_ledger_or_policy_gives_entries_or_our_error(where, length, piece):
    policy = (ROOT / "data/router.toml").read_text() + (ROOT / "data/invoices.toml").read_text()
    for name, text in ("ledger.jsonl", (STORED / "ledger-1.jsonl").read_text()), ("promptlab.toml", policy):
        at = int(where * len(text))
        write(name, text[:at] + piece + text[at + length :])
        try:
            assert all(entry.time.tzinfo for entry in lab.ledger().entries)
        except lab.InputError as error:
            assert name in str(error)
        Path(name).unlink()


def test_after_accept_the_gate_needs_only_the_candidate(cli):
    columns = {"input": lambda v, i: f"q{i}", "error_type": "wrong", "pin_model": "m", "latency_ms": 120, "family": "f"}
    run("v1", ["+++"] * 9 + ["---"], **columns).to_csv("v1.csv", index=False)
    assert cli("accept", "v1.csv").code == 0
    new = run("v2", ["---"] + ["+++"] * 9, **columns)
    new.to_csv("v2.csv", index=False)
    stored, direct = (cli("gate", *logs, "--format", "json").json() for logs in (["v2.csv"], ["v1.csv", "v2.csv"]))
    assert stored | {"notes": []} == direct and stored["broke"] == ["c0"]
    assert lab.compare("v1.csv").baseline == "v1 (accepted)"
    assert "input_differs" in rules(lab.compare(new.assign(input="other")))
    assert "legder.jsonl is missing" in cli("gate", "v2.csv", "--ledger", "legder.jsonl").err
    write(next(Path("baselines").iterdir()), "{}")
    assert "missing or changed" in cli("gate", "v2.csv").err


def test_accepting_over_a_block_takes_a_reason_and_protection_is_remembered(cli):
    protected = {"protected": lambda v, i: i == 0}
    lab.accept(run("v1", **protected))
    with pytest.raises(lab.InputError, match="is block.*reason="):
        lab.accept(run("v2", "-" + "+" * 9, **protected))
    assert lab.accept(run("v2"), reason="Agreed in review").protected == ("c0",)
    assert rules(lab.compare(run("v3"))) == {"protection_lapsed"}
    assert "protected_unscored" in rules(lab.compare(run("v3", ["", *"+" * 9])))
    assert cli("unprotect", "c1", "--reason", "x").code == cli("unprotect", "c0", "--reason", " ").code == 2
    assert cli("unprotect", "c0", "--reason", "The feature is gone", "--who", "release-team").code == 0
    assert lab.gate(lab.compare(run("v3"))).verdict == "pass"
    assert "release-team" in cli("ledger").out and "Agreed in review" in cli("ledger").out


def test_accept_stores_held_out_results_only_once_they_are_recorded():
    hold_out(8, 9)
    assert "c9" not in Path(lab.accept(run("v1")).file).read_text()
    score(run("v1"))
    lab.accept(run("v1"))
    assert score(run("v2", "+" * 9 + "-")).broke == ["c9"]
    assert lab.compare(run("v2", "+" * 9 + "-")).counts == lab.compare(run("v2")).counts
    assert "c9" not in lab.history().states.index


def test_history():
    for name, marks in (("v9", ["+++", "+-+", "---"]), ("v10", ["+++", "--+", "+++"]), ("v11", ["---", "++-", "+++"])):
        lab.accept(run(name, marks, family=lambda v, i: "ab"[i > 0]), reason="For the test")
    history = lab.history()
    assert history.overall[["version", "fixed", "broke"]].to_numpy().tolist() == [
        ["v9", 0, 0],
        ["v10", 1, 0],
        ["v11", 0, 1],
    ]
    assert (history.chronic, history.states.loc["c0"].tolist()) == (["c1"], ["pass", "pass", "fail"])
    assert history.families.query("family == 'a'")["rate"].tolist() == [1, 1, 0]
    rivals = lab.history(pd.concat([run("v10", "--"), run("v9", "++"), run("v11", "+-")]))
    assert rivals.overall[["version", "broke"]].to_numpy().tolist() == [["v9", 0], ["v10", 2], ["v11", 1]]


def test_files_stored_in_format_1_still_open_whole():
    """These fixtures stand for users' files. Never regenerate them."""
    shutil.copytree(STORED, "kept")
    options = {"split": "kept/split-1.csv", "ledger": "kept/ledger-1.jsonl"}
    status = lab.ledger(**options)
    assert [entry.kind for entry in status.entries] == ["scoring", "scoring", "accept", "unprotect"]
    assert (status.protected, status.entries[1].reason) == (["c0"], "The judge was down")
    diff = lab.compare("kept/log-1.jsonl", **options)
    assert (diff.baseline, diff.counts["unchanged"], lab.gate(diff).verdict) == ("v1 (accepted)", 3, "pass")
    assert diff.measures["baseline"].tolist() == diff.measures["candidate"].tolist() != []
    assert diff.checks["paired"].tolist() == [4] and diff.error_types["delta"].tolist() == [0]
    assert lab.compare("kept/log-1.jsonl", **options, held_out=True).counts["paired"] == 2
    assert Path(options["ledger"]).read_bytes() == (STORED / "ledger-1.jsonl").read_bytes()
