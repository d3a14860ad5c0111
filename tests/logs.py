"""Small constructed logs."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import promptlab as lab

ROOT = Path(__file__).parent.parent
DATA = ROOT / "data"
ASSISTANT = DATA / "assistant.csv"
_MARKS = {"+": True, "-": False, "?": None}


def log(old, new, **columns):
    """Versions `old` and `new`, each a list of cases c0, c1, ... whose attempts are `+`, `-` or `?` (unscored).

    Each further column is a constant, or a function of the version and the case's number.
    """
    rows = [
        {"version": version, "case_id": f"c{i}", "repeat": repeat, "passed": _MARKS[mark]}
        | {name: value(version, i) if callable(value) else value for name, value in columns.items()}
        for version, cases in (("old", old), ("new", new))
        for i, marks in enumerate(cases)
        for repeat, mark in enumerate(marks)
    ]
    return pd.DataFrame(rows).astype({"passed": "boolean"})


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def compare(frame, policy=None, **options):
    """`policy` is a policy file's text."""
    baseline = "old" if (frame["version"] == "old").any() else None
    file = None if policy is None else write("policy.toml", policy)
    return lab.compare(frame, baseline=baseline, candidate="new", policy=file, **options)


def findings(frame, policy=None, **options):
    """Rule → level."""
    return {f.rule: f.level for f in reversed(lab.gate(compare(frame, policy, **options)).findings)}


def scored(old, new, column="score", **columns):
    """Versions `old` and `new`, each a list of cases c0, c1, ... A case is one value, or a list of its attempts'.

    Each further column is a constant, or a function of the version and the case's number.
    """
    rows = [
        {"version": version, "case_id": f"c{i}", "repeat": repeat, column: value}
        | {name: other(version, i) if callable(other) else other for name, other in columns.items()}
        for version, cases in (("old", old), ("new", new))
        for i, attempts in enumerate(cases)
        for repeat, value in enumerate(attempts if isinstance(attempts, list) else [attempts])
    ]
    return pd.DataFrame(rows)


def sides(old, new):
    """A column for `log` or `scored` that has one value in each version."""
    return lambda version, _: old if version == "old" else new


def table(name, rows=20, /, **columns):
    """A CSV or JSON Lines file. Each column is a constant, or a function of the row's number."""
    frame = pd.DataFrame(
        [{key: value(i) if callable(value) else value for key, value in columns.items()} for i in range(rows)]
    )
    as_lines = name.endswith(".jsonl")
    return write(name, frame.to_json(orient="records", lines=True) if as_lines else frame.to_csv(index=False))


def pass_rates(logs, **options):
    """Version → pass rate."""
    return lab.rates(logs, **options).set_index("version")["rate"].to_dict()


def readings(logs):
    """The keywords of each choice in the question that promptlab asks about `logs`."""
    with pytest.raises(lab.InputError) as asked:
        lab.rates(logs)
    return [choice.keywords for choice in asked.value.choices]


LONG_VERSIONS = [f"anthropic/claude-sonnet-4-5-20250929+system-prompt-refunds-and-returns-v{n}" for n in (17, 18)]


def long_names():
    """Constructed: 60 families, names that differ only at their ends, gaps on both sides and a very long prompt."""
    random, rows = np.random.default_rng(3), []
    for family, case in product(range(60), range(4)):
        before = random.choice([0, 0.5, 1], p=[0.1, 0.1, 0.8])
        after = 0 if family == 7 else random.choice([0, 1, before], p=[0.04, 0.04, 0.92])
        for new, _ in product(range(family == 59, 2), range(3)):
            passed = None if new and (family, case) == (3, 0) else bool(random.random() < (after if new else before))
            rows.append(
                {
                    "version": LONG_VERSIONS[new],
                    "case_id": f"tests/integration/support/test_refunds.py::TestInternational::test_{family}[{case}]",
                    "family": f"customer_support/international_refunds/region_{family:02}",
                    "protected": (family, case) == (7, 0),
                    "passed": passed,
                    "input": "Is it $25 or $30?",
                    "expected": "It is $25.",
                    "output": "It is $25." if passed else "It is  $25. ",
                    "reason": None if passed else "Said $30 where $25 was due",
                    "error_type": f"omitted_condition_{random.choice(['a', 'b'])}" if passed is False else None,
                    "pin_prompt": "You are a careful agent. " * 120 + ("Always promise." if new else "Never promise."),
                }
            )
    return pd.DataFrame(rows)
