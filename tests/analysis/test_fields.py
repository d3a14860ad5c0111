"""Extractors, on constructed logs."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import promptlab as lab
from promptlab.read.field_checks import MOST_FIELDS
from promptlab.view.panels import panels
from promptlab.view.verdicts import FORMATS
from tests.analysis.test_classes import answers, picks
from tests.logs import compare, findings, write
from tests.reviews import decision

FAULTS = ["wrong", "missing", "extra", "unparseable"]


def objects(expected, old, new):
    """As `answers`, with each mapping written as JSON."""
    sides = ([json.dumps(one) if isinstance(one, dict) else one for one in side] for side in (expected, old, new))
    return answers(*sides)


def invoices():
    """The candidate reorders the keys, writes totals as decimals, and writes 8 of 20 dates in another format."""
    right = [{"vendor": f"Zebra {i}", "total": 100 + i, "date": f"2026-03-{i + 1:02}"} for i in range(20)]
    new = [
        {"date": f"{i + 1}/3/2026" if i < 8 else one["date"], "total": float(one["total"]), "vendor": one["vendor"]}
        for i, one in enumerate(right)
    ]
    return objects(right, right, new).drop(columns="error")


def rates(diff):
    return diff.checks.set_index("check")["candidate_rate"].to_dict()


@pytest.mark.parametrize("layout", ["csv", "strings", "nested"])
def test_the_known_answer(layout, cli):
    frame = invoices()
    if layout == "nested":
        frame[["expected", "output"]] = frame[["expected", "output"]].map(json.loads)
    lines = "".join(json.dumps(row) + "\n" for row in frame.to_dict("records"))
    path = write("log.csv", frame.to_csv(index=False)) if layout == "csv" else write("log.jsonl", lines)
    found = cli("gate", path, "--baseline", "old", "--format", "json").json()
    assert {row["check"]: row["candidate_rate"] for row in found["checks"]} == {"vendor": 1, "total": 1, "date": 0.6}
    assert (found["counts"]["broke"], found["verdict"], found["classes"]) == (8, "block", None)


@pytest.mark.parametrize(
    ("output", "faults", "passed"),
    [
        ('{"c": [1.0, 2], "b": {"y": null, "x": 1e0}, "a": "cafe\\u00e9"}', {}, True),
        ('{"a": "cafeé", "b": {"x": true, "y": null}, "c": [2, 1]}', {"b.x": "wrong", "c": "wrong"}, False),
        ('{"a": null, "b": {"x": 1}, "c": [1, 2]}', {"a": "wrong", "b.y": "missing"}, False),
        ('{"a": "cafeé", "b": 1, "c": [1, 2]}', {"b.x": "wrong", "b.y": "wrong"}, False),
        ('{"a": "cafeé", "b": {"x": 1, "y": null, "z": 0}, "c": [1, 2]}', {"b.z": "extra"}, False),
        ('```json\n{"a": "cafeé", "b": {"x": 1, "y": null}, "c": [1, 2]}\n```', {}, False),
        *((text, dict.fromkeys(["a", "b.x", "b.y", "c"], "unparseable"), False) for text in ('{"a": ', "[1]", "")),
    ],
)
def test_faults_are_told_apart(output, faults, passed):
    right = {"a": "cafeé", "b": {"x": 1, "y": None}, "c": [1, 2]}
    diff = compare(objects([right], [right], [output]))
    found = diff.fields.query("version == 'new'").set_index("field")[FAULTS].stack()
    assert dict(found[found > 0].index.tolist()) == faults
    assert rates(diff) == {name.replace(".", "_"): name not in faults for name in ("a", "b.x", "b.y", "c")}
    assert diff.overall["candidate_rate"] == passed


def test_repeats_and_outages():
    right = {"a": 1}
    diff = compare(objects([right] * 2, [right] * 2, [['{"a": 1}', "{}", '{"a": 2}', '{"a": 3}', None], None]))
    assert diff.fields.to_numpy().tolist() == [["a", "old", 1, 1, 0, 0, 0, 0], ["a", "new", 1, 0.25, 0.5, 0.25, 0, 0]]
    assert rates(diff) == {"a": 0.25}
    links = {label: (text, cases) for label, text, cases in picks(lab.show.fields(diff))}
    assert (links["Candidate: a wrong"], links["Not compared by field"]) == (("in 1 case", [0]), ("1 case", [1]))


def test_a_late_field_is_a_check():
    right = [{"a": 1}] * 3000 + [{"a": 1, "late": 2}]
    objects(right, right, [{"a": 1}] * 3001).to_json("log.jsonl", orient="records", lines=True)
    assert rates(lab.compare("log.jsonl", baseline="old")) == {"a": 1, "late": 0}


@pytest.mark.parametrize("step", [1, -1])
def test_objects_are_found_wherever_they_come_in_the_log(step, cli):
    frame = invoices()
    plain = answers(*[["yes"] * 1500] * 3).assign(case_id=lambda rows: "plain-" + rows["case_id"])
    pd.concat([plain, frame]).assign(passed=True)[::step].to_json("log.jsonl", orient="records", lines=True)
    found = cli("gate", "log.jsonl", "--baseline", "old", "--format", "json").json()
    assert [(finding["rule"], finding["level"]) for finding in found["findings"]][:1] == [("check_worse", "block")]


def test_fields_past_the_limit_share_a_check():
    right = {f"f{i:03}": i for i in range(MOST_FIELDS + 5)}
    diff = compare(objects([right] * 2, [right] * 2, [right, right | {f"f{MOST_FIELDS + 4:03}": None}]))
    assert (len(rates(diff)), rates(diff)["other_fields"]) == (MOST_FIELDS + 1, 0.5)
    assert diff.fields["field"].nunique() == MOST_FIELDS + 5


def test_keys_that_are_text_name_no_check():
    right = [{f"Zebra{i}": "person", "Is the zebra mine?": True, "count": 1} for i in range(5)]
    assert rates(compare(objects(right, right, right))) == {"count": 1, "other_fields": 1}


def test_a_recorded_verdict_decides_passed_and_a_field_is_still_judged():
    frame = invoices().assign(passed=True)
    assert compare(frame).counts["broke"] == 0
    assert findings(frame)["check_worse"] == "block"
    assert lab.gate(compare(frame, columns={"check_date": ""})).verdict == "pass"
    assert lab.gate(compare(frame.assign(check_date=True))).verdict == "pass"


def test_a_rubric_has_no_fields():
    diff = compare(objects([{"mentions": "refund"}] * 3, ["A refund."] * 3, ["No."] * 3).assign(passed=True))
    assert diff.checks.empty and diff.fields.empty and not lab.show.fields(diff)


def test_a_policy_can_limit_a_field():
    frame = invoices().query("version == 'new'")
    assert lab.gate(compare(frame, "[thresholds]\ncheck = { vendor = 0.7 }")).verdict == "pass"
    assert lab.gate(compare(frame, "[thresholds]\ncheck = { date = 0.9 }")).verdict == "block"


def test_a_reviewer_who_overturns_a_failure_passes_its_fields():
    frame = invoices()
    reviews = [decision(frame.assign(passed=False), f"c{i}", "Ada", "pass") for i in range(8)]
    pd.DataFrame(reviews).to_csv("reviews.csv", index=False)
    diff = compare(frame, reviews="reviews.csv")
    assert (rates(diff)["date"], lab.gate(diff).verdict) == (1, "warn")

    # The baseline fails throughout, so only the field shows what the review changed.
    failing = frame.assign(passed=frame["case_id"] == "c19")
    assert findings(failing)["check_worse"] == "block"
    assert findings(failing, reviews="reviews.csv")["review_changed_verdict"] == "warn"
    assert findings(frame.assign(passed=True), reviews="reviews.csv")["check_worse"] == "block"


def test_a_release_that_lacks_the_checks_still_serves():
    frame = invoices().query("version == 'old'").assign(passed=True, check_tone=True)
    lab.accept(frame.drop(columns="expected"), candidate="old", reason="The first release")
    again = frame.assign(version="new")
    verdict = lab.gate(lab.compare(again))
    assert (verdict.verdict, list(verdict.findings)) == ("pass", [])
    assert lab.gate(lab.compare(again.drop(columns="check_tone"))).verdict == "inconclusive"


def test_a_scoring_that_lacks_the_checks_still_matches():
    frame = invoices().assign(passed=True, check_tone=True, split="held_out")
    compare(frame.drop(columns="expected"), held_out=True)
    before = Path("ledger.jsonl").read_text()
    assert rates(compare(frame, held_out=True))["date"] == 0.6
    assert Path("ledger.jsonl").read_text() == before


def test_a_loaded_frame_and_shards_give_the_same():
    frame = invoices()
    frame.loc[frame.index[-1], "expected"] = '{"late": 1}'
    whole = compare(frame)
    assert rates(compare(lab.load(frame))) == rates(whole)
    assert sorted(rates(compare(lab.load(frame, text=False))).values()) == sorted(rates(whole).values())
    assert compare(lab.load(frame)).fields.equals(whole.fields)
    paths = [write(f"{name}.csv", rows.to_csv(index=False)) for name, rows in frame.groupby("version")]
    with ThreadPoolExecutor(1) as pool:
        assert lab.compare(paths, baseline="old", executor=pool).checks.equals(whole.checks)


def test_no_value_is_shown_without_text():
    plain, hidden = (lab.gate(compare(invoices().assign(passed=True), text=text)) for text in (True, False))
    shown = [make(hidden) for make in FORMATS.values()] + [body for _, body in panels(hidden.comparison)]
    assert "Zebra" not in "".join(shown) and "3/2026" not in "".join(shown)
    assert [f.rule for f in hidden.findings] == [f.rule for f in plain.findings] and hidden.verdict == "block"
    assert "Fields" in dict(panels(plain.comparison))


def holdings():
    """Each of three people has a third of the cases, and the candidate gets Zebra Ada's share wrong."""
    right = [{"total": 1, "shares": {f"Zebra {('Ada', 'Bo', 'Cy')[i % 3]}": 1}} for i in range(60)]
    new = [one if i % 3 else {"total": 1, "shares": {"Zebra Ada": 2}} for i, one in enumerate(right)]
    return objects(right, right, new).assign(passed=True)


