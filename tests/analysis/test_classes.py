"""Classifiers, on constructed logs and on banking77."""

import base64
import html
import re
import zlib

import numpy as np
import pandas as pd
import pytest

import promptlab as lab
from promptlab.read.log import Log
from promptlab.view.panels import panels
from promptlab.view.verdicts import FORMATS
from tests.logs import ASSISTANT, DATA, compare

EXPECTED = ["cat", "cat", "cat", "dog", "dog", "sea lion"]
OLD = ["cat", "cat", "dog", "dog", "dog", "sea lion"]
NEW = ["cat", "dog", "dog", "dog", "wolf", "Sea-lion."]


def answers(expected=EXPECTED, old=OLD, new=NEW):
    """Each output is a case's one answer, or a list of its attempts'. None is an outage."""
    rows = [
        {"version": version, "case_id": f"c{i}", "expected": expected[i], "output": output}
        | {"error": "timeout" if output is None else None}
        for version, outputs in (("old", old), ("new", new))
        for i, attempts in enumerate(outputs)
        for output in (attempts if isinstance(attempts, list) else [attempts])
    ]
    return pd.DataFrame(rows)


def picks(section):
    """Each link's label, its text and the positions of its cases."""
    for label, members, text in re.findall(r'data-pick="(.*?)".*?data-members="(.*?)">(.*?)</span>', section.html()):
        bits = np.unpackbits(np.frombuffer(zlib.decompress(base64.b64decode(members)), np.uint8))
        yield html.unescape(label), text, np.flatnonzero(bits).tolist()


def test_figures_match_a_hand_computation():
    diff = compare(answers())
    table = diff.classes.set_index("label").loc[["cat", "dog", "sea lion"]]
    assert table["baseline_f1"].tolist() == pytest.approx([4 / 5, 4 / 5, 1])
    assert table["candidate_precision"].tolist() == pytest.approx([1, 1 / 3, np.nan], nan_ok=True)
    assert table["candidate_recall"].tolist() == pytest.approx([1 / 3, 1 / 2, 0])
    assert table["candidate_f1"].tolist() == pytest.approx([1 / 2, 2 / 5, 0])
    assert diff.confusions.to_numpy().tolist() == [
        ["cat", "dog", "other class", 1, 2, 1],
        ["dog", "wolf", "unknown", 0, 1, 1],
        ["sea lion", "Sea-lion.", "near miss", 0, 1, 1],
    ]


def test_another_class_is_never_a_near_miss():
    diff = compare(answers(["C", "C", "C#", "C#"], ["C", "C", "C#", "C#"], ["C#", "c", "C#", ""]))
    kinds = diff.confusions.set_index("output")["kind"].to_dict()
    assert kinds == {"C#": "other class", "c": "near miss", "": "unknown"}


def test_repeats_outages_and_absent_cases(cli):
    new = [["cat", "wolf", "wolf", "dog", None], "cat", None, "dog", "sea lion"]
    answers(new=new).to_csv("log.csv", index=False)
    found = cli("gate", "log.csv", "--baseline", "old", "--format", "json").json()["classes"]
    assert (found["baseline_unknown"], found["candidate_unknown"]) == (0, 2)
    # Of c0, c1, c3 and c4: cat is right on 1.25 of 2, and dog on 1 of 2 while it is given 1.25 times.
    assert found["baseline_macro_f1"] == 1
    assert found["candidate_macro_f1"] == pytest.approx((2.5 / 3.25 + 2 / 3.25) / 2)
    links = {label: cases for label, _, cases in picks(lab.show.classes(compare(answers(new=new))))}
    assert (links["Not compared by class"], links["With unscored attempts"]) == ([2, 5], [0])


@pytest.mark.parametrize("new", [NEW, [["cat", "dog"], "dog", "cat", ["wolf", "dog", "cat"], "dog", "cat"]])
def test_every_number_and_mark_leads_to_its_cases(new):
    diff = compare(answers(new=new))
    links = list(picks(lab.show.classes(diff)))
    assert all(int(re.search(r"\d+", text)[0]) == len(cases) for _, text, cases in links)
    cases_of = {label: cases for label, _, cases in links}
    assert cases_of["Baseline: dog for cat"] == [2]
    assert cases_of["Changed: dog for cat"] == ([1] if new is NEW else [0, 1, 2])
    for side in ("baseline", "candidate", "change"):
        marks = [mark for mark in lab.plot.classes(diff, of=side).data["values"] if mark["text"]]
        assert marks and {mark["pick"] for mark in marks} <= cases_of.keys()


@pytest.mark.parametrize(
    ("expected", "outputs"),
    [
        ([str(12 * (i % 7)) for i in range(40)], None),
        ([f"{i % 3} apples" for i in range(40)], None),
        ([f"${i % 3}.50" for i in range(40)], None),
        ([f"city{i}" for i in range(40)], None),
        (["Hands over to a person.", "Offers a refund."] * 20, None),
        (['{"a": "x"}', '{"a": "y"}'] * 20, None),
        (["ok"] * 40, None),
        (["yes", "no"] * 20, ["Well, that depends on many things, which I shall now go through. " * 2] * 40),
    ],
)
def test_other_answers_are_no_labels_and_take_no_pass(expected, outputs, monkeypatch):
    diff = compare(answers(expected, outputs or expected, outputs or expected).assign(passed=True))
    verdict, asked, query = lab.gate(diff), [], Log.query
    monkeypatch.setattr(Log, "query", lambda log, statement: asked.append(statement) or query(log, statement))
    assert "Classes" not in FORMATS["text"](verdict)
    assert all("LIMIT" in statement for statement in asked)
    assert diff.classes.empty and diff.confusions.empty and not lab.show.classes(diff)
    with pytest.raises(lab.InputError, match="labels"):
        lab.plot.classes(diff)


