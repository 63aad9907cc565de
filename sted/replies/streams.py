"""A reply that came in chunks, and the bare texts of Bedrock's InvokeModel."""

from typing import Any

from sted.replies.bodies import Reply, read_message
from sted.replies.nested import dig, first, listed, members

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


def is_stream(items: list[Any]) -> bool:
    """Whether a list holds the chunks of one reply."""
    opening = members(dig(items, 0))
    return (
        opening.get("object") == "chat.completion.chunk"
        or opening.get("type") == "message_start"
        or "messageStart" in opening
    )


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
            stopped or stop_reason_in(choice, delta, dig(chunk, "messageStop")) or stop_reason
        )
    message = {
        "content": "".join(texts),
        "tool_calls": [{"name": name, "arguments": "".join(pieces)} for name, pieces in calls],
    }
    head = members(dig(chunks, 0, "message") or dig(chunks, 0))
    usage = members(head.get("usage"))
    for chunk in chunks[-2:]:  # the counts come at the end
        usage = usage | members(dig(chunk, "usage") or dig(chunk, "metadata", "usage"))
    body = head | {"usage": usage}
    return read_message(message, stop_reason or "incomplete", body)


def text_and_stop(body: Any) -> tuple[str, Any] | None:
    """The text and the stop reason in a body or a chunk from Bedrock's InvokeModel."""
    for place, text_key, stop_key in _TEXT_PLACES:
        if isinstance(text := dig(body, *place, text_key), str):
            return text, dig(body, *place, stop_key)
    return None


def stop_reason_in(*places: Any) -> Any:
    """Why a reply ended, from the first of these objects that says."""
    names = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
    return next(filter(None, (first(place, *names) for place in places)), None)
