"""Verbs for a split and its ledger."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from promptlab.analysis.wear import Status, status
from promptlab.api.options import several
from promptlab.api.verb import verb
from promptlab.errors import InputError
from promptlab.holdout import dividing, retiring
from promptlab.holdout.door import Door, open_door
from promptlab.holdout.split_file import write_split
from promptlab.holdout.splits import DEV, read_split, split_in_force
from promptlab.policy import File, Policy, PolicyLike, find_policy
from promptlab.wording.phrases import plural

if TYPE_CHECKING:
    from promptlab.read.sources import Logs


@verb
def split(
    cases: Logs,
    by: str | Sequence[str] | None = None,
    *,
    ratio: float = 0.7,
    seed: int = 11,
    version: str | None = None,
    extend: File = None,
    retire: bool = False,
    out: File = None,
    policy: PolicyLike = None,
    ledger: File = None,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Divide cases into dev and held-out, each stratum in proportion. Nothing is written without `out`.

    Args:
        cases: A case list, label file or log. Cases that its own `split` column has divided stay put.
        by: The columns to stratify on. A case that is already held out gives none of its results or text.
        ratio: The share of cases that go to dev.
        seed: Another seed gives another split. The order of the rows does not.
        version: Whose results `by` means.
        extend: A split file whose cases stay put.
        retire: Move the held-out cases to dev, and hold out new ones that no release or scoring has shown.
        out: Write the split to this CSV file, and record a retirement in the ledger. It may be `extend`.

    Returns:
        A DataFrame of `case_id`, `split` ("dev" or "held_out") and `stratum`. `attrs["notes"]` lists
        what could not be balanced.

    Example:
        >>> split = lab.split(lab.example("assistant.csv"), by="family")
        >>> split["split"].value_counts().to_dict()
        {'dev': 84, 'held_out': 36}
        >>> chart = lab.plot.balance(split)
    """
    if not 0 < ratio < 1:
        raise InputError(f"The ratio is the share of cases that go to dev, so {ratio:g} cannot be one. Try 0.7.")
    if out and Path(out).exists() and not (extend and Path(extend).resolve() == Path(out).resolve()):
        raise InputError(
            f"{out} exists, and a new split would unseal its cases. Give --extend, --retire or another --out."
        )
    rules = find_policy(policy, columns=columns, ledger=ledger)
    if retire and extend and Path(extend) != rules.split:
        # A retirement belongs in the ledger of the split that it retires.
        rules = find_policy(policy, columns=columns, ledger=ledger, split=extend)
    door = _door_to_divide(cases, rules, extend)
    table = dividing.stratified(door, several(by), version)
    own, protected = door.split.marked, door.split.protected
    earlier = own | (read_split(Path(extend)) if extend else {})

    if retire:
        # A protected case was never sealed, so it is no part of the slice that retires.
        earlier |= dict.fromkeys(protected.intersection(earlier), DEV)
        divided = retiring.retire(table, ratio, seed, protected, earlier, rules.ledger_path)
    else:
        divided = dividing.divide(table, ratio, seed, protected, earlier)
    if own and not retire:
        divided.attrs["notes"].append(f"The split column keeps {plural(len(own), 'case')} where they are.")
    if out:
        retirement = retiring.retirement(earlier, divided, Path(out)) if retire else None
        write_split(divided, Path(out), rules.ledger_path, retirement)
    return divided


def _door_to_divide(cases: Logs, policy: Policy, extend: File) -> Door:
    """Sealed by the policy's split, or else by the one being extended. Before a first split, nothing is held out."""
    in_force = policy.split if policy.split and policy.split.exists() else None
    if extend and (in_force is None or policy.split_is_default):
        in_force = Path(extend)
    # A list of only new cases is to be expected here, so the split need not list any, as if it had not been named.
    sealing = replace(policy, split=in_force, split_is_default=True, ledger=policy.ledger_path, reviews=None)
    # Dividing scores nothing, even if it is given a frame of held-out cases.
    return open_door(cases, sealing, graded=False).dev()


@verb
def ledger(
    cases: Logs | None = None,
    by: str | Sequence[str] | None = None,
    *,
    policy: PolicyLike = None,
    split: File = None,
    ledger: File = None,
    columns: Mapping[str, str] | None = None,
) -> Status:
    """The ledger's entries and the held-out cases' wear.

    Args:
        cases: A case list or log, to show the split's balance as well.
        by: The columns that describe its strata. By default `family`, if there is one.

    Returns:
        A `lab.Status`: the `entries`, the `candidates` and `judges` scored, the `retired` slices and
        the `split`. It holds no result of any case.

    Example:
        >>> status = lab.ledger(split=lab.example("assistant-split.csv"))
        >>> status.current.cases, status.current.worn
        (30, False)
    """
    rules = find_policy(policy, split=split, ledger=ledger, columns=columns)
    if not isinstance(cases, pd.DataFrame) and not cases:
        return status(rules, split_in_force(rules), None)
    door = open_door(cases, rules, graded=False)
    usual = ["family"] if "family" in door.columns else []
    return status(rules, door.split, dividing.described(door, several(by) or usual))
