"""What a log holds as an output: the answer itself, or a provider's or a framework's wrapping."""

from typing import Any

from sted.replies.bodies import Reply, dig, listed, read_message, read_openai_chat, reader_for

# An object with none of these keys is an answer, which spares most rows the tests below.
_WRAPPING_KEYS = frozenset(
    {"choices", "object", "role", "stopReason", "candidates", "usageMetadata"}
    | {"response_metadata", "messages", "message", "content"}
)
_CHOICE_KEYS = frozenset({"index", "finish_reason", "done", "usage_metadata"})
# Where each family of Bedrock's models puts its text and its stop reason.
_TEXT_PLACES: list[tuple[tuple[str | int, ...], str, str]] = [
    (("results", 0), "outputText", "completionReason"),  # Titan
    (("outputs", 0), "text", "stop_reason"),  # Mistral
    (("generations", 0), "text", "finish_reason"),  # Cohere Command
    ((), "generation", "stop_reason"),  # Llama
    ((), "completion", "stop_reason"),  # Claude's text completions
    ((), "outputText", "completionReason"),  # Titan, streamed
    ((), "text", "finish_reason"),  # Cohere Command R
]


def read_logged(output: Any) -> list[Reply]:
    """The runs in an output: one for each choice that it wraps, or else the output as it is."""
    return unwrap(output) or [Reply(output=output)]


def unwrap(output: Any) -> list[Reply]:
    """The replies in a response, a stream, a choice or a message; none if it is an answer."""
    if isinstance(output, list):
        return _unwrap_list(output)
    if not isinstance(output, dict) or _WRAPPING_KEYS.isdisjoint(output):
        return []
    reader = reader_for(output)
    if reader is read_openai_chat:
        choices = range(len(listed(output["choices"])) or 1)
        return [read_openai_chat(output, choice) for choice in choices]
    if reader:
        return [reader(output)]

    messages: list[Any] = [output]
    if not _CHOICE_KEYS.isdisjoint(output):  # OpenAI's choice, Ollama's or Google ADK's response
        messages += [output.get("message"), output.get("content")]
    if len(output) == 1 and dig(output, "messages", -1, "type") == "ai":  # LangGraph's state
        messages.append(output["messages"][-1])
    return [
        read_message(message, _stop_reason(output, message.get("response_metadata")))
        for message in messages
        if _is_message(message)
    ][:1]


def read_stream(chunks: list[Any]) -> Reply:
    """A streamed reply of OpenAI, Anthropic or Bedrock. One that never stops was cut off."""
    texts: list[str] = []
    calls: list[tuple[Any, list[str]]] = []
    stop_reason, in_call = None, False
    for chunk in chunks:
        choice = dig(chunk, "choices", 0)
        if dig(choice, "index"):  # only the first of several choices is read
            continue
        started = dig(chunk, "content_block") or dig(chunk, "contentBlockStart", "start", "toolUse")
        if started:
            in_call = dig(started, "type") in ("tool_use", None)
            calls += [(dig(started, "name"), [])] * in_call
        delta = dig(choice or chunk, "delta") or dig(chunk, "contentBlockDelta", "delta")
        piece = dig(delta, "partial_json") or dig(delta, "toolUse", "input")
        if in_call and isinstance(piece, str):
            calls[-1][1].append(piece)
        for part in listed(dig(delta, "tool_calls")):
            if name := dig(part, "function", "name"):
                calls.append((name, []))
            call = dig(calls, part.get("index", -1)) if isinstance(part, dict) else None
            if call and isinstance(piece := dig(part, "function", "arguments"), str):
                call[1].append(piece)
        text, stopped = text_and_stop(delta or chunk) or (dig(delta, "content"), None)
        texts += [text] * isinstance(text, str)
        stop_reason = (
            stopped or _stop_reason(choice, delta, dig(chunk, "messageStop")) or stop_reason
        )
    message = {
        "content": "".join(texts),
        "tool_calls": [{"name": name, "arguments": "".join(pieces)} for name, pieces in calls],
    }
    body = dig(chunks, 0, "message") or dig(chunks, 0)
    return read_message(message, stop_reason or "incomplete", body)


def text_and_stop(body: Any) -> tuple[str, Any] | None:
    """The text and the stop reason in a body or a chunk from Bedrock's InvokeModel."""
    for place, text_key, stop_key in _TEXT_PLACES:
        if isinstance(text := dig(body, *place, text_key), str):
            return text, dig(body, *place, stop_key)
    return None


def _unwrap_list(items: list[Any]) -> list[Reply]:
    first = items[0] if items else None
    if not isinstance(first, dict):
        return []
    if first.get("object") == "chat.completion.chunk" or first.get("type") == "message_start":
        return [read_stream(items)]
    if all(dig(item, "toolCallId") and dig(item, "toolName") for item in items):  # Vercel's AI SDK
        return [read_message({"tool_calls": items})]
    return unwrap(first) if len(items) == 1 else []


def _is_message(value: Any) -> bool:
    """Whether a value is a model's message, and not an answer that has a `role` field."""
    role = dig(value, "role")
    if role == "assistant":
        return any(key in value for key in ("content", "parts", "tool_calls"))
    from_langchain = dig(value, "type") == "ai" and "response_metadata" in value
    return from_langchain or (role == "model" and "parts" in value)


def _stop_reason(*places: Any) -> Any:
    names = ("finish_reason", "stop_reason", "stopReason", "done_reason")
    return next((why for place in places for name in names if (why := dig(place, name))), None)
