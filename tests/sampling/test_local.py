"""The local provider, on a real SmolLM2 and on a tiny random model."""

import random
from collections import Counter

import pytest

import sted
from sted.errors import ModelUnavailable
from sted.sampling.local import tool_calls_in

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """On a busy machine, torch's threads spend ten times the work in waiting for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def tiny():
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=100, num_hidden_layers=2, initializer_range=0.4, **sizes
    )
    return transformers.LlamaForCausalLM(config).double().eval()


def draw(model, temperatures, first_seed=0, **options):
    from sted.sampling.decoding import Draw, decode

    draws = [
        Draw(index=index, temperature=temperature, generator=random.Random(first_seed + index))
        for index, temperature in enumerate(temperatures)
    ]
    assert len(list(decode(model, [5, 6, 7], draws, **{"stops": ()} | options))) == len(draws)
    return [draw.tokens for draw in draws]


@pytest.mark.slow
def test_sharing_rows_gives_each_run_what_it_would_get_alone(tiny):
    temperatures, options = (
        [0, 0, 0.2, 0.2, 0.2, 0.5, 0.5, 1, 1],
        {"stops": range(12), "max_tokens": 9},
    )
    together = draw(tiny, temperatures, **options)
    assert together == [draw(tiny, [t], seed, **options)[0] for seed, t in enumerate(temperatures)]
    assert len(set(map(tuple, together))) > 4 and len(set(map(len, together))) > 1


@pytest.mark.slow
def test_temperature_0_is_what_generate_gives(tiny):
    greedy = tiny.generate(
        torch.tensor([[5, 6, 7]]), do_sample=False, max_new_tokens=8, eos_token_id=None
    )
    assert draw(tiny, [0], max_tokens=8) == [greedy[0, 3:].tolist()]


@pytest.mark.parametrize(("temperature", "top_p"), [(0.5, None), (2, None), (1, 0.6)])
@pytest.mark.slow
def test_tokens_follow_the_whole_distribution_unless_top_p_cuts_it(tiny, temperature, top_p):
    scores = tiny(torch.tensor([[5, 6, 7]])).logits[:, -1].detach() / temperature
    if top_p:
        scores = transformers.TopPLogitsWarper(top_p)(None, scores)
    chances = scores[0].softmax(0).tolist()
    drawn = Counter(t for (t,) in draw(tiny, [temperature] * 8000, max_tokens=1, top_p=top_p))
    assert sum(abs(drawn[token] / 8000 - p) for token, p in enumerate(chances)) / 2 < 0.06
    assert all(chances[token] > 0 for token in drawn)


CALL = '{"name": "f", "arguments": {"a": 1}}'


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (CALL, 1),
        (CALL.replace("arguments", "parameters"), 1),
        (f"[{CALL}, {CALL}]", 2),
        (f"<tool_call>{CALL}</tool_call>\n<tool_call>{CALL}</tool_call>", 2),
        (f"<tool_call>{CALL}</tool_call><tool_call>{CALL}", 0),
        (f"[{CALL}, 5]", 0),
        ('{"name": "Ada", "age": 36}', 0),
        ("No tool fits.", 0),
    ],
)
def test_calls_are_taken_from_text_only_when_all_are_sound(text, count):
    calls = [{"name": "f", "arguments": {"a": 1}}] * count
    assert tool_calls_in(text) == ({"tool_calls": calls} if count else None)


@pytest.mark.slow
def test_a_real_model(path, rows):
    city = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    tool = {"name": "get_weather", "description": "Get the weather in a city.", "parameters": city}
    prompts = [
        {"id": "call", "prompt": "What is the weather in Lisbon?", "tools": [tool]},
        {"id": "story", "prompt": "Tell me a long story."},
        {"id": "huge", "prompt": "word " * 9000},
    ]
    model = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    result = sted.sample(
        prompts, model, runs=2, temperature="0,1", max_tokens=28, seed=1, output=path
    )

    def of(name, temperature):
        return [r for r in rows() if (r["prompt_id"], r["temperature"]) == (name, temperature)]

    for row in of("call", 0):
        (call,) = row["output"]["tool_calls"]
        assert (call["name"], call["arguments"]["city"]) == ("get_weather", "Lisbon")
        assert row["stop_reason"] == "stop" and len(row["backend"]["revision"]) == 40
    assert [len({row["output"] for row in of("story", t)}) for t in (0, 1)] == [1, 2]
    assert [(r["failure"]["kind"], r["output_tokens"]) for r in of("story", 0)] == [
        ("cut_off", 28)
    ] * 2
    assert result.failed == 4 and "8192" in of("huge", 0)[0]["failure"]["reason"]
    assert "no place for tools" in result.warnings[0]


@pytest.mark.slow
def test_a_folder_with_no_model_stops_the_run(tmp_path, path):
    with pytest.raises(ModelUnavailable, match="can't load"):
        sted.sample(["a"], f"local:{tmp_path}", output=path)
