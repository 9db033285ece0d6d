"""The site's controls, by touch and by keyboard: figures, the drawer, the search box, focus."""

import pytest
from playwright.sync_api import expect

CHAPTER = "notebooks/3_3_the_algorithm.html"
SCREENS = {"phone": {"width": 390, "height": 664}, "laptop": {"width": 1366, "height": 657}}
either_screen = pytest.mark.parametrize("page", SCREENS, indirect=True)
FOCUS = """() => {
  const control = document.activeElement, style = getComputedStyle(control);
  control.getAnimations().forEach((animation) => animation.finish());
  const ring = style.outlineStyle !== "none" && parseFloat(style.outlineWidth) >= 2;
  const shown = control.checkVisibility({ opacityProperty: true });
  return control === document.body ? null : [control.outerHTML.slice(0, 120), ring && shown];
}"""


@pytest.fixture
def page(browser, built, request):
    screen = SCREENS[getattr(request, "param", "phone")]
    with browser.new_page(viewport=screen, has_touch=True, offline=True) as page:
        page.goto((built / CHAPTER).as_uri())
        page.evaluate("MathJax.startup.promise")
        yield page


@either_screen
def test_a_figure_opens_larger_by_touch_and_by_keyboard(page):
    figure, larger = page.locator("article img:visible").first, page.locator("dialog[open] img")
    figure.tap()
    assert larger.bounding_box()["width"] >= max(700, 1.2 * figure.bounding_box()["width"])
    assert larger.get_attribute("alt") == figure.get_attribute("alt")
    page.get_by_role("button", name="Close").tap()
    expect(larger).to_be_hidden()

    for key in ("Enter", "Space"):
        figure.press(key)
        expect(larger).to_be_visible()
        page.keyboard.press("ArrowRight")  # Pans the figure, and does not turn the page.
        page.keyboard.press("Escape")
        expect(larger).to_be_hidden()
        expect(figure).to_be_focused()
        expect(figure).to_be_in_viewport()


def test_the_contents_drawer_closes_after_a_tap(page):
    page.locator(".secondary-toggle").tap()
    page.locator("dialog[open] a:visible").nth(2).tap()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("section:target :is(h2, h3)").first).to_be_in_viewport()


def test_a_table_of_verdicts_stacks_under_its_column_names(page):
    cells = page.locator("article table:has(th:has-text('Verdict')) td").all()[:3]
    assert cells and all(cell.bounding_box()["width"] > 300 for cell in cells)
    assert cells[-1].evaluate("x => getComputedStyle(x, '::before').content") == '"Verdict"'


@either_screen
def test_the_magnifier_is_clear_of_the_search_text(page):
    page.keyboard.press("Control+k")
    for form in ("#pst-search-dialog", ".bd-search-container"):
        icon, box = (page.locator(f"{form} {part}").bounding_box() for part in ("i", "input"))
        assert icon["x"] + icon["width"] <= box["x"]
        page.keyboard.type("goodness\n")
        page.wait_for_url("**/search.html?*")


@pytest.mark.parametrize("page", ["laptop"], indirect=True)
def test_every_control_shows_its_focus(page):
    controls = {}
    for _ in range(400):
        page.keyboard.press("Tab")
        if not (focus := page.evaluate(FOCUS)):
            break
        controls[focus[0]] = focus[1]
    assert len(controls) > 50
    assert [control for control, ringed in controls.items() if not ringed] == []
    assert not any(control.startswith("<mjx") for control in controls)


@pytest.mark.parametrize("page", ["laptop"], indirect=True)
def test_the_sidebar_shows_the_present_page(page, built):
    page.goto((built / "notebooks/5_1_convolutions.html").as_uri())
    page.locator(".right-next").click()
    page.wait_for_url("**/5_2_*")
    expect(page.locator(".bd-sidebar-primary a.current")).to_be_in_viewport()
