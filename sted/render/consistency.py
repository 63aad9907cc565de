"""A consistency report as text: the finding first, then the figures, then what is to blame."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sted.render import phrases
from sted.render.blocks import Block, Heading, Lines, Paragraph, Table
from sted.render.comparison import difference_lines
from sted.render.selections import group_names, without_preamble

Data = Mapping[str, Any]

_MOST_GROUPS_IN_DETAIL = 6
_DIGEST = re.compile(r" #[0-9a-f]{12}$")
_LEVELS = ((0.95, "very high"), (0.85, "high"), (0.70, "moderate"), (0.50, "low"), (0, "very low"))
# A figure's key, its name and what it means.
FIGURES = (
    ("agreement", "agreement", "two runs are both valid and the same"),
    ("exact_agreement", "exact agreement", "both valid and identical"),
    ("agreement_when_valid", "agreement when valid", "invalid runs left out"),
    ("mean_validity", "validity", "a run holds a usable answer"),
    ("mean_consistency", "mean consistency", "how much of two valid runs agrees"),
    ("mean_c_adj", "adjusted consistency", "the same, times validity"),
    ("accuracy", "accuracy", "a run is wholly right"),
    ("f1", "F1", "of the fields, against the expected answer"),
)


def groups_blocks(reports: Data) -> list[Block]:
    """From `ConsistencyReports.to_dict()`."""
    groups = reports["groups"]
    if len(groups) == 1:
        return report_blocks(groups[0])
    shared, names = group_names(groups)
    name_of = dict(zip(map(id, groups), names, strict=True))
    title = f"{shared}: " * bool(shared) + f"{len(groups)} groups, by agreement"
    if any(2 * group["n_empty"] > group["total_runs"] for group in groups):
        title += "; those that mostly say nothing come last"
    blocks: list[Block] = [Heading(title), ranking_table(groups)]
    warned = defaultdict(list)
    for group in groups:
        for warning in group["warnings"]:
            warned[warning].append(name_of[id(group)])
    for warning, some in warned.items():
        whom = "all groups" if len(some) == len(groups) else "; ".join(some)
        blocks.append(Paragraph(f"Warning ({whom}): {warning}."))
    detailed = [group for group in groups if group["agreement"] is not None]
    if len(detailed) > _MOST_GROUPS_IN_DETAIL:
        detailed = sorted(detailed, key=lambda group: group["agreement"])[:3]
        blocks.append(Paragraph("The least consistent groups follow; --html and --json have all."))
    for group in detailed:
        blocks += [*_opening(group, name_of[id(group)]), *_details(group, rows=5, diffs=0)]
    return blocks


def report_blocks(report: Data) -> list[Block]:
    """From `ConsistencyReport.to_dict()`."""
    warnings = [Paragraph(f"Warning: {each}.") for each in report["warnings"]]
    return [
        *_opening(report, group_names([report])[0]),
        *warnings,
        _figures(report),
        *_details(report, rows=8, diffs=1),
    ]


def finding(report: Data) -> str:
    """The report in a sentence or two."""
    if report["agreement"] is None:
        return "Agreement can't be measured, as no prompt has two runs."
    if not report["mean_validity"]:
        return "No run holds a usable answer, so none agree."
    bounds = " to ".join(map(phrases.percent, report["intervals"]["agreement"]))
    sentence = (
        f"Two runs of a prompt agree {phrases.percent(report['agreement'])} of the time "
        f"(95% interval: {bounds})."
    )
    causes = []
    if report["invalid"] and report["agreement_when_valid"] is not None:
        causes.append((report["agreement_when_valid"], "the invalid runs"))
    causes += [(each["agreement_without"], path) for path, each in report["fields"].items() if path]
    level, cause = max(causes, key=lambda each: each[0], default=(0, ""))
    if level >= report["agreement"] + 0.01:
        sentence += f" Without {cause} it would be {phrases.percent(level)}."
    return sentence


def _opening(report: Data, name: str) -> list[Block]:
    even = report["n_runs"] * report["n_prompts"] == report["total_runs"]
    size = (
        f"{phrases.count(report['n_prompts'], 'prompt')}, "
        f"{'' if even else 'mostly '}{phrases.count(report['n_runs'], 'run')} each"
    )
    return [
        Heading(f"{name}: {size}" if name else size),
        Paragraph(finding(report)),
    ]


def ranking_table(groups: Sequence[Data]) -> Table:
    columns = {
        "agreement": "agreement",
        "exact_agreement": "exact",
        "mean_validity": "validity",
        "mean_consistency": "consistency",
        "accuracy": "accuracy",
        "f1": "F1",
    }
    first, *rest = [
        key for key in columns if key == "agreement" or any(g[key] is not None for g in groups)
    ]
    any_empty = any(group["n_empty"] for group in groups)
    headers = ["group", ">prompts", ">agreement", ">95% interval"]
    headers += [f">{columns[key]}" for key in rest] + [">empty"] * any_empty
    rows = [
        [
            name,
            _paired_prompts(group),
            phrases.figure(group[first]),
            phrases.interval(group["intervals"].get(first)),
            *(phrases.figure(group[key]) for key in rest),
            *[phrases.percent(group["n_empty"] / group["total_runs"])] * any_empty,
        ]
        for group, name in zip(groups, group_names(groups)[1], strict=True)
    ]
    return Table(headers, rows)


def _paired_prompts(report: Data) -> str:
    """`20 of 30` where ten have a single run."""
    paired = f"{report['n_prompts'] - report['n_unpaired']:,} of " * bool(report["n_unpaired"])
    return f"{paired}{report['n_prompts']:,}"


def _figures(report: Data) -> Table:
    rows = []
    for key, name, meaning in FIGURES:
        if report[key] is None and key in ("accuracy", "f1"):
            continue
        if key == "mean_consistency" and report[key] is not None:
            level = next(word for floor, word in _LEVELS if report[key] >= floor)
            meaning = f"{meaning}: {level}"
        bounds = phrases.interval(report["intervals"].get(key))
        rows.append([name, phrases.figure(report[key]), bounds, meaning])
    return Table(["figure", ">value", ">95% interval", "meaning"], rows)


def _details(report: Data, *, rows: int, diffs: int) -> list[Block]:
    prompts = {each["prompt_id"]: each for each in report["per_prompt"]}
    worst = [prompts[name] for name in report["worst_prompts"] if prompts[name]["agreement"] < 1]
    blocks = [*_invalid(report), *_fields(report, rows)]
    if worst:
        unsteady = sum(each["agreement"] not in (None, 1) for each in report["per_prompt"])
        title = f"Least consistent prompts ({unsteady:,} of {report['n_prompts']:,} vary or fail)"
        blocks += [Heading(title), _prompts(worst[:rows])]
    for prompt in [each for each in worst if len(each["answers"]) > 1][:diffs]:
        blocks += answer_blocks(prompt)
    return blocks + _correctness(report, rows)


def answer_blocks(prompt: Data) -> list[Block]:
    """How a prompt's second answer differs from its first."""
    first, second = prompt["answers"][:2]
    title = (
        f"{phrases.shorten(prompt['prompt_id'], 50)}: its typical answer "
        f"(-, {phrases.count(first['count'], 'run')}) against the next "
        f"(+, {phrases.count(second['count'], 'run')})"
    )
    changes = [each for each in second["differences"] if each["matters"]] or second["differences"]
    return [Heading(title), difference_lines(changes, 5)]


