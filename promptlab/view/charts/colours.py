"""The charts' colours. None carries a meaning that a label or a shape does not also carry."""

INK, MUTED, LINE, ACCENT = "#1b2330", "#5a6577", "#e6e9ef", "#1f5fbf"
GOOD, BAD, WARN, GREY = "#139a7d", "#dd4b3e", "#e0a020", "#8791a2"


def transition(before: str, after: str) -> tuple[str, str]:
    """The word and the colour of a cell of the transition matrix."""
    if "unstable" in (before, after):
        return "", WARN
    return ("unchanged", GREY) if before == after else ("broke", BAD) if after == "fail" else ("fixed", GOOD)
