"""Any log to a stream of runs."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from sted.errors import InputError
from sted.logs.files.rows import Row, read_rows, source_name
from sted.logs.formats import evals, exchanges
from sted.logs.formats.bedrock import read_invocations
from sted.logs.formats.exchanges import Requests
from sted.logs.formats.langfuse import read_langfuse
from sted.logs.formats.otel import read_otel
from sted.logs.formats.records import VIEWS, Context, Record, to_runs
from sted.logs.formats.runs_file import read_runs
from sted.logs.labels import read_labels
from sted.logs.options import LogOptions
from sted.logs.run import Run
from sted.logs.sources import Source, open_sources
from sted.logs.tables.columns import cell, find_column
from sted.logs.tables.table import read_mapping, read_table
from sted.notes import Note

__all__ = ["LogOptions", "cell", "find_column", "read_log", "read_rows"]

_READERS: dict[str, Callable[[Iterable[Row], Context], Iterator[Record]]] = {
    "bedrock-invocation": read_invocations,
    "otel": read_otel,
    "langfuse": read_langfuse,
    "inspect": evals.read_inspect,
    "promptfoo": evals.read_promptfoo,
    "tau-bench": evals.read_tau_bench,
}
_VIEWS_OF = {
    "otel": VIEWS,
    "langfuse": VIEWS,
    "inspect": ("answer", "steps"),
    "tau-bench": ("steps",),
}
_NOT_EXCHANGES = (*_READERS, "table", "mapping", "sted", "requests", None)
_UNKNOWN_PROMPT = "record the model's input too, or name a shared id with --prompt"
_FOUND = LogOptions()


def read_log(sources: Any, options: LogOptions = _FOUND, *, notes: list[Note]) -> Iterator[Run]:
    """Stream the runs of one or more logs, in any format that sted knows.

    Args:
        sources: A path, a folder, "-" for stdin, a pandas frame or a list of those;
            a `{prompt: [runs]}` mapping; or an iterable of rows.
        options: Overrides for what is otherwise found from the log.
        notes: Gains the formats and columns chosen, the lines skipped and any caveats.
            It is complete once the runs are used up.

    Raises:
        InputError: A source or a line can't be read, or there are no runs.
    """
    labels = None if options.references is None else read_labels(options, notes)
    if labels:
        # References with ids show that a table's bare `id` names its prompts.
        options = replace(options, expected=None, references=None if labels.by_text else labels)
    context = Context.of(options, notes)
    if isinstance(sources, Mapping):
        _refuse_columns(options)
        name = source_name(sources)
        runs = _some(read_mapping("mapping", dict(sources), notes), name, context)
    else:
        _refuse_bare_runs(sources)
        opened = open_sources(sources, context)
        name, runs = _names(opened), read_sources(opened, context)
    yield from labels.joined(runs, name) if labels else runs


def read_sources(sources: list[Source], context: Context) -> Iterator[Run]:
    """`read_log`, for sources that are open already."""
    return _some(_runs(sources, context), _names(sources) or "the log", context)


def _some(runs: Iterator[Run], name: str, context: Context) -> Iterator[Run]:
    first = next(runs, None)
    if first is None:
        skipped = ", as every line is bad" if context.bad.count else ""
        raise InputError(f"{name}: no runs in it{skipped}")
    yield first
    yield from runs


def _runs(sources: list[Source], context: Context) -> Iterator[Run]:
    kinds: dict[str | None, list[Source]] = {}
    for source in sources:
        kind = source.format if source.format in _NOT_EXCHANGES else "exchanges"
        kinds.setdefault(kind, []).append(source)
    requests = kinds.pop("requests", [])
    for source in requests if "exchanges" not in kinds else []:
        if not source.conversations:
            raise InputError(
                f"{source.name}: it holds requests but no answers; give the file of responses "
                "too, or name the answers' column with --output"
            )
        kinds.setdefault("table", []).append(source)
    for kind, group in kinds.items():
        rows = (row for source in group for row in source.rows())
        if kind is None:
            list(rows)  # so that its bad lines are counted
            context.notes.append(Note(f"{_names(group)}: no runs in it"))
        elif kind == "table":
            for source in group:
                yield from read_table(
                    source.name, source.rows(), context.options, context.bad, context.notes
                )
        else:
            for name in dict.fromkeys(source.format for source in group):
                same = [source for source in group if source.format == name]
                context.notes.append(Note(f"{_names(same)}: read as {name}"))
            view = context.options.output
            if view in VIEWS and view not in _VIEWS_OF.get(kind, ()):
                raise InputError(f"{_names(group)}: a log of this kind has no --output {view}")
            if kind == "mapping":
                _refuse_columns(context.options)
                yield from (run for row in rows for run in read_mapping(*row, context.notes))
            elif kind == "sted":
                yield from _regrouped(
                    read_runs(rows, context.notes, context.options), context.options.by
                )
            elif kind == "exchanges":
                yield from _exchange_runs(group, requests, context)
            else:
                yield from to_runs(_READERS[kind](rows, context), context, _UNKNOWN_PROMPT)


def _exchange_runs(sources: list[Source], asked: list[Source], context: Context) -> Iterator[Run]:
    loaded = {source: Requests(source.name, source.rows(), context) for source in asked}

    def records() -> Iterator[Record]:
        for source in sources:
            partner = _partner(source, sources, loaded)
            if partner is not None:
                context.notes.append(Note(f"{source.name}: its requests are in {partner.name}"))
            yield from exchanges.read_exchanges(
                source.rows(), loaded[partner] if partner else None, context
            )

    lone_batch = not asked and all(str(source.format).endswith("batch") for source in sources)
    counts: Counter[str] = Counter()
    for run in to_runs(records(), context, exchanges.UNKNOWN_PROMPT):
        if lone_batch:
            counts[run.prompt_id] += 1
        yield run
    for requests in loaded.values():
        if missing := len(requests.all) - len(requests.answered):
            context.notes.append(
                Note(
                    f"{requests.name}: no response was given for {missing:,} of its requests; "
                    "if they failed, give the batch's error file too, or validity will be too high"
                )
            )
    if lone_batch and context.options.prompt is None:
        context.notes.append(
            Note(
                "no custom_id occurs twice, so the results can't say which runs share a prompt; "
                "give the batch's input file too, or the results of the same batch run again"
                if len(counts) == counts.total()
                else "runs are joined by custom_id; give the batch's input file too, "
                "to join them by content and to keep temperatures apart"
            )
        )


def _partner(
    source: Source, sources: list[Source], loaded: dict[Source, Requests]
) -> Source | None:
    """The requests file for a file of responses: the only one beside it, or the one in its turn."""
    folder = os.path.dirname(source.name)
    near = [other for other in loaded if os.path.dirname(other.name) == folder]
    if near:
        sources = [other for other in sources if os.path.dirname(other.name) == folder]
    else:
        taken = {os.path.dirname(other.name) for other in sources}
        near = [other for other in loaded if os.path.dirname(other.name) not in taken]
    if len(near) <= 1:
        return near[0] if near else None
    if len(near) != len(sources):
        raise InputError(
            f"{source.name}: can't tell which of {len(near)} request files it answers; give one "
            "for each file of responses, in the same order, or put each set in its own folder"
        )
    return near[sources.index(source)]


def _regrouped(runs: Iterator[Run], by: tuple[str, ...] | None) -> Iterator[Run]:
    if by is None:
        return runs
    if unknown := set(by) - {"model", "temperature", "settings"}:
        raise InputError(
            f"a runs file is grouped by model, temperature or settings, not {min(unknown)!r}; "
            "pass --format table to group it by any column"
        )
    return (replace(run, by=tuple((name, dict(run.by).get(name)) for name in by)) for run in runs)


def _refuse_bare_runs(sources: Any) -> None:
    first = sources[0] if isinstance(sources, list | tuple) and sources else None
    is_reply = isinstance(first, str) and first.lstrip().startswith(("{", "[", "```"))
    if is_reply and not os.path.exists(str(first)):
        raise InputError(
            "a list is read as rows or paths; give one prompt's runs as {prompt: runs}"
        )


def _refuse_columns(options: LogOptions) -> None:
    for name in ("prompt", "output", "by", "expected", "reward"):
        if getattr(options, name):
            raise InputError(f"--{name} names a column, and a {{prompt: [runs]}} mapping has none")


def _names(sources: list[Source]) -> str:
    more = f" and {len(sources) - 3:,} more" if len(sources) > 3 else ""
    return ", ".join(source.name for source in sources[:3]) + more
