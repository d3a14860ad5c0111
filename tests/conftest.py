import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def corpus():
    """The folder of public logs and labels, which are not part of the project."""
    folder = os.environ.get("PROMPTLAB_CORPUS")
    if not folder:
        pytest.skip("PROMPTLAB_CORPUS is not set")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Every test starts in a folder with no policy and no ledger."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    """Run a command in this process. The result has `code`, `out`, `err` and, if it printed JSON, `json()`."""
    from promptlab.cli import run

    def call(*arguments):
        code = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err, json=lambda: json.loads(out, parse_constant=pytest.fail))

    return call
