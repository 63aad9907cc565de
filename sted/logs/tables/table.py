"""Runs from a table with one run a row, or from a `{prompt: [runs]}` mapping."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from sted.errors import InputError, InvalidOutput
from sted.logs.bad_lines import BadLines
from sted.logs.files.grids import Cells
from sted.logs.files.rows import Row
from sted.logs.options import LogOptions
from sted.logs.run import ABSENT, Run, Step, Trajectory
from sted.logs.tables import cells
from sted.logs.tables.columns import Column, cell, column_names
from sted.logs.tables.layout import LAST_MESSAGE, Layout, find_layout, listed_runs, shown
from sted.logs.tables.marks import Marks, find_marks
from sted.notes import Note
from sted.replies.bodies import Reply, dig, failed_call, reader_for, stop_failure
from sted.replies.strict_json import Sound, Suspect, flaw_in
from sted.replies.unwrap import unwrap

HEAD = 1000  # rows from which the columns are chosen

_NO_ERROR = {"", "none", "null", "nan", "false", "0", "[]", "{}"}


def read_table(
    name: str, rows: Iterable[Row], options: LogOptions, bad: BadLines, notes: list[Note]
) -> Iterator[Run]:
    """The runs of a table, with a note of the columns chosen."""
    rows = iter(rows)
    head = list(itertools.islice(rows, HEAD))
    first_rows = [row for _, row in head]
    try:
        layout = find_layout(first_rows, options)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    prompts = [(str(cell(row, layout.id)), layout.prompt_text(row)) for row in first_rows]
    marks = find_marks(first_rows, prompts)
    note = len(notes)
    notes.append(Note(f"{name}: {layout.describe()}"))
    notes.extend(Note(f"{name}: {caveat}") for caveat in layout.caveats(first_rows))
    seen = set(column_names(first_rows))
    for where, row in itertools.chain(head, rows):
        if not seen.issuperset(row) and len(seen) < HEAD:
            seen.update(row)
            layout.add_columns([row], options)
            notes[note] = Note(f"{name}: {layout.describe()}")
        try:
            runs = _row_runs(where, row, layout, marks)
        except InputError as error:
            bad.add(where, str(error))
        else:
            yield from runs


def read_mapping(where: str, mapping: dict[Any, Any], notes: list[Note]) -> Iterator[Run]:
    """The runs of `{prompt: [runs]}`."""
    if isinstance(mapping, Suspect) and mapping.conflict is not None:
        raise InputError(f"{where}: the prompt {mapping.conflict[:80]!r} is listed twice")
    without_runs = []
    for prompt, outputs in mapping.items():
        if isinstance(outputs, str | bytes | dict) or not isinstance(outputs, Iterable):
            raise InputError(f"{where}: the prompt {str(prompt)[:80]!r} needs a list of runs")
        text, suspect = str(prompt), isinstance(mapping, Suspect)
        runs = (
            Run(prompt_id=text, prompt=text, output=output, failure=failure, source=where)
            for each in outputs
            for output, failure in read_outputs(each, suspect)
        )
        # A generator that refills and yields one object would otherwise agree with itself.
        read = list(map(Run.as_plain, runs) if isinstance(outputs, Iterator) else runs)
        without_runs += [] if read else [text]
        yield from read
    if without_runs:
        first = without_runs[0][:80]
        notes.append(
            Note(f"skipped prompts that have no runs, such as {first!r}: {len(without_runs):,}")
        )


def read_outputs(output: Any, suspect: bool) -> list[tuple[Any, InvalidOutput | None]]:
    """A logged output with its failure. A whole response gives up each choice that it wraps."""
    if isinstance(output, str):
        if '"usage"' not in output or not reader_for(body := cells.decode_text(output)):
            return [(output, None)]
        output, suspect = body, True
    if isinstance(output, InvalidOutput):
        return [(None, output)]
    if isinstance(output, BaseException):
        return [(None, failed_call(f"{type(output).__name__}: {output}"))]
    is_model = hasattr(type(output), "model_dump")  # perhaps a response object of an SDK
    replies = unwrap(output.model_dump() if is_model else output)
    if not replies and not suspect:
        return [(output, None)]
    replies = replies or [Reply(output=output)]
    flaws = [flaw_in(reply.output) if suspect else None for reply in replies]
    return [
        (None if flaw else reply.output, reply.failure or flaw)
        for reply, flaw in zip(replies, flaws, strict=True)
    ]


def _row_runs(where: str, row: dict[str, Any], layout: Layout, marks: Marks) -> list[Run]:
    suspect = isinstance(row, Suspect)
    if isinstance(row, Suspect) and row.conflict is not None:
        raise InputError(f"the key {row.conflict[:80]!r} is given two different values")
    prompt = layout.prompt_text(row)
    prompt_id, by = layout.prompt_key(row, prompt), layout.group(row)

    expected, reward, error, stopped = ABSENT, None, None, None
    if optional := layout.optional:
        expected = _reference(row, optional.get("expected"))
        reward = cells.as_reward(cell(row, optional["reward"])) if "reward" in optional else None
        error = _error(cell(row, optional["error"])) if "error" in optional else None
        stopped = stop_failure(cell(row, optional.get("stop_reason")))

    logged = listed_runs(row, layout.output) if layout.several else cell(row, layout.output)
    if layout.output[0] not in row and error is None and stopped is None:
        raise InputError(f"no {shown(layout.output)!r} in this row")
    if layout.output == LAST_MESSAGE and dig(logged, "role") != "assistant":
        logged = None  # the conversation stops before the reply
    if layout.several and isinstance(logged, list) and logged:
        outputs = [read for each in logged for read in read_outputs(each, suspect)]
    else:
        nothing = logged is ABSENT or (layout.several and logged == [])
        outputs = read_outputs(None if nothing else logged, suspect)
    steps = _steps(cell(row, optional["steps"])) if "steps" in optional else None
    is_one = len(outputs) == 1
    return [
        Run(
            prompt_id=prompt_id,
            output=output,
            prompt=prompt,
            by=by,
            failure=failure or (failed_call(error) if error and _no_output(output) else stopped),
            expected=expected,
            reward=reward,
            trajectory=None if steps is None else Trajectory(steps=steps, answer=output),
            usage=marks.usage(row) if is_one else None,
            variant=layout.variant(row),
            identity=marks.identity(row) if is_one else None,
            source=where,
            plain=type(row) is Sound,
        )
        for output, failure in outputs
    ]


def _steps(value: Any) -> tuple[Step, ...]:
    value = cells.decode_cell(value) if isinstance(value, str) else value
    if isinstance(value, str):
        value = re.split(r"->|[,;|>→\s]", value)
    names = [] if cells.is_blank(value) else value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError("its steps are not a list of tools' names")
    return tuple(Step(tool=name) for name in names if name)


def _error(value: Any) -> Any:
    says_none = isinstance(value, str) and value.strip().lower() in _NO_ERROR
    return None if says_none or cells.is_blank(value) else value or None


def _no_output(output: Any) -> bool:
    return cells.is_blank(output) or (isinstance(output, dict | list) and not output)


def _reference(row: dict[str, Any], column: Column | None) -> Any:
    value = cell(row, column)
    if isinstance(row, Cells) and isinstance(value, str):
        return cells.decode_cell(value) if value.strip() else ABSENT
    return ABSENT if value is None else value
