import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpus():
    """The folder of public logs and labels, which are not part of the project."""
    folder = os.environ.get("PROMPTLAB_CORPUS")
    if not folder:
        pytest.skip("PROMPTLAB_CORPUS is not set")
    return Path(folder).resolve()
