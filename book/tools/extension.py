"""A Sphinx extension for what the book generates: scripts, downloads, anchors and buttons."""

import json
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import ConfigError

from tools import drawing, lab, launch, search, slides

# Scripts that only one page needs, in the order that they run.
SCRIPTS = {"book/draw": ["digit-reader.js", "draw.js"], "search": ["passages.js"]}
# The theme loads these on every page. Its icons come as a font too, without 1.5 MB of script,
# and search.js replaces Sphinx's search.
UNUSED = ["_static/scripts/fontawesome.js", "_static/searchtools.js", "searchindex.js"]


def add_launch_buttons(app: Sphinx, config: Config) -> None:
    root = Path(app.srcdir)
    if wanted := launch.requirement(root):
        config.html_theme_options |= launch.theme_options(root)
    for path in root.glob("notebooks/*.ipynb"):
        stored = nbformat.read(path, 4)
        if launch.sources(stored) != launch.sources(launch.with_install_cell(stored, wanted)):
            raise ConfigError(f"the repository has changed since {path.name} ran: make notebooks")


def add_scripts(app: Sphinx, page: str, *_: Any) -> None:
    for script in SCRIPTS.get(page, []):
        app.add_js_file(script, loading_method="defer", priority=900)


def add_citation_anchors(_: Sphinx, env: BuildEnvironment) -> None:
    """Let Markdown link to `bibliography.md#key`. MyST accepts only the anchors that it lists."""
    for place, bibliography in env.get_domain("cite").bibliographies.items():
        for key, entry in bibliography.citation_nodes.items():
            env.metadata[place.docname]["myst_slugs"][key] = (entry.line, entry["ids"][0], key)


def keep_equation_numbers(_: Sphinx, page: nodes.document) -> None:
    """Sphinx would wrap an equation of several lines in `split`, where a `\\tag` is an error."""
    for equation in page.findall(nodes.math_block):
        if r"\tag" in equation.astext() and not equation["nowrap"]:
            equation[:], equation["nowrap"] = [nodes.Text(rf"\[{equation.astext()}\]")], True


def keep_spreads_whole(_: Sphinx, page: nodes.document) -> None:
    """In a narrow table, a line would break between a mean and its spread."""
    for cell in page.findall(nodes.entry):
        for text in list(cell.findall(nodes.Text)):
            if " ± " in text:
                text.parent.replace(text, nodes.Text(text.replace(" ± ", "\xa0±\xa0")))


def write_files(app: Sphinx) -> None:
    root, static = Path(app.srcdir), Path(app.outdir) / "_static"
    static.mkdir(parents=True, exist_ok=True)
    (static / "digit-reader.js").write_text(drawing.script(), "utf-8")
    slides.write(root, static)
    lab.write_downloads(root, static)


def write_downloads(app: Sphinx, _: Exception | None) -> None:
    """A page on disk can save only what a script hands it. See `_static/downloads.js`."""
    site = Path(app.outdir)
    for file in [*site.rglob("*.ipynb"), *site.rglob("*.md")]:
        content = json.dumps(file.read_text("utf-8"))
        script = f"document.currentScript.content = {content};\n"
        file.with_name(f"{file.name}.js").write_text(script, "utf-8")


def empty_unused_scripts(app: Sphinx, _: Exception | None) -> None:
    for name in UNUSED:
        for script in Path(app.outdir).glob(name):
            script.write_bytes(b"")


def setup(app: Sphinx) -> None:
    app.connect("config-inited", add_launch_buttons)
    app.connect("builder-inited", write_files)
    app.connect("doctree-read", keep_equation_numbers)
    app.connect("doctree-read", keep_spreads_whole)
    app.connect("env-updated", add_citation_anchors)
    app.connect("html-page-context", add_scripts)
    app.connect("build-finished", write_downloads)
    app.connect("build-finished", empty_unused_scripts)
    search.setup(app)
