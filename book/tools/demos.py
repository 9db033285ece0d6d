"""The playground and the drawing page, each as one file, to go with slides that leave the site."""

import re
from pathlib import Path

from jinja2 import Template
from markdown_it import MarkdownIt

from tools import drawing

PAGES = ["playground", "draw"]


def article(source: str) -> str:
    """A page of the book, in the named sections where the playground looks for its guides."""
    before, widget, after = re.split(r"```\{raw\} html\n(.*?)```", source, flags=re.DOTALL)
    after = re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", after)  # The chapters are not here to link to.
    after = re.sub(r"</?a\b[^>]*>", "", after)
    render = MarkdownIt().render
    introduction, *sections = re.split(r"^(?=##)", after, flags=re.MULTILINE)
    html = render(before) + widget + render(introduction)
    for section in sections:
        name = "-".join(re.findall(r"\w+", section.splitlines()[0].lower()))
        html += f'<section id="{name}">{render(section)}</section>'
    return html


def write(root: Path, folder: Path) -> None:
    def static(name: str) -> str:
        return (root / "book/_static" / name).read_text("utf-8")

    frame = Template((root / "book/slides/demo.html").read_text("utf-8"))
    for page in PAGES:
        source = (root / f"book/{page}.md").read_text("utf-8")
        html = article(source)
        linked = r'<(?:link|script)[^>]*"\.\./_static/([^"]+)">(?:</script>)?'
        files = ["draw.css", "draw.js"] if page == "draw" else re.findall(linked, html)
        styles = [static(name) for name in files if name.endswith(".css")]
        scripts = [drawing.script()] if page == "draw" else []
        scripts += [static(name) for name in files if name.endswith(".js")]
        title, body = source.splitlines()[0].lstrip("# "), re.sub(linked, "", html)
        text = frame.render(title=title, body=body, styles=styles, scripts=scripts)
        (folder / f"{page}.html").write_text(text, "utf-8")
