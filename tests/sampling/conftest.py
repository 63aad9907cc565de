import json

import pytest

import sted
from tests.sampling.stand_in import StandIn


@pytest.fixture
def server():
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.jsonl"


@pytest.fixture
def rows(path):
    return lambda: [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.fixture
def ask(server, path):
    """`sted.sample` against the stand-in, one call at a time and with no retries."""

    def ask(provider, prompts=("Hi",), **options):
        url = server.url + ("" if provider == "bedrock" else "/v1")
        usual = {"runs": 1, "concurrency": 1, "retries": 0, "base_url": url, "output": path}
        return sted.sample(prompts, f"{provider}:some-model", **usual | options)

    return ask


def pytest_itemcollected(item):
    if "bedrock" in item.name:  # each client takes boto3 a third of a second to make
        item.add_marker(pytest.mark.slow)
