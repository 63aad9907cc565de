import json

import pytest

import sted


@pytest.fixture(scope="session")
def shop(root):
    return root / "datasets/agents/shop.jsonl"


@pytest.fixture(scope="session")
def shop_report(shop):
    return sted.consistency(shop, settings=sted.Settings.lexical())


@pytest.fixture
def write(tmp_path):
    def write(rows, name="log.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return str(tmp_path / name)

    return write
