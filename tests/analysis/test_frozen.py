"""A result cannot be edited, and holds no way to sealed rows."""

import dataclasses
import re

import pandas as pd
import pytest

import promptlab as lab
from tests.logs import ASSISTANT, DATA, ROOT


def public(result):
    return [name for name in dir(result) if not name.startswith("_")]


def test_editing_what_a_comparison_hands_out_changes_nothing():
    diff, fresh = (lab.compare(ASSISTANT, baseline="v7", candidate="v8") for _ in range(2))
    for name in public(diff):
        value = getattr(diff, name)
        if isinstance(value, pd.DataFrame | pd.Series):
            value.iloc[:] = value.iloc[::-1].to_numpy()
        elif isinstance(value, dict | list):
            value.clear()
        with pytest.raises(AttributeError):
            setattr(diff, name, None)
    diff.policy.thresholds.family["return_window"] = 0.99
    assert lab.gate(diff).findings == lab.gate(fresh).findings
    assert diff.cases.equals(fresh.cases) and diff.counts == fresh.counts and diff.results.equals(fresh.results)


def test_nothing_public_reaches_a_sealed_case():
    logs, split = [ASSISTANT, DATA / "assistant-held-out.csv"], DATA / "assistant-split.csv"
    sealed = pd.read_csv(split).query("split == 'held_out'")["case_id"]
    verdict = lab.gate(lab.compare(logs, baseline="v7", candidate="v9", split=split))
    reached, waiting = [], [verdict]
    while waiting:
        value = waiting.pop()
        if dataclasses.is_dataclass(value):
            waiting += [getattr(value, name) for name in public(value)]
        else:
            reached.append(value.to_csv() if isinstance(value, pd.DataFrame) else str(value))
    assert "OA-010" in "".join(reached) and not any(case in "".join(reached) for case in sealed)
    for case in sealed:
        with pytest.raises(lab.InputError, match="has no case"):
            verdict.comparison.attempts(case)


def test_a_comparisons_attributes_are_those_in_the_reference():
    table = (ROOT / "docs/api.md").read_text().partition("## A comparison")[2].partition("\n## ")[0]
    listed = [name for row in re.findall(r"^\| (`.*?) \|", table, re.MULTILINE) for name in re.findall(r"`(\w+)", row)]
    assert sorted(listed) == public(lab.compare(DATA / "claims.csv"))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"unscored": "exlude"}, "unscored is 'exlude'"),
        ({"protected": "OA-010"}, "protected is 'OA-010'"),
        ({"thresholds": {"overall": 80}}, "thresholds.overall is 80"),
        ({"budgets": {"price": {"max": 1}}}, "budgets.price"),
    ],
)
def test_a_policy_made_in_code_is_checked_as_a_file_is(keys, words):
    with pytest.raises(lab.InputError, match=words):
        lab.Policy(**keys)


def test_a_policy_made_in_code_takes_plain_tables():
    policy = lab.Policy(thresholds={"overall": 0.85})
    assert lab.gate(lab.compare(ASSISTANT, candidate="v7", policy=policy)).findings[0].rule == "threshold"
