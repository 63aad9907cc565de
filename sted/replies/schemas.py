"""Checking an answer against a JSON Schema or a Pydantic model."""

import json
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

from sted.errors import InputError, InvalidOutput
from sted.plain import printable, to_plain

Check = Callable[[Any], None]


def schema_check(schema: Any) -> Check:
    """A function that raises InvalidOutput for a value that does not conform.

    Raises:
        InputError: The schema is not a valid one, or refers to something outside itself.
    """
    if isinstance(schema, Mapping | bool):
        return _json_schema_check(printable(to_plain(schema)))
    if isinstance(schema, type) and hasattr(schema, "model_validate_json"):
        return _model_check(schema)
    raise InputError(
        f"schema must be a JSON Schema or a Pydantic model class, not a {type(schema).__name__}"
    )


def _model_check(model: Any) -> Check:
    import pydantic

    def check(value: Any) -> None:
        try:
            # As JSON, so that a strict model takes a date or an enum from its text.
            model.model_validate_json(json.dumps(printable(value)))
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise _mismatch(first["loc"], first["msg"]) from None

    return check


def _json_schema_check(schema: Any) -> Check:
    import jsonschema
    import referencing

    try:
        draft = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        draft.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise InputError(f"bad schema at {_pointer(error.path)}: {error.message[:200]}") from None
    except (TypeError, AttributeError):
        raise InputError("bad schema: $schema must be the address of a draft") from None
    _refuse_outside_references(schema)

    def is_integer(_: Any, value: Any) -> bool:
        whole = isinstance(value, Decimal) and value == value.to_integral_value()
        return whole or bool(draft.TYPE_CHECKER.is_type(value, "integer"))

    def multiple_of(validator: Any, step: Any, value: Any, _: Any) -> Iterable[Exception]:
        # In decimal: as floats, 19.99 is not a multiple of 0.01.
        if validator.is_type(value, "number") and Decimal(str(value)) % Decimal(str(step)):
            yield jsonschema.ValidationError(f"{value} is not a multiple of {step}")

    validator = jsonschema.validators.extend(
        draft,
        validators={"multipleOf": multiple_of},
        type_checker=draft.TYPE_CHECKER.redefine("integer", is_integer),
    )(schema, registry=referencing.Registry())  # an empty registry fetches nothing

    def check(value: Any) -> None:
        try:
            error = jsonschema.exceptions.best_match(validator.iter_errors(value))
        except (RecursionError, ArithmeticError):
            raise InvalidOutput("too_large", "too deep or large to check by the schema") from None
        except referencing.exceptions.Unresolvable as error:
            raise InputError(f"bad schema: can't resolve {error.ref!r}") from None
        if error is not None:
            raise _mismatch(error.absolute_path, error.message)

    return check


def _refuse_outside_references(schema: Any) -> None:
    import referencing.jsonschema

    root = referencing.Resource.from_contents(schema, referencing.jsonschema.DRAFT202012)
    waiting = [(root, referencing.Registry().resolver_with_root(root))]
    while waiting:
        resource, resolver = waiting.pop()
        if isinstance(resource.contents, dict) and (target := resource.contents.get("$ref")):
            try:
                resolver.lookup(target)
            except (referencing.exceptions.Unresolvable, ValueError):
                raise InputError(
                    f"bad schema: $ref {target!r} is not inside it, and nothing is fetched; "
                    "copy the definition into $defs"
                ) from None
        waiting += [(part, resolver.in_subresource(part)) for part in resource.subresources()]


def _pointer(path: Iterable[Any]) -> str:
    steps = (str(step).replace("~", "~0").replace("/", "~1") for step in path)
    return "".join(f"/{step}" for step in steps) or "the top level"


def _mismatch(path: Iterable[Any], message: str) -> InvalidOutput:
    short = message if len(message) <= 200 else f"{message[:100]} ... {message[-95:]}"
    return InvalidOutput("schema", f"fails the schema at {_pointer(path)}: {short}")
