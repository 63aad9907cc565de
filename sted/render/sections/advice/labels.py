"""Labels: agreement beyond chance, and which flip into which."""

from sted.render import phrases
from sted.render.blocks import Block, FieldLink, Section, Share, Table, Text
from sted.render.data.advice import FlipData, LabelFieldData
from sted.render.data.consistency import GroupData

_FIELDS_IN_TEXT, _FLIPS_IN_TEXT = 2, 3


def labels(group: GroupData) -> list[Block]:
    fields = [each for each in group.get("labels", {}).values() if each["flips"]]
    if not fields:
        return []
    flips = [(each, flip) for each in fields for flip in each["flips"]]
    flips.sort(key=lambda item: -item[1]["share"] * item[0]["n_prompts"])
    headers = ["field", ">same label", ">beyond chance (α)", "most common"]
    tables = [
        Table(headers, list(map(_field, fields)), most=_FIELDS_IN_TEXT),
        Table(
            ["field", "flips between", ">pairs of runs", ">prompts"],
            [_flip(each["path"], flip) for each, flip in flips],
            most=_FLIPS_IN_TEXT,
        ),
    ]
    hint = (
        "A model that nearly always gives one label agrees with itself for free. Krippendorff's α "
        "is 1 if runs always give the same label, and 0 if they do so only as often as by chance."
    )
    return [Section("Labels that flip", tables, hint=hint)]


def _field(field: LabelFieldData) -> list[Text]:
    label, share = max(field["shares"].items(), key=lambda item: item[1])
    low, high = map(_alpha, field["intervals"]["alpha"])
    return [
        FieldLink(field["path"]),
        Share(field["agreement"], field["intervals"]["agreement"]),
        f"{_alpha(field['alpha'])} ({low} to {high})",
        f"{phrases.shorten(label, 28)}, {phrases.percent(share)}",
    ]


def _alpha(value: float) -> str:
    """It can be below 0, and near 0 it needs no more digits."""
    return phrases.figure(value, 2) if value > 0.5 else f"{value:z.2f}"


def _flip(path: str, flip: FlipData) -> list[Text]:
    left = phrases.value(flip["left"], 30)
    right = "no label" if flip["right"] is None else phrases.value(flip["right"], 30)
    share = Share(flip["share"], flip["intervals"]["share"])
    return [FieldLink(path), f"{left} and {right}", share, f"{flip['n_prompts']:,}"]
