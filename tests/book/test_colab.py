"""Pages run by a kernel that has Colab's versions, which are much older than the book's own."""

import json
import os
import sys
import tomllib

import nbformat
import pytest
from nbclient import execute
from packaging.requirements import Requirement
from tools import ROOT
from tools.execution import tidy, with_parameters

PACKAGES = ROOT / ".venv/colab"  # .ci/run fills it.
LINES = (ROOT / ".ci/colab.txt").read_text("utf-8").splitlines()
VERSIONS = dict(line.split("==") for line in LINES if not line.startswith("#"))


@pytest.fixture
def run_on_colab(tmp_path, monkeypatch):
    if not PACKAGES.exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("this needs `pip install --target .venv/colab -r .ci/colab.txt`")
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel = {"argv": command, "display_name": "Colab", "env": {"PYTHONPATH": str(PACKAGES)}}
    (tmp_path / "kernels/colab").mkdir(parents=True)
    (tmp_path / "kernels/colab/kernel.json").write_text(json.dumps(kernel), "utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))

    def run(notebook):
        check = f"import IPython; assert IPython.__version__ == {VERSIONS['ipython']!r}"
        notebook.cells.append(nbformat.v4.new_code_cell(check))
        return execute(notebook, cwd=tmp_path, kernel_name="colab", shutdown_kernel="immediate")

    return run


def exhibits(notebook):
    """How many figures with alt text, tables and animations a page shows."""
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    return (
        sum("image" in cell.metadata.get("mystnb", {}) for cell in notebook.cells),
        sum("| :-- |" in each.get("text/markdown", "") for each in shown),
        sum("image/gif" in each.get("text/html", "") for each in shown),
    )


@pytest.mark.parametrize(
    ("page", "parameters"),
    [
        ("2_3_recurrent", {"examples": 500, "epochs": 1, "width": 20}),  # It has the animation.
        ("4_3_your_own_data", {"epochs": 1, "widths": [20, 20]}),  # It imports the most.
    ],
    ids=["2_3", "4_3"],
)
def test_a_page_shows_all_that_it_does_in_the_book(run_on_colab, page, parameters):
    stored = nbformat.read(ROOT / f"notebooks/{page}.ipynb", 4)
    fresh = run_on_colab(with_parameters(stored, parameters | {"device": "cpu"}))
    tidy(fresh)
    assert exhibits(fresh) == exhibits(stored) > (0, 0, 0)


def test_installing_the_package_replaces_none_of_these():
    """Colab's kernel has imported some of them by then, and would have to be restarted."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    bounds = {
        each.name: each.specifier for each in map(Requirement, project["dependencies"] + extras)
    }
    there = VERSIONS | {"torch": "2.11.0", "torchvision": "0.26.0"}
    assert not [name for name in there.keys() & bounds.keys() if there[name] not in bounds[name]]
