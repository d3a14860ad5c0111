"""Calibrating a judge."""


def calibrate() -> None:
    """Measure a judge against labels."""
