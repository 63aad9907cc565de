"""OpenTelemetry spans of model calls: the GenAI conventions, new and old, and their rivals."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from sted.logs.files.rows import Row
from sted.logs.formats.otlp import attributes_of, id_of, items_in, plain_value
from sted.logs.formats.records import Context, Record
from sted.logs.formats.requests import prompt_of, temperature_of
from sted.logs.formats.traces import Span, continues, read_spans
from sted.logs.tables.cells import as_time, decode_text
from sted.replies.bodies import Reply, dig, failed_call, listed, read_message
from sted.replies.unwrap import unwrap

NO_CONTENT = (
    "the spans hold no model call with its messages; capturing them is opt-in. Set "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, and give the exported logs file too"
)

_NOT_TEXT_MODELS = ("embeddings", "create_agent", "retrieval", "EMBEDDING", "RETRIEVER", "RERANKER")
_MODEL_CALLS = ("chat", "text_completion", "generate_content", "LLM")
# What OpenInference, Vercel's AI SDK and Google's ADK call the conventions' attributes.
_OTHER_NAMES = {
    "openinference.span.kind": "gen_ai.operation.name",
    "llm.model_name": "gen_ai.response.model",
    "llm.finish_reason": "gen_ai.response.finish_reasons",
    "tool.name": "gen_ai.tool.name",
    "ai.model.id": "gen_ai.request.model",
    "ai.settings.temperature": "gen_ai.request.temperature",
    "ai.prompt.messages": "gen_ai.input.messages",
    "ai.prompt.tools": "gen_ai.tool.definitions",
    "ai.response.finishReason": "gen_ai.response.finish_reasons",
    "ai.toolCall.name": "gen_ai.tool.name",
    "ai.toolCall.args": "gen_ai.tool.call.arguments",
    "gcp.vertex.agent.tool_call_args": "gen_ai.tool.call.arguments",
}

Event = tuple[str, dict[str, Any]]


def read_otel(rows: Iterable[Row], context: Context) -> Iterator[Record]:
    """The runs in spans, with the events that were exported apart from them as logs."""
    spans: list[Row] = []
    logged: dict[Any, list[Row]] = {}
    for where, row in rows:
        for item, is_log in items_in(row):
            if is_log:
                logged.setdefault((id_of(item, "trace"), id_of(item, "span")), []).append(
                    (where, item)
                )
            else:
                spans.append((where, item))

    def all_spans() -> Iterator[Span]:
        for number, (where, span) in enumerate(spans):
            apart = logged.pop((id_of(span, "trace"), id_of(span, "span")), [])
            yield _span(where, span, [log for _, log in apart], number)
        for number, ((_, span_id), logs) in enumerate(logged.items(), len(spans)):
            # Events whose span is not in the log. Without a span id, each must stand alone.
            for part, group in enumerate([logs] if span_id else [[log] for log in logs]):
                where, first = group[0]
                bare = {key: first.get(key) for key in ("traceId", "spanId", "timeUnixNano")}
                yield _span(where, bare, [log for _, log in group], number + part * len(logged))

    return read_spans(all_spans(), context, NO_CONTENT)


def _span(where: str, span: dict[str, Any], logs: list[dict[str, Any]], number: int) -> Span:
    attributes = attributes_of(span.get("attributes"))
    renamed = {new: attributes[old] for old, new in _OTHER_NAMES.items() if old in attributes}
    attributes = renamed | attributes
    events = [*listed(span.get("events")), *listed(span.get("span_events")), *logs]
    # Logfire, under pydantic-ai, packs the events into one attribute.
    events += [{"attributes": event} for event in listed(decode_text(attributes.get("events")))]
    older = [_event(event) for event in events]
    for name, fields in older:
        if (
            name == "gen_ai.client.inference.operation.details"
            or "gen_ai.output.messages" in fields
        ):
            attributes = fields | attributes
    parent = span.get("parentSpanId") or span.get("parent_span_id") or span.get("parent_id")
    start = span.get("startTimeUnixNano") or span.get("start_time") or span.get("timeUnixNano")
    bare = Span(
        trace=id_of(span, "trace") or f"#{number}",
        id=id_of(span, "span") or f"#{number}",
        parent=str(parent) if parent else None,
        start=as_time(start),
    )
    kind = attributes.get("gen_ai.operation.name")
    if kind in ("execute_tool", "TOOL") or "ai.toolCall.name" in attributes:
        tool = attributes.get("gen_ai.tool.name") or span.get("name")
        given = attributes.get("gen_ai.tool.call.arguments", attributes.get("input.value"))
        return replace(bare, tool={"name": tool, "arguments": given})
    if kind in _NOT_TEXT_MODELS:
        return bare

    # Where no messages are spelled out, the request and the response may be there whole.
    whole_request, whole_response = (
        decode_text(attributes.get(adk) or (attributes.get(other) if kind == "LLM" else None))
        for adk, other in (
            ("gcp.vertex.agent.llm_request", "input.value"),
            ("gcp.vertex.agent.llm_response", "output.value"),
        )
    )
    messages = _input_messages(attributes, older)
    replies = _replies(attributes, older) or unwrap(whole_response)
    status = dig(span, "status", "code") or dig(span, "status", "status_code")
    if status in (2, "ERROR", "STATUS_CODE_ERROR"):
        if not (messages or whole_request or replies):
            return replace(bare, failed_unseen=kind in _MODEL_CALLS)
        said = dig(span, "status", "message") or dig(span, "status", "description")
        replies = [Reply(failure=failed_call(said or attributes.get("error.type") or "error"))]
    parameters = decode_text(attributes.get("llm.invocation_parameters"))
    served = attributes.get("gen_ai.response.model")
    request = {
        "messages": messages,
        "system": decode_text(attributes.get("gen_ai.system_instructions")),
        "tools": decode_text(attributes.get("gen_ai.tool.definitions"))
        or _indexed(attributes, "llm.tools")
        or _indexed(attributes, "llm.request.functions"),
    }
    asked = attributes.get("gen_ai.request.model") or dig(parameters, "model")
    records = tuple(
        Record(
            source=where,
            reply=replace(reply, model=served) if isinstance(served, str) else reply,
            prompt=prompt_of(request if messages else whole_request),
            model=asked,
            temperature=attributes.get(
                "gen_ai.request.temperature", temperature_of(parameters or whole_request)
            ),
            row=span | attributes | {"attributes": attributes},
        )
        for reply in replies
    )
    return replace(bare, records=records, goes_on=continues(messages or whole_request))


def _input_messages(attributes: dict[str, Any], events: list[Event]) -> Any:
    from_events = [
        {"role": name.split(".")[1]} | fields | {"content": decode_text(fields.get("content"))}
        for name, fields in events
        if name.startswith("gen_ai.") and name.endswith(".message")
    ]
    return (
        decode_text(attributes.get("gen_ai.input.messages"))
        or _indexed(attributes, "gen_ai.prompt")
        or decode_text(attributes.get("gen_ai.prompt"))
        or [_openinference(item) for item in _indexed(attributes, "llm.input_messages")]
        # With capture off the events are still sent, empty; they must not pass for one prompt.
        or (from_events if any(message["content"] for message in from_events) else [])
    )


def _replies(attributes: dict[str, Any], events: list[Event]) -> list[Reply]:
    whole = decode_text(attributes.get("gen_ai.completion"))
    messages = (
        listed(decode_text(attributes.get("gen_ai.output.messages")))
        or _indexed(attributes, "gen_ai.completion")
        or (
            whole
            if dig(whole, 0, "role")
            else whole and [{"content": attributes["gen_ai.completion"]}]
        )
        or [_openinference(item) for item in _indexed(attributes, "llm.output_messages")]
        or [_choice(fields) for name, fields in events if name == "gen_ai.choice"]
        or _vercel(attributes)
    )
    reasons = decode_text(attributes.get("gen_ai.response.finish_reasons"))
    reasons = reasons if isinstance(reasons, list) else [reasons]
    return [
        read_message(message, dig(message, "finish_reason") or dig(reasons, index))
        for index, message in enumerate(messages)
        if dig(message, "role") != "tool"
    ]


def _choice(fields: dict[str, Any]) -> dict[str, Any]:
    message = fields.get("message")
    if isinstance(message, str):
        # Strands gives a model's blocks as JSON text, and an agent's answer as plain text.
        decoded = decode_text(message)
        blocks = isinstance(decoded, list) and any(
            dig(decoded, 0, key) is not None
            for key in ("text", "toolUse", "reasoningContent", "type")
        )
        message = decoded if dig(decoded, "role") else {"content": decoded if blocks else message}
    return (message if isinstance(message, dict) else {}) | {
        "finish_reason": fields.get("finish_reason")
    }


def _vercel(attributes: dict[str, Any]) -> list[dict[str, Any]]:
    text = attributes.get("ai.response.text", attributes.get("ai.response.object"))
    calls = decode_text(attributes.get("ai.response.toolCalls"))
    # The span around a call repeats its reply, but not its messages.
    is_call = "ai.prompt.messages" in attributes and (text is not None or calls)
    return [{"content": text, "tool_calls": calls}] if is_call else []


def _openinference(item: Any) -> dict[str, Any]:
    message = dig(item, "message")
    parts = [dig(part, "message_content") for part in listed(dig(message, "contents"))]
    return {
        "role": dig(message, "role"),
        "content": dig(message, "content") or parts,
        "tool_calls": [
            dig(call, "tool_call", "function") for call in listed(dig(message, "tool_calls"))
        ],
    }


def _event(event: Any) -> Event:
    fields = attributes_of(dig(event, "attributes"))
    name = dig(event, "name") or dig(event, "eventName") or dig(event, "event_name")
    name = str(name or fields.get("event.name"))
    body = decode_text(plain_value(dig(event, "body"), 0) or fields.get("gen_ai.event.content"))
    return name, body if isinstance(body, dict) and body else fields


def _indexed(attributes: dict[str, Any], prefix: str) -> list[Any]:
    """The list that is spread over attributes named `prefix.0.role`, `prefix.0.content`, ..."""
    tree: dict[str, Any] = {}
    for name, value in attributes.items():
        if name.startswith(prefix + "."):
            *steps, last = name[len(prefix) + 1 :].split(".", 12)
            node = tree
            for step in steps:
                if not isinstance(node.get(step), dict):
                    node[step] = {}
                node = node[step]
            node[last] = value
    return listed(_with_lists({key: child for key, child in tree.items() if key.isdecimal()}, 12))


def _with_lists(node: Any, levels: int) -> Any:
    if not isinstance(node, dict) or not levels:
        return node
    if all(key.isdecimal() for key in node):
        order = sorted(node, key=lambda key: (len(key), key))
        return [_with_lists(node[key], levels - 1) for key in order]
    return {key: _with_lists(child, levels - 1) for key, child in node.items()}
