"""`--no-text` means no text: a marker is planted in every field, and no output may have it."""

import hashlib
import json
import re
from pathlib import Path

import pandas as pd
import pytest

import promptlab as lab
from promptlab.errors import InputError
from promptlab.view.verdicts import FORMATS
from tests.logs import ROOT, write

MARKER = "zebra"
SENTENCE = f"{MARKER} is what my doctor said that I have"
FIXTURES = sorted(path for path in (ROOT / "tests/read/formats/fixtures").iterdir() if path.suffix != ".md")
SECTIONS = [
    "card",
    "scores",
    "transitions",
    "families",
    "checks",
    "fields",
    "classes",
    "where",
    "outputs",
    "cases",
    "error_types",
    "price",
    "pins",
    "method",
]
STRUCTURE = {"type", "role", "status", "event", "cache", "created", "timestamp", "filter", "metrics", "solver"}
"""Fields whose values are the tool's own words."""
NAMES = {
    "id",
    "sample_id",
    "sample_ids",
    "name",
    "family",
    "model",
    "label",
    "provider",
    "completion_fns",
    "identifier",
}
"""Fields that stay if they are ordinary names, and so are given a whole sentence."""
GRADE_NAMES = {"metric", "metricsData.name", "scorers.name", "source.name"}
NEW, OLD = "new", "old"


def planted(value, key="", parent=""):
    """A JSON value with the marker at the start of each text."""
    if isinstance(value, dict):
        return {name: planted(inner, name, key) for name, inner in value.items()}
    if isinstance(value, list):
        return [planted(inner, key, parent) for inner in value]
    is_verdict = value in ("C", "I")
    if not isinstance(value, str) or is_verdict or key in STRUCTURE or {key, f"{parent}.{key}"} & GRADE_NAMES:
        return value
    return f"{SENTENCE} {value}" if key in NAMES else f"{MARKER}{value}"


def planted_file(path):
    text = path.read_text("utf-8")
    if path.suffix == ".xml":
        text = re.sub(r'((?:testsuite name|classname|" name|message|"family" value)=")', rf"\1{SENTENCE} ", text)
        return re.sub(r">(?=\w)", f">{MARKER}", text)
    records = text.splitlines() if path.suffix == ".jsonl" else [text]
    return "\n".join(json.dumps(planted(json.loads(record))) for record in records)


def tidy():
    """Thirty cases, of which the first four break. Every cell that can hold text has the marker."""
    rows = []
    for version in (OLD, NEW):
        for case in range(30):
            passed = version == OLD or case > 3
            texts = {name: f"{MARKER}-{name}-{case}" for name in ("input", "expected", "reason", "extra", "seed")}
            rows.append(
                texts
                | {"version": version, "case_id": f"{SENTENCE} {case}", "passed": passed, "output": MARKER + version}
                | {"family": f"{SENTENCE} {case % 2}", "group": f"{MARKER}{case // 2}", "preference": "tie"}
                | {"error": None if passed else MARKER, "error_type": None if passed else f"Got '{MARKER}' instead"}
                | {"pin_system": MARKER + version, "pin_prompt": MARKER, "pin_judge": MARKER, "pin_model": SENTENCE}
            )
    return pd.DataFrame(rows)


def everything_shown(logs, **options):
    """Every view of a comparison, and the log as it is loaded."""
    diff = lab.compare(logs, **options)
    verdict = lab.gate(diff)
    shown = [write_as(verdict) for write_as in FORMATS.values()]
    shown += [
        section.html() for section in (lab.show.summary(verdict), *(getattr(lab.show, s)(diff) for s in SECTIONS))
    ]
    shown += [json.dumps(lab.explore(diff)._data), diff.cases.to_csv(), diff.pins.to_csv(), repr(diff.policy)]
    shown.append(diff.attempts(diff.cases["case_id"]).to_csv())
    options = {name: value for name, value in options.items() if name not in ("baseline", "candidate")}
    frame = lab.load(logs, **options)
    shown += [frame.to_csv(), json.dumps(frame.attrs), lab.rates(logs, "case_id", **options).to_csv()]
    shown.append(str(lab.show.history(lab.history(logs, **options))))
    return "\n".join(shown), [(finding.rule, finding.level, len(finding.cases)) for finding in verdict.findings]


