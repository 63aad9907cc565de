"""Providers' own records: responses beside their requests, batch results, Bedrock's logs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

from sted.errors import InputError
from sted.logs.files.rows import Row
from sted.logs.formats.bedrock import read_invoked
from sted.logs.formats.records import Asked, Context, Record
from sted.logs.formats.requests import is_request, prompt_of, temperature_of, without_reply
from sted.logs.run import ABSENT
from sted.logs.tables import cells
from sted.logs.tables.columns import usual_columns
from sted.replies.bodies import (
    Reply,
    dig,
    failed_call,
    read_anthropic_messages,
    read_bedrock_converse,
    read_gemini,
    read_openai_chat,
    read_openai_responses,
    reader_for,
)
from sted.replies.unwrap import read_logged

UNKNOWN_PROMPT = (
    "a response does not hold its request. Give the file of requests too (one a line, in the same "
    'order), log each line as {"request": ..., "response": ...}, or name a shared id with --prompt'
)

_NAMES: dict[Any, str] = {
    read_openai_chat: "openai-chat",
    read_openai_responses: "openai-responses",
    read_anthropic_messages: "anthropic-messages",
    read_bedrock_converse: "bedrock-converse",
    read_gemini: "gemini",
}
_REQUEST_KEYS = ("request", "request_body", "body", "params", "kwargs", "payload", "input")
_REQUEST_FIELDS = frozenset(
    {"model", "modelId", "messages", "input", "prompt", "contents", "system", "instructions"}
    | {"tools", "functions", "tool_choice", "toolConfig", "response_format", "text", "thinking"}
    | {"temperature", "top_p", "top_k", "inferenceConfig", "generationConfig", "reasoning"}
    | {"reasoning_effort", "output_config", "outputConfig", "systemInstruction"}
    | {"previous_response_id", "additionalModelRequestFields", "context", "system_prompt"}
)
_RESPONSE_KEYS = ("response", "response_body", "completion", "result", "output", "raw_response")


@dataclass(frozen=True, kw_only=True, slots=True)
class Request:
    """What is kept of a request until its response is read."""

    prompt: Asked | None = None
    model: Any = None
    temperature: Any = None
    labels: dict[str, Any]  # the row's other columns, such as a prompt id or a reference


class Requests:
    """A file of requests, to be found by `custom_id` or else by position."""

    def __init__(self, name: str, rows: Iterable[Row], context: Context) -> None:
        self.name = name
        self.all: dict[str | int, Request] = {}
        self.answered: set[str | int] = set()
        for index, (where, row) in enumerate(rows):
            key: str | int = context.bad.position(where, index)
            key = cells.as_text(row["custom_id"]) if "custom_id" in row else key
            if key in self.all:
                raise InputError(f"{where}: the custom_id {key!r} is on two requests")
            self.all[key] = read_request(row)
        self.by_line = all(isinstance(key, int) for key in self.all)

    def take(self, response: dict[str, Any], position: int) -> Request:
        """The request that a row of responses answers."""
        if self.by_line and "custom_id" in response:
            raise InputError(
                f"a batch's results come in any order, and {self.name} has no custom_id"
            )
        key = position if self.by_line else cells.as_text(response.get("custom_id"))
        if key not in self.all:
            raise InputError(f"{self.name} has no request for this response")
        self.answered.add(key)
        return self.all[key]


def exchange_format(row: dict[str, Any]) -> str | None:
    """The name of the provider's format that a row is in, if any."""
    if "custom_id" in row and dig(row, "result", "type") is not None:
        return "anthropic-batch"
    if "custom_id" in row and (
        dig(row, "response", "status_code") is not None
        or str(row.get("id")).startswith("batch_req")
    ):
        return "openai-batch"
    reader = reader_for(_response_in(row))
    return _NAMES[reader] if reader else None


def is_request_row(row: dict[str, Any]) -> bool:
    """Whether a row holds a request and no answer."""
    answers = usual_columns(row, "output") or usual_columns(row, "outputs")
    return not answers and "error" not in row and _request_in(row) is not None


