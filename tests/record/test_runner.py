import re
import shutil
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

from promptlab.errors import InputError
from promptlab.record.journal import open_journal
from promptlab.schema import MISSING

V2 = '[versions.v2]\nmodel = "large"'


def test_versions_share_seeds_and_run_side_by_side(project, mock):
    together = threading.Barrier(4, timeout=30)
    mock.answer = lambda body: (together.wait(), "yes")[1]
    project.cases(2)
    project.setup(more=V2, repeats=3, workers=4)
    rows = project.run()
    seeds = {v: {(r["case_id"], r["repeat"]): r["seed"] for r in rows if r["version"] == v} for v in ("v1", "v2")}
    assert seeds["v1"] == seeds["v2"]
    assert len(set(seeds["v1"].values())) == 6
    assert all(row["passed"] for row in rows)


def test_a_killed_run_resumes_with_no_row_lost_or_doubled(project, mock):
    project.cases(10)
    project.setup(repeats=2)
    reached, release = threading.Event(), threading.Event()

    def answer(body):
        if len(mock.requests) == 8:
            reached.set()
            release.wait(60)
        return "no"

    mock.answer = answer
    with subprocess.Popen([sys.executable, "-c", "from promptlab.record import run; run('suite.toml')"]) as child:
        try:
            assert reached.wait(60)
        finally:
            child.kill()
            release.set()
    assert [row["error"] for row in project.rows()] == [MISSING] * 20
    with (project.folder / ".suite.jsonl.journal").open("a") as journal:
        journal.write('{"passed": tr')
    mock.script("yes")
    rows = project.run()
    assert len({(row["case_id"], row["repeat"]) for row in rows}) == len(rows) == 20
    assert [row["passed"] for row in rows] == [False] * 7 + [True] * 13
    assert Counter(Counter(request["seed"] for request in mock.requests).values()) == {1: 19, 2: 1}
    assert not list(project.folder.glob(".*"))


def test_an_interrupted_run_lists_what_it_did_not_do(project):
    def progress(done, of):
        if done:
            raise KeyboardInterrupt

    project.cases(50)
    with pytest.raises(KeyboardInterrupt):
        project.run(progress=progress)
    rows = project.rows()
    assert (len(rows), rows[0]["passed"], rows[-1]["error"]) == (50, True, MISSING)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda p: p.write("prompt.txt", "Hi {{ input }}"), "pin_prompt"),
        (lambda p: p.setup(version='model = "large"'), "pin_model"),
        (lambda p: p.setup(version="sampling = { temperature = 1 }"), "pin_sampling"),
        (lambda p: p.setup(top="seed = 2"), "seed"),
        (lambda p: p.setup(top='store = "hashes"'), "pin_prompt"),
        (lambda p: p.write("cases.csv", "case_id,input,expected\nc0,other,yes\n"), "messages_hash"),
        (lambda p: p.write("cases.csv", "case_id,input,expected\nc0,question 0?,no\n"), "promptlab regrade"),
        (lambda p: p.setup(grader='kind = "contains"'), "promptlab regrade"),
    ],
)
def test_no_resume_under_changed_pins(project, mock, change, named):
    project.run()
    before = project.log.read_bytes()
    change(project)
    with pytest.raises(InputError, match=named):
        project.run()
    assert (project.log.read_bytes(), len(mock.requests)) == (before, 1)


def test_more_cases_repeats_and_versions_cost_only_the_new_attempts(project, mock):
    mock.script("no", "yes")
    project.run()
    project.cases(2)
    project.setup(more=V2, repeats=2)
    assert len(project.run(versions=["v2"])) == 5
    rows = project.run()
    assert (len(rows), len(mock.requests), rows[0]["passed"]) == (8, 8, False)
    assert len({row["pin_cases"] for row in rows}) == 1


def test_a_smaller_suite_drops_no_answer_and_leaves_none_missing(project, mock):
    project.cases(3)
    mock.script("yes", "no", (400, {}, ""))
    project.run()
    project.cases(1)
    assert [row["passed"] for row in project.run()] == [True, False]


