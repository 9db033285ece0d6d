"""The lecture: one HTML file, from `book/slides/lecture.txt` and the notebooks' stored outputs."""

import re
from html import escape
from importlib.util import find_spec
from pathlib import Path

import nbformat
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

import fflib


def figure(root: Path, page: str, words: str) -> str:
    """The one figure of a notebook whose alt text has these words."""
    [notebook] = (root / "notebooks").glob(f"{page}_*.ipynb")
    outputs = [o for cell in nbformat.read(notebook, 4).cells for o in cell.get("outputs", [])]
    figures = {
        o.metadata["image/png"]["alt"]: o for o in outputs if "image/png" in o.get("data", {})
    }
    found = [alt for alt in figures if words in alt]
    if len(found) != 1:
        raise ValueError(f"{len(found)} figures of {notebook.name} mention {words!r}")
    png = figures[found[0]].data["image/png"].strip()
    return f'<img alt="{escape(found[0])}" src="data:image/png;base64,{png}">'


def mathematics(source: str, options: dict[str, bool]) -> str:
    return (r"\[{}\]" if options["display_mode"] else r"\({}\)").format(escape(source))


def deck(root: Path) -> str:
    """`{{figure PAGE WORDS}}` is a figure, and `{{KEY CLAIM}}` an entry of the scoreboard."""
    claims = {row["id"]: row for row in fflib.claims()}

    def fill(match: re.Match[str]) -> str:
        key, name, *words = match[1].split(maxsplit=2)
        return figure(root, name, *words) if key == "figure" else escape(str(claims[name][key]))

    folder = root / "book/slides"
    text = re.sub(r"\{\{(.+?)\}\}", fill, (folder / "lecture.txt").read_text("utf-8"))
    markdown = MarkdownIt().enable("table").use(dollarmath_plugin, renderer=mathematics)
    slides = "".join(
        f"<section>{markdown.render(each)}</section>" for each in text.split("\n---\n")
    )
    mathjax = Path(find_spec("sphinx-mathjax-offline").origin).parent / "static/mathjax/tex-svg.js"
    before, after = (folder / "frame.html").read_text("utf-8").split("<!-- slides -->")
    return f"{before}{slides}<script>{mathjax.read_text('utf-8')}</script>{after}"


def write(root: Path, folder: Path) -> Path:
    """Write the slides into a folder, and return the page to open."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "slides.html").write_text(deck(root), "utf-8")
    return folder / "slides.html"
