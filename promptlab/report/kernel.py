"""The kernel of a report. It is ours alone, so it may be tuned to start and finish sooner."""

import os
import sys
from contextlib import ExitStack
from typing import Any

from promptlab.errors import InputError
from promptlab.meanwhile import import_meanwhile, importing
from promptlab.report import ahead
from promptlab.report.speed import tune_python

if __name__ == "__main__":
    tune_python()
    InputError.for_command_line = True

    from ipykernel.kernelapp import IPKernelApp

    app: Any = IPKernelApp.instance()
    app.initialize([*sys.argv[1:], "--HistoryManager.enabled=False"])

    ahead.hash_files(os.environ.pop(ahead.LOGS, "").splitlines())

    # Jupyter's handshake leaves the kernel idle for a while, and so does the scan.
    handshake = ExitStack()
    import_meanwhile("pandas", "promptlab.api.releases")
    handshake.enter_context(importing())
    app.shell.events.register("pre_run_cell", lambda _: handshake.close())
    import_meanwhile("promptlab.view.show", "promptlab.report.lean_scipy", "altair")

    def read_ahead(_: object) -> None:
        if ahead.read_text(app.shell.user_ns.values()):
            app.shell.events.unregister("post_run_cell", read_ahead)

    app.shell.events.register("post_run_cell", read_ahead)
    app.start()
