"""Turning the closed sets that a schema or a Python type declares into `enum` rules."""

import dataclasses
import enum
import functools
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from sted.metric.rules import Pattern, Rules, escape, members_of
from sted.plain import MAX_DEPTH, to_plain

Path = tuple[str, ...]
Found = Iterator[tuple[Path, list[Any]]]

_ALTERNATIVES = ("anyOf", "oneOf", "allOf", "then", "else")
_FOR_ANY_CHILD = ("items", "prefixItems", "additionalItems", "contains", "additionalProperties")
_MOST_PLACES = 50  # of one definition
_ANYWHERE = ("**",)


def with_closed_sets(rules: Rules, *, schema: Any = None, values: Iterable[Any] = ()) -> Rules:
    """`rules`, and an `enum` rule for each closed set that is declared.

    Args:
        schema: A JSON Schema, or a type that Pydantic can describe.
        values: Python values, which may hold `Enum` members, Pydantic models and dataclasses.
    """
    is_json = isinstance(schema, Mapping | bool | None)
    found = list(_in_schema(schema) if is_json else _in_class(schema))
    for value in values:
        found += _in_value(value, (), ())
    sets: dict[Path, list[Any]] = defaultdict(list)
    for path, listed in found:
        sets[path] += [each for each in listed if not isinstance(each, dict | list | None)]
    declared = [
        Pattern("".join(f"/{escape(step)}" for step in path), path, (("enum", members),), True)
        for path in sorted(sets)
        if len(members := members_of(sets[path])) > 1
    ]
    return Rules((*declared, *rules.patterns)) if declared else rules


def _in_value(value: Any, path: Path, within: tuple[int, ...]) -> Found:
    if type(value) in (str, int, float) or id(value) in within or len(path) > MAX_DEPTH:
        return
    within = (*within, id(value))
    pydantic = sys.modules.get("pydantic")
    is_record = dataclasses.is_dataclass(value) and not isinstance(value, type)
    if isinstance(value, enum.Enum):
        yield path, to_plain(list(type(value)))
    elif is_record or (pydantic and isinstance(value, pydantic.BaseModel)):
        model: Any = type(value)
        yield from (((*path, *below), members) for below, members in _in_class(model))
        fields = [field.name for field in dataclasses.fields(value)] if is_record else vars(value)
        yield from _in_value({name: getattr(value, name) for name in fields}, path, within)
    elif isinstance(value, Mapping):
        for key, child in value.items():
            yield from _in_value(key, path, within)
            yield from _in_value(child, (*path, key if type(key) is str else "*"), within)
    elif isinstance(value, list | tuple | Set):
        for item in value:
            yield from _in_value(item, (*path, "*"), within)


@functools.lru_cache(maxsize=256)
def _in_class(model: Any) -> list[tuple[Path, list[Any]]]:
    import pydantic
    from pydantic.json_schema import GenerateJsonSchema

    class Forgiving(GenerateJsonSchema):
        def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> dict[str, Any]:
            return {}

        def emit_warning(self, kind: Any, detail: str) -> None:
            """Only the closed sets are wanted, so what else is left out is no news."""

    try:
        adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(model)
        # A reply names its fields by their aliases, and an instance by their names.
        schemas = [
            adapter.json_schema(by_alias=by_alias, schema_generator=Forgiving)
            for by_alias in (True, False)
        ]
    except (pydantic.PydanticUserError, pydantic.PydanticUndefinedAnnotation):
        return []  # a dataclass may have fields of any type
    return [found for schema in schemas for found in _in_schema(schema)]


def _in_schema(schema: Any) -> Found:
    if not isinstance(schema, Mapping):
        return
    import referencing.exceptions
    from referencing.jsonschema import DRAFT202012

    root = DRAFT202012.create_resource(to_plain(schema))
    resolver = referencing.Registry().resolver_with_root(root)
    waiting: list[tuple[Any, Path, tuple[int, ...], Any]] = [(root.contents, (), (), resolver)]
    places: Counter[int] = Counter()
    everywhere: set[int] = set()
    while waiting:
        part, path, above, resolver = waiting.pop()
        if not isinstance(part, dict) or id(part) in everywhere:
            continue
        places[id(part)] += 1
        if id(part) in above or places[id(part)] > _MOST_PLACES:
            # Its places can't be listed, so it is looked for at any depth.
            everywhere.add(id(part))
            path, above = _ANYWHERE, ()
        above = (*above, id(part))
        resolver = resolver.in_subresource(DRAFT202012.create_resource(part))
        if "enum" in part or "const" in part:
            yield path, [*part.get("enum", ()), part.get("const")]
        if isinstance(part.get("$ref"), str):
            try:
                target = resolver.lookup(part["$ref"])
            except referencing.exceptions.Unresolvable:
                continue  # whatever validates by the schema refuses it, with the cause
            waiting.append((target.contents, path, above, target.resolver))
        waiting += [(inner, (*path, *steps), above, resolver) for steps, inner in _inside(part)]


def _inside(schema: dict[str, Any]) -> Iterator[tuple[Path, Any]]:
    """Each schema within this one, with the steps to the values that it describes."""
    for name, inner in schema.get("properties", {}).items():
        yield (name,), inner
    for inner in schema.get("patternProperties", {}).values():
        yield ("*",), inner
    for keyword in (*_ALTERNATIVES, *_FOR_ANY_CHILD, "propertyNames"):
        given = schema.get(keyword, [])
        for inner in given if isinstance(given, list) else [given]:
            yield ("*",) if keyword in _FOR_ANY_CHILD else (), inner
