"""Colab and Binder. Both follow `repository` in `_config.yml`, and are off while it is unset."""

import re
from pathlib import Path

import nbformat
import yaml

TAG = "colab-install"
BUTTONS = {
    "binderhub_url": "https://mybinder.org",
    "colab_url": "https://colab.research.google.com",
    "notebook_interface": "jupyterlab",
}


def setting(root: Path) -> dict[str, str]:
    return yaml.safe_load((root / "_config.yml").read_bytes())["repository"]


def theme_options(root: Path) -> dict[str, object]:
    url, branch = (setting(root)[key] for key in ("url", "branch"))
    return {"launch_buttons": BUTTONS, "repository_url": url, "repository_branch": branch}


def requirement(root: Path) -> str | None:
    """What pip must install. The address goes into a command, so only a plain one is accepted."""
    repository = setting(root)
    if not repository["url"]:
        return None
    address = f"{repository['url']}@{repository['branch']}"
    if not re.fullmatch(r"https://github\.com/[\w.-]+/[\w.-]+(?<!\.git)@[\w./-]+", address):
        raise ValueError(
            "in _config.yml, repository needs a url like https://github.com/owner/name and a "
            f"plain branch, not {address!r}"
        )
    return f"forward-forward-book[sklearn,torchvision] @ git+{address}"


def with_install_cell(notebook: nbformat.NotebookNode, wanted: str | None) -> nbformat.NotebookNode:
    """Colab opens a notebook alone, so the cell that installs fflib has to be stored in it."""
    cells = [cell for cell in notebook.cells if TAG not in cell.metadata.get("tags", [])]
    if wanted:
        # An uninstall leaves numba's files in a folder, which Python finds, but with no origin.
        source = (
            "from importlib.util import find_spec\n\n"
            'if not getattr(find_spec("fflib"), "origin", None):  # as on Colab\n'
            f'    %pip install --quiet "{wanted}"'
        )
        tags = {"tags": [TAG, "remove-cell"]}
        cells.insert(1, nbformat.v4.new_code_cell(source, metadata=tags, id=TAG))
    return nbformat.from_dict({**notebook, "cells": cells})


def sources(notebook: nbformat.NotebookNode) -> list[str]:
    return [cell.source for cell in notebook.cells]
