"""Two functions that may decide differently never share a signature."""

import functools
import operator
import os
import re
import subprocess
import sys

import numpy as np
import pytest

import sted
from sted.comparators import BaseComparator


def within(margin):
    return lambda a, b: abs(a - b) <= margin


def closing_over(thing):
    return lambda a, b: thing


def near(a, b, margin=1):
    return abs(a - b) <= margin


def defined(source):
    names = {"__name__": "users_module"}
    exec(source, names)
    return names["f"]


class Near:
    def __init__(self, margin):
        self._margin = margin

    def __call__(self, a, b):
        return abs(a - b) <= self._margin

    def __repr__(self):
        return "Near"


class NearComparator(BaseComparator):
    def __init__(self, margin):
        super().__init__()
        self._margin = margin

    def compare(self, reference, prediction):
        return abs(reference - prediction) <= self._margin


MAKERS = {
    "code": lambda n: defined(f"f = lambda a, b: a {'<>'[n]} b"),
    "constant": lambda n: defined(f"f = lambda a, b: {n}"),
    "default": lambda n: defined(f"def f(a, b, n={n}): return n"),
    "global": lambda n: defined(f"N = {n}\nf = lambda a, b: N"),
    "helper": lambda n: defined(f"def g(): return g and {n}\nf = lambda a, b: [g() for _ in a]"),
    "closure": within,
    "partial": lambda n: functools.partial(near, margin=n),
    "cached": lambda n: functools.cache(within(n)),
    "builtin": lambda n: (operator.eq, operator.le)[n],
    "object": Near,
    "method": lambda n: Near(n).__call__,
    "subclass": NearComparator,
    "pattern": lambda n: closing_over(re.compile("a" * 300 + str(n))),
    "array": lambda n: closing_over(np.arange(5000) == 2500 + n),
    "set": lambda n: closing_over({"a", "b", "c", "d", str(n)}),
}


def signatures(function):
    as_judge = sted.Settings.lexical(judge=function).signature
    rules = {"": {"comparator": function}}
    return as_judge, sted.compare(None, None, rules, sted.Settings.lexical()).signature


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_signature_follows_what_a_function_does(make):
    assert signatures(make(0)) == signatures(make(0))
    assert set(signatures(make(0))).isdisjoint(signatures(make(1)))


def all_signatures():
    return [signatures(make(0)) for make in MAKERS.values()]


@pytest.mark.slow
def test_it_is_the_same_in_every_process(root):
    script = f"import runpy; print(runpy.run_path({__file__!r})['all_signatures']())"
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=root, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(printed) == 1
