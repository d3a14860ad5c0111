"""A large log's page reads its text in one pass, and says what it would have said after two."""

import numpy as np
import pandas as pd
import pytest

import promptlab as lab
from promptlab.analysis.comparison import evidence_of
from promptlab.read.reading import Reading
from promptlab.view.excerpt import excerpt_of
from promptlab.view.explorer import explorer_data

CASES = np.arange(12_000)


def compared(output):
    """`output` gives a version's output on a case."""
    rows = [
        {"version": version, "case_id": f"c{case:05}", "passed": case % step > 0, "output": output(version, case)}
        for version, step in (("a", 7), ("b", 5))
        for case in CASES
    ]
    return lab.compare(pd.DataFrame(rows), baseline="a", candidate="b")


def prose(version, case):
    return f"An answer of more than forty characters, by {version} on case {case}."


def test_free_text_takes_one_pass_for_both_sections(monkeypatch):
    diff, passes, select = compared(prose), [], Reading.select
    monkeypatch.setattr(Reading, "select", lambda *given: passes.append(given) or select(*given))
    assert not lab.show.outputs(diff)
    assert prose("b", 5) in lab.show.cases(diff).html()
    assert len(passes) == 1


def test_the_excerpt_has_the_text_that_the_whole_log_has():
    diff = compared(prose)
    evidence, excerpt = evidence_of(diff), excerpt_of(diff)
    assert excerpt.log is not evidence.log
    assert explorer_data(evidence, excerpt.order, excerpt.log) == explorer_data(evidence, excerpt.order, evidence.log)


@pytest.mark.parametrize(
    ("output", "agreement"),
    [
        (lambda version, case: prose(version if case < 11_340 else "both", case), "5.5%"),
        (lambda version, case: f"label {version}{case % 3}", "0.0%"),
        (lambda version, case: prose(version if case % 100 else "both", case) if case < 20 else "same", "99.8%"),
    ],
    ids=["only the last cases agree", "labels that never agree", "the first cases are prose"],
)
def test_outputs_that_are_worth_showing_are_measured_on_every_case(output, agreement):
    assert f"{agreement} of the time" in repr(lab.show.outputs(compared(output)))
