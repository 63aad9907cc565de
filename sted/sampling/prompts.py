"""Reading and checking the prompts."""

import contextlib
import dataclasses
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from sted.errors import InputError
from sted.logs.files.rows import read_rows
from sted.logs.run import ABSENT
from sted.logs.tables.cells import as_text, content_id
from sted.notes import Note
from sted.plain import printable, to_plain
from sted.sampling.calls import Prompt

Prompts = str | os.PathLike[str] | Iterable[str | Mapping[str, Any]]

_FIELDS = ("id", "prompt", "messages", "system", "tools", "schema", "expected", "meta")
_ALIASES = {"prompt_id": "id", "input": "prompt", "question": "prompt"}


def read_prompts(source: Prompts, warnings: list[Note]) -> list[Prompt]:
    """All the prompts, checked before any call is paid for, each with an id of its own."""
    prompts: dict[str, Prompt] = {}
    places: dict[str, str] = {}
    repeats: Counter[str] = Counter()
    unused: dict[str, None] = {}
    for place, row in _rows(source, warnings):
        try:
            prompt = _prompt(row, unused)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if not prompt.id:
            # Named by content, not by position, so that adding a prompt renames no other.
            name = _name(prompt)
            repeats[name] += 1
            suffix = f" (copy {repeats[name]})" if repeats[name] > 1 else ""
            prompt = dataclasses.replace(prompt, id=name + suffix)
        if prompt.id in prompts:
            raise InputError(f"{place}: the id {prompt.id!r} is also used at {places[prompt.id]}")
        prompts[prompt.id], places[prompt.id] = prompt, place
    if not prompts:
        raise InputError("there are no prompts")
    if unused:
        warnings.append(
            Note(
                f"these fields of the prompts are not used: {', '.join(unused)} "
                f"(a prompt's fields are {', '.join(_FIELDS)})"
            )
        )
    return list(prompts.values())


def _name(prompt: Prompt) -> str:
    """The text, as in any log without ids; with a digest if the request holds more than that."""
    bare = not (prompt.system or prompt.tools or prompt.schema or prompt.messages[1:])
    return content_id(as_text(prompt.text)) if bare else content_id(prompt.digest, prompt.text)


def _rows(source: Prompts, warnings: list[Note]) -> Iterator[tuple[str, Any]]:
    if isinstance(source, Mapping):
        raise InputError("prompts must be a list or a file; put a single prompt in a list")
    if not isinstance(source, str | os.PathLike):
        rows = source.to_dict("records") if hasattr(source, "columns") else source  # type: ignore[attr-defined]
        yield from ((f"prompt {number}", row) for number, row in enumerate(rows, 1))
    elif os.fspath(source) != "-" and not os.path.exists(source):
        raise InputError(f"there is no prompts file {os.fspath(source)!r}")
    elif Path(source).suffix.lower() == ".txt":
        try:
            lines = Path(source).read_text(encoding="utf-8-sig").split("\n")
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"can't read {source} as UTF-8 text: {error}") from None
        yield from ((f"{source}:{n}", line) for n, line in enumerate(lines, 1) if line.strip())
    else:
        yield from _records(source, warnings)


def _records(file: str | os.PathLike[str], warnings: list[Note]) -> Iterable[tuple[str, Any]]:
    try:
        return list(read_rows(file, notes=warnings))
    except InputError as error:
        # A log's rows are objects, but prompts may be a JSON array of strings.
        with contextlib.suppress(OSError, ValueError, RecursionError):
            if Path(file).is_file() and isinstance(
                items := json.loads(Path(file).read_bytes()), list
            ):
                return [(f"{file}, item {number}", item) for number, item in enumerate(items, 1)]
        # No prompt is ever skipped.
        raise InputError(str(error).removesuffix(", or pass --skip-bad-lines")) from None


