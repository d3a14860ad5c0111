"""Wear, retirement, and the files that `split` may replace."""

from pathlib import Path

import pandas as pd
import pytest

import promptlab as lab
from promptlab.holdout.ledger import read_ledger
from promptlab.holdout.splits import read_split
from tests.logs import write

LEDGER, SPLIT = Path("ledger.jsonl"), Path("split.csv")


def cases(numbers, prefix="c"):
    return pd.DataFrame({"case_id": [f"{prefix}{i}" for i in numbers], "input": [f"question {i}" for i in numbers]})


def run(name, numbers=range(100), prefix="c", passed=True, prompt=None):
    return cases(numbers, prefix).assign(version=name, passed=passed, pin_prompt=prompt or name, pin_model="m")


def hold_out(prefix="c"):
    """The last 30 of 100."""
    cases(range(100), prefix)[["case_id"]].assign(split=["dev"] * 70 + ["held_out"] * 30).to_csv(SPLIT, index=False)


def score(frame, **options):
    return lab.load(frame, held_out=True, **options)


def score_judge(name, prefix="c", verdicts=(True, False)):
    labels = run("a", prefix=prefix).assign(output="answer", human=[True, False] * 50, **{name: [*verdicts] * 50})
    return lab.calibrate(labels, name, held_out=True)


def held():
    return {case for case, side in read_split(SPLIT).items() if side == "held_out"}


def page(cli):
    return " ".join(cli("ledger").out.split())


def test_candidates_are_counted_and_not_scorings(cli):
    hold_out()
    score(run("a"))
    score(run("b"))
    score(run("b", passed=False), override="The judge was down")
    score_judge("judge")
    assert "2 candidates and 1 judge scored" in page(cli) and "The judge was down" in page(cli)
    score(run("b", passed=[True, False] * 50, prompt="rewritten"), override="We always call it b")
    assert len(lab.ledger().candidates) == 3


@pytest.mark.parametrize("has_cases", [True, False])
def test_judges_wear_the_cases(cli, has_cases):
    hold_out()
    for number in range(5):
        score_judge(f"judge{number}")
    if not has_cases:
        write(LEDGER, LEDGER.read_text().replace('"cases":', '"unknown":'))
    assert "WORN: 1 candidate and 5 judges scored" in page(cli)


def test_the_same_inputs_under_new_ids_are_the_same_cases():
    hold_out()
    score(run("a", passed=False))
    score(run("b"))
    hold_out("k")
    with pytest.raises(lab.InputError, match="same pins as 'a'.*these inputs under other ids"):
        score(run("renamed", prefix="k", prompt="a"))
    score(run("a", prefix="k", passed=False))
    assert [entry.name for entry in lab.ledger().candidates] == ["a", "b"]


def test_a_judge_knows_the_same_outputs_under_new_ids():
    hold_out()
    score_judge("judge")
    hold_out("k")
    with pytest.raises(lab.InputError, match="these inputs under other ids"):
        score_judge("judge", "k", verdicts=(True, True))


def test_an_input_that_cases_share_does_not_make_them_one():
    hold_out()
    score(run("a", passed=False).assign(input="Summarise the document"))
    hold_out("k")
    assert len(score(run("a", prefix="k").assign(input="Summarise the document"))) == 30


def test_a_retirement_is_recorded_and_shown(cli):
    hold_out()
    for name in "abcde":
        score(run(name))
    cases(range(100, 135)).to_csv("new.csv", index=False)
    assert cli("split", "new.csv", "--retire").code == 0
    status = lab.ledger()
    [old] = status.retired
    assert (old.cases, len(old.candidates), old.worn, old.key) == (30, 5, True, status.entries[0].slice)
    assert status.current.cases == len(held()) >= 30 and status.candidates == []
    assert "Worn (5 candidates)" in page(cli) and "retired 30 cases on" in page(cli)
    assert f"a, b, c, d, e {status.current.key[:8]} ({len(held())} cases)" in page(cli)


def test_only_unseen_cases_replace_the_retired_ones():
    hold_out()
    lab.accept(run("a", range(120)))
    score(run("b", range(120, 130)).assign(split="held_out"))
    renamed = cases([*range(5), *range(100, 105), *range(120, 125)], "k")
    split = lab.split(pd.concat([cases(range(160)), renamed]), extend=SPLIT, retire=True, out=SPLIT)
    assert held() == {f"c{i}" for i in range(130, 160)}
    assert "45 new cases" in split.attrs["notes"][0]


@pytest.mark.parametrize("total", [100, 101, 114])
def test_thirty_cases_are_not_replaced_with_a_few(cli, total):
    hold_out()
    cases(range(total)).to_csv("cases.csv", index=False)
    result = cli("split", "cases.csv", "--retire")
    assert result.code == 2 and "at least half as many" in result.err
    assert len(held()) == 30 and not LEDGER.exists()


def test_a_logs_own_split_can_be_retired(cli):
    cases(range(30)).assign(split=["dev"] * 10 + ["held_out"] * 5 + [None] * 15).to_csv("cases.csv", index=False)
    assert cli("split", "cases.csv", "--retire").code == 0
    assert len(held()) == 9 and held() <= {f"c{i}" for i in range(15, 30)}


@pytest.mark.parametrize("option", ["--extend", "--retire"])
@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("list.csv", lambda table, name: table.to_csv(name, index=False)),
        ("list.csv", lambda table, name: table[["case_id", "split"]].to_csv(name, index=False, sep=";")),
        ("list.parquet", lambda table, name: table[["case_id", "split"]].to_parquet(name)),
    ],
)
def test_a_file_that_split_did_not_write_is_left_whole(cli, name, save, option):
    save(cases(range(10)).assign(split=["dev"] * 7 + ["held_out"] * 3), name)
    write("promptlab.toml", f'split = "{name}"')
    before = Path(name).read_bytes()
    cases(range(20)).to_csv("more.csv", index=False)
    assert cli("split", name, "--extend").code == 0
    assert "Nothing was changed" in cli("split", "more.csv", option).err and not LEDGER.exists()

    assert cli("split", "more.csv", option, "--split", name, "--out", SPLIT).code == 0
    assert Path(name).read_bytes() == before and len(read_split(SPLIT)) == 20
    assert ({"c7", "c8", "c9"} <= held(), len(read_ledger(LEDGER))) == (option == "--extend", option == "--retire")


def test_a_split_is_never_written_as_a_workbook(cli):
    cases(range(10)).to_csv("cases.csv", index=False)
    assert "ends in .csv" in cli("split", "cases.csv", "--out", "cases.xlsx").err
    assert "nothing to extend" in cli("split", "cases.csv", "--extend").err
    assert [path.name for path in Path().iterdir()] == ["cases.csv"]


def test_a_second_scoring_under_another_bar_names_the_cause():
    hold_out()
    scores = cases(range(100)).assign(version="a", score=0.6)
    score(scores, pass_at=0.7)
    with pytest.raises(lab.InputError, match="Only the verdicts differ, so check that pass_at="):
        score(scores, pass_at=0.5)


def test_a_retired_slice_is_the_one_that_was_scored():
    hold_out()
    write("promptlab.toml", 'protected = ["c99"]')
    score(run("a"))
    lab.split(cases(range(100, 160)), extend=SPLIT, retire=True, out=SPLIT)
    scoring, retirement = read_ledger(LEDGER)
    assert (len(retirement.cases), retirement.slice) == (29, scoring.slice)
