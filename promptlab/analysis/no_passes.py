"""What to say where no attempt passes, which is more often a fault in the grading than a result."""

from collections.abc import Sequence

from promptlab.errors import advice
from promptlab.metrics.sums import Sums
from promptlab.read.directions import direction_of_flag
from promptlab.read.roles import words_of
from promptlab.schema import CHECK
from promptlab.wording.commands import column_flags
from promptlab.wording.phrases import listing, when


def why_none_passes(sums: Sums) -> str:
    """A sentence to add: the checks that fail every attempt where others do not, or else what could be the verdict."""
    cases = sums.cases
    checks = [name for name in sums.named("passes:") if CHECK + name in sums.account.inferred]
    never = [name for name in checks if cases[f"scored:{name}"].any() and not cases[f"passes:{name}"].any()]
    if not 0 < len(never) < len(checks):
        return offered_verdicts(sums.account.unjudged)
    options = column_flags(f"{CHECK}{name}=" for name in never)
    return f" Every attempt fails {listing(never)}. " + advice(f"To go by the other checks, give {options}.")


def offered_verdicts(flags: Sequence[str]) -> str:
    """A sentence to add where nothing passes: the columns of true and false, one of which may be the real grade."""
    flags = [name for name in flags if direction_of_flag(name) != "lower" and "error" not in words_of(name)]
    how = advice("give --column passed=NAME.")
    return when(flags, f" If a column of true and false is the verdict ({listing(flags, 8)}), {how}")
