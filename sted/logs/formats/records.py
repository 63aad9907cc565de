"""What every format's reader gives, and the one step from that to runs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from sted.errors import InputError
from sted.logs.bad_lines import BadLines
from sted.logs.options import LogOptions
from sted.logs.run import ABSENT, Group, Run
from sted.logs.tables import cells
from sted.logs.tables.columns import cell, locate, show_names
from sted.notes import Note
from sted.replies.bodies import Reply
from sted.replies.strict_json import flaw_in
from sted.replies.unwrap import read_logged

# Words for --output that choose what a run of an agent is, in place of a column.
VIEWS = ("steps", "answer", "calls")


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a reader is told, and where it reports."""

    options: LogOptions
    bad: BadLines
    notes: list[Note]

    @classmethod
    def of(cls, options: LogOptions, notes: list[Note]) -> "Context":
        return cls(options=options, bad=BadLines(options.skip_bad_lines, notes), notes=notes)


@dataclass(frozen=True, kw_only=True, slots=True)
class Asked:
    """What was asked.

    Attributes:
        content: Everything that was sent but the model and the temperature, in one spelling.
        text: The part that a person would call the prompt.
    """

    content: str
    text: str | None


@dataclass(frozen=True, kw_only=True, slots=True)
class Record:
    """One run as its log has it.

    Attributes:
        own_id: The log's own id for the prompt. Without one, runs are grouped by `prompt`.
        model: The model that was asked for; `reply.model` is the one that answered.
        row: The log's record, in which the user's column paths are looked up.
    """

    source: str
    reply: Reply
    own_id: Any = None
    prompt: Asked | None = None
    model: Any = None
    temperature: Any = None
    expected: Any = ABSENT
    reward: Any = None
    cached: bool = False
    row: dict[str, Any] = field(default_factory=dict)


def to_runs(records: Iterable[Record], context: Context, unknown_prompt: str) -> Iterator[Run]:
    """The runs of one format's records.

    Args:
        records: The records of all its files.
        context: The user's overrides, and where to report.
        unknown_prompt: How to supply the prompt, for a record that does not say which it answers.
    """
    options = context.options
    versions: dict[str, dict[int, str]] = {}
    groups = _Groups()
    waiting: list[tuple[Record, Run]] = []
    response_ids: set[str] = set()
    found: set[str] = set()
    counts: Counter[str] = Counter()
    record = None
    for record in records:
        reply = record.reply
        if (prompt_id := _prompt_id(record, options, versions)) is None:
            if not counts["runs"] and reply.failure is None:
                missing = f"no {options.prompt!r} in it; " if options.prompt else ""
                raise InputError(
                    f"{record.source}: can't tell which runs share a prompt; "
                    f"{missing}{unknown_prompt}"
                )
            context.bad.add(record.source, f"can't tell which prompt it answers; {unknown_prompt}")
            continue
        try:
            run = _run(record, prompt_id, options, found)
        except InputError as error:
            context.bad.add(record.source, str(error))
            continue
        counts["runs"] += 1
        counts["cached"] += record.cached or reply.response_id in response_ids
        if reply.response_id:
            response_ids.add(reply.response_id)
        if reply.failure is None or reply.model is not None:
            groups.add(record, run.by)
            yield run
        elif home := groups.of_same_request(record, run.by):
            yield replace(run, by=home)
        else:
            waiting.append((replace(record, row={}, prompt=None), run))

    paths = [*(options.by or ()), options.expected, options.reward, options.output]
    for path in paths if record else []:
        if path and path not in found and path not in ("model", "temperature", *VIEWS):
            names = show_names([record.row] if record else [])
            raise InputError(f"no record of the log has {path!r}; the last one has {names}")
    for record, run in waiting:
        by = groups.home(record, run.by)
        counts["homeless"] += bool(groups.latest) and dict(by).get("model", "") is None
        yield replace(run, by=by)
    counts["edited"] = sum(len(wordings) > 1 for wordings in versions.values())
    counts["routed"] = groups.routed() if options.by is None else 0
    context.notes.extend(
        Note(note.format(counts[name])) for name, note in _NOTES.items() if counts[name]
    )


