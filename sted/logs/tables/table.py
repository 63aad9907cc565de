"""Runs from tables with one run a row."""

import functools
import itertools
import re
from collections.abc import Iterator
from typing import Any

from sted.errors import InputError, InvalidOutput
from sted.logs.files.grids import Cells
from sted.logs.files.rows import Row
from sted.logs.formats.records import Context
from sted.logs.naming import Names
from sted.logs.outputs import Output, read_output, refuse_wrapper
from sted.logs.reading import Reading, read_answer
from sted.logs.run import ABSENT, Group, Run, Step, Trajectory
from sted.logs.sources import Source, names_of
from sted.logs.tables import cells
from sted.logs.tables.columns import (
    EACH,
    HEAD,
    Column,
    cell,
    cell_getter,
    column_names,
    locate,
    plays,
    remembered,
    shown,
    usual_columns,
)
from sted.logs.tables.conventions import Conventions, reference_in
from sted.logs.tables.layout import find_layout
from sted.logs.transcripts import trajectory_of
from sted.notes import Note
from sted.replies.bodies import stop_failure
from sted.replies.failures import failed_call
from sted.replies.nested import word
from sted.replies.strict_json import Sound, Suspect

_FILES_SAMPLED = 50
_ROWS_UNWRAPPED = 100
_NO_ERROR = frozenset({"", "none", "null", "nan", "false", "0", "[]", "{}"})
_NO_TROUBLE = re.compile(r"ok|succe\w+|complete\w*|done|finished|pass\w*|true|[123][0-9]{2}", re.I)
_BETWEEN_STEPS = re.compile(r"->|=>|[,;|>→\s]")
_ASKING = ("prompt_id", "id", "prompt")
_USAGE = ("tokens", "input_tokens", "output_tokens", "seconds", "milliseconds", "cost")


def read_tables(sources: list[Source], context: Context) -> Iterator[Run]:
    """The runs of a log's tables. Files with the same columns are one table, with one note."""
    names = Names(context.options)
    for alike in _by_layout(sources):
        yield from _read(alike, names, context)
    context.notes.extend(names.notes())


def _by_layout(sources: list[Source]) -> list[list[Source]]:
    layouts: dict[tuple[Any, ...], list[Source]] = {}
    roles = ("output", "outputs", *_ASKING)
    for source in sources:
        surest = tuple(next(iter(usual_columns(source.columns, role)), None) for role in roles)
        # A file of failed calls may lack the output, and most files the prompt's text.
        fitting = (key for key in layouts if _fit(key, surest))
        layouts.setdefault(next(fitting, surest), []).append(source)
    return list(layouts.values())


def _fit(one: tuple[Any, ...], other: tuple[Any, ...]) -> bool:
    outputs, other_outputs = one[:2], other[:2]
    same_output = outputs == other_outputs or not (any(outputs) and any(other_outputs))
    asking, other_asking = (next(filter(None, each[2:]), None) for each in (one, other))
    return (same_output and asking == other_asking) or not any(other)


def _read(sources: list[Source], names: Names, context: Context) -> Iterator[Run]:
    name, notes = names_of(sources), context.notes
    rows: Iterator[Row] = itertools.chain.from_iterable(source.rows() for source in sources)
    rows = _each_run(rows, context.options.output)
    head = list(itertools.islice(rows, HEAD))
    sample = [row for _, row in head]
    if len(head) == HEAD:  # a later file may have been run with other settings
        starts = (row for source in sources[1:][-_FILES_SAMPLED:] for row in source.head())
        sample += [row for _, row in _each_run(starts, context.options.output)]
    try:
        table = _Table(sample, names, context)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    note = len(notes)
    notes.append(Note(f"{name}: {table.layout.describe()}"))
    notes.extend(table.conventions.notes(name))
    seen = set(column_names(sample))
    rows = itertools.chain(iter(head), rows)
    del head, sample
    for where, row in rows:
        if not seen.issuperset(row) and len(seen) < HEAD:
            seen.update(row)
            table.add_columns(row)
            notes[note] = Note(f"{name}: {table.layout.describe()}")
        try:
            runs = table.runs(where, row)
        except InputError as error:
            context.bad.add(where, str(error))
        else:
            yield from runs


