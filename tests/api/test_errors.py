"""An error speaks of keywords in Python, and of flags on the command line."""

import ast
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest

import promptlab as lab
from promptlab.view.section import Section
from promptlab.wording.keywords import as_keywords
from tests.logs import ASSISTANT, ROOT, log, write


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("Give --held-out too, or leave out --no-text.", "Give held_out=True too, or leave out text=False."),
        ("Name both with --baseline and --candidate.", "Name both with baseline= and candidate=."),
        ("Use --column score=result.My Score. Then", 'Use columns={"score": "result.My Score"}. Then'),
        ("--column passed=NAME or --column score=NAME", 'columns={"passed": "NAME"} or columns={"score": "NAME"}'),
        ("Leave it out with --column score_a=.", 'Leave it out with columns={"score_a": ""}.'),
        ("Give --column 'check_a=A b'. Or --sample random.", 'Give columns={"check_a": "A b"}. Or sample="random".'),
        ("give --override REASON, which", 'give override="REASON", which'),
        ("Run promptlab split, give --split, or", "Run lab.split, give split=, or"),
        ("name them: old=PATH new=PATH.", 'name them: {"old": PATH, "new": PATH}.'),
        ("The log's cell is 'use --split x'. Give --split.", "The log's cell is 'use --split x'. Give split=."),
    ],
)
def test_flags_become_keywords(flags, keywords):
    assert as_keywords(flags) == keywords


@pytest.mark.parametrize(
    "message",
    [
        "Run it again without --no-log-samples, or with --log_samples, or promptfoo eval --output x.json",
        "Make it with promptlab calibrate --out.",
        "runs/a--split.csv and --split.csv do not exist.",
        """It is "it's --held-out here", and 'a --by b…""",
    ],
)
def test_what_is_not_advice_on_our_options_stays(message):
    assert as_keywords(message) == message


def test_every_flag_that_the_library_advises_has_a_keyword():
    others = {"--log_samples", "--no-log-samples", "--output"}
    of_commands_alone = {"--save", "--sheet"}
    for path in (ROOT / "promptlab").rglob("*.py"):
        raises = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Raise)]
        flags = set(re.findall(r"--[a-z][\w-]+", " ".join(map(ast.unparse, raises)))) - others - of_commands_alone
        assert path.parent.name == "cli" or not [flag for flag in flags if as_keywords(flag) == flag], path


@pytest.mark.parametrize("text", [True, False])
def test_one_error_in_python_in_a_command_and_in_a_report(cli, text):
    write("log.csv", "case_id,ok\na,try --held-out now\n")
    with pytest.raises(lab.InputError) as raised:
        lab.compare("log.csv", columns={"passed": "ok"}, text=text)
    said = str(pickle.loads(pickle.dumps(raised.value)))
    assert 'use columns={"passed": "NAME"}.' in said
    assert ("'try --held-out now'" if text else "leave out text=False") in said
    for command in "gate", "review":
        result = cli(command, "log.csv", "--column", "passed=ok", *["--no-text"] * (not text))
        assert result.err == f"promptlab: {raised.value.message}\n" and "use --column passed=NAME." in result.err


def test_a_finding_in_python_in_a_command_and_in_a_report(cli):
    frame = log("+", "+").assign(case_id="git --version now", input=["One", "Two"])
    frame.to_csv("log.csv", index=False)
    for command in ["gate"], ["review", "--out", "page.html"]:
        assert "pass --column input=." in " ".join(cli(*command, "log.csv", "--baseline", "old").out.split())
    assert "pass --column input=." in Path("page.html").read_text()
    verdict = lab.gate(lab.compare("log.csv", baseline="old"))
    said = 'git --version now. Give cases stable ids; if the column is the rendered prompt, pass columns={"input": ""}.'
    assert said in verdict.findings[0].message and "--column" not in verdict._repr_html_()


@pytest.mark.parametrize(
    ("make", "keyword"),
    [
        (lambda: lab.gate(lab.compare(log("+", "+")[:1])), "baseline="),
        (
            lambda: lab.gate(lab.compare(log("+", "+").drop(columns="passed").assign(x=[2.5, 9]), baseline="old")),
            "columns=",
        ),
        (lambda: lab.show.rates(lab.rates(lab.example("summaries.csv"))), "metric="),
        (lambda: lab.calibrate(lab.example("judge-labels.csv"), human="first", ledger="l.jsonl"), "held_out=True"),
    ],
)
def test_what_a_notebook_shows_names_keywords(make, keyword):
    result = make()
    shown = repr(result if isinstance(result, Section) else lab.show.glance(result))
    prose = re.sub(r"(?m)^ +promptlab .*", "", shown)
    assert keyword in prose and "--" not in prose


def test_names_that_look_like_flags_are_listed_as_they_are():
    with pytest.raises(lab.InputError, match="Use one of: run --by a, run --split b"):
        lab.compare(log("+", "+").assign(version=["run --by a", "run --split b"]), baseline="x")


def test_a_split_is_advised_with_its_own_keywords():
    with pytest.raises(lab.InputError, match="Give the earlier split, with extend="):
        lab.split(ASSISTANT, retire=True)


def test_ipython_shows_the_message_alone(tmp_path):
    code = "import promptlab as lab; lab.load('absent.csv')"
    command = [sys.executable, "-m", "IPython", f"--ipython-dir={tmp_path}", "-c", code]
    shown = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    assert shown.strip() == "InputError: absent.csv does not exist. Check the path."
