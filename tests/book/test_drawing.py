"""The drawing page, used with a mouse, a finger and the keyboard, against the Python model."""

import math
import time
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
import torch
from playwright.sync_api import expect

import fflib

RING = [(0.5 + 0.2 * math.sin(t / 4), 0.5 - 0.3 * math.cos(t / 4)) for t in range(27)]
STROKES = {
    0: [RING],
    4: [[(0.35, 0.2), (0.28, 0.55), (0.72, 0.55)], [(0.62, 0.2), (0.6, 0.85)]],
    7: [[(0.1, 0.1), (0.3, 0.1), (0.17, 0.4)]],  # small, and in a corner
}
DOT, SMEAR = [(0.93, 0.06)], [(0.88, 0.94), (0.945, 0.94)]


@pytest.fixture
def page(browser, built):
    page = browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True, offline=True)
    page.goto((built / "book/draw.html").as_uri())
    yield page
    page.close()


def on_screen(page, stroke):
    page.locator("#pad").scroll_into_view_if_needed()
    box = page.locator("#pad").bounding_box()
    return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in stroke]


def assert_it_reads(page, digit):
    """Each layer's goodness, as printed, must be Python's for the image that the page saw."""
    model = fflib.pretrained("handwriting").requires_grad_(False)
    image = torch.tensor(seen(page)).float()
    responses = model.respond(image.expand(10, -1), torch.arange(10))
    wanted = [torch.arange(10), *(each.goodness for each in responses), model.scores(image)[0]]
    shown = torch.tensor([float(x) for x in page.locator("#goodness td").all_inner_texts()])
    torch.testing.assert_close(shown.view(10, 4).T, torch.stack(wanted), rtol=1e-5, atol=0.051)
    assert page.locator("#answer").inner_text() == f"The network reads {digit}."


def draw(page, strokes):
    for stroke in strokes:
        first, *rest = on_screen(page, stroke)
        page.mouse.move(*first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(*point)
        page.mouse.up()


def touch(screen, points, start):
    """A finger that moves on every 8 ms and lifts at speed, however busy this machine is."""
    kinds = ["touchStart", *["touchMove"] * (len(points) - 1), "touchEnd"]
    for i, kind in enumerate(kinds):
        at = [{"x": x, "y": y} for x, y in points[i : i + 1]]
        event = {"type": kind, "touchPoints": at, "timestamp": start + 0.008 * i}
        screen.send("Input.dispatchTouchEvent", event)
    return start + 0.008 * len(kinds)


def seen(page):
    return page.evaluate("document.getElementById('seen').image")


@pytest.mark.parametrize("digit", STROKES)
def test_it_reads_a_drawing_as_python_does_with_or_without_specks(page, digit):
    draw(page, STROKES[digit])
    assert_it_reads(page, digit)
    clean = seen(page)
    page.click("#clear")
    assert page.locator("#goodness").is_hidden()
    draw(page, [DOT, *STROKES[digit], SMEAR])
    assert seen(page) == clean


def test_a_short_stroke_of_the_digit_is_no_speck(page):
    draw(page, [[(0.3, 0.15), (0.7, 0.15), (0.45, 0.9)]])
    plain = seen(page)
    draw(page, [[(0.5, 0.5), (0.66, 0.5)]])
    assert seen(page) != plain


def test_a_finger_draws_and_does_not_scroll(page):
    touch(page.context.new_cdp_session(page), on_screen(page, RING), time.time())
    page.locator("#goodness").wait_for()
    assert_it_reads(page, 0)


def test_clear_takes_a_tap_straight_after_a_quick_stroke(page):
    screen, button = page.context.new_cdp_session(page), page.locator("#clear").bounding_box()
    flick = on_screen(page, [(0.5, 0.1 + 0.13 * step) for step in range(7)])
    for _ in range(4):
        lifted = touch(screen, flick, time.time())
        touch(screen, [(button["x"] + 20, button["y"] + 20)], lifted + 0.05)
        expect(page.locator("#answer")).to_contain_text("Draw a digit")


@pytest.mark.parametrize(("width", "height"), [(390, 664), (1366, 657)])
def test_pad_answer_and_bars_are_seen_together(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    draw(page, STROKES[4])
    assert page.evaluate("scrollY") == 0
    assert page.locator("#pad").bounding_box()["width"] > 190
    for part in ("#pad", "#clear", "#answer", "#goodness"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.999)


def test_it_says_that_the_weights_are_loading_and_if_they_fail_to(page):
    waiting = []
    page.route("**/digit-reader.js*", lambda route: waiting.append(route))
    page.reload(wait_until="commit")
    expect(page.locator("#answer")).to_contain_text("Loading")
    assert "needs JavaScript" not in page.locator("article").inner_text()
    while not waiting:
        page.wait_for_timeout(20)
    waiting[0].abort()
    expect(page.locator("#answer")).to_contain_text("did not load")


def test_it_asks_for_javascript_only_where_there_is_none(browser, built):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto((built / "book/draw.html").as_uri())
        text = page.locator("article").inner_text()
    assert "needs JavaScript" in text and "Loading" not in text


def test_a_dot_gets_a_message_and_no_guess(page):
    page.click("#pad")
    assert "only a dot" in page.locator("#answer").inner_text()


def test_the_samples_work_by_keyboard(page):
    page.locator("#clear").focus()
    for digit in range(10):
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert_it_reads(page, digit)


def test_it_loads_under_three_megabytes(page):
    files = set()
    page.on("request", lambda request: files.add(url2pathname(urlparse(request.url).path)))
    page.reload(wait_until="networkidle")
    assert any(name.endswith("digit-reader.js") for name in files)
    assert sum(Path(name).stat().st_size for name in files) < 3_000_000
