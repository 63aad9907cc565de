"""Bedrock's model invocation logs, and the output of its batch inference."""

from collections.abc import Iterable, Iterator
from typing import Any

from sted.logs.files.rows import Row
from sted.logs.formats.records import Context, Record
from sted.logs.formats.requests import prompt_of, temperature_of
from sted.notes import Note
from sted.replies.bodies import Reply, dig, failed_call, read_message
from sted.replies.failures import error_text
from sted.replies.streams import read_stream, text_and_stop
from sted.replies.unwrap import unwrap


def is_invocation(row: dict[str, Any]) -> bool:
    """Whether a row is of an invocation log or of a batch job's output."""
    batch = "modelInput" in row and ("modelOutput" in row or "error" in row)
    return batch or row.get("schemaType") == "ModelInvocationLog"


def read_invocations(rows: Iterable[Row], context: Context) -> Iterator[Record]:
    """One record for each call to a text model."""
    others = 0
    for where, row in rows:
        request = row.get("modelInput") or dig(row, "input", "inputBodyJson")
        body = row.get("modelOutput") or dig(row, "output", "outputBodyJson")
        error = row.get("error") or row.get("errorCode")
        if "embed" in str(row.get("modelId")) or dig(body, "embedding") or dig(body, "images"):
            others += 1
        elif not is_invocation(row):
            context.bad.add(where, "not a record of a model's invocation")
        elif not request and error:
            context.bad.add(where, f"a failed call ({error_text(error)}) without its request")
        elif not request or not (body or error):
            context.bad.add(
                where,
                "the request or response body is not in the record; Bedrock moves a body of "
                "over 100 KB to S3, and logs none unless text delivery is on",
            )
        else:
            yield Record(
                source=where,
                reply=Reply(failure=failed_call(error)) if error else read_invoked(body),
                prompt=prompt_of(request),
                model=_model_name(row.get("modelId")),
                temperature=temperature_of(request),
                row=row,
            )
    if others:
        context.notes.append(Note(f"calls for embeddings or images that were left out: {others:,}"))


def read_invoked(body: Any) -> Reply:
    """The body that InvokeModel returns for any family of models, whole or as streamed chunks."""
    if isinstance(body, list):
        return read_stream(body)
    if replies := unwrap(body):
        return replies[0]
    if text := text_and_stop(body):
        return read_message({"content": text[0]}, text[1], body)
    return Reply(failure=failed_call(dig(body, "message") or "the response holds no message"))


def _model_name(model_id: Any) -> Any:
    """An ARN's last part, so that one model called by id and by ARN is one group."""
    return model_id.rpartition("/")[2] if isinstance(model_id, str) else model_id
