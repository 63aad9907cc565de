"""A document's declared types, from a Pydantic model, a dataclass, a JSON Schema or its values."""

import dataclasses
import datetime
import enum
import types
import typing
from collections import abc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from sted.errors import InputError
from sted.metric.align.tree import Choice

Comparator = Callable[[Any, Any], float]

# A class that is also another comes before it.
SCALARS: dict[type, str] = {
    enum.Enum: "enum",
    bool: "bool",
    int: "int",
    float: "float",
    Decimal: "Decimal",
    datetime.datetime: "datetime",
    datetime.date: "date",
    str: "str",
}
_SCHEMA_TYPES = {"boolean": "bool", "integer": "int", "number": "float", "string": "str"}
_SCHEMA_FORMATS = {"date": "date", "date-time": "datetime"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparable:
    """What `ComparableField` says of a field.

    Attributes:
        annotation: The type that a config gives, which values are not validated against.
    """

    comparator: Comparator | None = None
    threshold: float | None = None
    weight: float = 1.0
    clips: bool = True
    annotation: Any = None


@dataclass(eq=False)
class Shape:
    """One type. Those of a recursive model form a cycle.

    Attributes:
        kind: A value of `SCALARS`, or object, union, list, set, tuple, dict or any.
        item: The shape of a list's or a set's items, or of a dict's values.
        members: An object's fields; for a union, those of all its objects.
        model: The Pydantic class of an object.
    """

    kind: str
    item: "Shape | None" = None
    members: dict[str, "Member"] = field(default_factory=dict)
    model: Any = None


@dataclass(frozen=True)
class Member:
    """A field. `default` gives what its model fills in, and is None if it is required."""

    shape: Shape
    comparable: Comparable | None = None
    aliases: tuple[str, ...] = ()
    default: Callable[[], Any] | None = None


def is_model(schema: Any) -> bool:
    return isinstance(schema, type) and (_is_pydantic(schema) or dataclasses.is_dataclass(schema))


def shape_of(schema: Any) -> Shape:
    """The shape of a model class, of a type such as `list[Model]`, or of a JSON Schema."""
    if isinstance(schema, Mapping):
        return _from_json_schema(schema, schema, {})
    if is_model(schema) or typing.get_origin(schema):
        return _from_type(schema, {})
    raise InputError(
        f"schema must be a Pydantic model, a dataclass or a JSON Schema, not {schema!r:.80}"
    )


def is_recursive(shape: Shape, above: tuple[Shape, ...] = ()) -> bool:
    below = [member.shape for member in shape.members.values()] + [shape.item]
    return shape in above or any(each and is_recursive(each, (*above, shape)) for each in below)


def fitted(shape: Shape | None, values: Sequence[Any]) -> Shape:
    """A finite shape that covers `values`: `shape` as deep as they go, or else their own types."""
    values = [each for value in values for each in _options(value) if each is not None]
    objects = [value for value in values if type(value) is dict]
    items = [item for value in values if type(value) is list for item in value]
    if shape is None:
        kinds = {dict: "object", list: "list", **SCALARS, Decimal: "float"}
        kind = kinds[type(values[0])] if values else "any"
        names = dict.fromkeys(key for value in objects for key in value) if kind == "object" else {}
        members = {name: Member(fitted(None, [v.get(name) for v in objects])) for name in names}
        return Shape(kind, fitted(None, items) if kind == "list" else None, members)
    if shape.kind == "dict":
        items = [item for value in objects for item in value.values()]
    members = {
        name: dataclasses.replace(each, shape=fitted(each.shape, [v.get(name) for v in objects]))
        for name, each in shape.members.items()
        if objects
    }
    return Shape(shape.kind, shape.item and fitted(shape.item, items), members, shape.model)


def _is_pydantic(model: type) -> bool:
    return hasattr(model, "model_validate_json")  # asked so, Pydantic need not be imported


def _options(value: Any) -> list[Any]:
    if type(value) is Choice:
        return [each for option in value.values for each in _options(option)]
    return [value]


def _from_type(hint: Any, seen: dict[type, Shape]) -> Shape:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Annotated:
        return _from_type(arguments[0], seen)
    if origin is typing.Literal:
        return Shape("enum")
    if origin in (typing.Union, types.UnionType):
        return _union([_from_type(each, seen) for each in arguments if each is not type(None)])
    kind = origin or hint
    if not isinstance(kind, type):
        return Shape("any")
    if is_model(kind):
        return seen.get(kind) or _from_class(kind, seen)
    for scalar, name in SCALARS.items():
        if issubclass(kind, scalar):
            return Shape(name)
    if issubclass(kind, tuple):
        return Shape("tuple", _from_type(arguments[0], seen) if ... in arguments else Shape("any"))
    for container, name in ((abc.Mapping, "dict"), (abc.Set, "set"), (abc.Sequence, "list")):
        if issubclass(kind, container):
            return Shape(name, _from_type(arguments[-1], seen) if arguments else Shape("any"))
    return Shape("any")


def _from_class(model: Any, seen: dict[type, Shape]) -> Shape:
    shape = seen[model] = Shape("object")
    if not _is_pydantic(model):
        try:
            hints = typing.get_type_hints(model)
        except NameError:  # it names a class that is local to a function
            hints = {}
        for each in dataclasses.fields(model):
            shape.members[each.name] = Member(_from_type(hints.get(each.name, each.type), seen))
        return shape
    model.model_rebuild(raise_errors=False)
    if model.__pydantic_root_model__:
        vars(shape).update(vars(_from_type(model.model_fields["root"].annotation, seen)))
        return shape
    shape.model = model
    shape.members.update(
        {key: _member(key, info, seen) for key, info in model.model_fields.items()}
    )
    return shape


def _member(name: str, info: Any, seen: dict[type, Shape]) -> Member:
    comparable = next((each for each in info.metadata if isinstance(each, Comparable)), None)
    names = info.alias, info.validation_alias, info.serialization_alias

    def default() -> Any:
        try:
            return info.get_default(call_default_factory=True)
        except ValueError:  # its factory wants the other fields, validated
            return None

    return Member(
        _from_type((comparable and comparable.annotation) or info.annotation, seen),
        comparable,
        tuple(dict.fromkeys(each for each in names if isinstance(each, str) and each != name)),
        None if info.is_required() else default,
    )


def _union(shapes: list[Shape]) -> Shape:
    if len(shapes) == 1:
        return shapes[0]
    return Shape("union", members={k: v for shape in shapes for k, v in shape.members.items()})


def _from_json_schema(schema: Any, root: Mapping[str, Any], seen: dict[int, Shape]) -> Shape:
    if not isinstance(schema, Mapping):
        return Shape("any")
    if id(schema) in seen:
        return seen[id(schema)]
    shape = seen[id(schema)] = Shape("any")
    given = schema.get("type", [])
    kinds = [kind for kind in ([given] if isinstance(given, str) else given) if kind != "null"]
    options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if "$ref" in schema:
        shape = seen[id(schema)] = _from_json_schema(_target(schema, root), root, seen)
    elif "properties" in schema:
        shape.kind = "object"
        for name, inner in schema["properties"].items():
            shape.members[name] = Member(_from_json_schema(inner, root, seen))
    elif options:
        filled = [each for each in options if each != {"type": "null"}]
        shape = seen[id(schema)] = _union([_from_json_schema(each, root, seen) for each in filled])
    elif "enum" in schema or "const" in schema:
        shape.kind = "enum"
    elif kinds == ["object"]:
        shape.kind = "dict"
        shape.item = _from_json_schema(schema.get("additionalProperties"), root, seen)
    elif kinds == ["array"]:
        is_tuple = "prefixItems" in schema or isinstance(schema.get("items"), list)
        shape.kind = "tuple" if is_tuple else "set" if schema.get("uniqueItems") else "list"
        shape.item = _from_json_schema(schema.get("items"), root, seen)
    elif len(kinds) == 1:
        by_format = _SCHEMA_FORMATS.get(schema.get("format", ""))
        shape.kind = by_format or _SCHEMA_TYPES.get(kinds[0], "any")
    return shape


def _target(schema: Mapping[str, Any], root: Mapping[str, Any]) -> Any:
    import referencing.jsonschema

    resource = referencing.jsonschema.DRAFT202012.create_resource(root)
    return referencing.Registry().resolver_with_root(resource).lookup(schema["$ref"]).contents