def all_shown(verdict):
    return "".join([*(make(verdict) for make in FORMATS.values()), *dict(panels(verdict.comparison)).values()]).lower()


def test_keys_that_only_some_cases_have_are_hashed_without_text():
    frame = holdings()
    plain, hidden = (lab.gate(compare(frame, text=text)) for text in (True, False))
    assert [(f.rule, f.level) for f in hidden.findings] == [(f.rule, f.level) for f in plain.findings]
    assert hidden.verdict == "block" and "zebra" not in all_shown(hidden)
    loaded = lab.load(frame, text=False)
    assert "zebra" not in f"{list(loaded)} {loaded.attrs}".lower() and lab.gate(compare(loaded)).verdict == "block"
    assert "zebra" not in all_shown(lab.gate(compare(lab.load(frame), text=False)))
    shown = min(rates(hidden.comparison), key=rates(hidden.comparison).get)
    for name in ("shares_zebra_ada", shown):
        assert compare(frame, text=False, metric=name).overall["candidate_rate"] == 0
    limited = findings(frame, "[thresholds]\ncheck = { shares_zebra_ada = 0.5 }", text=False)
    assert limited == findings(frame, "[thresholds]\ncheck = { shares_zebra_ada = 0.5 }")


@pytest.mark.parametrize("having", [1, 2, 19, 20])
def test_so_is_a_key_that_one_case_or_every_case_has(having, cli):
    right = [{"total": 1} | ({"Zebra Ada": "patient"} if i < having else {}) for i in range(20)]
    frame = objects(right, right, [{"total": 1}] * 20).assign(passed=True, check_tone=True)
    assert "zebra_ada" in all_shown(lab.gate(compare(frame)))
    hidden = lab.gate(compare(frame, "[thresholds]\ncheck = { total = 0.5 }", text=False))
    assert "zebra" not in all_shown(hidden) and {"total", "tone"} < set(rates(hidden.comparison))

    frame.to_csv("log.csv", index=False)
    lab.accept(frame.query("version == 'old'"), candidate="old", reason="The first release")
    later = frame.query("version == 'new'").replace("Zebra Ada", "Bo", regex=True)
    assert "zebra" not in all_shown(lab.gate(lab.compare(later, text=False)))
    for command in ["history"], ["rank", "log.csv"], ["rates", "log.csv"]:
        for metric in [], ["--metric", "absent"]:
            result = cli(*command, *metric, "--no-text")
            assert result.code == len(metric) and "zebra" not in (result.out + result.err).lower()


