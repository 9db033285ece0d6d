"""A small book of its own, for what the real one cannot show: a fresh run, and a bad citation."""

import shutil
import subprocess
import sys

import nbformat
import pytest
from tools import ROOT
from tools.execution import execute, with_parameters

CHAPTER = "notebooks/3_3_the_algorithm"
CITING = "[A](../book/bibliography.md#lee2023) and [B](../book/bibliography.md#nobody1999)"


def opening():
    """Chapter 3.3 as far as its parameters, with a cell that prints them."""
    notebook = nbformat.read(ROOT / f"{CHAPTER}.ipynb", 4)
    parameters = next(x for x in notebook.cells if "parameters" in x.metadata.get("tags", []))
    notebook.cells = [
        nbformat.v4.new_markdown_cell(f"# The chapter\n\n{CITING}"),
        parameters,
        nbformat.v4.new_code_cell("print(epochs, widths, device)"),
    ]
    return notebook


@pytest.fixture(scope="module")
def small_book(tmp_path_factory):
    root = tmp_path_factory.mktemp("book")
    for folder in ("book", "notebooks"):
        shutil.copytree(ROOT / folder, root / folder)
    shutil.copy(ROOT / "_config.yml", root)
    execute(opening(), root / "notebooks/run.ipynb", {"epochs": 7, "widths": [5], "device": "cpu"})
    contents = "format: jb-book\nroot: notebooks/run\nchapters:\n- file: book/bibliography\n"
    (root / "_toc.yml").write_text(contents, "utf-8")
    program = "from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-c", program, "build", root, "-W", "-n", "--keep-going", "-q"]
    return root / "_build/html", subprocess.run(command, capture_output=True, text=True)


def test_a_run_shows_one_parameters_cell_with_the_readers_values(browser, small_book):
    with browser.new_page() as page:
        page.goto((small_book[0] / "notebooks/run.html").as_uri())
        parameters, _ = page.locator(".cell_input").all_inner_texts()
        assert page.locator(".cell_output").inner_text().strip() == "7 [5] cpu"
    assert "epochs = 7" in parameters and "widths = [5]" in parameters and "seed = 0" in parameters


def test_an_unknown_citation_fails_the_build(small_book):
    result = small_book[1]
    warnings = [line for line in result.stderr.splitlines() if "WARNING" in line]
    assert result.returncode != 0
    assert len(warnings) == 1 and "nobody1999" in warnings[0]


def test_a_notebook_saved_with_another_kernels_name_runs_on_this_one(tmp_path):
    kernel = {"name": "conda-env-mine-py", "display_name": "Mine", "language": "python"}
    cells = [nbformat.v4.new_code_cell("6 * 7")]
    execute(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), tmp_path / "a", {}
    )
    stored = nbformat.read(tmp_path / "a", 4)
    assert stored.cells[0].outputs[0].data["text/plain"] == "42"
    assert stored.metadata.kernelspec.name == "python3"


@pytest.mark.parametrize(
    ("source", "cause"), [("6 *", "SyntaxError"), ("import os; os._exit(1)", "its kernel died")]
)
def test_a_notebook_that_cannot_run_is_named_with_the_cause(tmp_path, source, cause):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    with pytest.raises(SystemExit, match=f"(?s)page.ipynb failed.*{cause}"):
        execute(notebook, tmp_path / "page.ipynb", {})
    assert not (tmp_path / "page.ipynb").exists()


def test_an_unknown_parameter_is_refused():
    with pytest.raises(ValueError, match="no parameter 'epoch'"):
        with_parameters(opening(), {"epoch": 1})
