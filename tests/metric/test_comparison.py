import dataclasses
import json
import subprocess
import sys

import pydantic
import pytest

import sted
from sted.metric.align.engine import Engine
from sted.metric.align.tree import Forest
from sted.metric.decision import Decision
from sted.metric.free_text import is_prose, mostly_prose
from sted.metric.rules import as_rules
from sted.plain import MAX_DEPTH, MAX_ITEMS, MAX_TEXT

LEXICAL = sted.Settings.lexical()
CALLS = [{"name": tool, "arguments": {}} for tool in ("book", "pay")]


@pytest.mark.parametrize(
    ("left", "right", "verdict", "kinds", "score"),
    [
        ({"a": 1, "b": 2.0}, {"b": 2, "a": 1}, "identical", [], 1),
        ({}, {}, "identical", [], 1),
        (["x", "y"], ["y", "x"], "equivalent", ["reordered"], 1),
        ({"n": 1}, {"n": "1"}, "equivalent", ["retyped"], 1),
        ({"a": 1, "b": 2}, {"a": 1, "b": 3}, "changed", ["changed"], 1 / 2),
        ({"a": 1, "b": None}, {"a": 1}, "changed", ["missing"], 1 / 2),
        (["x"], ["x", "x", "x"], "changed", ["added", "added"], 1 / 3),
        ([1, 2], [2, 1], "changed", ["changed", "changed"], 0),
        (
            {"a": 1, "b": {"c": 1, "d": 1}},
            {"a": 1, "b": {"c": 1, "d": 2}},
            "changed",
            ["changed"],
            3 / 4,
        ),
        ({"a": 1, "b": ["x"]}, {"a": 1, "b": "x"}, "broken", ["broken"], 1 / 2),
        ({"user": {"age": 3}}, {"user_age": 3}, "broken", ["broken", "broken"], 0),
        ({"age": 3}, {"data": {"age": 3}}, "broken", ["broken", "broken"], 0),
        ([], {}, "broken", ["broken"], 0),
    ],
)
def test_verdicts_kinds_and_scores(left, right, verdict, kinds, score):
    comparison = sted.compare(left, right, settings=LEXICAL)
    assert (comparison.verdict, comparison.score) == (verdict, pytest.approx(score))
    assert [each.kind for each in comparison.differences] == kinds
    assert comparison.same is (verdict in ("identical", "equivalent"))


@pytest.mark.parametrize(
    ("left", "right"),
    [({"a": {"b": 1}}, {"b": 1}), (CALLS, CALLS[::-1])],
    ids=["nested", "moved"],
)
def test_what_compare_calls_broken_or_moved_is_a_conflict_in_a_report(left, right):
    assert {each.kind for each in sted.compare(left, right).differences} & {"broken", "moved"}
    assert sted.consistency({"p": [left, right]}, settings=LEXICAL).to_dict()["conflict"] == 1


@pytest.mark.parametrize(
    ("values", "rule", "free"),
    [
        (["The study has no cohort.", "It measures exposure only in one city", None], [], True),
        (["该研究没有对照组。", "研究只测量了一个城市的暴露水平"], [], True),
        (["include", "exclude", "It could be either of them."], [], False),
        (["University of California at San Francisco"], [], False),
        (["SELECT name from users where age > 30 order by name"], [], False),
        (["The study has no cohort."], "value", False),
        (["Fine"], "free_text", True),
    ],
)
def test_free_text_is_told_by_its_values_or_a_rule(values, rule, free):
    leaves = Forest(as_rules({"": rule})).tree(list(filter(None, values))).children
    assert mostly_prose(sum(map(is_prose, leaves)), len(leaves)) is free


def test_one_wrong_fact_among_many_shows_in_worst():
    left = [{"sku": f"K{n}", "qty": n} for n in range(200)]
    right = [row | {"qty": 0} if row["qty"] == 77 else row for row in reversed(left)]
    comparison = sted.compare(left, right, settings=LEXICAL)
    assert (comparison.score, comparison.worst) == (pytest.approx(1 - 1 / 400), 0)
    first = comparison.differences[0]
    assert (first.path, first.right_path, first.left, first.right) == ("/77/qty", "/122/qty", 77, 0)


def test_a_large_array_in_which_every_item_differs_is_still_aligned():
    left = [{"sku": f"K{n}", "bin": n * 7, "qty": n} for n in range(60)]
    right = [row | {"qty": -1} for row in reversed(left)]
    comparison = sted.compare(left, right, settings=LEXICAL)
    changed = {each.path for each in comparison.differences if each.matters}
    assert changed == {f"/{n}/qty" for n in range(60)}


