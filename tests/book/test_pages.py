"""The built book, as Chromium shows it from disk with no network."""

import pytest
from tools import ROOT
from tools.printing import PAGES

# Whatever is wider than a box that clips it, with folded code and solutions opened.
CUT = """async () => {
  const open = (fold) => new Promise((done) => Object.assign(fold, { ontoggle: done, open: true }));
  await Promise.all([...document.querySelectorAll("article details:not([open])")].map(open));
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  const needs = (x) =>
    x.matches("span.math") ? x.querySelector("mjx-math").offsetWidth : x.scrollWidth;
  return [...document.querySelectorAll(".bd-article-container, article, article *:not(.math *)")]
    .filter((x) => x.clientWidth > 1 && needs(x) > x.clientWidth + 1)
    .filter((x) => getComputedStyle(x).overflowX !== "visible")
    .map((x) => ({
      kind: x.matches(".math") ? "equation"
        : /verdict/i.test(x.querySelector("thead")?.textContent) ? "verdicts"
        : x.matches(".cell_input pre, .highlight-python pre") ? "code" : x.tagName,
      says_so: /Scroll/.test(getComputedStyle(x, "::before").content)
        && getComputedStyle(x).overflowX === "auto",
      text: x.textContent.trim().slice(0, 80),
    }));
}"""


@pytest.mark.parametrize("name", PAGES)
def test_a_page_works_offline_and_fits_a_phone_and_a_laptop(browser, name):
    page = browser.new_page(viewport={"width": 390, "height": 800}, offline=True)
    problems = []
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("pageerror", lambda error: problems.append(error.message))
    page.goto((ROOT / f"_build/html/{name}.html").as_uri())
    if formulas := page.locator("article .math").count():
        page.evaluate("MathJax.startup.promise")
        assert page.locator("article .math mjx-container").count() == formulas
        assert page.locator("mjx-merror").count() == 0
    assert problems == []
    assert "$" not in "".join(page.locator("article p").all_inner_texts())
    assert " ± " not in "".join(page.locator("article td").all_text_contents())  # It may not break.
    for image in page.locator("article img").all():
        assert image.evaluate("image => image.naturalWidth") > 0
        assert " " in image.get_attribute("alt"), "a figure has no alt text"

    on_a_phone, width = page.evaluate(CUT), page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size({"width": 1366, "height": 657})
    on_a_laptop, notices = page.evaluate(CUT), page.locator("article .scrolls").count()
    page.close()
    assert width <= 390
    assert [box for box in on_a_phone if box["kind"] in ("equation", "verdicts")] == []
    assert [box for box in on_a_laptop if box["kind"] in ("equation", "verdicts", "code")] == []
    assert [box for box in on_a_phone + on_a_laptop if not box["says_so"]] == []
    assert notices == len(on_a_laptop)


def test_every_notebook_and_page_is_in_the_contents():
    sources = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("book/**/*.md")]
    sources = [path for path in sources if not path.is_relative_to(ROOT / "book/instructor")]
    assert {path.relative_to(ROOT).with_suffix("").as_posix() for path in sources} == set(PAGES)
