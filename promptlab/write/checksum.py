"""The hash by which promptlab knows a value again: in a ledger, in a page, and in a file that holds its own."""

import hashlib
import json


def checksum(content: object, digits: int = 16) -> str:
    """Of any JSON value, however it is laid out. Stored files depend on it, so it must never change."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:digits]
