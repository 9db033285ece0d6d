"""The book for printing."""

import io

from pypdf import PdfReader
from tools import printing


def test_the_pdf_has_the_figures_and_the_solutions(built):
    book = PdfReader(io.BytesIO(printing.pdf(["book/index", "notebooks/2_2_negative_data"])))
    text = " ".join(" ".join(page.extract_text() for page in book.pages).split())
    assert [mark.title for mark in book.outline][1:] == ["2.2 Negative data"]
    assert "It wins about half of the time" in text and r"\sigma" not in text
    assert sum(len(page.images) for page in book.pages) >= 2
