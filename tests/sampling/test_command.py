"""`sted sample`."""

import json

import pytest
from click.testing import CliRunner

from sted.cli.sample import command
from sted.errors import InputError, ModelUnavailable
from tests.sampling.stand_in import chat_error, good


def talkative(prompt):
    print("thinking aloud")
    return {}


@pytest.fixture
def run(tmp_path, path, server):
    (tmp_path / "prompts.txt").write_text("a\nb\n")

    def run(*words, model=("--model", "openai:m", "--base-url", server.url + "/v1")):
        usual = [str(tmp_path / "prompts.txt"), *model, "-o", str(path), "--runs", "2"]
        return CliRunner().invoke(
            command, [*usual, "--retries", "0", *words], catch_exceptions=False
        )

    return run


@pytest.mark.slow
def test_count_then_run_then_resume(run, server, rows):
    assert run("-t", "0,0.7", "--dry-run").stdout.startswith("Would make 8 calls to openai:m")
    server.respond = lambda request: (
        chat_error(500, "Oops.") if request.number == 3 else good(request)
    )
    first = run("-t", "0,0.7")
    assert "7 answered, 1 failed" in first.stdout and "Oops." in first.stderr
    counts = json.loads(run("-t", "0", "-t", "0.7", "--json").stdout)
    assert [counts[name] for name in ("calls", "reused", "answered", "failed")] == [1, 7, 8, 0]
    assert len(rows()) == 9


def test_a_functions_prints_stay_out_of_the_json(run):
    result = run("--json", model=("--model", f"python:{__name__}:talkative"))
    assert json.loads(result.stdout)["answered"] == 4 and "aloud" in result.stderr


def test_nothing_but_failed_calls_is_an_error(run, server):
    server.respond = lambda _: chat_error(500, "Oops.")
    with pytest.raises(ModelUnavailable, match="every call failed"):
        run()


@pytest.mark.parametrize("extra", ["top_k=5", "[1]"])
def test_extra_must_be_a_json_object(run, extra):
    with pytest.raises(InputError, match="extra must"):
        run("--extra", extra)
