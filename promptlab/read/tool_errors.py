"""Whether a tool's result says that the call failed."""

import re

from promptlab.read.json_values import Record, Unreadable, dig, parse

_NO_ERROR = r"(none|null|false|no|ok|0|n/a)\W*$"
_OPENING = re.compile(
    rf"""\s*(
        (?i:(tool\ |mcp\ )?(error|exception)(\ code|\ -?\d+)?\s*(:|!|$)(?!\s*{_NO_ERROR}))
        | (?i:\[error\] | <tool_use_error> | an\ error\ occurred | tool\ (call|execution)\ failed)
        | (?i:error\ (executing|calling|invoking|running|while)\b[^\n]*:)
        | [\w.]*[A-Za-z](Error|Exception)[:(]
        | Traceback\ \(most\ recent\ call\ last\)
    )""",
    re.VERBOSE,
)
"""How a tool or its framework starts an error. A text that only mentions one, such as "Error rates fell", is none."""
_MARKS = re.compile(r'"(error|is_?[eE]rror|success|ok)"')


def is_failure(fields: Record, text: str) -> bool:
    """`fields` are those of the result's message, and `text` is what the tool returned."""
    if _is_marked(fields) or fields.get("status") == "failed":
        return True
    # Anthropic's own tools answer with a block such as `web_search_tool_result_error`.
    if str(dig(fields, "content", "type")).endswith("_error") or _OPENING.match(text[:300]):
        return True
    if not text.startswith("{") or not _MARKS.search(text):
        return False
    try:
        returned = parse(text.encode(errors="replace"))
    except Unreadable:
        return False
    # A status of "failed" is left alone here, since it may be that of the payment that was looked up.
    return _is_marked(returned) or returned.get("success") is False or returned.get("ok") is False


def _is_marked(fields: Record) -> bool:
    error = fields.get("error")
    if isinstance(error, str):
        error = bool(error.strip()) and not re.match(_NO_ERROR, error, re.IGNORECASE)
    elif isinstance(error, dict):
        error = any(error.values())
    return any(flag is True for flag in (error, fields.get("is_error"), fields.get("isError"))) or (
        fields.get("status") == "error"
    )
