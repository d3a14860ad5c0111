"""A stored answer → the log's columns for each grader's verdict, and for the attempt's."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from promptlab.errors import InputError, unknown
from promptlab.read import sql
from promptlab.read.grading import all_pass
from promptlab.record.attempt import Row
from promptlab.record.case_file import Case
from promptlab.record.client import Client, Meter, Unscored
from promptlab.record.grader_kinds import Answer, Check, forbidden_calls, load_check
from promptlab.record.model_judge import INSTRUCTIONS, ask_judge
from promptlab.record.replies import Reply, without_thinking
from promptlab.record.suite import Suite, digest
from promptlab.schema import CHECK

_SQL_VERDICTS = {True: "true", False: "false", None: "NULL::BOOLEAN"}
_QUERYING = threading.Lock()


@dataclass(frozen=True)
class Grade:
    """What one grader made of an attempt, or how the conversation's ending counts."""

    name: str
    passed: bool | None
    why: str | None = None
    """The reason for a failure, or the error that left no verdict."""


class Graders:
    """A suite's graders. `pin` changes whenever their verdicts could, and `judge` is the model, if one is needed."""

    def __init__(self, suite: Suite, path: Path, columns: Sequence[str]) -> None:
        self.specs = dict(sorted(suite.graders.items()))
        self.tolerated = sorted(suite.tolerate)
        self.judge: Client | None = None
        self.checks: dict[str, Check] = {}
        for name, spec in self.specs.items():
            if spec.column and spec.column not in columns:
                raise unknown("column", spec.column, columns, f"{path}: grader {name!r} cannot work, as the case file")
            if spec.kind != "judge":
                self.checks[name] = load_check(spec, path)
            elif not suite.judge:
                raise InputError(f"{path} has a judge grader and no [judge]. Add it, with a `model`.")
            elif not self.judge:
                self.judge = Client(suite.judge, suite, path, "[judge]")
        self.pin = self._pin()

    def grade(self, row: Row, case: Case, seed: int) -> Row:
        """The verdict's columns for a `row` that holds a conversation's ending and output."""
        output = without_thinking(Reply(row["output"])).text  # A stored output may still have it.
        answer = Answer(output, case, json.loads(row.get("tool_calls") or "[]"), seed)
        meter = Meter(self.judge) if self.judge else None
        checks = []
        for name, spec in self.specs.items():
            # An unfinished conversation has no answer, but may already have called a forbidden tool.
            if row["ending"] == "no_recording" and not forbidden_calls(spec, answer):
                checks.append(Grade(name, None))
            else:
                checks.append(self._check(name, answer, meter))

        columns: Row = {CHECK + check.name: check.passed for check in checks}
        if meter:
            columns |= {"judge_model": meter.served_model, "judge_cost": meter.total("cost")}
        return columns | _verdict_columns([self._grade_ending(row), *checks])

    def _grade_ending(self, row: Row) -> Grade:
        ending = row["ending"]
        if ending == "no_recording":
            return Grade(ending, None, f"no recording: {row['fault']}")
        if ending == "stop" or ending in self.tolerated:
            return Grade(ending, True)
        return Grade(ending, False, row.get("fault") or "not a whole answer")

    def _check(self, name: str, answer: Answer, meter: Meter | None) -> Grade:
        try:
            if name in self.checks:
                outcome = self.checks[name].test(answer)
            else:
                assert meter
                outcome = ask_judge(meter, self.specs[name], answer)
        except Unscored as error:
            return Grade(name, None, f"grader {name}, {error}")
        except Exception as error:
            return Grade(name, None, f"grader {name} raised {type(error).__name__}: {error}")
        return Grade(name, outcome.passed, outcome.reason)

    def _pin(self) -> str:
        """Stored logs hold this hash, so what goes into it, and in which order, must stay as it is."""
        pinned: list[object] = [self.tolerated]
        for name, spec in self.specs.items():
            pinned.append([name, spec.model_dump(exclude_defaults=True)])
            if self.judge and spec.kind == "judge":
                pinned.append([self.judge.pins, INSTRUCTIONS])
            elif self.checks[name].pin:
                pinned.append(self.checks[name].pin)
        model = f"{self.judge.pins['model']}: " if self.judge else ""
        return f"{model}{', '.join(self.specs)} {digest(pinned)}"


def _verdict_columns(grades: Sequence[Grade]) -> Row:
    # Attempts are graded on several threads, and the first query is the one that opens the database.
    with _QUERYING:
        passed = _all_pass(frozenset(grade.passed for grade in grades))
    failures = {grade.name: grade.why for grade in grades if grade.passed is False}
    errors = [grade.why for grade in grades if grade.passed is None and grade.why]
    return {
        "passed": passed,
        "error": "; ".join(errors) if passed is None else None,
        "error_type": next(iter(failures), None),
        "reason": "; ".join(f"{name}: {why}" for name, why in failures.items()) or None,
    }


@cache
def _all_pass(verdicts: frozenset[bool | None]) -> bool | None:
    """The attempt's verdict, by the rule that reads every log. Here a blank check is always one that was due."""
    rule = all_pass([_SQL_VERDICTS[verdict] for verdict in verdicts], outage=None, blanks_apply=True)
    passed: bool | None = sql.run(f"SELECT {rule} AS passed")["passed"][0].as_py()
    return passed
