"""A message in any provider's or framework's shape: who wrote it, its text, calls and results."""

from dataclasses import dataclass
from typing import Any

from sted.replies.nested import dig, first, listed, members, word

_ROLES = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human", "request"], "user"),
    **dict.fromkeys(["assistant", "ai", "model", "gpt", "aimessagechunk", "response"], "assistant"),
    **dict.fromkeys(["tool", "function", "ipython", "observation", "toolresult"], "tool"),
}
_TEXT_TYPES = (None, "text", "output_text", "input_text", "user-prompt", "system-prompt")
_CALL_TYPES = (
    *("tool_use", "tool_call", "tool-call", "toolCall"),
    *("function_call", "custom_tool_call"),
)
_SERVED_TYPES = ("mcp_call", "mcp_tool_use")  # the provider ran these tools itself
_RESULT_TYPES = (
    *("tool_result", "tool-result", "tool-return", "retry-prompt", "tool-error"),
    *("tool_call_response", "mcp_tool_result"),
)
# The Responses API's own tools that the caller runs. They have an action, and no name.
_ACTION_TYPES = ("computer_call", "local_shell_call", "shell_call", "apply_patch_call")
_ITEM_KEYS = ("call_id", "action", "server_label", "status", "input")
_CALL_IDS = ("call_id", "tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "id")
_NAMES = ("name", "toolName", "tool_name", "tool", "function")
_ARGUMENTS = ("arguments", "input", "args", "kwargs", "parameters", "tool_input")


@dataclass(frozen=True, kw_only=True, slots=True)
class ToolCall:
    """A call to a tool.

    Attributes:
        arguments: As the log has them: a value, or JSON text.
        in_json: Arguments that are text must be JSON, though the provider has not checked.
        served: The provider ran the tool within its reply.
        fault: Why a framework could not read the call.
    """

    name: Any
    arguments: Any
    id: str | None = None
    in_json: bool = False
    served: bool = False
    fault: Any = None

    def plain(self) -> dict[str, Any]:
        return {"name": self.name, "arguments": self.arguments}


@dataclass(frozen=True, kw_only=True, slots=True)
class ToolResult:
    """What a tool gave back, with the id and the name of its call where the log has them."""

    value: Any
    id: str | None = None
    name: str | None = None
    failed: bool = False


def bare(message: Any) -> Any:
    """A message without what LangChain's serialisers put around it."""
    if not isinstance(message, dict):
        return message
    if "lc" in message and isinstance(fields := message.get("kwargs"), dict):
        return {"type": str(dig(message, "id", -1)).removesuffix("Message").lower()} | fields
    if message.keys() == {"type", "data"} and isinstance(message["data"], dict):
        return {"type": message["type"]} | message["data"]
    return message


def role_of(message: Any) -> str | None:
    """Who wrote it: "system", "user", "assistant" or "tool". None if it is not a message."""
    if not isinstance(message := bare(message), dict):
        return None
    if is_item(message):
        return "tool" if message["type"].endswith("_output") else "assistant"
    if not any(key in message for key in ("content", "parts", "tool_calls", "function_call")):
        return _ROLES.get(word(message, "from") or "") if "value" in message else None  # ShareGPT
    return _ROLES.get((word(message, "role", "type", "kind") or "").lower())


def is_item(value: Any) -> bool:
    """Whether it is one of the Responses API's items that are not messages."""
    kind = word(value, "type") or ""
    if kind == "reasoning":
        return "summary" in value or "encrypted_content" in value or "id" in value
    if kind.endswith(("_call", "_call_output", "_list_tools")) and "role" not in value:
        return kind.startswith("function_call") or any(key in value for key in _ITEM_KEYS)
    return False


def blocks_of(message: Any) -> list[Any]:
    """The parts of a message's content."""
    if is_item(message := bare(message)):
        return [message]
    content = dig(message, "content") or first(message, "parts", "value") or []
    return content if isinstance(content, list) else [content]


def text_of(message: Any) -> str:
    """A message's text, without its reasoning."""
    return "".join(map(_text_in, blocks_of(message)))


def calls_of(message: Any) -> list[ToolCall]:
    """The tools that a message calls."""
    message = bare(message)
    given = listed(dig(message, "tool_calls")) + listed(dig(message, "invalid_tool_calls"))
    given = given or listed(dig(message, "additional_kwargs", "tool_calls"))
    if not given and (legacy := dig(message, "function_call")):
        given = [{"function": legacy}]
    # LangChain gives each call twice: in `tool_calls` and as a block.
    return [call_of(call) for call in given or filter(None, map(call_in, blocks_of(message)))]


def call_in(block: Any) -> Any:
    """The call, if a block says that it is one."""
    kind = word(block, "type", "part_kind")
    if kind in _CALL_TYPES or kind in _SERVED_TYPES:
        return block
    if kind in _ACTION_TYPES:
        action = first(block, "action", "actions", "operation")
        return block | {"name": str(kind).removesuffix("_call"), "arguments": action}
    call = first(block, "toolUse", "functionCall", "function_call")
    return None if dig(call, "type") == "server_tool_use" else call


def call_of(call: Any) -> ToolCall:
    """A call from its record in any shape."""
    inner = first(call, "function", "custom")
    source = inner if isinstance(inner, dict) else members(call)
    arguments = first(source, *_ARGUMENTS)
    return ToolCall(
        name=first(source, *_NAMES),
        arguments={} if arguments is None else arguments,
        id=word(call, *_CALL_IDS),
        in_json=source is dig(call, "function") or dig(call, "type") == "function_call",
        served=dig(call, "type") in _SERVED_TYPES,
        fault=dig(call, "parse_error") or (dig(call, "type") == "invalid_tool_call" and "not JSON"),
    )


def results_of(message: Any) -> list[ToolResult]:
    """The tools' results that a message holds."""
    message = bare(message)
    results = [_result(found) for block in blocks_of(message) if (found := _result_in(block))]
    return results or ([_result(message)] if role_of(message) == "tool" else [])


def _result_in(block: Any) -> Any:
    kind = word(block, "type", "part_kind") or ""
    if kind in _RESULT_TYPES or kind == "mcp_call" or kind.endswith("_call_output"):
        return block
    return members(first(block, "toolResult", "functionResponse", "function_response"))


def _result(record: dict[str, Any]) -> ToolResult:
    value = first(record, "content", "output", "response", "result", "value", "parts")
    failed = (
        first(record, "is_error", "isError", "error")
        or record.get("status") in ("error", "failed")
        or word(record, "type", "part_kind") in ("retry-prompt", "tool-error")
        or dig(value, "type") in ("error-text", "error-json")
    )
    if isinstance(value, dict) and value.keys() == {"type", "value"}:  # Vercel's AI SDK
        value = value["value"]
    elif dig(value, 0, "json") is not None and len(value) == 1:  # Bedrock
        value = value[0]["json"]
    elif isinstance(value, list) and value and all(_is_text_block(block) for block in value):
        value = text_of({"content": value})
    return ToolResult(
        value=dig(record, "error") if value is None else value,
        id=word(record, *_CALL_IDS),
        name=word(record, *_NAMES),
        failed=bool(failed),
    )


def _is_text_block(block: Any) -> bool:
    return dig(block, "type") == "text" or members(block).keys() == {"text"}


def _text_in(block: Any) -> str:
    if isinstance(block, str):
        return block
    if first(block, "type", "part_kind") not in _TEXT_TYPES or dig(block, "thought"):
        return ""
    if cited := listed(dig(block, "citationsContent", "content")):
        return "".join(word(part, "text") or "" for part in cited)
    return word(block, "text", "content") or ""
