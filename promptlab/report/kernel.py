"""The kernel of a report. It is ours alone, so it may be made to start faster."""

import gc
import sys

from promptlab.errors import InputError
from promptlab.report.speed import skip_slow_import

if __name__ == "__main__":
    skip_slow_import()
    gc.disable()
    # The parent is busy importing papermill meanwhile.
    import altair  # noqa: F401
    from ipykernel.kernelapp import IPKernelApp

    import promptlab.api.releases
    import promptlab.view.show  # noqa: F401

    InputError.for_command_line = True
    gc.freeze()
    gc.enable()
    IPKernelApp.launch_instance([*sys.argv[1:], "--HistoryManager.enabled=False"])
