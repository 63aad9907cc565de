"""What of a report goes into a picture, so that the page and the plots show the same."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from rapidfuzz.distance import Prefix

from sted.errors import InputError
from sted.render import phrases
from sted.render.phrases import cut

Data = Mapping[str, Any]
Kind = Literal["consistency", "accuracy", "ab"]

_SHORT_PREAMBLE = 20
_MARKS: dict[Kind, str] = {"consistency": "per_prompt", "accuracy": "documents", "ab": "changes"}


class HeatMap(NamedTuple):
    """The worst prompts or documents, by the fields that are most to blame in them.

    Attributes:
        shares: One row for each of `names`, with a column for each of `paths`.
        meaning: What a share is of.
        caption: What is shown, of how much.
    """

    names: list[str]
    paths: list[str]
    shares: list[list[float]]
    meaning: str
    caption: str


def groups_of(data: Data) -> Sequence[Data]:
    return data.get("groups", [data])


def kind_of(data: Any) -> Kind:
    """Which report gave this `to_dict()`."""
    groups = groups_of(data) if isinstance(data, Mapping) else None
    first = groups[0] if groups and isinstance(groups, Sequence) else None
    for kind, mark in _MARKS.items():
        if isinstance(first, Mapping) and mark in first:
            if first.get("format_version", 1) != 1:
                raise InputError("this report was saved by a newer sted; upgrade to open it")
            return kind
    raise InputError("this is not the data of a consistency, accuracy or ab report")


def weakest(groups: Sequence[Data]) -> int:
    """The position of the group to look at first: the lowest that has fields to blame."""
    key = "agreement" if "agreement" in groups[0] else "f1"
    return min(range(len(groups)), key=lambda at: (not groups[at]["fields"], groups[at][key] or 0))


def both_ends(groups: Sequence[Data], most: int) -> Sequence[Data]:
    """The best and the worst, where there are too many."""
    return groups if len(groups) <= most else [*groups[: most // 2], *groups[-(most // 2) :]]


def worst_first(prompts: Sequence[Data]) -> list[Data]:
    """Least agreement first; prompts that have none come last."""
    return sorted(
        prompts,
        key=lambda each: (each["agreement"] is None, each["agreement"] or 0, each["c_adj"] or 0),
    )


def heat_map(report: Data, most_rows: int, most_fields: int) -> HeatMap:
    """Of one group of a consistency or an accuracy report."""
    if "per_prompt" in report:
        rows = {x["prompt_id"]: x["fields"] for x in worst_first(report["per_prompt"])}
        noun, which = "prompt", "whose valid runs differ"
        meaning = "share of pairs of valid runs that differ"
    else:
        rows = _mistakes_by_document(report["documents"])
        noun, which = "document", "with mistakes"
        meaning = "share of outputs with a mistake"
    flawed = [name for name, shares in rows.items() if shares]
    names = flawed[:most_rows]
    totals: dict[str, float] = defaultdict(float)
    for name in names:
        for path, share in rows[name].items():
            totals[path] += share
    paths = sorted(totals, key=lambda path: (-totals[path], path))[:most_fields]
    caption = (
        f"{some_of(len(names), len(flawed), noun)} {which}, "
        f"by {some_of(len(paths), len(report['fields']), 'field')}"
    )
    shares = [[rows[name].get(path, 0.0) for path in paths] for name in names]
    return HeatMap(names, paths, shares, meaning, caption)


def _mistakes_by_document(outputs: Sequence[Data]) -> dict[str, dict[str, float]]:
    """The share of a document's outputs that have each field wrong; the most mistakes first."""
    runs = Counter(each["prompt_id"] for each in outputs)
    wrong: dict[str, Counter[str]] = defaultdict(Counter)
    for each in outputs:
        wrong[each["prompt_id"]].update(each["wrong_fields"])
    return {
        name: {path: number / runs[name] for path, number in wrong[name].items()}
        for name in sorted(wrong, key=lambda name: -wrong[name].total() / runs[name])
    }


def by_temperature(groups: Sequence[Data]) -> dict[str, list[Data]]:
    """Groups that differ only in temperature, coldest first; empty unless some two do."""
    lines = defaultdict(list)
    for group in groups:
        rest = dict(group["by"])
        if isinstance(rest.pop("temperature", None), int | float):
            lines[phrases.group(rest)].append(group)
    if all(len(line) == 1 for line in lines.values()):
        return {}
    return {
        name: sorted(lines[name], key=lambda group: group["by"]["temperature"])
        for name in sorted(lines, key=lambda name: (len(lines[name]) == 1, name))
    }


def some_of(shown: int, total: int, noun: str) -> str:
    """`8 of 30 fields`, or `30 fields` if all are shown."""
    return f"{shown:,} of " * (shown < total) + phrases.count(total, noun)


def group_names(groups: Sequence[Data]) -> tuple[str, list[str]]:
    """What all the groups share, which may be nothing, and what sets each apart."""
    bys = [group["by"] for group in groups]
    shared = {k: v for k, v in bys[0].items() if all(by.get(k) == v for by in bys)}
    named = any(value is not None for value in shared.values())
    own = [{k: v for k, v in by.items() if k not in shared} for by in bys]
    lacked = " or ".join(dict.fromkeys(name for part in own for name in part))
    names = [
        phrases.group(part)
        if any(value is not None for value in part.values())
        else f"no {lacked}"
        if lacked
        else phrases.group(by)
        for part, by in zip(own, bys, strict=True)
    ]
    return phrases.shorten(phrases.group(shared), 160) * named, [cut(name, 160) for name in names]


def without_preamble(texts: Sequence[str]) -> list[str]:
    """Prompts from one template would all read the same once shortened, so drop their opening."""
    distinct = set(filter(None, texts))
    first, last = min(distinct, default=""), max(distinct, default="")
    shared = first[: Prefix.similarity(first, last)] * (first != last)
    start = max(shared.rfind(" "), shared.rfind("\n")) + 1
    return [f"…{text[start:]}" if text and start > _SHORT_PREAMBLE else text for text in texts]
