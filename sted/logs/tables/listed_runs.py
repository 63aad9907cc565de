"""Rows that each hold a list of their prompt's runs."""

import re
from collections.abc import Iterator
from typing import Any

from sted.errors import InputError
from sted.logs.files.rows import Row
from sted.logs.tables import cells
from sted.logs.tables.columns import ASKING, EACH, Column, cell, locate, plays

_USAGE = ("tokens", "input_tokens", "output_tokens", "seconds", "milliseconds", "cost")


def each_run(rows: Iterator[Row], path: str | None) -> Iterator[Row]:
    """With `--output runs.*.answer`, a row for each of `runs`, its columns beside the row's own."""
    holder, star, inner = (path or "").partition(f".{EACH}")
    return (each for row in rows for each in _spread(*row, holder, bool(inner))) if star else rows


def refuse_record(run: Any, column: str) -> None:
    """Stop at a listed run that has its number, time or tokens beside its answer."""
    names = list(map(str, run)) if isinstance(run, dict) else []
    others = [name for name in names if not plays(name, *_USAGE, "run", "round", "time")]
    answers = [name for name in others if re.search("answer|output|response", name)]
    if answers and len(others) < len(names):
        raise InputError(
            f"each of {column!r} is a record of a run, and its number, time or tokens would be "
            f"scored too. Pass --output {column}.{answers[0]}, or --format table to score all of it"
        )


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
        one.update((k, v) for k, v in own.items() if k not in row or not plays(k, *ASKING))
        one[column[0]] = _nested((*column[1:], EACH), item, row[column[0]])
        yield f"{where}[{number + 1}]", one


def _nested(steps: Column, item: Any, around: Any) -> Any:
    """`around`, with `item` at the end of `steps`."""
    if not steps:
        return item
    others = around if isinstance(around, dict) else {}
    return others | {steps[0]: _nested(steps[1:], item, others.get(steps[0]))}
