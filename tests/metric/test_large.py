"""Inputs so large or so tied that the alignment takes another way."""

import itertools
import random

import pytest

import sted

LEXICAL = sted.Settings.lexical()


def test_arrays_that_are_paired_a_block_at_a_time(monkeypatch):
    left = [{"sku": f"A-{n}", "size": n, "count": 1} for n in range(40)]
    # Every item has a near twin, so two blocks would want the same partner.
    right = [item | {"count": 2} for item in left[:30]] + [{"sku": f"B-{n}"} for n in range(15)]
    whole = sted.compare(left, right, settings=LEXICAL)
    monkeypatch.setattr("sted.metric.align.assign._MOST_CELLS", 45 * 8)
    blocks = sted.compare(left, random.Random(0).sample(right, len(right)), settings=LEXICAL)
    assert blocks.score == sted.compare(right, left, settings=LEXICAL).score
    assert 0.7 * whole.score < blocks.score <= whole.score
    unpaired = [each for each in blocks.differences if each.absent == "left" and not each.path]
    assert len(unpaired) == len(right) - len(left)


@pytest.mark.slow
def test_thousands_of_unshared_keys_are_data():
    words = ["".join(letters) for letters in itertools.product("abcdefghijk", repeat=3)]
    left, right = ({f"{side}_{word}": 1 for word in words} for side in ("old", "new"))
    comparison = sted.compare(left | {"n": 1}, right | {"n": 1}, settings=LEXICAL)
    assert comparison.score == pytest.approx(1 / (len(words) + 1))


@pytest.mark.slow
def test_tied_keys_pair_the_same_way_from_either_side():
    keys = ["name", "user_name", "name_text", "item_name", "name_label", "shop_name"]
    dice = random.Random(0)
    for _ in range(150):
        order = dice.sample(keys, len(keys))
        left, right = ({key: dice.choice(["Ada", "Bo"]) for key in order[n::2]} for n in (0, 1))
        one, other = (
            sted.compare(*pair, settings=LEXICAL) for pair in ((left, right), (right, left))
        )
        assert {(each.path, each.right_path) for each in one.differences} == {
            (each.right_path, each.path) for each in other.differences
        }
