"""Every case of a ranking or a history, with what each version made of it."""

from collections.abc import Sequence

from promptlab.analysis.field import Field
from promptlab.view.section import Section


def field_cases(field: Field, versions: Sequence[str]) -> Section:
    """The case explorer for `versions`, in that order."""
    return Section("Cases", [f"{len(field.ids):,} cases of {len(versions):,} versions."])
