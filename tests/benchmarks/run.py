"""The benchmark: whole processes, interleaved, with the peers in an environment of their own.

    uv run python tests/benchmarks/run.py [GROUP ...] [--rounds 5] [--folder DIR]

It prints a Markdown table of median wall time and peak memory. The logs take about 10 GB.
"""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inspect_log
import nbformat
import other_logs
import workloads

import promptlab

BIN = Path(sys.executable).parent
LAB = str(BIN / "promptlab")
AB = ["--baseline", "a", "--candidate", "b"]
EXAMPLE = [str(promptlab.example()), "--baseline", "v7", "--candidate", "v8"]


def python(code, interpreter=sys.executable):
    return [interpreter, "-c", code]


def inner(setup, statement, interpreter=sys.executable):
    """A process that reports the time of `statement` alone."""
    return python(
        f"{setup}\nimport time\nt = time.perf_counter()\n{statement}\nprint('TIME', time.perf_counter() - t)",
        interpreter,
    )


def peers():
    if not Path("peers/bin/errorbars").exists():
        subprocess.run([BIN / "uv", "venv", "-q", "--clear", "peers"], check=True)
        packages = ["errorbars==0.2.4", "inspect-ai", "pandas", "pyarrow"]
        subprocess.run([BIN / "uv", "pip", "install", "-q", "--compile-bytecode", "-p", "peers", *packages], check=True)
    return Path("peers/bin").absolute()


def bare(files):
    reader = {".jsonl": "read_json", ".csv": "read_csv", ".parquet": "read_parquet"}[Path(files[0]).suffix]
    query = f"SELECT version, case_id, avg(passed::INT) FROM {reader}({files}) GROUP BY ALL"
    return python(f"import pandas, duckdb; duckdb.sql({query!r}).to_arrow_table().to_pandas()")


def reference(ending="jsonl"):
    return workloads.million(ending)


def gate():
    columns = "--question-col case_id --model-col version --score-col passed --sample-col repeat"
    logs = {
        "the main log": reference(),
        "with only a latency": workloads.million(everything=False),
        "with only a verdict": workloads.pair("million", "jsonl", 100_000, 5),
    }
    for name, files in logs.items():
        yield f"`gate`, {name}", [LAB, "gate", *files]
        yield f"Bare scan, {name}", bare(files)
        yield f"errorbars 0.2.4 `compare`, {name}", [peers() / "errorbars", "compare", *files, *columns.split()]
    for ending in "csv", "parquet":
        yield f"`gate`, the main log as {ending}", [LAB, "gate", *reference(ending)]
        yield f"Bare scan, the main log as {ending}", bare(reference(ending))
    yield "`gate`, the example", [LAB, "gate", *EXAMPLE]


def api():
    setup = "import pandas as pd, promptlab as lab; lab.gate(lab.compare(lab.example('claims.csv')))"
    yield "`lab.load`, 1M rows", inner(setup, f"lab.load({reference()})")
    yield (
        "`pandas.read_json`, the same",
        inner(setup, f"pd.concat(pd.read_json(f, lines=True) for f in {reference()})"),
    )
    yield (
        "`lab.compare` and `gate` on that frame",
        inner(f"{setup}; obs = lab.load({reference()})", "lab.gate(lab.compare(obs))"),
    )


def review():
    chart = "import altair as alt, pandas as pd\nalt.Chart(pd.DataFrame({'x': [1, 2]})).mark_bar().encode(x='x')"
    kernel = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(chart)], metadata=kernel), "stock.ipynb")
    yield "`review`, the example", [LAB, "review", *EXAMPLE, "--out", "example.html"]
    yield (
        "Stock papermill and nbconvert, one chart",
        ["sh", "-c", "papermill stock.ipynb out.ipynb && jupyter nbconvert --to html out.ipynb"],
    )
    yield "`review`, 1M rows", [LAB, "review", *reference(), "--out", "million.html"]


def scale():
    for rows, cases, repeats in ("1M", 100_000, 5), ("10M", 1_000_000, 5), ("100M", 100_000, 500):
        files = workloads.pair(f"scale-{rows}", "parquet", cases, repeats, text=False)
        yield f"`gate`, {rows} Parquet rows with no text, {cases:,} cases", [LAB, "gate", *files]


