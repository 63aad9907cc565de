"""A run to the plain value that is scored, or the reason why it holds none."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sted.errors import InvalidOutput
from sted.logs.run import Run
from sted.plain import is_empty, to_plain
from sted.replies.failures import error_text
from sted.replies.parsing import parse
from sted.replies.schemas import Check, schema_check

# What an error object says beside `error`. Any other key makes it an answer with an error field.
_ENVELOPE_KEYS = frozenset(
    {"error", "message", "msg", "code", "raw", "type", "status", "statuscode", "detail", "details"}
    | {"errorcode", "errormessage", "errortype", "errordescription", "exception", "reason"}
    | {"rawoutput", "rawresponse", "rawtext", "traceback", "stack", "stacktrace", "param"}
    | {"requestid", "retryafter", "httpstatus", "success", "ok", "timestamp"}
)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How a run's output is read.

    Attributes:
        lenient: Also accept JSON5 and Python literals.
        text: Take raw text as the answer itself, without looking for JSON in it.
        schema: A JSON Schema or a Pydantic model class; an answer that fails it is invalid.
        keep_errors: Score an error envelope as an answer.
    """

    lenient: bool = False
    text: bool = False
    schema: Any = None
    keep_errors: bool = False

    def __post_init__(self) -> None:
        if self.schema is not None:
            self._check  # noqa: B018 (a bad schema is refused before any run is read)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_check"}

    @cached_property
    def _check(self) -> Check:
        return schema_check(self.schema)


def read_answer(run: Run, reading: Reading) -> Any:
    """The run's answer as a plain value. A string is a model's raw text; all else is a value.

    Raises:
        InvalidOutput: The run holds no usable answer.
    """
    if run.failure is not None:
        raise type(run.failure)(run.failure.kind, run.failure.reason)
    output = run.output
    if output is None:
        raise InvalidOutput("empty", "the run has no output")
    if not isinstance(output, str):
        value = output if run.plain else to_plain(output)
    elif reading.text:
        value = to_plain(output.strip())
        if not value:
            raise InvalidOutput("empty", "the reply is empty")
        if value[0] == "{" and not reading.keep_errors:
            _refuse_envelope(_json_or_none(value))
    else:
        value = parse(output, lenient=reading.lenient)
    if not reading.keep_errors:
        _refuse_envelope(value)
    if reading.schema is not None:
        reading._check(value)
    return value


def _refuse_envelope(value: Any) -> None:
    if type(value) is list and len(value) == 1:  # Gemini wraps its error object in an array
        value = value[0]
    if type(value) is not dict or len(value) > 8:
        return
    error = value.get("error") or value.get("Error")
    if not error or is_empty(error):
        return
    if all(key.lower().replace("_", "") in _ENVELOPE_KEYS for key in value):
        said = error_text(value if error is True else error)
        raise InvalidOutput("error_envelope", f"an error object, not an answer: {said}")


def _json_or_none(text: str) -> Any:
    try:
        return parse(text)
    except InvalidOutput:
        return None