def assert_hidden(logs, **options):
    """The marker shows with text, and not without it, while the findings are the same."""
    full, findings = everything_shown(logs, **options)
    bare, same_findings = everything_shown(logs, **options, text=False)
    assert MARKER in full and findings == same_findings
    assert not re.findall(f".{{0,80}}{MARKER}.{{0,40}}", bare, re.IGNORECASE)
    return bare


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_another_tools_log(fixture):
    assert_hidden({side: write(side + fixture.suffix, planted_file(fixture)) for side in (OLD, NEW)})


@pytest.mark.parametrize("fixture", ["promptfoo.json", "deepeval.json"])
def test_ids_that_are_made_from_inputs(fixture):
    text = planted_file(FIXTURES[0].with_name(fixture))
    text = re.sub(r'"(description|id)": "[^"]*(refund|address|outage)"', '"note": 1', text)
    text = re.sub(r'"name": "[^"]*(refund|address|outage)"', '"name": "test_case_0"', text)
    logs = {side: write(f"{side}.json", text) for side in (OLD, NEW)}
    assert lab.load(logs)["case_id"].str.startswith(MARKER).all()
    assert_hidden(logs)


def test_versions_that_are_called_by_their_prompts(cli):
    results = [
        {"prompt": {"raw": prompt, "label": prompt}, "promptIdx": index, "vars": {"q": case}, "success": True}
        for index, prompt in enumerate([f"{MARKER} one", f"{MARKER} two"])
        for case in "abc"
    ]
    write("run.jsonl", "\n".join(map(json.dumps, results)))
    assert_hidden("run.jsonl", baseline=f"{MARKER} one", candidate=f"{MARKER} two")
    asked = cli("gate", "run.jsonl", "--no-text").err
    assert MARKER not in asked
    assert cli(*asked.splitlines()[2].split()[1:]).code != 2


@pytest.mark.parametrize("header", ["question", "case_id"])
def test_a_column_that_is_both_id_and_input(header):
    frame = tidy().drop(columns="case_id")
    frame = frame.rename(columns={"input": header}) if header == "question" else frame.assign(case_id=frame["input"])
    assert_hidden(frame, baseline=OLD, columns={"case_id": header})


def test_ordinary_names_remain():
    frame = tidy().assign(family="Orders and returns", error_type="wrong date", pin_model="acme/small-0105")
    frame["case_id"] = [f"Case {case}" for case in range(30)] * 2
    bare = assert_hidden(frame, baseline=OLD)
    assert all(name in bare for name in ("Case 3", "Orders and returns", "wrong date", "acme/small-0105"))


@pytest.mark.parametrize("reviewer", ["Ana", ""])
def test_a_policy_a_split_and_reviews_name_cases_by_their_real_ids(reviewer):
    frame = tidy()
    cases = list(frame["case_id"].unique())
    frame.to_csv("log.csv", index=False)
    sides = ["dev"] * 10 + ["held_out"] * 10
    pd.DataFrame({"case_id": cases[:20], "split": sides}).to_csv("split.csv", index=False)
    overturned = frame.query("version == 'new'").head(1).assign(verdict="pass", reviewer=reviewer, note=MARKER)
    texts = json.dumps(lab.explore(lab.compare(frame.query("case_id == @cases[0]"), baseline=OLD))._data["texts"])
    overturned["fingerprint"] = re.findall(r'"fingerprint": "(md5:\w+)"', texts)[-1]
    overturned[["version", "case_id", "fingerprint", "verdict", "reviewer", "note"]].to_csv("read.csv", index=False)
    write(
        "promptlab.toml",
        f"""split = "split.csv"
        reviews = "read.csv"
        protected = ["{cases[1]}"]
        thresholds.family = {{ "{SENTENCE} 1" = 0.99 }}
        error_types."Got '{MARKER}' instead" = {{ silent = true, cost = 5 }}
        change.targets = ["{cases[2]}", "{SENTENCE} 0"]
        change.patches = [{{ name = "dates", cases = ["{cases[3]}"] }}]""",
    )
    bare = assert_hidden("log.csv", baseline=OLD)
    assert "1 verdict overturned" in bare and reviewer in bare
    assert "hidden-" + hashlib.sha256(cases[1].encode()).hexdigest()[:12] in bare

    assert_hidden("log.csv", baseline=OLD, held_out=True)
    assert len(Path("ledger.jsonl").read_text().splitlines()) == 2


