"""A comparison as a diff that a person can read."""

from collections.abc import Mapping, Sequence
from typing import Any

from sted.render import phrases
from sted.render.blocks import Block, Heading, Lines, Paragraph

Data = Mapping[str, Any]

_MOST_SHOWN = 50
_MEANINGS = {
    "identical": "equal as JSON",
    "equivalent": "the same facts, written another way",
    "changed": "the facts differ",
    "broken": "the shape differs",
}


def comparison_blocks(comparison: Data) -> list[Block]:
    """From `Comparison.to_dict()`."""
    scores = ", ".join(
        f"{name} {phrases.figure(comparison[name])}"
        for name in ("score", "structure", "content", "worst")
    )
    verdict = comparison["verdict"]
    blocks: list[Block] = [Heading(f"{verdict}: {_MEANINGS[verdict]}"), Paragraph(scores)]
    for matters, title in ((True, "What matters"), (False, "What does not")):
        if chosen := [each for each in comparison["differences"] if each["matters"] is matters]:
            blocks += [Heading(f"{title} ({len(chosen):,})"), difference_lines(chosen)]
    return blocks


def difference_lines(differences: Sequence[Data], most: int = _MOST_SHOWN) -> Lines:
    """Each difference's path and reason, then its two values."""
    lines = []
    for each in differences[:most]:
        in_right_only, in_left_only = each["absent"] == "left", each["absent"] == "right"
        where = phrases.path(each["right_path"] if in_right_only else each["path"])
        lines.append(f"{where}  {each['kind']}: {each['reason']}")
        left, right = phrases.contrast(each["left"], each["right"], 90)
        if each["kind"] != "reordered":
            lines += [f"  - {left}"] * (not in_right_only) + [f"  + {right}"] * (not in_left_only)
    if len(differences) > most:
        lines.append(f"and {len(differences) - most:,} more")
    return Lines(lines)
