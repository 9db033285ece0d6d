"""Running a notebook with papermill, and storing clean outputs."""

import re
import sys
from copy import deepcopy
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError
from traitlets.config import Config

KERNEL = Config({"KernelManager": {"transport_encryption": "auto"}})  # Or the kernel warns.


def with_parameters(
    notebook: nbformat.NotebookNode, parameters: dict[str, Any]
) -> nbformat.NotebookNode:
    """Write values into the parameters cell. papermill would add a cell that overrides it."""
    notebook = deepcopy(notebook)
    cells = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    for name, value in parameters.items():
        old = re.search(rf"^{name} = (.+?)(  #.*)?$", cells[0].source, re.M) if cells else None
        if not old:
            raise ValueError(f"the notebook has no parameter {name!r}")
        cells[0].source = old.string[: old.start(1)] + repr(value) + old.string[old.end(1) :]
    return notebook


def execute(notebook: nbformat.NotebookNode, target: Path, parameters: dict[str, Any]) -> None:
    """Run a notebook, and echo what it prints. The target is written only if every cell passes."""
    print(f"Running {target.name}", flush=True)
    try:
        notebook = papermill.execute_notebook(
            with_parameters(notebook, parameters),
            None,
            kernel_name="python3",  # An editor may have stored the name of a kernel of its own.
            progress_bar=False,
            stdout_file=sys.stdout,
            config=KERNEL,
            shutdown_kernel="immediate",
        )
    except papermill.PapermillExecutionError as failure:
        where = failure.traceback[-2:-1]  # A syntax error has no such frame.
        heading = f"{target.name} failed in cell {failure.exec_count}:"
        sys.exit("\n".join([heading, *where, f"{failure.ename}: {failure.evalue}"]))
    except DeadKernelError:
        sys.exit(f"{target.name} failed: its kernel died, as it does when the memory runs out")
    tidy(notebook)
    target.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, target)


def tidy(notebook: nbformat.NotebookNode) -> None:
    """Drop what changes with every run, and put each figure's alt text where the book looks."""
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    language = {"name": "python", "pygments_lexer": "ipython3"}
    notebook.metadata = nbformat.from_dict({"kernelspec": kernel, "language_info": language})
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        cell.metadata = nbformat.from_dict({"tags": tags} if tags else {})
        if {"hide-input", "hide-cell"} & set(tags):
            cell.metadata["jupyter"] = {"source_hidden": True}
            what = "the solution's code" if "hide-cell" in tags else "the code"
            prompts = {"code_prompt_show": f"Show {what}", "code_prompt_hide": f"Hide {what}"}
            if "hide-output" in tags:
                prompts = {
                    "code_prompt_show": "Show the {type}",
                    "code_prompt_hide": "Hide the {type}",
                }
            cell.metadata["mystnb"] = prompts
        for output in cell.get("outputs", []):
            if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                cell.metadata.setdefault("mystnb", {})["image"] = {"alt": alt}
