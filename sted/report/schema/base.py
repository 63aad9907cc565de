"""What every report shares: its dump as JSON data, its late parts, and the ways to show it."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, cast

from sted.extras import require
from sted.garbage import collector_paused
from sted.notes import Note, Severity, at_least
from sted.plain import printable

Interval = tuple[float, float]
Verdict = Literal["better", "worse", "can't tell"]
Part = TypeVar("Part")

FORMAT_VERSION = 2
UNSAVED = {"saved": False}  # the metadata of a field that `dump` leaves out
LONG_LIST = 1000

_LEAVES = frozenset([str, int, float, bool, type(None)])


@dataclass(frozen=True, kw_only=True)
class FigureChange:
    """One metric on both sides, paired by prompt.

    Attributes:
        interval: The 95% interval of `change`, which is `after` less `before`, over prompts like
            these. In `sted.ab` the p-values speak of these very prompts.
        p_value: The chance of a change this large if the sides were interchangeable.
        adjusted_p_value: The same, allowing for the other metrics tested. It decides.
        more_prompts: Where the verdict is "can't tell", about how many more would show a change
            of the size seen; None if nothing moved.
    """

    before: float
    after: float
    change: float
    interval: Interval
    p_value: float
    adjusted_p_value: float
    verdict: Verdict
    n_prompts: int
    more_prompts: int | None


def dump(value: Any, stream: bool = False) -> Any:
    """A result, or any part of one, as plain JSON data.

    A class adds keys, or replaces some, by a method `_saved`. With `stream`, a long list becomes
    an iterator, so that a large report can be printed without a copy of it in memory, and a
    report's `streamed` stands in for `_saved`.
    """
    kind: Any = type(value)
    if keys := _keys(kind):
        if own := (stream and getattr(value, "streamed", None)) or getattr(value, "_saved", None):
            saved = own()
            found = {key: None if key in saved else getattr(value, key) for key in keys} | saved
        elif isinstance(value, tuple):
            found = dict(zip(keys, value, strict=False))
        else:
            found = {key: getattr(value, key) for key in keys}
    elif isinstance(value, (list, tuple)):
        if stream and len(value) > LONG_LIST:
            return map(dump, value)
        return [x if type(x) in _LEAVES else dump(x, stream) for x in value]
    elif isinstance(value, dict):
        found = {str(key): x for key, x in value.items()}
    else:
        return str(value) if isinstance(value, Note) else printable(value)
    for key, x in found.items():
        if type(x) not in _LEAVES:
            found[key] = dump(x, stream)
    return found


@functools.cache
def _keys(kind: Any) -> tuple[str, ...]:
    """The saved attributes of a dataclass or a named tuple; none for any other type."""
    if not dataclasses.is_dataclass(kind):
        return getattr(kind, "_fields", ())
    names = [each.name for each in dataclasses.fields(kind) if each.metadata != UNSAVED]
    return (*(["format_version"] if hasattr(kind, "format_version") else []), *names)


def frame(rows: Iterable[dict[str, Any]], columns: list[str] | None = None) -> Any:
    return require("pandas", "plot").DataFrame(rows, columns=columns)


@dataclass(frozen=True, slots=True)
class _Later:
    compute: Callable[[], Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return list.pop, ([self.compute()],)  # a pickle holds the value, as a closure has no form


def later(compute: Callable[[], Part]) -> Part:
    """A value for a field of a `Lazy` class that is computed when it is first read, and once.

    `dataclasses.replace` reads every field, and so computes it.
    """
    return cast(Part, _Later(compute))


class Lazy:
    """A result any of whose fields may be given as `later(...)`."""

    __slots__ = ()

    if not TYPE_CHECKING:  # which would take any name for an attribute

        def __getattribute__(self, name: str) -> Any:
            value = object.__getattribute__(self, name)
            if type(value) is _Later:
                value = value.compute()
                object.__setattr__(self, name, value)
            return value


class Report(Lazy):
    """A result that shows itself."""

    format_version = FORMAT_VERSION

    @collector_paused()
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dump(self)

    def summary(self, full: bool = False) -> str:
        """The report as the command prints it, or with `full` as it does with `--full`."""
        from sted.report import outline, text

        return text.to_text(outline.blocks_of(self, full))

    def to_markdown(self, full: bool = False) -> str:
        """The same, for a pull request."""
        from sted.report import outline, text

        return text.to_markdown(outline.blocks_of(self, full))

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from sted.report import outline, page

        return page.to_fragment(outline.blocks_of(self))


class Paged(Report):
    """A report that also has a page of its own."""

    def to_html(self) -> str:
        """The page that `--html` writes: one file that works offline."""
        from sted.report import page

        return page.to_html(self)


@dataclass(frozen=True, kw_only=True, repr=False)
class Groups(Paged, Generic[Part]):
    """One report for each group of a log, to iterate over or to index."""

    groups: list[Part]
    notes: list[Note] = field(default_factory=list)

    @property
    def warnings(self) -> list[Note]:
        """The notes that every form of the report shows."""
        return at_least(Severity.CAUTION, self.notes)

    def __iter__(self) -> Iterator[Part]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, index: int) -> Part:
        return self.groups[index]

    def _saved(self) -> dict[str, Any]:
        return {"warnings": self.warnings}
