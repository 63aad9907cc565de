"""A provider's response body to its output, or to the reason why it has none.

Providers and proxies send odd bodies with status 200, so every function takes any value.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from sted.errors import InvalidKind, InvalidOutput
from sted.replies.failures import error_text, failed_call
from sted.replies.strict_json import decode

_STOPS: dict[str, InvalidKind] = {
    **dict.fromkeys(
        ["length", "max_tokens", "max_output_tokens", "model_length", "pause_turn", "incomplete"],
        "cut_off",
    ),
    "model_context_window_exceeded": "cut_off",
    **dict.fromkeys(
        ["refusal", "content_filter", "content_filtered", "guardrail_intervened", "safety"],
        "refusal",
    ),
    **dict.fromkeys(["recitation", "blocklist", "prohibited_content", "spii"], "refusal"),
    **dict.fromkeys(
        ["malformed_model_output", "malformed_tool_use", "malformed_function_call"], "syntax"
    ),
    **dict.fromkeys(["error", "failed", "cancelled", "queued", "in_progress"], "failed_call"),
}
_STOP_REASONS = {
    "cut_off": "the reply was cut off",
    "refusal": "the reply was refused or blocked",
    "syntax": "the provider found the reply malformed",
    "failed_call": "the call did not finish",
}
_CALL_TYPES = ("tool_use", "tool_call", "tool-call", "function_call", "custom_tool_call")
# The Responses API's own tools that the caller runs. They have an action, and no name.
_ACTION_TYPES = ("computer_call", "local_shell_call", "shell_call", "apply_patch_call")


@dataclass(frozen=True, kw_only=True, slots=True)
class Reply:
    """One model response.

    Attributes:
        output: `{"tool_calls": [{"name", "arguments"}, ...]}` if it calls tools, else its text.
        failure: Why it holds no answer. `output` still keeps what did arrive.
        stop_reason: The provider's own word for why it stopped.
    """

    output: Any = None
    failure: InvalidOutput | None = None
    stop_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    response_id: str | None = None
    model: str | None = None


def dig(value: Any, *path: str | int) -> Any:
    """What lies at `path` in nested dicts and lists, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def listed(value: Any) -> list[Any]:
    """The value if it is a list, else an empty one."""
    return value if isinstance(value, list) else []


def stop_failure(stop_reason: Any) -> InvalidOutput | None:
    """The failure that a provider's stop reason means, if any. Unknown words mean none."""
    word = stop_reason.lower().replace("-", "_") if isinstance(stop_reason, str) else ""
    kind = _STOPS.get(word)
    return InvalidOutput(kind, f"{_STOP_REASONS[kind]} ({stop_reason})") if kind else None


def read_message(message: Any, stop_reason: Any = None, body: Any = None) -> Reply:
    """An assistant message in any provider's shape. Reasoning is left out.

    Args:
        message: The message.
        stop_reason: Why it ended.
        body: The response around it, for its id, model and token counts.
    """
    blocks = _blocks(message)
    given = dig(message, "tool_calls") or dig(message, "additional_kwargs", "tool_calls")
    calls = [_call(call) for call in listed(given)]
    if legacy := dig(message, "function_call"):
        calls = calls or [_call(legacy)]
    # LangChain gives each call twice: in `tool_calls` and as a block.
    calls = calls or [_call(call) for block in blocks if (call := _call_in(block))]
    output: Any = {"tool_calls": calls} if calls else text_of(message)
    content = dig(message, "content")
    if not calls and isinstance(content, dict) and not content.keys() <= {"type", "text"}:
        output = content  # a tracing tool has parsed the model's JSON

    refusals = (dig(part, "refusal") for part in [message, *blocks])
    if refusal := next(filter(None, refusals), None):
        failure: InvalidOutput | None = InvalidOutput(
            "refusal", f"the model refused: {error_text(refusal)}"
        )
    else:
        failure = stop_failure(stop_reason)
    usage = dig(body, "usage") or dig(body, "usageMetadata")
    return Reply(
        output=output,
        failure=failure,
        stop_reason=stop_reason if isinstance(stop_reason, str) else None,
        input_tokens=_first(int, usage, "prompt_tokens", "input_tokens", "inputTokens"),
        output_tokens=_first(int, usage, "completion_tokens", "output_tokens", "outputTokens"),
        response_id=_first(str, body, "id")
        or _first(str, dig(body, "ResponseMetadata"), "RequestId"),
        model=_first(str, body, "model", "modelVersion"),
    )


def read_openai_chat(body: Any, choice: int = 0) -> Reply:
    """One choice of a Chat Completions body, from OpenAI or a compatible server."""
    chosen = dig(body, "choices", choice)
    if error := dig(chosen, "error"):
        return Reply(failure=failed_call(error))
    message = dig(chosen, "message")
    if message is None and isinstance(text := dig(chosen, "text"), str):
        message = {"content": text}
    if not isinstance(message, dict):
        return _no_message(body, dig(chosen, "finish_reason"))
    reply = read_message(message, dig(chosen, "finish_reason") or dig(chosen, "stop_reason"), body)
    return _checked(reply, (dig(call, "function") for call in listed(message.get("tool_calls"))))


