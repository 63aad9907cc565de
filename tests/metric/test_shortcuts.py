"""Each quick way of aligning, held to the slow way that it stands for."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.optimize import linear_sum_assignment

import sted
from sted.metric.align.assign import best_pairs
from sted.metric.values import units
from sted.models import cache

pytestmark = pytest.mark.slow

LEXICAL = sted.Settings.lexical()
# A weight turns the shortcuts off, and this one changes nothing else.
THE_SLOW_WAY = {"": {"weight": 1}}


def tables(cells):
    place = st.fixed_dictionaries({"shelf": cells, "bin": cells})
    row = st.fixed_dictionaries(
        {"a": cells, "b": cells, "place": place, "tags": st.lists(cells, max_size=2)}
    )
    return st.lists(row, min_size=2, max_size=4)


def both_ways(left, right):
    return [sted.compare(left, right, rules, LEXICAL) for rules in (None, THE_SLOW_WAY)]


CODES = tables(st.sampled_from(["X1", "X2", "X3", "X4", "X5", 7, 8, None]))
SPELLINGS = tables(st.sampled_from(["5 kg", "5000 g", "2 kg", 1200, "1,200", "WI", "Wisconsin"]))


@given(left=CODES, right=CODES)
def test_rows_pair_as_well_as_when_every_value_is_read(left, right):
    quick, slow = both_ways(left, right)
    assert quick.score == pytest.approx(slow.score)


@given(left=SPELLINGS, right=SPELLINGS)
def test_a_row_scores_the_mean_of_its_fields(left, right):
    with mock.patch("sted.metric.align.by_field._values_in", return_value=frozenset()):
        quick, slow = both_ways(left, right)
    assert quick.score == pytest.approx(slow.score)


@given(order=st.permutations(range(4)), respelled=st.sets(st.integers(0, 7)))
def test_rows_find_their_partners_in_any_spelling(order, respelled):
    states = [("WI", "Wisconsin"), ("MN", "Minnesota"), ("MI", "Michigan"), ("OH", "Ohio")]
    left = [{"state": code, "load": f"{n + 1} kg"} for n, (code, _) in enumerate(states)]
    right = [
        {
            "state": states[n][n in respelled],
            "load": f"{n + 1}000 g" if n + 4 in respelled else f"{n + 1} kg",
        }
        for n in order
    ]
    assert sted.compare(left, right, settings=LEXICAL).same


@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=9),
        elements=st.sampled_from([0, 0.5, 1]) | st.floats(0, 1),
        fill=st.nothing(),
    )
)
def test_small_matrices_are_solved_as_well_as_scipy_solves_them(weights):
    rows, columns = map(list, zip(*best_pairs(weights), strict=True))
    assert len(set(rows)) == len(set(columns)) == min(weights.shape)
    best = weights[linear_sum_assignment(weights, maximize=True)]
    assert np.sum(weights[rows, columns]) == pytest.approx(np.sum(best))


def test_a_unit_once_looked_up_needs_no_library(tmp_path, monkeypatch):
    def compare(miles):
        cache.forget()
        units._definition.cache_clear()
        units.unit_named.cache_clear()
        return sted.compare(f"{miles} mi", f"{miles * 1760} yd", settings=LEXICAL).same

    monkeypatch.setenv("STED_CACHE", str(tmp_path))
    assert compare(2)
    monkeypatch.setattr(units, "_registry", lambda: pytest.fail("pint was asked again"))
    assert compare(3)
    cache.forget()
