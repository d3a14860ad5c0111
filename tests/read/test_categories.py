"""A judge's categories are asked about, and a choice of column can say which of them pass."""

import pandas as pd
import pytest

import promptlab as lab
from tests.logs import pass_rates, readings, table, write


def graded(*values):
    return lambda i: values[i % len(values)]


def rates_of(results):
    return {flags: result.json()[0].get("rate") for flags, result in results.items()}


def test_a_choice_lists_the_categories_that_pass():
    log = table("a.csv", id=str, grade=graded("A", "b ", "C", ""))
    assert pass_rates(log, columns={"passed": "grade==a|B"}) == {"a": pytest.approx(2 / 3)}
    frame = lab.load(log, columns={"check_top": "grade==A"})
    assert frame["check_top"].sum() == 5 and pass_rates(frame) == {"a": pytest.approx(1 / 3)}


@pytest.mark.parametrize(("good", "bad"), [("réussi", "raté"), ("Верно", "NEÚŠPECH"), ("通过", "失败")])
def test_a_category_that_one_stray_byte_garbles_is_refused(good, bad):
    rows = f"id,grade,note\n1,{good},\n2,{good},\n3,{bad},".encode()
    options = {"columns": {"passed": f"grade=={good}"}}
    assert pass_rates(write("clean.csv", rows), **options) == {"clean": pytest.approx(2 / 3)}
    with pytest.raises(lab.InputError, match=r"old\.csv: grade is .* garbled"):
        lab.load([write("old.csv", rows + b"caf\xe9"), "clean.csv"], **options)


def test_a_category_that_no_file_has_is_refused():
    logs = [table("old.csv", id=str, grade="A"), table("new.csv", id=str, grade="C")]
    assert pass_rates(logs, columns={"passed": "grade==A"}) == {"old": 1, "new": 0}
    with pytest.raises(lab.InputError, match="grade is never AA"):
        lab.load(logs, columns={"passed": "grade==AA"})


@pytest.mark.parametrize(
    ("columns", "readings"),
    [
        (
            {"relevance": graded("RELEVANT", "RELEVANT", "PARTLY_RELEVANT", "NON_RELEVANT")},
            {"passed=relevance==RELEVANT": 0.5, "passed=relevance==RELEVANT|PARTLY_RELEVANT": 0.75},
        ),
        (
            {"result": graded("pass", "pass", "partial", "fail")},
            {"passed=result==pass": 0.5, "passed=result==pass|partial": 0.75},
        ),
        (
            {"correctness": graded("yes", "yes", "partial", "no")},
            {"passed=correctness==yes": 0.5, "passed=correctness==yes|partial": 0.75},
        ),
        ({"grade": graded("A", "A", "A", "F")}, {"passed=grade==A": 0.75, "passed=grade==F": 0.25}),
        (
            {
                "expected": "4",
                "output": graded("4", "four"),
                "label": graded("Correct", "Correct", "Correct", "Refusal"),
            },
            {"passed=label==Correct": 0.75, "passed=match(output,expected)": 0.5},
        ),
    ],
)
def test_each_way_to_pass_is_a_command(offered, columns, readings):
    assert rates_of(offered("rates", table("a.csv", id=str, **columns), "--format", "json")) == readings


def test_a_fall_in_categories_blocks(offered):
    old = table("old.csv", id=str, temp=0.1, label=graded("Correct Answer", "Correct Answer", "Refusal"))
    new = table("new.csv", id=str, temp=0.1, label="Incorrect Answer")
    assert offered("gate", old, new)["passed=label==Correct Answer"].code == 1


@pytest.mark.parametrize(
    "other",
    [
        {"difficulty": graded("easy", "hard")},
        {"expected_grade": graded("good", "bad")},
        {"label": graded("correct", "refusal")},
    ],
)
def test_categories_that_change_nothing_are_not_asked_about(other):
    assert pass_rates(table("a.csv", id=str, expected="4", output=graded("4", "5"), **other)) == {"a": 0.5}


def test_a_status_beside_a_well_known_score_is_not_asked_about():
    log = table("a.csv", id=str, faithfulness=0.5, guardrail_status=graded("passed", "blocked"))
    assert lab.rates(log)["mean"].tolist() == [0.5]


@pytest.mark.parametrize("choice", ["label==2", "label==2.0", "label!=0|1"])
def test_a_number_is_one_category_however_it_is_written(cli, choice):
    # One blank makes pandas save the baseline's 2 as 2.0.
    old = table("old.csv", 201, id=str, label=lambda i: None if i == 200 else (2, 2, 1, 0)[i % 4])
    new = table("new.csv", 201, id=str, label=lambda i: (0, 2, 1, 0)[i % 4])
    expected = {path.stem: pd.read_csv(path).label.dropna().eq(2).mean() for path in (old, new)}
    assert pass_rates([old, new], columns={"passed": choice}) == pytest.approx(expected)
    assert cli("gate", old, new, "--column", f"passed={choice}").code == 1


def test_a_category_may_have_a_decimal_comma_and_keeps_the_zeros_that_count():
    log = write("a.csv", "id;label\na;2,0\nb;2\nc;0,50\nd;20\ne;2,05\nf;v2.0\n")
    assert lab.load(log, columns={"passed": "label==2|0.5|v2"}).passed.tolist() == [True] * 3 + [False] * 3


def test_codes_for_the_winner_may_be_written_as_decimals(offered):
    log = table("a.csv", id=str, answer1_id="x", answer2_id="y", score=graded(1, 2, 2, 0, None))
    results = {flags.strip("'"): result for flags, result in offered("gate", log).items()}
    assert "62.5%" in results["preference=score==1|2|0"].out


def test_an_outcome_of_approved_and_rejected_gets_a_command():
    log = table("a.csv", id=str, **{"QA Outcome": lambda i: "Approved" if i < 15 else "Rejected"})
    assert pass_rates(log, **readings(log)[0]) == {"a": 0.75}


def test_without_text_a_question_names_only_the_usual_categories(cli):
    own = table("own.csv", id=str, judge_feedback=lambda i: f"Mentions account {i % 2}")
    asked = cli("rates", own, "--no-text").err
    assert "account" not in asked and asked.count("passed=judge_feedback==CATEGORY") == 1
    usual = table("usual.csv", id=str, grade=lambda i: ["Good", "Partially good", "Mentions account"][i % 3])
    asked = cli("rates", usual, "--no-text").err
    assert "account" not in asked and "passed=grade==Good|Partially good" in asked


def test_without_text_advice_keeps_its_own_quotations(cli):
    said = cli("rank", table("a.csv", id=str, concedes=lambda i: i < 5), "--no-text").err
    assert "(hidden)" not in said and "'passed=not(concedes)'" in said
