"""What the versions answered, whatever the verdicts were. Each of these takes its own pass over the log."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from promptlab.read import sql
from promptlab.read.log import Log
from promptlab.stats.intervals import wilson

OTHER = "(other)"
_MOST_LABELS, _LONGEST_LABEL = 12, 40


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


def compare_outputs(log: Log, baseline: str, candidate: str) -> Outputs | None:
    if "output" not in log.columns:
        return None
    group = '"group"' if "group" in log.columns else "NULL::VARCHAR"
    answered = "(error IS NULL OR passed IS NOT NULL)" if "error" in log.columns else "true"
    answers = log.query(f"""
        SELECT version = {sql.text(candidate)} AS new, case_id, {group} AS "group", hash(text) AS answer,
            CASE WHEN strlen(text) <= {_LONGEST_LABEL} THEN text END AS label, count(*) AS n
        FROM (SELECT *, {sql.trimmed("output")} AS text FROM obs)
        WHERE version IN ({sql.texts([baseline, candidate])}) AND output IS NOT NULL AND {answered} GROUP BY ALL
    """)
    shares = sql.run("SELECT *, n / sum(n) OVER (PARTITION BY new, case_id) AS share FROM t", {"t": answers})

    def ask(statement: str, **more: pa.Table) -> pd.DataFrame:
        return sql.run(statement, {"shares": shares, **more}).to_pandas()

    cases = ask("""
        SELECT case_id, coalesce(sum(a * b), 0) AS agreement FROM (
            SELECT case_id, sum(share) FILTER (NOT new) AS a, sum(share) FILTER (new) AS b
            FROM shares GROUP BY case_id, answer)
        GROUP BY case_id HAVING count(a) > 0 AND count(b) > 0 ORDER BY case_id""")
    if cases.empty:
        return None
    top = ask(f"""SELECT label, round(sum(share), 6) AS cases FROM shares
        WHERE label IS NOT NULL GROUP BY label ORDER BY cases DESC, label LIMIT {_MOST_LABELS}""")
    are_labels = top["cases"].sum() >= 0.8 * shares["share"].to_numpy().sum()
    labelled = f"""SELECT new, case_id, CASE WHEN label IN (SELECT label FROM top) THEN label ELSE '{OTHER}' END AS label,
        sum(share) AS share FROM shares WHERE {are_labels} GROUP BY ALL"""
    transitions = ask(
        f"""WITH l AS ({labelled}) SELECT a.label AS baseline, b.label AS candidate, sum(a.share * b.share) AS cases
        FROM l a JOIN l b USING (case_id) WHERE b.new AND NOT a.new GROUP BY ALL ORDER BY ALL""",
        top=pa.table({"label": pa.array(top["label"], pa.large_string())}),
    )
    mix = pd.DataFrame(
        {side: transitions.groupby(side)["cases"].sum() / len(cases) for side in ("baseline", "candidate")}
    )
    mix = (
        mix.fillna(0)
        .assign(delta=lambda m: m["candidate"] - m["baseline"])
        .rename_axis("label")
        .reset_index()
    )
    consistency = ask("""
        SELECT new, avg(alike / (size * (size - 1))) FROM (
            SELECT new, sum(total) AS size, sum(total * total - squares) AS alike FROM (
                SELECT new, "group", sum(share) AS total, sum(share * share) AS squares
                FROM shares WHERE "group" IS NOT NULL GROUP BY new, "group", answer)
            GROUP BY new, "group" HAVING size > 1.5)
        GROUP BY new ORDER BY new""")
    agreement = float(cases["agreement"].mean())
    lower, upper = map(float, wilson(agreement, len(cases)))
    by_version = {candidate if new else baseline: value for new, value in consistency.itertuples(index=False)}
    return Outputs(cases, agreement, lower, upper, transitions, mix, by_version)


def verdict_consistency(rates: pd.Series, groups: pd.Series) -> float:
    """The chance that two cases of one group get the same verdict; NaN if no group has two."""
    both = pd.DataFrame({"pass": rates, "fail": 1 - rates})
    size, total, squares = (
        rates.groupby(groups).count(),
        both.groupby(groups).sum(),
        (both**2).groupby(groups).sum(),
    )
    return float(((total**2 - squares).sum(axis=1) / (size * (size - 1)))[size > 1].mean())


def paired_attempts(log: Log, baseline: str, candidate: str, shared_seeds: bool) -> dict[str, int] | None:
    """How many attempts improved, regressed or stayed, among those that both versions made with one seed."""
    if not shared_seeds and "seed" not in log.columns:
        return None
    draw = "repeat" if shared_seeds else "seed"
    a, b = (
        f"avg(passed::INTEGER) FILTER (version = {sql.text(version)})" for version in (baseline, candidate)
    )
    [row] = log.query(f"""
        SELECT count(*) FILTER (b > a) AS improved, count(*) FILTER (b < a) AS regressed, count(*) FILTER (b = a) AS same
        FROM (SELECT {a} AS a, {b} AS b FROM obs WHERE {draw} IS NOT NULL GROUP BY case_id, repeat, {draw})
    """).to_pylist()
    return dict(row) if any(row.values()) else None
