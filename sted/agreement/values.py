"""What a prompt's runs hold in each field: the rows of the table of values."""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from sted.agreement.answers import Votes, slots_of
from sted.agreement.pairs import Outcomes
from sted.agreement.tables import FieldValues
from sted.metric.align.tree import Node
from sted.metric.differences import key_name
from sted.metric.free_text import is_prose
from sted.metric.rules import NO_RULE, Rule, escape
from sted.metric.values.by_rule import label_form, member_named

_LONGEST_LABEL, _MOST_WORDS, _HIGHEST_RATING = 60, 5, 10
_DATE_OR_AMOUNT = re.compile(r"\d{4}|\d[.,:]\d\d")


# A field's path, key, versions, absent runs and whether it is alone, as in `FieldValues`.
_Field = tuple[str, str, Votes, int, bool]


def field_values(
    votes: Votes, outcomes: Outcomes, known: dict[Hashable, FieldValues]
) -> list[FieldValues]:
    """Every field that the outputs have, outermost first; none below two runs.

    Args:
        known: The rows that were made before, from trees of the same forest.
    """
    if sum(votes.values()) < 2:
        return []
    fields: list[_Field] = [("", "", votes, 0, True)]
    rows = []
    for path, key, versions, absent, alone in fields:  # which grows
        for node in versions:
            if node.type == "object":
                fields += _members(path, versions)
                break
            if node.children and not _is_list_of_texts(node):
                fields += _items(path, key, versions, outcomes)
                break
        given = path, key, absent, alone, len(versions) > 1 and outcomes, *versions.items()
        if (row := known.get(given)) is None:
            row = known[given] = _row(path, key, versions, absent, alone, outcomes)
        rows.append(row)
    return rows


def overlap(path: str, other: str) -> bool:
    """Whether two fields are one, or one lies within the other."""
    return f"{path}/".startswith(f"{other}/") or f"{other}/".startswith(f"{path}/")


@lru_cache(maxsize=4096, typed=True)
def folded(label: Any) -> str:
    """What `top_up`, `Top up.` and `(top-up)` share."""
    return label_form(label).strip("()[].") or label_form(label)


def could_be_label(value: Any) -> bool:
    """Whether a value is a few words or a rating, and no date or amount."""
    if isinstance(value, str):
        is_short = len(value) <= _LONGEST_LABEL and value.count(" ") < _MOST_WORDS
        return is_short and not _DATE_OR_AMOUNT.search(value)
    return type(value) is int and 0 <= value <= _HIGHEST_RATING


def _is_list_of_texts(node: Node) -> bool:
    return node.type == "array" and all(child.type == "string" for child in node.children)


def _members(path: str, versions: Votes) -> list[_Field]:
    members: dict[str, tuple[str, bool, Votes]] = {}
    voters, tools = 0, set()
    for node, runs in versions.items():
        if node.type != "object":
            continue
        voters += runs
        tools.add(node.tool)
        for key, child in zip(node.keys, node.children, strict=True):
            if key in members:
                found = members[key][2]
                found[child] = found.get(child, 0) + runs
            else:
                members[key] = key_name(key), len(node.keys) == 1, {child: runs}
    return [
        (f"{path}/{name}", key, found, voters - sum(found.values()), alone)
        for key, (name, alone, found) in members.items()
        if len(tools) == 1 or key == "name"  # the arguments of two tools are not versions of one
    ]


def _items(path: str, key: str, versions: Votes, outcomes: Outcomes) -> Iterator[_Field]:
    lists = {node: runs for node, runs in versions.items() if node.type == "array"}
    for _, found in slots_of(lists, outcomes):
        yield f"{path}/{escape(next(iter(found)).tool or '*')}", key, found, 0, True


def _row(
    path: str, key: str, versions: Votes, absent: int, alone: bool, outcomes: Outcomes
) -> FieldValues:
    varies = len(versions) > 1
    pattern: str | None = path
    values, leaves = [], []
    for node in versions:
        values.append(_value(node, varies))
        if node.is_leaf:
            leaves.append(node)
        elif pattern is not None:
            pattern = f"{path}/*" if _is_list_of_texts(node) else None
            leaves += node.children
    filled = [] if pattern is None else [leaf for leaf in leaves if leaf.value not in (None, "")]
    n_prose = sum(map(is_prose, filled))
    return FieldValues(
        path,
        key,
        tuple(zip(values, versions.values(), strict=True)),
        absent,
        pattern,
        len(filled),
        n_prose,
        alone,
        _options(next(iter(filled or versions)).rule),
        varies and n_prose < len(filled) and _spelling_counts(list(versions), values, outcomes),
    )


def _value(node: Node, varies: bool) -> Any:
    """A leaf, as the member of its closed set if it names one; or as much of a list as is read."""
    if node.is_leaf:
        rule = node.rule
        member = member_named(node.value, rule) if rule.enum and not rule.exact else None
        return node.value if member is None or node.value is None else rule.enum[member]
    if node.type == "object":
        return {}
    return [
        item.plain() if varies and not (item.is_leaf or item.tool) else _value(item, False)
        for item in node.children
    ]


@lru_cache(maxsize=1024)
def _options(rule: Rule) -> frozenset[str]:
    return frozenset(name for name, value in vars(rule).items() if value != vars(NO_RULE)[name])


def _spelling_counts(nodes: Sequence[Node], values: Sequence[Any], outcomes: Outcomes) -> bool:
    first: dict[frozenset[str], Node] = {}
    for node, value in zip(nodes, values, strict=True):
        labels = value if isinstance(value, list) else [value]
        if all(map(could_be_label, labels)) and len(set(labels)) == len(labels):
            twin = first.setdefault(frozenset(map(folded, labels)), node)
            if not outcomes.same(twin, node):
                return True
    return False
