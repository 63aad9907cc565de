"""Judging a sample of a large log's pairs of free texts, while its values are compared in full.

A prompt's outputs are grouped by their values, which is all but their free text. Every pair
between two such groups differs in the same values, so a few of those pairs can stand for the rest.
"""

import hashlib
import math
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sted.agreement.pairs import MOST_PAIRS, Outcomes, Pair, Pairs
from sted.logs.run import Run
from sted.metric.align.engine import Engine
from sted.metric.align.match import Match
from sted.metric.align.tree import Node
from sted.metric.differences import Outcome
from sted.metric.free_text import is_prose, mostly_prose

MOST_TEXT_PAIRS = 7_000  # distinct ones in a log that is judged whole: 10 minutes on two cores
_PILOT_RUNS = 20_000
FEW_PROMPTS, _FEW_RUNS = 40, 400
_PLAIN_TEXT = 500  # bytes


class TextSample(NamedTuple):
    """The keys under which a log holds free text, and the share of their pairs to judge."""

    keys: frozenset[str]
    share: float

    def texts(self, node: Node) -> frozenset[Node]:
        return frozenset(filter(self._is_text, _leaves(node)))

    def values(self, node: Node) -> Hashable:
        """Equal for outputs that differ only in their free text."""
        if node.is_leaf:
            return None if self._is_text(node) else node
        parts = tuple(map(self.values, node.children))
        is_list_of_texts = node.type == "array" and parts and not any(parts)
        return "texts" if is_list_of_texts else (node.type, node.keys, parts)

    def _is_text(self, leaf: Node) -> bool:
        return leaf.key in self.keys and is_prose(leaf)