def read_openai_responses(body: Any) -> Reply:
    """A body of OpenAI's Responses API."""
    items = dig(body, "output")
    if not isinstance(items, list) or dig(body, "error"):
        return _no_message(body)
    blocks = []
    for item in items:
        if dig(item, "type") != "message":
            blocks.append(item)
        elif dig(item, "phase") != "commentary":
            blocks += listed(dig(item, "content"))
    status = dig(body, "status")
    if status == "incomplete" and stop_failure(why := dig(body, "incomplete_details", "reason")):
        status = why
    reply = read_message({"content": blocks}, status, body)
    return _checked(reply, (item for item in items if dig(item, "type") == "function_call"))


def read_anthropic_messages(body: Any) -> Reply:
    """A body of Anthropic's Messages API. Tools that the server ran itself are left out."""
    if not isinstance(dig(body, "content"), list | str):
        return _no_message(body)
    return read_message(body, dig(body, "stop_reason"), body)


def read_bedrock_converse(body: Any) -> Reply:
    """A body of Bedrock's Converse API."""
    message = dig(body, "output", "message")
    if not isinstance(message, dict):
        return _no_message(body, dig(body, "stopReason"))
    return read_message(message, dig(body, "stopReason"), body)


def read_gemini(body: Any) -> Reply:
    """The first candidate of a Gemini `generateContent` body."""
    candidate = dig(body, "candidates", 0)
    if not isinstance(candidate, dict):
        return _no_message(body, "safety" if dig(body, "promptFeedback", "blockReason") else None)
    stop_reason = candidate.get("finishReason") or candidate.get("finish_reason")
    return read_message(candidate.get("content"), stop_reason, body)


def reader_for(body: Any) -> Callable[[Any], Reply] | None:
    """The function for this body, if it is plainly a provider's response and not an answer."""
    if not isinstance(body, dict):
        return None
    if "choices" in body and (
        body.get("object") in ("chat.completion", "text_completion")
        or isinstance(dig(body, "choices", 0, "message"), dict)
    ):
        return read_openai_chat
    if body.get("object") == "response":
        return read_openai_responses
    if body.get("role") == "assistant" and "content" in body and "stop_reason" in body:
        return read_anthropic_messages
    if "stopReason" in body and isinstance(body.get("output"), dict):
        return read_bedrock_converse
    has_usage = "usageMetadata" in body or {"candidates", "usage_metadata"} <= body.keys()
    if has_usage or isinstance(dig(body, "candidates", 0, "content", "parts"), list):
        return read_gemini
    return None


def text_of(message: Any) -> str:
    """The text of a message in any provider's shape."""
    return "".join(map(_text_in, _blocks(message)))


def _blocks(message: Any) -> list[Any]:
    content = dig(message, "content") or dig(message, "parts") or []
    return content if isinstance(content, list) else [content]


def _checked(reply: Reply, functions: Iterable[Any]) -> Reply:
    """OpenAI passes a call's arguments on unchecked; two broken calls must not agree."""
    for function in functions if reply.failure is None else ():
        if isinstance(arguments := dig(function, "arguments"), str) and arguments.strip():
            try:
                decode(arguments)
            except InvalidOutput as error:
                return replace(reply, failure=error)
            except ValueError:
                reason = f"the arguments for {error_text(function.get('name'))} are not JSON"
                return replace(reply, failure=InvalidOutput("syntax", reason))
    return reply


def _no_message(body: Any, stop_reason: Any = None) -> Reply:
    if failure := stop_failure(stop_reason):
        return Reply(failure=failure, stop_reason=stop_reason)
    said = dig(body, "error") or dig(body, "message") or dig(body, "Message")
    return Reply(failure=failed_call(said or "the response holds no message"))


def _first(kind: type, where: Any, *names: str) -> Any:
    return next((found for name in names if type(found := dig(where, name)) is kind), None)


def _call_in(block: Any) -> Any:
    if dig(block, "type") in _CALL_TYPES:
        return block
    if (kind := dig(block, "type")) in _ACTION_TYPES:
        action = block.get("action") or block.get("actions") or block.get("operation")
        return {"name": kind.removesuffix("_call"), "arguments": action}
    call = dig(block, "toolUse") or dig(block, "functionCall") or dig(block, "function_call")
    return None if dig(call, "type") == "server_tool_use" else call


def _call(call: Any) -> dict[str, Any]:
    inner = dig(call, "function") or dig(call, "custom")
    source = inner if isinstance(inner, dict) else call if isinstance(call, dict) else {}
    name = inner if isinstance(inner, str) else source.get("name") or source.get("toolName")
    arguments = next((source[key] for key in ("arguments", "input", "args") if key in source), None)
    return {"name": name, "arguments": {} if arguments in (None, "") else arguments}


def _text_in(block: Any) -> str:
    if isinstance(block, str):
        return block
    if dig(block, "type") not in (None, "text", "output_text", "input_text") or dig(
        block, "thought"
    ):
        return ""
    if cited := listed(dig(block, "citationsContent", "content")):
        return "".join(_first(str, part, "text") or "" for part in cited)
    return _first(str, block, "text", "content") or ""
