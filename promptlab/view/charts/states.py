"""The rows and columns that a heatmap of transitions needs."""

from promptlab.analysis.pairs import Pair
from promptlab.stats import flips


def possible_states(pair: Pair) -> tuple[list[int], list[int]]:
    """The states that a paired case could have in the baseline, and in the candidate.

    One attempt cannot be unstable, and a preference's baseline is always at the middle state.
    """
    states = pair.metric.states
    before, after = (
        [
            state
            for state in range(len(states))
            if not (states == flips.STATES and state == flips.UNSTABLE and (side.count <= 1).all())
        ]
        for side in pair.paired
    )
    return [len(states) // 2] if pair.metric.relative else before, after
