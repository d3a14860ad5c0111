"""The orders in which outputs are drawn for labelling. Each is by a hash, so any start of one is a random sample."""

import pandas as pd

from promptlab.holdout.roster import LABEL_ID, OUTPUT_DIGEST, digest
from promptlab.judges.label_names import BETWEEN
from promptlab.judges.label_pairs import RIVAL


def one_by_one(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values(LABEL_ID)


def case_by_case(rows: pd.DataFrame) -> pd.DataFrame:
    """With one attempt of every version at a case together, so that a change can be corrected too."""
    rows = one_by_one(rows)
    keyed = rows.assign(round=rows.groupby(["version", "case_id"]).cumcount(), order=digest(rows["case_id"]))
    return rows.loc[keyed.sort_values(["round", "order", LABEL_ID]).index]


def pair_by_pair(rows: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    """`ids` has the two of each pair, the lesser first."""
    return rows.loc[digest(ids).sort_values().index]


def unbroken(attempts: pd.DataFrame, labelled: pd.Index, roster: pd.DataFrame) -> pd.Index:
    """Those of the `labelled` attempts that come before the first gap in their version's draw.

    Labels that outlive a rerun are of the outputs that did not change, so only such a start of them is still random.
    """
    rows = attempts[attempts[OUTPUT_DIGEST].notna()] if OUTPUT_DIGEST in attempts else attempts
    if RIVAL in rows:
        rows = rows.dropna(subset=RIVAL)
        sides = zip(rows[LABEL_ID], roster[LABEL_ID][rows[RIVAL].astype(int)], strict=True)
        orders = [pair_by_pair(rows, pd.Series([BETWEEN.join(sorted(ids)) for ids in sides], rows.index, "str"))]
    else:
        orders = [one_by_one(rows), case_by_case(rows)]

    def start(order: pd.DataFrame) -> pd.Index:
        gaps = pd.Series(~order.index.isin(labelled), order.index)
        return order.index[gaps.groupby([order["version"], order["held_out"]]).cumsum() == 0]

    return max(map(start, orders), key=len)
