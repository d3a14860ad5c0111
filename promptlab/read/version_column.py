"""Which column says what version a row is of, before its case is known."""

from promptlab.read import sql
from promptlab.read.draft import Draft
from promptlab.read.names import is_result, names_case, names_version
from promptlab.read.roles import mentions
from promptlab.schema import normal

_MOST_VERSIONS = 200
LONGEST_NAME = 100
"""A longer text, such as a whole prompt, is no name for a version or a case."""


def name_version_by_sides(draft: Draft) -> None:
    """The column that holds both the baseline's name and the candidate's is the version, whatever it is called."""
    sides, named = [side for side in draft.settings.sides if side], draft.named.get("version")
    if len(sides) < 2 or "version" in draft.settled or normal(named or "") == "version":
        return
    if has_sides_in_headers(draft):
        return
    others = draft.headers_of("version", "group", "family", "pin_model")
    sample = draft.sample([*others, *(header for header in draft.leaves if not is_result(header))])
    few = [header for header, found in sample.items() if 0 < found.distinct <= _MOST_VERSIONS]
    holds = {
        header: " AND ".join(f"bool_or({draft.parsed(header, 'label')} = {sql.text(side)})" for side in sides)
        for header in few
    }
    holders = [header for header, has_both in draft.cells.summarise(holds).items() if has_both] if few else []
    holders = [header for header in holders if header == named] or list(filter(names_version, holders)) or holders
    if len(holders) == 1 or (holders and draft.distinct(*holders) == min(map(draft.distinct, holders))):
        for role in [role for role in ("group", "family") if draft.named.get(role) == holders[0]]:
            del draft.named[role]
        draft.named["version"] = holders[0]


def has_sides_in_headers(draft: Draft) -> bool:
    """Whether the versions that the user named are side by side, as in `draft_answer` and `revised_answer`."""
    return all(side and any(mentions(header, side) for header in draft.leaves) for side in draft.settings.sides)


def run_columns(draft: Draft) -> list[str]:
    """The columns that tell a table's runs apart, by their names."""
    if "version" in draft.named:
        return [draft.named["version"]]
    sample = draft.sample(filter(names_version, draft.leaves))
    headers = [header for header, found in sample.items() if 0 < found.longest <= LONGEST_NAME]
    headers.sort(key=lambda header: sample[header].distinct)
    # `prompt_id` may as well name the case, which it does if it has the most values.
    while (len(headers) > 1 or any(map(names_case, headers))) and draft.distinct(*headers) ** 2 > draft.rows():
        headers.pop()
    return headers