class Pilot:
    """A log's runs or, if it is large, those of some prompts that are chosen by their ids alone."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self._share = 1.0

    def watch(self, runs: Iterable[Run]) -> Iterator[Run]:
        for run in runs:
            if self._takes(run):
                self.runs.append(run)
            while len(self.runs) > _PILOT_RUNS:
                self._share /= 2
                self.runs = list(filter(self._takes, self.runs))
            yield run

    def few(self) -> list[Run]:
        """The runs of as few prompts as show how much free text the log has."""
        sizes = Counter([run.prompt_id for run in self.runs])
        chosen, n_runs = set[str](), 0
        for prompt_id in by_lot(sizes):
            if len(chosen) < FEW_PROMPTS or n_runs < _FEW_RUNS:
                chosen.add(prompt_id)
                n_runs += sizes[prompt_id]
        return [run for run in self.runs if run.prompt_id in chosen]

    def _takes(self, run: Run) -> bool:
        return self._share == 1 or luck(run.prompt_id) < self._share


def by_lot(prompt_ids: Iterable[str]) -> list[str]:
    return sorted(prompt_ids, key=lambda each: (luck(each), each))


@lru_cache(maxsize=1024)
def luck(prompt_id: str) -> float:
    """A number from 0 to 1 that is as good as random, and the same in every process."""
    return int.from_bytes(hashlib.blake2b(ascii(prompt_id).encode()).digest()[:4]) / 2**32


def count_text_pairs(prompts: Iterable[Iterable[Node]]) -> tuple[frozenset[str], float]:
    """The keys that hold free text, and about how many distinct pairs of texts they hold.

    Args:
        prompts: Each prompt's distinct outputs.
    """
    filled, prose, pairs = Counter[str](), Counter[str](), defaultdict[str, float](float)
    for trees in prompts:
        holders = defaultdict(list)  # of each distinct leaf
        for at, tree in enumerate(trees):
            for leaf in _leaves(tree):
                holders[leaf].append(at)
        texts = defaultdict[str, dict[int, set[Node]]](lambda: defaultdict(set))
        for leaf in holders:
            filled[leaf.key] += leaf.value not in (None, "")
            if is_prose(leaf):
                prose[leaf.key] += 1
                for at in holders[leaf]:
                    texts[leaf.key][at].add(leaf)
        for key, by_output in texts.items():
            versions = set(map(frozenset, by_output.values()))
            each = sum(map(_cost, frozenset().union(*versions))) / len(versions)  # lists have more
            pairs[key] += each * min(math.comb(len(versions), 2), MOST_PAIRS)
    keys = frozenset(key for key in prose if mostly_prose(prose[key], filled[key]))
    return keys, math.fsum(pairs[key] for key in keys)


def _cost(text: Node) -> float:
    """A long text counts for more than one, as the judge takes longer over it."""
    return max(len(str(text.value).encode(errors="replace")) / _PLAIN_TEXT, 1)


def drawn_from(pairs: Pairs, sample: TextSample, prompt_id: str) -> Pairs:
    """A seeded sample of a prompt's pairs, with weights that make every mean over it unbiased.

    Pairs with the same two sets of values are laid end to end, each as long as its weight, and
    are drawn at equal steps from a random start. Their weights add up as before. They lie in the
    order of a round-robin, so each output is in about as many drawn pairs as any other.
    """
    trees = {tree for pair in pairs.weights for tree in pair}
    ranked = sorted(trees, key=lambda tree: (tree.fingerprint, repr(tree.plain())))
    ranks = {tree: at for at, tree in enumerate(ranked)}
    values, texts = ({x: part(x) for x in ranked} for part in (sample.values, sample.texts))

    def turn(pair: Pair) -> tuple[int, int]:
        """With the outputs in a circle, the start and length of the shorter way between two."""
        i, j = sorted(map(ranks.__getitem__, pair))
        starts_at_i = 2 * (j - i) + i % 2 <= len(ranked)  # opposite outputs take turns
        return (i, j - i) if starts_at_i else (j, len(ranked) - j + i)

    strata: dict[Hashable, list[Pair]] = defaultdict(list)
    for pair in sorted(pairs.weights, key=turn):
        needs_judge = all(map(texts.get, pair)) and texts[pair[0]] != texts[pair[1]]
        strata[frozenset(map(values.get, pair)) if needs_judge else pair].append(pair)

    dice = random.Random(ascii([prompt_id, *[tree.fingerprint for tree in ranked]]))
    weights = dict(pairs.weights)
    for stratum in strata.values():
        if (n := max(round(sample.share * len(stratum)), 1)) == len(stratum):
            continue
        total, end, start = math.fsum(map(weights.__getitem__, stratum)), 0.0, dice.random()
        for pair in stratum:
            begin, end = end, end + weights.pop(pair)
            if hits := math.floor(n * end / total + start) - math.floor(n * begin / total + start):
                weights[pair] = hits * total / n
    return Pairs(weights, pairs.capped, texts_drawn=weights != pairs.weights)


class DrawnOutcomes(Outcomes):
    """For a sampled prompt's answers and consensus: puts no more free text to the judge.

    Args:
        engine: One without models, on the same forest.
    """

    def __init__(self, judged: Outcomes, drawn: Pairs, sample: TextSample, engine: Engine) -> None:
        super().__init__(engine)
        self._judged, self._texts = judged, sample.texts
        for left, right in drawn.weights:
            self.known[left, right] = self.known[right, left] = judged.of(left, right)

    def of(self, left: Node, right: Node) -> Outcome:
        return super().of(left, right) if self._texts(left) else self._judged.of(left, right)

    def same(self, left: Node, right: Node) -> bool:
        are_texts = self._texts(left) and self._texts(right)
        return left is right if are_texts else self._judged.same(left, right)

    def matches(self, node: Node, others: Sequence[Node]) -> list[Match]:
        matches = super().matches if self._texts(node) else self._judged.matches
        return matches(node, others)


def _leaves(node: Node) -> list[Node]:
    return [node] if node.is_leaf else [x for child in node.children for x in _leaves(child)]
