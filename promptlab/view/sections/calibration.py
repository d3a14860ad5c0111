"""A calibration study's first screen and method, and the study as text and JSON."""

from promptlab.judges.calibration import Calibration
from promptlab.judges.pairwise import Pairwise
from promptlab.judges.request import USUAL_PRECISION, USUAL_SAMPLE, Request
from promptlab.rules.coverage import MOST_LACKING
from promptlab.view import text
from promptlab.view.blocks import Facts
from promptlab.view.json_text import strict_json
from promptlab.view.section import Section
from promptlab.view.sections import calibration_tables as tables
from promptlab.view.sections.calibration_kinds import Reasons, view_of
from promptlab.view.sections.disagreements import disagreements
from promptlab.view.sections.method import provenance
from promptlab.view.sections.opening import opening
from promptlab.wording.numbers import percent
from promptlab.wording.phrases import listing, shorten

_TITLES = {
    "all": "Judge calibration",
    "dev": "Judge calibration · dev results",
    "held_out": "Judge calibration · held-out results",
}
_JSON_KEYS = (
    "basis",
    "sealed",
    "thresholds",
    "flagged",
    "sample",
    "problem",
    "uneven",
    "dev",
    "slices",
    "people",
    "judges",
    "runs",
    "needed",
    "roc",
    "disagreements",
    "notes",
)


def calibration(result: Calibration) -> Section:
    """How far the judge can be trusted."""
    view, request = view_of(result), result.request
    reasons = [*view.reasons(), *_about_the_labels(result)]
    level, word, answer = view.answer()
    warned = any(reason_level == "warn" for reason_level, _ in reasons)
    if warned and level != "inconclusive":
        level, word = "warn", "Use with care"

    notes = []
    if result.basis == "all":
        notes.append("No label is held out: if the judge was tuned on these, the figures flatter it.")
    notes += view.notes()
    if result.pin and request.text:
        notes.append(f"The judge's pin: {shorten(result.pin)}.")
    subject = shorten(f"{result.judge} against {listing(request.humans, 3)}")
    return opening(_TITLES[result.basis], subject, level, word, answer, reasons, view.tiles(), notes + result.notes)


def _about_the_labels(result: Calibration) -> Reasons:
    lacking = result.overall["missing"] / result.overall["labels"]
    if lacking > MOST_LACKING:
        yield "warn", f"{percent(lacking)} of the labels have no verdict, and they may be the hard ones."
    if len(result.people):
        pair = result.people.iloc[0]
        message = (
            f"{pair['first']} and {pair['second']} agree with each other on {percent(pair['agreement'])}, "
            f"the ceiling for a judge. This one agrees with them on {percent(pair['judge_agreement'])}."
        )
        yield "note", message


def judge_method(result: Calibration) -> Section:
    """The statistics in a few lines, the inputs' hashes, and the command that reproduces the page."""
    request = result.request
    facts = {"Rates": "Wilson's 95% intervals, widened where labels share a case or group."}
    facts |= view_of(result).methods()
    files = [request.policy.path, request.policy.split, *request.label_paths, *request.log_paths]
    return Section("Method", [Facts(facts.items()), *provenance(files, _command(request))])


def _command(request: Request) -> list[str]:
    """The words that make the page again. There are none for a DataFrame."""
    if None in (*request.label_paths, *request.log_paths):
        return []
    policy = request.policy
    pairwise = request.kind if isinstance(request.kind, Pairwise) else None
    repeated = {
        "--judge": request.judges,
        "--human": request.humans,
        "--by": request.by,
        "--log": request.log_paths,
        "--length": pairwise.lengths if pairwise else (),
        "--column": [f"{role}={name}" for role, name in policy.given.get("columns", {}).items()],
    }
    single = {
        "--version": request.version,
        "--pass-at": policy.given.get("pass_at"),
        "--swapped": pairwise.swapped if pairwise else None,
        "--sample": None if request.sample == USUAL_SAMPLE else request.sample,
        "--precision": None if request.precision == USUAL_PRECISION else request.precision,
        "--pin": request.pin,
        "--policy": policy.path,
        "--split": policy.split,
        "--ledger": policy.given.get("ledger"),
        "--override": request.override,
    }
    switches = {"--flagged": request.flagged, "--held-out": request.held_out, "--no-text": not request.text}

    words = ["calibrate", *map(str, request.label_paths)]
    for option, values in repeated.items():
        for name in values:
            words += [option, str(name)]
    for option, value in single.items():
        if value is not None:
            words += [option, str(value)]
    return words + [option for option, given in switches.items() if given]


def as_text(result: Calibration) -> str:
    """The answer comes last, where a terminal leaves the reader."""
    sections = [
        disagreements(result),
        tables.people(result),
        tables.slices(result),
        tables.judges(result),
        tables.true_rates(result),
        # A pass/fail judge's agreement is a chart, whose counts the answer has.
        tables.agreement(result) if isinstance(result.kind, Pairwise) else tables.more_labels(result),
        Section("Calibration", calibration(result).blocks),
    ]
    return text.as_text(sections)


def as_json(result: Calibration) -> str:
    """The headline's figures at the top level, and every other attribute under its own name."""
    request = result.request
    about = {"judge": result.judge, "pin": result.pin if request.text else None, "human": request.humans}
    return strict_json(about | result.overall | {name: getattr(result, name) for name in _JSON_KEYS})
