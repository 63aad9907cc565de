"""Runs with their references, from one file or from two that are joined by id."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

from sted.errors import InputError
from sted.logs import labels
from sted.logs.files.rows import Loaded, Row
from sted.logs.formats.records import Context
from sted.logs.options import LogOptions
from sted.logs.read import read_log, read_sources
from sted.logs.run import ABSENT, Run
from sted.logs.sources import open_sources
from sted.logs.tables.columns import column_names, find_column, usual_columns
from sted.logs.tables.table import HEAD, read_table
from sted.notes import Note


def read_labelled(source: Any, options: LogOptions, notes: list[Note]) -> Iterator[Run]:
    """The runs of one log. A run without a reference takes its prompt's, if that has just one."""
    if options.references is not None:
        yield from read_log(source, options, notes=notes)
        return
    waiting: list[Run] = []
    known: dict[str, Any] = {}
    for run in _runs(source, Context.of(options, notes)):
        if run.expected is ABSENT:
            waiting.append(run)
            continue
        if known.setdefault(run.prompt_id, run.expected) != run.expected:
            known[run.prompt_id] = ABSENT
        yield run
    for run in waiting:
        yield dataclasses.replace(run, expected=known.get(run.prompt_id, ABSENT))


def read_joined(first: Any, second: Any, options: LogOptions, notes: list[Note]) -> Iterator[Run]:
    """The runs in `second` with the references in `first`; the other way if the columns say so."""
    references, outputs = (labels.load(each, options, notes) for each in (first, second))
    if _as_references(outputs, options) > _as_references(references, options):
        references, outputs = outputs, references
    is_table = open_sources(outputs, Context.of(options, []))[0].format == "table"
    if is_table and not (options.output or _has(outputs, "output") or _has(outputs, "outputs")):
        outputs = _as_log(outputs, options, notes)
    return read_log(outputs, dataclasses.replace(options, references=references), notes=notes)


def _runs(source: Any, context: Context) -> Iterator[Run]:
    """A table needs no ids here: without them, each row is a document."""
    opened, options = open_sources(source, context), context.options
    if [each.format for each in opened] != ["table"]:
        return read_sources(opened, context)
    rows = opened[0].rows()
    head = list(itertools.islice(rows, HEAD))
    names, rows = column_names(row for _, row in head), itertools.chain(head, rows)
    roles = "prompt_id", "id", "prompt"
    if not (options.prompt or any(usual_columns(names, role) for role in roles)):
        options, rows = dataclasses.replace(options, prompt="line"), map(_numbered, rows)
    return read_table(opened[0].name, rows, options, context.bad, context.notes)


def _numbered(row: Row) -> Row:
    row[1]["line"] = f"line {row[0].rpartition(':')[2]}"
    return row


def _has(file: Loaded, role: str, given: str | None = None) -> bool:
    try:
        return find_column([row for _, row in file.rows[:HEAD]], role, given) is not None
    except InputError:
        return False


def _as_references(file: Loaded, options: LogOptions) -> int:
    """Higher for the likelier file of references."""
    return _has(file, "expected", options.expected) - _has(file, "output", options.output)


def _as_log(file: Loaded, options: LogOptions, notes: list[Note]) -> Loaded:
    """Bare records, as rows with an id and an output."""
    if labels.is_keyed(file, options):
        return labels.unkeyed(file, "output")
    notes.append(Note(f"{file.name}: no output column, so each row but its id is the output"))
    key = labels.id_column([row for _, row in file.rows[:HEAD]], options)
    name = key[0] if options.prompt else "id"
    rows = [
        (where, {name: row.get(key[0]), "output": labels.record_in(row, key)})
        for where, row in file.rows
    ]
    return Loaded(file.name, rows)
