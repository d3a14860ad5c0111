"""What is kept out of a recorded log: secrets always, and all text if the suite stores hashes."""

import json
import os
from pathlib import Path
from urllib.parse import unquote

from promptlab.record.attempt import Row
from promptlab.record.hashing import Hasher, hasher_for
from promptlab.record.suite import Suite, digest
from promptlab.wording.phrases import shorten

TEXT_COLUMNS = ("input", "expected", "output", "reason", "fault", "tool_calls", "pin_prompt")
DIGEST_COLUMNS = ("case_hash", "messages_hash")
"""Hashes in every log. Without a key, they would confirm a guess at a case's text."""
SECRET_ENDINGS = ("KEY", "TOKEN", "SECRET", "PASSWORD")
SHORTEST_SECRET = 8
"""A shorter value is a placeholder such as "ollama", and hiding it would damage outputs."""
LONGEST_ERROR = 300


class Redactor:
    """Makes a suite's rows fit to be stored."""

    def __init__(self, suite: Suite, log: Path, folder: Path) -> None:
        """`folder` is the suite's, where the key to its hashes is."""
        self.keeps_text = suite.store == "text"
        self.hasher = Hasher(None) if self.keeps_text else hasher_for(log, folder)
        self._secrets = _find_secrets(suite)

    def hide_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text

    def stored(self, row: Row) -> Row:
        """`row` with hashes in place of its text, if the suite asks for that."""
        if self.keeps_text:
            return row
        digests = {name: digest(row[name]) for name in TEXT_COLUMNS if row.get(name) is not None}
        digests |= {name: row[name] for name in DIGEST_COLUMNS if name in row}
        return row | {name: self.hasher.keyed(value) for name, value in digests.items()}

    def stored_result(self, row: Row) -> Row:
        """The same for columns that came from a model or a grader, and so may quote a secret or a case."""
        row = {name: self.hide_secrets(value) if isinstance(value, str) else value for name, value in row.items()}
        if not self.keeps_text:
            row.pop("messages", None)
        # Only now is the error cut short, since part of a secret would not be recognised.
        error = row.get("error")
        if error:
            cause = error.partition(": ")[0]
            row["error"] = shorten(error, LONGEST_ERROR) if self.keeps_text else cause
        return self.stored(row)


def _find_secrets(suite: Suite) -> list[str]:
    """The endpoints' keys, and the values whose names say that they are secret."""
    key_variables = {endpoint.key_env for endpoint in suite.endpoints.values()}
    values = [
        value.strip() for name, value in os.environ.items() if name in key_variables or name.endswith(SECRET_ENDINGS)
    ]
    for endpoint in suite.endpoints.values():
        query = (endpoint.url or "").partition("?")[2]
        for parameter in query.split("&"):
            name, _, value = parameter.partition("=")
            if name.upper().endswith(SECRET_ENDINGS):
                values += [value, unquote(value)]
    secrets = [value for value in values if len(value) >= SHORTEST_SECRET]
    # A transcript is JSON, and so may be a result or the arguments inside it.
    escaped = [spelling for secret in secrets for spelling in _in_json(secret)]
    twice = [spelling for secret in escaped for spelling in _in_json(secret)]
    return list(dict.fromkeys([*twice, *escaped, *secrets]))


def _in_json(text: str) -> list[str]:
    return [json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
