"""Opening JupyterLab on some logs."""


def lab() -> None:
    """Explore logs in JupyterLab."""
