from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from composite_core.study.views.findings import headline

ROOT = Path(__file__).parents[1]
NOTEBOOK_PATHS = [*ROOT.glob("tests/compatibility/*/manual/tour.ipynb"), ROOT / "docs/tour.ipynb"]
DISTINCT_NOTEBOOK_PATHS = {path.read_bytes(): path for path in NOTEBOOK_PATHS}.values()


@pytest.mark.parametrize("path", list(DISTINCT_NOTEBOOK_PATHS), ids=lambda path: path.parent.name)
def test_the_notebook_runs_and_shows_the_verdicts_and_figures(small_demo, path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": ROOT}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert headline(small_demo.results("region_attribute").summary) in printed
    figures = [one.get("data", {}).get("application/vnd.plotly.v1+json") for one in outputs]
    assert sum(bool(figure and figure["data"]) for figure in figures) == 5
