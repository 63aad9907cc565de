"""Small logs that were once misread, each with the figures that it must give."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from sted.cli import main

FOLDER = Path(__file__).with_name("cases")
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_a_log_gives_its_figures(case, monkeypatch):
    monkeypatch.chdir(FOLDER)
    command = ["--lexical" if word == "--fast" else word for word in case["command"]]
    done = CliRunner().invoke(main, [*command, "--json"])
    assert done.exit_code == 0, done.output
    groups = json.loads(done.stdout)["groups"]
    found = groups[0] | {"groups": len(groups)}
    assert {key: found[key] for key in case["want"]} == pytest.approx(case["want"])