def test_a_hashed_key_leaves_a_notes_own_words_alone():
    frame = objects(*[[{"output": 1, "expected": 2}] * 3] * 3)
    assert compare(frame, text=False).notes == compare(frame).notes != []


def test_so_are_those_of_an_accepted_release():
    frame = holdings()
    lab.accept(frame.query("version == 'old'"), candidate="old", reason="The first release")
    later = frame.query("version == 'new'").replace("Zebra Bo", "Zebra Di", regex=True)
    plain, hidden = (lab.gate(lab.compare(later, text=text)) for text in (True, False))
    assert [f.rule for f in hidden.findings] == [f.rule for f in plain.findings]
    assert "zebra_bo" in all_shown(plain) and "zebra" not in all_shown(hidden)


@pytest.mark.parametrize(("odd", "graded"), [('{"b": 2, "a": 1}', 6), ('{"a": 1}', 3), ('{"a": 1, "b"', 3)])
def test_a_copy_of_the_expected_text_passes_only_the_fields_that_it_has(odd, graded):
    texts = ['{"a": 1, "b": 2}', odd] * 3
    rows = lab.load(pd.DataFrame({"version": "v", "case_id": list("uvwxyz"), "expected": texts, "output": texts}))
    assert rows["check_b"].count() == rows["check_b"].sum() == graded
