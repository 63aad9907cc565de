"""The page of a before and after report."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from sted.render import ab as text
from sted.render import phrases
from sted.render.ab import ab_finding, ab_title
from sted.render.page.charts import change_bar
from sted.render.page.document import document, opening
from sted.render.page.listing import Detail, Listing, Panel
from sted.render.page.marks import left_marks, right_marks
from sted.render.page.markup import Html, join, pointer, section, table, tag, warnings
from sted.render.page.outputs import lines_of
from sted.render.page.prompts import answer_panels, prompt_labels, prompt_warnings
from sted.render.selections import some_of

Data = Mapping[str, Any]

_MOST_ROWS = 15
_MOST_NAMES = 50
_MOST_ANSWERS = 3  # of a side
_SIDES = ("before", "after")
_SIGNS = {"better": "▲ ", "worse": "▼ ", "can't tell": ""}
_PROMPT_FIGURES = {"agreement": "agreement", "validity": "r_v", "accuracy": "accuracy", "f1": "f1"}


def ab_page(report: Data) -> str:
    """From `ABReport.to_dict()`."""
    subject, notes = phrases.shorten(ab_title(report), 400), report["notes"]
    labels = prompt_labels(report["before"]["per_prompt"])
    drifted, prompts = _drifted(report, labels), _prompts(report, labels)
    hint = (
        "The largest move first; a single one may be noise. "
        "Choose one to see each side's answers, marked against that side's most common one."
    )
    body = [
        opening("before and after", subject, tag("h1", ab_finding(report)), notes),
        warnings(report["warnings"]),
        _changes(report["changes"]),
        _drift(report["drift"], drifted),
        _invalid(report),
        _fields(report["moved_fields"]),
        prompts.section("Prompts", hint),
        [_unpaired(side, report[f"only_{side}"]) for side in _SIDES],
    ]
    listings = [drifted, prompts]
    return document(subject, body, listings, notes=notes, signature=report["signature"])


def _changes(changes: Data) -> Html:
    reach = max(abs(bound) for each in changes.values() for bound in each["interval"]) or 1
    plain = text.changes_table(changes)
    rows = [
        [
            tag("b", name),
            before,
            after,
            tag("b", change),
            change_bar(each["change"], each["interval"], reach),
            *rest,
            tag("span", _SIGNS[each["verdict"]] + verdict, data_verdict=each["verdict"]),
        ]
        for each, (name, before, after, change, *rest, verdict) in zip(
            changes.values(), plain.rows, strict=True
        )
    ]
    headers = [*plain.headers[:4], "~", *plain.headers[4:]]
    hint = (
        "Each change is paired by prompt, and the upright line marks none. "
        "The p-values allow for testing several figures."
    )
    return section("What changed", hint, table(headers, rows))


def _drift(drift: Data | None, listing: Listing) -> Html:
    said = [each.text for each in text.drift_blocks(drift) if hasattr(each, "text")]
    if drift is None:
        return section("Drift", said[0])
    title, hint = said[:2]
    if not listing.items:
        return section(title, hint)
    listed = f" The first {len(listing.items):,} follow." * (
        len(listing.items) < drift["n_drifted"]
    )
    return listing.section(title, hint + listed)


def _drifted_prompts(report: Data) -> list[Data]:
    return report["drift"]["prompts"] if report["drift"] and report["drift"]["detected"] else []


def _drifted(report: Data, labels: Data) -> Listing:
    texts = {each["prompt_id"]: each["prompt"] for each in report["before"]["per_prompt"]}

    def row(prompt: Data) -> list[str]:
        paths = [
            each["right_path" if each["kind"] == "added" else "path"]
            for each in prompt["differences"]
            if each["matters"]
        ]
        where = ", ".join(map(phrases.path, dict.fromkeys(paths)))
        name, more = labels[prompt["prompt_id"]]
        return [name, phrases.figure(prompt["gap"]), where, more]

    def detail(prompt: Data) -> Detail:
        return Detail(text=texts[prompt["prompt_id"]], panels=_across(prompt))

    return Listing(
        name="drifted",
        noun="prompt",
        headers=["prompt", ">agreement within, less across", "differs in"],
        items=_drifted_prompts(report),
        row=row,
        detail=detail,
    )


def _across(drifted: Data) -> list[Panel]:
    before = lines_of(drifted["before"], left_marks({"after": drifted["differences"]}))
    after = lines_of(drifted["after"], right_marks(drifted["differences"], "before"))
    return [
        Panel(title="Before", hint="its typical answer", lines=before),
        Panel(title="After", hint="its typical answer", lines=after),
    ]


def _prompts(report: Data, labels: Data) -> Listing:
    keys = {name: _PROMPT_FIGURES[name] for name in report["changes"]}
    moved = dict.fromkeys(each["name"] for each in report["moved_prompts"])
    ranks = {name: at for at, name in enumerate(moved)}
    pairs = zip(report["before"]["per_prompt"], report["after"]["per_prompt"], strict=True)
    first = next(iter(keys))
    drifted = {each["prompt_id"]: each for each in _drifted_prompts(report)}

    def row(pair: tuple[Data, Data]) -> list[str]:
        values = [[side[key] for side in pair] for key in keys.values()]
        changes = ["n/a" if None in (a, b) else _signed(b - a) for a, b in values]
        name, more = labels[pair[0]["prompt_id"]]
        return [name, *map(phrases.figure, values[0]), *changes, more]

    headers = [f">{first} {side}" for side in _SIDES] + [
        f">{text.figure_name(k)} change" for k in keys
    ]
    return Listing(
        name="prompts",
        noun="prompt",
        headers=["prompt", *headers],
        items=sorted(pairs, key=lambda pair: ranks.get(pair[0]["prompt_id"], len(ranks))),
        row=row,
        detail=lambda pair: _both_sides(pair, drifted.get(pair[0]["prompt_id"])),
    )


def _signed(change: float) -> str:
    return phrases.signed(change) if round(change, 9) else "0"


def _both_sides(pair: tuple[Data, Data], drifted: Data | None) -> Detail:
    panels, messages = [], []
    for side, prompt in zip(("Before", "After"), pair, strict=True):
        messages += [f"{side}: {each}" for each in prompt_warnings(prompt, _MOST_ANSWERS)]
        panels += [
            dataclasses.replace(each, title=f"{side}: {each.title.lower()}", new_row=not at)
            for at, each in enumerate(answer_panels(prompt, _MOST_ANSWERS))
        ]
    if drifted:
        messages.insert(0, "This prompt drifted: it is steady on both sides, on different answers.")
        if len(panels) <= 2:
            panels = _across(drifted)
    if len(panels) <= _MOST_ANSWERS:  # both sides fit in one row
        panels = [dataclasses.replace(each, new_row=False) for each in panels]
    return Detail(text=pair[0]["prompt"], warnings=messages, panels=panels)


def _invalid(report: Data) -> Html | None:
    before, after = (report[side] for side in _SIDES)
    examples = before["invalid_examples"] | after["invalid_examples"]
    rows = [
        [
            tag("code", kind),
            *(f"{s['invalid'].get(kind, 0):,} of {s['total_runs']:,}" for s in (before, after)),
            phrases.shorten(example, 240),
        ]
        for kind, example in examples.items()
    ]
    headers = ["kind", ">before", ">after", "for example"]
    return section("Invalid runs", "", table(headers, rows)) if rows else None


def _fields(moves: Sequence[Data]) -> Html | None:
    if not moves:
        return None
    rows = [
        [
            pointer(each["name"]),
            each["figure"],
            phrases.figure(each["before"]),
            phrases.figure(each["after"]),
            tag("b", phrases.signed(each["after"] - each["before"])),
        ]
        for each in moves[:_MOST_ROWS]
    ]
    hint = (
        "How often two valid runs differ in a field, or a run has a mistake in it; less is better. "
        f"{some_of(len(rows), len(moves), 'field')}."
    )
    headers = ["field", "figure", ">before", ">after", ">change"]
    return section("Fields that moved most", hint, table(headers, rows))


def _unpaired(side: str, names: Sequence[str]) -> Html | None:
    if not names:
        return None
    listed = join(tag("code", phrases.shorten(name, 48)) for name in names[:_MOST_NAMES])
    hint = f"No figure counts these: {some_of(len(names[:_MOST_NAMES]), len(names), 'prompt')}."
    return section(f"Only {side}", hint, tag("p.names", listed))
