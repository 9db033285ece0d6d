"""The browser that prints the book and tests the site."""

import shutil

from playwright.sync_api import Browser, Error, Playwright

import fflib


def launch(playwright: Playwright) -> Browser:
    """Chromium if it is on the path, or else Chrome, wherever this system installs it."""
    path = shutil.which("chromium") or shutil.which("google-chrome")
    try:
        return playwright.chromium.launch(executable_path=path, channel=None if path else "chrome")
    except Error as error:
        cause = error.message.splitlines()[0]
        raise fflib.InputError(f"this needs Chrome, or chromium on the path ({cause})") from None
