"""What the versions answered, whatever the verdicts were. Each of these takes its own pass over the log."""

from dataclasses import dataclass

import pandas as pd

from promptlab.analysis.evidence import Evidence
from promptlab.read import sql
from promptlab.read.log import Log
from promptlab.stats.intervals import wilson

OTHER, BLANK = "(other)", "(blank)"
LEAST_AGREEMENT = 0.05
"""Below this, outputs that are no labels are free text, which is never the same twice."""
_MOST_LABELS, _LONGEST_LABEL = 12, 40
_STORED = """sum(CASE WHEN stored OR (
        SELECT coalesce(bool_or(stored) FILTER ({0}_passes), bool_or(stored)) FROM answers WHERE {0} > 0)
    THEN {0} ELSE 0 END)::INTEGER"""
_WITHOUT_UNSTORED = f"""
    SELECT case_id, answer, min("group") AS "group", min(label) AS label,
        {_STORED.format("a")} AS a, {_STORED.format("b")} AS b FROM answers GROUP BY case_id, answer"""
"""A graded attempt with no output answered nothing, unless its version stores no outputs, or only those of failures."""
_ALIKE = """
    SELECT avg(pairs / (size * (size - 1))) AS alike FROM (
        SELECT sum(total) AS size, sum(total * total - squares) AS pairs FROM (
            SELECT "group", sum({0}) AS total, sum({0} * {0}) AS squares
            FROM shares WHERE "group" IS NOT NULL GROUP BY "group", answer)
        GROUP BY "group" HAVING size > 1.5)"""


@dataclass(frozen=True)
class Outputs:
    """Outputs are compared trimmed. With repeats, a case counts each output by its share of the attempts."""

    cases: pd.DataFrame
    """case_id, agreement: the chance that an attempt by each version gives the same output."""
    agreement: float
    lower: float
    upper: float
    transitions: pd.DataFrame
    """baseline, candidate, cases. Empty unless the outputs are labels: a dozen short ones cover 80%."""
    mix: pd.DataFrame
    """label, baseline, candidate, delta: each label's share of the cases."""
    consistency: dict[str, float]
    """For each version, the chance that two cases of one group get the same output."""


def is_free_text(outputs: Outputs, below: float = LEAST_AGREEMENT) -> bool:
    return outputs.agreement < below and outputs.mix.empty


def are_outputs_judged(evidence: Evidence) -> bool:
    """Whether outputs were matched with expected ones, or are all that there is to compare."""
    return not {"match", "nothing"}.isdisjoint(evidence.account.decided_by)


