"""Keeping what a model or a log wrote from acting on a terminal or a CI runner."""

import re

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub obeys `::error::` after any indent, and `##[error]` anywhere in a line, as Azure does
# `##vso[` and TeamCity `##teamcity[`.
_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|##(?=\w*\[)", re.MULTILINE)


def visible(text: str) -> str:
    """`text` on one line, with its line breaks and other control characters spelled out."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def inert(output: str) -> str:
    """Finished lines, with a character of any CI command spelled out. JSON keeps its value."""
    if "::" not in output and "##" not in output:
        return output
    return _COMMAND.sub(lambda found: f"{found[0][:-1]}\\u{ord(found[0][-1]):04x}", output)
