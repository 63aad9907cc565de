"""Before against after, as text."""

from collections.abc import Mapping, Sequence
from typing import Any

from sted.render import phrases
from sted.render.blocks import Block, Heading, Paragraph, Table
from sted.render.comparison import difference_lines
from sted.render.selections import group_names

Data = Mapping[str, Any]

_MOST_ROWS = 8
_MOST_DIFFS = 3
_UNSURE = "Can't tell: no figure changed by more than chance would explain."


def ab_blocks(report: Data) -> list[Block]:
    """From `ABReport.to_dict()`."""
    blocks: list[Block] = [Heading(ab_title(report)), Paragraph(ab_finding(report))]
    blocks += [Paragraph(f"Warning: {each}.") for each in report["warnings"]]
    blocks += [changes_table(report["changes"])]
    if "agreement" in report["changes"]:
        blocks += drift_blocks(report["drift"])
    if report["moved_prompts"]:
        blocks += [Heading("Prompts that moved most"), _moves("prompt", report["moved_prompts"])]
    if report["moved_fields"]:
        blocks += [Heading("Fields that moved most"), _moves("field", report["moved_fields"])]
    for side in ("before", "after"):
        if ids := report[f"only_{side}"]:
            listed = ", ".join(phrases.shorten(each, 32) for each in ids[:_MOST_ROWS])
            more = ", …" * (len(ids) > _MOST_ROWS)
            blocks.append(Paragraph(f"Only {side} ({len(ids):,}): {listed}{more}"))
    return blocks


def ab_title(report: Data) -> str:
    shared, (before, after) = group_names([report["before"], report["after"]])
    size = phrases.count(report["n_prompts"], "prompt")
    if before == after:
        return f"Before against after: {size}"
    return f"Before ({before}) against after ({after}): " + f"{shared}, " * bool(shared) + size


def ab_finding(report: Data) -> str:
    """The report in a sentence or two."""
    parts = []
    for verdict in ("worse", "better"):
        names = [
            figure_name(name) for name, c in report["changes"].items() if c["verdict"] == verdict
        ]
        if names:
            parts.append(f"{verdict} in {' and '.join(names)}")
    sentence = f"After is {', but '.join(parts)}." if parts else _UNSURE
    if report["drift"] and report["drift"]["detected"]:
        sentence += " The answers drifted: runs agree less across the sides than within them."
    return sentence


def figure_name(figure: str) -> str:
    return "F1" if figure == "f1" else figure


def changes_table(changes: Data) -> Table:
    rows = []
    for name, each in changes.items():
        verdict = each["verdict"]
        if each["more_prompts"] is None:
            verdict += ": no change seen"
        elif each["p_value"] < 0.05 <= each["adjusted_p_value"]:
            verdict += ": borderline, with several figures tested"
        elif each["more_prompts"]:
            verdict += f": needs about {phrases.count(each['more_prompts'], 'more prompt')}"
        rows.append(
            [
                figure_name(name),
                phrases.figure(each["before"]),
                phrases.figure(each["after"]),
                phrases.signed(each["change"]),
                " to ".join(phrases.signed(bound, 2) for bound in each["interval"]),
                phrases.p_value(each["adjusted_p_value"]),
                verdict,
            ]
        )
    headers = ["figure", ">before", ">after", ">change", ">95% interval", ">adjusted p", "verdict"]
    return Table(headers, rows)


def drift_blocks(drift: Data | None) -> list[Block]:
    if drift is None:
        return [Paragraph("Drift can't be tested: no prompt has two valid runs on each side.")]
    blocks: list[Block] = [
        Heading("Drift" if drift["detected"] else "No drift found"),
        Paragraph(
            f"Valid runs agree {phrases.figure(drift['within'])} within the less steady side and "
            f"{phrases.figure(drift['across'])} across the sides "
            f"(p {phrases.p_value(drift['p_value'])}). Steady on both sides, on different answers: "
            f"{drift['n_drifted']:,} of {phrases.count(drift['n_prompts'], 'prompt')}."
        ),
    ]
    for prompt in drift["prompts"][:_MOST_DIFFS] if drift["detected"] else ():
        changes = [each for each in prompt["differences"] if each["matters"]]
        title = f"{phrases.shorten(prompt['prompt_id'], 60)}: before (-) against after (+)"
        blocks += [Heading(title), difference_lines(changes, 3)]
    return blocks


def _moves(what: str, moves: Sequence[Data]) -> Table:
    rows = [
        [
            phrases.shorten(phrases.path(each["name"]), 60),
            figure_name(each["figure"]),
            phrases.figure(each["before"]),
            phrases.figure(each["after"]),
        ]
        for each in moves[:_MOST_ROWS]
    ]
    return Table([what, "figure", ">before", ">after"], rows)
