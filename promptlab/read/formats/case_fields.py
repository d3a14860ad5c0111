"""A case's metadata, texts and measures, as the cells of a row."""

import json
import math
from functools import lru_cache
from typing import Any

from promptlab import schema
from promptlab.read.json_values import Record

DESCRIPTIVE = ("family", "protected", "group", "error_type")
"""The roles that a case's metadata may take."""
RESERVED = {"task"} | {
    name
    for role in schema.ROLES.values()
    if role.name not in (*DESCRIPTIVE, "messages")
    for name in (role.name, *role.aliases.split())
}
# The same few names recur on every row.
normal = lru_cache(4096)(schema.normal)


def metadata(values: object, prefix: str = "") -> Record:
    """Metadata as columns, nested keys dotted. A key that is a reader's to fill gets `metadata.`."""
    if values is None:
        return {}
    if not isinstance(values, dict):
        return {"metadata": values}
    cells: Record = {}
    for key, value in values.items():
        name = prefix + key
        if isinstance(value, dict):
            cells |= metadata(value, name + ".")
        elif _is_reserved(normal(name)):
            cells["metadata." + name] = value
        else:
            cells[name] = value
    return cells


def _is_reserved(name: str) -> bool:
    return not name or name in RESERVED or name.startswith((schema.CHECK, schema.SCORE, schema.PIN))


def number(value: object, scale: float = 1) -> float | None:
    """A finite number times `scale`, or None where the file has none."""
    if isinstance(value, int | float) and math.isfinite(value):
        return value * scale
    return None


def token_cells(read: object, written: object) -> Record:
    """A call's tokens. No call uses none at all, so two zeros stand for a provider that did not say."""
    if not read and not written:
        return {"input_tokens": None, "output_tokens": None}
    return {"input_tokens": number(read), "output_tokens": number(written)}


def canonical(value: object) -> str:
    """Text that is the same whenever the value is, whatever the order of its keys."""
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)


def digest(value: object) -> str:
    """A short hash of any JSON value."""
    from hashlib import sha256

    return sha256(canonical(value).encode()).hexdigest()[:10]


def own_input(inputs: object, case_id: str | None) -> str | None:
    """A case's inputs as text. A lone one, apart from the case's id, is the input itself."""
    if isinstance(inputs, dict):
        values = list(inputs.values())
        others = [value for value in values if value != case_id]
        if len(others) == 1:
            inputs = others[0]
        elif len(values) == 1:
            inputs = values[0]
        elif not values:
            inputs = None
    return None if inputs is None else canonical(inputs)


def message_text(content: Any) -> str:
    """A chat message's text. An image or a file stands as its hash, and reasoning is left out."""
    if content is None:
        return ""
    if not isinstance(content, list):
        return canonical(content)
    texts = []
    for part in content:
        kind = part["type"]
        if kind == "text":
            texts.append(part["text"])
        elif kind != "reasoning":
            texts.append(f"[{kind} {digest(part.get(kind))}]")
    return "\n".join(texts)
