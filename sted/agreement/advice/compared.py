"""A prompt whose runs have been compared, and what they hold at each place."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sted.agreement.job import PromptRuns
from sted.agreement.prompt.consensus import Votes, slots_of
from sted.agreement.prompt.correctness import Marks
from sted.agreement.prompt.fields import Blame
from sted.agreement.prompt.figures import Weighted
from sted.agreement.prompt.pairs import Outcomes, panel
from sted.metric.align.tree import Node
from sted.metric.differences import field_name
from sted.metric.rules import escape

# Of a group. Past this, keys are data, and to follow each new one would fill the memory.
MOST_FIELDS = 5000


class Compared(NamedTuple):
    """What scoring has worked out about a prompt, so that no analysis need compare anything new.

    Attributes:
        groups: The distinct runs of each answer, the most common answer first.
        pairs: All pairs of valid runs by weight or, if `sampled`, a draw of them.
    """

    prompt: PromptRuns
    groups: list[list[Node]]
    pairs: Weighted
    sampled: bool
    blame: Blame
    marks: Marks
    outcomes: Outcomes


class Spot(NamedTuple):
    """One field of a prompt's outputs; in a list, of one item that most runs have.

    Attributes:
        path: The field's pattern, as a rule takes it.
        key: The key that it stands under, directly or through lists.
        versions: The runs that gave each value.
        absent: The runs that have its object, but not its key.
        record: An object that has it as a member, unless it is an item or the whole output.
    """

    path: str
    key: str
    versions: Votes
    absent: int = 0
    record: Node | None = None


def spots_of(compared: Compared) -> list[Spot]:
    """Every field that the valid runs have, outermost first."""
    trees = compared.prompt.trees
    copies = Counter(panel(trees) if compared.sampled else trees)
    votes = {node: copies[node] for group in compared.groups for node in group if node in copies}
    if sum(votes.values()) < 2:
        return []
    spots = [Spot("", "", votes)]
    for spot in spots:  # which grows
        for node in spot.versions:
            if node.type == "object":
                spots += _members(spot)
                break
            if node.children and not is_list_of_texts(node):
                spots += _items(spot, compared.outcomes)
                break
    return spots


def is_list_of_texts(node: Node) -> bool:
    return node.type == "array" and all(child.type == "string" for child in node.children)


def overlap(path: str, other: str) -> bool:
    """Whether two fields are one, or one lies within the other."""
    return f"{path}/".startswith(f"{other}/") or f"{other}/".startswith(f"{path}/")


def _members(spot: Spot) -> Iterator[Spot]:
    objects = {node: runs for node, runs in spot.versions.items() if node.type == "object"}
    members: dict[str, tuple[str, Node, Votes]] = {}
    for node, runs in objects.items():
        for at, (key, child) in enumerate(zip(node.keys, node.children, strict=True)):
            if key not in members:
                members[key] = field_name(node, at), node, defaultdict(int)
            members[key][2][child] += runs
    voters, one_tool = sum(objects.values()), len({node.tool for node in objects}) == 1
    for key, (name, record, versions) in members.items():
        if one_tool or key == "name":  # the arguments of two tools are not versions of each other
            absent = voters - sum(versions.values())
            yield Spot(f"{spot.path}/{name}", key, versions, absent, record)


def _items(spot: Spot, outcomes: Outcomes) -> Iterator[Spot]:
    lists = {node: runs for node, runs in spot.versions.items() if node.type == "array"}
    if len(lists) == 1:
        ((node, runs),) = lists.items()
        slots = [{child: runs} for child in node.children]
    else:
        slots = [versions for _, versions in slots_of(lists, outcomes)]
    for versions in slots:
        yield Spot(f"{spot.path}/{escape(next(iter(versions)).tool or '*')}", spot.key, versions)
