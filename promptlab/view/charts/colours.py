"""The charts' colours. None carries a meaning that a label or a shape does not also carry.

All but the first three, which are for white paper, show on a light page and on a dark one.
"""

INK, MUTED, LINE, ACCENT = "#1b2330", "#5a6577", "#e6e9ef", "#3577d9"
GOOD, BAD, WARN, GREY = "#139a7d", "#dd4b3e", "#e0a020", "#8791a2"
TRANSITIONS = {
    "unchanged": GREY,
    "unstable": WARN,
    "moved": ACCENT,
    "broke": BAD,
    "worse": BAD,
    "fixed": GOOD,
    "better": GOOD,
}
"""For a cell of a heatmap, by the word that its metric has for that move."""
