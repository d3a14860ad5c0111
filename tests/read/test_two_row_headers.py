"""Constructed tables whose header has a row of versions and a row of measures."""

import openpyxl
import pandas as pd
import pytest

import promptlab as lab
from tests.logs import pass_rates, readings, write

RATES = {"gpt": 0.75, "llama": 0.5}
ROWS = [[f"q{i}", ["fail", "pass"][i % 4 > 0], 1 + i % 5, ["fail", "pass"][i % 2], 1 + i % 3] for i in range(20)]
BANDS = {
    "id below": [["", "gpt", "", "llama", ""], ["id", "result", "rating", "result", "rating"]],
    "id above": [["id", "gpt", "", "llama", ""], ["", "result", "rating", "result", "rating"]],
    "measures above": [["", "result", "", "rating", ""], ["id", "gpt", "llama", "gpt", "llama"]],
}


def as_csv(rows):
    return write("a.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))


def as_workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([cell or None for cell in row])
    book.save("a.xlsx")
    return "a.xlsx"


@pytest.mark.parametrize("title", [[], [["Results", "", "", "", ""], [""] * 5]], ids=["bare", "title"])
@pytest.mark.parametrize("save", [as_csv, as_workbook])
@pytest.mark.parametrize("band", BANDS)
def test_a_merged_cell_names_each_column_under_it(band, save, title):
    order = [0, 1, 3, 2, 4] if band == "measures above" else range(5)
    path = save([*title, *BANDS[band], *([row[place] for place in order] for row in ROWS)])
    assert pass_rates(path) == RATES and len(lab.load(path)) == 40


@pytest.mark.parametrize("versions_first", [False, True])
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_pivot_that_pandas_saved(name, versions_first):
    rows = [(f"q{i}", model, int(i < 20 * rate), i / 20) for model, rate in RATES.items() for i in range(20)]
    pivot = pd.DataFrame(rows, columns=["id", "model", "correct", "f1"]).pivot(index="id", columns="model")
    pivot = pivot.swaplevel(axis=1).sort_index(axis=1) if versions_first else pivot
    pivot.to_csv(name) if name.endswith(".csv") else pivot.to_excel(name)
    assert pass_rates(name) == RATES and lab.load(name)["case_id"].nunique() == 20


def test_a_versions_name_ends_where_its_verdicts_starts():
    path = as_csv([["", "Zero-shot", "", "Few-shot", ""], BANDS["id below"][1], *ROWS])
    assert pass_rates(path, **readings(path)[-1]) == {"zero_shot": 0.75, "few_shot": 0.5}


def test_a_first_row_of_data_is_no_header():
    rows = [["id", "passed", "a", "", "b", ""], *([f"q{i}", i % 2, "x", "y", "x", "y"] for i in range(6))]
    assert len(lab.load(as_csv(rows))) == 6


def test_a_fault_is_on_its_own_line():
    with pytest.raises(lab.InputError, match="line 4: gpt_rating is 'high'"):
        lab.load(as_csv([*BANDS["id below"], ROWS[0], ["q1", "pass", "high", "pass", 2], *ROWS[2:]]))


def test_the_cases_own_columns_may_come_after_the_last_version():
    header = [[*BANDS["id below"][0], "", ""], [*BANDS["id below"][1], "family", "protected"]]
    frame = lab.load(as_csv([*header, *([*row, "tax", row[0] == "q3"] for row in ROWS)]))
    assert frame["protected"].sum() == 2 and set(frame["family"]) == {"tax"}


def test_a_version_may_have_only_its_verdict():
    header = [[*BANDS["id below"][0], "rag"], [*BANDS["id below"][1], "result"]]
    assert pass_rates(as_csv([*header, *([*row, row[1]] for row in ROWS)])) == RATES | {"rag": 0.75}


def test_a_first_row_with_two_right_answers_is_no_header():
    header = ["id", "gold_city", "pred_city", "gold_name", "pred_name", "correct"]
    rows = [[f"q{i}", f"c{i}", f"c{i}", f"n{i}", f"n{i}", "yes"] for i in range(6)]
    assert len(lab.load(as_workbook([header, *rows]))) == 6


def test_a_column_that_only_one_version_has_is_still_its_own():
    header = [[*BANDS["id below"][0], ""], [*BANDS["id below"][1], "error"]]
    assert pass_rates(as_csv([*header, *([*row, ""] for row in ROWS)])) == RATES


def test_a_banner_over_notes_renames_nothing():
    header = [["", "First", "", "Second", "", ""], ["id", "by", "notes", "by", "notes", "score"]]
    assert lab.load(as_csv([*header, *([f"q{i}", "a", "b", "c", "d", i] for i in range(6))]))["score"].sum() == 15