@pytest.mark.parametrize("right", [{"userId": 1}, {"user_id": "1"}], ids=["renamed", "retyped"])
def test_strict_breaks_on_what_a_program_would(right):
    assert sted.compare({"user_id": 1}, right).structure < 1
    strict = sted.compare({"user_id": 1}, right, settings=sted.Settings(strict=True))
    assert (strict.verdict, strict.score) == ("broken", 0)


def test_strict_still_allows_another_spelling():
    assert sted.compare(["5 kg"], ["5000 g"], settings=sted.Settings(strict=True)).same


def test_models_and_dataclasses_are_values():
    model = pydantic.create_model("Point", x=(int, ...))(x=1)
    record = dataclasses.make_dataclass("Point", ["x"])(1)
    assert sted.compare(model, record).verdict == "identical"


def test_the_signature_names_every_setting_in_force():
    changes = [{"embedder": "other"}, {"judge": None}, {"strict": True}, {"typed_values": False}]
    every = [sted.Settings(), *(sted.Settings(**change) for change in changes)]
    every += [sted.Settings.paper(**change) for change in ({}, {"w": 0.3}, {"theta": 0.1})]
    signatures = {sted.compare(1, 1, settings=each).signature for each in every}
    assert len(signatures) == len(every)
    assert all(sted.__version__ in each for each in signatures)


@pytest.mark.parametrize(
    "change", [{"embedder": ""}, {"judge": 3}, {"formulas": "new"}, {"w": 2}, {"alpha": 0}]
)
def test_bad_settings_are_refused_by_name(change):
    with pytest.raises(sted.InputError, match=f"^{next(iter(change))} must"):
        sted.Settings(**change)


def test_the_prompt_is_part_of_a_question_and_a_batch_holds_many():
    batches = []

    def by_prompt(decided):
        batches.append([each.prompt for each in decided])
        return {
            question: Decision(0.0, "detail", "", same_answer=question.prompt == "Where?")
            for question in decided
        }

    engine = Engine(sted.Settings.lexical(settlers=[by_prompt]), as_rules(None))
    texts = "It is in Paris.", "She built it in Paris last spring."
    pair = tuple(engine.forest.tree({"text": text, "ids": [at]}) for at, text in enumerate(texts))
    where, when = engine.align([pair, pair], ["Where?", "When?"])
    assert batches == [["When?", "Where?"]]
    assert [each.all_links[1].match.answers_alike for each in (where, when)] == [True, False]
    assert where.all_links[0].match is when.all_links[0].match  # what needs no model is shared

    sted.compare(*texts, settings=sted.Settings.lexical(settlers=[by_prompt]), prompt="Who?")
    assert batches[-1] == ["Who?"]


def nested(depth, leaf):
    for level in range(depth):
        leaf = [leaf] if level % 2 else {"inner": leaf}
    return leaf


def test_the_deepest_allowed_value_is_compared():
    comparison = sted.compare(nested(MAX_DEPTH, 1), nested(MAX_DEPTH, 2))
    assert comparison.differences[0].path.count("/") == MAX_DEPTH


@pytest.mark.parametrize(
    "make",
    [
        lambda: nested(5000, 1),
        lambda: [0] * (MAX_ITEMS + 1),
        lambda: "x" * (MAX_TEXT + 1),
        lambda: float("nan"),
    ],
    ids=["depth", "items", "text", "nan"],
)
def test_a_value_past_a_limit_is_refused_with_its_side(make):
    with pytest.raises(sted.InvalidOutput, match=r"^right: "):
        sted.compare(1, make())


@pytest.mark.parametrize("unit", ["a", "1", "1,", "a@", "(", '"', "一", "A.", "It rained. "])
@pytest.mark.slow
def test_the_longest_allowed_text_is_compared(unit):
    text = unit * ((MAX_TEXT - 4) // len(unit))
    assert not sted.compare(f"{text} 5", f"{text} 6", settings=LEXICAL).same


@pytest.mark.slow
def test_a_comparison_that_needs_no_model_loads_none(root, tmp_path, monkeypatch):
    script = """
import json, sys, sted
left = {"total": 1200, "due": "2025-03-14", "userName": "Ana", "ids": ["A1", "B2"]}
right = {"total": "$1,200", "due": "14 March 2025", "user_name": "ANA", "ids": ["B2", "C3"]}
print(json.dumps([sted.compare(left, right).verdict, list(sys.modules)]))
"""
    monkeypatch.setenv("STED_CACHE", str(tmp_path))
    output = subprocess.check_output([sys.executable, "-c", script], cwd=root)
    verdict, modules = json.loads(output)
    assert verdict == "changed"
    assert {"onnxruntime", "tokenizers", "huggingface_hub", "torch"}.isdisjoint(modules)
