"""Search, from disk, as a reader uses it."""

import json
import re

import pytest
from playwright.sync_api import expect


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_page(viewport={"width": 1366, "height": 657}, offline=True) as page:
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page
    assert errors == []


@pytest.fixture(scope="module")
def index(built):
    script = (built / "_static/passages.js").read_text("utf-8")
    return json.loads(script.removeprefix("const PASSAGES = ").removesuffix(";\n"))


def search(page, built, query):
    page.goto((built / "search.html").as_uri())
    page.locator(".bd-search-container input").fill(query)
    page.keyboard.press("Enter")
    page.locator("#search-results [role=status]").wait_for()
    return page.locator("#search-results li")


def addresses(results):
    return results.locator("a").evaluate_all("links => links.map(x => x.pathname + x.hash)")


def assert_it_lands_on(page, result, pattern):
    result.locator("a").click()
    page.wait_for_url(re.compile("find="))
    page.evaluate("window.MathJax?.startup.promise")
    marks = page.locator("article mark")
    expect(marks.first).to_be_in_viewport(ratio=0.9)
    assert re.search(pattern, " ".join(marks.all_inner_texts()), re.IGNORECASE)
    assert page.locator("mjx-merror").count() == 0


@pytest.mark.parametrize("query", ["peer normalisation", "1.67"])
def test_a_result_lands_on_its_passage_highlighted(page, built, query):
    for place in (0, -1):
        results = search(page, built, query)
        assert query in results.first.inner_text().lower()
        assert_it_lands_on(page, results.nth(place), "peer|normal|1\\.67")


def test_the_box_on_any_page_leads_to_the_results(page, built):
    page.goto((built / "book/manual/start.html").as_uri())
    page.keyboard.press("Control+k")
    page.keyboard.type("backprop\n")
    expect(page.locator("#search-results mark", has_text="backpropagation").first).to_be_visible()


def test_a_heading_finds_its_own_section_first(page, built, index):
    headings = [x for passages in index.values() for x in passages if x["kind"] == "heading"]
    plain = [x for x in headings if re.fullmatch(r"[A-Za-z ]+", x["text"])]
    longest = max(plain, key=lambda heading: len(heading["text"]))
    assert addresses(search(page, built, longest["text"]))[0].endswith(f"#{longest['id']}")


@pytest.mark.parametrize(
    ("query", "chapter"),
    [
        ("normalization", "2_[02]"),
        ("backprop", "1_4"),
        ("feedforward", "1_2"),
        ("minibatch", "1_3"),
    ],
)
def test_the_section_that_teaches_a_term_comes_first(page, built, query, chapter):
    assert re.search(f"notebooks/{chapter}_", addresses(search(page, built, query))[0])


def test_a_passage_in_folded_code_is_unfolded(page, built):
    results = search(page, built, "xlabel")  # Plotting code is folded.
    assert_it_lands_on(page, results.filter(has=page.locator(".code")).first, "xlabel")


@pytest.mark.parametrize(
    "spellings", ["normalisation normalization", "colour color", "centred centered", "grey gray"]
)
def test_either_spelling_finds_the_same(page, built, spellings):
    british, american = (addresses(search(page, built, word)) for word in spellings.split())
    assert british == american != []


def test_excerpts_are_prose_around_the_word(page, built):
    results = search(page, built, "threshold")
    assert results.count() == results.filter(has=page.locator("mark")).count() > 5
    for excerpt in results.locator(".prose").all_inner_texts():
        assert not re.search(r"\\[a-z]|\$|</|Contents", excerpt) and len(excerpt) < 350


@pytest.mark.parametrize("query", ["zzzqx", "goodness zzzqx", "(*", "<img src=zzzqx>"])
def test_a_search_that_finds_nothing_says_so(page, built, query):
    assert search(page, built, query).count() == 0
    assert "Nothing matches" in page.locator("#search-results").inner_text()


def test_every_passage_is_on_its_page_and_free_of_tex(built, index):
    for name, passages in index.items():
        ids = set(re.findall(r' id="([^"]+)"', (built / name).read_text("utf-8")))
        assert {passage["id"] for passage in passages} <= ids
        prose = " ".join(passage["text"] for passage in passages if passage["kind"] != "code")
        assert not re.search(r"\\(frac|sum|theta|math)", prose), name
