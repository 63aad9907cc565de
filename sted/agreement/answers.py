"""A prompt's distinct answers, and the one answer that a vote in each field gives."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from sted.accuracy.grader import Graded
from sted.agreement.job import PromptRuns
from sted.agreement.pairs import Copies, Outcomes, Pairs, cluster
from sted.metric.align.match import Match
from sted.metric.align.tree import Node
from sted.metric.rules import escape
from sted.report.schema.consistency import Answer, Consensus, Variant

Votes = dict[Node, int]  # the most typical run's node comes first

MOST_ANSWERS = 100
_MOST_MISTAKES = 20
_SAME_RECORD = 0.5  # two items of a set that score this are versions of one item


def by_typicality(copies: Copies, pairs: Pairs, outcomes: Outcomes) -> list[Node]:
    """Distinct outputs: first the one that most runs are the same as, then the most central."""
    if not pairs.weights:
        return list(copies)
    same = {node: [count - 1.0] for node, count in copies.items()}
    near = {node: [count - 1.0] for node, count in copies.items()}
    for pair, weight in pairs.weights.items():
        outcome = outcomes.of(*pair)
        for node in pair:
            near[node].append(weight / copies[node] * outcome.scores.score)
            if not outcome.fields:
                same[node].append(weight / copies[node])
    keys = {x: (-math.fsum(same[x]), -math.fsum(near[x]), -copies[x]) for x in copies}
    is_tied = len(set(keys.values())) < len(keys)  # only then are fingerprints worth their cost
    return sorted(copies, key=lambda node: (keys[node], is_tied and node.fingerprint))


def group_answers(
    ranked: list[Node], copies: Copies, alike: Callable[[Node, Node], bool] | None
) -> list[list[Node]]:
    """Groups of alike outputs, the one with most runs first; without `alike`, one for each."""
    if len(ranked) == 1:
        return [ranked]
    groups = cluster(ranked, alike) if alike else [[node] for node in ranked]
    return sorted(groups, key=lambda group: -sum([copies[node] for node in group]))


def answers_of(
    groups: Sequence[Sequence[Node]], prompt: PromptRuns, grades: Sequence[Graded | None]
) -> tuple[Answer, ...]:
    """The first `MOST_ANSWERS` groups, as a report shows them."""
    runs_of = defaultdict(list)
    for at, tree in enumerate(prompt.trees):
        runs_of[tree].append(at)
    answers = []
    for group in groups[:MOST_ANSWERS]:
        runs = [at for node in group for at in runs_of[node]]
        grade = grades[runs[0]]
        answers.append(
            Answer(
                output=prompt.values[runs[0]],
                count=len(runs),
                runs=tuple(sorted([prompt.positions[at] for at in runs])),
                differences=prompt.outcomes.differences(groups[0][0], group[0]),
                mistakes=tuple(grade.mistakes[:_MOST_MISTAKES]) if grade else (),
                variants=_variants(runs, group[0], prompt),
            )
        )
    return tuple(answers)


def _variants(runs: list[int], typical: Node, prompt: PromptRuns) -> tuple[Variant, ...]:
    """By what runs wrote, since outputs with one tree may differ in what the rules ignore."""
    values = prompt.values
    if all(values[at] is values[runs[0]] for at in runs):
        return ()
    alike = defaultdict(list)
    for at in runs:
        alike[repr(values[at])].append(at)
    return tuple(
        Variant(
            output=values[some[0]],
            runs=tuple([prompt.positions[at] for at in some]),
            sure=prompt.outcomes.of(typical, tree).sure,
            differences=prompt.outcomes.differences(typical, tree),
        )
        for some in alike.values()
        if len(alike) > 1 and (tree := prompt.trees[some[0]])
    )


def consensus_of(votes: Votes, n_runs: int, outcomes: Outcomes) -> Consensus:
    counts: dict[str, int] = {}
    output = _vote(votes, "", counts, outcomes)
    return Consensus(output=output, support={at: count / n_runs for at, count in counts.items()})


def _vote(votes: Votes, pointer: str, support: dict[str, int], outcomes: Outcomes) -> Any:
    """The value that wins at `pointer`; the runs behind each of its leaves go to `support`."""
    winners = votes if len(votes) == 1 else _winners(votes, outcomes)
    first = next(iter(winners))
    if first.is_leaf:
        support[pointer] = sum(winners.values())
        return first.value
    if not (slots := slots_of(winners, outcomes)):
        support[pointer] = sum([runs for node, runs in winners.items() if not node.children])
    if first.type == "object":
        return {
            key: _vote(inner, f"{pointer}/{escape(key)}", support, outcomes) for key, inner in slots
        }
    return [
        _vote(inner, f"{pointer}/{at}", support, outcomes) for at, (_, inner) in enumerate(slots)
    ]


def _winners(votes: Votes, outcomes: Outcomes) -> Votes:
    """Containers of one kind vote together, and so do leaves that are the same."""
    shapes: dict[tuple[str, str | None], list[Node]] = defaultdict(list)
    for node in votes:
        if not node.is_leaf:
            shapes[node.type, node.tool].append(node)
    if [len(each) for each in shapes.values()] == [len(votes)]:
        return votes
    leaves = group_answers([node for node in votes if node.is_leaf], votes, outcomes.same)
    winners = max(
        [*shapes.values(), *leaves],
        key=lambda party: (sum([votes[node] for node in party]), party[0] is next(iter(votes))),
    )
    return {node: votes[node] for node in winners}


def slots_of(votes: Votes, outcomes: Outcomes) -> list[tuple[str, Votes]]:
    """The children that most of the containers have, each as its key and its versions."""
    nodes, voters = list(votes), sum(votes.values())
    keys = nodes[0].keys
    if len(nodes) == 1 or (keys and all(node.keys == keys for node in nodes)):
        # The children line up by their places, with no need to align them.
        lined_up: list[Votes] = [{} for _ in nodes[0].children]
        for node, runs in votes.items():
            for found, child in zip(lined_up, node.children, strict=True):
                found[child] = found.get(child, 0) + runs
        return list(zip(keys or [""] * len(lined_up), lined_up, strict=True))
    taken: set[tuple[Node, int]] = set()
    slots, remaining = [], voters
    for rank, node in enumerate(nodes):
        if rank and 2 * remaining <= voters:
            break  # too few voters are left to carry a child that the others lack
        remaining -= votes[node]
        members = {at: [(node, at)] for at in range(len(node.children)) if (node, at) not in taken}
        others = nodes[rank + 1 :] if members else []
        for other, match in zip(others, outcomes.matches(node, others), strict=True):
            for at, partner in _partners(match, node):
                if at in members and (other, partner) not in taken:
                    members[at].append((other, partner))
                    taken.add((other, partner))
        for at, places in members.items():
            versions: Votes = defaultdict(int)
            for parent, index in places:
                versions[parent.children[index]] += votes[parent]
            if 2 * sum(versions.values()) + (rank == 0) > voters:
                slots.append((at, node.keys[at] if node.keys else "", versions))
    return [(key, versions) for _, key, versions in sorted(slots, key=lambda slot: slot[0])]


def _partners(match: Match, node: Node) -> list[tuple[int, int]]:
    """Linked children, as (index in `node`, index in the other), that are versions of one thing."""
    links = match.all_links
    if node.type == "array" and not match.ordered and not node.rule.key:
        # In a set, a value is voted in or out: it is no version of whatever it was set against.
        links = [link for link in links if not link.match or _is_one_item(link.match)]
    return [link[:2] if match.left is node else (link.right, link.left) for link in links]


def _is_one_item(match: Match) -> bool:
    return not match.decision.matters if match.decision else match.scores.score >= _SAME_RECORD
