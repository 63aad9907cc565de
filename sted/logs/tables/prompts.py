"""Which of a table's rows are runs of one prompt. An id gives way to the inputs beside it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sted.errors import InputError
from sted.logs.formats.requests import is_request, prompt_of
from sted.logs.options import LogOptions
from sted.logs.run import Group
from sted.logs.tables import cells
from sted.logs.tables.columns import (
    Column,
    Rows,
    cell,
    cell_getter,
    find_column,
    show_names,
    shown,
    usual_columns,
)
from sted.logs.transcripts import asked_in
from sted.notes import Gravity, Note
from sted.replies.messages import role_of, text_of
from sted.replies.nested import dig, listed

PART = " » "  # between an id and what sets one of its prompts apart


@dataclass(frozen=True, kw_only=True)
class Transcripts:
    """A column of conversations that hold the model's replies too.

    Attributes:
        agent: Tools ran in some.
        dialogue: An agent's user speaks again, and may be a model that opens each run differently.
    """

    column: str
    agent: bool
    dialogue: bool


class Prompts:
    """Where a table keeps what was asked.

    Attributes:
        texts: The columns that make up the prompt's text.
        systems: Those with a system prompt.
        id: The column that names the prompt; None if the text alone does.
        id_needs_text: Most ids cover several prompts, as a document's does its questions.
    """

    def __init__(self, names: list[str], transcripts: Transcripts | None, variant: Column | None):
        self.transcripts = transcripts
        self.texts = usual_columns(names, "prompt")
        if transcripts and transcripts.column not in self.texts:
            self.texts.append(transcripts.column)
        self.contexts = usual_columns(names, "context")
        self.systems = usual_columns(names, "system")
        self.tools = usual_columns(names, "tools")
        self.variant_column = variant
        self.id_needs_text = False
        self.use_id(None)

    def use_id(self, column: Column | None) -> None:
        self.id, self._id_in = column, cell_getter(column)

    def own_id(self, row: dict[str, Any]) -> str:
        """The row's id, as text; empty if it has none."""
        key = self._id_in(row)
        if type(key) is str and key.isascii() and "\r" not in key:
            return key.strip()
        return "" if cells.is_blank(key) else _spelled(key)[0]

    def variant(self, row: dict[str, Any]) -> str | None:
        """Which wording of its prompt the row was given."""
        value = cell(row, self.variant_column)
        return None if cells.is_blank(value) else cells.content_id(_spelled(value)[0])

    def asked(self, row: dict[str, Any]) -> tuple[str, str]:
        """All that the row's user asked, and the part of it that a person calls the prompt."""
        if len(self.texts) == 1 and not (self.contexts or self.transcripts):
            return _spelled(row.get(self.texts[0]))
        parts = [_spelled(self._asking(row, name)) for name in self.texts]
        if self.texts and not any(content for content, _ in parts):
            return "", ""
        parts += [_spelled(row.get(name)) for name in self.contexts]
        contents, texts = zip(("", ""), *parts, strict=True)
        return _joined(*contents), _joined(*texts)

    def system(self, row: dict[str, Any]) -> str:
        """The row's system prompt."""
        parts = [_spelled(row.get(name))[0] for name in self.systems]
        if self.transcripts and self.transcripts.dialogue:
            messages = listed(cells.structure_in(row.get(self.transcripts.column)))
            parts += [text_of(each) for each in messages if role_of(each) == "system"]
        return _joined(*parts)

    def describe(self) -> str:
        texts = [*self.texts, *self.contexts, *self.systems]
        return " + ".join([shown(self.id), *texts * self.id_needs_text] if self.id else texts)

    def _asking(self, row: dict[str, Any], name: str) -> Any:
        value = row.get(name)
        if self.transcripts and name == self.transcripts.column:
            return asked_in(listed(cells.structure_in(value)), self.transcripts.agent)
        return value


def find_prompts(
    rows: Rows,
    names: list[str],
    transcripts: Transcripts | None,
    group: Callable[[dict[str, Any]], Any],
    options: LogOptions,
) -> Prompts:
    """How the prompts are told apart in a table that starts with `rows`.

    Args:
        rows: The first rows.
        names: The columns that may say what was asked.
        transcripts: The column of conversations, if there is one.
        group: Gives a row's settings.
        options: The user's own choices.

    Raises:
        InputError: No column says which runs share a prompt.
    """
    variant = find_column(rows, "variant", options.variant) if options.variant else None
    prompts = Prompts([name for name in names if (name,) != variant], transcripts, variant)
    texts = [prompts.asked(row)[0] for row in rows]

    def texts_by_id(column: Column) -> list[list[str]]:
        found: dict[Any, list[str]] = {}
        for row, text in zip(rows, texts, strict=True):
            key = group(row), _spelled(cell(row, column))[0], prompts.variant(row)
            found.setdefault(key, []).append(text)
        return list(found.values())

    def names_prompts(column: Column) -> bool:
        """A bare `id` may number the prompts, the rows or the repeats; the texts tell which."""
        by_id = texts_by_id(column)
        if len(by_id) == len(rows) or (any(map(_differ, by_id)) and not _is_dialogue(prompts)):
            return False
        # Where ids and texts pair off, the text is used: it also joins files numbered differently.
        ids = {_spelled(cell(row, column))[0] for row in rows}
        return not all(texts) or len(set(texts)) != len(ids)

    sure, bare = usual_columns(names, "prompt_id"), usual_columns(names, "id")
    if options.prompt is not None:
        prompts.use_id(find_column(rows, "prompt", options.prompt))
        if (name := shown(prompts.id or ())) in prompts.texts:
            prompts.texts = [name]
    elif sure:
        prompts.use_id((sure[0],))
        several = list(map(_differ, texts_by_id((sure[0],))))
        is_plain = all(texts) and variant is None and not _is_dialogue(prompts)
        prompts.id_needs_text = is_plain and 2 * sum(several) > len(several)
    elif bare and (not prompts.texts or options.references or names_prompts((bare[0],))):
        prompts.use_id((bare[0],))
    elif not prompts.texts:
        raise InputError(
            "can't tell which runs share a prompt; name the column that they share with --prompt, "
            f"or add a prompt_id to each row. The columns are {show_names(rows)}"
        )
    return prompts


