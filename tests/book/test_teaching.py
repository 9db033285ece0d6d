"""The teaching guide, held against the pages and the problems. The build checks its anchors."""

import re

import nbformat
import pytest
from tools import ROOT

GUIDE = (ROOT / "book/teaching.md").read_text("utf-8")
WEEKS = re.findall(r"(?s)### Week \d(.*?)\*\*Hand in", GUIDE)
SHEETS = (ROOT / "book/instructor/problems.md").read_text("utf-8").split("\n## Week")[1:]


def prose(page):
    cells = nbformat.read(ROOT / f"notebooks/{page}.ipynb", 4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def pages(text):
    return set(re.findall(r"notebooks/(\w+)\.ipynb", text))


@pytest.mark.parametrize("week", range(5))
def test_a_weeks_reading_takes_as_long_as_its_pages_say_and_supports_its_promises(week):
    reading, minutes = re.search(r"(?s)\*\*Read\*\*(.*?): (\d+) minutes", WEEKS[week]).groups()
    heads = [re.search(r"About (\d+) minutes to read", prose(page)) for page in pages(reading)]
    assert sum(int(head[1]) for head in heads) == int(minutes)
    introduction, _, table = WEEKS[week].partition("| Afterwards")
    for row in table.strip().splitlines()[2:]:
        assert pages(row) and (pages(row) <= pages(introduction) or row.startswith("| *")), row


@pytest.mark.parametrize("week", range(5))
def test_a_week_sets_all_its_problems_and_none_needs_a_later_page(week):
    set_here = ", ".join(re.findall(r"(?m)\| ([\d, ]+) \|$", WEEKS[week])).split(", ")
    assert set(set_here) == set(re.findall(r"### (\d+)\.", SHEETS[week]))
    read = {page[:3].replace("_", ".") for page in pages("".join(WEEKS[: week + 1]))}
    needed = re.findall(r"\d\.\d", " ".join(re.findall(r"You need .*", SHEETS[week])))
    assert needed and set(needed) <= read


def test_a_link_to_a_section_bears_its_heading():
    links = re.findall(r"\[([A-Z][^]]+)\]\(\.\./notebooks/(\w+)\.ipynb#", GUIDE)
    assert len(links) > 30
    for heading, page in links:
        assert re.search(rf"(?m)^#+ {re.escape(heading)}$", prose(page)), heading
