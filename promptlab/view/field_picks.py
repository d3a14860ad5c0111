"""Links to the cases of a ranking or a history."""

from collections.abc import Callable

from promptlab.analysis.field import Field
from promptlab.stats.intervals import Flags
from promptlab.view.links import Link, Linked, Pick
from promptlab.write.checksum import checksum


def field_key(field: Field) -> str:
    """Tells one field's cases from another's."""
    return checksum([sorted(field.versions), len(field.ids), field.sums.account.files])[:8]


def field_link(field: Field, text: str, label: str, members: Callable[[], Flags], *versions: str) -> str:
    """`text`, leading to the cases that `members` flags, with the outputs of `versions` first."""
    return Linked(Link(text, Pick(label, members, field_key(field), versions)))
