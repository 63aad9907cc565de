"""`sted mcp`, as a process, through the SDK's own client."""

import functools
import os
import subprocess
import sys

import pytest

mcp = pytest.importorskip("mcp")

from anyio.from_thread import start_blocking_portal  # noqa: E402

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Gives a function that calls one of the client's methods."""
    rules = tmp_path_factory.mktemp("mcp") / "rules.yaml"
    rules.write_text("/at: ignore")
    words = ["-m", "sted", "mcp", "--lexical", "--rules", str(rules)]
    server = mcp.StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(mcp.Client(server)) as connected,
    ):
        yield lambda method, *args: portal.call(getattr(connected, method), *args)


def answer(client, tool, **arguments):
    result = client("call_tool", tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


@pytest.fixture
def call(client):
    return functools.partial(answer, client)


def test_every_tool_describes_itself_and_its_result(client):
    tools = client("list_tools").tools
    assert [tool.name for tool in tools] == ["compare", "consistency", "consensus", "accuracy"]
    for tool in tools:
        assert tool.description and tool.output_schema and tool.annotations.read_only_hint
        assert all("description" in each for each in tool.input_schema["properties"].values())


def test_starting_loads_no_engine_and_leaves_stdout_to_the_protocol():
    command = [sys.executable, "-X", "importtime", "-m", "sted", "mcp"]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert (ended.returncode, ended.stdout) == (0, "") and "mcp.server.stdio" in loaded
    assert loaded.isdisjoint({"numpy", "scipy", "onnxruntime"})


def test_compare_takes_values_and_replies(call):
    left = {"due": "2026-03-14", "total": 12, "at": 1}
    found = call(
        "compare", left=left, right='Sure:\n{"due": "14 March 2026", "total": 13, "at": 2}'
    )
    assert (found["verdict"], found["same"], found["n_differences"]) == ("changed", False, 2)
    worst = found["differences"][0]
    assert (worst["path"], worst["left"], worst["right"]) == ("/total", 12, 13)


def test_a_calls_rules_join_the_servers_and_a_dead_one_is_named(call):
    rules = {"/total": {"tolerance": 1}, "/totl": "exact"}
    for _ in range(2):
        found = call(
            "compare", left={"total": 1, "at": 1}, right={"total": 2, "at": 2}, rules=rules
        )
        assert found["same"] and found["warnings"] == ["the rule for '/totl' matches nothing"]


def test_text_reaches_the_parser_unaltered(call):
    found = call("compare", left="[0.10000000000000000001, 1e999]", right='[0.1, "\\ud800"]')
    assert not found["same"] and "1E+999" in [each["left"] for each in found["differences"]]
    assert call("compare", left="Yes", right=" Yes\n", text=True)["verdict"] == "identical"


def test_a_long_result_is_cut_and_says_so(call):
    left, right = ({f"k{i}": [f"{side}{n}" for n in range(99)] for i in range(30)} for side in "ab")
    found = call("compare", left=left, right=dict.fromkeys(right, 1))
    assert (found["n_differences"], len(found["differences"])) == (30, 20)
    assert found["differences"][0]["left"].endswith("characters)")


def test_consistency_counts_an_unusable_run(call):
    found = call("consistency", runs=[{"n": 1}, '```json\n{"n": 1}\n```', {"n": 2}, "no idea"])
    assert (found["agreement"], found["invalid"]) == (pytest.approx(1 / 6), {"no_json": 1})
    assert [(each["path"], each["agreement_without"]) for each in found["fields"]] == [("/n", 0.5)]
    assert "text=true" in found["invalid_examples"]["no_json"]


def test_consistency_over_several_prompts_and_with_too_few_runs(call):
    found = call("consistency", runs={"steady": [[1], [1]], "shaky": [[1], [2]]})
    assert found["agreement"] == 0.5 and found["interval"][0] < 0.5 < found["interval"][1]
    assert [each["prompt"] for each in found["worst_prompts"]] == ["shaky"]
    found = call("consistency", runs={"once": [[1]], "never": []})
    assert found["agreement"] is None
    assert any("no runs, such as 'never': 1" in each for each in found["warnings"])


def test_consistency_of_an_agents_messages(call):
    def messages(*tools):
        calls = [{"id": t, "function": {"name": t, "arguments": "{}"}} for t in tools]
        return [
            {"role": "user", "content": "Refund me."},
            {"role": "assistant", "tool_calls": calls},
            *({"role": "tool", "tool_call_id": tool, "content": "ok"} for tool in tools),
            {"role": "assistant", "content": "Done."},
        ]

    agent = call("consistency", runs=[messages("get_order", "refund"), messages("refund")])["agent"]
    assert (agent["actions"], agent["route"], agent["read_only"]) == (1, 0, ["get_order"])


def test_replies_in_another_syntax(call):
    one, other = "total: 5\ntax: 1", "tax: 1\ntotal: 5"
    assert call("compare", left=one, right=other, reply="yaml")["same"]
    assert call("consistency", runs=[one, other], reply="yaml")["agreement"] == 1
    assert (
        call("accuracy", reference={"total": 5, "tax": 2}, prediction=one, reply="yaml")["f1"]
        == 0.5
    )


def test_consistency_leaves_an_outage_out(call):
    found = call("consistency", runs=[[1], [1], {"error": {"code": 429}}])
    assert (found["agreement"], found["n_outages"], found["conflict"]) == (1, 1, 0)


def test_consensus_votes_field_by_field(call):
    runs = [{"a": 1, "b": 9, "c": 0}, {"a": 9, "b": 2, "c": 0}, {"a": 1, "b": 2, "c": 9}, "{"]
    found = call("consensus", runs=runs)
    assert (found["output"], found["typical_count"]) == ({"a": 1, "b": 2, "c": 0}, 1)
    assert [each["support"] for each in found["doubts"]] == [0.5] * 3
    assert (found["n_runs"], found["invalid"]) == (4, {"cut_off": 1})


def test_accuracy_names_each_mistake(call):
    reference = {"total": 12, "city": "Oslo", "paid": True}
    found = call("accuracy", reference=reference, prediction='{"total": 13, "city": "Oslo"}')
    assert (found["correct"], found["precision"]) == (False, 0.5)
    assert found["recall"] == pytest.approx(1 / 3)
    assert {each["field_path"]: each["prediction_value"] for each in found["mistakes"]} == {
        "total": 13,
        "paid": None,
    }
    unreadable = call("accuracy", reference=reference, prediction='{"total": ')
    assert unreadable["recall"] == 0 and "stops before its end" in unreadable["invalid"]


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("compare", {"left": '{"a": 1, "a": 2}', "right": {}}, "left: the key 'a'"),
        ("compare", {"left": {}, "right": "Yes"}, "right: the reply holds no JSON; text=true"),
        ("compare", {"left": {}, "right": {}, "rules": {"/a": "ignored"}}, "'ignore'"),
        ("compare", {"left": {}, "right": {}, "rules": "rules.yaml"}, "valid dictionary"),
        ("compare", {"left": {}}, "right"),
        ("consistency", {"runs": []}, "no runs"),
        ("consensus", {"runs": ["no", "nor"]}, "no run holds a usable answer"),
        ("accuracy", {"reference": '{"a": ', "prediction": {}}, "reference"),
    ],
)
def test_an_error_says_what_to_mend(client, tool, arguments, message):
    result = client("call_tool", tool, arguments)
    assert result.is_error and message in result.content[0].text
