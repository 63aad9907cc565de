"""What the user gave, as a list of sources, each with its format recognised."""

import enum
import hashlib
import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sted.errors import InputError
from sted.logs import documents
from sted.logs.files.frames import is_frame
from sted.logs.files.rows import Row, rows_of, source_name
from sted.logs.formats.records import Context
from sted.logs.labels import Labels
from sted.logs.options import LogOptions
from sted.logs.shapes import is_table, recognise, rows_inside
from sted.logs.tables.columns import column_names, fold, is_sure_output, plays
from sted.logs.tables.layout import find_transcripts
from sted.notes import Gravity, Note
from sted.replies.bodies import reader_for
from sted.replies.strict_json import as_suspect

_HEAD = 50  # records that are looked at; the first may all be failed calls


class Likeness(enum.IntEnum):
    """How much a file's records look like a log's, and not like one model's output."""

    NONE = 0
    MAYBE = 1  # an id beside an `answer`, an object of lists, or responses without their prompts
    SURE = 2


class Source:
    """One file, stream or frame.

    Attributes:
        format: One of `RECORD_FORMATS`, "requests" for requests alone, or None if it is empty.
        columns: The keys of its first records.
        is_single: It holds at most one record.
        conversations: Its records are lists of messages that hold the model's reply too.
    """

    def __init__(self, given: Any, context: Context, retold: "_Retold | None" = None) -> None:
        """With `retold`, it is one of many, which may be more than can be open at once."""
        self.name = source_name(given)
        self._given = given
        self._context = context
        self._retold = retold if _is_file(given) else None  # a pipe can be read only once
        rows = self._open(Context.of(context.options, []) if self._retold else context)
        head = list(itertools.islice(rows, _HEAD))
        self._head, self._rest = ([], iter(())) if self._retold else (head, rows)
        records = [row for _, row in head]
        self.format = recognise(records, context.options)
        self.columns = column_names(records)
        self.is_single = len(records) < 2
        self.conversations = self.format in ("requests", "mapping") and bool(
            find_transcripts(records)
        )
        if self.conversations and self.format == "mapping" != context.options.format:
            self.format = "table"
        self.likeness = self._likeness(records)

    def rows(self) -> Iterator[Row]:
        """Its records, once."""
        if self._retold is None:
            return itertools.chain(self._head, self._rest)
        return self._retold.rows(self.name, self._open, self._context)

    def head(self) -> list[Row]:
        """Its first records, without using them up."""
        again = self._open(Context.of(self._context.options, [])) if self._retold else self._head
        return list(itertools.islice(again, _HEAD))

    def _open(self, context: Context) -> Iterator[Row]:
        options = context.options
        for record in rows_of(self._given, options.format, context.bad, context.notes):
            inner = rows_inside(record[1], options)
            if inner is None:
                yield record
                continue
            for number, item in enumerate(inner, 1):
                if isinstance(item, dict):
                    yield f"{record[0]}[{number}]", as_suspect(item)
                else:
                    context.bad.add(f"{record[0]}[{number}]", "not a JSON object")

    def _likeness(self, records: list[dict[str, Any]]) -> Likeness:
        options = self._context.options
        names = [name for name in self.columns if fold(name) not in ("name", "item")]
        if any(fold(name) in ("prompt", "promptid") for name in names):
            return Likeness.SURE
        if self.format == "mapping" or (records and all(map(reader_for, records))):
            return Likeness.MAYBE
        if self.format not in ("table", None):
            return Likeness.SURE
        if not is_table(names, options):
            return Likeness.SURE if find_transcripts(records) else Likeness.NONE
        is_sure = options.output or options.prompt or any(map(is_sure_output, names))
        return Likeness.SURE if is_sure or not self.is_single else Likeness.MAYBE


class _Retold:
    """Keeps a note that many files give, such as of a title row, to one line."""

    def __init__(self) -> None:
        self._told: dict[str, tuple[int, list[str]]] = {}

    def rows(self, name: str, read: Any, context: Context) -> Iterator[Row]:
        own: list[Note] = []
        yield from read(replace(context, notes=own))
        for note in own:
            said = note.removeprefix(name)
            index, names = self._told.setdefault(said, (len(context.notes), []))
            names.append(name)
            context.notes[index : index + 1] = [Note(_listed(names) + said, note.gravity)]


def open_sources(given: Any, context: Context) -> list[Source]:
    """The sources in a path, a folder, "-", a frame, rows, or a list of paths and frames."""
    several = isinstance(given, list | tuple) and all(_is_path(s) or is_frame(s) for s in given)
    named = given if several else [given]
    folders = [Path(item) for item in named if _is_path(item) and os.path.isdir(item)]
    if not folders and len(named) == 1:
        return [Source(named[0], context)]
    items = [each for item in named for each in _files_for(item)]
    items = _each_once(items, context.notes)
    found = {path for folder in folders for path in documents.files_in(folder)}
    name = _listed(list(map(source_name, named)))

    retold = _Retold()
    opened: list[tuple[Any, Source | InputError | None]] = []
    for item in items:
        is_other = _is_path(item) and Path(item) in found and not _may_be_log(Path(item))
        try:
            opened.append((item, None if is_other else Source(item, context, retold)))
        except InputError as error:  # perhaps a sidecar, or a reply that is not JSON
            opened.append((item, error))
    if items and all(map(_is_file, items)):
        paths = {Path(item): source for item, source in opened}
        if table := _as_documents(name, paths, found, context):
            return [table]
    sources = _logs_among(opened, found, context.notes)
    if folders and not sources:
        kinds = ", ".join(documents.LOG_SUFFIXES[:-1])
        raise InputError(f"{name}: no log in this folder; looked for {kinds}")
    _note_copies([source.name for source in sources if not source.is_single], context.notes)
    return sources


