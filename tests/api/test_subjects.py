"""Every chart and section takes any result that it sensibly could, and says what it wants of any other."""

import inspect

import pytest

import promptlab as lab
from promptlab.view.subjects import public
from tests.logs import ASSISTANT, DATA, compare, log

VIEWS = [f"{module}.{name}" for module in ("plot", "show") for name in dir(getattr(lab, module))]


def view(path):
    module, name = path.split(".")
    return getattr(getattr(lab, module), name)


@pytest.fixture(scope="module")
def results():
    diff = lab.compare(ASSISTANT, baseline="v7", candidate="v8")
    return {
        "comparison": diff,
        "verdict": lab.gate(diff),
        "explorer": lab.explore(diff),
        "plan": lab.plan(diff),
        "history": lab.history(ASSISTANT, versions=["v7", "v8"]),
        "ranking": lab.rank(ASSISTANT),
        "calibration": lab.calibrate(DATA / "judge-labels.csv", human="first"),
        "split": lab.split(ASSISTANT, "family"),
        "status": lab.ledger(ASSISTANT, split=DATA / "assistant-split.csv"),
        "rates": lab.rates(ASSISTANT),
    }


@pytest.mark.parametrize("path", VIEWS)
def test_a_view_takes_the_results_that_its_help_names_and_refuses_the_rest(path, results):
    function = view(path)
    wanted = function.__doc__.splitlines()[-1]
    assert next(iter(inspect.signature(function).parameters)) in wanted
    taken = {kind for kind in results if kind in wanted.partition(" is ")[2]}
    taken |= {"verdict", "explorer"} if "comparison" in taken else set()
    assert taken
    for kind, given in (results | {"path": ASSISTANT, "log": log("+", "+"), "none": None}).items():
        refused = ""
        try:
            function(given)
        except lab.InputError as error:  # A chart may also lack the data that it needs.
            refused = str(error)
        assert refused.startswith(f"lab.{path} takes ") == (kind not in taken), kind


def test_a_stand_in_gives_what_the_result_itself_would(results):
    explorer = results["explorer"]
    for name, own in {"families": "comparison", "summary": "verdict", "plan": "plan", "trends": "history"}.items():
        assert str(view(f"show.{name}")(explorer)) == str(view(f"show.{name}")(results[own]))
    assert lab.plot.transitions(diff=explorer).to_dict() == lab.plot.transitions(results["comparison"]).to_dict()
    assert lab.plot.balance(results["status"]).to_dict() == lab.plot.balance(results["status"].split).to_dict()
    assert lab.gate(explorer).findings == results["verdict"].findings
    assert "accepted" in str(lab.show.entries(lab.accept(log(["+"], []))))


def test_an_explorer_stands_for_the_versions_on_show():
    explorer = lab.explore(compare(log(["+"], ["-"])))
    explorer.switch(baseline="new", candidate="old")
    assert lab.gate(explorer).comparison.candidate == "old"


def test_a_split_with_no_strata_has_no_balance_to_draw():
    with pytest.raises(lab.InputError, match="no strata"):
        lab.plot.balance(lab.ledger(split=DATA / "assistant-split.csv"))


def test_a_new_view_needs_only_its_annotation(results):
    class League: ...

    def podium(league: "League"):
        return league

    def candidate(diff: lab.Comparison):
        return diff.candidate

    assert public(candidate, "candidate")(results["explorer"]) == "v8"
    assert isinstance(public(podium, "podium")(League()), League)
    with pytest.raises(lab.InputError, match="podium takes a lab.League, and was given a Plan"):
        public(podium, "podium")(results["plan"])