def compare_outputs(log: Log, baseline: str, candidate: str) -> Outputs | None:
    if "output" not in log.columns:
        return None
    group = 'min("group")' if "group" in log.columns else "NULL::VARCHAR"
    graded = [f"{sql.name(column)} IS NOT NULL" for column in ("passed", *log.account.scores) if column in log.columns]
    is_graded = f"({' OR '.join(['false', *graded])})"
    answered = f"(error IS NULL OR {is_graded})" if "error" in log.columns else "true"
    passed = "passed" if "passed" in log.columns else "false"
    in_a, in_b = (f"version = {sql.text(version)}" for version in (baseline, candidate))
    answers = log.query(f"""
        SELECT case_id, hash(promptlab_text) AS answer, output IS NOT NULL AS stored, {group} AS "group",
            min(CASE WHEN promptlab_text = '' THEN '{BLANK}'
                WHEN strlen(promptlab_text) <= {_LONGEST_LABEL} THEN promptlab_text END) AS label,
            count_if({in_a})::INTEGER AS a, bool_or({in_a} AND {passed}) AS a_passes,
            count_if({in_b})::INTEGER AS b, bool_or({in_b} AND {passed}) AS b_passes
        FROM (SELECT *, coalesce({sql.trimmed("output")}, '') AS promptlab_text FROM obs)
        WHERE version IN ({sql.texts([baseline, candidate])})
            AND CASE WHEN output IS NULL THEN {is_graded} ELSE {answered} END GROUP BY ALL""")
    if not answers["stored"].to_numpy().all():
        answers = sql.run(_WITHOUT_UNSTORED, {"answers": answers})

    def ask(statement: str) -> pd.DataFrame:
        """`shares` has each answer's part of its case's attempts, in the baseline (a) and the candidate (b)."""
        shares = """SELECT * REPLACE (a / sum(a) OVER w AS a, b / sum(b) OVER w AS b) FROM answers
            WINDOW w AS (PARTITION BY case_id) QUALIFY sum(a) OVER w > 0 AND sum(b) OVER w > 0"""
        return sql.run(f"WITH shares AS ({shares}) FROM ({statement})", {"answers": answers}).to_pandas()

    cases = ask("""SELECT case_id, sum(a::DOUBLE * b) / sum(a) / sum(b) AS agreement FROM answers
        GROUP BY case_id HAVING sum(a) > 0 AND sum(b) > 0 ORDER BY case_id""")
    if cases.empty:
        return None
    top = ask(f"""SELECT label, sum(a + b) / (SELECT sum(a + b) FROM answers) AS part FROM answers
        WHERE label IS NOT NULL GROUP BY label ORDER BY 2 DESC, label LIMIT {_MOST_LABELS}""")
    transitions = pd.DataFrame({"baseline": [], "candidate": [], "cases": []})
    if top["part"].sum() >= 0.8:
        transitions = ask(f"""
            WITH labelled AS (
                SELECT case_id, CASE WHEN label IN ({sql.texts(top["label"])}) THEN label ELSE '{OTHER}' END AS name,
                    sum(a) AS a, sum(b) AS b FROM shares GROUP BY ALL)
            SELECT old.name AS baseline, new.name AS candidate, sum(old.a * new.b) AS cases
            FROM labelled old JOIN labelled new USING (case_id) WHERE old.a * new.b > 0 GROUP BY ALL ORDER BY ALL""")
    mix = pd.DataFrame(
        {side: transitions.groupby(side)["cases"].sum() / len(cases) for side in ("baseline", "candidate")}
    )
    mix = mix.fillna(0).assign(delta=lambda m: m["candidate"] - m["baseline"]).rename_axis("label").reset_index()
    consistency = {
        version: float(value)
        for version, side in ((baseline, "a"), (candidate, "b"))
        if "group" in log.columns
        for value in ask(_ALIKE.format(side))["alike"].dropna()
    }
    agreement = float(cases["agreement"].mean())
    lower, upper = map(float, wilson(agreement, len(cases)))
    return Outputs(cases, agreement, lower, upper, transitions, mix, consistency)


def verdict_consistency(evidence: Evidence) -> dict[str, float]:
    """For each version that has a group of two, the chance that two cases of one group get the same verdict."""
    if evidence.groups is None or evidence.verdicts is None:
        return {}
    found, groups = {}, evidence.label("group")
    for side, observed in zip(evidence.sides, evidence.verdicts.observed, strict=True):
        shares = pd.DataFrame({"pass": observed.mean, "fail": 1 - observed.mean})
        size = shares["pass"].groupby(groups).count()
        alike = (shares.groupby(groups).sum() ** 2 - (shares**2).groupby(groups).sum()).sum(axis=1)
        if side.version and size.gt(1).any():
            found[side.version] = float((alike / (size * (size - 1)))[size > 1].mean())
    return found


def paired_attempts(log: Log, baseline: str, candidate: str, shared_seeds: bool) -> dict[str, int] | None:
    """How many attempts improved, regressed or stayed, among those that both versions made with one seed."""
    if not shared_seeds and "seed" not in log.columns:
        return None
    draw = "repeat" if shared_seeds else "seed"
    a, b = (f"avg(passed::INTEGER) FILTER (version = {sql.text(version)})" for version in (baseline, candidate))
    [row] = log.query(f"""
        SELECT count(*) FILTER (b > a) AS improved, count(*) FILTER (b < a) AS regressed,
            count(*) FILTER (b = a) AS same
        FROM (SELECT {a} AS a, {b} AS b FROM obs WHERE {draw} IS NOT NULL GROUP BY case_id, repeat, {draw})
    """).to_pylist()
    return dict(row) if any(row.values()) else None
