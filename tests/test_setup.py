"""The first `make`, the workflow and the manual's cluster, as far as this machine can try them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
needs_make = pytest.mark.skipif(os.name == "nt" or not shutil.which("make"), reason="it runs make")


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def install(tmp_path):
    """Make the environment of a project that requires nothing."""
    shutil.copy(ROOT / "Makefile", tmp_path)
    for name in ("requirements.txt", "pyproject.toml"):
        (tmp_path / name).touch()

    def run(python):
        command = ["make", ".venv/installed", f"PYTHON={python}"]
        options = {"cwd": tmp_path, "env": {"PATH": os.environ["PATH"]}, "text": True}
        return subprocess.run(command, capture_output=True, **options)

    return run


@needs_make
def test_an_old_python_gets_one_line_and_leaves_nothing_behind(install, tmp_path):
    pretend = "import sys; sys.version_info = (3, 10, 9); exec(sys.argv[2])"
    result = install(script(tmp_path / "old", f'exec "{sys.executable}" -c "{pretend}" "$@"'))
    ours, makes = result.stderr.splitlines()
    assert re.search(r"needs Python 3\.11 or later, and this is 3\.10\. .*PYTHON=", ours)
    assert makes.startswith("make") and result.returncode and not result.stdout
    assert not (tmp_path / ".venv").exists()


@needs_make
def test_the_second_try_replaces_the_first_and_an_update_keeps_the_second(install, tmp_path):
    python = script(tmp_path / ".venv/bin/python", "echo Python 3.9.18")
    assert install(sys.executable).returncode == 0
    assert subprocess.check_output([python, "-c", "import sys; print(sys.version)"], text=True) == (
        f"{sys.version}\n"
    )

    (tmp_path / ".venv/installed").rename(tmp_path / ".venv/mine")
    assert install(python).returncode == 0
    assert (tmp_path / ".venv/mine").exists() and (tmp_path / ".venv/installed").exists()


def test_the_workflows_actions_are_past_node_20():
    first_on_node_24 = {
        "checkout": 5,
        "setup-python": 6,
        "upload-pages-artifact": 5,
        "deploy-pages": 5,
    }
    workflow = (ROOT / ".github/workflows/book.yml").read_text("utf-8")
    used = dict(re.findall(r"uses: actions/(.+)@v(\d+)", workflow))
    assert len(used) == workflow.count("uses:")
    assert all(int(major) >= first_on_node_24[name] for name, major in used.items())
