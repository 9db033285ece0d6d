"""A few chapters of the PDF, printed once and read back with pypdf."""

import io
import re
import unicodedata
from collections import namedtuple
from itertools import pairwise
from unittest.mock import Mock

import nbformat
import pytest
from playwright.sync_api import Error
from pypdf import PdfReader
from tools import ROOT, browser, printing

import fflib

CHAPTER = "notebooks/2_3_recurrent"  # It has an animation, as well as all that any chapter has.
PAGES = ["book/index", "book/playground", "book/draw", CHAPTER, "awkward", "book/bibliography"]
TITLE = 'Too "wide" \\ </style>'
CELLS = "".join(f"<td>a_long_name_in_column_{i}</td>" for i in range(12))
LONG = "A heading that needs so many words to say what it means that it runs on to a second line"
AWKWARD = rf"""<article><section><h1>Too "wide" \ &lt;/style></h1><h2>{LONG}</h2>
<div><table><tr>{CELLS}</tr></table></div>
<div class="math">\[{"x + " * 40} \text{{lastterm}}\]</div>
<div class="highlight"><pre>{"0123456789" * 30}</pre></div>
<div class="highlight"><pre>{"full line " * 9}{"x" * 10}</pre></div>
<div class="cell"><div class="highlight"><pre><span></span>
</pre></div></div>
<div class="cell_output"><details><summary>Tuned</summary>A grid of rates</details></div>
<p><a href="_static/slides.html">A file</a>, <a href="notebooks/absent.html#x">a missing page</a>,
<a href="book/playground.html#data=ring">a setting</a>,
<a href="https://example.org/">a site</a>.</p>
</section></article>"""
MM = 72 / 25.4
HEAD, FOOT = (297 - 22) * MM, 20 * MM  # between which the text lies

Run = namedtuple("Run", "text font size x y")


def squeezed(text):
    return "".join(unicodedata.normalize("NFKC", text).split())  # Some fonts join f and i.


def words(runs):
    return squeezed("".join(run.text for run in runs))


def body(runs):
    return [run for run in runs if FOOT < run.y < HEAD]


def is_heading(run):
    return bool(re.search("(Sans|Arial).*Bold", run.font))


@pytest.fixture(scope="module")
def book(built):
    url = (built / "awkward.html").as_uri()
    awkward = {"name": "awkward", "part": "Trials", "url": url, "html": AWKWARD}
    real = printing.chapter
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(printing, "chapter", lambda b, x: awkward if x == "awkward" else real(b, x))
        return PdfReader(io.BytesIO(printing.pdf(PAGES)))


@pytest.fixture(scope="module")
def pages(book):
    """Each page's runs of text, with their sizes and places in points."""

    def read(page):
        def note(text, page_matrix, text_matrix, font, size):
            if text.strip():
                width, _, _, height, left, bottom = page_matrix
                x, y = left + width * text_matrix[4], bottom + height * text_matrix[5]
                runs.append(Run(text, font.get("/BaseFont", ""), size * width, x, y))

        runs = []
        page.extract_text(visitor_text=note)
        return runs

    return [read(page) for page in book.pages]


@pytest.fixture(scope="module")
def text(pages):
    return "".join(words(body(runs)) for runs in pages)


@pytest.fixture(scope="module")
def marks(book):
    """Each bookmark's page, counted from 0, by its path of titles."""

    def walk(items, path):
        for before, item in pairwise([None, *items]):
            if isinstance(item, list):
                yield from walk(item, (*path, before.title))
            else:
                yield (*path, item.title), book.get_destination_page_number(item)

    return dict(walk(book.outline, ()))


@pytest.fixture(scope="module")
def cells():
    return nbformat.read(ROOT / f"{CHAPTER}.ipynb", 4).cells


def page_with(pages, phrase):
    (found,) = [i for i, runs in enumerate(pages) if squeezed(phrase) in words(body(runs))]
    return found


def links(book, page):
    """Where a page's links lead: to a page, counted from 0, or to an address."""
    places = book.named_destinations
    return [
        link["/A"]["/URI"]
        if "/A" in link
        else book.get_destination_page_number(places[link["/Dest"]])
        for link in (each.get_object() for each in book.pages[page].get("/Annots", []))
    ]


def test_a_title_page_comes_first_and_the_rest_are_numbered_straight_through(book, pages):
    largest = max(run.size for run in pages[0])  # In a wide font, the title takes two lines.
    assert words(run for run in pages[0] if run.size == largest) == squeezed(book.metadata.title)
    assert book.metadata.title == "The Forward-Forward Book"
    feet = [words(run for run in runs if run.y < FOOT) for runs in pages]
    assert feet == ["", *map(str, range(2, len(pages) + 1))]


def test_running_heads_name_the_part_and_the_chapter(pages, marks):
    heads = [words(run for run in runs if run.y > HEAD) for runs in pages]
    part, start, end = printing.PARTS[CHAPTER], marks[printing.PARTS[CHAPTER],], marks["Trials",]
    assert set(heads[start:end]) == {squeezed(f"{part} 2.3 The recurrent network")}
    assert heads[end] == squeezed(f"Trials {TITLE}")


