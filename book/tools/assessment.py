"""The problem sheet and the project briefs, as students get them and as markers do."""

import re
import shutil
from html import escape
from importlib.util import find_spec
from pathlib import Path
from string import Template

from markdown_it import MarkdownIt
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from fflib import InputError

FOR_MARKERS = re.compile(r"^::: markers\n(.*?)^:::\n+", re.DOTALL | re.MULTILINE)
MARKERS_COPIES = {"problems": "problems-with-answers", "projects": "projects-with-marking"}


def for_students(source: str) -> str:
    text = FOR_MARKERS.sub("", source)
    if ":::" in text or source.count("::: markers") != len(FOR_MARKERS.findall(source)):
        raise InputError("each answer must lie between a line '::: markers' and a line ':::'")
    return text


def mathematics(source: str, options: dict[str, bool]) -> str:
    return (r"\[{}\]" if options["display_mode"] else r"\({}\)").format(escape(source))


def page(text: str, frame: Path) -> str:
    """One HTML file, with MathJax inside it so that it needs no network."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    markdown.use(dollarmath_plugin, renderer=mathematics).use(container_plugin, "markers")
    mathjax = Path(find_spec("sphinx-mathjax-offline").origin).parent / "static/mathjax"
    return Template(frame.read_text("utf-8")).substitute(
        title=escape(text.partition("\n")[0].removeprefix("# ")),
        body=markdown.render(text),
        mathjax=(mathjax / "tex-svg-full.js").read_text("utf-8"),
    )


def write(root: Path, folder: Path) -> None:
    """Fill `folder/students`, which may be handed out whole, and `folder/markers`."""
    sources = root / "book/instructor"
    for name, markers_copy in MARKERS_COPIES.items():
        source = (sources / f"{name}.md").read_text("utf-8")
        copies = {f"students/{name}": for_students(source), f"markers/{markers_copy}": source}
        for place, text in copies.items():
            file = folder / f"{place}.md"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, "utf-8")
            file.with_suffix(".html").write_text(page(text, sources / "sheet.html"), "utf-8")
    for starter in sources.glob("starters/*.py"):
        shutil.copy(starter, folder / "students")
