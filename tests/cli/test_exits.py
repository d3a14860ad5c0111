"""Exit code 1 means block, so nothing else may end in it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.logs import ASSISTANT

GATE = [sys.executable, "-m", "promptlab", "gate", ASSISTANT, "--baseline", "v7", "--candidate", "v9"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_verdict_that_cannot_be_written_is_an_error():
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(GATE, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)


def test_a_reader_that_stops_early_leaves_the_verdicts_code():
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run(GATE, stdout=writer, check=False).returncode == 0
    os.close(writer)


@pytest.mark.parametrize(
    ("words", "code"),
    [(["gate", "absent.csv"], 2), (["gate", "--no-such"], 2), (["rates", str(ASSISTANT)], 141), (["--help"], 141)],
)
def test_a_closed_pipe_never_looks_like_a_block(words, code):
    reader, writer = os.pipe()
    os.close(reader)
    unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
    done = subprocess.run(
        [*GATE[: GATE.index("gate")], *words], stdout=writer, stderr=writer, env=unbuffered, check=False
    )
    os.close(writer)
    assert done.returncode == code
