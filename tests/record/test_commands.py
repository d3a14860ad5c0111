import pytest

from promptlab import cli


def test_run_then_gate(project, mock, capsys):
    project.cases(3)
    project.setup(more='[versions.v2]\nmodel = "large"')
    mock.answer = lambda body: "yes" if body["model"] == "small" else (500, {}, "down")
    gate = ["gate", "suite.jsonl", "--baseline", "v1", "--candidate", "v2"]
    assert cli.run(["run", "suite.toml"]) == 3
    printed = capsys.readouterr().out
    assert "v1: 3 attempts, 3 passed, 0 failed, 0 unscored, known cost 0.0006" in printed
    assert "Unscored, 3 attempts: HTTP 500: down" in printed
    assert cli.run(gate) == 3
    mock.script("no")
    assert cli.run(["run", "suite.toml"]) == 0
    project.write("promptlab.toml", 'protected = ["c0"]')
    assert cli.run(gate) == 1


def test_regrade(project, mock, capsys):
    mock.script("YES")
    cli.run(["run", "suite.toml"])
    project.setup(grader='kind = "exact"\nignore_case = true')
    assert cli.run(["regrade", "suite.toml"]) == 0
    assert "1 passed" in capsys.readouterr().out
    assert len(mock.requests) == 1


def test_revise_names_the_best_prompt(project, mock, capsys):
    project.setup(more='[reviser]\nmodel = "reviser"')
    mock.script("no", "Say yes. {{ input }}", "yes")
    assert cli.run(["revise", "suite.toml"]) == 0
    assert "v1-draft-1.txt" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["run", "regrade", "revise"])
def test_a_missing_extra_is_named(command, monkeypatch, capsys):
    monkeypatch.setattr("promptlab.cli.record.find_spec", lambda name: None)
    assert cli.run([command, "suite.toml"]) == 2
    assert ".[record]" in capsys.readouterr().err
