"""Rows from a grid of cells, as a spreadsheet has it: title rows, a header, empty rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sted.errors import InputError
from sted.logs.bad_lines import BadLines
from sted.logs.tables.columns import is_usual_name
from sted.notes import Note

LINES_BEFORE_HEADER = 20

_TOTALS = re.compile(r"(?:grand )?totals?:?\n[\n0-9.,-]*+", re.IGNORECASE)


class Cells(dict[str, Any]):
    """A spreadsheet's row: a text may stand for a number, a list or an object."""


def header_worth(cells: Sequence[str]) -> tuple[int, int]:
    """How many of the cells are usual names of columns, and how many are filled."""
    return sum(map(is_usual_name, set(cells))), sum(bool(cell.strip()) for cell in cells)


def find_header(head: Sequence[Sequence[str]]) -> int:
    """The index of the first line with two usual column names or, failing that, with two cells."""
    worth = [header_worth(line) for line in head]
    wide = [index for index, (_, filled) in enumerate(worth) if filled > 1]
    named = [index for index in wide if worth[index][0] > 1]
    if wide and head[wide[0]].count("") > 1:  # merged cells above the header
        named = named or [index for index in wide[:2] if worth[index][0]]
    filled = [index for index, line in enumerate(head) if any(line)]
    return (named or wide or filled or [0])[0]


def grid_rows(
    name: str,
    head: Sequence[list[str]],
    body: Iterable[tuple[str, list[Any]]],
    bad: BadLines,
    notes: list[Note],
) -> Iterator[tuple[str, Cells]]:
    """The rows in `body`, named by the header, which is the last line of `head`."""
    *titles, header = head
    names = [cell.strip() for cell in header]
    if twice := next((cell for cell in names if cell and names.count(cell) > 1), None):
        raise InputError(f"{name}:{len(head)}: two columns are named {twice!r}; rename one")
    if any(map(any, titles)):
        said = f"{name}: took line {len(head)} as the header, and left out what is above"
        notes.append(Note(said))
    width = max((index + 1 for index, cell in enumerate(names) if cell), default=0)
    for where, cells in body:
        if not any(str(cell).strip() for cell in cells) or cells == header:
            continue
        if len(cells) < width or any(str(cell).strip() for cell in cells[len(names) :]):
            start = "".join(map(str, cells))[:20]
            bad.add(where, f"the header has {width} cells and {start!r} has {len(cells)}")
        elif "" in cells[:width] and _TOTALS.fullmatch("\n".join(map(str, cells))):
            bad.add(where, "a spreadsheet's row of totals")
        else:
            row = Cells(zip(names, cells, strict=False))
            row.pop("", None)
            yield where, row
