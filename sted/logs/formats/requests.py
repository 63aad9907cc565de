"""A request to the prompt that it asks: its content, without what varies between repeats."""

from typing import Any

from sted.logs.formats.records import Asked
from sted.logs.tables.cells import as_text
from sted.replies.bodies import dig, listed, text_of

_ASKING = ("messages", "input", "contents", "prompt", "inputText", "message")
_SETTINGS_HOLDERS = (
    *("inferenceConfig", "generationConfig", "textGenerationConfig"),
    *("generation_config", "config", "options"),
)
# What picks the group, the draw or the transport, and so is no part of the prompt.
_NOT_CONTENT = frozenset(
    {"model", "modelId", "temperature", "seed", "n", "stream", "stream_options", "store", "user"}
    | {"metadata", "requestMetadata", "service_tier", "safety_identifier", "prompt_cache_key"}
    | {"timeout", "extra_headers", "api_key", "http_options"}
)


def is_request(body: Any) -> bool:
    """Whether it has the shape of a request to a model."""
    if isinstance(dig(body, "messages"), list) or isinstance(dig(body, "contents"), list):
        return True
    # A body of the Responses API has `model` and `prompt` too; its `prompt` is null or an object.
    asks = dig(body, "input") or isinstance(dig(body, "prompt"), str | list)
    return bool(asks) and "model" in body


def prompt_of(request: Any) -> Asked | None:
    """The prompt in a request body, a list of messages or a text."""
    if not request:
        return None
    if isinstance(request, str):
        return Asked(content=as_text(request), text=as_text(request))
    if not isinstance(request, dict):
        request = {"messages": request}
    if not any(name in request for name in _ASKING):  # a function's own arguments
        return Asked(content=as_text(request), text=as_text(request))
    content = _content(request)
    for name in _SETTINGS_HOLDERS:
        if isinstance(holder := content.get(name), dict):
            content[name] = _content(holder)
    asked = next(name for name in _ASKING if name in request)
    if isinstance(messages := content.get(asked), list):
        content[asked] = [_as_sent(message) for message in messages]
    content = {name: value for name, value in content.items() if value not in ({}, [])}
    return Asked(content=as_text(content), text=_user_text(messages)) if content else None


def without_reply(messages: Any) -> Any:
    """A logged conversation up to its last user message.

    Were the reply left in, only runs that agree would share a prompt.
    """
    turns = [i for i, message in enumerate(listed(messages)) if dig(message, "role") == "user"]
    return messages[: turns[-1] + 1] if turns else messages


def temperature_of(request: Any) -> Any:
    """The temperature that a request body sets, or None."""
    places = [request, *(dig(request, name) for name in _SETTINGS_HOLDERS)]
    return next((t for place in places if (t := dig(place, "temperature")) is not None), None)


def _content(body: dict[str, Any]) -> dict[str, Any]:
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in body.items()
        if name not in _NOT_CONTENT and value is not None
    }


def _as_sent(message: Any) -> Any:
    """A message without the id and the nulls that a logging library adds to it."""
    if dig(message, "role") is None and dig(message, "response_metadata") is None:
        return message
    return {key: value for key, value in message.items() if key != "id" and value is not None}


def _user_text(messages: Any) -> str | None:
    if isinstance(messages, str):
        return messages
    from_user = [
        m for m in listed(messages) if (dig(m, "role") or dig(m, "type")) in ("user", "human")
    ]
    texts = (text_of(message) for message in reversed(from_user or listed(messages)))
    return next(filter(None, texts), None)