def _each_run(rows: Iterator[Row], path: str | None) -> Iterator[Row]:
    """With `--output runs.*.answer`, a row for each of `runs`, its columns beside the row's own."""
    holder, star, inner = (path or "").partition(f".{EACH}")
    return (each for row in rows for each in _spread(*row, holder, bool(inner))) if star else rows


def _spread(where: str, row: dict[str, Any], holder: str, are_records: bool) -> Iterator[Row]:
    column = locate(row, holder)
    items = cells.structure_in(cell(row, column))
    if column is None or not isinstance(items, list) or not items:
        yield where, row
        return
    shared = {name: value for name, value in row.items() if not plays(name, *_USAGE)}
    for number, item in enumerate(items):
        own = item if are_records and isinstance(item, dict) else {}
        one = type(row)(shared, run=number)
        one.update((k, v) for k, v in own.items() if k not in row or not plays(k, *_ASKING))
        one[column[0]] = _nested((*column[1:], EACH), item, row[column[0]])
        yield f"{where}[{number + 1}]", one


def _nested(steps: Column, item: Any, around: Any) -> Any:
    """`around`, with `item` at the end of `steps`."""
    if not steps:
        return item
    others = around if isinstance(around, dict) else {}
    return others | {steps[0]: _nested(steps[1:], item, others.get(steps[0]))}


class _Table:
    """Reads the rows of a table that starts with `sample`."""

    def __init__(self, sample: list[dict[str, Any]], names: Names, context: Context) -> None:
        self.layout = layout = find_layout(sample, context.options)
        self._names = names
        self._asked_in = remembered(self._asked, layout.sources())
        self._output_in = cell_getter(layout.output)
        transcripts = layout.prompts.transcripts
        self._is_conversation = bool(transcripts and layout.output == (transcripts.column,))
        self.conventions = Conventions(map(self._reference, sample), sample)
        if context.options.format != "table":
            column = shown((*layout.output, *[EACH] * layout.several))
            for row in sample[:_ROWS_UNWRAPPED]:
                for read in self._outputs(row, self._output_in(row)):
                    refuse_wrapper(read.output, column)
                    if layout.several:
                        _refuse_record(read.output, column)

    def add_columns(self, row: dict[str, Any]) -> None:
        self.layout.add_columns([row])
        self._asked_in = remembered(self._asked, self.layout.sources())

    def runs(self, where: str, row: dict[str, Any]) -> list[Run]:
        plain = type(row) is Sound
        if not plain and isinstance(row, Suspect) and row.conflict is not None:
            raise InputError(f"the key {row.conflict[:80]!r} is given two different values")
        layout = self.layout
        logged = self._output_in(row)
        failed = logged is None or logged is ABSENT or (type(logged) is str and not logged)
        prompt_id, prompt, by, variant = self._asked(row, failed) if failed else self._asked_in(row)
        outputs = self._outputs(row, logged)
        runs = []
        for output, failure, trajectory, usage, identity in outputs:
            if len(outputs) == 1:
                usage = (layout.usage.found and layout.usage.of(row)) or usage
                if identity is None and layout.identity.found:
                    identity = layout.identity.of(row)
            # By position, since naming so many arguments costs a tenth of the time for a row.
            run = Run(
                prompt_id, output, prompt, by, failure, ABSENT, None,
                trajectory, usage, variant, identity, where, plain,
            )  # fmt: skip
            if layout.optional:
                self._add_optional(run, row)
            if logged is ABSENT and run.failure is None:
                run.failure = self._missing(row)
            runs.append(run)
        return runs

    def _asked(
        self, row: dict[str, Any], failed: bool = False
    ) -> tuple[str, str | None, Group, str | None]:
        """The row's prompt, by its id and its text; its group; and its wording."""
        prompts = self.layout.prompts
        by, settings = self.layout.groups.of(row)
        if failed and not settings:
            settings = None  # a failed call's row may leave them out
        variant = prompts.variant(row) if prompts.variant_column else None
        within = by if variant is None else (by, variant)
        prompt_id, prompt = prompts.of(row, self._names, within, settings)
        return prompt_id, prompt, by, variant

    def _outputs(self, row: dict[str, Any], logged: Any) -> list[Output]:
        layout = self.layout
        tools = row.get(layout.prompts.tools[0]) if layout.prompts.tools else None
        if layout.several and isinstance(listed := cells.structure_in(logged), list):
            read = functools.partial(
                read_output, suspect=type(row) is Suspect, agent=layout.agent, tools=tools
            )
            return [output for each in listed or [None] for output in read(each)]
        return read_output(
            None if logged is ABSENT else logged,
            suspect=type(row) is Suspect,
            agent=layout.agent,
            conversation=self._is_conversation,
            tools=tools,
        )

    def _add_optional(self, run: Run, row: dict[str, Any]) -> None:
        optional = self.layout.optional
        if "expected" in optional:
            run.expected = self.conventions.settled(self._reference(row), run.output)
        if "reward" in optional:
            run.reward = cells.as_reward(cell(row, optional["reward"]))
        if run.failure is None and ("error" in optional or "status" in optional):
            error, status = cell(row, optional.get("error")), cell(row, optional.get("status"))
            run.failure = _failed_call(run.output, error, status)
        if run.failure is None and "stop_reason" in optional:
            run.failure = stop_failure(cell(row, optional["stop_reason"]))
        if "steps" in optional:
            answer = ABSENT if _is_nothing(run.output) else run.output
            run.trajectory = Trajectory(steps=_steps(cell(row, optional["steps"])), answer=answer)

    def _reference(self, row: dict[str, Any]) -> Any:
        value = cell(row, self.layout.optional.get("expected"))
        if value is None or (isinstance(row, Cells) and cells.is_blank(value)):
            return ABSENT
        return reference_in(row, value)

    def _missing(self, row: dict[str, Any]) -> InvalidOutput:
        """Why the output's path leads nowhere: what it goes through may be cut off, or an error."""
        path = self.layout.output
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


