"""Starting a report's kernel. This imports little, so that the rest can be imported while the kernel starts."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import KernelManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner

from promptlab.report import ahead

_MOST_HASHED = 4


class _ThisPython(KernelSpecManager):
    """A user's own `python3` kernel may be another environment."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        argv = [sys.executable, "-P", "-m", "promptlab.report.kernel", "-f", "{connection_file}"]
        return KernelSpec(argv=argv, language="python", display_name="promptlab")


@contextmanager
def launched(logs: Sequence[str]) -> Iterator[KernelManager]:
    """A running kernel for a report of `logs`, which is killed when the block ends."""
    with TemporaryDirectory(prefix="promptlab-") as folder:
        manager = KernelManager(kernel_spec_manager=_ThisPython(), connection_file=f"{folder}/k.json")
        # Sockets in a private folder leave no port open. Their paths are limited to about 100 bytes.
        if os.name == "posix" and len(folder) < 90:
            manager.transport = "ipc"
            manager.ip = f"{folder}/k"
        # A killed kernel cannot remove its copies of the logs, so they go where this process will.
        environment = os.environ | {"TMPDIR": folder}
        environment[ahead.LOGS] = "\n".join(filter(os.path.isfile, logs[:_MOST_HASHED]))
        try:
            manager.start_kernel(env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            yield manager
        finally:
            if isinstance(manager.provisioner, LocalProvisioner) and (process := manager.provisioner.process):
                # Jupyter would only look for its end a tenth of a second later.
                process.kill()
                process.wait()
                manager.shutdown_kernel(now=True)