def _invalid(report: Data) -> list[Block]:
    if not report["invalid"]:
        return []
    rows = [
        [kind, f"{number:,}", phrases.shorten(report["invalid_examples"][kind], 240)]
        for kind, number in report["invalid"].items()
    ]
    title = f"Invalid runs ({sum(report['invalid'].values()):,} of {report['total_runs']:,})"
    return [Heading(title), Table(["kind", ">runs", "the first"], rows)]


def _fields(report: Data, most: int) -> list[Block]:
    fields = list(report["fields"].values())
    if not fields:
        return []
    rows = [
        [
            phrases.path(each["path"]),
            phrases.percent(each["differs"]),
            phrases.figure(each["agreement_without"]),
            example_text(each["examples"][0]).replace("\n", " or "),
        ]
        for each in fields[:most]
    ]
    title = "Fields that differ" + (f" ({most} of {len(fields):,})" if len(fields) > most else "")
    return [
        Heading(title),
        Table(["field", ">differs", ">agreement without", "for example"], rows),
    ]


def example_text(example: Data) -> str:
    left, right = phrases.contrast(example["left"], example["right"], 44)
    if example["absent"]:
        present = example["left" if example["absent"] == "right" else "right"]
        return f"{phrases.value(present, 34)} or absent"
    if example["kind"] == "moved":
        return "the same item, at another position"
    return f"{left} or {right}" if len(left + right) <= 44 else f"{left}\n{right}"


def _prompts(prompts: Sequence[Data]) -> Table:
    # A long prompt's id is its opening and a digest; of one template's, the rest says more.
    texts = [
        each["prompt" if _DIGEST.search(each["prompt_id"]) else "prompt_id"] for each in prompts
    ]
    distinct = len(set(texts)) == len(texts)
    names = without_preamble(texts if distinct else [each["prompt_id"] for each in prompts])
    rows = [
        [
            phrases.shorten(name, 32),
            phrases.figure(each["agreement"]),
            answer_counts(each),
            phrases.shorten(", ".join(map(phrases.path, each["fields"])), 44),
        ]
        for each, name in zip(prompts, names, strict=True)
    ]
    return Table(["prompt", ">agreement", "runs by answer", "differs in"], rows)


def answer_counts(prompt: Data) -> str:
    """`6+3, 1 invalid`."""
    counts = [str(answer["count"]) for answer in prompt["answers"]]
    valid = "+".join(counts)
    if prompt["n_answers"] > 5 or len(counts) < prompt["n_answers"]:
        valid = phrases.count(prompt["n_answers"], "answer")
    invalid = prompt["n_runs"] - prompt["n_valid"]
    return ", ".join(filter(None, [valid, f"{invalid:,} invalid" * bool(invalid)]))


def _correctness(report: Data, most: int) -> list[Block]:
    if report["accuracy"] is None:
        return []
    every = list(report["pass_k"].items())
    shown = every if len(every) <= 5 else [*every[:3], every[4], every[-1]]
    passes = ", ".join(f"pass^{k} {phrases.figure(chance)}" for k, chance in shown)
    lines = [f"The chance that k runs are all right: {passes}."]
    steady = report["consistently_wrong"]
    varied = report["always_wrong"][len(steady) :]
    for title, names in (("Consistently wrong", steady), ("Always wrong, in several ways", varied)):
        if names:
            listed = ", ".join(phrases.shorten(name, 32) for name in names[: 2 * most])
            more = ", …" * (len(names) > 2 * most)
            lines.append(f"{title} ({phrases.count(len(names), 'prompt')}): {listed}{more}")
    return [Heading("Right and wrong"), Lines(lines)]
