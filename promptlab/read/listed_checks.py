"""An object called `checks` lists what was tested. It may have faults, such as `timed_out`, beside merits."""

from collections.abc import Mapping, Sequence

from promptlab.errors import Ambiguous, Choice
from promptlab.read.categories import IS
from promptlab.read.directions import PRAISE, names_success
from promptlab.read.draft import Draft
from promptlab.schema import CHECK, normal
from promptlab.wording.phrases import listing


def names_check(header: str) -> bool:
    """Whether true is the good value of a flag. In an object of checks, any word of praise says so."""
    return names_success(header, PRAISE) if is_listed(header) else names_success(header)


def ask_about_listed_checks(draft: Draft, inferred: Mapping[str, str]) -> None:
    """Ask which value passes, where a listed flag's name does not say. `inferred` are the table's grades."""
    known = {role: path for role, path in inferred.items() if role.startswith(CHECK) or draft.direction(path)}
    listed = [path for path in draft.nested_grades if is_listed(path) and path not in known.values()]
    roles = {path: CHECK + normal(path) for path in listed if draft.is_open(CHECK + normal(path))}
    flags = [path for path, found in draft.sample(roles).items() if found.all_verdicts]
    if not flags or "passed" in draft.settled:
        return
    # Once one grade is named, no field of an object is inferred.
    known = {role: header for role, header in known.items() if header in draft.nested}
    as_merits = known | {roles[flag]: flag for flag in flags}
    choices = [Choice("true is a pass in each", as_merits)]
    if faults := _mostly_false(draft, flags):
        as_faults = {roles[flag]: f"{flag}{IS}{word}" for flag, word in faults.items()}
        choices.append(Choice(f"true is a failure in {listing(faults)}", as_merits | as_faults))
    choices.append(Choice("they are no grades", known | dict.fromkeys(map(roles.__getitem__, flags), "")))
    raise Ambiguous(f"{draft.label}: nothing says whether true is good or bad in {listing(flags)}.", choices)


def is_listed(path: str) -> bool:
    """Whether `path` leads to a field of an object of checks."""
    return [normal(holder) for holder in path.split(".")[-2:-1]] == ["checks"]


def _mostly_false(draft: Draft, flags: Sequence[str]) -> dict[str, str]:
    """Those flags that could be faults, since faults are rare, and how each spells false."""
    values = {flag: draft.parsed(flag, "verdict") for flag in flags}
    words = {
        flag: f"CASE WHEN avg(({value})::INTEGER) <= 0.5 THEN min({draft.cells[flag].text}) FILTER (NOT ({value})) END"
        for flag, value in values.items()
    }
    return {flag: word for flag, word in draft.cells.summarise(words).items() if word}
