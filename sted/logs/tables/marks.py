"""What a row says about its run as an event: what it took, and which run it was."""

import re
from dataclasses import dataclass
from typing import Any

from sted.logs.run import Usage
from sted.logs.tables import cells
from sted.logs.tables.columns import Column, cell, column_names, usual_columns

# As providers and libraries draw them. An id such as "task-3/run-0" comes again in an honest batch.
_DRAWN = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-|^[0-9a-f]{16,}$|^(?:chatcmpl|msg|resp|gen|req)[-_]")
_CLOCK = re.compile(r"[0-9]:[0-9]{2}:[0-9]{2}|^[0-9]{10}")
_NUMBER = re.compile(r"[^0-9]{0,12}([0-9]{1,9})(?:\.0)?")
_HOLDERS = ("usage", "metrics", "stats", "meta", "metadata")


@dataclass(frozen=True, kw_only=True)
class Marks:
    """The columns with a run's usage and identity.

    Attributes:
        tokens: Those that add up to its tokens.
        per_second: How many units of `time_taken` make a second.
        id: One whose values were drawn for each run.
    """

    tokens: tuple[Column, ...]
    time_taken: Column | None
    per_second: int
    cost: Column | None
    id: Column | None
    number: Column | None
    time: Column | None

    def usage(self, row: dict[str, Any]) -> Usage | None:
        if not (self.tokens or self.time_taken or self.cost):
            return None
        counts = [cells.as_number(cell(row, column)) for column in self.tokens]
        taken = cells.as_number(cell(row, self.time_taken))
        tokens = sum(filter(None, counts)) if counts and None not in counts else None
        cost = cells.as_number(cell(row, self.cost))
        if tokens is None and taken is None and cost is None:
            return None
        return Usage(tokens=tokens, seconds=taken and taken / self.per_second, cost=cost)

    def identity(self, row: dict[str, Any]) -> Any:
        """An id or a number with its time, which no other run has; else the number alone."""
        if self.id and not cells.is_blank(drawn := cell(row, self.id)):
            return f"{drawn} {cell(row, self.number)}"
        number = cell(row, self.number)
        if type(number) is not int:
            found = _NUMBER.fullmatch(str(number)) if self.number else None
            if found is None:
                return None
            number = int(found[1])
        if self.time and _CLOCK.search(time := str(cell(row, self.time))):
            return f"{number} at {time}"
        return number


def find_marks(rows: list[dict[str, Any]], prompts: list[Any]) -> Marks:
    """The marks of a table that starts with `rows`, given what tells their prompts apart."""

    def first(role: str) -> Column | None:
        return next(iter(_columns(rows, role)), None)

    total, parts = first("tokens"), (first("input_tokens"), first("output_tokens"))
    seconds = first("seconds")
    ids = (column for column in _columns(rows, "run_id") if _names_runs(rows, prompts, column))
    return Marks(
        tokens=(total,) if total else tuple(filter(None, parts)),
        time_taken=seconds or first("milliseconds"),
        per_second=1 if seconds else 1000,
        cost=first("cost"),
        id=next(ids, None),
        number=first("run"),
        time=first("time"),
    )


def _columns(rows: list[dict[str, Any]], role: str) -> list[Column]:
    names = column_names(rows)
    found: list[Column] = [(name,) for name in usual_columns(names, role)]
    for holder in _HOLDERS:
        inner = column_names(row[holder] for row in rows if isinstance(row.get(holder), dict))
        found += [(holder, name) for name in usual_columns(inner, role)]
    return found


def _names_runs(rows: list[dict[str, Any]], prompts: list[Any], column: Column) -> bool:
    """Whether a column names each run, and not the batch that it was part of or its prompt."""
    ids = [cell(row, column) for row in rows]
    pairs = {(str(id), prompt) for id, prompt in zip(ids, prompts, strict=True) if id}
    drawn = {id for id, _ in pairs if _DRAWN.search(id)}
    is_of_reply = bool(usual_columns(column[-1:], "response_id"))
    return is_of_reply or len(drawn) == len(pairs) > len(set(prompts))