def _prompt(row: Any, unused: dict[str, None]) -> Prompt:
    if isinstance(row, str):
        row = {"prompt": row}
    if not isinstance(row, Mapping):
        raise InputError(f"a prompt is a string or an object, not a {type(row).__name__}")
    fields = {}
    for key, value in row.items():
        name = str(key).strip().lower()
        if name in _ALIASES and _ALIASES[name] not in row:
            name = _ALIASES[name]
        if name not in _FIELDS:
            unused[str(key)] = None
        elif not _blank(value):
            fields[name] = value

    system, messages = _turns(fields)
    return Prompt(
        id=str(fields.get("id", "")),
        system=system,
        messages=messages,
        tools=tuple(map(_tool, _structured(fields, "tools", list) or ())),
        schema=_schema(fields),
        expected=printable(to_plain(fields["expected"])) if "expected" in fields else ABSENT,
    )


def _blank(value: Any) -> bool:
    """An empty cell, as JSON, CSV and pandas write it."""
    return value is None or (isinstance(value, str | float) and (value == "" or value != value))


def _structured(fields: Mapping[str, Any], name: str, kind: type) -> Any:
    """A list or object, which a CSV cell holds as JSON text."""
    if (value := fields.get(name)) is None:
        return None
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name!r} is not JSON: {error}") from None
    value = printable(to_plain(value))
    if not isinstance(value, kind):
        raise InputError(f"{name!r} must be {'a list' if kind is list else 'an object'}")
    return value


def _turns(fields: Mapping[str, Any]) -> tuple[str | None, tuple[dict[str, str], ...]]:
    if ("prompt" in fields) == ("messages" in fields):
        raise InputError("a prompt needs either 'prompt' or 'messages', and not both")
    for name in ("prompt", "system"):
        if not isinstance(fields.get(name, ""), str):
            raise InputError(f"{name!r} must be text, not a {type(fields[name]).__name__}")
    given = _structured(fields, "messages", list)
    system = [fields["system"]] if "system" in fields else []
    turns: list[dict[str, str]] = []
    for turn in [{"role": "user", "content": fields["prompt"]}] if given is None else given:
        shaped = isinstance(turn, dict) and turn.keys() == {"role", "content"}
        if not shaped or not isinstance(turn["content"], str):
            raise InputError("each message must hold a 'role' and a text 'content', and no more")
        if turn["role"] in ("system", "developer") and not turns:
            system.append(turn["content"])
        elif turn["role"] in ("user", "assistant"):
            turns.append({"role": turn["role"], "content": turn["content"]})
        else:
            raise InputError(
                f"after the system message, a role is 'user' or 'assistant', not {turn['role']!r}"
            )
    if not turns or turns[-1]["role"] != "user" or not turns[-1]["content"].strip():
        raise InputError("a prompt must end with some text from the user")
    return "\n\n".join(system) or None, tuple(turns)


def _tool(tool: Any) -> dict[str, Any]:
    """One shape for a tool in OpenAI's, Anthropic's, Bedrock's or MCP's."""
    if isinstance(tool, dict):
        tool = tool.get("function") or tool.get("toolSpec") or tool
    if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
        raise InputError("each tool must be an object with a 'name'")
    parameters = tool.get("parameters") or tool.get("input_schema") or tool.get("inputSchema")
    if isinstance(parameters, dict) and parameters.keys() == {"json"}:
        parameters = parameters["json"]
    if not isinstance(parameters or {}, dict):
        raise InputError(f"the parameters of the tool {tool['name']!r} must be a JSON Schema")
    return {
        "name": tool["name"],
        **{key: tool[key] for key in ("description", "strict") if tool.get(key)},
        "parameters": parameters or {"type": "object", "properties": {}},
    }


def _schema(fields: Mapping[str, Any]) -> dict[str, Any] | None:
    if hasattr(fields.get("schema"), "model_json_schema"):
        return fields["schema"].model_json_schema()
    if (schema := _structured(fields, "schema", dict)) is None:
        return None
    import jsonschema

    try:
        jsonschema.validators.validator_for(schema).check_schema(schema)
    except jsonschema.SchemaError as error:
        raise InputError(f"'schema' is not a JSON Schema: {error.message}") from None
    return schema
