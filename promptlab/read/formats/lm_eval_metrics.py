"""lm-evaluation-harness's metrics: which have a value for each document, and which way each is better."""

import math
import re
from dataclasses import dataclass
from typing import Any, Literal

from promptlab.read.formats.lm_eval_run import TaskRun
from promptlab.read.json_values import Record

LOWER_IS_BETTER = r".*perplexity|bits_per_byte|brier_score|ter"
HIGHER_IS_BETTER = r"acc(_norm|_bytes|_mutual_info|_all)?|exact_match|f1|bleu|chrf\+*|mcc|mc[12]"
"""These two are the harness's own metrics, for samples that have no results file beside them."""
NOT_A_METRIC = r"(filtered_)?resps|filter|.*_hash"


@dataclass(frozen=True)
class Metric:
    """One metric under one of the filters that pick the answer out of a response."""

    metric: str
    filter: str
    better: Literal["higher", "lower"] | None

    @property
    def name(self) -> str:
        return self.metric if self.filter == "none" else f"{self.metric},{self.filter}"


def values_of(line: Record, filter_name: str, run: TaskRun) -> dict[Metric, object]:
    """A line's metrics. One that is only an ingredient of the task's total, such as mcc's pair, is left out."""
    values = {}
    for name in _names(line):
        likelihood = _from_likelihood(name, line[name])
        if likelihood:
            values[Metric(likelihood[0], filter_name, "lower")] = likelihood[1]
        elif not isinstance(line[name], list | dict):
            values[Metric(name, filter_name, _direction(name, run))] = line[name]
    return values


def _names(line: Record) -> list[str]:
    """Older releases do not list a line's metrics, and put them last."""
    if "metrics" in line:
        return list(line["metrics"])
    keys = list(line)
    last = max(index for index, key in enumerate(keys) if re.fullmatch(NOT_A_METRIC, key))
    return keys[last + 1 :]


def _from_likelihood(name: str, value: Any) -> tuple[str, Any] | None:
    """The name and value of a document's loss, for the metrics under which the harness logs its log-likelihood.

    What is logged under `perplexity` rises as the perplexity falls, so it cannot be reported as it stands.
    """
    if name == "perplexity" and isinstance(value, int | float) and value <= 0:
        return "log_perplexity", -value
    if name in ("word_perplexity", "byte_perplexity", "bits_per_byte") and isinstance(value, list):
        likelihood, length = value
        loss = -likelihood / length if length else math.nan
        return (name, loss / math.log(2)) if name == "bits_per_byte" else (f"log_{name}", loss)
    return None


def _direction(name: str, run: TaskRun) -> Literal["higher", "lower"] | None:
    stated = run.says("higher_is_better", name)
    # Some releases declare that a higher TER is better, which is wrong.
    if stated is False or re.fullmatch(LOWER_IS_BETTER, name):
        return "lower"
    if stated is True or re.fullmatch(HIGHER_IS_BETTER, name):
        return "higher"
    return None
