"""The instructor's pack: an nbgrader course of the labs, with the assessment and the slides."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat

import fflib
from tools import assessment, lab, slides


def nbgrader(course: Path, *arguments: str) -> str:
    """Run the command in a course's folder, and return what it prints."""
    path = [str(Path(sys.executable).parent), os.environ["PATH"]]  # It looks there for alembic.
    result = subprocess.run(
        [sys.executable, "-m", "nbgrader", *arguments],
        cwd=course,
        env=os.environ | {"PATH": os.pathsep.join(path)},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if result.returncode:
        sys.exit(result.stdout + result.stderr)
    return result.stdout


def write(root: Path, folder: Path) -> Path:
    """Make the folder afresh, and return a zip of it."""
    if (folder / "submitted").exists():
        raise fflib.InputError(f"{folder} holds students' work; move it, and try again")
    shutil.rmtree(folder, ignore_errors=True)
    assessment.write(root, folder)
    slides.write(root, folder / "slides")
    for name in ("README.md", "nbgrader_config.py"):
        shutil.copy(root / lab.FOLDER / name, folder)
    for name in lab.NAMES:
        (folder / "source" / name).mkdir(parents=True)
        nbformat.write(lab.source(root, name), folder / f"source/{name}/{name}.ipynb")
        nbformat.write(lab.solved(root, name), folder / f"markers/{name}.ipynb")
    nbgrader(folder, "generate_assignment", "lab_*")
    return Path(shutil.make_archive(str(folder), "zip", folder.parent, folder.name))
