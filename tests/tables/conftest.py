import json

import pytest
from click.testing import CliRunner

from sted.cli.main import main


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Writes `{path: content}` below the working folder; a list for a .jsonl file is its lines."""
    monkeypatch.chdir(tmp_path)

    def write(contents):
        for name, content in contents.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not isinstance(content, str):
                values = content if name.endswith(".jsonl") else [content]
                content = "".join(json.dumps(value) + "\n" for value in values)
            path.write_text(content, encoding="utf-8")

    return write


@pytest.fixture
def cli():
    return lambda line: CliRunner().invoke(main, [*line.split(), "--lexical", "--json"])


@pytest.fixture
def report(cli):
    """The one group that a command line reports, with all its notes as one text."""

    def run(line):
        result = cli(line)
        assert result.exit_code == 0, (result.stderr, result.exception)
        data = json.loads(result.stdout)
        (group,) = data["groups"]
        return group | {"notes": "\n".join(data["notes"])}

    return run
