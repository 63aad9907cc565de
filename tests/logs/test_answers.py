import datetime
import pickle
from decimal import Decimal

import pydantic
import pytest

from sted.errors import InputError, InvalidOutput
from sted.logs.reading import Reading, read_answer
from sted.logs.run import Run
from sted.plain import is_empty
from tests.logs.helpers import outcome


def of(output, **reading):
    return outcome(Run(prompt_id="p", output=output), **reading)


class Visit(pydantic.BaseModel, strict=True):
    day: datetime.date


def test_a_string_is_raw_text_and_all_else_is_a_value():
    assert of('So: {"a": 1}') == of({"a": 1}) == {"a": 1}
    assert of(Visit(day=datetime.date(2026, 1, 2))) == {"day": "2026-01-02"}
    assert of("Paris") == "!no_json"
    assert of(None) == "!empty"
    assert of({"a": float("nan")}) == "!not_finite"


def test_text_is_scored_as_it_stands():
    assert of(" Paris [1]\n", text=True) == "Paris [1]"
    assert of(" ", text=True) == "!empty"
    assert of('{"error": "429"}', text=True) == "!error_envelope"


def test_a_recorded_failure_wins_over_the_output():
    run = Run(prompt_id="p", output={"a": 1}, failure=InvalidOutput("cut_off", "too long"))
    assert outcome(run) == "!cut_off"


@pytest.mark.parametrize(
    "envelope",
    [
        {"error": "HTTP 429"},
        {"error": "json_parse_failed", "raw": "{"},
        {"error": True, "message": "no", "statusCode": 500},
        {"type": "error", "error": {"message": "overloaded"}, "request_id": "r"},
        [{"error": {"code": 429}}],
    ],
)
def test_an_error_envelope_is_invalid_unless_kept(envelope):
    assert of(envelope) == "!error_envelope"
    assert of(envelope, keep_errors=True) == envelope


@pytest.mark.parametrize(
    "answer",
    [{"error": None}, {"error": ""}, {"error": False, "code": 0}, {"error": "typo", "line": 3}],
)
def test_an_answer_may_have_an_error_field(answer):
    assert of(answer) == answer


def test_a_json_schema():
    schema = {
        "properties": {"n": {"$ref": "#/$defs/n"}, "price": {"multipleOf": 0.01}},
        "required": ["n"],
        "$defs": {"n": {"type": "integer"}},
    }
    assert of({"n": 1, "price": 19.99}, schema=schema) == {"n": 1, "price": 19.99}
    assert of('{"n": 1e400}', schema=schema) == {"n": Decimal("1e400")}
    assert of({"n": 1, "price": 19.995}, schema=schema) == of({}, schema=schema) == "!schema"
    with pytest.raises(InvalidOutput, match="at /n: 'x' is not of type 'integer'"):
        read_answer(Run(prompt_id="p", output={"n": "x"}), Reading(schema=schema))


def test_a_pydantic_model_checks_but_does_not_change_the_answer():
    answer = {"day": "2026-01-02", "other": 1}
    assert of(answer, schema=Visit) == answer
    assert of({"day": "soon"}, schema=Visit) == "!schema"


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "text"},
        {"properties": {"a": {"$ref": "http://127.0.0.1:9/a.json"}}},
        {"items": {"$ref": "#/$defs/absent"}},
        {"$schema": 7},
        {"pattern": "("},
        "schema.json",
        int,
    ],
)
def test_a_bad_schema_is_refused_before_any_run(schema):
    with pytest.raises(InputError, match="schema"):
        Reading(schema=schema)


def test_a_reading_goes_to_another_process():
    reading = pickle.loads(pickle.dumps(Reading(schema={"type": "array"}, lenient=True)))
    assert read_answer(Run(prompt_id="p", output="[1,]"), reading) == [1]
    with pytest.raises(InvalidOutput, match="schema"):
        read_answer(Run(prompt_id="p", output={}), reading)


def test_is_empty():
    assert all(map(is_empty, [{}, [], "", None, {"a": None, "b": [{"c": " "}]}]))
    assert not any(map(is_empty, [0, False, {"a": 0}, ["x"]]))
