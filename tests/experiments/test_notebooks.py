import re
from pathlib import Path

import nbclient
import nbformat
import pytest

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_is_saved_clean(path):
    notebook = nbformat.read(path, as_version=4)
    saved = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert saved and all(output.get("name") != "stderr" for output in saved)
    texts = [output.get("text") or output["data"]["text/plain"] for output in saved]
    assert not re.search(r"site-packages|/(home|tmp|root|Users)/", "".join(texts))

    # Its own asserts check what its prose says.
    nbclient.execute(notebook, cwd=path.parent)
