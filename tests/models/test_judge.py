import json
import string

import numpy as np
import pytest

from sted.errors import ModelUnavailable
from sted.models import cache
from sted.models.judge import DEFAULT_JUDGE, LABELS, load_judge
from sted.models.names import MULTILINGUAL_JUDGE, PINNED_REVISIONS
from sted.models.runtime import set_threads
from sted.models.usage import usage

pytestmark = pytest.mark.slow

REVISION = PINNED_REVISIONS[DEFAULT_JUDGE]
STORY = " ".join(f"On day {day} the crew laid {day * 7} metres of pipe." for day in range(20))
PAIRS = [
    ("The refund was approved.", "The refund was granted."),
    ("The refund was approved.", "The refund was for shoes."),
    ("The refund was approved.", "The refund was denied."),
    ("The refund was denied.", "The refund was approved."),
    ("Take 5 mg twice a day", "Take 50 mg twice a day"),
    ("Die Zahlung ist fällig 👍", "payment\n is due"),
    ("", ""),
    ("1:a", "b"),
    ("1:", "ab"),
]
# Far enough apart for the logarithmic positions.
LONG_PAIR = (STORY, STORY.replace("133", "233"))
TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "vocab_size": 128100,
    "initializer_range": 0.3,
    "id2label": {0: "NEUTRAL", 1: "CONTRADICTION", 2: "ENTAILMENT"},
}


@pytest.fixture(scope="module")
def tokenizer():
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(DEFAULT_JUDGE, revision=REVISION)


def by_transformers(model, tokenizer, pairs):
    import torch

    columns = {name.lower(): at for at, name in model.config.id2label.items()}
    inputs = [
        tokenizer([a], [b], return_tensors="pt", return_token_type_ids=True) for a, b in pairs
    ]
    with torch.inference_mode():
        logits = torch.cat([model.eval()(**one).logits for one in inputs])
    return logits.softmax(-1).numpy()[:, [columns[name] for name in LABELS]]


@pytest.mark.parametrize("name", [DEFAULT_JUDGE, MULTILINGUAL_JUDGE])
@pytest.mark.usefixtures("one_torch_thread")
def test_the_defaults_on_integers_agree_with_transformers(name):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    revision, pairs = PINNED_REVISIONS[name], PAIRS[:5]
    model = AutoModelForSequenceClassification.from_pretrained(name, revision=revision).float()
    expected = by_transformers(model, AutoTokenizer.from_pretrained(name, revision=revision), pairs)
    ours = load_judge(name).probabilities(pairs)
    assert np.log(ours) == pytest.approx(np.log(expected), abs=0.4)
    assert ours.argmax(axis=1).tolist() == expected.argmax(axis=1).tolist()
    assert ours[[0, 2]].argmax(axis=1).tolist() == [0, 2]


@pytest.mark.parametrize("kind", ["deberta-v3", "deberta with absolute positions", "bert"])
@pytest.mark.usefixtures("one_torch_thread")
def test_a_folder_agrees_with_transformers(kind, tokenizer, tmp_path):
    import torch
    from transformers import AutoConfig, AutoModelForSequenceClassification, BertConfig

    if kind == "bert":
        config = BertConfig(**TINY)
    else:
        config = AutoConfig.from_pretrained(DEFAULT_JUDGE, revision=REVISION)
        config.update(TINY | {"pooler_hidden_size": 32, "position_buckets": 64})
        config.position_biased_input = kind != "deberta-v3"
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_config(config).half()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    pairs, judge = [*PAIRS, LONG_PAIR], load_judge(str(tmp_path))
    expected = by_transformers(model.float(), tokenizer, pairs)
    assert expected.std(axis=0).max() > 0.01
    assert judge.probabilities(pairs) == pytest.approx(expected, abs=1e-4)
    assert judge._runs_on_onnx is (kind == "deberta-v3")


def test_the_same_values_whatever_the_batch_threads_or_cache(empty_cache):
    judge, before = load_judge(), usage()
    together = judge.probabilities(PAIRS + PAIRS[:2])[: len(PAIRS)]
    cache.forget()
    assert np.array_equal(judge.probabilities(PAIRS), together)
    assert (usage() - before).pairs_judged == len(PAIRS)
    empty_cache()
    assert np.array_equal([judge.probabilities([pair])[0] for pair in PAIRS], together)
    empty_cache()
    set_threads(1)
    assert np.array_equal(judge.probabilities(PAIRS[::-1])[::-1], together)
    assert judge.probabilities([]).shape == (0, 3)


def test_unreadable_pairs_do_not_crash():
    pairs = [("\ud800", "a\x00"), ("word " * 2000, "ü" * 5000)]
    assert load_judge().probabilities(pairs).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Café, 3 €", True),
        ("word " * 255, True),
        ("𒀀", False),
        ("\ud800", False),
        ("a [SEP] b", False),
    ],
    ids=range(5),
)
def test_reads(text, expected):
    assert load_judge().reads(text) is expected


def test_a_pair_fits_in_the_window():
    assert load_judge().fits("word " * 400, "word " * 108)
    assert not load_judge().fits("word " * 400, "word " * 110)


def test_the_ascii_shortcuts_agree_with_the_tokenizer(tokenizer):
    for character in string.ascii_letters + string.digits + string.punctuation:
        for text in (f"{character} " * 124, f"{character}~" * 124):
            ids = tokenizer(text, text)["input_ids"]
            assert load_judge().reads(text) is (tokenizer.unk_token_id not in ids)
            assert load_judge().fits(text, text) is (len(ids) <= 512)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The café reopens on Monday.", True),
        ("bronchiolitis, females", True),
        ("Sunniva Okoro", True),
        ("Ana Ruiz signed the lease", True),
        ("Die Lieferung erfolgt morgens", False),
        ("commande annulée", False),
        ("Pesanan sudah dikirim", False),
    ],
)
def test_finds_english(text, expected):
    assert load_judge().finds_english([text]) == [expected]


def test_results_cached_in_floats_are_not_served_for_integers():
    """Version 1 caches name a judge's results by its name and commit alone."""
    stale = np.array([0, 0, 1], "<f4").tobytes()
    premise, hypothesis = PAIRS[0]
    packed = f"{len(premise)}:{premise}{hypothesis}"
    cache.recall(f"judgement {DEFAULT_JUDGE}@{REVISION}", [packed], lambda _: [stale])
    assert load_judge().probabilities(PAIRS[:1]).argmax() == 0


def test_a_model_with_other_labels_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"id2label": {"0": "bad", "1": "good"}}))
    with pytest.raises(ModelUnavailable, match="this one has bad, good"):
        load_judge(str(tmp_path)).probabilities(PAIRS)
