"""Pictures of the interactive pages in use, for the PDF."""

from base64 import b64encode

from playwright.sync_api import Browser, Page

# The corners of a handwritten 3, as shares of the pad's width and height.
THREE = [
    (0.30, 0.26), (0.40, 0.19), (0.52, 0.17), (0.62, 0.21), (0.65, 0.30), (0.59, 0.40),
    (0.45, 0.48), (0.60, 0.51), (0.69, 0.60), (0.68, 0.72), (0.58, 0.81), (0.43, 0.83),
    (0.29, 0.77),
]  # fmt: skip


def train(page: Page) -> bytes:
    page.locator("#play .layers").scroll_into_view_if_needed()  # It trains only while in view.
    page.click("#play [name=play]")
    page.wait_for_function("Playground.training.updates >= Player.RUN", timeout=120_000)
    return page.locator("#play .layers").screenshot()


def draw(page: Page) -> bytes:
    page.add_style_tag(content="#draw :is(#clear, #samples) { display: none }")
    pad = page.locator("#pad").bounding_box()
    start, *rest = [(pad["x"] + x * pad["width"], pad["y"] + y * pad["height"]) for x, y in THREE]
    page.mouse.move(*start)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up()
    page.add_style_tag(content="#draw { padding: 4px }")  # for the ring round the best label
    return page.locator("#draw").screenshot()


# For each page: what the picture replaces, how to take it, and its caption.
STILLS = {
    "book/playground": ("#play", train, "The playground, after its first experiment."),
    "book/draw": ("#draw", draw, "The drawing pad, and what the network makes of a 3."),
}


def still(browser: Browser, name: str, url: str) -> dict[str, str] | None:
    """What `bind.js` needs to put a picture on this page, if the page is interactive."""
    if name not in STILLS:
        return None
    selector, photograph, caption = STILLS[name]
    with browser.new_context(
        viewport={"width": 1366, "height": 1000}, device_scale_factor=2, reduced_motion="reduce"
    ) as context:
        page = context.new_page()
        page.goto(url)
        picture = f"data:image/png;base64,{b64encode(photograph(page)).decode()}"
    return {"selector": selector, "picture": picture, "caption": caption}
