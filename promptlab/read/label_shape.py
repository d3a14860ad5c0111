"""What the label of a class looks like, as SQL."""

from promptlab.read import sql

LONGEST_LABEL = 80
"""Bytes."""
LABEL_SUM = "least:label"
"""Among a case's sums: a fingerprint of its expected label, or `NO_LABEL` if it expects something else.

A whole number of up to three digits is its own fingerprint, and any other label's is beyond `LARGEST_NUMBER`.
"""
LARGEST_NUMBER = 999
NO_LABEL = -LARGEST_NUMBER - 1
_WHOLE_NUMBER = r"-?\d{1,3}"
_NOT_A_LABEL = "|".join(
    [
        r"^[^\pL]*$",  # A number, a date or a formula.
        r"^[^\pL\d]*\d[\d.,/:]*(\s|[a-z]{1,2}$)",  # An amount with its unit.
        r"[\n={}\[\]]",  # JSON or code.
        r"(\s+\S+){6}|\s.*[.!]$|[\x{3002}\x{ff01}]",  # A sentence.
    ]
)


def label_fingerprint() -> str:
    """The aggregate for `LABEL_SUM`."""
    # The pattern is slow, so it is tried once for each case. A long text is not kept until then.
    short = f"max(CASE WHEN strlen(expected) > {LONGEST_LABEL} THEN '=' ELSE expected END)"
    text = sql.trimmed(short)
    return f"""CASE WHEN {text} = '' THEN NULL
        WHEN regexp_full_match({text}, '{_WHOLE_NUMBER}') THEN try_cast({text} AS DOUBLE)
        WHEN regexp_matches({text}, '{_NOT_A_LABEL}') THEN {NO_LABEL}
        WHEN {short} IS NOT NULL THEN (hash({text}) >> 11)::DOUBLE END"""
