"""The observation table: one row is one attempt at one case by one version."""

import re
from dataclasses import dataclass
from typing import Literal

Kind = Literal["id", "label", "text", "repeat", "verdict", "flag", "number"]


@dataclass(frozen=True)
class Role:
    """A column that promptlab understands, and the other headers that people give it."""

    name: str
    kind: Kind
    aliases: str = ""


ROLES = {
    role.name: role
    for role in (
        Role("version", "id", "variant version_id version_name prompt_version"),
        Role("case_id", "id", "case id caseid test_id test_case test_case_id sample_id example_id item_id"),
        Role("repeat", "repeat", "epoch attempt trial rep repetition repeat_index"),
        Role("passed", "verdict", "pass success correct is_correct ok verdict result outcome pass_fail"),
        Role("error", "label", "error_message exception"),
        Role("error_type", "label", "failure_type failure_mode error_kind"),
        Role("family", "label", "category"),
        Role("protected", "flag", "critical must_pass is_protected is_critical"),
        Role("group", "label", "group_id"),
        Role("input", "text", "question query"),
        Role("expected", "text", "expected_output target reference gold ideal ground_truth"),
        Role("output", "text", "response completion actual actual_output prediction"),
        Role("reason", "text", "explanation rationale"),
        Role("score", "number"),
        Role("latency_ms", "number", "duration_ms"),
        Role("cost", "number", "cost_usd"),
        Role("input_tokens", "number", "prompt_tokens"),
        Role("output_tokens", "number", "completion_tokens"),
        Role("retries", "number"),
        Role("cached", "flag", "cache_hit"),
        Role("seed", "label"),
    )
}
KEY = ("version", "case_id", "repeat")
MEASURES = tuple(name for name, role in ROLES.items() if role.kind == "number")
CHECK, PIN = "check_", "pin_"

ORIGIN = "promptlab_origin"
"""While a log is read, the column that says which of the paths given a row came from."""
MISSING = "missing from the log"
"""The `error` of an attempt that its file promised and does not hold."""

TRUE_WORDS = ("true", "1", "pass", "passed", "yes", "y", "t", "ok", "correct", "success", "✓", "✔", "✅")
FALSE_WORDS = ("false", "0", "fail", "failed", "no", "n", "f", "incorrect", "wrong", "failure", "✗", "✘", "❌")
BLANK_WORDS = ("", "null", "none", "nan", "na", "n/a", "#n/a", "<na>", "-")
UNSCORED_WORDS = ("unscored", "error", "errored", "skip", "skipped", "timeout")


def normal(header: str) -> str:
    """A header as it is matched: `Case ID`, `case-id` and `caseId` are all `case_id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", header)
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower()


def kind_of(column: str) -> Kind | None:
    """The kind of an observation column, or None for a column that is only carried along."""
    if column in ROLES:
        return ROLES[column].kind
    return "verdict" if column.startswith(CHECK) else "text" if column.startswith(PIN) else None
