"""References that are kept in a file of their own, and joined to a log's runs by id."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sted.errors import InputError, InvalidOutput
from sted.logs.files.grids import Cells
from sted.logs.files.rows import Loaded, read_rows, source_name
from sted.logs.options import LogOptions
from sted.logs.run import ABSENT, Group, Run
from sted.logs.tables import cells
from sted.logs.tables.columns import Column, cell, find_column, locate, show_names, usual_columns
from sted.logs.tables.layout import shown
from sted.logs.tables.table import HEAD
from sted.notes import Note
from sted.replies.strict_json import flaw_in

_NO_OUTPUT = InvalidOutput("empty", "there is no output with this id")
_FLATTENED = re.compile(r"\w+(?:\.\w+)+")  # as pandas names the column of a nested field


@dataclass(frozen=True, kw_only=True)
class Labels:
    """Each id's place in its file, and its reference. With `by_text`, the ids are prompts."""

    name: str
    by_text: bool
    references: dict[str, tuple[str, Any]]

    def joined(self, runs: Iterable[Run], log_name: str) -> Iterator[Run]:
        """The runs with their references, then an invalid run for each that a group left out."""
        answered: dict[Group, set[str]] = defaultdict(set)
        for run in runs:
            key = run.prompt_id
            if self.by_text and run.prompt is not None and key not in self.references:
                key = _id(run.prompt)
            answered[run.by].add(key)
            yield replace(run, expected=self.references.get(key, ("", ABSENT))[1])
        ids = set().union(*answered.values())
        if ids and ids.isdisjoint(self.references):
            raise InputError(
                f"{self.name} and {log_name} share no id: one has {min(self.references)!r}, "
                f"the other {min(ids)!r}; name the column to join on with --prompt"
            )
        for by, seen in answered.items():
            for key, (where, expected) in self.references.items():
                if key not in seen and expected is not ABSENT:
                    yield Run(
                        prompt_id=key, by=by, failure=_NO_OUTPUT, expected=expected, source=where
                    )


def load(source: Any, options: LogOptions, notes: list[Note]) -> Loaded:
    """A file's rows, held in memory since a pipe can be read only once."""
    if isinstance(source, Loaded):
        return source
    skips = options.skip_bad_lines
    rows = list(read_rows(source, format=options.format, skip_bad_lines=skips, notes=notes))
    if not any(row for _, row in rows):
        raise InputError(f"{source_name(source)}: no rows in it")
    return Loaded(source_name(source), rows)


def read_labels(options: LogOptions, notes: list[Note]) -> Labels:
    """From `options.references`: rows with an id, or one object of `{id: reference}`."""
    if isinstance(options.references, Labels):
        return options.references
    file = load(options.references, replace(options, format=None), notes)
    if isinstance(options.references, Mapping) or is_keyed(file, options):
        file, options = unkeyed(file, "expected"), LogOptions()
    head = [row for _, row in file.rows[:HEAD]]
    key = id_column(head, options)
    column = None
    if options.expected != "":
        column = find_column(head, "expected", options.expected) or find_column(head, "output")
    if key == column:
        raise InputError(
            f"{file.name}: no id to join on; name its column with --prompt. "
            f"The columns are {show_names(head)}"
        )
    notes.append(
        Note(
            f"{file.name}: id = {shown(key)}, "
            f"expected = {shown(column) if column else 'the other columns'}"
        )
    )
    references: dict[str, tuple[str, Any]] = {}
    for where, row in file.rows:
        if cells.is_blank(cell(row, key)):
            raise InputError(f"{where}: no value for {shown(key)!r}")
        if flaw := flaw_in(row):
            raise InputError(f"{where}: the reference can't be read: {flaw}")
        value = cell(row, column) if column else record_in(row, key)
        if isinstance(row, Cells) and isinstance(value, str):
            value = cells.decode_cell(value)
        value = ABSENT if cells.is_blank(value) else value
        name = _id(cell(row, key))
        earlier = references.setdefault(name, (where, value))
        if earlier[1] != value:
            raise InputError(f"{where}: the id {name!r} has another reference at {earlier[0]}")
    return Labels(name=file.name, by_text=bool(usual_columns(key, "prompt")), references=references)


def is_keyed(file: Loaded, options: LogOptions) -> bool:
    """Whether the file is one object whose keys are ids."""
    (_, first), *rest = file.rows
    return not (rest or isinstance(first, Cells) or _named_id([first], options))


def unkeyed(file: Loaded, column: str) -> Loaded:
    """`{id: value}` as rows."""
    ((where, values),) = file.rows
    if conflict := getattr(values, "conflict", None):
        raise InputError(f"{where}: the id {conflict[:80]!r} is listed twice")
    rows = [(f"{where}[{key!r}]", {"id": key, column: value}) for key, value in values.items()]
    return Loaded(file.name, rows)


def id_column(head: list[dict[str, Any]], options: LogOptions) -> Column:
    """The column that `--prompt` names, or one with a usual name, or else the first."""
    return _named_id(head, options) or (next(name for row in head for name in row),)


def record_in(row: dict[str, Any], key: Column) -> dict[str, Any]:
    """A row without its id. A CSV cell may hold a list or an object, or a field of one."""
    fields = {name: value for name, value in row.items() if name != key[0]}
    if not isinstance(row, Cells):
        return fields
    record: dict[str, Any] = {}
    for name, text in fields.items():
        steps = name.split(".") if _FLATTENED.fullmatch(name) else [name]
        if any(".".join(steps[:end]) in fields for end in range(1, len(steps))):
            steps = [name]
        holder = record
        for step in steps[:-1]:
            holder = holder.setdefault(step, {})
        holder[steps[-1]] = cells.decode_cell(text) if text.startswith(("[", "{")) else text
    return record


def _named_id(head: list[dict[str, Any]], options: LogOptions) -> Column | None:
    given = [locate(row, options.prompt) for row in head] if options.prompt else []
    usual = [find_column(head, role) for role in ("prompt_id", "id", "prompt")]
    # `name` and `item` are ids in a log, but in a bare record they are likelier to be fields.
    is_record = not (
        options.expected or find_column(head, "expected") or find_column(head, "output")
    )
    if is_record and usual[1] and usual[1][0].lower() in ("name", "item"):
        usual[1] = None
    return next(filter(None, given + usual), None)


def _id(value: Any) -> str:
    return cells.content_id(cells.as_text(value))
