"""Rows from CSV as spreadsheets save it: any usual separator, title rows, empty rows."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from sted.errors import InputError
from sted.logs.bad_lines import BadLines
from sted.logs.tables.columns import is_usual_name
from sted.notes import Note

UNDECODED = re.compile("[\udc80-\udcff]")
_TOTALS = re.compile(r"(?:grand )?totals?:?\n[\n0-9.,-]*+", re.IGNORECASE)
_LINES_BEFORE_HEADER = 20


class Cells(dict[str, str]):
    """A CSV row: every value is text, whatever it stands for."""


def not_utf8(text: str) -> str | None:
    """What to say about text that was decoded with `surrogateescape`, if any byte was escaped."""
    if text.isascii() or not (found := UNDECODED.search(text)):
        return None
    return f"not UTF-8 text (byte 0x{ord(found[0]) - 0xDC00:02x}); save the file as UTF-8"


def csv_rows(
    name: str, lines: Iterable[str], bad: BadLines, notes: list[Note]
) -> Iterator[tuple[str, Cells]]:
    """Each row under the header, at the line where it starts."""
    csv.field_size_limit(2**31 - 1)  # an over-long output is one invalid run, not a bad file
    lines = iter(lines)
    head = list(itertools.islice(lines, _LINES_BEFORE_HEADER))
    skipped, separator, header = _find_header(head)
    if why := not_utf8("".join(header)):
        raise InputError(f"{name}:{skipped + 1}: {why}")
    names = [cell.strip() for cell in header]
    if twice := next((cell for cell in names if cell and names.count(cell) > 1), None):
        raise InputError(f"{name}:{skipped + 1}: two columns are named {twice!r}; rename one")
    if any(line.strip() for line in head[:skipped]):
        notes.append(
            Note(f"{name}: took line {skipped + 1} as the header, and left out what is above")
        )
    width = max((index + 1 for index, cell in enumerate(names) if cell), default=0)

    reader = _reader(itertools.chain(head[skipped + 1 :], lines), separator, strict=True)
    while True:
        where = f"{name}:{skipped + reader.line_num + 2}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            end = skipped + reader.line_num + 1
            bad.add(where, f"not valid CSV, up to line {end}: {error}; check its quotes")
            continue
        text = "".join(cells)
        if not text.strip() or cells == header:
            continue
        if why := not_utf8(text):
            bad.add(where, why)
        elif len(cells) < width or any(map(str.strip, cells[len(names) :])):
            bad.add(where, f"the header has {width} cells and {text[:20]!r} has {len(cells)}")
        elif "" in cells[:width] and _TOTALS.fullmatch("\n".join(cells)):
            bad.add(where, "a spreadsheet's row of totals")
        else:
            row = Cells(zip(names, cells, strict=False))
            row.pop("", None)
            yield where, row


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _cells(line: str, separator: str) -> list[str]:
    return next(_reader([line], separator), [])


def _find_header(head: list[str]) -> tuple[int, str, list[str]]:
    """The first line with two usual column names or, failing that, with two cells."""
    splits = []
    for index, line in enumerate(head):
        choices = [(index, mark, _cells(line, mark)) for mark in ",;\t|"]
        splits.append(max(choices, key=lambda choice: _worth(choice[2])))
    wide = [split for split in splits if _worth(split[2])[1] > 1]
    named = [split for split in wide if _worth(split[2])[0] > 1]
    if wide and wide[0][2].count("") > 1:  # merged cells above the header
        named = named or [split for split in wide[:2] if _worth(split[2])[0]]
    filled = [split for split in splits if any(split[2])]
    return (named or wide or filled or [(0, ",", [])])[0]


def _worth(cells: list[str]) -> tuple[int, int]:
    return sum(map(is_usual_name, set(cells))), sum(bool(cell.strip()) for cell in cells)
