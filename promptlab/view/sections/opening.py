"""The first screen of a page: an answer, its reasons, a few numbers."""

from collections.abc import Mapping, Sequence

from promptlab.read.account import Standing
from promptlab.view.blocks import Block, Cell, Facts, Template
from promptlab.view.section import Section

MOST_REASONS, MOST_NOTES = 60, 8
"""What text shows. A page has them all, and folds the later ones."""


def opening(
    kind_of_page: str,
    subject: str,
    level: str,
    word: str,
    answer: str,
    reasons: Sequence[tuple[str, str]],
    tiles: Mapping[str, Cell],
    notes: Sequence[str],
) -> Section:
    """`level`, and the first of each of `reasons`, is a verdict's level or "note"; it picks the colour."""
    words = {"kind_of_page": kind_of_page, "subject": subject, "level": level, "word": word, "answer": answer}
    context = {**words, "reasons": reasons, "tiles": tiles, "notes": notes}
    if len(reasons) > MOST_REASONS:
        more = f"And {len(reasons) - MOST_REASONS:,} more, which the JSON lists."
        reasons = [*reasons[:MOST_REASONS], ("note", more)]
    if len(notes) > MOST_NOTES:
        notes = [*notes[: MOST_NOTES - 2], f"And {len(notes) - MOST_NOTES + 1:,} more notes.", notes[-1]]
    plain: list[Block] = [f"{word.upper()}: {answer}" if word else answer, Facts(reasons)]
    plain += [Facts((label, str(tile)) for label, tile in tiles.items()), " ".join(notes)]
    first = Template("opening.html", context, plain)
    return Section("", [first], ": ".join(filter(None, [word, subject])))


def titled(kind_of_page: str, standing: Standing | None) -> str:
    """A page of held-out cases says so, or that they count as dev results."""
    if standing is None:
        return kind_of_page
    return f"{kind_of_page} · {'dev' if standing.overridden else 'held-out'} results"