def as_log(given: Any, options: LogOptions) -> Any:
    """A caller's list of one prompt's runs as `{prompt: runs}`; any other log as it is."""
    if not isinstance(given, list | tuple) or not given or any(map(_names_a_source, given)):
        return given
    records = [each for each in given[:_HEAD] if isinstance(each, dict)]
    if records:
        source = Source(records, Context.of(replace(options, skip_bad_lines=True), []))
        has_columns = options.prompt or options.output or options.format or "output" in records[0]
        is_row = source.likeness == Likeness.MAYBE and is_table(source.columns, options)
        if has_columns or is_row or source.likeness == Likeness.SURE:
            return given
    return {"the prompt": given}


def names_of(sources: Sequence[Source]) -> str:
    """What messages call some sources."""
    return _listed([source.name for source in sources])


def _as_documents(
    name: str, opened: dict[Path, Any], found: set[Path], context: Context
) -> Source | None:
    """The files as one table, if each holds one output and not a log."""
    paths, options = list(opened), context.options
    kept = documents.documents_among(paths)
    if not kept or options.format not in (None, "json", "table"):
        return None
    names, labels = documents.document_names(kept), options.references
    are_labelled = isinstance(labels, Labels) and 2 * len(labels.ids.intersection(names)) > len(
        names
    )
    logs = [
        source.likeness
        for path, source in opened.items()
        if isinstance(source, Source) and (path in kept or not documents.is_sidecar(path))
    ]
    in_folders = len({path.parent for path in kept}) > 1
    are_logs = Likeness.SURE in logs or (not in_folders and logs and Likeness.NONE not in logs)
    is_whole = all(path in kept or path in found or documents.is_sidecar(path) for path in paths)
    if not is_whole or (not are_labelled and (are_logs or len(kept) < 2)):
        return None
    table = documents.as_table(name, kept, names if are_labelled else None, options)
    where, row = table.rows[0]
    example = "" if options.prompt else f", as {where} is of {row['prompt_id']!r}"
    context.notes.append(Note(f"{name}: each of its {len(kept):,} files is one run{example}"))
    context.notes.extend(documents.left_out(paths, set(kept)))
    source = Source(table, context)
    source.format = "table"
    return source


def _logs_among(opened: list[tuple[Any, Any]], found: set[Path], notes: list[Note]) -> list[Source]:
    """Without the sidecars. A file that may hold a run stays, so that its fault is shown."""

    def is_log(item: Any, source: Any) -> bool:
        if not _is_file(item):
            return True
        if not isinstance(source, Source):
            return source is not None and not documents.is_sidecar(Path(item))
        if documents.is_sidecar(Path(item)):
            has_runs = any(plays(name, "output", "outputs") for name in source.columns)
            is_plain = source.format in ("table", "mapping", None)
            return not is_plain or (has_runs and source.likeness == Likeness.SURE)
        may_hold_a_run = (
            documents.is_named_as_run(Path(item))
            or documents.suffix_of(Path(item)) != ".json"
            or any(plays(name, "prompt_id", "prompt", "error") for name in source.columns)
        )
        is_asked_for = Path(item) not in found
        return is_asked_for or may_hold_a_run or source.format != "table" or bool(source.likeness)

    kept = [pair for pair in opened if is_log(*pair)]
    kept = kept or [pair for pair in opened if pair[1] is not None]
    for _, source in kept:
        if isinstance(source, InputError):
            raise source
    paths = [Path(item) for item, _ in opened if _is_path(item)]
    notes.extend(documents.left_out(paths, {Path(item) for item, _ in kept if _is_path(item)}))
    return [source for _, source in kept]


def _files_for(item: Any) -> list[Any]:
    return documents.files_in(Path(item)) if _is_path(item) and os.path.isdir(item) else [item]


def _may_be_log(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(documents.LOG_SUFFIXES)


def _each_once(items: list[Any], notes: list[Note]) -> list[Any]:
    """Read twice, a file's runs would agree with their own copies."""
    first: dict[str | int, Any] = {}
    twice = []
    for item in items:
        key = os.path.realpath(item) if _is_path(item) else id(item)
        twice += [source_name(item)] * (key in first)
        first.setdefault(key, item)
    if twice:
        notes.append(Note(f"skipped {_listed(twice)}, which is given twice", Gravity.MISTAKE))
    return list(first.values())


def _note_copies(paths: list[str], notes: list[Note]) -> None:
    """Equal files are still read, since a steady model can write the same file again."""
    sizes = {path: os.path.getsize(path) for path in paths if os.path.isfile(path)}
    times, first, copies = Counter(sizes.values()), dict[bytes, Any](), []
    for path, size in sizes.items():
        if times[size] > 1:
            with open(path, "rb") as file:
                original = first.setdefault(hashlib.file_digest(file, "sha256").digest(), path)
            copies += [f"{original} and {path}"] * (original != path)
    if copies:
        said = f"some files are equal, such as {copies[0]}; a copy inflates agreement"
        notes.append(Note(said, Gravity.MISTAKE))


def _is_path(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)


def _is_file(given: Any) -> bool:
    return _is_path(given) and given != "-" and os.path.isfile(given)


def _names_a_source(item: Any) -> bool:
    """A text that looks like a path is one even if it is missing, so that a typo is reported."""
    if not isinstance(item, str):
        return _is_path(item) or is_frame(item)
    is_named = item == "-" or item.lower().removesuffix(".gz").endswith(documents.LOG_SUFFIXES)
    return is_named or (item not in (".", "/") and os.path.exists(item))


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more