@dataclass
class Namer:
    """Names each run's prompt, across all the tables of a log.

    The first run under an id shows what it stands for. A later one with another input or setting
    gets a name of its own, unless the user's `--prompt` or `--by` says to pool them.
    """

    options: LogOptions
    _first: dict[Any, tuple[int | None, ...]] = field(default_factory=dict)
    _found: dict[tuple[str, bool], str] = field(default_factory=dict)

    def name(
        self, row: dict[str, Any], prompts: Prompts, by: Group, settings: Group | None
    ) -> tuple[str, str | None]:
        """The id and the text of the row's prompt. `settings` is None if the row can't say."""
        content, text = prompts.asked(row) if prompts.texts or prompts.contexts else ("", "")
        system = prompts.system(row) if prompts.systems or prompts.transcripts else ""
        if prompts.id is None:
            if not content:
                raise InputError(f"no value for {prompts.texts[0]!r}")
            name = cells.content_id(_joined(content, system), _joined(text, system))
            inputs: tuple[Any, ...] = None, None
        else:
            if not (name := cells.content_id(prompts.own_id(row))):
                raise InputError(f"no value for {shown(prompts.id)!r}")
            if prompts.id_needs_text:
                name += PART + cells.content_id(content, text)
            # The text, and with it the system prompt, may stand on only one of a prompt's rows.
            inputs = content or None, system or (None if prompts.texts and not content else "")
        tools = "".join([_spelled(row.get(each))[0] for each in prompts.tools])
        if inputs[0] or inputs[1] or tools or settings or self._first:
            key = (by, name, prompts.variant(row)) if prompts.variant_column else (by, name)
            parts = (*inputs, tools, settings)
            hashes = tuple([None if part is None else hash(part) for part in parts])
            if self._first.setdefault(key, hashes) != hashes:
                name = self._apart(name, key, parts, prompts, text)
        return name, (_joined(text, system) if system else text) or None

    def notes(self) -> list[Note]:
        return [
            Note(f"{_DIFFERENCES[what]} differ, as in {example}; {remedy}", Gravity.CAUTION)
            for (what, is_apart), example in self._found.items()
            for remedy in [_REMEDIES[what == "settings", is_apart]]
        ]

    def _apart(
        self, name: str, key: Any, parts: tuple[Any, ...], prompts: Prompts, text: str
    ) -> str:
        first = self._first[key] = tuple(
            hash(part) if known is None and part is not None else known
            for known, part in zip(self._first[key], parts, strict=True)
        )
        marks = []
        for what, known, part in zip(_DIFFERENCES, first, parts, strict=True):
            if part is None or hash(part) == known:
                continue
            if what == "settings":
                is_apart = self.options.by is None
                label = ", ".join(f"{name}={value}" for name, value in part) or "no settings"
                mark = cells.content_id(label)
            else:
                is_opening = what == "texts" and _is_dialogue(prompts)
                is_apart = self.options.prompt is None and not is_opening
                mark = cells.content_id(part, text if what == "texts" else None) or f"no {what}"
            self._found.setdefault((what, is_apart), repr(f"{name[:60]}{PART}{mark[:60]}"))
            marks += [mark] * is_apart
        return PART.join([name, *marks])


_DIFFERENCES = {
    "texts": "under one id, the prompts' texts",
    "system prompt": "under one id, the system prompts",
    "tools": "within one prompt, the tools on offer",
    "settings": "within one prompt and group, the settings",
}
_REMEDIES = {
    (False, True): "each is counted as a prompt of its own. To pool them, name the id's column "
    "with --prompt; if they are wordings of one prompt, add --variant",
    (False, False): "they are scored as one prompt",
    (True, True): "each is counted as a prompt of its own. To compare them, name them with --by",
    (True, False): "--by leaves them out, so they are pooled",
}


def _is_dialogue(prompts: Prompts) -> bool:
    return prompts.transcripts is not None and prompts.transcripts.dialogue


def _differ(texts: list[str]) -> bool:
    return len(set(filter(None, texts))) > 1


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _spelled(value: Any) -> tuple[str, str]:
    """A cell's whole content in one spelling, and what to show of it."""
    if type(value) is str:
        return (text := cells.as_text(value)), text
    if cells.is_blank(value) or (isinstance(value, list) and not value):
        return "", ""
    is_chat = role_of(dig(value, 0)) or (isinstance(value, dict) and is_request(value))
    if is_chat and (asked := prompt_of(value)):
        return asked.content, asked.text or asked.content
    return (text := cells.as_text(value)), text
