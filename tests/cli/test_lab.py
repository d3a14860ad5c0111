import json
from pathlib import Path

from tests.logs import ASSISTANT, write


def parameters(name):
    found = {}
    exec("".join(json.loads(Path(name).read_text())["cells"][1]["source"]), found)
    return found


def test_it_fills_in_the_notebook_with_the_last_two_versions(cli):
    log = write("it's {a} log.csv", ASSISTANT.read_bytes())
    assert cli("lab", log, "--no-open", "--no-text").out == "Notebook: explore.ipynb\n"
    found = parameters("explore.ipynb")
    assert [found[name] for name in ("logs", "baseline", "candidate", "text")] == [[str(log)], "v8", "v9", False]


def test_it_reopens_work_on_the_same_logs_and_overwrites_nothing(cli):
    write("explore.ipynb", "mine")
    cli("lab", ASSISTANT, "--no-open")
    worked = write("explore-2.ipynb", Path("explore-2.ipynb").read_text().replace("lab.show.where", "mine"))
    before = worked.read_text()
    assert "explore-2.ipynb (already there" in cli("lab", ASSISTANT, "--no-open").out
    cli("lab", ASSISTANT, "--no-open", "--baseline", "v7")
    assert parameters("explore-3.ipynb")["baseline"] == "v7"
    assert (Path("explore.ipynb").read_text(), worked.read_text()) == ("mine", before)


def test_it_finds_its_notebook_with_a_parameter_edited_and_under_another_name(cli):
    cli("lab", ASSISTANT, "--no-open")
    edited = Path("explore.ipynb").read_text().replace("baseline = 'v8'  # the version", "baseline = 'v7'  # the one")
    write("explore.ipynb", edited)
    assert parameters("explore.ipynb")["baseline"] == "v7"
    assert "explore.ipynb (already there" in cli("lab", ASSISTANT, "--no-open").out
    Path("explore.ipynb").rename("returns.ipynb")
    write("run.ipynb", edited.replace('"promptlab_lab"', '"papermill": {}, "promptlab_lab"'))
    assert "returns.ipynb (already there" in cli("lab", ASSISTANT, "--no-open").out
    assert not Path("explore.ipynb").exists()


def test_a_port_goes_to_jupyterlab(cli, monkeypatch):
    started = []
    monkeypatch.setattr("os.execv", lambda _, command: started.append(command[4:-1]))
    cli("lab", ASSISTANT, "--port", 9123)
    cli("lab", ASSISTANT)
    assert started == [["--port=9123", "--ServerApp.port_retries=0"], []]
    assert cli("lab", ASSISTANT, "--port", 70000).code == 2


def test_bad_input_writes_nothing(cli):
    assert "does not exist" in cli("lab", "absent.csv", "--no-open").err
    assert "no version 'v6'" in cli("lab", ASSISTANT, "--no-open", "--baseline", "v6").err
    assert not list(Path().iterdir())
