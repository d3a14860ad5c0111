"""What a chart, a section or a verb is about, and which other results can stand in for it."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar

from promptlab.analysis.comparison import Comparison, evidence_of
from promptlab.analysis.history import History, history
from promptlab.analysis.plan import USUAL_FAILURE_RATE, plan
from promptlab.analysis.scoreboard import scoreboard_from
from promptlab.errors import InputError, wrong_object
from promptlab.holdout import dividing
from promptlab.holdout.ledger import Entry
from promptlab.rules.verdict import judge
from promptlab.view.signatures import plain

T = TypeVar("T")


@dataclass(frozen=True)
class Subject:
    """A kind of result. Kinds go by name, so that asking about one does not import it."""

    wanted: str
    """What to give, and where it comes from."""
    made_from: Mapping[str, Callable[[Any], object]] = field(default_factory=dict)
    test: Callable[[Any], bool] | None = None
    """How to know a kind that has no class of its own."""


def _side_by_side(diff: Comparison) -> History:
    evidence = evidence_of(diff)
    versions = [version for version in (diff.baseline, diff.candidate) if version is not None]
    return history(
        scoreboard_from(evidence.sums, versions, evidence.policy, evidence.asked.metric, evidence.log), False
    )


def _balance(split: Any) -> object:
    if "stratum" not in split or split["stratum"].isna().all():
        raise InputError("This split has no strata to balance. Give lab.ledger the cases too, or lab.split new ones.")
    return dividing.balance(split)


def _frame_with(*columns: str) -> Callable[[Any], bool]:
    return lambda given: _is("DataFrame", given) and set(columns) <= set(given.columns)


def _are_rates(given: Any) -> bool:
    return _frame_with("cases", "lower", "upper")(given) and "policy" in given.attrs


def _are_entries(given: Any) -> bool:
    return isinstance(given, list | tuple) and all(isinstance(entry, Entry) for entry in given)


_A_COMPARISON = "a comparison from lab.compare, its verdict or its explorer"
_A_SPLIT = "a split from lab.split, or a status from lab.ledger"
SUBJECTS = {
    "Calibration": Subject("a calibration from lab.calibrate"),
    "Comparison": Subject(_A_COMPARISON),
    "History": Subject("a history from lab.history, or a comparison", {"Comparison": _side_by_side}),
    "Plan": Subject(
        "a plan from lab.plan, or a comparison",
        {"Comparison": lambda diff: plan(evidence_of(diff), None, USUAL_FAILURE_RATE)},
    ),
    "Ranking": Subject("a ranking from lab.rank"),
    "Status": Subject("a status from lab.ledger"),
    "Verdict": Subject(_A_COMPARISON, {"Comparison": judge}),
    "balance": Subject(_A_SPLIT, {"split": _balance}, _frame_with("stratum", "dev", "held_out")),
    "entries": Subject(
        "a status from lab.ledger, or some of its entries",
        {"Status": lambda status: status.entries, "Entry": lambda entry: [entry]},
        _are_entries,
    ),
    "rates": Subject("the table from lab.rates", test=_are_rates),
    "split": Subject(_A_SPLIT, test=_frame_with("case_id", "split")),
}
_HOLDS = {"Explorer": "verdict", "Verdict": "comparison", "Status": "split"}
"""The attribute in which one result holds another, and so can stand wherever that one can."""


def subject(given: object, kinds: Sequence[str], taker: str) -> Any:
    """`given` as one of `kinds`, or else an error that says what the function called `taker` wants."""
    for result in _with_those_held(given):
        if any(_is(kind, result) for kind in kinds):
            return result
        for kind in kinds:
            for source, convert in _about(kind).made_from.items():
                if _is(source, result):
                    return convert(result)
    raise wrong_object(taker, _wanted(kinds), given)


def public(view: Callable[..., T], name: str, kind: str | None = None) -> Callable[..., T]:
    """`view`, taking first any result that can stand in for its subject.

    The subject is the class that its first parameter is annotated with, or else a `kind` in `SUBJECTS`.
    """
    signature = inspect.signature(view)
    first = next(iter(signature.parameters.values()))
    kinds = [kind] if kind else re.findall(r"\b[A-Z]\w*", str(first.annotation))

    @wraps(view)
    def wrapper(*arguments: Any, **options: Any) -> T:
        call = signature.bind(*arguments, **options)
        call.arguments[first.name] = subject(call.arguments[first.name], kinds, name)
        return view(*call.args, **call.kwargs)

    wrapper.__doc__ = f"{inspect.getdoc(view)}\n\n`{first.name}` is {_wanted(kinds)}."
    wrapper.__signature__ = plain(signature)  # type: ignore[attr-defined]
    return wrapper


def _with_those_held(result: object) -> Iterator[object]:
    yield result
    for kind, attribute in _HOLDS.items():
        if _is(kind, result):
            yield from _with_those_held(getattr(result, attribute))


def _about(kind: str) -> Subject:
    return SUBJECTS.get(kind) or Subject(f"a lab.{kind}")


def _is(kind: str, given: object) -> bool:
    test = _about(kind).test
    return test(given) if test else any(base.__name__ == kind for base in type(given).__mro__)


def _wanted(kinds: Sequence[str]) -> str:
    return ", or ".join(dict.fromkeys(_about(kind).wanted for kind in kinds))
