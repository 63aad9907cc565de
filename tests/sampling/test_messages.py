"""Prompts that hold images, files and earlier tool results."""

import base64
import json

import pytest

import sted

PNG, PDF = b"\x89PNG\r\n\x1a\n\xff", b"%PDF-1.4\xff"
PNG_64, PDF_64 = (base64.b64encode(data).decode() for data in (PNG, PDF))
PNG_URL, PDF_URL = f"data:image/png;base64,{PNG_64}", f"data:application/pdf;base64,{PDF_64}"
FUNCTION = {"name": "stock", "arguments": '{"sku": "A"}'}
ASKED = {"role": "user", "content": "In stock?"}
OPENAI_TURNS = [
    ASKED,
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "c1", "type": "function", "function": FUNCTION}],
    },
    {"role": "tool", "tool_call_id": "c1", "content": "4"},
]
ANTHROPIC_TURNS = [
    ASKED,
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "c1", "name": "stock", "input": {"sku": "A"}}],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "4"}]},
]


@pytest.fixture
def prompts(tmp_path):
    for name, data in {"scan.png": PNG, "bill v1.2.pdf": PDF, "note.txt": b"Paid."}.items():
        (tmp_path / name).write_bytes(data)
    row = {"id": "bill", "prompt": "Total?", "files": ["scan.png", "bill v1.2.pdf", "note.txt"]}
    (tmp_path / "prompts.jsonl").write_text(json.dumps(row))
    return tmp_path / "prompts.jsonl"


@pytest.mark.slow
def test_files_reach_each_service_in_its_shape(ask, server, prompts, path):
    for provider in ("openai", "openai-responses", "bedrock"):
        assert ask(provider, prompts).answered == 1
    chat, responses, bedrock = (request.body for request in server.requests)
    file = {"filename": "bill v1.2.pdf", "file_data": PDF_URL}
    assert chat["messages"][0]["content"] == [
        {"type": "image_url", "image_url": {"url": PNG_URL}},
        {"type": "file", "file": file},
        {"type": "text", "text": "note.txt:\nPaid."},
        {"type": "text", "text": "Total?"},
    ]
    assert responses["input"][0]["content"][:2] == [
        {"type": "input_image", "image_url": PNG_URL, "detail": "auto"},
        {"type": "input_file", **file},
    ]
    assert bedrock["messages"][0]["content"][:2] == [
        {"image": {"format": "png", "source": {"bytes": PNG_64}}},
        {"document": {"format": "pdf", "name": "bill v1 2 1", "source": {"bytes": PDF_64}}},
    ]
    assert PNG_64 not in path.read_text()


def test_a_changed_image_is_another_prompt(ask, prompts):
    assert [ask("openai", prompts).calls for _ in range(2)] == [1, 0]
    prompts.with_name("scan.png").write_bytes(PNG + b"!")
    assert ask("openai", prompts).calls == 1


def test_a_large_inline_image_in_anthropic_s_shape_is_sent(ask, server):
    source = {"type": "base64", "media_type": "image/png", "data": "AAAA" * 300_000}
    ask("openai", [{"messages": [{"role": "user", "content": [{"source": source}]}]}])
    (part,) = server.requests[0].body["messages"][0]["content"]
    assert part["image_url"]["url"] == f"data:image/png;base64,{source['data']}"


@pytest.mark.parametrize("turns", [OPENAI_TURNS, ANTHROPIC_TURNS])
@pytest.mark.slow
def test_earlier_tool_results_reach_each_service(ask, server, rows, turns):
    for provider in ("openai", "openai-responses", "bedrock"):
        ask(provider, [{"messages": turns, "tools": [{"name": "stock"}]}])
    chat, responses, bedrock = (request.body for request in server.requests)
    assert chat["messages"] == OPENAI_TURNS
    assert responses["input"][1:] == [
        {"type": "function_call", "call_id": "c1", **FUNCTION},
        {"type": "function_call_output", "call_id": "c1", "output": "4"},
    ]
    use = {"toolUseId": "c1", "name": "stock", "input": {"sku": "A"}}
    result = {"toolUseId": "c1", "content": [{"text": "4"}]}
    assert bedrock["messages"][1:] == [
        {"role": "assistant", "content": [{"toolUse": use}]},
        {"role": "user", "content": [{"toolResult": result}]},
    ]
    assert rows()[0]["prompt"] == "In stock?"


def test_what_a_provider_cannot_take_shows_before_any_call(ask, server, prompts, path):
    linked = [{"role": "user", "content": [{"image_url": {"url": f"{server.url}/scan.png"}}]}]
    for messages, message in ((linked, "give the file's path"), (OPENAI_TURNS, "'tools'")):
        with pytest.raises(sted.InputError, match=message):
            ask("bedrock", ["Hi", {"messages": messages}])
    with pytest.raises(sted.InputError, match="only text"):
        sted.sample(prompts, f"local:{prompts.parent}", output=path)
    assert not server.requests


def test_a_function_that_cannot_see_the_image_is_warned_of(prompts, path):
    result = sted.sample(prompts, lambda text: {"n": 1}, runs=1, output=path)
    assert "no parameter for messages" in result.warnings[0]