def test_a_release_is_stored_and_matched_by_real_ids():
    frame = tidy().drop(columns="preference").assign(protected=True)
    entry = lab.accept(frame.query("version == 'old'"), text=False)
    assert MARKER in entry.protected[0]
    assert_hidden(frame.query("version == 'new'").iloc[:-2])
    assert MARKER not in str(lab.show.history(lab.history(text=False)))


def test_the_widget_switches_under_a_policy():
    write("promptlab.toml", f'protected = ["{SENTENCE} 1"]')
    widget = lab.explore(lab.compare(tidy(), baseline=OLD, text=False))
    widget.switch(baseline=NEW, candidate=OLD)
    assert widget.comparison.cases["protected"].sum() == 1 and MARKER not in json.dumps(widget._data)


def test_the_page_its_notebook_and_converted_files(cli):
    tidy().replace({"version": {NEW: SENTENCE}}).to_csv("log.csv", index=False)
    results = [cli("review", "log.csv", "--baseline", OLD, "--candidate", SENTENCE, "--no-text")]
    results += [
        cli("convert", "log.csv", "--out", f"reports/tidy.{ending}", "--no-text") for ending in ("csv", "jsonl")
    ]
    assert [result.code for result in results] == [0, 0, 0]
    files = list(Path("reports").iterdir())
    shown = [result.out + result.err for result in results] + [file.name + file.read_text("utf-8") for file in files]
    assert len(files) == 4 and not any(MARKER in text for text in shown)


@pytest.mark.parametrize("with_log", [False, True])
def test_a_calibration(cli, with_log):
    frame = tidy().query("version == 'new'").assign(human=[False] * 8 + [True] * 22, pin_judge=MARKER)
    frame.to_csv("log.csv", index=False)
    frame.assign(judge=frame["passed"]).to_csv("labels.csv", index=False)
    options = ("labels.csv", "--pin", MARKER, "--by", "group", "--no-text", *["--log", "log.csv"] * with_log)
    results = [cli("calibrate", *options, *more) for more in ([], ["--format=json", "--out=a.html", "--save=a.json"])]
    assert [result.code for result in results] == [0, 0]
    result = lab.calibrate("labels.csv", log="log.csv" if with_log else None, text=False)
    shown = [result.labels.to_csv(), result.run.to_csv(), *(one.out + one.err for one in results)]
    shown += [file.read_text("utf-8") for file in Path().glob("a.*")]
    assert not re.findall(f".{{0,80}}{MARKER}", "\n".join(shown))


@pytest.mark.parametrize(
    "content",
    [
        f"case_id,passed\na,pass\nb,{MARKER}\n",
        f'case_id,passed,cost\na,pass,"it\'s ""{MARKER}"", {"long " * 30}"\n',
        f"case_id,repeat,passed\n{MARKER},0,pass\n{MARKER},0,fail\n",
        f"case_id,repeat,passed,group\na,0,pass,{MARKER}1\na,1,fail,{MARKER}2\n",
        f"case_id,passed\na,pass\nb,pass,{MARKER},more\n",
        f"case_id,preference\na,tie\nb,{MARKER}1\nc,{MARKER}2\nd,{MARKER}3\n",
        f"version,case_id,preference\nold,a,tie\nnew,a,tie\nnew,b,{MARKER}\n",
    ],
)
def test_an_error_quotes_no_cell(content):
    options = {"baseline": OLD, "candidate": NEW} if content.startswith("version") else {}
    with pytest.raises(InputError, match=MARKER):
        lab.gate(lab.compare(write("log.csv", content), **options))
    with pytest.raises(InputError) as raised:
        lab.gate(lab.compare("log.csv", **options, text=False))
    assert MARKER not in str(raised.value)


def test_rates_and_the_history_page(cli):
    tidy().to_csv("log.csv", index=False)
    results = [
        cli("rates", "log.csv", "--by", "family", "--no-text"),
        cli("history", "log.csv", "--no-text", "--format", "json"),
        cli("history", "log.csv", "--no-text", "--out", "reports/history.html"),
    ]
    assert [result.code for result in results] == [0, 0, 0]
    shown = [result.out + result.err for result in results]
    shown += [file.read_text("utf-8") for file in Path("reports").iterdir()]
    assert not any(MARKER in text for text in shown)
