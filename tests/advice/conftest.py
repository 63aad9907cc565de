import json

import pytest
from click.testing import CliRunner

import sted
from sted.cli import main


@pytest.fixture
def lexical():
    return sted.Settings.lexical()


@pytest.fixture
def cli(tmp_path):
    """Run a command, without models, on rows that are saved as a log."""

    def run(command, rows, *words):
        log = tmp_path / "log.jsonl"
        log.write_text("".join(json.dumps(row) + "\n" for row in rows))
        words = [command, log, "--lexical", *words]
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)

    return run
