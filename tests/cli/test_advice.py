"""Every option that an error advises is one that the command has, or comes with a command that has it."""

import re
from pathlib import Path

import pytest

import promptlab as lab
from promptlab.cli import options_by_command

LOGS = {
    "held.csv": "version,case_id,passed,output,split\na,1,1,x,held_out\nb,1,0,y,held_out\n",
    "preferred.csv": "case_id,preference,output\n1,v2,x\n2,v2,y\n",
    "scores.csv": "version,case_id,score,output,error_type\na,1,3,x,slow\nb,1,4,y,wrong\n",
    "odd.csv": "case_id,passed,output\n1,maybe,x\n",
    "labels.csv": "case_id,human\n1,pass\n",
}
MISTAKES = [
    ["held.csv"],
    ["preferred.csv"],
    ["odd.csv"],
    ["new=scores.csv"],
    ["scores.csv", "--by", "error_type"],
    ["scores.csv", "--held-out"],
    ["scores.csv", "--override", "why"],
]
COMMANDS = "gate rank rates calibrate label plan split accept ledger history convert"
STARTS = {"calibrate": ["labels.csv", "--log"], "convert": ["--out", "out.csv"]}


@pytest.mark.parametrize("command", COMMANDS.split())
def test_advice_can_be_followed(cli, command):
    options = options_by_command()
    for name, text in LOGS.items():
        Path(name).write_text(text)
    possible = [words for words in MISTAKES if set(words[1:2]) <= set(options[command])]
    errors = [cli(command, *STARTS.get(command, []), *words).err for words in possible]
    assert any(error.startswith("promptlab: ") for error in errors)
    for error in errors:
        named = [command, *re.findall(r"promptlab (\w+)", error)]
        for flag in re.findall(r"--[a-z][\w-]+", error):
            assert any(flag in options[name] for name in named), error


def test_an_option_of_another_command_is_named_with_it(cli):
    Path("held.csv").write_text(LOGS["held.csv"])
    assert "That takes promptlab review or promptlab gate, as plan has no --held-out." in cli("plan", "held.csv").err
    assert "That takes" not in cli("rates", "held.csv").err
    assert "--version" not in cli("ledger", lab.example("invoices.jsonl"), "--by", "error_type").err
