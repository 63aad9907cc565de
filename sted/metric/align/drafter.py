"""Choosing which parts of two trees stand for each other."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz import fuzz

from sted.errors import InvalidOutput
from sted.metric.align.assign import (
    NEVER,
    Pairs,
    best_pairs,
    diagonal,
    pair_in_order,
    pair_unordered,
    pin,
)
from sted.metric.align.estimate import Estimator, Pool, cosines_between, pools_of
from sted.metric.align.match import Draft, DraftLink, Match, settle
from sted.metric.align.parallel import line_up
from sted.metric.align.tree import Forest, Node
from sted.metric.decision import EQUAL, SAME_FLOOR, Decision, Question, Support, changed
from sted.metric.formulas import Formulas
from sted.metric.judging.keys import is_data, phrase, style_free
from sted.metric.rules import Rule, Rules, rule_for_pair
from sted.metric.settings import Settings
from sted.metric.values import field_of
from sted.metric.values.by_rule import by_closed_set, by_comparator, by_containment, member_named
from sted.metric.values.documents import as_documents
from sted.metric.values.leaves import normal_form

# Past these, items are paired on an estimate whatever the rules; what is paired is scored in full.
_MOST_CELLS = 225
_MOST_LEAF_PAIRS = 25_000
_MORE_WITHOUT_PINS = 100
MOST_KEY_PAIRS = 1_000_000  # so many keys on one side only are data, not renamed fields
_VALUES_AGREE = 0.3
_KEYS_RELATED = 0.5
_DISTINCTIVE_WORDS = 5
# Under these, fields count unequally, or unlike values may well be the same.
_RULES_THAT_RESCORE = frozenset(
    "weight comparator threshold tolerance relative_tolerance contains allow_detail".split()
)


class Drafter:
    """Pairs the children of two nodes, and decides what needs no model. See `Engine`."""

    def __init__(
        self, settings: Settings, rules: Rules, forest: Forest | None, *, pins: bool, graded: bool
    ) -> None:
        self.forest = forest or Forest(rules)
        self.formulas = Formulas(settings)
        self.drafts: dict[tuple[Node, Node], Draft] = {}
        self._pins, self._graded = pins, graded
        self._reads_documents = settings.typed_values
        self._estimator, self._pool = Estimator(self.formulas.embedder), Pool()
        self._estimates_hold = _RULES_THAT_RESCORE.isdisjoint(
            name for pattern in rules.patterns for name, _ in pattern.options
        )
        self._spellings: dict[tuple[object, ...], tuple[Pairs, list[int], list[int]]] = {}

    def draft_all(self, pairs: Sequence[tuple[Node, Node]]) -> list[Draft]:
        drafts = []
        for pair, pool in zip(pairs, pools_of(pairs), strict=True):
            self._pool = pool
            drafts.append(self._draft(*pair))
        return drafts

    def _draft(self, left: Node, right: Node) -> Draft:
        draft = self.drafts.get((left, right))
        if draft is not None:
            return draft
        rule = left.rule if left.rule is right.rule else rule_for_pair(left.rule, right.rule)
        draft = self.drafts[left, right] = Draft(left, right, rule)
        if left.type == "choice":
            draft.link([(0, 0, self._draft(one, right), None) for one in left.children])
            draft.decision = None if draft.links else changed("no value is accepted here")
        elif rule.comparator:
            draft.decision = by_comparator(left, right, rule)
        elif left is right and not self.forest.has_comparators:
            draft.decision = EQUAL
        elif left.is_leaf and right.is_leaf:
            self._compare_leaves(draft)
        elif left.type == "null" or right.type == "null":
            draft.decision = changed("null against a value")
        elif left.type != right.type:
            shapes = sorted("single value" if node.is_leaf else node.type for node in (left, right))
            draft.decision = Decision(0.0, "broken", f"another container ({' / '.join(shapes)})")
        else:
            self._link_children(draft)
        return draft

    def _compare_leaves(self, draft: Draft) -> None:
        left, right, rule = draft.left, draft.right, draft.rule
        if rule.enum:
            draft.decision = by_closed_set(left, right, rule)
        if rule.contains and not draft.decision:
            draft.decision = by_containment(left, right, self._graded)
        if draft.decision:
            return
        if documents := self._documents(left, right, rule):
            draft.link([(0, 0, self._draft(*documents), None)])
        else:
            draft.decision = found = self.formulas.leaves(left, right, rule)
            draft.questions = () if isinstance(found, Decision) else (found,)

    def _documents(self, left: Node, right: Node, rule: Rule) -> list[Node]:
        """The trees that two strings spell, if they do and no rule says how to read them."""
        if not (self._reads_documents and left.type == right.type == "string"):
            return []
        if rule.exact or rule.type or rule.in_text or left.value == right.value:
            return []
        values = as_documents(left.value, right.value, field_of(left.key, right.key, rule)) or ()
        try:
            return [self.forest.tree_in_text(value, rule) for value in values]
        except InvalidOutput:  # nested past the limit, so it stays text
            return []

    def _link_children(self, draft: Draft) -> None:
        left, right = draft.left, draft.right
        if left.tool != right.tool and left.tool and right.tool:
            draft.decision = changed("a call to another tool")
            return
        pairs = self._pair_members(draft) if left.type == "object" else self._pair_items(draft)
        lefts, rights = left.children, right.children
        skips = not self.forest.has_comparators  # a comparator may reject even equal values
        ours, theirs = left.keys, right.keys
        twins: Pairs = []
        links: list[DraftLink] = []
        for pair in pairs:
            i, j = pair
            below = None if skips and lefts[i] is rights[j] else self._draft(lefts[i], rights[j])
            keys = self._compare_keys(draft, i, j) if ours and ours[i] != theirs[j] else None
            if below or keys:
                links.append((i, j, below, keys))
            else:
                twins.append(pair)
        draft.twins = twins
        draft.link(line_up(left, right, links, pairs) if ours else links)

    def _compare_keys(self, draft: Draft, i: int, j: int) -> Decision | Question:
        one, other = draft.left.keys[i], draft.right.keys[j]
        if style_free(one) == style_free(other):
            return self.formulas.keys(one, other, Support.PLAIN)
        support = self._support(draft.left.children[i], draft.right.children[j])
        return self.formulas.keys(one, other, support)

    def _pair_items(self, draft: Draft) -> Pairs:
        lefts, rights, rule = draft.left.children, draft.right.children, draft.rule
        by_default = (draft.left.ordered or draft.right.ordered) and not rule.key
        draft.ordered = by_default if rule.ordered is None else rule.ordered
        if draft.ordered:
            return pair_in_order(lefts, rights, self._item_matrix)
        pairs: Pairs = []
        rows, columns = list(range(len(lefts))), list(range(len(rights)))
        if self._pins:
            pairs, rows, columns = pin(lefts, rights)
        groups: dict[object, tuple[list[int], list[int]]] = {None: (rows, columns)}
        if rule.key:
            groups = defaultdict(lambda: ([], []))
            for side, (nodes, indices) in enumerate(((lefts, rows), (rights, columns))):
                for at in indices:
                    groups[_identity(nodes[at], rule)][side].append(at)
        for rows, columns in groups.values():
            pairs += pair_unordered(lefts, rights, rows, columns, self._item_matrix)
        return sorted(pairs)

    def _pair_members(self, draft: Draft) -> Pairs:
        left, right = draft.left, draft.right
        if left.keys == right.keys:
            return diagonal(len(left.keys))
        keys = left.keys, right.keys, draft.rule.exact
        if keys not in self._spellings:
            self._spellings[keys] = _pair_by_spelling(*keys)
        pairs, rows, columns = self._spellings[keys]
        if draft.rule.enum:  # a key from a closed set is no other key renamed
            rows = [i for i in rows if member_named(left.keys[i], draft.rule) is None]
            columns = [j for j in columns if member_named(right.keys[j], draft.rule) is None]
        return sorted(pairs + self._pair_renamed(left, right, rows, columns))

    def _pair_renamed(self, left: Node, right: Node, rows: list[int], columns: list[int]) -> Pairs:
        """Candidates for renamed keys; those that turn out to mean other things are unpaired."""
        lefts, rights = [left.children[i] for i in rows], [right.children[j] for j in columns]
        shapes = list(map(_shape, lefts)), list(map(_shape, rights))
        if len(rows) * len(columns) > MOST_KEY_PAIRS or set(shapes[0]).isdisjoint(shapes[1]):
            return []

        def weigh(cosines: np.ndarray) -> np.ndarray:
            values = self._matrix(lefts, rights)
            plausible = (values > _VALUES_AGREE) | (cosines > _KEYS_RELATED)
            return np.where(plausible & np.equal.outer(*shapes), values + cosines, NEVER)

        return self._pair_keys(left, right, rows, columns, weigh)

    def _pair_keys(
        self,
        left: Node,
        right: Node,
        rows: Sequence[int],
        columns: Sequence[int],
        weigh: Callable[[np.ndarray], np.ndarray],
    ) -> Pairs:
        """The best pairing of members, by weights that `weigh` makes of their keys' cosines."""
        if len(rows) == len(columns) == 1:
            return [(rows[0], columns[0])]
        keys = [left.keys[i] for i in rows] + [right.keys[j] for j in columns]
        vectors = self.formulas.embedder.embed(list(map(phrase, keys)))
        weights = weigh(cosines_between(vectors[: len(rows)], vectors[len(rows) :]))
        # Ties must fall the same way whichever side is left.
        if (left.keys, left.fingerprint) > (right.keys, right.fingerprint):
            return [(rows[i], columns[j]) for j, i in best_pairs(weights.T)]
        return [(rows[i], columns[j]) for i, j in best_pairs(weights)]

    def _support(self, left: Node, right: Node) -> Support:
        (guess,) = settle([self._draft(left, right)], self.formulas)
        if guess.scores.content <= _VALUES_AGREE:
            return Support.NONE
        support = min(_support_of(guess.left), _support_of(guess.right))
        return support if guess.scores.content >= SAME_FLOOR else min(support, Support.PLAIN)

    def _item_matrix(self, lefts: Sequence[Node], rights: Sequence[Node]) -> np.ndarray:
        weights = self._matrix(lefts, rights)
        if any(node.tool for node in lefts):
            one, other = (np.array([node.tool or "" for node in side]) for side in (lefts, rights))
            are_calls = np.logical_and.outer(one != "", other != "")
            weights[are_calls & np.not_equal.outer(one, other)] = NEVER
        return weights

    def _matrix(
        self, lefts: Sequence[Node], rights: Sequence[Node], keys: np.ndarray | None = None
    ) -> np.ndarray:
        """The score, without the judge, of each left node as a field against each right one.

        It is estimated, unless there are rules that the estimate doesn't know, and few nodes.
        """
        if self._estimates_hold or self._is_large(lefts, rights):
            values = self._estimator.estimate(lefts, rights, self._pool)
            return values if keys is None else keys + values
        drafts = [self._draft(left, right) for left in lefts for right in rights]
        guesses = settle(drafts, self.formulas)
        score = self.formulas.field_scores
        weights = [
            score(key, guess.left, guess.right, guess.scores).score + _tie_break(guess)
            for key, guess in zip(
                [1.0] * len(drafts) if keys is None else keys.flat, guesses, strict=True
            )
        ]
        return np.array(weights).reshape(len(lefts), len(rights))

    def _is_large(self, lefts: Sequence[Node], rights: Sequence[Node]) -> bool:
        cells = len(lefts) * len(rights)
        if cells == 1 or lefts[0].rule.comparator:  # only the comparator knows what is alike
            return False
        room = 1 if self._pins else _MORE_WITHOUT_PINS
        leaf_pairs = sum([node.size for node in lefts]) * sum([node.size for node in rights])
        return max(cells / _MOST_CELLS, leaf_pairs / _MOST_LEAF_PAIRS) > room


