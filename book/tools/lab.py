"""The copies of each lab, all made from the solved one in `book/instructor/labs`.

A solved lab needs no nbgrader toolbar. A cell with `BEGIN SOLUTION` is the student's to fill in,
and the tag `teacher` keeps a cell for markers. The tag `marks-N` makes a check count, or a question
that is marked by hand. A student's cells get no nbgrader metadata, which a copy would spoil.
"""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.preprocessors import (
    ClearHiddenTests,
    ClearOutput,
    ClearSolutions,
    ComputeChecksums,
    LockCells,
)

import fflib
from tools import launch

FOLDER = "book/instructor/labs"
READING = {
    "lab_1": "[section 2.0](2_0_forward_forward.ipynb)",
    "lab_2": "[section 3.0](3_0_baselines.ipynb)",
}
NAMES = list(READING)
UNANSWERED = re.compile(r"(?s)(def [^\n]*\s*)?(# YOUR CODE HERE\s*raise \w+\(\)|YOUR ANSWER HERE)")
PROMPTS = {"code_prompt_show": "Show the check", "code_prompt_hide": "Hide the check"}


def tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def solved(root: Path, name: str) -> NotebookNode:
    """The markers' copy, with its outputs, its marking guide and the answers to "Go further"."""
    notebook = nbformat.read(root / FOLDER / f"{name}.ipynb", 4)
    return launch.with_install_cell(notebook, launch.requirement(root))


def source(root: Path, name: str) -> NotebookNode:
    """What nbgrader takes as its source: the solutions, and each cell's part in the marking."""
    notebook = solved(root, name)
    notebook.cells = [cell for cell in notebook.cells if "teacher" not in tags(cell)]
    for cell in notebook.cells:
        marks = [int(tag.removeprefix("marks-")) for tag in tags(cell) if tag.startswith("marks-")]
        is_code = cell.cell_type == "code"
        if "BEGIN SOLUTION" in cell.source:
            cell.metadata["deletable"] = False
        elif marks or (is_code and launch.TAG not in tags(cell)):
            role = {"solution": False, "locked": True, "grade": is_code and bool(marks)}
            role |= {"task": not is_code} | ({"points": marks[0]} if marks else {})
            cell.metadata["nbgrader"] = {"schema_version": 3, "grade_id": cell.id} | role
    return ClearOutput().preprocess(notebook, {})[0]


def blank(root: Path, name: str = "lab_1") -> NotebookNode:
    """The student's copy, as `nbgrader generate_assignment` makes it, but with no gradebook."""
    notebook = source(root, name)
    for step in (
        LockCells(),
        ClearSolutions(enforce_metadata=False),
        ClearHiddenTests(),
        ComputeChecksums(),
    ):
        notebook, _ = step.preprocess(notebook, {})
    return notebook


def page(root: Path, name: str) -> NotebookNode:
    """The student's copy as a page of the book, with links that a loose file could not follow."""
    notebook = blank(root, name)
    links = (
        f'On the book\'s site, <a href="../_static/{name}.ipynb" download>download this lab</a> '
        "and open it in JupyterLab, once you have [installed the book](../book/manual/start.md). "
        f"Keep the file's name. The main reading is {READING[name]}."
    )
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell(links, id="download"))
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.metadata["tags"] = [*tags(cell), "nbval-skip"]  # A blank lab cannot run.
        if cell.id.startswith("check-"):  # Under a blank, "Show the code" would promise the answer.
            cell.metadata["mystnb"] = PROMPTS
    return launch.with_install_cell(notebook, launch.requirement(root))


def write_page(root: Path, name: str) -> None:
    path = root / f"notebooks/{name}.ipynb"
    to_fill = {cell.id for cell in solved(root, name).cells if "BEGIN SOLUTION" in cell.source}
    stored = nbformat.read(path, 4).cells if path.exists() else []
    if any(cell.id in to_fill and not UNANSWERED.fullmatch(cell.source) for cell in stored):
        raise fflib.InputError(f"{path} holds someone's answers; move it, and try again")
    nbformat.write(page(root, name), path)


def write_downloads(root: Path, folder: Path) -> None:
    for name in NAMES:
        nbformat.write(blank(root, name), folder / f"{name}.ipynb")
