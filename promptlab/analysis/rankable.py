"""Whether a metric can put versions in order."""

from promptlab.analysis.scoreboard import Scoreboard
from promptlab.errors import InputError
from promptlab.metrics.metric import Metric
from promptlab.wording.commands import column_flags
from promptlab.wording.phrases import listing, when


def check_rankable(board: Scoreboard) -> None:
    metric = board.metric
    if metric.better is None:
        raise InputError(
            f"Nothing says whether {metric.name} is better when higher or lower, so it cannot be ranked. "
            f'Put better = "higher" or "lower" under [scores.{metric.name}] in the policy.' + _other_ways(board)
        )
    if not is_comparable(board, metric):
        raise InputError(
            f"The preferences are against {listing(sorted(_opponents(board)))}. Win rates can be ranked only against "
            "one opponent, so choose versions that share one with --version."
        )


def is_comparable(board: Scoreboard, metric: Metric) -> bool:
    """Win rates are, if they are all against one opponent, or are those of two versions against each other."""
    if not metric.relative:
        return True
    return len(_opponents(board)) <= 1 or (len(board.versions) == 2 and _opponents(board) == set(board.versions))


def _opponents(board: Scoreboard) -> set[str]:
    sides = board.sides.values()
    return {name for side in sides for end in ("least", "most") for name in side.labels(f"{end}:preference")}


def _other_ways(board: Scoreboard) -> str:
    """Sentences to add. The first number of unknown direction need not be the grade, and a flag may be the verdict."""
    unknown = [metric for metric in board.metrics if metric.judged and metric.better is None]
    flags = [metric.name for metric in unknown if metric.scale == (0, 1) and metric.step == 1]
    others = [metric.name for metric in unknown if metric.name not in (board.metric.name, *flags)]
    words = when(others, f" The same goes for {listing(others, 8)}, which you can rank by with --metric.")
    if flags:
        which, name = (flags[0], flags[0]) if len(flags) == 1 else (f"one of {listing(flags, 8)}", "NAME")
        words += f" If {which} is the verdict, give --column passed={name}."
        words += f" If true is a failure, give {column_flags([f'passed=not({name})'])}."
    return words + when(len(board.versions) == 1, board.sums.account.about_hidden_versions)