@pytest.mark.parametrize("numbers", [range(4), range(1, 6), range(-1, 2), [*range(7), *range(8, 13)]])
def test_classes_may_be_numbered(numbers):
    labels = [str(number) for number in numbers]
    diff = compare(answers(labels * 3, labels * 3, [labels[1], *labels[1:]] * 3))
    assert diff.confusions[["expected", "output", "delta"]].to_numpy().tolist() == [[labels[0], labels[1], 3]]
    assert lab.plot.classes(diff).to_dict()["layer"][0]["encoding"]["y"]["scale"]["domain"] == labels


def test_short_free_text_is_no_label():
    assert compare(answers(new=["It meows"] * 6, old=["It barks"] * 6).assign(passed=True)).classes.empty
    assert lab.compare(ASSISTANT, baseline="v7", candidate="v8").classes.empty


def test_classes_take_the_place_of_the_label_mix():
    diff = lab.compare(DATA / "router.csv", baseline="v3", candidate="v4")
    assert len(diff.outputs.mix) == 4 and "Shift" not in repr(lab.show.outputs(diff))
    assert "Classes" in dict(panels(diff))
    assert "Shift" in repr(lab.show.outputs(compare(answers().drop(columns="expected"))))


def test_against_an_accepted_release_the_candidate_is_alone(cli):
    frame = answers()
    lab.accept(frame[frame["version"] == "old"], candidate="old", reason="The first release")
    frame[frame["version"] == "new"].to_csv("new.csv", index=False)
    found = cli("gate", "new.csv", "--format", "json").json()["classes"]
    assert (found["baseline_macro_f1"], found["baseline_unknown"], found["candidate_unknown"]) == (None, None, 2)
    assert found["candidate_macro_f1"] == pytest.approx(0.3)
    assert "The baseline has no outputs" in lab.show.classes(lab.compare("new.csv")).html()


def test_no_label_is_shown_without_text():
    plain, hidden = (lab.gate(compare(answers(), text=text)) for text in (True, False))
    shown = [write(hidden) for write in FORMATS.values()] + [body for _, body in panels(hidden.comparison)]
    assert not re.search("dog|wolf|lion", "".join(shown))
    assert hidden.findings == plain.findings and hidden.comparison.classes.empty


def test_a_label_stays_text():
    labels = ["<script>x</script>", "it's"] * 3
    assert "<script>x" not in lab.show.classes(compare(answers(labels, labels, labels[::-1]))).html()


def test_banking77(corpus, cli):
    path = corpus / "real/banking77/observations.csv"
    found = cli("gate", path, "--baseline", "gpt-5.2", "--candidate", "claude-sonnet-4.5", "--format", "json").json()
    classes = found["classes"]
    assert [classes["baseline_macro_f1"], classes["candidate_macro_f1"]] == pytest.approx([0.5846, 0.5733], abs=5.1e-5)
    assert (classes["baseline_unknown"], classes["candidate_unknown"], len(classes["rows"])) == (59, 38, 77)

    diff = lab.compare(path, baseline="gpt-5.2", candidate="claude-sonnet-4.5")
    assert diff.classes[["baseline_right", "candidate_right"]].sum().tolist() == [311, 311]
    top = diff.confusions.nlargest(1, "baseline").iloc[0]
    assert top[["output", "kind", "baseline", "candidate"]].tolist() == ["reverted_card_payment", "near miss", 12, 11]
    assert top["expected"].endswith("?") and diff.confusions["candidate"].max() == 11
    marks = lab.plot.classes(diff, classes=77).data["values"]
    assert sum(int(mark["cases"]) for mark in marks) == 500


def test_where_nothing_matches_the_finding_says_how_answers_are_compared():
    verdict = lab.gate(compare(answers(["11"] * 5, ["11.0"] * 5, ["11.0"] * 5)))
    assert verdict.verdict == "inconclusive" and "11.0 is not 11" in verdict.findings[0].message


def test_a_graded_blank_is_an_output_and_an_outage_is_not():
    frame = answers(["cat"] * 5, ["cat"] * 4 + [""], ["cat", "cat", "", None, ""]).replace("", None)
    found = compare(frame).outputs
    assert found.cases.set_index("case_id")["agreement"].to_dict() == {"c0": 1, "c1": 1, "c2": 0, "c4": 1}
    assert found.mix.set_index("label")["candidate"].to_dict() == {"(blank)": 0.5, "cat": 0.5}


def test_an_output_that_was_not_stored_is_no_blank():
    frame = answers(["cat"] * 3, ["", "", "dog"], ["", "", "cow"]).replace("", None)
    frame["passed"] = frame["output"].isna()
    assert compare(frame).outputs.cases.to_numpy().tolist() == [["c2", 0]]
    assert compare(frame.assign(passed=False, output=frame["output"].where(frame["version"] == "new"))).outputs is None


def test_a_column_of_the_logs_own_is_never_taken_for_the_output():
    assert compare(answers().assign(text="The same question in both versions")).outputs.agreement == 0.5
