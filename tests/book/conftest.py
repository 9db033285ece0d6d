import os

import pytest
from playwright.sync_api import sync_playwright
from tools import BUILD
from tools.browser import launch

import fflib


@pytest.fixture(scope="session")
def built():
    """The folder of the built book, on a machine that can show it."""
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    if not (BUILD / "html").exists():
        give_up("this needs `make book`")
    with sync_playwright() as playwright:
        try:
            launch(playwright).close()
        except fflib.InputError as error:
            give_up(str(error))
    return BUILD / "html"


@pytest.fixture(scope="module")
def browser(built):
    with sync_playwright() as playwright:
        yield launch(playwright)
