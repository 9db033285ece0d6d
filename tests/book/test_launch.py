"""The buttons that open a notebook on Colab and Binder."""

import re
import shutil
import subprocess
import sys
from importlib.machinery import PathFinder
from unittest.mock import Mock, call

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager
from tools import ROOT, launch


def code(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def with_repository(folder, url):
    config = (ROOT / "_config.yml").read_text("utf-8")
    (folder / "_config.yml").write_text(config.replace('url: ""', f"url: {url!r}"), "utf-8")
    return folder


def test_the_launch_buttons_follow_the_one_setting(tmp_path, built):
    page = "notebooks/0_introduction"
    assert "mybinder.org" not in (built / f"{page}.html").read_text("utf-8")

    shutil.copytree(ROOT / "book", tmp_path / "book")
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    (tmp_path / "_toc.yml").write_text(f"format: jb-book\nroot: {page}\n", "utf-8")
    wanted = launch.requirement(with_repository(tmp_path, "https://github.com/some/book"))
    for path in tmp_path.glob("notebooks/*.ipynb"):
        nbformat.write(launch.with_install_cell(nbformat.read(path, 4), wanted), path)
    program = "from jupyter_book.cli.main import main; main()"
    subprocess.run([sys.executable, "-c", program, "build", tmp_path, "-q"], check=True)

    html = (tmp_path / f"_build/html/{page}.html").read_text("utf-8")
    assert f"colab.research.google.com/github/some/book/blob/main/{page}.ipynb" in html
    assert "mybinder.org/v2/gh/some/book/main" in html
    first_cell = code(nbformat.read(tmp_path / f"{page}.ipynb", 4))[0]
    assert "git+https://github.com/some/book@main" in first_cell


@pytest.mark.parametrize(
    ("found", "installs"),
    [("other/__init__.py", 1), ("fflib/engine/kernels.nbi", 1), ("fflib/__init__.py", 0)],
)
def test_the_first_cell_installs_only_what_is_missing(tmp_path, monkeypatch, found, installs):
    (tmp_path / found).parent.mkdir(parents=True)
    (tmp_path / found).touch()
    [cell] = code(launch.with_install_cell(nbformat.v4.new_notebook(), "the-book"))
    source, shell = TransformerManager().transform_cell(cell), Mock()
    monkeypatch.setattr(
        "importlib.util.find_spec", lambda x: PathFinder.find_spec(x, [str(tmp_path)])
    )
    exec(source, {"get_ipython": lambda: shell})
    assert shell.run_line_magic.mock_calls == [call("pip", 'install --quiet "the-book"')] * installs


def test_colab_installs_the_extras_that_binder_does(tmp_path):
    wanted = launch.requirement(with_repository(tmp_path, "https://github.com/some/book"))
    extras = re.search(r"\[.+\]", wanted)[0]
    assert f'".{extras}"' in (ROOT / ".binder/postBuild").read_text("utf-8")


def test_a_repository_that_could_break_out_of_the_install_command_is_refused(tmp_path):
    with pytest.raises(ValueError, match="needs a url like"):
        launch.requirement(with_repository(tmp_path, 'https://github.com/a/b"; echo "'))
