"""The values in JSON Lines or in a JSON document, each with its line."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from sted.errors import InputError
from sted.logs.bad_lines import BadLines
from sted.logs.files.csv_rows import UNDECODED, not_utf8
from sted.notes import Note
from sted.replies.strict_json import TOLERANT, Sound, as_suspect, decode_row, without_depths

_BETWEEN_VALUES = re.compile(r"[ \t\r\n\ufeff]*+")


def line_values(
    name: str, lines: Iterable[str], bad: BadLines, notes: list[Note]
) -> Iterator[tuple[str, Any]]:
    """The value on each line."""
    value = None
    for number, line in enumerate(lines, 1):
        if not (is_ascii := line.isascii()):
            line = line.lstrip("\ufeff")  # files joined with `cat` keep their byte-order marks
        if not line or line.isspace():
            continue
        where = f"{name}:{number}"
        try:
            if not is_ascii and (why := not_utf8(line)):
                raise ValueError(why)
            value = decode_row(line)
        except ValueError as error:
            from_sample = '{"sted_run"' in line[:12] or (
                isinstance(value, dict) and "sted_run" in value
            )
            if from_sample and line[-1] not in "\r\n":
                notes.append(
                    Note(f"{where}: left out a last line that `sted sample` did not finish")
                )
            else:
                bad.drop(where, _fault(error))
        else:
            yield where, Sound(value) if type(value) is dict else value


def document_values(name: str, text: str, bad: BadLines) -> Iterator[tuple[str, Any]]:
    """Each value of a text that holds one or more, and each item of those that are arrays."""
    if undecoded := UNDECODED.search(text):
        line = text.count("\n", 0, undecoded.start()) + 1
        raise InputError(f"{name}:{line}: {not_utf8(undecoded[0])}")
    line, counted, position = 1, 0, 0
    expects = "value"  # outside an array; inside one, "first", "item" or "comma"
    while (position := _skip_space(text, position)) < len(text) or expects != "value":
        line, counted = line + text.count("\n", counted, position), position
        mark = text[position : position + 1]
        if step := _STEPS.get((expects, mark)):
            expects, position = step, position + 1
            continue
        try:
            if expects == "comma":
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
            try:
                value, position = TOLERANT.raw_decode(text, position)
            except RecursionError:
                text = text[:position] + without_depths(text[position:])
                value, position = TOLERANT.raw_decode(text, position)
        except json.JSONDecodeError as error:
            # Nothing marks where the next record starts, so there is no skipping this.
            raise InputError(f"{name}:{error.lineno}: {_fault(error)}") from None
        expects = "value" if expects == "value" else "comma"
        yield f"{name}:{line}", as_suspect(value)


_STEPS = {
    ("value", "["): "first",
    ("first", "]"): "value",
    ("comma", "]"): "value",
    ("comma", ","): "item",
}


def _skip_space(text: str, position: int) -> int:
    space = _BETWEEN_VALUES.match(text, position)
    return space.end() if space else position


def _fault(error: ValueError) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return str(error)
    what = error.msg.removesuffix(" at").removesuffix(" starting")
    found = error.doc[error.pos : error.pos + 20].partition("\n")[0].rstrip()
    where = f"column {error.colno}, {found!r}" if found else "its end"
    return f"not valid JSON: {what[0].lower()}{what[1:]} at {where}"
