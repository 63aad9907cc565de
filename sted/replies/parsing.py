"""A model's reply to the JSON value in it. Nothing is repaired, completed or guessed."""

import json
import re
from typing import Any

from sted.errors import InputError, InvalidOutput
from sted.plain import MAX_REPLY
from sted.replies.candidates import Candidate, Position, read_literal
from sted.replies.scan import Scan
from sted.replies.strict_json import decode, same_json

SYNTAXES = ("json",)

_LONE_LITERAL = re.compile(
    r"""(?: "(?:[^"\\]++|\\.)*+"? | '(?:[^'\\]++|\\.)*+' | \((?=[^)]*,).*\) | True | False | None
          | [+-]?(?:0[xX][0-9a-fA-F]++|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?
                 |NaN|Infinity) )""",
    re.DOTALL | re.VERBOSE,
)


def parse(text: str, *, lenient: bool = False) -> Any:
    """Find the JSON answer in a model's reply: bare, fenced, in prose or after a thinking block.

    A number that a float would alter comes back as a `Decimal`, or as an `int` if written as one.

    Args:
        text: The reply.
        lenient: Also accept JSON5 and Python literals.

    Raises:
        InvalidOutput: The reply holds no answer, a broken one, or two that differ.

    Example:
        >>> parse('As [1] says: {"city": "Oslo"}')
        {'city': 'Oslo'}
    """
    if not isinstance(text, str):
        raise InputError(f"parse takes a reply's text, not a {type(text).__name__}")
    if len(text) > MAX_REPLY:
        raise InvalidOutput(
            "too_large", f"the reply has {len(text):,} characters; the limit is {MAX_REPLY:,}"
        )
    text = text.lstrip("\ufeff").strip()
    try:
        return decode(text)
    except json.JSONDecodeError:
        pass
    except InvalidOutput as error:
        if error.kind == "too_large" or text[0] in "[{":
            raise
    if not text:
        raise InvalidOutput("empty", "the reply is empty")
    if _LONE_LITERAL.fullmatch(text):
        whole = read_literal(text, lenient, Position.ALONE)
        if (
            text[0] in "\"'"
            or text[-1].isalpha()
            or not whole.error
            or whole.error.kind == "needs_lenient"
        ):
            return _value(whole)

    scan = Scan(text, lenient)
    found = [candidate for candidate in scan.run() if candidate.place > Position.ASIDE]
    if scan.answer_start:
        rest = text[scan.answer_start :].strip()
        if not found and not rest:
            raise InvalidOutput("empty", "the reply has nothing after its thinking block")
        if _LONE_LITERAL.fullmatch(rest) or rest in ("true", "false", "null"):
            return _value(read_literal(rest, lenient, Position.ALONE))
    if not found:
        raise InvalidOutput("no_json", "the reply holds no JSON; --text scores plain-text answers")
    return _choose(found)


def _choose(found: list[Candidate]) -> Any:
    if calls := [_value(candidate) for candidate in found if candidate.place is Position.CALL]:
        return calls[0] if len(calls) == 1 else {"tool_calls": calls}
    sound = [candidate for candidate in found if not candidate.error]
    best = max(sound, key=_standing, default=None)
    if best is None:
        return _value(max(found, key=_standing))
    for other in found:
        if not _gives_way(other, best) and not same_json(_value(other), best.value):
            raise InvalidOutput("ambiguous", "the reply holds two different JSON answers")
    return best.value


def _standing(candidate: Candidate) -> tuple[bool, bool, Position]:
    return candidate.place > Position.CODE, not _slight(candidate), candidate.place


def _slight(candidate: Candidate) -> bool:
    """Whether it is what a sentence mentions in passing: `{}`, `[0, 1]`, `["a", "b"]`."""
    if candidate.error or candidate.place is not Position.INLINE:
        return False
    return not candidate.value or not (
        isinstance(candidate.value, dict)
        or any(isinstance(item, dict | list) for item in candidate.value)
    )


def _gives_way(other: Candidate, best: Candidate) -> bool:
    """Whether `other` is a remark beside the answer, and not a rival to it."""
    if other.place is Position.CODE and best.place > Position.INLINE:
        return True
    if other.error:
        in_passing = other.place is Position.INLINE and best.place >= Position.FENCED
        return other.error.kind != "cut_off" and (
            in_passing or (other.template and other.place <= best.place and not _slight(best))
        )
    return _slight(other) and not _slight(best)


def _value(candidate: Candidate) -> Any:
    if candidate.error:
        raise candidate.error
    return candidate.value