def _refuse_record(run: Any, column: str) -> None:
    """Stop at a listed run that has its time or tokens beside its answer."""
    names = list(map(str, run)) if isinstance(run, dict) else []
    others = [name for name in names if not plays(name, *_USAGE)]
    answers = [name for name in others if re.search("answer|output|response", name)]
    if answers and len(others) < len(names):
        raise InputError(
            f"each of {column!r} is a record of a run, and its time or tokens would be scored "
            f"too. Pass --output {column}.{answers[0]}, or --format table to score all of it"
        )


def _steps(value: Any) -> tuple[Step, ...]:
    """From tools' names, in a list or in one text; or from calls or a transcript."""
    value = cells.structure_in(value)
    if isinstance(value, str):
        value = [] if value.strip().lower() in _NO_ERROR else _BETWEEN_STEPS.split(value)
    if cells.is_blank(value):
        return ()
    if trajectory := trajectory_of(value):
        return trajectory.steps
    if isinstance(value, list | tuple):
        names = [word(each, "name", "tool", "tool_name") or each for each in value]
        if all(isinstance(name, str) for name in names):
            return tuple([Step(tool=name) for name in names if name])
    raise InputError("its steps are not tools' names, calls or a transcript")


def _failed_call(output: Any, error: Any, status: Any) -> InvalidOutput | None:
    """A row with an answer has failed only if an HTTP status says so: `error` may be a warning."""
    code = cells.as_number(status)
    http = int(code) if code is not None and 400 <= code < 600 else None
    if http is None and not _is_nothing(output):
        return None
    # Beside an answer such as `[]`, a status may be the task's own.
    worded = status if http is None and cells.is_blank(output) else None
    said = [each for each in (error, worded) if _is_trouble(each)]
    if len(said) == 2:
        return failed_call({"message": said[0], "status": said[1]})
    if said or http:
        return failed_call(next(filter(None, [*said, output]), f"HTTP {http}"), http)
    return None


def _is_trouble(value: Any) -> bool:
    if cells.is_blank(value) or not value:
        return False
    text = cells.as_text(value)
    return value is True or not (text.lower() in _NO_ERROR or _NO_TROUBLE.fullmatch(text))


def _is_nothing(output: Any) -> bool:
    return cells.is_blank(output) or (isinstance(output, dict | list) and not output)
