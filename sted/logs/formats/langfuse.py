"""Langfuse: a downloaded trace, a trace from its API, or exported observations."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from sted.logs.files.rows import Row
from sted.logs.formats.records import Context, Record
from sted.logs.formats.requests import prompt_of, temperature_of
from sted.logs.formats.traces import Span, continues, read_spans
from sted.logs.tables.cells import as_time, decode_text
from sted.replies.bodies import Reply, dig, failed_call, listed
from sted.replies.unwrap import unwrap

NO_CONTENT = "the traces hold no generation with its output; export them with input and output"

_TYPES = ("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EMBEDDING")


def is_langfuse(row: dict[str, Any]) -> bool:
    """Whether a row is a trace or one observation."""
    if isinstance(row.get("observations"), list):
        return (
            isinstance(row.get("trace"), dict)
            or "projectId" in row
            or "htmlPath" in row
            or (dig(row, "observations", 0, "type") in _TYPES)
        )
    return row.get("type") in _TYPES and _field(row, "traceId", "trace_id") is not None


def read_langfuse(rows: Iterable[Row], context: Context) -> Iterator[Record]:
    """The runs in traces. A trace that has no generation gives its own input and output."""
    spans = (span for number, row in enumerate(rows) for span in _spans(*row, number))
    return read_spans(spans, context, NO_CONTENT)


def _spans(where: str, row: dict[str, Any], number: int) -> Iterator[Span]:
    if "observations" not in row and "type" in row:
        yield _span(where, row, {}, f"#{number}", f"#{number}")
        return
    trace = row["trace"] if isinstance(row.get("trace"), dict) else row
    # A download lists them twice, and only the outer list has their inputs and outputs.
    given = listed(row.get("observations")) or listed(trace.get("observations"))
    observations = [item for item in given if isinstance(item, dict)]
    if not any(item.get("type") == "GENERATION" for item in observations):
        observations.append(trace | {"type": "GENERATION", "traceId": trace.get("id")})
    for index, item in enumerate(observations):
        yield _span(where, item, trace, str(trace.get("id") or f"#{number}"), f"#{index}")


def _span(where: str, item: dict[str, Any], trace: dict[str, Any], trace_id: str, own: str) -> Span:
    parent = _field(item, "parentObservationId", "parent_observation_id")
    span = Span(
        trace=str(_field(item, "traceId", "trace_id") or trace_id),
        id=str(item.get("id") or own),
        parent=str(parent) if parent else None,
        start=as_time(_field(item, "startTime", "start_time")),
    )
    asked = _decoded(item.get("input"))
    if item.get("type") == "TOOL":
        return replace(span, tool={"name": item.get("name"), "arguments": asked})
    failed = item.get("level") == "ERROR"
    if item.get("type") != "GENERATION":
        return span
    if not (asked or item.get("output")):
        return replace(span, failed_unseen=failed)
    if failed:
        said = _field(item, "statusMessage", "status_message")
        replies = [Reply(failure=failed_call(said or "error"))]
    else:
        replies = _replies(item.get("output"))
    temperature = temperature_of(_decoded(_field(item, "modelParameters", "model_parameters")))
    shown_trace = {key: trace[key] for key in trace if key != "observations"}
    for key in ("metadata", "input", "output"):
        shown_trace[key] = _decoded(trace.get(key))
    records = tuple(
        Record(
            source=where,
            reply=reply,
            prompt=prompt_of(asked),
            model=_field(item, "model", "provided_model_name", "providedModelName"),
            temperature=temperature_of(asked) if temperature is None else temperature,
            row=item | {"metadata": _decoded(item.get("metadata")), "trace": shown_trace},
        )
        for reply in replies
    )
    return replace(span, records=records, goes_on=continues(asked))


def _replies(output: Any) -> list[Reply]:
    once = decode_text(output)
    # Messages and responses are unwrapped; a model's own JSON stays the text that it was.
    return unwrap(decode_text(once)) or [Reply(output=once if isinstance(once, str) else output)]


def _decoded(value: Any) -> Any:
    """Exports hold values as JSON text, sometimes twice over."""
    return decode_text(decode_text(value))


def _field(item: dict[str, Any], *names: str) -> Any:
    return next((item[name] for name in names if item.get(name)), None)
