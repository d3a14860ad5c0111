"""A dictionary as Python prints it, such as `{'score': 4}` → its JSON."""

import ast
from functools import lru_cache

from promptlab.read import sql
from promptlab.read.table import to_json

_LONGEST = 100_000


@lru_cache(maxsize=4096)
def _as_json(text: str) -> str:
    try:
        return to_json(ast.literal_eval(text)) if len(text) <= _LONGEST else "null"
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return "null"


FROM_REPR = sql.function("promptlab_from_repr", _as_json, texts=1, returns="VARCHAR")
