"""The support router's READMEs give the figures that its logs hold."""

import re

import pandas as pd
import pytest

from tests.logs import DATA

FOLDER = DATA / "support-router"
FLAN = FOLDER / "flan-t5.jsonl"


def table(first_heading):
    """The cells below the headings of one table in the example's README."""
    text = (FOLDER / "README.md").read_text().replace("`", "").replace("−", "-")
    lines = re.search(rf"^\| {first_heading} \|.*?\n\n", text, re.DOTALL | re.MULTILINE)[0].strip().splitlines()
    return [line.strip("| ").split(" | ") for line in lines[2:]]


def rates(log):
    """Each version's pass rate, with the cases of a group counted as one."""
    return log.groupby(["version", "group"])["passed"].mean().groupby("version").mean()


@pytest.fixture(scope="module")
def flan():
    return pd.read_json(FLAN, lines=True)


def test_the_ranking_is_what_the_log_gives(flan, cli):
    reported = {row["version"]: row for row in cli("rates", FLAN, "--format", "json").json()}
    expected = []
    for version, rate in rates(flan).sort_values(ascending=False).items():
        rows, ours = flan[flan["version"] == version], reported[version]
        assert ours["rate"] == pytest.approx(rate)
        interval = f"{100 * ours['lower']:.1f}–{ours['upper']:.1%}"
        tokens = [f"{rows['input_tokens'].mean():.1f}", f"{rows['output_tokens'].mean():.2f}"]
        latency = f"{rows['latency_ms'].median():.0f}"
        expected.append([version, str(rows["passed"].sum()), f"{rate:.1%}", interval, latency, *tokens])
    assert table("Version") == expected


@pytest.mark.parametrize("row", table("Baseline"), ids=lambda row: f"{row[0]} to {row[1]}")
def test_an_upgrade_is_what_the_log_gives(flan, cli, row):
    baseline, candidate, *figures = row
    gate = cli("gate", FLAN, "--baseline", baseline, "--candidate", candidate, "--format", "json").json()
    passed = flan.pivot(index=["protected", "case_id"], columns="version", values="passed")
    fixed, broke = passed[candidate] & ~passed[baseline], passed[baseline] & ~passed[candidate]
    assert figures == [
        gate["verdict"],
        f"{100 * (rates(flan)[candidate] - rates(flan)[baseline]):+.1f}",
        f"{100 * gate['overall']['delta_lower']:+.1f} to {100 * gate['overall']['delta_upper']:+.1f}",
        str(fixed.sum()),
        str(broke.sum()),
        str(broke.loc[True].sum()),
    ]


def test_the_counts_by_label_are_what_the_log_gives(flan):
    right = flan.pivot_table(index="expected", columns="version", values="passed", aggfunc="sum")
    right["cases"] = flan.groupby("expected")["case_id"].nunique()
    columns = ["cases", "small-plain", "small-options", "base-plain", "base-options"]
    assert table("Label") == right[columns].reset_index().astype(str).to_numpy().tolist()


@pytest.mark.parametrize("name", ["flan-t5.jsonl", "log.jsonl"])
def test_the_list_of_data_gives_the_range_of_rates(name):
    found = rates(pd.read_json(FOLDER / name, lines=True))
    [line] = [line for line in (DATA / "README.md").read_text().splitlines() if f"`support-router/{name}`" in line]
    assert line.endswith(f"| {found.min():.1%} to {found.max():.1%} |")


def test_the_grid_has_the_stored_prompts_and_the_same_cases_and_graders_as_the_other_log(flan):
    other = pd.read_json(FOLDER / "log.jsonl", lines=True)
    for column in "pin_cases", "pin_judge", "case_hash":
        assert set(flan[column]) == set(other[column])
    assert set(flan["pin_prompt"]) == {(FOLDER / name).read_text() for name in ("plain.txt", "options.txt")}
    assert flan.groupby(["pin_model", "pin_prompt"]).size().tolist() == [120] * 4
    assert flan["cost"].isna().all()
