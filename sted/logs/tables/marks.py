"""What a row says about its run as an event: what it took, and which run it was."""

import re
import zlib
from collections.abc import Hashable, Sequence
from typing import Any

from sted.logs.run import ABSENT, Usage
from sted.logs.tables import cells
from sted.logs.tables.columns import (
    Column,
    Rows,
    cell,
    cell_getter,
    column_names,
    plays,
    usual_columns,
)

# As providers and libraries draw them. An id such as "task-3/run-0" comes again in an honest batch.
_DRAWN = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-|^[0-9a-f]{16,}$|^(?:chatcmpl|msg|resp|gen|req)[-_]")
_TO_THE_SECOND = re.compile(r"[0-9]:[0-9]{2}:[0-9]{2}|^[0-9]{10}")
_HOLDERS = ("usage", "metrics", "stats", "meta", "metadata")


class Marks:
    """Reads usage and identity from the rows of a table that starts with `rows`.

    Args:
        rows: The first rows.
        prompts: For each, what tells its prompt from the others.

    Attributes:
        columns: The top-level columns that are read.
    """

    def __init__(self, rows: Rows, prompts: Sequence[Hashable]) -> None:
        self._rows, self._prompts = rows, prompts
        self.columns: set[str] = set()
        total = self._find("tokens")[:1]
        parts = self._find("input_tokens")[:1] + self._find("output_tokens")[:1]
        seconds, milliseconds = self._find("seconds"), self._find("milliseconds")
        taken, costs = (seconds + milliseconds)[:1], self._find("cost")
        self._tokens = list(map(cell_getter, total or parts))
        self._taken = cell_getter(taken[0]) if taken else None
        self._per_second = 1 if seconds else 1000
        self._cost = cell_getter(costs[0]) if costs else None
        self.has_usage = bool(self._tokens or taken or costs)

        ids = [column for column in self._find("run_id") if self._names_runs(column)]
        times = [column for column in self._find("time") if self._is_to_the_second(column)]
        # For want of a run's number, its time tells it from its neighbours as well.
        numbers = self._find("run") or list(filter(self._is_particular, times + taken))
        self._id = cell_getter(ids[0]) if ids else None
        self._number = cell_getter(numbers[0] if numbers else None)
        self._time = cell_getter(times[0]) if times and self._find("run") else None
        self.has_identity = bool(ids or numbers)

    def usage(self, row: dict[str, Any]) -> Usage | None:
        tokens = None
        for count_in in self._tokens:
            if (count := cells.as_number(count_in(row))) is not None:
                tokens = count + (tokens or 0)
        taken = self._taken and cells.as_number(self._taken(row))
        cost = self._cost and cells.as_number(self._cost(row))
        if tokens is None and taken is None and cost is None:
            return None
        return Usage(tokens=tokens, seconds=taken and taken / self._per_second, cost=cost)

    def identity(self, row: dict[str, Any]) -> str | int | None:
        """An id, or a number with its time, which no other run has; else the number alone."""
        number = self._number(row)
        if self._id and not cells.is_blank(drawn := self._id(row)):
            return f"{drawn}" if number is ABSENT else f"{drawn} {number}"
        if type(number) is not int:
            if cells.is_blank(number):
                return None
            text = cells.as_text(number)
            number = (
                int(text) if re.fullmatch("[0-9]{1,18}", text) else zlib.crc32(ascii(text).encode())
            )
        if self._time and not cells.is_blank(time := self._time(row)):
            return f"{number} at {time}"
        return number

    def _find(self, role: str) -> list[Column]:
        found: list[Column] = [(name,) for name in usual_columns(column_names(self._rows), role)]
        for holder in _HOLDERS:
            held = (row[holder] for row in self._rows if isinstance(row.get(holder), dict))
            found += [(holder, name) for name in usual_columns(column_names(held), role)]
        self.columns.update(column[0] for column in found)
        return found

    def _values(self, column: Column) -> set[tuple[str, Hashable]]:
        values = (cell(row, column) for row in self._rows)
        pairs = zip(values, self._prompts, strict=True)
        return {(str(value), prompt) for value, prompt in pairs if not cells.is_blank(value)}

    def _names_runs(self, column: Column) -> bool:
        """Whether a column names each run, and not its batch or its prompt."""
        pairs = self._values(column)
        drawn = {value for value, _ in pairs if _DRAWN.search(value)}
        is_of_a_call = plays(column[-1], "response_id") or len(drawn) == len(pairs)
        return is_of_a_call and self._is_particular(column) and not self._covers_runs(column)

    def _is_particular(self, column: Column) -> bool:
        """Whether few of a column's values are shared between prompts."""
        pairs = self._values(column)
        return len({value for value, _ in pairs}) > max(1, 0.75 * len(pairs))

    def _covers_runs(self, column: Column) -> bool:
        """Whether rows that differ share a value, with no run's number to tell them apart."""
        number = next(iter(self._find("run")), None)
        first: dict[tuple[str, str], str] = {}
        for row in self._rows:
            if not cells.is_blank(value := cell(row, column)):
                key, whole = (str(value), str(cell(row, number))), str(row)
                if first.setdefault(key, whole) != whole:
                    return not plays(column[-1], "response_id")
        return False

    def _is_to_the_second(self, column: Column) -> bool:
        values = self._values(column)
        return bool(values) and all(_TO_THE_SECOND.search(value) for value, _ in values)
