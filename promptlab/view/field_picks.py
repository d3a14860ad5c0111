"""Links to the cases of a ranking or a history."""

from collections.abc import Callable
from functools import lru_cache

from promptlab.analysis.field import Field
from promptlab.stats.intervals import Flags
from promptlab.view.links import Link, Linked, Pick
from promptlab.wording.names import short_names
from promptlab.wording.phrases import plural, when
from promptlab.write.checksum import checksum

LONGEST_VERSION, SHORTENED_TO = 48, 30
"""Names are kept whole if all fit. Otherwise they may as well lose most of what they share."""


def field_key(field: Field) -> str:
    """Tells one field's cases from another's."""
    return checksum([sorted(field.versions), len(field.ids), field.sums.account.files])[:8]


def field_link(field: Field, text: str, label: str, members: Callable[[], Flags], *versions: str) -> str:
    """`text`, leading to the cases that `members` flags, with the outputs of `versions` first."""
    return Linked(Link(text, Pick(label, members, field_key(field), versions)))


def field_count(field: Field, label: str, members: Flags, *versions: str, noun: str = "") -> str:
    """How many cases are flagged, with their `noun` if one is given, leading to those cases."""
    count = int(members.sum())
    text = plural(count, noun) if noun else f"{count:,}"
    return field_link(field, text, label, lambda: members, *versions) if count else text


def field_names(field: Field) -> dict[str, str]:
    """Each version's name, short enough for a sentence and unlike the others."""
    return _shortened(tuple(field.versions))


@lru_cache(maxsize=8)
def _shortened(versions: tuple[str, ...]) -> dict[str, str]:
    fit = max(map(len, versions)) <= LONGEST_VERSION
    return short_names(versions, LONGEST_VERSION if fit else SHORTENED_TO)


def scored_label(field: Field, version: str, family: str | None = None) -> str:
    """For a version's cases. A chart's mark and its table both go by this."""
    return f"Scored for {field_names(field)[version]}{when(family is not None, f' in {family}')}"


def differ_label(field: Field, first: str, second: str) -> str:
    return f"Where {field_names(field)[first]} and {field_names(field)[second]} differ"
