"""What each group's runs take, beside what they give."""

import math
from collections.abc import Sequence
from typing import Literal

from sted.render.blocks import Block, GroupLink, Section, Share, Table, Text
from sted.render.data.consistency import GroupData
from sted.render.names import group_names
from sted.render.sections.finding import ranking_figure
from sted.render.selections import figure_of

Measure = Literal["tokens", "seconds", "cost"]

_MEASURES: tuple[Measure, ...] = ("tokens", "seconds", "cost")
_GROUPS_IN_TEXT = 12


def cost(groups: Sequence[GroupData]) -> list[Block]:
    usages = [usage for each in groups if (usage := each.get("usage"))]
    if len(usages) < 2:
        return []
    measures = [name for name in _MEASURES if any(each[name] is not None for each in usages)]
    graded = any(each["accuracy"] is not None for each in groups)
    figure = ranking_figure(groups)
    names = group_names(groups)[1]
    rows: list[list[Text]] = [
        [
            GroupLink(name),
            Share(figure_of(group, figure)),
            *[Share(group["accuracy"])] * graded,
            *[_amount(group, measure) for measure in measures],
            _winners([x for rival, x in zip(groups, names, strict=True) if _beats(rival, group)]),
        ]
        for group, name in zip(groups, names, strict=True)
    ]
    headers = ["group", f">{figure}", *[">accuracy"] * graded]
    headers += [*[f">{name} a run" for name in measures], "beaten on every count by"]
    hint = (
        "A group is beaten if another, on mostly the same prompts, is better on one count and "
        "worse on none. That goes by the figures: where intervals overlap, it may be chance."
    )
    return [Section("What it costs", [Table(headers, rows, most=_GROUPS_IN_TEXT)], hint=hint)]


def _beats(rival: GroupData, group: GroupData) -> bool:
    return rival["by"] in group.get("beaten_by", [])


def _winners(names: list[str]) -> Text:
    return [GroupLink(names[0]), f" and {len(names) - 1} more" * (len(names) > 1)] if names else ""


def _amount(group: GroupData, measure: Measure) -> str:
    usage = group.get("usage")
    if not usage or (mean := usage[measure]) is None:
        return "n/a"
    places = max(2 - math.floor(math.log10(mean)), 0) if mean > 0 else 0  # three digits
    bounds = " to ".join(f"{end:,.{places}f}" for end in usage["intervals"].get(measure, ()))
    known, runs = usage["n_runs"][measure], group["total_runs"] - group.get("n_outages", 0)
    return (
        f"{mean:,.{places}f}" + f" ({bounds})" * bool(bounds) + f", {known:,} runs" * (known < runs)
    )