_NOTES = {
    "cached": "runs that came from a cache, or repeat a response's id: {:,}. "
    "A replayed reply agrees with itself, so agreement may be too high",
    "homeless": "failed calls that name no model, and so stand in a group of their own: {:,}. "
    "Give the requests file too",
    "edited": "ids that stand for more than one prompt: {:,}. Each prompt is counted apart",
    "routed": "groups that were answered by more than one model under one requested name: {:,}",
}


class _Groups:
    """The groups that answers fell in. A failed call names no served model, but belongs in one."""

    def __init__(self) -> None:
        self.latest: dict[tuple[str, Group], Group] = {}
        self._by_file: dict[str, set[Group]] = {}
        self._served: dict[Group, set[str]] = {}

    def add(self, record: Record, by: Group) -> None:
        self.latest[cells.as_text(record.model), _without_model(by)] = by
        self._by_file.setdefault(record.source.rpartition(":")[0], set()).add(by)
        if record.reply.model:
            self._served.setdefault(by, set()).add(record.reply.model)

    def of_same_request(self, record: Record, by: Group) -> Group | None:
        key = cells.as_text(record.model), _without_model(by)
        return None if record.model is None else self.latest.get(key)

    def home(self, record: Record, by: Group) -> Group:
        if record.model is not None:
            return self.of_same_request(record, by) or by
        near = self._by_file.get(record.source.rpartition(":")[0]) or set(self.latest.values())
        known = {pair for pair in by if pair[1] is not None}
        fitting = [group for group in near if known <= set(group)]
        return fitting[0] if len(fitting) == 1 else by

    def routed(self) -> int:
        return sum(len(models) > 1 for models in self._served.values())


def _without_model(by: Group) -> Group:
    return tuple(pair for pair in by if pair[0] != "model")


def _prompt_id(
    record: Record, options: LogOptions, versions: dict[str, dict[int, str]]
) -> str | None:
    if options.prompt is not None:
        key = cell(record.row, locate(record.row, options.prompt))
        return None if cells.is_blank(key) else cells.content_id(cells.as_text(key))
    if cells.is_blank(record.own_id):
        prompt = record.prompt
        return cells.content_id(prompt.content, prompt.text) if prompt else None
    name = cells.content_id(cells.as_text(record.own_id))
    if record.prompt is None:
        return name
    # Two tasks may both number their prompts from 1.
    wordings = versions.setdefault(name, {})
    fresh = f"{name} (version {len(wordings) + 1})" if wordings else name
    return wordings.setdefault(hash(record.prompt.content), fresh)


def _run(record: Record, prompt_id: str, options: LogOptions, found: set[str]) -> Run:
    def chosen(path: str | None, usual: Any) -> Any:
        if path is None:
            return usual
        if column := locate(record.row, path):
            found.add(path)
        return cell(record.row, column)

    reply = record.reply
    if options.output not in (None, *VIEWS):
        output = chosen(options.output, None)
        reply = replace(read_logged(None if output is ABSENT else output)[0], failure=reply.failure)
    settings = {"model": _model(record), "temperature": cells.as_temperature(record.temperature)}
    by = tuple(
        (name, settings[name] if name in settings else cells.as_named(name, chosen(name, None)))
        for name in (settings if options.by is None else options.by)
    )
    flaw = None if isinstance(reply.output, str) else flaw_in(reply.output)
    return Run(
        prompt_id=prompt_id,
        output=None if flaw else reply.output,
        prompt=record.prompt.text if record.prompt else None,
        by=by,
        failure=reply.failure or flaw,
        expected=chosen(options.expected, record.expected),
        reward=cells.as_reward(chosen(options.reward, record.reward)),
        source=record.source,
    )


def _model(record: Record) -> str | None:
    """The model asked for, or the dated version of it that answered."""
    asked = None if cells.is_blank(record.model) else cells.as_text(record.model)
    served = record.reply.model
    return served if served and served.startswith((asked or "").removesuffix("-latest")) else asked
