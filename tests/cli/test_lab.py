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


def test_bad_input_writes_nothing(cli):
    assert "does not exist" in cli("lab", "absent.csv", "--no-open").err
    assert "no version 'v6'" in cli("lab", ASSISTANT, "--no-open", "--baseline", "v6").err
    assert not list(Path().iterdir())
