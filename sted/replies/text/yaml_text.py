"""YAML to a plain value. It is built from the parser's events, so no tag constructs an object.

Scalars are read as in YAML 1.2, where `no`, `12:30` and `2026-01-02` are text. `007` is text too.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from sted.errors import InvalidOutput
from sted.plain import MAX_DEPTH, MAX_VALUES, to_plain
from sted.replies.lenient import respell
from sted.replies.strict_json import decode, object_of

_WORDS = (
    dict.fromkeys(["", "~", "null", "Null", "NULL"])
    | dict.fromkeys(["true", "True", "TRUE"], True)
    | dict.fromkeys(["false", "False", "FALSE"], False)
)
_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
_NOT_FINITE = re.compile(r"[+-]?\.(?:inf|nan)", re.IGNORECASE)
_TAGS = re.compile(r"!|tag:yaml\.org,2002:(?:str|int|float|bool|null|seq|map|timestamp)")
# A sentence before the first key, which would be a key without a value or an error.
_INTRODUCTION = re.compile(r"(?:[^\s:#-][^\s:]*+ ){2}[^\n:]*+:?\s*\n(?=---|[\w\"'][^\n:]*+:\s)")


def yaml_values(text: str) -> list[Any]:
    """The mappings and lists among a text's documents. Prose, too, is valid YAML.

    Raises:
        InvalidOutput: It is not YAML, or is past a limit.
    """
    if introduction := _INTRODUCTION.match(text):
        text = text[introduction.end() :]
    try:
        documents = _Builder(yaml.parse(text + "\n", yaml.CBaseLoader)).documents()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if line > text.count("\n") + 1 and "simple key" not in str(error.context):
            raise InvalidOutput("cut_off", "the YAML stops before its end") from None
        raise InvalidOutput("syntax", f"not valid YAML: {error.problem} on line {line}") from None
    except (yaml.YAMLError, UnicodeError):
        raise InvalidOutput("syntax", "not valid YAML: it holds a control character") from None
    return [to_plain(value) for value in documents if isinstance(value, dict | list)]


class _Builder:
    """Counts an anchor's values again at each alias, so that a small text can't grow huge."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._room = MAX_VALUES

    def documents(self) -> list[Any]:
        return [
            self._value(next(self._events), 0)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]

    def _value(self, event: Any, depth: int) -> Any:
        room = self._room
        is_alias = isinstance(event, yaml.AliasEvent)
        if is_alias and event.anchor not in self._anchors:
            raise InvalidOutput("syntax", f"not valid YAML: no anchor for *{event.anchor}")
        value, size = self._anchors[event.anchor] if is_alias else (None, 1)
        self._room -= size
        if depth > MAX_DEPTH or self._room < 0:
            raise InvalidOutput("too_large", "the YAML is too large, or is nested too deeply")
        if is_alias:
            return value
        if event.tag and not _TAGS.fullmatch(event.tag):
            raise InvalidOutput("syntax", f"the YAML tag {event.tag[:80]!r} is not read")
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(child, depth + 1) for child in self._children()]
        else:
            value = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = value, room - self._room
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        pairs = []
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent):
                raise InvalidOutput("syntax", "a key of the YAML is not text")
            pairs.append((key.value, self._value(next(self._events), depth + 1)))
        value = object_of(pairs)
        return value.pop("<<") | value if isinstance(value.get("<<"), dict) else value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event


def _scalar(event: Any) -> Any:
    text = event.value
    if event.style or (event.tag or "").endswith(("!", "str")):
        return text
    if _NOT_FINITE.fullmatch(text):
        raise InvalidOutput("not_finite", f"{text} is not a JSON number")
    return decode(respell(text)) if _NUMBER.fullmatch(text) else _WORDS.get(text, text)
