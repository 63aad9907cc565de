"""A call that gave no reply: what went wrong, and whose fault it was."""

import json
from typing import Any

from sted.plain import printable, to_plain


def error_text(error: Any) -> str:
    """A short line for an error as logs record one: text, a list, or an object with a message."""
    for _ in range(4):
        if isinstance(error, dict) and (inner := error.get("message") or error.get("error")):
            error = inner
        elif isinstance(error, list) and error:
            error = error[0]
    if not isinstance(error, str):
        try:
            error = json.dumps(printable(to_plain(error)), ensure_ascii=False)
        except ValueError:
            error = "an unreadable error"
    return " ".join(error[:300].split())