def test_regrading_calls_no_model_and_needs_no_key(project, mock):
    mock.script("oh yes")
    [before] = project.run()
    project.setup(endpoint='key_env = "PROMPTLAB_NO_SUCH_VARIABLE"', grader='kind = "contains"')
    project.write("suite.toml", project.suite.read_text().replace("graders.right", "graders.mentions"))
    [after] = project.run(regrade=True)
    assert (before["passed"], after["passed"], after["error_type"], len(mock.requests)) == (False, True, None, 1)
    assert "check_right" not in after
    assert after["pin_judge"] != before["pin_judge"]
    assert after["latency_ms"] == before["latency_ms"]


def test_hashes_leave_no_text_on_disk(project, mock):
    project.cases(2)
    project.write("app.py", "def check(answer):\n    return False, answer.output\n")
    project.setup(top='store = "hashes"', grader='kind = "call"\ncall = "app:check"')
    mock.script("private", (400, {}, "cannot answer question 1"), "private")
    assert [(row["passed"], row["error"]) for row in project.run()] == [(False, None), (None, "HTTP 400")]
    first, second = project.run()
    assert first["output"] == second["output"]
    assert not any(text in project.log.read_text() for text in ("private", "question", "Be brief", "yes"))
    with pytest.raises(InputError, match="from its hash"):
        project.run(regrade=True)


@pytest.mark.parametrize("content", ['{"case_id": "c0", "passed": true}\n', "notes", "[1]\n"])
def test_another_file_is_never_overwritten(project, content):
    project.write("suite.jsonl", content)
    with pytest.raises(InputError, match="line 1"):
        project.run()
    assert project.log.read_text() == content


def test_two_runs_cannot_share_a_log(project):
    with open_journal(project.log), pytest.raises(InputError, match="another run"):
        project.run()


def test_cases_may_be_spelt_as_a_spreadsheet_has_them(project, mock):
    text = "Case ID;Question;Gold;Critical;Shop Name\r\n007;Où?;yes;Yes;North\r\n"
    (project.folder / "cases.csv").write_bytes(text.encode("cp1252"))
    (project.folder / "prompt.txt").write_bytes("[user]\r\n{{ shop_name }} {{ question }}".encode("utf-8-sig"))
    project.setup(top='keep = ["shop_name"]')
    [row] = project.run()
    assert (row["case_id"], row["input"], row["protected"], row["shop_name"]) == ("007", "Où?", True, "North")
    assert mock.requests[0]["messages"] == [
        {"role": "user", "content": "<shop_name>\nNorth\n</shop_name> <question>\nOù?\n</question>"}
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p: p.write("cases.csv", "id,input,expected\na,x,y\na,z,y\n"), "line 3 repeats the id 'a'"),
        (lambda p: p.write("cases.csv", "id,text,expected\na,x,y\n"), "no input column"),
        (lambda p: p.write("cases.csv", "id,input\na,x\n"), "no column 'expected'"),
        (lambda p: p.write("cases.csv", "id,input,expected,protected\na,x,y,maybe\n"), "line 2: protected"),
        (lambda p: p.setup(top="repeat = 3"), "unknown key 'repeat'"),
        (lambda p: p.setup(version='endpoint = "other"'), "no endpoint 'other'"),
        (lambda p: p.setup(version="sampling = { n = 3 }"), "remove n"),
        (lambda p: p.setup(version='prompt = "gone.txt"'), "gone.txt cannot be read"),
        (lambda p: p.setup(endpoint='call = "nowhere:f"'), "nowhere:f cannot be loaded"),
        (lambda p: p.setup(grader='kind = "exact"\nmax = 3'), "does not take max"),
        (lambda p: p.setup(grader='kind = "regex"\npattern = "("'), "pattern"),
        (lambda p: p.setup(grader='kind = "judge"\nrubric = "Polite."'), r"no \[judge\]"),
    ],
)
def test_a_faulty_suite_costs_no_call(project, mock, change, message):
    change(project)
    with pytest.raises(InputError, match=message):
        project.run()
    assert not mock.requests


def test_the_recorded_example_still_resumes_and_regrades_to_itself(project, mock):
    shutil.copytree(Path(__file__).parents[2] / "data/support-router", project.folder, dirs_exist_ok=True)
    project.write("suite.toml", re.sub(r"http://[^\"]+", mock.url, project.suite.read_text()))
    recorded = project.rows(project.folder / "log.jsonl")
    assert len(recorded) == 720
    assert project.run() == project.run(regrade=True) == recorded
    assert not mock.requests
