"""Keeping held-out cases out of sight until a scoring is recorded."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from promptlab.errors import InputError
from promptlab.holdout.splits import DEV, HELD_OUT, Split, split_in_force
from promptlab.policy import Policy
from promptlab.read import sql
from promptlab.read.account import Account
from promptlab.read.hidden import HIDDEN, hidden
from promptlab.read.log import Log
from promptlab.read.split_marks import split_column
from promptlab.schema import ORIGIN
from promptlab.wording.phrases import listing, plural

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Sealed:
    """One side of the split, and what may be known of the other: its names, never its results."""

    log: Log
    held: frozenset[str] = frozenset()
    """Every case that the split holds out."""
    dev: frozenset[str] = frozenset()
    """Every case that it puts in dev."""
    outside: frozenset[str] = frozenset()
    """The log's cases on the other side."""
    families_outside: frozenset[str] = frozenset()
    protected_outside: bool = False


def seal(log: Log, policy: Policy, held_out: bool) -> Sealed:
    """The dev cases of `log` or, with `held_out`, the others. The caller records a scoring before showing those."""
    if not policy.split and not split_column(log.columns):
        return _undivided(log, held_out)
    cases = cases_of(log)
    split = split_in_force(policy, cases)
    if not split.source:
        return _undivided(log, held_out)
    held = split.on(HELD_OUT)
    _refuse_hashes(cases["case_id"], split)
    inside = cases["case_id"].isin(held) == held_out
    _check_something_shows(inside, split, held_out)

    if not cases["case_id"].isin(split.sides).any() and DEV in split.listed.values():
        return Sealed(log.derive(known=Account((_of_other_cases(cases, split, policy),))), held, split.on(DEV))

    outside = frozenset(cases["case_id"][~inside].tolist())
    protected_outside = not outside.isdisjoint(split.protected)
    sealed = 0 if held_out else log.known.sealed + len(outside)
    notes = [f"{plural(sealed, 'held-out case')} sealed by {split.source} and left out."] if sealed else []
    unlisted = sorted(set(cases["case_id"].tolist()) - split.sides.keys())
    if unlisted:
        notes.append(f"{plural(len(unlisted), 'case')} not in {split.source}, and so dev: {listing(unlisted, 5)}.")
    account = Account(
        notes=tuple(notes),
        origins=tuple(cases[["version", ORIGIN]].drop_duplicates().itertuples(index=False, name=None)),
        sealed=sealed,
        held_out=held_out,
        protected_left_out=held_out and protected_outside,
        hidden_versions=tuple(sorted(set(cases["version"].unique()).difference(cases["version"][inside].unique()))),
    )
    log = log.derive("FROM obs WHERE case_id NOT IN (FROM outside)", account, outside=sql.ids(outside))
    families = frozenset(cases["family"][~inside].dropna().unique())
    return Sealed(log, held, split.on(DEV), outside, families, protected_outside)


def cases_of(log: Log) -> pd.DataFrame:
    """Each version's cases, with all that decides their side: `protected`, and each word in a `split` column."""
    return log.gather(_cases)[0].to_pandas()


def _undivided(log: Log, held_out: bool) -> Sealed:
    if held_out and log.known.sealed:
        raise InputError("The DataFrame was loaded without its held-out cases. Pass the log, with held_out=True.")
    if held_out:
        raise InputError(
            "There is no split, so no case is held out. Run promptlab split, give --split, or set split in the policy."
        )
    return Sealed(log)


def _refuse_hashes(ids: pd.Series, split: Split) -> None:
    """A table that was saved without text may have held-out cases, under names that the split does not know."""
    hashes = set(ids[ids.str.fullmatch(HIDDEN)]) - split.sides.keys()
    found = hashes and hashes.intersection(map(hidden, split.on(HELD_OUT)))
    if found:
        raise InputError(
            f"The log has {plural(len(found), 'case')} that {split.source} holds out, under hashes of their ids. "
            "Pass the original log, with --no-text."
        )


def _check_something_shows(inside: pd.Series, split: Split, held_out: bool) -> None:
    if inside.any():
        return
    if held_out:
        raise InputError(
            f"The log has none of the {plural(len(split.on(HELD_OUT)), 'case')} that {split.source} holds out. "
            "Pass the log that has them; a DataFrame must be loaded with held_out=True."
        )
    raise InputError(f"Every case in the log is held out by {split.source}. To score them, give --held-out.")


def _of_other_cases(cases: pd.DataFrame, split: Split, policy: Policy) -> str:
    """A note that the split lists none of the cases. One folder may hold several suites, but to name it is an error."""
    problem = f"{split.source} lists none of the log's cases"
    if policy.split_is_default:
        return f"{problem}, so none is sealed."
    raise InputError(
        f"{problem}, and so would seal nothing: it has {listing(map(repr, split.listed), 3)}, "
        f"and the log {listing(cases['case_id'].unique(), 3)}. Give the split of these cases."
    )


def _cases(log: Log) -> pa.Table:
    own_split = split_column(log.columns)
    columns = {
        "split": f"{sql.name(own_split) if own_split else 'NULL'}::VARCHAR",
        "family": "min(family)" if "family" in log.columns else "NULL::VARCHAR",
        "protected": "coalesce(bool_or(protected), false)" if "protected" in log.columns else "false",
    }
    return log.query(f"SELECT version, {ORIGIN}, case_id, {sql.aliased(columns)} FROM obs GROUP BY ALL")
