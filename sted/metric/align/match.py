"""An alignment: first as a draft that holds questions for the models, then settled and scored."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sted.metric.align.assign import Pairs
from sted.metric.align.tree import Node
from sted.metric.decision import (
    CHANGED_CEILING,
    SAME_FLOOR,
    Decision,
    Kind,
    Question,
    TextQuestion,
    reformatted,
)
from sted.metric.formulas import PERFECT, Formulas, Scores
from sted.metric.rules import NO_RULE, Rule
from sted.metric.values.by_rule import with_detail_allowed

_UNPAIRED = Decision(0.0, "changed", "only one has an entry in this place", compatible=True)


class Link(NamedTuple):
    """Two paired children, by index. `match` is None for one and the same node."""

    left: int
    right: int
    match: "Match | None"
    # How alike the keys are, where they differ.
    key: Decision | None


class Match(NamedTuple):
    """Two aligned nodes; where left offered a choice, `left` is the option that fits best.

    Attributes:
        decision: For two leaves, or for containers that are not compared child by child.
        links, twins: The paired children that differ, and those that are one node under one key.
        left_only, right_only: Indices of the children without a partner.
        ordered: These are arrays whose order counts.
        doubted: Pairs among those without a partner that may be one field, renamed.
    """

    left: Node
    right: Node
    scores: Scores
    decision: Decision | None = None
    links: Sequence[Link] = ()
    twins: Sequence[tuple[int, int]] = ()
    left_only: Sequence[int] = ()
    right_only: Sequence[int] = ()
    ordered: bool = False
    doubted: Sequence[tuple[int, int]] = ()

    @property
    def all_links(self) -> list[Link]:
        """`links` and `twins`, in the order of the left side."""
        return sorted([*self.links, *[Link(i, j, None, None) for i, j in self.twins]])

    @property
    def answers_alike(self) -> bool:
        """The two sides are the same, but for what prose adds beside its answer to the prompt."""
        return all(decision.answers_alike for decision in _decisions(self))


@dataclass(slots=True, eq=False)
class Draft:
    """What `Match` is read from, once without the judge (to align on) and once with it.

    Attributes:
        links, twins: As in `Match`. Two strings with structure inside have one link, to the draft
            of what they spell, and a choice has one to each of its options.
        questions: All that is open here and below.
        matches: By prompt; under None, the guess without the judge.
    """

    left: Node
    right: Node
    rule: Rule
    decision: Decision | Question | None = None
    links: Sequence["DraftLink"] = ()
    twins: Sequence[tuple[int, int]] = ()
    ordered: bool = False
    questions: Sequence[Question] = ()
    matches: dict[str | None, Match] = field(default_factory=dict)

    def link(self, links: Sequence["DraftLink"]) -> None:
        questions: list[Question] = []
        for _, _, below, keys in links:
            if below:
                questions += below.questions
            if keys and not isinstance(keys, Decision):
                questions.append(keys)
        self.links, self.questions = links, questions


DraftLink = tuple[int, int, Draft | None, Decision | Question | None]


def settle(
    drafts: Sequence[Draft], formulas: Formulas, prompts: Sequence[str] | None = None
) -> list[Match]:
    """Put every open question under `drafts` to the models at once, then score them.

    Args:
        prompts: The prompt of each draft. Without them, the result is a guess, without the judge.
    """
    cases = list(zip(drafts, [None] * len(drafts) if prompts is None else prompts, strict=True))
    asked = {(question, prompt) for draft, prompt in cases for question in draft.questions}
    formulas.ask([_in_context(*each) for each in asked], final=prompts is not None)
    return [_match(draft, formulas, prompt) for draft, prompt in cases]


def _in_context(question: Question, prompt: str | None) -> Question:
    if prompt and isinstance(question, TextQuestion):
        return TextQuestion(question.left, question.right, question.topic, prompt)
    return question


def _match(draft: Draft, formulas: Formulas, prompt: str | None) -> Match:
    if not draft.questions:
        prompt = ""
    if match := draft.matches.get(prompt):
        return match
    found = draft.decision
    if isinstance(found, TextQuestion):
        found = _in_context(found, prompt)
    if found is None and draft.left.type == "string":
        (inside,) = [_match(each, formulas, prompt) for _, _, each, _ in draft.links if each]
        found = _as_one_decision(inside)
    if found is not None:
        decision = formulas.decision(found, draft.rule, final=prompt is not None)
        if draft.rule.allow_detail:
            decision = with_detail_allowed(decision)
        scores = formulas.leaf_scores(draft.left, draft.right, decision)
        match = Match(draft.left, draft.right, scores, decision)
    elif draft.left.type == "choice":
        options = [_match(option, formulas, prompt) for _, _, option, _ in draft.links if option]
        match = max(
            options, key=lambda each: (not _differs(each), each.answers_alike, each.scores.score)
        )
    else:
        match = _container(draft, formulas, prompt)
    draft.matches[prompt] = match
    return match


def _container(draft: Draft, formulas: Formulas, prompt: str | None) -> Match:
    """A container scores the mean over the larger side's children, level by level."""
    lefts, rights = draft.left.children, draft.right.children
    links, doubted = [], []
    weights = [lefts[i].rule.weight for i, _ in draft.twins]
    scores, structures, contents = weights[:], weights[:], weights[:]
    for i, j, below, keys in draft.links:
        key = keys and formulas.decision(keys, NO_RULE, final=prompt is not None)
        match = _match(below, formulas, prompt) if below else None
        if key and key.kind == "changed" and formulas.unpairs_unlike_keys:
            if not key.sure and not (match and _differs(match)):
                doubted.append((i, j))
            continue
        links.append(Link(i, j, match, key))
        weight = max(lefts[i].rule.weight, rights[j].rule.weight)
        weights.append(weight)
        if not (key and key.kind == "broken"):
            score, structure, content = formulas.field_scores(
                key.similarity if key else 1,
                lefts[i],
                rights[j],
                match.scores if match else PERFECT,
            )
            scores.append(weight * score)
            structures.append(weight * structure)
            contents.append(weight * content)

    # fsum, so that no order of keys or items can move the last digit.
    total = math.fsum(weights)
    left_only: Sequence[int] = ()
    right_only: Sequence[int] = ()
    if not len(weights) == len(lefts) == len(rights):
        pairs = [*draft.twins, *[link[:2] for link in links]]
        left_only, right_only = _unpaired(lefts, pairs, 0), _unpaired(rights, pairs, 1)
        total += max(
            math.fsum([lefts[i].rule.weight for i in left_only]),
            math.fsum([rights[j].rule.weight for j in right_only]),
        )
    means = PERFECT
    if total:
        means = Scores(
            min(math.fsum(scores) / total, 1.0),
            min(math.fsum(structures) / total, 1.0),
            min(math.fsum(contents) / total, 1.0),
        )
    parts = links, draft.twins, left_only, right_only
    return Match(draft.left, draft.right, means, None, *parts, draft.ordered, doubted)


