"""For the two processes that promptlab owns, and never for a user's."""

import sys


def skip_slow_import() -> None:
    """jsonschema builds a grammar for IRIs on import, which takes a second. Nothing here validates an IRI."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
