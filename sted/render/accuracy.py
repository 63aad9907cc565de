"""Accuracy reports as text: the figures, then the worst fields with examples."""

from collections.abc import Mapping, Sequence
from typing import Any

from sted.render import phrases
from sted.render.blocks import Block, Heading, Lines, Paragraph, Table
from sted.render.selections import group_names

Data = Mapping[str, Any]

_MOST_FIELDS = 10
_MOST_EXAMPLES = 5
_MOST_GROUPS_IN_DETAIL = 12
_FIGURES = {"precision": "precision", "recall": "recall", "f1": "F1"}
_OUTCOMES = "right", "wrong", "missed", "invented"


def accuracy_blocks(data: Data) -> list[Block]:
    """From what `sted accuracy --json` prints."""
    groups = data["groups"]
    blocks: list[Block] = [Heading("Accuracy, best first"), ranking(groups)] * (len(groups) > 1)
    for group, name in list(zip(groups, _names(groups), strict=True))[:_MOST_GROUPS_IN_DETAIL]:
        blocks += _group(group, name)
    if len(groups) > _MOST_GROUPS_IN_DETAIL:
        rest = phrases.count(len(groups) - _MOST_GROUPS_IN_DETAIL, "more group")
        blocks.append(Paragraph(f"--json has the fields of {rest}."))
    return blocks


def bulk_blocks(result: Data) -> list[Block]:
    """From `BulkResult.to_dict()`."""
    figures = {name: result["metrics"][f"cm_{name}"] for name in _FIGURES}
    lines = [_figures(figures, result["intervals"])]
    if errors := result["errors"]:
        first = f"{errors[0]['doc_id']}: {phrases.shorten(errors[0]['error'])}"
        lines.append(f"{len(errors):,} unreadable, all fields missed; the first is {first}")
    rows = [
        [
            path,
            *(phrases.figure(field[f"cm_{name}"]) for name in _FIGURES),
            *(f"{field[name]:,}" for name in ("tp", "fd", "fn", "fa")),
        ]
        for path, field in result["field_metrics"].items()
    ]
    headers = ["field", *(f">{name}" for name in (*_FIGURES.values(), *_OUTCOMES))]
    title = Heading(phrases.count(result["document_count"], "document"))
    return [title, Lines(lines), Table(headers, rows)]


def _figures(values: Data, intervals: Data) -> str:
    parts = []
    for name, title in _FIGURES.items():
        bounds = phrases.interval(intervals.get(name))
        parts.append(f"{title} {phrases.figure(values[name])}" + f" ({bounds})" * bool(bounds))
    return ", ".join(parts)


def ranking(groups: Sequence[Data]) -> Table:
    rows = [
        [
            label,
            *(phrases.figure(group[name]) for name in _FIGURES),
            phrases.interval(group["intervals"].get("f1")),
            f"{group['total_runs']:,}",
            f"{group['n_invalid']:,}",
        ]
        for group, label in zip(groups, _names(groups), strict=True)
    ]
    figures = [f">{title}" for title in _FIGURES.values()]
    return Table(["group", *figures, ">95% interval", ">outputs", ">invalid"], rows)


def _names(groups: Sequence[Data]) -> list[str]:
    shared, names = group_names(groups)
    return names if len(groups) == 1 or not shared else [f"{shared}, {name}" for name in names]


def _group(group: Data, name: str) -> list[Block]:
    size = phrases.count(group["total_runs"], "output")
    if group["total_runs"] != group["n_documents"]:
        size += f" of {phrases.count(group['n_documents'], 'document')}"
    lines = [
        _figures(group, group["intervals"]),
        f"{size}, {phrases.percent(group['accuracy'])} without a mistake. Fields: "
        + ", ".join(f"{group['counts'][name]:,} {name}" for name in _OUTCOMES),
    ]
    if group["invalid"]:
        reasons = ", ".join(f"{number:,} {kind}" for kind, number in group["invalid"].items())
        first = next(each for each in group["documents"] if each["invalid"])
        lines += [
            f"{phrases.count(group['n_invalid'], 'invalid output')}, all fields missed: {reasons}",
            f"  first at {first['source']}: {phrases.shorten(first['invalid']['reason'], 120)}",
        ]
    lines += [f"Warning: {warning}." for warning in group["warnings"]]
    return [Heading(name), Lines(lines), *_fields(group)]


def _fields(group: Data) -> list[Block]:
    faulty = [each for each in group["fields"].values() if each["f1"] < 1]
    if not faulty:
        return []
    rows = [
        [
            phrases.path(each["path"]),
            phrases.figure(each["f1"]),
            *(f"{each['counts'][name]:,}" for name in _OUTCOMES),
        ]
        for each in faulty[:_MOST_FIELDS]
    ]
    title = "worst fields" + f" ({len(rows)} of {len(faulty):,})" * (len(faulty) > len(rows))
    blocks: list[Block] = [Table([title, ">F1", *(f">{name}" for name in _OUTCOMES)], rows)]
    examples = [each["examples"][0] for each in faulty if each["examples"]][:_MOST_EXAMPLES]
    return blocks + [Lines([x for each in examples for x in _example(each)])] * bool(examples)


def _example(mistake: Data) -> list[str]:
    expected, predicted = phrases.contrast(mistake["expected"], mistake["predicted"], 90)
    where = f"{phrases.shorten(mistake['prompt_id'], 40)}  {phrases.path(mistake['path'])}"
    lines = [f"{where}  {mistake['kind']}: {mistake['reason']}"]
    lines += [f"  expected  {expected}"] * (mistake["kind"] != "invented")
    lines += [f"  predicted {predicted}"] * (mistake["kind"] != "missed")
    return lines