def shapes():
    for name, size, shape in (
        ("1,000 families", (100_000, 5), {"families": 1000}),
        ("200 attempts a case", (2_500, 200), {}),
        ("two scores too", (100_000, 5), {"scores": True}),
        ("every case flipping", (100_000, 5), {"flipping": True}),
    ):
        yield (
            f"`gate`, 1M rows, {name}",
            [LAB, "gate", *workloads.pair(name.split()[1], "parquet", *size, text=False, **shape)],
        )
    many = workloads.versions(50, 4_000, 5)
    yield "`gate`, 1M rows, 50 versions", [LAB, "gate", many, "--baseline", "v0", "--candidate", "v1"]
    for ending in "csv", "jsonl":
        yield (f"`gate`, 2,000 {ending} files of 100 rows", [LAB, "gate", workloads.small_files(2000, ending), *AB])
    yield "`history`, 50 versions", [LAB, "history", many]
    yield (
        "`split`, 100,000 cases",
        ["sh", "-c", f"rm -f made.csv; {LAB} split {reference('parquet')[0]} --by family --out made.csv"],
    )
    yield (
        "`calibrate`, 100,000 labels",
        [LAB, "calibrate", workloads.labels(100_000), "--judge", "judge", "--human", "human", "--by", "family"],
    )


def texts():
    for name, files in workloads.with_text():
        yield f"`gate`, {name}", [LAB, "gate", *files]
        yield f"`review`, {name}", [LAB, "review", *files, "--out", Path(files[0]).with_suffix(".html")]


def rank():
    yield "`rank`, 10 versions of 805 scored cases", [LAB, "rank", workloads.rivals(10, 805, scores=True)]
    yield "`rank`, 50 versions of 2,000 cases", [LAB, "rank", workloads.rivals(50, 2000)]
    yield "`gate`, the example", [LAB, "gate", *EXAMPLE]


def readers():
    if not Path("log.eval").exists():
        inspect_log.write(Path("log.eval"), 10_000)
    setup = "import pandas, promptlab as lab; lab.load(lab.example('claims.csv'))"
    yield "`lab.load`, Inspect, 10,000 samples", inner(setup, "lab.load('log.eval')")
    setup_peer = "import pandas; from inspect_ai.analysis import samples_df"
    yield (
        "Inspect's `samples_df(full=True)`, the same",
        inner(setup_peer, "samples_df('log.eval', full=True, quiet=True)", peers() / "python"),
    )
    for tool, path in other_logs.write(10_000):
        yield (f"`lab.load`, {tool}, 10,000 attempts", inner(setup, f"assert len(lab.load({str(path)!r})) >= 10_000"))


def measure(command):
    """Seconds and peak megabytes. Exit codes 1 and 3 are verdicts."""
    with tempfile.TemporaryFile("w+") as out:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        out.seek(0)
        printed = out.read()
    if process.returncode not in ((0, 1, 3) if "gate" in command else (0,)) or "Traceback" in printed:
        sys.exit(f"{command} failed:\n{printed}")
    return float(printed.split("TIME")[1]) if "TIME " in printed else seconds, usage.ru_maxrss / 1024


def main():
    groups = {group.__name__: group for group in (gate, api, review, scale, shapes, texts, rank, readers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(groups))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--folder", type=Path, help="Keep the logs and peers here between runs.")
    parser.add_argument("--prepare", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    folder = (arguments.folder or Path(tempfile.mkdtemp())).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    if not arguments.prepare:
        # As pip does on installing it, and as the peers are.
        compileall.compile_dir(Path(promptlab.__file__).parent, quiet=1)
        # A child's peak memory starts at its parent's, so the logs are written by another process.
        subprocess.run([sys.executable, __file__, *arguments.groups, "--folder", folder, "--prepare"], check=True)
        print("| What | Time | Peak memory |\n|---|--:|--:|")
    for group in arguments.groups or groups:
        commands = dict(groups[group]())
        if arguments.prepare:
            continue
        rounds = [[measure(command) for command in commands.values()] for _ in range(arguments.rounds)]
        for name, results in zip(commands, zip(*rounds, strict=True), strict=True):
            seconds, memory = map(statistics.median, zip(*results, strict=True))
            print(f"| {name} | {seconds:.2f} s | {memory:,.0f} MB |", flush=True)
    if not arguments.folder:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
