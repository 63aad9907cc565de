"""Sorting many files into logs, single outputs and the sidecars that describe them."""

from pathlib import Path
from typing import Any

from sted.errors import InputError
from sted.logs.files import documents
from sted.logs.files.rows import Loaded
from sted.logs.formats.records import Context
from sted.logs.labels import Labels
from sted.logs.sources.source import Likeness, Retold, Source
from sted.logs.tables.columns import plays
from sted.notes import Note

# Each file as a log, or why it is not one; None for a kind of file that no log is kept in.
Opened = dict[Path, Source | InputError | None]


def open_files(
    name: str, paths: list[Path], folders: dict[Path, list[Path]], context: Context
) -> list[Source]:
    """The logs among some files, or one table of them if each holds one output.

    Args:
        name: What messages call them all.
        paths: The files.
        folders: Each folder that the user named, with those of the files that lie in it.
        context: The user's overrides, and where to report.
    """
    found = set().union(*folders.values())
    opened: Opened = dict.fromkeys(paths)
    retold = Retold()
    for path in paths:
        try:
            if path not in found or documents.is_named_as_log(path):
                opened[path] = Source(path, context, retold)
        except InputError as error:  # perhaps a sidecar, or a reply that is not JSON
            opened[path] = error
    outputs = documents.documents_among(paths)
    others = set(paths).difference(outputs)
    may_be_outputs = outputs and all(path in found or documents.is_sidecar(path) for path in others)
    if may_be_outputs and context.options.format in (None, "json", "table"):
        names = _labelled_names(outputs, list(folders), context.options.references)
        if names or (len(outputs) > 1 and not _are_logs(opened, outputs, others)):
            context.notes.extend(documents.left_out(paths, set(outputs)))
            return [_as_table(name, outputs, names, context)]

    has_runs = any(_likeness(each) == Likeness.RUNS for each in opened.values())
    readable = {path: each for path, each in opened.items() if each is not None}
    kept = {p: each for p, each in readable.items() if _is_log(p, each, p in found, has_runs)}
    if not (kept := kept or readable):
        kinds = ", ".join(documents.LOG_SUFFIXES)
        raise InputError(f"{name}: no log in this folder; looked for {kinds}")
    sources = []
    for each in kept.values():
        if isinstance(each, InputError):
            raise each
        sources.append(each)
    context.notes.extend(documents.left_out(paths, kept))
    return sources


def _labelled_names(paths: list[Path], folders: list[Path], labels: Any) -> list[str] | None:
    """The files' names, if those are the references' ids."""
    if not isinstance(labels, Labels):
        return None
    names = documents.document_names(paths, folders)
    are_ids = 2 * len(labels.ids.intersection(names)) > min(len(names), len(labels.ids))
    return names if are_ids else None


def _as_table(name: str, paths: list[Path], names: list[str] | None, context: Context) -> Source:
    options = context.options
    prompts = names or documents.prompts_in_paths(name, paths, options)
    fields = options.references.fields if isinstance(options.references, Labels) else ()
    example = "" if options.prompt else f", as {paths[0]} is of the prompt {prompts[0]!r}"
    context.notes.append(Note(f"{name}: each file is one run{example}"))
    source = Source(Loaded(name, documents.as_rows(paths, prompts, fields, options)), context)
    source.format = "table"
    return source


def _are_logs(opened: Opened, kept: list[Path], others: set[Path]) -> bool:
    likenesses = [_likeness(opened[path]) for path in kept]
    if max(likenesses) >= Likeness.PROMPTS:
        return True
    in_one_folder = len({path.parent for path in kept}) == 1
    return (in_one_folder and all(likenesses)) or any(
        _likeness(opened[path])
        >= (Likeness.RUNS if documents.is_sidecar(path) else Likeness.PROMPTS)
        for path in others
    )


def _is_log(path: Path, opened: Source | InputError, is_found: bool, beside_runs: bool) -> bool:
    """A file that may hold a run counts as a log, so that its fault is shown."""
    if documents.is_sidecar(path):
        return _likeness(opened) == Likeness.RUNS
    if not is_found or isinstance(opened, InputError) or documents.is_named_as_run(path):
        return True
    if opened.format == "mapping":
        return not beside_runs
    has_run = any(plays(name, "prompt_id", "prompt", "error") for name in opened.columns)
    return has_run or opened.format is None or bool(opened.likeness)


def _likeness(opened: Source | InputError | None) -> Likeness:
    return opened.likeness if isinstance(opened, Source) else Likeness.NONE
