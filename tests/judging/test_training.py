"""The judge's data, and the code that trains on it."""

import random
import re
from collections import defaultdict
from dataclasses import replace

import pytest

import sted
from experiments.judging.examples import UNSEEN_SOURCES, Example, real_examples, rows
from experiments.judging.report import figures, outcomes
from experiments.judging.runs import DATASETS, digest, runs_of, texts_of

LABELS = rows(DATASETS / "judge" / "labels.jsonl")


def test_no_prompt_is_both_trained_and_tested_on():
    splits = defaultdict(set)
    for row in LABELS:
        splits[row["source"], row["prompt_id"]].add(row["split"])
    assert {len(each) for each in splits.values()} == {1}
    assert {row["split"] for row in LABELS if row["source"] in UNSEEN_SOURCES} == {"tune", "test"}


def test_prompts_with_an_odd_number_are_left_for_testing():
    reserved = [row for row in LABELS if re.match("(prose-|more-)?runs/", row["source"])]
    numbers = [re.search(r"\d+", row["prompt_id"]) for row in reserved]
    assert len(reserved) > 1000 and not any(int(each[0]) % 2 for each in numbers if each)


def test_the_pointers_into_our_own_runs_lead_to_the_labelled_texts(tmp_path):
    own = [row for row in LABELS if row["source"].startswith("datasets/")]
    assert len(own) > 100
    for row in own:
        runs = runs_of(row["source"], tmp_path)
        texts = [texts_of(runs[line])[path] for line, path in (row["left"], row["right"])]
        assert digest(*texts) == row["digest"]


def test_missing_outside_runs_are_named(tmp_path):
    with pytest.raises(sted.InputError, match=r"pm25_screening.*make data"):
        next(real_examples(tmp_path))


@pytest.mark.slow
def test_the_pointer_is_trained_on_the_edit():
    from experiments.judging import train
    from experiments.judging.network import Network
    from sted.models.names import TUNED_JUDGES

    same = Example(kind="real", source="", left="It is red.", right="A red door.", label="same")
    edited = replace(same, right="A blue door.", unedited=same.right, label="conflict")
    rows = train.encoded([same, edited], Network(TUNED_JUDGES["small"], frozen_layers=11), None)
    # [CLS] It is red . [SEP] A blue door . [SEP]
    assert [list(row.places) for row in rows] == [[0], [7]]


def test_the_figures_by_hand():
    pairs = [("5 kg", "5000 g", "same"), ("A1", "A2", "same"), ("3", "4", "conflict")]
    examples = [Example(kind="real", source="", left=a, right=b, label=c) for a, b, c in pairs]
    found = figures(examples, outcomes(examples, sted.Settings.lexical(), None))
    assert (found["kept"], found["caught"], found["false conflicts"]) == (0.5, 1, 0.5)
    assert (found["conflicts named"], found["conflicts passed"]) == (1, 0)
    assert found["answers kept"] is None


@pytest.mark.slow
def test_a_trained_adapter_gives_in_use_what_it_learnt(tmp_path, monkeypatch):
    import torch

    from experiments.judging import train
    from experiments.judging.network import Network
    from sted.models import deberta
    from sted.models.judge import Judge
    from sted.models.names import TUNED_JUDGES
    from sted.models.pairs import TextPair
    from sted.models.source import Source

    # The opposite of what the model knows, so that only training can get it right.
    pairs = [("red", "blue", "same"), ("big", "large", "conflict")]
    examples = [Example(kind="value", source="", left=a, right=b, label=c) for a, b, c in pairs]
    torch.manual_seed(0)
    network = Network(TUNED_JUDGES["small"], frozen_layers=8)
    train.fit(network, train.encoded(examples, network, None) * 300, 3e-3, random.Random(0))
    train.save(network, tmp_path / "mine.safetensors")

    monkeypatch.setattr(deberta, "HF_ASSETS_CACHE", tmp_path)
    source = Source(TUNED_JUDGES["small"], None, advice="")
    chances = Judge(source, tmp_path / "mine.safetensors").chances(
        [TextPair(a, b) for a, b, _ in pairs]
    )
    assert chances[0, 0] > 0.9 and chances[1, 2] > 0.9

    # Damage to the converted weights shows, and they are made again.
    (kept,) = tmp_path.glob("sted/mine/*")
    whole = kept.read_bytes()
    kept.write_bytes(whole[:-5_000_000] + bytes(5_000_000))
    Judge(source, tmp_path / "mine.safetensors").chances([TextPair("new", "pair")])
    assert kept.read_bytes() == whole
