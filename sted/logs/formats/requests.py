"""A request to the prompt that it asks, and to the settings that it asks it with."""

from dataclasses import dataclass
from typing import Any

from sted.logs.settings import holds_settings, setting_name, settings_in
from sted.logs.tables.cells import as_text
from sted.replies.messages import bare, role_of, text_of
from sted.replies.nested import dig, first, listed, members

_ASKING = ("messages", "input", "contents", "prompt", "prompts", "inputText", "message")
# What picks the draw or the transport, and so is no part of the prompt.
_NOT_CONTENT = frozenset(
    {"seed", "n", "candidateCount", "candidate_count", "stream", "stream_options", "store", "user"}
    | {"metadata", "requestMetadata", "service_tier", "safety_identifier", "prompt_cache_key"}
    | {"timeout", "extra_headers", "api_key", "http_options"}
)
_ADDED = frozenset(
    {"id", "run_id", "conversation_id", "timestamp", "created_at", "turn_idx"}
    | {"response_metadata", "usage_metadata", "usage", "cost"}
)
_SYSTEM = (
    *("system", "system_prompt", "system_message", "instructions"),
    *("system_instruction", "systemInstruction"),
)
_SHAPING = (
    *("tools", "functions", "tool_choice", "response_format", "response_schema"),
    *("stop", "stop_sequences", "stop_seqs", "logit_bias"),
)


@dataclass(frozen=True, kw_only=True, slots=True)
class Asked:
    """What was asked.

    Attributes:
        content: Everything that was sent but the settings, in one spelling.
        text: The part that a person would call the prompt.
    """

    content: str
    text: str | None


def is_request(body: Any) -> bool:
    """Whether it has the shape of a request to a model."""
    if isinstance(dig(body, "messages"), list) or isinstance(dig(body, "contents"), list):
        return True
    # A body of the Responses API has `model` and `prompt` too; its `prompt` is null or an object.
    asks = first(body, "input", "contents") or isinstance(dig(body, "prompt"), str | list)
    return bool(asks) and "model" in body


def messages_of(request: Any) -> list[Any]:
    """The messages of a request's body, or of a bare list."""
    messages = listed(request if isinstance(request, list) else first(request, *_ASKING))
    # LangChain sends a batch of conversations, and traces each on its own.
    return messages[0] if len(messages) == 1 and role_of(dig(messages, 0, 0)) else messages


def prompt_of(request: Any) -> Asked | None:
    """The prompt in a request body, a list of messages, a text or a function's own arguments."""
    if not request:
        return None
    if isinstance(request, list):
        request = {"messages": request}
    asked = next((name for name in _ASKING if name in members(request)), None)
    if asked is None:
        return Asked(content=as_text(request), text=as_text(request))
    content = {
        name: _content(value) if isinstance(value, dict) and holds_settings(name) else value
        for name, value in _content(request).items()
    }
    if messages := messages_of(request):
        content[asked] = [_as_sent(message) for message in messages]
    content = {name: value for name, value in content.items() if value not in ({}, [])}
    text = _user_text(messages or request[asked])
    return Asked(content=as_text(content), text=text) if content else None


def setup_of(*places: Any) -> dict[str, Any]:
    """How a call was made: its settings, system prompt and tools. The first place to say wins."""
    setup: dict[str, Any] = {}
    for place in reversed(places):
        holders = [value for name, value in members(place).items() if holds_settings(name)]
        for each in [*holders, place]:
            system = [text_of(m) for m in messages_of(each) if role_of(m) == "system"]
            shaping = {name: dig(each, name) for name in _SHAPING}
            shaping["system"] = first(each, *_SYSTEM) or system
            setup |= {name: value for name, value in shaping.items() if value}
        setup |= settings_in(place)
    return setup


def _content(body: dict[str, Any]) -> dict[str, Any]:
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in body.items()
        if not (name in _NOT_CONTENT or value is None or setting_name(name))
    }


def _as_sent(message: Any) -> Any:
    """A message without the ids, times and nulls that a logging library adds to it."""

    def without(fields: Any) -> Any:
        kept = {k: v for k, v in members(fields).items() if k not in _ADDED and v is not None}
        return kept or fields

    if role_of(message) is None:
        return message
    sent = without(bare(message))
    return sent | {"parts": [*map(without, sent["parts"])]} if listed(sent.get("parts")) else sent


def _user_text(messages: Any) -> str | None:
    if isinstance(messages, str):
        return messages
    from_user = [message for message in listed(messages) if role_of(message) == "user"]
    texts = (
        m if isinstance(m, str) else text_of(m) for m in reversed(from_user or listed(messages))
    )
    return next(filter(None, texts), None)
