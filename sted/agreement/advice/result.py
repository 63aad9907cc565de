"""The part of a consistency report that says what to do next."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from sted.agreement.advice.coverage import Coverage
from sted.agreement.advice.labels import LabelField
from sted.agreement.advice.rewordings import Rewordings
from sted.agreement.advice.suggestions import Suggestion
from sted.agreement.advice.usage import MEASURES, UsageResult
from sted.agreement.advice.voting import VoteGain
from sted.errors import InputError
from sted.stats.intervals import Interval

Row = dict[str, Any]
TableName = Literal["voting", "coverage", "labels", "flips", "rewordings", "suggestions"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Advice:
    """Each is None, or empty, where the log gives it nothing to say; see docs/improving.md.

    Attributes:
        unanimous: The share of prompts whose runs are all valid and the same.
        modal_share: The share of a prompt's runs that give its most common answer.
        entropy: The semantic entropy of a prompt's answers, in nats.
        voting: For k = 1, 3, 5 and so on, the chance that a vote of k runs is right. Its
            intervals are named `vote@3`.
        pass_at_k: For each k, the chance that any of k runs is right; `pass@3`.
        coverage: How often an answer is right, by how many runs agree on it.
        labels: By path, the fields that hold labels from a closed set.
        usage: The tokens, time and cost of a run.
        beaten_by: The `by` of each group that is better on one count and worse on none: the figure
            by which groups are ranked, accuracy, and what `usage` has.
        suggestions: Rules, then mends. Their figures are estimates; `sted.suggest` measures them.
    """

    unanimous: float | None
    modal_share: float | None
    entropy: float | None
    voting: dict[int, float]
    pass_at_k: dict[int, float]
    vote_gain: VoteGain | None
    coverage: Coverage | None
    labels: dict[str, LabelField]
    rewordings: Rewordings | None
    usage: UsageResult | None
    beaten_by: list[dict[str, Any]]
    suggestions: list[Suggestion]


def advice_data(advice: Advice) -> dict[str, Any]:
    return {each.name: as_data(getattr(advice, each.name)) for each in dataclasses.fields(Advice)}


def as_data(value: Any) -> Any:
    """Results as JSON data."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {str(key): as_data(each) for key, each in value.items()}
    return [as_data(each) for each in value] if isinstance(value, list | tuple) else value


def advice_columns(advice: Advice) -> Row:
    """What a group's row of a frame says about rewordings and usage."""
    row: Row = {}
    if found := advice.rewordings:
        names = ("within", "across", "gap", "p_value", "apart")
        figures = _with_ends({name: getattr(found, name) for name in names}, found.intervals)
        row |= {f"rewordings_{name}": value for name, value in figures.items()}
    if usage := advice.usage:
        row |= _with_ends({name: getattr(usage, name) for name in MEASURES}, usage.intervals)
        row["beaten"] = bool(advice.beaten_by)
    return row


def advice_rows(
    advice: Advice, name: TableName, pass_k: Mapping[int, float], intervals: Mapping[str, Interval]
) -> list[Row]:
    """One table of the advice, given the report's pass^k and its intervals."""
    match name:
        case "voting":
            return list(_by_k(advice, pass_k, intervals))
        case "coverage":
            found = advice.coverage
            curves = {"": found.outputs, **found.fields} if found else {}
            return [{"path": path} | row_of(x) for path, curve in curves.items() for x in curve]
        case "labels":
            return [row_of(each) for each in advice.labels.values()]
        case "flips":
            fields = advice.labels.values()
            return [{"path": each.path} | row_of(flip) for each in fields for flip in each.flips]
        case "rewordings":
            return list(map(row_of, advice.rewordings.wordings if advice.rewordings else ()))
        case "suggestions":
            return [row_of(each) for each in advice.suggestions]
    raise InputError(f"there is no table {name!r}; use {', '.join(get_args(TableName))}")


def row_of(result: Any) -> Row:
    """An interval gives `NAME_low` and `NAME_high`; flips have a table of their own."""
    row = {
        name: value for name, value in vars(result).items() if name not in ("intervals", "flips")
    }
    return _with_ends(row, result.intervals)


def _with_ends(figures: Row, intervals: Mapping[str, Interval]) -> Row:
    row = dict(figures)
    for name, (low, high) in intervals.items():
        row |= {f"{name}_low": low, f"{name}_high": high}
    return row


def _by_k(
    advice: Advice, pass_k: Mapping[int, float], intervals: Mapping[str, Interval]
) -> Iterator[Row]:
    curves = {
        "voting": ("vote@", advice.voting),
        "pass_at_k": ("pass@", advice.pass_at_k),
        "pass_k": ("pass^", pass_k),
    }
    for k in sorted({*advice.voting, *pass_k}):
        figures = {name: curve.get(k) for name, (_, curve) in curves.items()}
        ends = {name: intervals[f"{sign}{k}"] for name, (sign, by_k) in curves.items() if k in by_k}
        yield {"k": k} | _with_ends(figures, ends)
