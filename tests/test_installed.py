"""The package in environments that hold only what pip, or Binder, would install with it."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution, version
from pathlib import Path

import nbformat
import numpy as np
import pytest
from IPython.core.inputtransformer2 import TransformerManager
from packaging.requirements import Requirement
from PIL import Image

ROOT = Path(__file__).parent.parent


def dependencies(name, extras=()):
    """Every installed distribution that this one declares, directly or not."""
    for line in distribution(name).requires or []:
        wanted = Requirement(line)
        if not wanted.marker or any(wanted.marker.evaluate({"extra": e}) for e in ["", *extras]):
            yield wanted.name
            yield from dependencies(wanted.name, wanted.extras)


def clean_environment(folder, names):
    """A new environment with these distributions alone. Links spare us installing torch again."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for each in map(distribution, set(names)):
        for top in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(each.locate_file(top))
    return folder / "bin"


@pytest.mark.skipif(os.name == "nt", reason="it makes symbolic links")
def test_the_wheel_trains_predicts_and_judges(tmp_path, mnist):
    def run(*command):
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": ""}}
        return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout

    source = tmp_path / "source"
    programs = clean_environment(tmp_path / "environment", dependencies("forward-forward-book"))
    shutil.copytree(ROOT / "fflib", source / "fflib", ignore=shutil.ignore_patterns(".runs"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    run(*pip, "wheel", "--no-index", "--no-deps", "--no-build-isolation", source)
    run(*pip, "--python", programs / "python", "install", "--no-index", *tmp_path.glob("*.whl"))
    shutil.rmtree(source)

    def fflib(*arguments):
        return json.loads(run(programs / "fflib", *arguments, "--json"))

    probe = "from importlib.util import find_spec as f; print(f('IPython'), f('sklearn'))"
    assert run(programs / "python", "-c", probe).split() == [b"None", b"None"]
    assert fflib("train", "thesis", "--epochs", "1", "--widths", "30,30")["test_error"] < 30
    Image.fromarray(np.uint8(255 * mnist.test.images[0].numpy())).save(tmp_path / "seven.png")
    assert fflib("predict", "seven.png")[0]["label"] == 7
    assert fflib("claims")[0]["seeds"] == 5


def binders_list():
    """The versions that Binder is given, and the extras with which it then installs the package."""
    pins, script = (
        (ROOT / ".binder" / name).read_text("utf-8") for name in ("requirements.txt", "postBuild")
    )
    return dict(re.findall(r"^([\w-]+)==(.+)", pins, re.M)), re.search(r"\.\[(.+)\]", script)[1]


def notebooks_imports():
    for path in ROOT.glob("notebooks/*.ipynb"):
        for cell in nbformat.read(path, 4).cells:
            if cell.cell_type == "code":
                nodes = ast.walk(ast.parse(TransformerManager().transform_cell(cell.source)))
                yield from (
                    ast.unparse(x) for x in nodes if isinstance(x, ast.Import | ast.ImportFrom)
                )


@pytest.mark.skipif(os.name == "nt", reason="it makes symbolic links")
def test_binder_has_all_that_the_notebooks_import(tmp_path):
    pins, extras = binders_list()
    given = ["ipykernel", *pins]  # Binder brings the kernel itself.
    names = [*given, *dependencies("forward-forward-book", extras.split(","))]
    names += [name for each in given for name in dependencies(each)]
    python = clean_environment(tmp_path / "environment", names) / "python"
    (tmp_path / "fflib").symlink_to(ROOT / "fflib")
    imports = sorted(set(notebooks_imports()))
    assert "import fflib" in imports
    clean = "import importlib.util; assert not importlib.util.find_spec('nbformat')"
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": ""}}
    subprocess.run([python, "-c", "\n".join([clean, *imports])], check=True, **options)


def test_binder_has_the_books_torch_for_the_cpu_and_a_torchvision_to_match():
    """PyPI's torchvision is built for CUDA, and fails on import beside a torch that is not."""
    ours = {name: version(name).partition("+")[0] for name in ("torch", "torchvision")}
    assert binders_list()[0] == {name: f"{number}+cpu" for name, number in ours.items()}