def test_the_contents_give_the_page_that_each_heading_is_on(book, pages, cells):
    listed = book.pages[1].extract_text().split("Contents\n")[1]
    entries = re.findall(r"(?ms)^(.*?\S) +(\d+)$", listed)
    for title, number in entries:
        assert squeezed(title) in words(filter(is_heading, pages[int(number) - 1])), title
    assert [int(number) - 1 for _, number in entries] == links(book, 1)
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert set(re.findall("(?m)^##? (.+)", prose)) < {title for title, _ in entries}


def test_bookmarks_nest_by_part_chapter_and_section(pages, marks):
    assert (printing.PARTS[CHAPTER], "2.3 The recurrent network", "Exercises") in marks
    assert ("Trials", TITLE, LONG) in marks
    for path, page in marks.items():
        assert squeezed(path[-1]) in words(filter(is_heading, pages[page])), path


def test_links_and_citations_lead_inside_the_file_and_never_to_the_disk(book, pages, marks):
    everywhere = [place for page in range(len(pages)) for place in links(book, page)]
    assert all(isinstance(place, int) or place.startswith("http") for place in everywhere)
    cited = page_with(pages, "The MNIST database of handwritten digits")
    assert cited in links(book, page_with(pages, "The digits are the work of"))
    playground = marks[printing.PARTS["book/playground"], "The playground"]
    assert links(book, marks["Trials",]) == [playground, "https://example.org/"]


def test_solutions_come_with_their_code_and_plotting_code_is_left_out(text, cells):
    def tagged(tag):
        return [squeezed(cell.source) for cell in cells if tag in cell.metadata.get("tags", [])]

    assert {code in text for code in tagged("hide-cell")} == {True}
    assert {code in text for code in tagged("hide-input")} == {False}
    assert text.count("Solution") == sum(cell.source.count("<summary>") for cell in cells)
    assert "Itthensaysthatthegap" in text  # in the first solution


def test_a_search_is_left_to_the_site(text):
    assert "Agridofrates" not in text and "site,atawkward.html" in text


def test_nothing_is_left_of_the_screen_or_of_tex(text):
    assert not re.findall(r"Showthe|Hidethe|Showorhide|Scrollsideways|JavaScript|\\mathbf", text)


def grey_boxes(page):
    """The bottom and top of each box behind code."""
    boxes, shades = [], [0]

    def note(operator, numbers, matrix, _):
        if operator == b"rg":
            shades.append(numbers[0])
        if operator == b"re" and shades[-1] == pytest.approx(0xF3 / 255, abs=0.001):
            ends = (numbers[1], numbers[1] + numbers[3])
            boxes.append(sorted(matrix[5] + matrix[3] * y for y in ends))

    page.extract_text(visitor_operand_before=note)
    return boxes


def test_no_box_is_empty_or_runs_on_below_its_code(book, pages):
    gaps = [
        min((run.y for run in runs if bottom < run.y < top), default=HEAD) - bottom
        for page, runs in zip(book.pages, pages)
        for bottom, top in grey_boxes(page)
    ]
    assert len(gaps) > 10 and max(gaps) < 33  # three lines


@pytest.mark.parametrize("name", ["book/playground", "book/draw", CHAPTER])
def test_what_moves_has_a_picture_and_says_where_to_find_it(book, pages, name):
    verb = "plays" if name == CHAPTER else "try it"  # The chapter's search points to the site too.
    pictures = book.pages[page_with(pages, f"{verb} in the book’s site, at {name}.html")].images
    assert any(len(each.image.convert("RGB").getcolors(2**24)) > 100 for each in pictures)


def test_code_is_legible_and_what_is_too_wide_is_wrapped_or_shrunk_alone(book, pages, marks):
    code = [run for runs in pages for run in runs if re.search("Mono|Menlo|Consolas", run.font)]
    assert min(run.size for run in code) >= 8.5
    assert max(run.x for runs in pages for run in runs) < (210 - 19) * MM
    awkward = marks["Trials",]
    for whole in ("a_long_name_in_column_11", "lastterm", "0123456789" * 30):
        assert whole in words(pages[awkward])
    assert f"{'full line ' * 9}{'x' * 10}" in book.pages[awkward].extract_text()


def test_a_page_ends_early_only_with_its_chapter_and_never_with_a_heading(pages):
    titled = [i for i, runs in enumerate(pages) if any(run.size > 20 for run in runs)]
    openings = {*titled, len(pages)}
    for page, runs in list(enumerate(pages))[2:]:
        last = min(body(runs), key=lambda run: run.y)
        assert not is_heading(last), last
        assert page + 1 in openings or last.y < 297 / 2 * MM, last


def test_chrome_is_found_by_its_channel_when_nothing_is_on_the_path(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    playwright = Mock()
    browser.launch(playwright)
    playwright.chromium.launch.assert_called_once_with(executable_path=None, channel="chrome")
    playwright.chromium.launch.side_effect = Error("'chrome' is not found\nRun playwright install")
    with pytest.raises(fflib.InputError, match=r"^this needs Chrome.*is not found\)$"):
        browser.launch(playwright)
