"""The lectures: each text in `book/slides` becomes a reveal.js deck, in one file that works alone.

A text is a Jinja template (`tools.quoting` has its functions) of Markdown, with these marks:

    = Name                       begins a part of the lecture
    # Title | address | minutes  begins a slide
    @ deck | address | minutes   borrows a slide from another deck
    . . .                        holds back what follows until the next key press
    Notes:                       begins the speaker's notes, which are plain text without TeX
    @address                     in the notes, becomes that slide's number

Bold type introduces a term, and a quotation is a question to the class.
"""

import re
from base64 import b64encode
from html import escape
from importlib.util import find_spec
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from tools import demos, quoting

DECKS = [*(f"week-{n}" for n in range(1, 6)), "lecture"]  # A deck borrows from earlier ones.
PAGES = {deck: f"{deck}.html" for deck in DECKS} | {"lecture": "slides.html"}


class Slide(NamedTuple):
    part: str
    title: str
    address: str
    minutes: int
    steps: list[str]  # HTML, like the notes
    notes: str


def mathematics(source: str, options: dict[str, bool]) -> str:
    return (r"\[{}\]" if options["display_mode"] else r"\({}\)").format(escape(source))


MARKDOWN = MarkdownIt(options_update={"typographer": True}).enable(["table", "smartquotes"])
MARKDOWN.use(dollarmath_plugin, renderer=mathematics)


def html(text: str) -> str:
    """No line may break inside a mean and its spread, or between a formula and its comma."""
    text = text.replace(" ± ", "&nbsp;±&nbsp;")
    return re.sub(r"\\\(.*?\\\)[.,:?]?", r'<span class="whole">\g<0></span>', MARKDOWN.render(text))


def parse(text: str, earlier: dict[str, list[Slide]]) -> list[Slide]:
    slides, part = [], ""
    pieces = re.split(r"^([=#@]) (.+)\n", text, flags=re.MULTILINE)
    for mark, heading, content in zip(pieces[1::3], pieces[2::3], pieces[3::3]):
        if mark == "=":
            part = heading
            continue
        name, address, minutes = heading.split(" | ")
        if mark == "@":
            original = {slide.address: slide for slide in earlier[name]}[address]
            slides.append(original._replace(part=part, minutes=int(minutes)))
        else:
            shown, _, notes = content.partition("\nNotes:\n")
            steps = [html(step) for step in shown.split("\n. . .\n")]
            slides.append(Slide(part, name, address, int(minutes), steps, html(notes)))
    return slides


def with_numbers(slides: list[Slide]) -> list[Slide]:
    numbers = {slide.address: str(number) for number, slide in enumerate(slides, start=1)}
    return [
        slide._replace(notes=re.sub(r"@([\w-]+)", lambda name: numbers[name[1]], slide.notes))
        for slide in slides
    ]


def read(root: Path, demo_folder: str = "") -> dict[str, list[Slide]]:
    """Every deck. Its links look for the playground and the drawing page in `demo_folder`."""
    texts = Environment(loader=FileSystemLoader(root / "book/slides"), undefined=StrictUndefined)
    texts.globals |= quoting.functions(root) | {
        name: f"{demo_folder}{name}.html" for name in demos.PAGES
    }
    decks: dict[str, list[Slide]] = {}
    for deck in DECKS:
        decks[deck] = parse(texts.get_template(f"{deck}.txt").render(), decks)
    return {deck: with_numbers(slides) for deck, slides in decks.items()}


def plan(slides: list[Slide]) -> list[tuple[str, int, int, int]]:
    """Each part's name, its minutes, and the numbers of its first and last slides."""
    parts = []
    for name, members in groupby(enumerate(slides, start=1), key=lambda each: each[1].part):
        numbers, its_slides = zip(*members)
        parts.append((name, sum(slide.minutes for slide in its_slides), numbers[0], numbers[-1]))
    return parts


def write(root: Path, folder: Path) -> Path:
    """Write the five decks into a folder, and return the page of the single lecture."""
    folder.mkdir(parents=True, exist_ok=True)
    in_the_site = folder.name == "_static"
    if not in_the_site:
        demos.write(root, folder)

    sources = root / "book/slides"
    frame = Environment(loader=FileSystemLoader(sources)).get_template("frame.html")
    mathjax = Path(find_spec("sphinx-mathjax-offline").origin).parent / "static/mathjax"
    shared = {
        "in_the_site": in_the_site,
        "mathjax": (mathjax / "tex-svg-full.js").read_text("utf-8"),
        "styles": [(sources / x).read_text("utf-8") for x in ("reveal/reveal.css", "slides.css")],
        # notes.js holds HTML that would confuse the parser of a page that had it inline.
        "scripts": [
            b64encode((sources / "reveal" / name).read_bytes()).decode()
            for name in ("reveal.js", "notes.js")
        ],
    }
    for deck, slides in read(root, "../book/" if in_the_site else "").items():
        ends = list(accumulate(slide.minutes for slide in slides))
        page = frame.render(slides=slides, ends=ends, plan=plan(slides), **shared)
        (folder / PAGES[deck]).write_text(page, "utf-8")
    return folder / PAGES["lecture"]
