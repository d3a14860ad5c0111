"""The public verbs as a notebook meets them: their help, and what they make of odd arguments."""

import doctest
import inspect
import re
from importlib.metadata import version

import numpy as np
import pytest

import promptlab as lab
from tests.logs import ASSISTANT, compare, log

VERBS = [name for name in dir(lab) if inspect.isfunction(getattr(lab, name))]


@pytest.mark.parametrize("name", VERBS)
def test_help_describes_each_parameter_and_its_example_runs(name):
    verb = getattr(lab, name)
    parameters = inspect.signature(verb).parameters
    assert not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    assert re.findall(r"^    (\w+): \S", verb.__doc__, re.MULTILINE) == list(parameters)
    example = doctest.DocTestParser().get_doctest(verb.__doc__, {"lab": lab}, name, None, None)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed


def test_the_defaults_that_help_shows_are_the_real_ones():
    defaults = {name: parameter.default for name, parameter in inspect.signature(lab.load).parameters.items()}
    assert lab.load(**defaults | {"logs": ASSISTANT}).equals(lab.load(ASSISTANT))


def test_the_results_classes_and_the_version_are_exported():
    diff = compare(log(["+", "-"], ["-", "+"]))
    results = [diff, lab.gate(diff), lab.gate(diff).findings[0], lab.plan(diff), lab.explore(diff), lab.ledger()]
    results += [lab.history(ASSISTANT), lab.calibrate(lab.example("judge-labels.csv"), human="first")]
    assert isinstance(lab.accept(log(["+"], [])), lab.Entry)
    assert all(isinstance(result, getattr(lab, type(result).__name__)) for result in results)
    assert lab.__version__ == version("promptlab-toolkit")


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: lab.gate(ASSISTANT), "lab.gate takes a comparison from lab.compare, .* was given a path"),
        (lambda: lab.plan(None), "lab.plan takes a comparison .* was given None"),
        (lambda: lab.explore(log("+", "+")), "lab.explore takes a comparison .* was given a DataFrame"),
        (lambda: lab.load(compare(log("+", "+"))), "a path or a pandas DataFrame, not a Comparison"),
        (lambda: lab.calibrate(compare(log("+", "+"))), "labels as a path or a DataFrame"),
        (lambda: lab.compare("old.csv", "new.csv"), "only logs by position.*one list"),
        (lambda: lab.compare(ASSISTANT, basline="v7"), "Did you mean 'baseline'"),
        (lambda: lab.load(ASSISTANT, columns="passed=ok"), "columns= in lab.load takes a dict"),
        (lambda: lab.load(ASSISTANT, policy={"scope": "fixed"}), "a file's path or a lab.Policy, and was given a dict"),
        (lambda: lab.load(ASSISTANT, split=lab.split(ASSISTANT)), "a file's path, and was given a DataFrame"),
        (lambda: lab.load(ASSISTANT, text="False"), "True or False"),
        (lambda: lab.load(ASSISTANT, held_out="no"), "True or False"),
    ],
)
def test_a_wrong_argument_is_told_what_was_wanted(call, said):
    with pytest.raises(lab.InputError, match=said):
        call()


def test_attempts_takes_ids_however_they_come():
    frame = log(["+"] * 13, ["-"] * 13)
    diff = compare(frame.assign(case_id=frame["case_id"].str[1:]))
    row = diff.cases.query("case_id == '12'")
    for twelve in "12", 12, np.int64(12), [12], {"12"}, iter(["12", 12]), row, row["case_id"]:
        assert diff.attempts(twelve)["case_id"].tolist() == ["12", "12"]
    assert diff.attempts([]).empty
    with pytest.raises(lab.InputError, match="no case '120'. Did you mean '12'"):
        diff.attempts([1, 120])
    for wrong in None, [None], diff.families, 1.5:
        with pytest.raises(lab.InputError, match="attempts takes a case's id"):
            diff.attempts(wrong)
