"""Other tools' result files, recognised by their content."""

from dataclasses import dataclass

from promptlab.read.files import File


@dataclass(frozen=True)
class Native:
    """One tool's file as rows of the observation table, one per attempt."""

    format: str
    rows: list[dict[str, object]]
    notes: tuple[str, ...] = ()


def read_native(file: File, *, pass_at: float | None = None) -> Native | None:
    """The attempts in another tool's result file, or None if `file` is not one."""
    return None


def is_companion(file: File) -> bool:
    """Whether a tool keeps `file` beside its logs, so that loading the folder passes over it."""
    return False
