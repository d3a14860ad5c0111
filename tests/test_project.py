"""The project as a whole: its layers, its help, its wheel and its docs."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import promptlab as lab
from promptlab.cli import COMMANDS
from tests.logs import ASSISTANT, DATA, ROOT

LAYERS = (
    "wording errors schema write read policy stats metrics holdout analysis judges rules view api report record cli"
)
RANK = {name: rank for rank, name in enumerate(LAYERS.split())}
PACKAGE = ROOT / "promptlab"
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports(path, at_run_time=False):
    """The modules that a file imports, inside its functions too."""
    tree = ast.parse(path.read_text())
    for node in ast.walk(tree):
        if at_run_time and isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from (name if name in MODULES else node.module for name in names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_go_one_way():
    for module, path in MODULES.items():
        own = [*module.split("."), ""][1]
        for name in imports(path) if own in RANK else ():
            package, layer = [*name.split("."), ""][:2]
            if package == "promptlab" and layer != own:
                assert RANK[layer] < RANK[own] if layer else own == "cli", f"{path} imports {name}"
                assert layer != "record" or own == "cli", f"{path} imports {name}"
            assert own != "stats" or package not in ("pandas", "duckdb", "pyarrow", "altair"), f"{path} imports {name}"


def test_no_modules_import_each_other():
    """`plot` loads its charts by name, so for it the imports that only a type checker follows count too."""
    graph = {name: set(imports(path, name != "promptlab.view.plot")) & set(MODULES) for name, path in MODULES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_a_module_imported_by_name_is_below_the_one_that_imports_it():
    by_name = {name for name, path in MODULES.items() if "import_module" in path.read_text()}
    # Each of these loads only its own package's modules, or is at the top.
    own_modules = {"promptlab.view.plot", "promptlab.metrics.kinds"}
    on_top = {"promptlab", "promptlab.cli", "promptlab.report.speed", "promptlab.record.resources"}
    assert by_name <= own_modules | on_top


def test_only_the_door_opens_a_log():
    assert {name for name, path in MODULES.items() if "open_log(" in path.read_text()} == {
        "promptlab.read.log",
        "promptlab.holdout.door",
    }


def test_the_gate_loads_nothing_that_it_does_not_use():
    arguments = ["gate", str(ASSISTANT), "--candidate", "v9"]
    code = f"from promptlab.cli import run; import sys; run({arguments}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "pandas" in loaded
    assert not {"scipy.stats", "statsmodels", "altair", "matplotlib", "papermill", "IPython", "openai", "jinja2"} & set(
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


@pytest.mark.parametrize("versions", ["highest", "lowest-direct"])
def test_a_wheel_in_a_fresh_environment_renders_a_review(versions):
    def uv(*words):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *words], check=True)

    uv("build", "--wheel", "--out-dir", "dist", ROOT)
    uv("venv", "--python", sys.executable, "fresh")
    # Given pyproject.toml, uv counts our own dependencies as direct.
    wanted = [*Path("dist").glob("*.whl"), "--requirements", ROOT / "pyproject.toml"]
    uv("pip", "install", "--python", "fresh", "--resolution", versions, *wanted)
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
