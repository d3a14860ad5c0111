"""The project as a whole: its layers, its help, its wheel and its docs."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import promptlab as lab
from promptlab.cli import COMMANDS
from tests.logs import ASSISTANT, DATA, ROOT

LAYERS = [
    "errors schema figures atomic spreadsheet display shipped",
    "read stats",
    "toml_file",
    "policy",
    "analysis",
    "release",
    "api",
    "calibrating",
    "view",
    "report record",
    "cli",
    "__init__ __main__",
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names.split()}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_go_one_way():
    for path in (ROOT / "promptlab").rglob("*.py"):
        own = path.relative_to(ROOT / "promptlab").parts[0].removesuffix(".py")
        for name in imports(path):
            package, layer = [*name.split("."), ""][:2]
            if package == "promptlab" and layer != own:
                rank = RANK[layer or "__init__"] if layer or own != "cli" else 0
                assert rank < RANK[own] or rank == RANK[own] == 0, f"{path} imports {name}"
                assert layer != "record" or own == "cli", f"{path} imports {name}"
            assert own != "stats" or package not in ("pandas", "duckdb", "pyarrow", "altair"), f"{path} imports {name}"


def test_the_gate_loads_nothing_that_it_does_not_use():
    arguments = ["gate", str(ASSISTANT), "--candidate", "v9"]
    code = f"from promptlab.cli import run; import sys; run({arguments}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "pandas" in loaded
    assert not {"scipy", "statsmodels", "altair", "matplotlib", "papermill", "IPython", "openai", "jinja2"} & set(
        loaded
    )


def test_every_public_name_exists_and_is_in_the_reference():
    reference = (ROOT / "docs/api.md").read_text()
    for name in dir(lab):
        assert getattr(lab, name).__doc__ and f"lab.{name}" in reference, name


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(cli, command):
    result = cli(command, "--help")
    assert result.code == 0 and re.search(rf"Examples?:\s+promptlab {command}", result.out)


def test_a_wheel_in_a_fresh_environment_renders_a_review():
    def uv(*words):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *words], check=True)

    uv("build", "--wheel", "--out-dir", "dist", ROOT)
    uv("venv", "--python", sys.executable, "fresh")
    uv("pip", "install", "--python", "fresh", *Path("dist").glob("*.whl"))
    shutil.copy(DATA / "claims.csv", "log.csv")
    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    subprocess.run(
        [next(Path("fresh").glob("*/promptlab*")), "review", "log.csv", "--out", "r.html"], check=True, env=env
    )
    assert "1 protected case broke" in Path("r.html").read_text()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_the_docs_run(page, cli):
    """A page's `sh` and `python` blocks, in order. A `toml` block whose first line names a file is saved as that."""
    shutil.copytree(DATA, "data")
    text, names = page.read_text(), {}
    assert all((page.parent / link).exists() for link in re.findall(r"\]\((?!http|#)([^)#]+)", text))
    for language, block in re.findall(r"^```(sh|python|toml)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(block, names)
        elif language == "toml" and (file := re.match(r"# (\S+\.toml)", block)):
            Path(file[1]).write_text(block)
        for line in block.replace("\\\n", " ").splitlines() if language == "sh" else ():
            expected = int(code[1]) if (code := re.search(r"# exits (\d)", line)) else 0
            words = shlex.split(line.removeprefix("pip install uv && ").removeprefix("uv run "), comments=True)
            if words[:1] == ["promptlab"] and not {">", "|"} & set(words):
                result = cli(*words[1:])
                assert result.code == expected, f"{line}\n{result.err}"
            elif words and words[0] not in ("pytest", "pip"):
                path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
                assert (
                    subprocess.run(line, shell=True, env=os.environ | {"PATH": path}, check=False).returncode
                    == expected
                ), line