def _unpaired(children: Sequence[Node], pairs: Pairs, side: Literal[0, 1]) -> list[int]:
    taken = {pair[side] for pair in pairs}
    return [at for at, child in enumerate(children) if at not in taken and not child.is_optional]


def _as_one_decision(inside: Match) -> Decision:
    """The decision on two strings, from the alignment of what they spell."""
    found = list(_decisions(inside))
    if differing := [each for each in found if each.matters]:
        worst = min(differing, key=lambda each: (not each.sure, not each.conflicts, each.reason))
        kind: Kind = "detail" if worst.kind == "detail" and len(differing) == 1 else "changed"
        similarity = CHANGED_CEILING * inside.scores.score
        reason = f"inside the text: {worst.reason}"
        compatible = worst.compatible if kind == "detail" else not worst.conflicts
        return Decision(similarity, kind, reason, worst.sure, compatible, inside.answers_alike)
    if any(each.kind in ("reworded", "renamed") for each in found):
        similarity = max(inside.scores.score, SAME_FLOOR)
        sure = all(each.sure for each in found)
        return Decision(similarity, "reworded", "the same structure and facts, reworded", sure)
    return reformatted("the same structure and values, laid out another way")


def _differs(match: Match) -> bool:
    return any(decision.matters for decision in _decisions(match))


def _decisions(match: Match) -> Iterator[Decision]:
    if match.decision:
        yield match.decision
    if unpaired := len(match.left_only) + len(match.right_only):
        yield _UNPAIRED._replace(sure=unpaired > 2 * len(match.doubted))
    for link in match.links:
        if link.key:
            yield link.key
        if link.match:
            yield from _decisions(link.match)
