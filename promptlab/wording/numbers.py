"""How numbers are written, everywhere. An unknown number is a dash."""

import math
from typing import TypeGuard

UNKNOWN = "–"


def _is_known(value: float | None) -> TypeGuard[float]:
    return value is not None and not math.isnan(value)


def percent(share: float | None, digits: int = 1) -> str:
    """Never rounds a rate to 0% or 100% that is not: such a rate gets one more digit."""
    if not _is_known(share):
        return UNKNOWN
    shown = 100 * share
    if 1e-12 < share < 1 - 1e-12 and round(shown, digits) in (0, 100):
        digits += 1
        shown = min(max(shown, 10.0**-digits), 100 - 10.0**-digits)
    return f"{shown:.{digits}f}%"


def points(change: float | None) -> str:
    """A change of rate, in percentage points and with its sign."""
    if not _is_known(change):
        return UNKNOWN
    digits = 2 if 0 < abs(change) < 0.0005 else 1
    return f"{100 * change:+.{digits}f}".replace("-", "−") if change else "0.0"


def span(lower: float | None, upper: float | None) -> str:
    return f"{percent(lower).removesuffix('%')}–{percent(upper)}" if _is_known(lower) else UNKNOWN


def p_value(p: float | None) -> str:
    if not _is_known(p):
        return UNKNOWN
    if p < 0.0001:
        return "< 0.0001"
    return f"{p:.4f}" if p < 0.1 else f"{p:.2f}"


def p_is(p: float) -> str:
    return f"p {'' if p < 0.0001 else '= '}{p_value(p)}"


def amount(value: float | None, signed: bool = False) -> str:
    """Three significant figures, or all the whole ones, and never an exponent."""
    if not _is_known(value):
        return UNKNOWN
    if math.isinf(value):
        return "∞"
    digits = min(12, max(0, 2 - math.floor(math.log10(abs(value))))) if value else 0
    text = f"{value:{'+' if signed and value else ''},.{digits}f}"
    return (text.rstrip("0").rstrip(".") if digits else text).replace("-", "−")


def decimal(value: float | None, digits: int, signed: bool = False) -> str:
    """With `digits` decimals. A change too small for those still shows its size, and so is never `+0.00`."""
    if not _is_known(value):
        return UNKNOWN
    if signed and value and not round(value, digits):
        return amount(float(f"{value:.1g}"), signed=True)
    return f"{value:{'+' if signed and value else ''},.{digits}f}".replace("-", "−")


def rank_range(best: int | None, worst: int | None) -> str:
    if best is None:
        return UNKNOWN
    return str(best) if best == worst else f"{best}–{worst}"


def times(ratio: float) -> str:
    """What goes before a noun to compare it with what it was: "20× the", "35% more", "60% less"."""
    if ratio >= 2:
        return f"{amount(float(f'{ratio:.2g}'))}× the"
    return f"{percent(abs(ratio - 1), 0)} {'more' if ratio > 1 else 'less'}"
