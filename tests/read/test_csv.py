"""A CSV file gives the rows that were written, each on its line, or an error that names the line."""

import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import promptlab as lab
from promptlab.read.files import HEAD
from promptlab.read.recognise import read_table
from tests.logs import write

HEADER = ["case_id", "passed", "output"]
CELLS = st.sampled_from(["a", "é", "", '5" nail', '"x\ny"', '"x\n\n,\ny"', '"q""é"', '"a,b"'])
ROWS = st.lists(CELLS, min_size=1, max_size=3).map(lambda cells: ",".join(["c", *cells]))
FULL_ROWS = st.tuples(CELLS, CELLS).map(lambda cells: ",".join(["c", *cells]))
FILLERS = st.sampled_from(["", " ", ",", ",,", ",,,,", ",".join(HEADER)])


def by_the_standard_library(text):
    """Each row by its line, and the line of the first fault, according to Python's `csv`."""
    reader = csv.reader(io.StringIO(text), strict=True)
    rows, line = {}, 1
    try:
        for row in reader:
            if "".join(row).strip() and row != HEADER:
                if len(row) < len(HEADER) or any(row[len(HEADER) :]):
                    return rows, line
                rows[line] = row[: len(HEADER)]
            line = reader.line_num + 1
    except csv.Error:
        return rows, line
    return rows, None


@settings(max_examples=120, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    lines=st.lists(st.one_of(FULL_ROWS, FILLERS, ROWS), min_size=1, max_size=5),
    cut=st.integers(0, 4),
    windows_ends=st.sampled_from([0, 1, -1]),
)
def test_rows_and_faults_are_those_of_another_parser(lines, cut, windows_ends):
    text = "\n".join([",".join(HEADER), "first,1,row of text", *lines, ""])
    text = text[: len(text) - cut]
    rows, fault = by_the_standard_library(text)
    path = write("a.csv", text.replace("\n", "\r\n", windows_ends))
    if fault:
        with pytest.raises(lab.InputError, match=f"a.csv, line {fault}:"):
            read_table(path)
        return
    table = read_table(path)
    assert table.fillna("").replace("\r", "", regex=True).to_numpy().tolist() == list(rows.values())
    assert [table.attrs["place"](row) for row in table.index] == [f"a.csv, line {line}" for line in rows]


@pytest.mark.parametrize("title", ['"March\nresults"', '"Best" run', 'The 5" run', "ID,12"])
def test_no_row_is_lost_under_a_title(title):
    table = read_table(write("a.csv", f"{title}\n\ncase_id,passed,output,a,b\nx,1,,,\ny,0,,,\n"))
    assert table["case_id"].tolist() == ["x", "y"]


def test_a_header_of_several_lines_and_many_columns():
    others = [f"x{number}" for number in range(40)]
    text = ",".join(['"Case\r\nID"', "passed", *others]) + "\r\n" + ",".join(["a", "1", *others]) + "\r\n"
    frame = lab.load(write("a.csv", text))
    assert frame[["case_id", "x39"]].to_numpy().tolist() == [["a", "x39"]]


def test_a_cut_quote_is_found_among_many_files():
    for number in range(300):
        write(f"run/{number}.csv", f'version,case_id,passed,output\nv,c{number},1,"x"\n')
    write("run/7.csv", 'version,case_id,passed,output\nv,a,1,"x"\nv,b,0,"cut')
    with pytest.raises(lab.InputError, match="7.csv, line 3: a quoted value is cut off"):
        lab.rates("run")


def test_a_bad_value_is_named_though_another_file_needs_mending():
    write("run/a.csv", "version,case_id,passed\n" + "v,a,1\n" * 100_000 + " \n")
    write("run/b.csv", "version,case_id,passed\nv,b,maybe\n")
    with pytest.raises(lab.InputError, match="b.csv, line 2: passed is 'maybe'"):
        lab.rates("run")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("padding", ["", "x"])
def test_a_file_longer_than_its_head_in_any_encoding(encoding, padding):
    """With one of the paddings, the head ends in the middle of a character."""
    text = f"case_id,passed,café\na{padding},1,{'é' * HEAD}\n€,0,é\n"
    table = read_table(write("a.csv", text.encode(encoding)))
    assert table.iloc[-1].to_dict() == {"case_id": "€", "passed": "0", "café": "é"}


@pytest.mark.parametrize("text", ["3.5\n4\n3.5\n", "-1\n1\n-1\n", "0,1\n1,1\n0,1\n", "pass\nfail\npass\n"])
def test_a_first_row_of_values_is_no_header(text):
    with pytest.raises(lab.InputError, match="has no header"):
        lab.load(write("log.csv", text), columns={"case_id": "@row"})


@pytest.mark.parametrize("ending", ["", "\n"])
def test_between_tabs_a_cell_may_start_with_a_quote_that_is_only_text(ending):
    text = 'case_id\toutput\tpassed\na\t"Help" is a song\tyes\nb\t"a ""b"""\tno\nc\t"open\tno' + ending
    assert list(lab.load(write("log.tsv", text))["output"]) == ['"Help" is a song', 'a "b"', '"open']


@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_quoted_cell_between_tabs_that_was_cut_off_is_refused(ending):
    with pytest.raises(lab.InputError, match="line 3: a quoted value is cut off"):
        lab.load(write("log.tsv", 'case_id\tpassed\toutput\na\tyes\tfine\nb\tno\t"it was cu' + ending))


def test_a_row_that_differs_from_the_header_only_in_an_unnamed_column_is_kept():
    log = write("log.csv", ",0,1\na,1,1\nb,0,1\nc,0,0\n")
    assert len(lab.load(log, columns={"case_id": "@row", "passed": "1"})) == 3


def test_the_numbers_that_pandas_gives_its_columns_are_a_header():
    assert len(lab.load(write("log.csv", "0,1\na,1\nb,0\n"), columns={"case_id": "0", "passed": "1"})) == 2
