"""What the door tells of both sides of the split: which attempts and cases there are, and never how they did."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from promptlab.holdout.splits import HELD_OUT, Split
from promptlab.metrics.reduction import text_fingerprint
from promptlab.policy import Policy
from promptlab.read import sql
from promptlab.read.loading import as_frame
from promptlab.read.log import Log
from promptlab.read.reviews import fingerprint
from promptlab.read.roles import role_of
from promptlab.read.table import no_rows
from promptlab.schema import FALSE_WORDS, KEY, ORIGIN, PIN, TRUE_WORDS, UNSCORED_WORDS, is_grade, kind_of

if TYPE_CHECKING:
    import pandas as pd

LABEL_ID = "label_id"
FIRST_LABEL_ID = "label_id_1"
"""What sheets of format 1 have as their `label_id`."""
INPUT_DIGEST, OUTPUT_DIGEST = "input_digest", "output_digest"
_DESCRIPTORS = ("family", "group", "protected", "pin_judge")
_VERDICT_WORDS = {*TRUE_WORDS, *FALSE_WORDS, *UNSCORED_WORDS}


@dataclass(frozen=True, eq=False)
class AttemptRoster:
    """Enough of each attempt to find its label, and to count that label as sealed."""

    attempts: pd.DataFrame
    """The key, `label_id` in both formats, `held_out`, and any `output_digest` and the descriptors."""
    notes: tuple[str, ...]
    """What had to be interpreted in reading the log."""

    def align(self, shown: pd.DataFrame) -> pd.DataFrame:
        """Observations that the door has shown, indexed as they are in `attempts`.

        Each scan numbers the attempts that have no repeat in the order that it meets them, so the output is matched
        first, and the repeat only tells equal outputs apart.
        """
        digests = {OUTPUT_DIGEST: digest(shown["output"])} if "output" in shown else {}
        names = ["version", "case_id", *digests]

        def ranked(rows: pd.DataFrame) -> pd.DataFrame:
            return rows[names].assign(rank=rows.groupby(names, dropna=False)["repeat"].rank(method="first"))

        ours = ranked(self.attempts).reset_index(names="attempt")
        found = ranked(shown.assign(**digests)).merge(ours, how="left")
        return shown.set_axis(found["attempt"].to_numpy())


@dataclass(frozen=True, eq=False)
class CaseRoster:
    """Enough of each case to put it on one side of a split."""

    cases: pd.DataFrame
    """case_id, group, protected, input_digest, and the commonest value of each descriptor asked for."""
    held_out: frozenset[str]
    """The log's cases that the split holds out."""
    versions: list[str]
    withheld: list[str]
    """The columns asked for that hold results or text, which only `Door.shown` gives."""


def attempt_roster(log: Log, split: Split) -> AttemptRoster:
    """The outputs are read here only to be hashed."""
    wanted = [column for column in (*KEY, ORIGIN, *_DESCRIPTORS, "output") if column in log.columns]
    rows = log.query(f"SELECT {', '.join(map(sql.name, wanted))}, {fingerprint(log)} AS fingerprint FROM obs")
    if not rows.num_rows:
        raise no_rows(log.reading.sources[0].given)
    attempts = as_frame(rows, log.account)
    attempts.attrs = {}
    # Sheets that were written before an output could be inferred must still match.
    unnamed = ["output"] if "output" in log.account.inferred else []
    attempts[FIRST_LABEL_ID] = _first_label_ids(attempts.drop(columns=unnamed))
    outputs = attempts[["version", "case_id"]].assign(fingerprint=attempts.pop("fingerprint"))
    copies = attempts["repeat"].groupby([outputs[name] for name in outputs]).rank(method="first")
    named = zip(*(outputs[name].tolist() for name in outputs), copies.astype(int).tolist(), strict=True)
    attempts[LABEL_ID] = [label_id(*output) for output in named]
    if "output" in attempts:
        attempts[OUTPUT_DIGEST] = digest(attempts.pop("output"))
    attempts["held_out"] = attempts["case_id"].isin(split.on(HELD_OUT))
    return AttemptRoster(attempts, log.account.notes)


def case_roster(log: Log, policy: Policy, split: Split, columns: Sequence[str]) -> CaseRoster:
    """The cases, described by those of `columns` that say what a case is."""
    facts = {
        "group": 'min("group")' if "group" in log.columns else "NULL::VARCHAR",
        "protected": "coalesce(bool_or(protected), false)" if "protected" in log.columns else "false",
        INPUT_DIGEST: text_fingerprint("input", portable=True) if "input" in log.columns else "NULL::DOUBLE",
    }
    cases = log.query(f"SELECT case_id, {sql.aliased(facts)} FROM obs GROUP BY 1 ORDER BY 1").to_pandas()

    given_a_role = [header for role, header in policy.columns.items() if is_result(role_of(role))]
    withheld = []
    for column in columns:
        if column in cases:
            continue
        if is_result(column) or column in given_a_role or _is_text(column):
            withheld.append(column)
            continue
        values = commonest(log, column)
        if _are_verdicts(values):
            withheld.append(column)
        else:
            cases[column] = cases["case_id"].map(values)

    versions = log.query("SELECT DISTINCT version FROM obs ORDER BY 1")["version"].to_pylist()
    return CaseRoster(cases, split.on(HELD_OUT).intersection(cases["case_id"].tolist()), versions, withheld)


def commonest(log: Log, column: str, version: str | None = None) -> pd.Series:
    """By case id, the column's commonest value as text: in one version's attempts, or in all."""
    chosen = "true" if version is None else f"version = {sql.text(version)}"
    values = log.query(f"""
        SELECT case_id, first(value ORDER BY n DESC, value) AS value FROM (
            SELECT case_id, nullif(trim({sql.name(column)}::VARCHAR), '') AS value, count(*) AS n
            FROM obs WHERE {chosen} GROUP BY ALL)
        WHERE value IS NOT NULL GROUP BY ALL""")
    return values.to_pandas().set_index("case_id")["value"]


def is_result(column: str) -> bool:
    """Whether a column's role is to tell how a version did, rather than what a case is."""
    return is_grade(column) or kind_of(column) == "number" or column in ("error", "error_type", "output", "reason")


def label_id(version: str, case_id: str, fingerprint: str, copy: int = 1) -> str:
    """The name by which a review knows an output, hashed so that it tells whoever labels it nothing.

    Attempts that gave the same output are numbered by `copy`, so that each has its own chance of being drawn.
    """
    return "O" + _sha256("\0".join([version, case_id, fingerprint, str(copy)]))[:14]


def digest(outputs: pd.Series) -> pd.Series:
    """A hash of each output, by which to match it without holding it. A blank stays blank."""
    return outputs.map(_sha256, na_action="ignore").astype("str")


def _is_text(column: str) -> bool:
    return kind_of(column) == "text" and not column.startswith(PIN)


def _are_verdicts(values: pd.Series) -> bool:
    """A column with no role may still be somebody's grade."""
    words = set(values.str.lower())
    return bool(words) and words <= _VERDICT_WORDS


def _first_label_ids(attempts: pd.DataFrame) -> list[str]:
    columns = [attempts[name].astype("str").fillna("").tolist() for name in (*KEY, "output") if name in attempts]
    keys = ["\0".join(parts) for parts in zip(*columns, strict=True)]
    return [f"L{_sha256(key)[:14]}" for key in keys]


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
