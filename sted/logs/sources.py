"""What the user gave, as a list of sources, each with its format recognised."""

import hashlib
import itertools
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sted.errors import InputError
from sted.logs.files.frames import is_frame
from sted.logs.files.rows import Row, rows_of, source_name
from sted.logs.formats.exchanges import exchange_format, is_request_row
from sted.logs.formats.records import Context
from sted.logs.formats.runs_file import MARK
from sted.logs.options import RECORD_FORMATS, LogOptions
from sted.logs.shapes import is_table, own_format, rows_inside
from sted.logs.tables.layout import holds_conversations
from sted.notes import Gravity, Note
from sted.replies.strict_json import as_suspect

_HEAD = 50  # records that are looked at; the first may all be failed calls
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".eval", ".jsonl.out")


class Source:
    """One file, stream or frame.

    Attributes:
        format: One of `RECORD_FORMATS`, "requests" for requests alone, or None if it is empty.
        conversations: Its records are lists of messages that hold the model's reply too.
    """

    def __init__(self, given: Any, context: Context, reopen: bool) -> None:
        self.name = source_name(given)
        self._given = given
        self._context = context
        # A folder may hold more files than can be open at once. A pipe can be read only once.
        self._reopen = (
            reopen and given != "-" if _is_path(given) and os.path.isfile(given) else False
        )
        rows = self._open(Context.of(context.options, []) if self._reopen else context)
        head = list(itertools.islice(rows, _HEAD))
        self._rest = iter(()) if self._reopen else itertools.chain(head, rows)
        self.format = _recognise([row for _, row in head], context.options)
        self.conversations = holds_conversations([row for _, row in head])

    def rows(self) -> Iterator[Row]:
        """Its records, once."""
        return self._open(self._context) if self._reopen else self._rest

    def _open(self, context: Context) -> Iterator[Row]:
        for where, row in rows_of(self._given, context.options.format, context.bad, context.notes):
            inner = rows_inside(row, context.options)
            if inner is None:
                yield where, row
            for number, item in enumerate(inner or (), 1):
                if isinstance(item, dict):
                    yield f"{where}[{number}]", as_suspect(item)
                else:
                    context.bad.add(f"{where}[{number}]", "not a JSON object")


def open_sources(given: Any, context: Context) -> list[Source]:
    """The sources in a path, a folder, "-", a frame, rows, or a list of paths and frames."""
    several = isinstance(given, list | tuple) and all(_is_path(s) or is_frame(s) for s in given)
    items: list[Any] = []
    for item in given if several else [given]:
        items += (
            _files_in(Path(item), context) if _is_path(item) and os.path.isdir(item) else [item]
        )
    if len(items) > 1:
        items = _each_once(items, context.notes)
        _note_copies([item for item in items if _is_path(item)], context.notes)
    return [Source(item, context, reopen=len(items) > 1) for item in items]


def _each_once(items: list[Any], notes: list[Note]) -> list[Any]:
    """Read twice, a file's runs would agree with their own copies."""
    first: dict[str | int, Any] = {}
    for item in items:
        key = os.path.realpath(item) if _is_path(item) else id(item)
        if key in first:
            notes.append(Note(f"skipped {source_name(item)}, which is given twice"))
        first.setdefault(key, item)
    return list(first.values())


def _note_copies(paths: list[Any], notes: list[Note]) -> None:
    """Equal files are still read, since a steady model can write the same file again."""
    sizes = {path: os.path.getsize(path) for path in paths if os.path.isfile(path)}
    times, first, copies = Counter(sizes.values()), dict[bytes, Any](), []
    for path, size in sizes.items():
        if size and times[size] > 1:
            with open(path, "rb") as file:
                original = first.setdefault(hashlib.file_digest(file, "sha256").digest(), path)
            copies += [f"{original} and {path}"] * (original != path)
    if copies:
        said = f"some files are equal, such as {copies[0]}; a copy inflates agreement"
        notes.append(Note(said, Gravity.MISTAKE))


def _is_path(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)


def _files_in(folder: Path, context: Context) -> list[Path]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    ]
    logs = [path for path in files if path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)]
    if any(path.suffix == ".eval" for path in logs):  # Inspect keeps its indexes beside them
        logs = [path for path in logs if path.name not in ("logs.json", "eval-set.json")]
    if not logs:
        raise InputError(f"{folder}: no log in this folder; looked for {', '.join(_SUFFIXES)}")
    if len(files) > len(logs):
        other = next(iter(sorted(set(files) - set(logs))))
        count = len(files) - len(logs)
        context.notes.append(
            Note(f"{folder}: left out files of other kinds, such as {other.name}: {count:,}")
        )
    return logs


def _recognise(head: list[dict[str, Any]], options: LogOptions) -> str | None:
    if not head:
        return None
    named = options.format if options.format in RECORD_FORMATS else None
    if named in ("table", "mapping"):
        return named
    if not options.output and all(map(is_request_row, head)) and not own_format(head[0]):
        return "requests"
    if named:
        return named
    if MARK in head[0]:
        return "sted"
    for row in head:
        if name := own_format(row):
            return name
    for row in head if options.output is None else ():
        if name := exchange_format(row):
            return name
    all_lists = head[0] and all(isinstance(runs, list | tuple) for runs in head[0].values())
    return "mapping" if all_lists and not is_table(head[0], options) else "table"
