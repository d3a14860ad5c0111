"""What the name of a file in a run's folder says: whether it may hold the run's settings or totals."""

import re
from collections.abc import Sequence
from pathlib import Path

from promptlab.read.directions import vocabulary
from promptlab.read.files import bare_name
from promptlab.read.names import names_case
from promptlab.read.roles import words_of
from promptlab.schema import normal

_SETTINGS = vocabulary("config configuration settings args params hparams hyperparameters")
_OF_THE_RUN = _SETTINGS | vocabulary("meta metadata manifest info summary metrics stats statistics totals aggregate")
_OF_THE_RUN |= vocabulary("usage report accuracy")
_FILLERS = vocabulary("run experiment eval evaluation benchmark model generation training classification token")
_FILLERS |= vocabulary("result results final overall")
_AZURES_SETTINGS = "evaluate_parameters"
"""What Azure's RAG evaluator writes beside each run. By itself, `parameters` may be a suite of tool calls."""


def names_log(file: Path) -> bool:
    """Whether no word of the name is one for a run's settings or totals."""
    return not words_of(_name(file)) & _OF_THE_RUN


def names_settings(file: Path) -> bool:
    return bool(words_of(_name(file)) & _SETTINGS)


def names_description(file: Path, of_runs: Sequence[set[str]]) -> bool:
    """`eval_summary` and `metrics_by_topic` do, and so does `gpt4_metrics` beside `gpt4`. `bug_report` does not."""
    name = _name(file).replace(breakdown_in(file), "")
    others = {word for word in name.split("_") if word and not word.isdecimal()} - _OF_THE_RUN - _FILLERS
    return bool(words_of(name) & _OF_THE_RUN) and any(others <= words for words in of_runs)


def breakdown_in(file: Path) -> str:
    """The part of a name, such as `by_topic`, that says what its totals are of."""
    found = re.search("(?<![^_])(by|per)_[^_]+", normal(bare_name(file)))
    return found[0] if found and not names_case(found[0]) else ""


def name_pattern(file: Path) -> str:
    """A description's name with `*` for its other words, which may be a case's text."""
    known = _OF_THE_RUN | _FILLERS | words_of(_AZURES_SETTINGS)
    words = (word if word in known else "*" for word in normal(bare_name(file)).split("_"))
    return re.sub(r"\*(_\*)+", "*", "_".join(words)) + file.name.removeprefix(bare_name(file))


def _name(file: Path) -> str:
    name = normal(bare_name(file))
    return "settings" if name == _AZURES_SETTINGS else name
