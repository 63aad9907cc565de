"""Which of a table's columns hold each part of a run, judged from its first rows."""

import functools
from dataclasses import dataclass, field
from typing import Any

from sted.errors import InputError
from sted.logs.files.grids import Cells
from sted.logs.formats.requests import is_request, prompt_of, without_reply
from sted.logs.options import LogOptions
from sted.logs.run import Group
from sted.logs.tables import cells
from sted.logs.tables.columns import (
    Column,
    cell,
    column_names,
    find_column,
    show_names,
    usual_columns,
)
from sted.replies.bodies import dig, reader_for

Rows = list[dict[str, Any]]

LAST_MESSAGE = ("messages", "-1")

_SETTINGS = ("model", "temperature")
_NAMED = ("expected", "reward", "steps", "variant")
_SCALARS = frozenset({str, int, float, type(None)})


@dataclass(kw_only=True)
class Layout:
    """Where a table keeps each part of a run.

    Attributes:
        texts: The columns that make up the prompt's text.
        id: The column that names the prompt; None if the text alone does.
        id_needs_text: One id covers several prompts, as a document's does its questions.
        several: The output column holds a list of runs.
        late: The settings whose columns turned up after the first rows.
    """

    output: Column
    texts: list[Column]
    id: Column | None = None
    id_needs_text: bool = False
    several: bool = False
    by: dict[str, Column] = field(default_factory=dict)
    late: set[str] = field(default_factory=set)
    optional: dict[str, Column] = field(default_factory=dict)

    def prompt_text(self, row: dict[str, Any]) -> str | None:
        """The row's prompt, if it has one."""
        if len(self.texts) == 1 and type(text := cell(row, self.texts[0])) is str:
            return cells.as_text(text) or None
        parts = [cell(row, column) for column in self.texts]
        return "\n\n".join([_text(part) for part in parts if not cells.is_blank(part)]) or None

    def prompt_key(self, row: dict[str, Any], text: str | None) -> str:
        """What the row shares with the other runs of its prompt."""
        key = cell(row, self.id) if self.id else text
        if cells.is_blank(key):
            raise InputError(f"no value for {shown(self.id or self.texts[0])!r}")
        name = cells.as_text(key) if type(key) is str else _text(key)
        return cells.content_id(f"{name}: {text}" if self.id_needs_text else name)

    def variant(self, row: dict[str, Any]) -> str | None:
        """Which wording of its prompt the row was given."""
        value = cell(row, self.optional.get("variant"))
        return None if cells.is_blank(value) else _text(value)

    def group(self, row: dict[str, Any]) -> Group:
        """The row's settings."""
        group: Group = ()
        for name, column in self.by.items():
            value = cell(row, column)
            setting = (_known_setting if type(value) in _SCALARS else _setting)(name, value)
            if setting[1] is not None or name not in self.late:
                group += (setting,)
        return group

    def add_columns(self, rows: Rows, options: LogOptions) -> None:
        """Take up the optional columns that these rows are the first to have."""
        names = [dict.fromkeys(column_names(rows))]
        for role in ("expected", "reward", "error", "stop_reason"):
            if (found := find_column(names, role)) and found != self.output:
                self.optional.setdefault(role, found)
        for role in _SETTINGS if options.by is None else ():
            if role not in self.by and (found := self._find_setting(rows, role)):
                self.by[role] = found
                self.late.add(role)

    def describe(self) -> str:
        """The choice, for a note."""
        shared = [self.id, *self.texts * self.id_needs_text] if self.id else self.texts
        parts = {"prompt": shared, "output": [self.output], "by": list(self.by.values())}
        parts |= {role: [column] for role, column in self.optional.items()}
        named = {role: " + ".join(map(shown, columns)) for role, columns in parts.items()}
        return ", ".join(f"{role} = {names}" for role, names in named.items() if names)

    def caveats(self, rows: Rows) -> list[str]:
        """What the first rows show that the choice puts together."""
        caveats = []
        for role in _SETTINGS:
            column = self._find_setting(rows, role)
            if column and column not in self.by.values():
                values = {
                    (self.group(row), cells.as_named(role, cell(row, column))) for row in rows
                }
                if len(values) > len({group for group, _ in values}):
                    caveats.append(f"--by leaves out {shown(column)}, so its values are pooled")
        if self.id and not self.id_needs_text and self.id_covers_several_texts(rows, self.id):
            caveats.append(
                f"runs with one {shown(self.id)} have different prompts, and are scored as one; "
                f"--prompt {shown(self.texts[0])} keeps them apart"
            )
        return caveats

    def id_covers_several_texts(self, rows: Rows, column: Column) -> bool:
        """Whether, within one group, a value in `column` stands beside different prompts."""
        pairs = {
            ((self.group(row), _text(cell(row, column)), self.variant(row)), text)
            for row in rows
            if (text := self.prompt_text(row))
        }
        return len(pairs) > len({key for key, _ in pairs})

    def _find_setting(self, rows: Rows, role: str) -> Column | None:
        """A setting's column: at the top, or inside another such as `params` or `request`."""
        if (found := find_column(rows, role)) and found != self.output:
            return found
        # An answer about cars has a model, and one about the weather has a temperature.
        data = {str(self.output[0]).partition(".")[0], *self.optional.get("expected", ())[:1]}
        for name in column_names(rows):
            holder, dot, _ = str(name).partition(".")  # as pandas flattens them
            is_data = holder in data or any(
                usual_columns([holder], kind) for kind in ("output", "expected", "prompt")
            )
            if dot and not is_data and usual_columns([name.rpartition(".")[2]], role):
                return (name,)
            for value in (row.get(name) for row in rows):
                inner = usual_columns(value, role) if isinstance(value, dict) else []
                is_call = inner and (
                    reader_for(value) or (holder not in data and is_request(value))
                )
                if inner and (is_call or (not is_data and _holds_settings(holder))):
                    return (name, inner[0])
        return None


