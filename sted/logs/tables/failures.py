"""Why a row holds no answer."""

import re
from typing import Any

from sted.errors import InputError, InvalidOutput, Outage
from sted.logs.outputs import read_output
from sted.logs.reading import Reading, read_answer
from sted.logs.run import ABSENT, Run
from sted.logs.tables import cells
from sted.logs.tables.columns import Column, cell, shown
from sted.replies.failures import failed_call

_NO_TROUBLE = re.compile(
    r"none|null|nan|n/a|false|0|\[\]|\{\}|ok|succe\w+|complete\w*|done|finished|pass\w*|[123][0-9]{2}",
    re.IGNORECASE,
)


def recorded_failure(run: Run, error: Any, status: Any) -> InvalidOutput | None:
    """What a row's error and status say. Beside an answer they may be a warning or a verdict."""
    output, code = run.output, cells.as_number(status)
    said = error if _is_trouble(error) else None
    if code is not None and 400 <= code < 600:
        return failed_call(said or output or f"HTTP {code:.0f}", int(code))
    if _is_trouble(status):
        failure = failed_call({"message": said, "status": status} if said else status)
    elif said:
        failure = failed_call(said)
    else:
        return None
    if cells.is_blank(output) or (said and isinstance(output, dict | list) and not output):
        return failure
    if run.trajectory is None or run.trajectory.answer is not ABSENT:
        return None
    # A transcript that lacks its answer broke off; a bare list of calls never has one.
    return failure if isinstance(failure, Outage) or (said and isinstance(output, dict)) else None


def missing_output(row: dict[str, Any], path: Column) -> InvalidOutput:
    """Why the output's path leads nowhere: what it goes through may be cut off, or an error."""
    if path[0] not in row:
        raise InputError(f"no {shown(path)!r} in this row")
    along = (cell(row, path[:depth]) for depth in range(len(path), 0, -1))
    reached = next(value for value in along if value is not ABSENT)
    try:
        output, failure, *_ = read_output(reached)[0]
        read_answer(Run(prompt_id="", output=output, failure=failure), Reading())
    except InvalidOutput as why:
        return type(why)(why.kind, why.reason)
    return InvalidOutput("empty", f"the run has no {shown(path)}")


def _is_trouble(value: Any) -> bool:
    return bool(value) and not (
        cells.is_blank(value) or _NO_TROUBLE.fullmatch(cells.as_text(value))
    )
