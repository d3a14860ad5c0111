"""One verdict in each of `gate`'s formats."""

from dataclasses import asdict
from typing import Any
from xml.etree import ElementTree

from promptlab.analysis.card import card
from promptlab.analysis.cases import needs_repeats
from promptlab.analysis.comparison import Comparison, classes_of, evidence_of
from promptlab.analysis.evidence import Evidence
from promptlab.analysis.outputs import are_outputs_judged
from promptlab.analysis.pairs import Pair
from promptlab.analysis.results import named
from promptlab.rules.verdict import Verdict
from promptlab.schema import SIDES
from promptlab.view.json_text import strict_json
from promptlab.view.section import Section
from promptlab.view.sections import change, results
from promptlab.view.sections.case_grid import case_grid
from promptlab.view.sections.classes import classes_in_brief
from promptlab.view.sections.correction import corrected, corrected_json
from promptlab.view.sections.error_types import error_types
from promptlab.view.sections.pins import pins
from promptlab.view.sections.summary import spellings, summary
from promptlab.view.text import as_markdown, as_text, harmless

_COUNTS = ["slice", "cases", "paired"]
_ESTIMATES = ["baseline_estimate", "candidate_estimate", "candidate_lower", "candidate_upper"]
_CHANGE = ["delta", "delta_lower", "delta_upper", "p_value", "p_adjusted", "direction", "fixed", "broke"]


def _sections(verdict: Verdict, cases: int) -> list[Section]:
    diff = verdict.comparison
    return [
        summary(verdict),
        change.card(diff),
        corrected(diff),
        results.scores(diff),
        results.families(diff),
        results.checks(diff),
        classes_in_brief(diff),
        Section("Cases", [case_grid(evidence_of(diff), cases)]),
        error_types(diff),
        change.price(diff),
        # Outputs take another pass over the log, which the gate makes only where they are what is judged.
        change.answers(diff) if are_outputs_judged(evidence_of(diff)) else Section(),
        pins(diff) if diff.pins["differs"].any() else Section(),
        Section("Columns", [spellings(evidence_of(diff))]),
    ]


def text(verdict: Verdict) -> str:
    """The verdict comes last, where a terminal leaves the reader."""
    first, *rest = _sections(verdict, 10)
    return as_text([*rest, Section("Verdict", first.blocks)])


def markdown(verdict: Verdict) -> str:
    return as_markdown(_sections(verdict, 40))


def as_json(verdict: Verdict) -> str:
    diff = verdict.comparison
    evidence = evidence_of(diff)
    policy, account, headline = evidence.policy, evidence.account, evidence.headline
    overall, families = _rows(evidence, headline)
    price, standing = diff.price, account.standing
    found = {
        "verdict": verdict.verdict,
        "baseline": diff.baseline,
        "candidate": diff.candidate,
        "metric": diff.metric,
        "scope": policy.scope,
        "policy": policy.path,
        "findings": [vars(finding) for finding in verdict.findings],
        "counts": diff.counts,
        "transitions": diff.transitions.to_dict("index"),
        "broke": diff.broke,
        "fixed": diff.fixed,
        "degraded": evidence.ids_where(headline.degraded),
        "needs_repeats": evidence.ids_where(needs_repeats(headline)),
        "overall": {"family": "overall"} | overall,
        "families": families,
        "checks": [_grade(evidence, pair, {"check": pair.metric.name}) for pair in evidence.of_kind("check")],
        "scores": [_score(evidence, pair) for pair in evidence.of_kind("score")],
        "preferences": _preferences(diff),
        "noise": asdict(diff.noise),
        "detectable": diff.detectable,
        "error_types": [] if evidence.sums.failures.empty else diff.error_types,
        "pins": diff.pins if evidence.log.text else diff.pins[["pin", "differs"]],
        "measures": diff.measures,
        "price": price and asdict(price),
        "card": vars(card(evidence)) if policy.change.targets or policy.change.patches else None,
        "consistency": diff.consistency,
        "paired_attempts": diff.paired_attempts if policy.shared_seeds else None,
        "outputs": _outputs(diff),
        "classes": _classes(diff),
        "corrected": corrected_json(evidence),
        "sealed": account.sealed,
        "held_out": standing and asdict(standing),
        "notes": account.notes,
    }
    return strict_json(found)


def _rows(evidence: Evidence, pair: Pair) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """A metric's row for the whole set, and its rows for the families."""
    table = named(evidence.table(pair)[[*_COUNTS, *_ESTIMATES, *_CHANGE]], pair.metric, "family")
    overall, *families = table.to_dict("records")
    del overall["family"]
    return overall, families


def _grade(evidence: Evidence, pair: Pair, about: dict[str, Any]) -> dict[str, Any]:
    overall, families = _rows(evidence, pair)
    return about | overall | {"families": families}


def _score(evidence: Evidence, pair: Pair) -> dict[str, Any]:
    about = {"score": pair.metric.name, "better": pair.metric.better, "range": pair.metric.scale}
    overall, families = _rows(evidence, pair)
    return about | overall | {"families": [about | family for family in families]}


def _preferences(diff: Comparison) -> dict[str, Any] | None:
    found, pair = diff.preferences, evidence_of(diff).on("preference")
    if found is None or pair is None:
        return None
    return dict(found.to_dict()) | {"families": _rows(evidence_of(diff), pair)[1]}


def _outputs(diff: Comparison) -> dict[str, Any] | None:
    found = diff.outputs if are_outputs_judged(evidence_of(diff)) else None
    if found is None:
        return None
    return {"agreement": found.agreement, "mix": found.mix, "changed": diff.changed_outputs["case_id"].tolist()}


def _classes(diff: Comparison) -> dict[str, Any] | None:
    found = classes_of(diff)
    if found is None:
        return None
    macro_f1 = {f"{side}_macro_f1": found.macro_f1(side) for side in SIDES}
    return macro_f1 | {f"{side}_unknown": found.unknown(side) for side in SIDES} | {"rows": found.table}


def junit(verdict: Verdict) -> str:
    """A test for the verdict and one for each finding: a block fails, an inconclusive one is an error."""
    diff = verdict.comparison
    suite = ElementTree.Element("testsuite", name="promptlab")

    def valid(words: str) -> str:
        return harmless(words).replace("\ufffe", "").replace("\uffff", "")

    tests = [("verdict", verdict.verdict, f"The verdict is {verdict.verdict}.", as_text([summary(verdict)]))]
    for number, finding in enumerate(verdict.findings, 1):
        detail = "\n".join([finding.message, *finding.cases[:1000]])
        tests.append((f"{finding.rule} {number}", finding.level, finding.message, detail))
    for name, level, message, detail in tests:
        case = ElementTree.SubElement(suite, "testcase", classname=valid(f"promptlab.{diff.candidate}"), name=name)
        tag = {"block": "failure", "inconclusive": "error"}.get(level, "system-out")
        outcome = ElementTree.SubElement(case, tag, {} if tag == "system-out" else {"message": valid(message)})
        outcome.text = valid(detail)
    suite.set("tests", str(len(tests)))
    for tag in ("failure", "error"):
        suite.set(f"{tag}s", str(len(suite.findall(f"*/{tag}"))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    return str(ElementTree.tostring(root, "us-ascii", xml_declaration=True).decode())


FORMATS = {"text": text, "json": as_json, "markdown": markdown, "junit": junit}
