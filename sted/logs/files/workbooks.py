"""Rows from an Excel workbook."""

import datetime
import itertools
import warnings
from collections.abc import Iterator
from typing import IO, Any

import openpyxl

from sted.errors import InputError
from sted.logs.bad_lines import BadLines
from sted.logs.files.grids import LINES_BEFORE_HEADER, Cells, find_header, grid_rows, header_worth
from sted.notes import Note


def workbook_rows(
    name: str, stream: IO[bytes], bad: BadLines, notes: list[Note]
) -> Iterator[tuple[str, Cells]]:
    """The rows of the visible sheet whose header has the most usual names; the first, in a tie."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and drop-downs that it skips
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            sheets = {sheet.title: lines for sheet in visible if (lines := _lines(sheet))}
    except (KeyError, IndexError, AttributeError, SyntaxError) as error:
        raise InputError(f"{name}: a damaged workbook: {error}") from None
    if not sheets:
        return
    heads = {title: _head(lines) for title, lines in sheets.items()}
    title = max(heads, key=lambda title: header_worth(heads[title][-1])[0])
    if others := ", ".join(repr(other) for other in sheets if other != title):
        notes.append(Note(f"{name}: read the sheet {title!r}, and left out {others}"))
    head = heads[title]
    blank = [""] * len(head[-1])
    body = (
        (f"{name}:{number}", line + blank[len(line) :])
        for number, line in enumerate(sheets[title][len(head) :], len(head) + 1)
    )
    yield from grid_rows(name, head, body, bad, notes)


def _lines(sheet: Any) -> list[list[Any]]:
    sheet.reset_dimensions()  # some writers declare a wrong size
    lines = [list(map(_value, cells)) for cells in sheet.iter_rows()]
    return lines if any(cell != "" for cell in itertools.chain(*lines)) else []


def _head(lines: list[list[Any]]) -> list[list[str]]:
    """The lines down to the header, as wide as the sheet."""
    width = max(map(len, lines))
    head = [[*map(str, line), *[""] * (width - len(line))] for line in lines[:LINES_BEFORE_HEADER]]
    return head[: find_header(head) + 1]


def _value(cell: Any) -> Any:
    """What the cell shows: a date and not its serial number, a code with its leading zeros."""
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value)
    if type(value) is int and cell.number_format.startswith("00") and cell.number_format.isdigit():
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else value
