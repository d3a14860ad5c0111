"""A workbook reads as its CSV would, and a stray cell does not cost gigabytes."""

import openpyxl
import pytest
from openpyxl.styles import Font

import promptlab as lab
from tests.logs import write


def book_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#VALUE!", "#NAME?"])
def test_an_error_cell_is_refused_as_in_csv(error):
    book_of(["case_id", "protected", "passed"], ["a", error, False]).save("a.xlsx")
    write("a.csv", f"case_id,protected,passed\na,{error},false\n")
    for name in "a.xlsx", "a.csv":
        with pytest.raises(lab.InputError) as caught:
            lab.load(name)
        assert f" 2: protected is '{error}'. Write true or false." in str(caught.value)


def test_not_available_is_unscored_and_an_error_in_other_columns_is_text():
    book_of(["case_id", "passed", "note"], ["a", "#N/A", "#REF!"]).save("a.xlsx")
    frame = lab.load("a.xlsx")
    assert frame["passed"].isna().all() and frame["note"].tolist() == ["#REF!"]


@pytest.mark.parametrize("cells", [["Z1048576"], ["XFD1048576"], ["XFD1", "A1048576"]])
def test_a_stray_cell_far_from_the_table_is_refused_at_once(cells):
    book = book_of(["case_id", "passed"], ["a", True])
    for cell in cells:
        book.active[cell] = " "
    book.save("a.xlsx")
    with pytest.raises(lab.InputError, match="a.xlsx: sheet1 reaches row 1048576 and column .*5,000,000 empty cells"):
        lab.load("a.xlsx")


def test_far_formatting_and_a_near_stray_cell_are_harmless():
    book = book_of(["case_id", "passed"], ["a", True])
    book.active["Z1048576"].font = Font(bold=True)
    book.active["Z1000"] = " "
    book.save("a.xlsx")
    assert lab.load("a.xlsx")["case_id"].tolist() == ["a"]


@pytest.mark.parametrize("case", ["question", "name"])
def test_sheets_without_ids_are_versions_if_they_are_laid_out_alike(case):
    book = openpyxl.Workbook()
    sheets = {"old": [[case, "passed"], ["a", True]], "new": [[case, "passed"], ["a", False]], "list": [[case], ["a"]]}
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("a.xlsx")
    frame = lab.load("a.xlsx", columns={"case_id": case})
    assert dict(zip(frame["version"], frame["passed"], strict=True)) == {"old": True, "new": False}


def test_a_sheet_that_another_repeats_with_grades_is_left_out():
    rows = [["id", "output", "passed"], ["a", "Yes", True], ["b", "No", False]]
    book = book_of(*(row[:2] for row in rows))
    graded = book.create_sheet("graded")
    for row in rows:
        graded.append(row)
    book.save("a.xlsx")
    assert lab.load("a.xlsx")[["version", "passed"]].to_numpy().tolist() == [["a", True], ["a", False]]
