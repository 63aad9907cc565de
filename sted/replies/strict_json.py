"""JSON decoding that alters nothing: no rounded number, no silently lost duplicate key."""

import json
import re
from decimal import Decimal, InvalidOperation
from typing import Any

import jiter

from sted.errors import InputError, InvalidOutput
from sted.plain import MAX_DEPTH, MAX_ITEMS, to_plain

_STRING_OR_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{]|[\]}]', re.DOTALL)
_DEEPEST_KEPT = MAX_DEPTH + 50  # a log wraps its outputs in a few levels of its own
_LONGEST_INT = 4000  # int() refuses 4,300 digits
# A float may alter a number of over 15 digits, or one with an exponent of three.
_NUMBER_SHAPES = bytes.maketrans(b"123456789.+-E", b"000000000000e")
_LONG_NUMBER, _LONG_EXPONENT = b"0" * 16, b"0e000"


class Suspect(dict[str, Any]):
    """A decoded object that may hold what no answer may; `flaw_in` says whether it does."""

    conflict: str | None = None  # a key that the text gave two different values


class Sound(dict[str, Any]):
    """A decoded object that is plain and within the limits throughout."""


def decode(text: str) -> Any:
    """The value of a JSON text, within the limits.

    Raises:
        json.JSONDecodeError: It is not JSON.
        InvalidOutput: It holds NaN or conflicting duplicate keys, or is past a limit.
    """
    try:
        value = _strict(text)
    except RecursionError:
        raise InvalidOutput(
            "too_large", f"the value is nested too deeply; the limit is {MAX_DEPTH}"
        ) from None
    return to_plain(value) if _may_pass_a_limit(text) else value


def decode_row(text: str) -> Any:
    """The value of a log's record. A flaw is left in place, for the run that holds it to own.

    Raises:
        json.JSONDecodeError: It is not JSON.
    """
    try:
        value = _strict(text)
        if not _may_pass_a_limit(text):
            return value
    except (InvalidOutput, RecursionError):
        try:
            value = TOLERANT.decode(text)
        except RecursionError:
            value = TOLERANT.decode(without_depths(text))
    return as_suspect(value)


def as_suspect(value: Any) -> Any:
    """Mark a decoded object as one whose outputs need checking."""
    return Suspect(value) if type(value) is dict else value


def flaw_in(value: Any) -> InvalidOutput | None:
    """Why a value from `decode_row` can't be an answer, or None."""
    try:
        to_plain(value)
    except InvalidOutput as flaw:
        return InvalidOutput(flaw.kind, flaw.reason)  # without the traceback, which holds the value
    except InputError:
        return None
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, Suspect) and item.conflict is not None:
            return _conflict(item.conflict)
        if isinstance(item, dict | list):
            waiting.extend(item.values() if isinstance(item, dict) else item)
    return None


def same_json(left: Any, right: Any) -> bool:
    """Equality as JSON has it: `1` is `1.0`, but not `true`."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_json(left[k], right[k]) for k in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_json, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def without_depths(text: str) -> str:
    """The text with null for whatever lies too deep to decode. It stays past the depth limit."""
    kept, start, depth = [], 0, 0
    for token in _STRING_OR_BRACKETS.finditer(text):
        first = text[token.start()]
        if first in "[{":
            depth += 1
            if depth == _DEEPEST_KEPT:
                kept.append(text[start : token.start()])
                start = token.start()
        elif first in "]}":
            if depth == _DEEPEST_KEPT:
                kept.append("null" + "\n" * text.count("\n", start, token.end()))
                start = token.end()
            depth -= 1
    if depth < _DEEPEST_KEPT:
        kept.append(text[start:])
    return "".join(kept)


def _strict(text: str) -> Any:
    try:
        data = text.encode()
        shape = data.translate(_NUMBER_SHAPES)
        if _LONG_NUMBER not in shape and _LONG_EXPONENT not in shape:
            return jiter.from_json(data, allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError:
        pass  # jiter is three times as fast, but Python's own decoder says what is wrong
    # A short text can't hold an integer that needs the slower hook.
    return (_STRICT if len(text) > _LONGEST_INT else _STRICT_AND_SHORT).decode(text)


def _may_pass_a_limit(text: str) -> bool:
    return len(text) > 2 * MAX_DEPTH and (
        len(text) > 2 * MAX_ITEMS or text.count("[") + text.count("{") > MAX_DEPTH
    )


def _fraction(text: str) -> float | Decimal:
    number = float(text)
    if len(text) <= 15 and 1e-300 < abs(number) < 1e300:  # a float holds any 15 digits
        return number
    try:
        exact = Decimal(text)
    except InvalidOperation:
        raise InvalidOutput("too_large", "a number's exponent has over 18 digits") from None
    return number if Decimal(repr(number)) == exact else exact


def _fraction_or_infinity(text: str) -> float | Decimal:
    try:
        return _fraction(text)
    except InvalidOutput:
        return float("inf")


def _integer(text: str) -> int | Decimal:
    return int(text) if len(text) <= _LONGEST_INT else Decimal(text)


def _not_finite(text: str) -> Any:
    raise InvalidOutput("not_finite", f"{text} is not a JSON number")


def _conflict(key: str) -> InvalidOutput:
    return InvalidOutput("duplicate_keys", f"the key {key[:80]!r} is given two different values")


def _marked_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        for key, child in pairs:
            if child is not value[key] and not same_json(child, value[key]):
                marked = Suspect(value)
                marked.conflict = key
                return marked
    return value


def object_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The object with these members, unless a key is given two different values."""
    value = dict(pairs)
    if len(value) < len(pairs) and isinstance(marked := _marked_object(pairs), Suspect):
        raise _conflict(marked.conflict or "")
    return value


_STRICT = json.JSONDecoder(
    parse_float=_fraction,
    parse_int=_integer,
    parse_constant=_not_finite,
    object_pairs_hook=object_of,
)
_STRICT_AND_SHORT = json.JSONDecoder(
    parse_float=_fraction, parse_constant=_not_finite, object_pairs_hook=object_of
)
TOLERANT = json.JSONDecoder(
    parse_float=_fraction_or_infinity, parse_int=_integer, object_pairs_hook=_marked_object
)
