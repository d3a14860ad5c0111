"""An error speaks of keywords in Python, and of flags on the command line."""

import ast
import pickle
import re
import subprocess
import sys

import pytest

import promptlab as lab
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
