"""A prompt's turns, with their images, files and tool results, in Chat Completions' shape."""

import base64
import contextlib
import json
import mimetypes
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sted.errors import InputError
from sted.plain import printable, to_plain
from sted.replies.nested import dig, listed

Turn = dict[str, Any]
Part = dict[str, Any]

MAX_FILE = 20_000_000  # bytes
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_KEYS = frozenset(["role", "content", "name", "tool_calls", "tool_call_id", "refusal"])


class Data(NamedTuple):
    """What a `data:` URL holds."""

    media_type: str
    content: bytes


def read_turns(messages: Iterable[Any], folder: Path) -> Iterator[Turn]:
    """From OpenAI's shape or Anthropic's. Text alone stays a string.

    Args:
        folder: Where the paths of files start from.
    """
    for message in messages:
        if not isinstance(message, dict) or not isinstance(message.get("role"), str):
            raise InputError("each message must be an object with a 'role' and a 'content'")
        if unknown := [key for key in message.keys() - _KEYS if message[key]]:
            raise InputError(f"a message can't hold {min(map(str, unknown))!r}")
        role, content = message["role"], message.get("content")
        if role == "tool":
            yield _result(message.get("tool_call_id"), content)
        elif isinstance(content, str) and not message.get("tool_calls"):
            yield {"role": role, "content": content}
        else:
            yield from _turns_of_blocks(message, folder)


def file_part(path: Any, folder: Path) -> Part:
    """An image, a document, or else a text file's text, which every service takes."""
    if not isinstance(path, str | Path):
        raise InputError(f"a file is given by its path, not by a {type(path).__name__}")
    file = folder / Path(path).expanduser()
    try:
        if not file.is_file() or file.stat().st_size > MAX_FILE:
            raise InputError(f"{file} must be a file of at most {MAX_FILE:,} bytes")
        content = file.read_bytes()
    except OSError as error:
        raise InputError(f"can't read {file}: {error.strerror}") from None
    media_type = "image/webp" if file.suffix.lower() == ".webp" else mimetypes.guess_type(file)[0]
    if media_type not in (*_IMAGES, "application/pdf"):
        with contextlib.suppress(UnicodeDecodeError):
            return _text(f"{file.name}:\n{content.decode('utf-8-sig')}")
    encoded = base64.b64encode(content).decode()
    return _media(media_type or "application/octet-stream", encoded, file.name)


def parts_of(turn: Turn) -> list[Part]:
    content = turn["content"]
    return content if isinstance(content, list) else [_text(content)] if content else []


def text_in(turn: Turn) -> str:
    return "\n\n".join(part["text"] for part in parts_of(turn) if part["type"] == "text")


def data_in(url: str) -> Data | None:
    """None for any other URL."""
    head, _, encoded = url.partition(";base64,")
    if not (head.startswith("data:") and encoded):
        return None
    try:
        return Data(head.removeprefix("data:"), base64.b64decode(encoded))
    except ValueError:
        raise InputError("an image's or a file's data is not base64") from None


def _turns_of_blocks(message: Turn, folder: Path) -> Iterator[Turn]:
    content = message.get("content") or []
    if not isinstance(content, str | list):
        raise InputError("a message's 'content' must be text or a list of parts")
    calls = [_call(dig(c, "id"), dig(c, "function")) for c in listed(message.get("tool_calls"))]
    parts = []
    for block in [_text(content)] if isinstance(content, str) else content:
        if dig(block, "type") == "tool_use":
            calls.append(_call(block.get("id"), block))
        elif dig(block, "type") == "tool_result":
            yield _result(block.get("tool_use_id"), block.get("content"))
        else:
            parts.append(_part(block, folder))
    turn = {"role": message["role"], "content": parts}
    if all(part["type"] == "text" for part in parts):
        turn["content"] = text_in(turn) or None
    elif turn["role"] != "user":
        raise InputError("only the user's messages can hold images and files")
    if calls:
        yield turn | {"tool_calls": calls}
    elif parts or not content:
        yield turn | {"content": turn["content"] or ""}


def _part(block: Any, folder: Path) -> Part:
    if isinstance(text := block if isinstance(block, str) else dig(block, "text"), str):
        return _text(text)
    if path := dig(block, "path"):
        return file_part(path, folder)
    if isinstance(encoded := dig(block, "source", "data"), str):
        if dig(block, "source", "type") == "text":
            return _text(encoded)
        return _media(str(dig(block, "source", "media_type")), encoded, "document.pdf")
    image = dig(block, "image_url") or (dig(block, "type") == "image" and dig(block, "source"))
    if isinstance(url := dig(image, "url") or image, str):
        detail = dig(image, "detail") or dig(block, "detail")
        if not (data_in(url) or url.startswith(("http://", "https://"))):
            raise InputError("an image's 'url' is an http or data URL; give a file as its 'path'")
        return {
            "type": "image_url",
            "image_url": {"url": url} | ({"detail": detail} if detail else {}),
        }
    file = dig(block, "file") or block
    if isinstance(url := dig(file, "file_data"), str) and data_in(url):
        named = {"filename": str(file.get("filename") or "document.pdf"), "file_data": url}
        return {"type": "file", "file": named}
    raise InputError("a part of a message needs a 'text', a file's 'path', a URL or base64 data")


def _text(text: str) -> Part:
    return {"type": "text", "text": text}


def _media(media_type: str, encoded: str, name: str) -> Part:
    url = f"data:{media_type};base64,{encoded}"
    if not data_in(url):
        raise InputError(f"{name} is empty")
    if media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"filename": name, "file_data": url}}


def _call(id: Any, function: Any) -> dict[str, Any]:
    name, arguments = dig(function, "name"), dig(function, "arguments") or dig(function, "input")
    if not (isinstance(id, str) and isinstance(name, str)):
        raise InputError("an earlier tool call needs an 'id' and a 'name'")
    text = arguments if isinstance(arguments, str) else _json(arguments or {})
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"the arguments of the earlier call to {name!r} are not JSON") from None
    return {"id": id, "type": "function", "function": {"name": name, "arguments": text}}


def _result(id: Any, content: Any) -> Turn:
    if not isinstance(id, str):
        raise InputError("a tool's result needs the id of its call")
    if listed(content) and all(isinstance(dig(block, "text"), str) for block in content):
        content = "\n\n".join(block["text"] for block in content)
    text = content if isinstance(content, str) else _json(content)
    return {"role": "tool", "tool_call_id": id, "content": text}


def _json(value: Any) -> str:
    return json.dumps(printable(to_plain(value)), ensure_ascii=False)
