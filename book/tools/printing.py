"""The book as one PDF. `book/print` joins the built pages, and Chromium prints the whole."""

import io
from typing import Any

import yaml
from playwright.sync_api import Browser, sync_playwright
from pypdf import PdfReader

from tools import BUILD, ROOT
from tools.browser import launch
from tools.stills import still

SITE = BUILD / "html"
CONTENTS = yaml.safe_load((ROOT / "_toc.yml").read_bytes())
PARTS = {page["file"]: part["caption"] for part in CONTENTS["parts"] for page in part["chapters"]}
PAGES = [CONTENTS["root"], *PARTS]


def chapter(browser: Browser, name: str) -> dict[str, Any]:
    file = SITE / f"{name}.html"
    return {
        "name": name,
        "part": PARTS.get(name, ""),
        "url": file.as_uri(),
        "html": file.read_text("utf-8"),
        "still": still(browser, name, file.as_uri()),
    }


def page_numbers(printed: bytes) -> dict[str, int]:
    """The page of each id that is linked to. Chromium names a destination after it."""
    book = PdfReader(io.BytesIO(printed))
    return {
        name.removeprefix("/"): book.get_destination_page_number(place) + 1
        for name, place in book.named_destinations.items()
    }


def pdf(pages: list[str] = PAGES) -> bytes:
    """These pages of the built book, after a title page and a table of contents."""
    config = yaml.safe_load((ROOT / "_config.yml").read_bytes())
    with sync_playwright() as playwright:
        browser = launch(playwright)
        book = {
            "title": config["title"],
            "author": config["author"],
            "repository": config["repository"]["url"],
            "pages": [chapter(browser, name) for name in pages],
        }
        page = browser.new_page()
        page.emulate_media(media="print")
        page.goto((ROOT / "book/print/frame.html").as_uri())
        page.add_style_tag(url=(SITE / "_static/pygments.css").as_uri())
        page.add_script_tag(url=(SITE / "_static/mathjax/tex-chtml.js").as_uri())
        page.evaluate("book => bind(book)", book)
        # Only printing tells where the pages break, so the contents are numbered from a proof.
        proof = page.pdf(prefer_css_page_size=True)
        page.evaluate("numbers => numberContents(numbers)", page_numbers(proof))
        return page.pdf(prefer_css_page_size=True, outline=True, tagged=True)