def read_request(row: dict[str, Any]) -> Request:
    """The request in a row, with whatever the row says about it."""
    body = _request_in(row)
    texts = [name for name in usual_columns(row, "prompt") if not cells.is_blank(row[name])]
    if row.get("object") == "response":  # its own `prompt` names a template, not what was asked
        texts = [name for name in texts if not isinstance(row[name], dict)]
    asked = body or [row[name] for name in texts + usual_columns(row, "context") * bool(texts)]
    in_url = re.search(r"/models?/([^/?]+?)(?:/converse|/invoke|:\w+Content)", str(row.get("url")))
    temperature = temperature_of(body)
    return Request(
        prompt=prompt_of(asked[0] if isinstance(asked, list) and len(asked) == 1 else asked),
        model=dig(body, "model")
        or dig(body, "modelId")
        or (unquote(in_url[1]) if in_url else _usual(row, "model")),
        temperature=_usual(row, "temperature") if temperature is None else temperature,
        labels={
            key: value
            for key, value in ((body or {}) | row).items()
            if key == "metadata" or not isinstance(value, dict | list) or _is_reference(key)
        },
    )


def read_exchange(where: str, row: dict[str, Any], request: Request | None) -> list[Record]:
    """The runs of one row: one for each choice in its response.

    Args:
        where: The row's place.
        row: A response, or a row that holds one.
        request: Its request, if that came from another file.
    """
    replies = _replies(row)
    request = request or read_request(row)
    labels = request.labels | row
    ids = [name for name in usual_columns(labels, "prompt_id") if name != "custom_id"]
    own_id = labels[ids[0]] if ids else _usual(labels.get("metadata"), "prompt_id")
    temperature = request.temperature
    if request.prompt is None:
        # A batch's id is unique within the batch, so it is used only for want of the content.
        own_id = row.get("custom_id") if own_id is None else own_id
        if own_id is None and len(replies) > 1:
            own_id = replies[0].response_id or where
        if temperature is None:
            temperature = dig(_response_in(row), "temperature")
    expected = _usual(labels, "expected")
    return [
        Record(
            source=where,
            reply=replace(reply, response_id=None) if index else reply,
            own_id=own_id,
            prompt=request.prompt,
            model=request.model,
            temperature=temperature,
            expected=ABSENT if expected is None else expected,
            reward=_usual(labels, "reward"),
            row=labels,
        )
        for index, reply in enumerate(replies)
    ]


def read_exchanges(
    rows: Iterable[Row], requests: Requests | None, context: Context
) -> Iterator[Record]:
    """The records of one file, joined to `requests` by `custom_id` or else by position."""
    where, count = "", 0
    for count, (where, row) in enumerate(rows, 1):
        try:
            request = None
            if requests is not None and _request_in(row) is None:
                request = requests.take(row, context.bad.position(where, count - 1))
            records = read_exchange(where, row, request)
        except InputError as error:
            context.bad.add(where, str(error))
        else:
            yield from records
    if requests is not None and requests.by_line and requests.answered:
        name = where.rpartition(":")[0]
        count += context.bad.dropped(name)
        if count != (asked := len(requests.all) + context.bad.dropped(requests.name)):
            raise InputError(
                f"{name} has {count:,} responses and {requests.name} has {asked:,} requests, "
                "so they can't be paired line by line"
            )


def _replies(row: dict[str, Any]) -> list[Reply]:
    result = row.get("result") if "custom_id" in row else None
    if dig(result, "type") in ("errored", "canceled", "expired"):
        return [Reply(failure=failed_call(dig(result, "error") or dig(result, "type")))]
    body = _response_in(row)
    if reader_for(body):
        return read_logged(body)
    if error := row.get("error") or dig(body, "error"):
        return [Reply(failure=failed_call(error))]
    if body is row and "message" not in row and not any(key in row for key in _RESPONSE_KEYS):
        raise InputError("no response in this row")
    return [read_invoked(body)]


def _response_in(row: dict[str, Any]) -> Any:
    if reader_for(row):
        return row
    held = [row[key] for key in _RESPONSE_KEYS if key in row]
    for value in held:
        for body in (value, dig(value, "body"), dig(value, "message")):
            if reader_for(body):
                return body
    return next((dig(value, "body") or value for value in held if value), row)


def _request_in(row: dict[str, Any]) -> dict[str, Any] | None:
    for key in _REQUEST_KEYS:
        for body in (row.get(key), dig(row, key, "body")):
            if is_request(body):
                return body
    if not is_request(row):
        return None
    # The row is the request itself, perhaps among columns that differ from run to run.
    body = {key: value for key, value in row.items() if key in _REQUEST_FIELDS}
    if dig(body, "messages", -1, "role") == "assistant":
        body["messages"] = without_reply(body["messages"])
    return body


def _usual(row: Any, role: str) -> Any:
    names = usual_columns(row, role) if isinstance(row, dict) else []
    return row[names[0]] if names else None


def _is_reference(name: str) -> bool:
    return bool(usual_columns([name], "expected"))
