"""The marks by which a later run knows a page and its notebook for promptlab's own, and as unchanged."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from promptlab.write.checksum import checksum

OURS = "promptlab_report"
"""The metadata key that marks an executed notebook as a report's."""
_SUBJECT = ("logs", "baseline", "candidate", "held_out")
"""The parameters that make one review another. A new policy, or new decisions, only bring it up to date."""
_STAMPED = re.compile(
    r"(?P<body>.*\n<!-- promptlab (?P<review>\w+) (?P<text>text|no-text) )(?P<checksum>\w+) -->\s*", re.DOTALL
)


@dataclass(frozen=True)
class Stamp:
    """What a report is of."""

    review: str
    """A hash of its logs' paths and its versions."""
    text: bool

    @classmethod
    def of(cls, parameters: Mapping[str, Any], subject: str) -> "Stamp":
        """`subject` is the part of the page's headline that names the versions."""
        about = {name: parameters.get(name) for name in _SUBJECT}
        about["logs"] = [os.path.abspath(log) for log in about["logs"] or ()]
        # Versions are the same whether they were named or followed from the log, unless the headline cut them short.
        if "…" not in subject:
            del about["baseline"], about["candidate"]
        return cls(checksum([about, subject]), parameters.get("text", True))


def stamped_page(html: str, stamp: Stamp) -> str:
    """The page with a last line that says what it is of, and has the checksum of all before it."""
    body = f"{html}\n<!-- promptlab {stamp.review} {'text' if stamp.text else 'no-text'} "
    return f"{body}{checksum(_with_plain_line_ends(body))} -->\n"


def stamp_on(html: str) -> Stamp | None:
    """None if the page has no stamp, or was changed after it got one."""
    found = _STAMPED.fullmatch(_with_plain_line_ends(html))
    if not found or checksum(found["body"]) != found["checksum"]:
        return None
    return Stamp(found["review"], found["text"] == "text")


def _with_plain_line_ends(text: str) -> str:
    """Git may change line ends, and that is nobody's work."""
    return re.sub(r"\r\r*\n?", "\n", text)


def stamped_notebook(notebook: Any) -> str:
    """The executed notebook as JSON, with the checksum of its cells."""
    notebook.metadata[OURS] = {"checksum": checksum(written_in(notebook.cells))}
    return json.dumps(notebook, indent=1)


def written_in(cells: Any) -> list[object]:
    """What a person can write in cells. Opening a notebook, running it and saving it change none of this."""
    return [
        [cell["cell_type"], "".join(cell["source"]), cell["metadata"].get("tags") or [], cell.get("attachments") or {}]
        for cell in cells
    ]


def read_notebook(path: Path) -> dict[str, Any] | None:
    """The notebook, if a report made it and its cells are as they were."""
    try:
        notebook: dict[str, Any] = json.loads(path.read_bytes())
        mark = notebook["metadata"][OURS]
        if mark is True:
            unchanged = _is_as_papermill_got_it(notebook)
        else:
            unchanged = mark["checksum"] == checksum(written_in(notebook["cells"]))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return notebook if unchanged else None


def _is_as_papermill_got_it(notebook: dict[str, Any]) -> bool:
    """A report with no checksum holds a copy of the notebook that was run, to which papermill added one cell."""
    original = notebook["metadata"]["papermill"]["input_path"]["cells"]
    now, then = (
        written_in(cell for cell in cells if "injected-parameters" not in cell["metadata"].get("tags", ()))
        for cells in (notebook["cells"], original)
    )
    return now == then
