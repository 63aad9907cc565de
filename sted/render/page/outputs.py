"""An output as lines of JSON, with its differences from another one marked."""

import bisect
import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel, Prefix

from sted.metric.align.calls import call_members
from sted.render import phrases
from sted.render.blocks import visible
from sted.render.page.marks import Marks
from sted.render.selections import cut

Data = Mapping[str, Any]

_MOST_SIZE, _LINE_COST = 40_000, 60  # of one output, in characters
_MOST_CHARACTERS = 1500  # of one value
_ONE_LINE = 48  # a container this short isn't spread over lines
_TOKEN = re.compile(r"\w+|\W")
_ZERO_WIDTH = re.compile("[\u00ad\u061c\u200b\u200e\u200f\u2060-\u2064\ufeff\U000e0000-\U000e007f]")


class Line(NamedTuple):
    """One line, in the order in which page.js unpacks it.

    Attributes:
        parts: Its text; every second part is highlighted.
        mark: A `Mark`'s look; "within" inside a value that differs as a whole, "absent" for what
            only the other output has, and "cut" where lines were left out.
    """

    depth: int
    parts: list[str]
    mark: str = ""
    note: str = ""


def mistake_lines(mistakes: Sequence[Data]) -> tuple[list[Line], list[Line]]:
    """The expected and the predicted value of each mistake in an accuracy report."""
    expected, predicted = [], []
    for each in mistakes:
        label, kind = f"{_plain(cut(phrases.path(each['path']), 200))}: ", each["kind"]
        note = _plain(f"{kind}: {phrases.shorten(each['reason'], 160)}")
        left = _highlighted(label, each["expected"], each["predicted"])
        right = _highlighted(label, each["predicted"], each["expected"])
        expected += [Line(0, left, "fact")] * (kind != "invented")
        missed = Line(0, ["".join(left)], "absent", note)
        predicted.append(missed if kind == "missed" else Line(0, right, "fact", note))
    return expected, predicted


def lines_of(output: Any, marks: Marks) -> list[Line]:
    lines = list(_walk(output, "", marks, 0))
    sizes = [len(line.note) + sum(map(len, line.parts)) + _LINE_COST for line in lines]
    if sum(sizes) <= _MOST_SIZE:
        return lines
    # Keep the differences, and then whatever is nearest to one.
    marked = [line.mark not in ("", "within") for line in lines]
    distances = [0 if is_marked else len(lines) + at for at, is_marked in enumerate(marked)]
    for order in (range(len(lines)), range(len(lines) - 1, -1, -1)):
        for previous, at in itertools.pairwise(order):
            distances[at] = min(distances[at], distances[previous] + 1)
    nearest = sorted(range(len(lines)), key=distances.__getitem__)
    totals = list(itertools.accumulate(sizes[at] for at in nearest))
    kept = set(nearest[: bisect.bisect(totals, _MOST_SIZE)])
    shown = []
    for keep, run in itertools.groupby(range(len(lines)), kept.__contains__):
        places = list(run)
        some, differing = [lines[at] for at in places], sum(marked[at] for at in places)
        gap = f"{phrases.count(len(some), 'line')} left out"
        gap += f", {differing:,} of them marked" * bool(differing)
        shown += some if keep else [Line(some[0].depth, [gap], "cut")]
    return shown


def _walk(value: Any, label: str, marks: Marks, depth: int, inherited: str = "") -> Iterator[Line]:
    value, marks = _plain_call(value, marks)
    children = _children(value)
    # A difference with no line of its own, such as one inside a string, is shown on its parent's.
    strays = [
        m for key, inner in marks.below.items() if key not in children for m in inner.gathered()
    ]
    here = sorted(marks.here + strays, key=lambda each: each.look != "fact")
    look = here[0].look if here else inherited
    note = _plain("\n".join(each.note for each in here[:3] if each.note))
    if not isinstance(value, dict | list):
        others = [other for each in here for other in each.others]
        parts = _highlighted(label, value, others[0]) if others else [label + _text(value)]
        yield Line(depth, parts, look, note)
        return
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    flat = not any(isinstance(child, dict | list) for _, child in children.values())
    if flat and not marks.below and not marks.absent:
        inside = ", ".join(key + _text(child) for key, child in children.values())
        if len(inside) <= _ONE_LINE:
            yield Line(depth, [f"{label}{opening}{inside}{closing}"], look, note)
            return
    yield Line(depth, [label + opening], look, note)
    if look == "fact" and not marks.below:
        inherited = "within"
    for step, (key, child) in children.items():
        yield from _walk(child, key, marks.find([step]), depth + 1, inherited)
    for each in marks.absent:
        text = _plain(phrases.value(_plain_call(each.value, Marks())[0], 200))
        key = _label(each.key) * isinstance(value, dict)
        yield Line(depth + 1, [key + text], "absent", _plain(each.note))
    yield Line(depth, [closing], inherited)


def _plain_call(value: Any, marks: Marks) -> tuple[Any, Marks]:
    """A tool call as it was compared: its name and parsed arguments, without wrapper or id."""
    members = call_members(value) if isinstance(value, dict) else None
    if not members:
        return value, marks
    below = {each.key: inner for each in members if (inner := marks.find(each.place)).gathered()}
    moved = Marks(marks.here, marks.absent, below)
    if len(moved.gathered()) < len(marks.gathered()):
        return value, marks  # it was compared as any other object
    return {each.key: each.value for each in members}, moved


def _children(value: Any) -> dict[str, tuple[str, Any]]:
    """By step of a pointer, each child's label and value."""
    if isinstance(value, dict):
        return {key: (_label(key), child) for key, child in value.items()}
    return {str(at): ("", x) for at, x in enumerate(value)} if isinstance(value, list) else {}


def _highlighted(label: str, value: Any, other: Any) -> list[str]:
    """The value, in which the words that `other` lacks are every second part."""
    if not (isinstance(value, str) and isinstance(other, str)):
        return [label, _text(value)]
    start = 0
    if len(value) > _MOST_CHARACTERS:
        start = max(Prefix.similarity(value, other) - _MOST_CHARACTERS // 4, 0)
    ours, theirs = (_TOKEN.findall(_text(each, start)) for each in (value, other))
    new = [True] * len(ours)
    for block in Indel.editops(theirs, ours).as_matching_blocks():
        new[block.b : block.b + block.size] = [False] * block.size
    for at, token in enumerate(ours):
        if token == " " and not new[at]:  # a space that matches by chance would shred a phrase
            new[at] = at + 1 < len(ours) and new[at - 1] and new[at + 1]
    parts = [label]
    for token, is_new in zip(ours, new, strict=True):
        if is_new == (len(parts) % 2 == 1):
            parts.append("")
        parts[-1] += token
    return parts


def _label(key: str) -> str:
    return f"{_plain(phrases.value(key, 200))}: "


def _text(value: Any, start: int = 0) -> str:
    if not isinstance(value, str):
        text = str(value) if isinstance(value, Decimal) else _plain(json.dumps(value))
        return text if len(text) <= 100 else f"{text[:100]}… ({len(text):,} characters)"
    text = _plain(json.dumps(value[start : start + _MOST_CHARACTERS], ensure_ascii=False))
    if len(value) <= _MOST_CHARACTERS and not start:
        return text
    return f"{'…' * bool(start)}{text}… (cut from {len(value):,} characters)"


def _plain(text: str) -> str:
    """A difference in characters that have no width would otherwise look like none."""
    return _ZERO_WIDTH.sub(lambda found: found[0].encode("unicode_escape").decode(), visible(text))