def find_layout(rows: Rows, options: LogOptions) -> Layout:
    """The layout of a table that starts with `rows`.

    Raises:
        InputError: The output or the prompt can't be found, or a column that was named.
    """
    output = find_column(rows, "output", options.output) or find_column(rows, "outputs")
    if output is None and holds_conversations(rows):
        output = LAST_MESSAGE
    if output is None:
        raise InputError(
            "can't tell which column holds the model's output; name it with --output. "
            f"The columns are {show_names(rows)}"
        )
    names = [
        name
        for name in column_names(rows)
        if (name,) != output and any(not cells.is_blank(row.get(name)) for row in rows)
    ]
    texts = usual_columns(names, "prompt")
    texts += usual_columns(names, "context") if texts else []
    layout = Layout(output=output, texts=[(name,) for name in texts])
    if len(output) == 1 and usual_columns(output, "outputs"):
        layout.several = any(isinstance(listed_runs(row, output), list) for row in rows)
    for name in options.by or ():
        layout.by[name] = find_column(rows, "by", name) or ()
    for role, given in ((role, getattr(options, role)) for role in _NAMED):
        if given is not None:
            layout.optional[role] = find_column(rows, role, given) or ()
    layout.add_columns(rows, options)
    layout.late.clear()

    sure, bare = usual_columns(names, "prompt_id"), usual_columns(names, "id")
    if options.prompt is not None:
        layout.id = find_column(rows, "prompt", options.prompt)
        if layout.id and layout.id in layout.texts:
            layout.texts = [layout.id]
    elif sure:
        layout.id = (sure[0],)
        layout.id_needs_text = (
            "prompt" not in str(sure[0]).lower()
            and all(map(layout.prompt_text, rows))
            and layout.id_covers_several_texts(rows, layout.id)
        )
    elif bare and (not texts or options.references or _names_prompts(layout, rows, (bare[0],))):
        layout.id = (bare[0],)
    elif not texts:
        raise InputError(
            "can't tell which runs share a prompt; name the column that they share with --prompt, "
            f"or add a prompt_id to each row. The columns are {show_names(rows)}"
        )
    return layout


def holds_conversations(rows: Rows) -> bool:
    """Whether most rows have `messages` that end with the model's reply."""
    return 2 * sum(dig(row, "messages", -1, "role") == "assistant" for row in rows) > len(rows)


def listed_runs(row: dict[str, Any], column: Column) -> Any:
    """A cell that should hold a list; in a CSV file that is JSON text."""
    value = cell(row, column)
    return cells.decode_cell(value) if isinstance(row, Cells) and isinstance(value, str) else value


def shown(column: Column) -> str:
    """A column as a user would name it."""
    return ".".join(map(str, column))


def _names_prompts(layout: Layout, rows: Rows, column: Column) -> bool:
    """A bare `id` may number the prompts, the rows or the repeats; the texts tell which."""
    keys = [(layout.group(row), _text(cell(row, column))) for row in rows]
    if len(set(keys)) == len(keys) or layout.id_covers_several_texts(rows, column):
        return False
    texts = [layout.prompt_text(row) for row in rows]
    # Where ids and texts pair off, the text is used: it also joins files that number differently.
    return None in texts or len(set(texts)) < len({key for _, key in keys})


def _setting(name: str, value: Any) -> tuple[str, Any]:
    return name, cells.as_named(name, value)


_known_setting = functools.lru_cache(maxsize=1024, typed=True)(_setting)


def _holds_settings(name: str) -> bool:
    words = ("param", "config", "setting", "meta", "option", "arg", "request", "sampling", "llm")
    return any(word in name.lower() for word in words)


def _text(value: Any) -> str:
    if isinstance(value, dict) and is_request(value) and (prompt := prompt_of(value)):
        return prompt.content
    return cells.as_text(without_reply(value) if isinstance(value, list) else value)
