"""A stretch of a reply that could be its answer: its value, or why it has none."""

import enum
import json
import re
from dataclasses import dataclass
from typing import Any

from sted.errors import InvalidOutput
from sted.replies.lenient import respell
from sted.replies.strict_json import decode

_CUT_TOKEN = re.compile(r"\s*+(?:[\w.+-]{0,8}|\\?u[0-9a-fA-F]{0,4}(?:\\u?[0-9a-fA-F]{0,4})?)\s*+")
_PLACEHOLDER = re.compile(r"\.\.\.|…|<\w|(?:str|string|number|int|integer|float|bool|boolean)\b")


class Position(enum.IntEnum):
    """How plainly a candidate is offered as the answer."""

    ASIDE = 0  # such as a citation, a subscript or a {placeholder}
    CODE = 1  # in a fence of another language
    INLINE = 2
    ALONE = 3  # on lines of its own
    FENCED = 4  # in a fence or an answer tag
    CALL = 5  # in a <tool_call> tag, or after a tool's name


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A value, or the reason why a stretch that looks like one is not."""

    place: Position
    value: Any = None
    error: InvalidOutput | None = None
    template: bool = False  # it fails at something like `...` or `<name>`: a format being quoted


def read_literal(text: str, lenient: bool, place: Position) -> Candidate:
    """Decode a text that should be one value and nothing else."""
    try:
        return Candidate(place=place, value=decode(text))
    except InvalidOutput as error:
        return Candidate(place=place, error=error)
    except json.JSONDecodeError as error:
        strict = error
    try:
        if not _runs_out(strict):
            value = decode(respell(text))
            if lenient:
                return Candidate(place=place, value=value)
            reason = (
                f"not JSON but JSON5 or a Python literal ({_fault(strict)}); --lenient accepts it"
            )
            return Candidate(place=place, error=InvalidOutput("needs_lenient", reason))
    except InvalidOutput as error:
        return Candidate(place=place, error=error)
    except json.JSONDecodeError as error:
        if not _runs_out(error):
            return Candidate(
                place=place,
                error=InvalidOutput("syntax", f"not valid JSON: {_fault(strict)}"),
                template=bool(_PLACEHOLDER.match(text, strict.pos)),
            )
    return Candidate(place=place, error=InvalidOutput("cut_off", "the JSON stops before its end"))


def _runs_out(error: json.JSONDecodeError) -> bool:
    if error.msg.startswith("Extra data") or (not error.pos and error.doc[0] != '"'):
        return False
    return error.msg.startswith("Unterminated") or bool(_CUT_TOKEN.fullmatch(error.doc, error.pos))


def _fault(error: json.JSONDecodeError) -> str:
    what = error.msg.removesuffix(" at")
    return f"{what[0].lower()}{what[1:]} at {error.doc[error.pos : error.pos + 20]!r}"
