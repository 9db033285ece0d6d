"""The jobs behind the `make` targets."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
import torch
from tools import BUILD, ROOT, lab, launch, pack, printing, recording, slides
from tools.execution import execute

import fflib
from fflib.disk import write_atomically
from fflib.engine import choose_device
from fflib.errors import parse_widths, require_choice, require_count

CHAPTER = Path("notebooks/3_3_the_algorithm.ipynb")
RUN_EPOCHS = 20  # about three minutes in all, on two cores with bfloat16


def chapter_parameters(assignments: list[str]) -> dict[str, Any]:
    """Check NAME=VALUE pairs now: papermill would only warn of a misspelt name."""
    parameters: dict[str, Any] = {"epochs": RUN_EPOCHS}
    for assignment in assignments:
        name, _, text = assignment.partition("=")
        require_choice("parameter", name.upper(), ["EPOCHS", "WIDTHS", "SEED", "DEVICE"])
        parameters[name.lower()] = int(text) if text.removeprefix("-").isdecimal() else text
    if "widths" in parameters:
        parameters["widths"] = list(parse_widths(str(parameters["widths"])))
    require_count("epochs", parameters["epochs"])
    require_count("seed", parameters.get("seed", 0), least=0)
    choose_device(parameters.get("device", "auto"))
    return parameters


def build(source: Path) -> None:
    """Build `_build/html` from stored outputs. Any warning or broken link fails."""
    for folder in ("html", ".doctrees"):
        shutil.rmtree(BUILD / folder, ignore_errors=True)
    program = shutil.which("jupyter-book", path=Path(sys.executable).parent) or "jupyter-book"
    command = [program, "build", source, "--path-output", ROOT, "-W", "-n", "--keep-going", "-q"]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        sys.exit(result.stdout + result.stderr)
    print(f"The book is at {(BUILD / 'html/book/index.html').as_uri()}")


def run(assignments: list[str]) -> None:
    """Build the book around a fresh run of chapter 3.3, in a copy so that no source changes."""
    parameters, copy = chapter_parameters(assignments), BUILD / "source"
    shutil.rmtree(copy, ignore_errors=True)
    for folder in ("book", "notebooks"):
        shutil.copytree(ROOT / folder, copy / folder)
    for name in ("_config.yml", "_toc.yml"):
        shutil.copy(ROOT / name, copy)
    execute(nbformat.read(ROOT / CHAPTER, 4), copy / CHAPTER, parameters)
    print("Building the book", flush=True)
    build(copy)
    print(f"Your run is at {(BUILD / 'html' / CHAPTER.with_suffix('.html')).as_uri()}")


def verify(assignments: list[str]) -> None:
    """At the thesis' full size, the chapter itself asserts that its error is within tolerance."""
    device = chapter_parameters(assignments).get("device", "auto")
    parameters = {"epochs": fflib.recipe("thesis").epochs, "device": device}
    execute(nbformat.read(ROOT / CHAPTER, 4), BUILD / "verified.ipynb", parameters)


def notebooks(only: list[str]) -> None:
    """Store fresh outputs. A lab runs in its solved copy, from which its blank page is made."""
    paths = sorted(path for path in ROOT.glob("notebooks/*.ipynb") if path.stem not in lab.NAMES)
    paths += [ROOT / lab.FOLDER / f"{name}.ipynb" for name in lab.NAMES]
    for part in only:
        if not any(part in path.name for path in paths):
            raise fflib.InputError(f"no notebook has {part!r} in its name")
    for path in paths:
        if not only or any(part in path.name for part in only):
            notebook = launch.with_install_cell(nbformat.read(path, 4), launch.requirement(ROOT))
            execute(notebook, path, {})
            if path.stem in lab.NAMES:
                lab.write_page(ROOT, path.stem)


def record(only: list[str]) -> None:
    """Complete the records of the pages that have an experiment of their own."""
    torch.set_flush_denormal(True)  # Processors are very slow on such numbers.
    for page in sorted(ROOT.glob("notebooks/*.ipynb")):
        chosen = not only or any(part in page.name for part in only)
        if chosen and recording.statements(page, "experiment"):
            recording.record(page)


def keep(name: str, content: bytes) -> None:
    write_atomically(BUILD / name, content)
    print(f"It is at {(BUILD / name).as_uri()}")


def labs(_: list[str]) -> None:
    write_atomically(BUILD / "lab.ipynb", nbformat.writes(lab.blank(ROOT)).encode())
    print(f"The first lab is at {(BUILD / 'lab.ipynb').as_uri()}", flush=True)
    archive = pack.write(ROOT, BUILD / "instructor")
    print(f"The instructor's pack, with both labs and the answers, is at {archive.as_uri()}")


TASKS = {
    "run": run,
    "verify": verify,
    "book": lambda _: build(ROOT),
    "notebooks": notebooks,
    "record": record,
    "lab": labs,
    "slides": lambda _: print(f"The slides are at {slides.write(ROOT, BUILD).as_uri()}"),
    "pdf": lambda _: keep("forward-forward-book.pdf", printing.pdf()),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("arguments", nargs="*", help="NAME=VALUE for run; names for notebooks")
    options = parser.parse_args()
    try:
        TASKS[options.task](options.arguments)
    except ValueError as error:
        parser.exit(2, f"{error}\n")
