"""What the fields beside each group of JSON rows, its `labels`, say about the group: its version or its benchmark."""

from collections.abc import Callable, Sequence

from promptlab.read.directions import vocabulary
from promptlab.read.json_shapes import shape_of
from promptlab.read.json_values import Record
from promptlab.read.names import names_version
from promptlab.read.roles import words_of
from promptlab.schema import normal

_SUITES = vocabulary("benchmark dataset suite subset subject category domain")


def run_names(labels: Sequence[Record]) -> list[str]:
    """Each group's name, from the fields that tell the groups apart, or else from its place."""
    own = list(map(with_inner_fields, labels))
    like_versions = [key for key, value in own[0].items() if shape_of(value) != "list" and names_version(key)]
    texts = [key for key, value in own[0].items() if shape_of(value) == "text"]
    for keys in (*([key] for key in like_versions), like_versions, *([key] for key in texts)):
        names = ["/".join(str(fields.get(key)) for key in keys) for fields in own]
        if keys and len(set(names)) == len(labels):
            return names
    return [f"run{place}" for place in range(1, len(labels) + 1)]


def are_suites(labels: Sequence[Record]) -> bool:
    """Whether each group names its own benchmark, and no other version."""
    suites = [_distinct(labels, key) for key in _varying(labels, _names_suite)]
    return len(labels) in suites and not _varying(labels, names_version)


def grid_keys(labels: Sequence[Record]) -> list[str]:
    """The fields for the version and the benchmark, if it takes both to tell groups apart that have no names."""
    if any(_distinct(labels, key) == len(labels) for key in labels[0] if words_of(key) & {"name", "label"}):
        return []
    versions, suites = _varying(labels, names_version), _varying(labels, _names_suite)
    either, both = max(_distinct(labels, *versions), _distinct(labels, *suites)), _distinct(labels, *versions, *suites)
    return [*versions, *suites] if either < both == len(labels) else []


def with_inner_fields(record: Record) -> Record:
    """With each object's fields in its place, as a run's name may be inside its `config`."""
    inner = {key: value for held in record.values() if isinstance(held, dict) for key, value in held.items()}
    return {key: value for key, value in (inner | record).items() if not isinstance(value, dict)}


def _names_suite(key: str) -> bool:
    return normal(key).removesuffix("_name") in _SUITES


def _varying(labels: Sequence[Record], is_named: Callable[[str], bool]) -> list[str]:
    return [key for key in labels[0] if is_named(key) and _distinct(labels, key) > 1]


def _distinct(labels: Sequence[Record], *keys: str) -> int:
    return len({tuple(str(own.get(key)) for key in keys) for own in labels})