def _pair_by_spelling(
    left: Sequence[str], right: Sequence[str], exact: bool
) -> tuple[Pairs, list[int], list[int]]:
    """Pair equal and restyled keys; also give those of the rest that may have been renamed."""
    pairs, rows, columns = pin(left, right)
    if not rows or not columns or exact:
        return pairs, [], []
    restyled, row_numbers, column_numbers = pin(
        [style_free(left[i]) for i in rows], [style_free(right[j]) for j in columns]
    )
    return (
        pairs + [(rows[i], columns[j]) for i, j in restyled],
        [rows[i] for i in row_numbers if not is_data(left[rows[i]])],
        [columns[j] for j in column_numbers if not is_data(right[columns[j]])],
    )


def _identity(item: Node, rule: Rule) -> tuple[object, ...]:
    """The values of an item's key fields."""
    members = {style_free(key): child for key, child in zip(item.keys, item.children, strict=False)}
    found = [members.get(style_free(key)) for key in rule.key]
    return tuple(
        node and (normal_form(node).form if node.is_leaf else node.fingerprint) for node in found
    )


def _support_of(value: Node) -> Support:
    """What it proves that another key has this value too."""
    if not value.is_leaf:
        below = [_support_of(child) for child in value.children]
        several = below.count(Support.PLAIN) > 1
        return Support.DISTINCTIVE if several else max(below, default=Support.COMMON)
    if value.type == "boolean" or not value.value:
        return Support.COMMON
    is_sentence = value.type == "string" and value.value.count(" ") + 1 >= _DISTINCTIVE_WORDS
    return Support.DISTINCTIVE if is_sentence else Support.PLAIN


def _shape(node: Node) -> int:
    if node.type == "choice" and node.children:
        return _shape(node.children[0])
    return {"array": 1, "object": 2}.get(node.type, 0)


def _tie_break(guess: Match) -> float:
    """Among values that all score 0, a person expects `INV-17` to be set against `INV-71`."""
    if guess.scores.score or not (guess.left.is_leaf and guess.right.is_leaf):
        return 0.0
    return 1e-12 * fuzz.ratio(str(guess.left.value)[:100], str(guess.right.value)[:100])
