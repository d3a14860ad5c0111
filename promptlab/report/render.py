"""Making a report: run the notebook, then write the page and the executed notebook together."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from promptlab.errors import InputError
from promptlab.report.destination import check_destination, default_destination, notebook_beside
from promptlab.report.launch import launched
from promptlab.report.stamps import Stamp, stamped_notebook, stamped_page
from promptlab.write.atomic import replacing, write_atomic

if TYPE_CHECKING:
    from promptlab.report.execute import Progress


@dataclass(frozen=True)
class Report:
    path: Path
    opening: str
    """Its first screen, as text."""
    passed_over: Path | None = None
    """Its usual name, if that holds something else."""


def render(notebook: Path, parameters: Mapping[str, object], out: Path | None, progress: Progress) -> Report:
    """Write the page to `out`, or under its default name. A failure leaves any earlier report whole."""
    text = bool(parameters.get("text", True))
    logs = parameters.get("logs")
    with launched(logs if isinstance(logs, list) else []) as kernel:
        # These steps are here so that the time is spent while the kernel starts, and while the notebook runs.
        from promptlab.report.execute import running
        from promptlab.report.parameters import hide_parameters

        if out:
            check_destination(out, text)
        done = running(notebook, parameters, kernel, progress)
        from promptlab.report.page import make_page

        executed = done.result()
    page = make_page(executed, notebook.stem, _vega)
    stamp = Stamp.of(parameters, page.subject)
    # papermill keeps a copy of the notebook as it was given, with any outputs that it had then.
    executed.metadata.papermill["input_path"] = notebook.name
    if not text:
        hide_parameters(executed, page.html)

    if out:
        check_destination(out, text)  # Someone may have saved there while the notebook ran.
        usual = out
    else:
        usual, out = default_destination(notebook.stem, page.subject, stamp)
    beside = notebook_beside(out)
    # The two hold the same text, so a new one is no more readable than the other.
    with replacing(out, like=beside) as html, replacing(beside, like=out) as saved:
        html.write_text(stamped_page(page.html, stamp), "utf-8")
        saved.write_text(stamped_notebook(executed), "utf-8")
    return Report(out, page.opening, None if usual == out else usual)


def _vega() -> str:
    """The charts' script. Building it takes a second, so it is kept in the user's cache where that is possible."""
    kept = user_cache_path("promptlab") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text("utf-8")
    import vl_convert

    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(InputError):
        write_atomic(kept, script)
    return script
