"""Every numbered part of the thesis has its counterpart, on the page that mirrors its section."""

import re
from pathlib import Path

import nbformat
import pytest
from pybtex.database import parse_file

ROOT = Path(__file__).parent.parent.parent


def equations(chapter, first, last):
    return [rf"\tag{{{chapter}.{number}}}" for number in range(first, last + 1)]


PARTS = {
    "0": ["Fig. 1"],
    "1_1": ["Fig. 1.1"],
    "1_2": [*equations(1, 1, 4), "Fig. 1.2", "Fig. 1.3"],
    "1_3": [*equations(1, 5, 12), "Fig. 1.4", "Algorithm 1", "Algorithm 2", "Algorithm 3"],
    "1_4": [*equations(1, 13, 23), "Fig. 1.5"],
    "2_0": ["Fig. 2.1"],
    "2_2": equations(2, 1, 1),
    "2_3": ["Fig. 2.2"],
    "2_5": [*equations(2, 2, 9), "Fig. 2.3", "Fig. 2.4"],
    "2_6": [*equations(2, 10, 12), "Algorithm 4", "Algorithm 5"],
    "3_1": ["Fig. 3.1"],
    "3_2": ["Fig. 3.2"],
    "3_3": [*equations(3, 1, 8), "Fig. 3.3"],
    "A": equations("A", 1, 2),
}
REFERENCES = """mcculloch1943 rosenblatt1958 lecun2015 cybenko1989 ripley1996 rumelhart1986
kingma2014 hinton2022 grossberg1987 dellaferrera2022 whittington2019 hinton1986 hinton2023 lee2023
lorberbom2023 crick1983 lica2023 hinton2015 goodfellow2016 bria2021 zappone2021 nielsen2015"""
NOTEBOOKS = {path.stem: nbformat.read(path, 4) for path in ROOT.glob("notebooks/*.ipynb")}
CHAPTERS = sorted(name for name in NOTEBOOKS if name[1] == "_")


def prose(name):
    return "\n".join(c.source for c in NOTEBOOKS[name].cells if c.cell_type == "markdown")


@pytest.mark.parametrize("page", PARTS)
def test_every_equation_figure_and_algorithm_has_a_counterpart(page):
    [name] = [name for name in CHAPTERS if name.startswith(f"{page}_")]
    missing = [x for x in PARTS[page] if not re.search(re.escape(x) + r"(?!\.?\d)", prose(name))]
    assert missing == []


def test_all_22_references_are_listed():
    assert (
        len(set(REFERENCES.split()) & set(parse_file(ROOT / "book/references.bib").entries)) == 22
    )


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_chapter_has_exercises_with_executed_solutions(name):
    solutions = [c for c in NOTEBOOKS[name].cells if "hide-cell" in c.metadata.get("tags", [])]
    assert prose(name).count("<summary>Solution") == len(solutions) >= 3
