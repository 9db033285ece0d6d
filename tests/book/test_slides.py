"""The decks: what they teach and in what order, and how Chromium presents them offline."""

import re
import shutil
from html import unescape
from urllib.parse import urldefrag

import pytest
import torch
from playwright.sync_api import expect
from scipy import stats
from tools import ROOT, quoting, slides

from fflib.experiments.verdicts import recorded_errors

# What a deck's audience knows already. Week 1 stands for a first course on neural networks.
KNOWN = {f"week-{n}": [f"week-{i}" for i in range(1, n)] for n in range(1, 6)}
KNOWN["lecture"] = ["week-1"]
# The glossary has these in a technical sense, and the slides use them as ordinary English.
ORDINARY = {"cost", "fast", "slow", "positive", "slope"}
SYMBOL = r"\\(?:alpha|gamma|delta|Delta|eta|theta|mu|sigma|nabla|mathcal L)(?![a-z])"

# Each slide with all its steps shown: what sticks out, or lies under the footer or a figure.
MISFITS = """() => Reveal.getSlides().flatMap((slide, index) => {
  Reveal.slide(index, 0, 99);
  const box = (x) => x.getBoundingClientRect(), image = slide.querySelector("img");
  const right = (x) => image?.matches(".beside") && !x.matches("h1") ? box(image).left : 1280;
  const faults = [...slide.querySelectorAll(".page :is(h1, p, li, pre, table, svg, .whole)")]
    .filter((x) => box(x).bottom > box(slide.querySelector("footer")).top - 8
      || box(x).right > right(x) || box(x).left < 0
      || (x.matches("h1, pre") && box(x).left + x.scrollWidth > 1280 - 40))
    .map((x) => x.textContent.slice(0, 40));
  // The figures' labels are 18 pixels high, and should keep 13.
  const scale = image && Math.min(
    image.clientWidth / image.naturalWidth, image.clientHeight / image.naturalHeight);
  if (image && !(scale >= 13 / 18 && scale < 2)) faults.push(`a figure at ${scale}`);
  if (/[$\\\\]|\\*\\*|\\{\\{/.test(slide.textContent)) faults.push("raw markup");
  return faults.map((fault) => `${slide.id}: ${fault}`);
})"""


@pytest.fixture(scope="module")
def decks():
    return slides.read(ROOT)


@pytest.fixture(scope="module")
def away(tmp_path_factory):
    """The slides as `make slides` and the instructor's pack have them, far from the site."""
    return slides.write(ROOT, tmp_path_factory.mktemp("my slides")).parent


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}, offline=True) as context:
        problems = []
        context.on("requestfailed", lambda request: problems.append(request.url))
        context.on("weberror", lambda error: problems.append(error.error.message))
        yield context.new_page()
        assert problems == []


def present(page, file, address=""):
    page.goto(file.as_uri() + address)
    page.wait_for_function("Reveal.isReady()")
    page.evaluate("MathJax.startup.promise")


def at(page, address):
    expect(page.locator("section.present")).to_have_id(address)


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", html)).split())


def shown(deck, address):
    [slide] = [slide for slide in deck if slide.address == address]
    return words("".join(slide.steps))


def glossary():
    rows = (ROOT / "book/notation.md").read_text("utf-8").partition("## Glossary")[2]
    entries = re.findall(r"^\| ([^|]+) \|", rows, re.MULTILINE)[1:]
    return {term.lower() for entry in entries for term in entry.split(", ")} - ORDINARY


def too_soon(deck, earlier):
    """The terms that a slide uses before any has had them in bold, and likewise the symbols
    that an equation uses before any sentence has. The title and the aims may name what is ahead."""
    terms, bold, explained, faults = glossary(), "", set(), []
    for index, slide in enumerate([*earlier, *deck], start=-len(earlier)):
        html = "".join(slide.steps)
        bold += " | " + " | ".join(re.findall("<strong>(.*?)</strong>", html)).lower()
        explained |= set(re.findall(SYMBOL, " ".join(re.findall(r"\\\(.*?\\\)", html))))
        text = words(f"{slide.title} {html}").lower()
        new = {term for term in terms if re.search(rf"\b{term}s?\b", text) and term not in bold}
        new |= set(re.findall(SYMBOL, html)) - explained
        faults += [(slide.address, each) for each in sorted(new) if index > 1]
    return faults


@pytest.mark.parametrize("name", slides.DECKS)
def test_nothing_is_used_before_it_is_introduced(decks, name):
    earlier = [slide for deck in KNOWN[name] for slide in decks[deck]]
    assert too_soon(decks[name], earlier) == []


def test_a_slide_moved_too_early_is_caught(decks):
    title, aims, *rest = decks["lecture"]
    early = [slide for slide in rest if slide.address in ("derive", "vote")]
    faults = too_soon([title, aims, *early], decks["week-1"])
    assert {("derive", r"\theta"), ("vote", "mask")} <= set(faults)


@pytest.mark.parametrize("name", slides.DECKS)
def test_a_deck_has_aims_notes_answers_and_a_summary_in_its_time(decks, name):
    deck = decks[name]
    addresses = [slide.address for slide in deck]
    assert addresses[:2] == ["title", "aims"] and addresses[-1] == "summary"
    assert len(set(addresses)) == len(addresses)
    assert sum(slide.minutes for slide in deck) in ([90] if name == "lecture" else range(75, 91))
    for slide in deck[1:]:
        html = "".join(slide.steps)
        assert len(words(html).split()) >= 25, f"{slide.address} does not say what to see"
        assert len(words(slide.notes).split()) >= 20, slide.address
        assert ("<blockquote>" in html) == ("Answer:" in slide.notes), slide.address
    everything = "".join(step for slide in deck for step in slide.steps)
    assert all(part in everything for part in ("<pre>", "playground.html#", "draw.html"))


def test_the_worked_gradients_are_autograds(decks):
    line = torch.tensor([1.0, 0.0], requires_grad=True)
    (3 - (2 * line[0] + line[1])).square().backward()
    w, b = (line - 0.05 * line.grad).tolist()
    text = shown(decks["week-1"], "descent")
    assert f"w = {w:.1f}" in text and f"b = {b:.1f}" in text
    assert f"the loss is {(3 - 2 * w - b) ** 2:.2f}" in text

    chain = torch.tensor([1.0, 4.0], requires_grad=True)
    (1 - (chain[1] * (chain[0] * 2 - 2).sigmoid() - 2).sigmoid()).square().backward()
    text = shown(decks["week-1"], "by-hand")
    assert f"a^0 = {chain.grad[0]:g}" in text and f"a^1 = {chain.grad[1]:g}" in text

    weights = torch.tensor([[1.0, 1.0], [-1.0, 0.0], [0.5, 0.5]], requires_grad=True)
    goodness = (weights @ torch.ones(2)).relu().square().sum()
    (-(1 - (goodness - 3).sigmoid()).log()).backward()
    changes = re.findall(r"w_\{\dk\} = ([-.\d]+)", shown(decks["week-2"], "by-hand"))
    assert list(map(float, changes)) == pytest.approx(-0.1 * weights.grad[:, 0].numpy(), abs=0.005)


def test_the_worked_intervals_are_scipys(decks):
    ours, twin = recorded_errors("thesis"), recorded_errors("thesis-backprop")
    low, high = stats.ttest_1samp(ours, 0).confidence_interval()
    text = shown(decks["week-3"], "seeds")
    assert f"c = {stats.t.ppf(0.975, len(ours) - 1):.2f}" in text
    assert rf"{low:.2f} \text{{ to }} {high:.2f}" in text
    welch = stats.ttest_ind(twin, ours, equal_var=False)
    text = shown(decks["week-3"], "gap").replace("−", "-")
    assert f"c = {stats.t.ppf(0.975, welch.df):.2f}" in text
    assert "{:.2f} to {:.2f}".format(*welch.confidence_interval()) in text


def test_words_that_name_no_one_figure_stop_the_build():
    figure = quoting.functions(ROOT)["figure"]
    for wanted in ("a giraffe", "the"):
        with pytest.raises(ValueError, match=f"'{wanted}'.* of 1_3"):
            figure("1_3", wanted)


@pytest.mark.parametrize("name", slides.DECKS)
def test_a_deck_works_alone_and_offline_and_every_slide_fits(page, built, tmp_path, name):
    shutil.copy(built / "_static" / slides.PAGES[name], tmp_path / "alone.html")
    present(page, tmp_path / "alone.html")
    assert page.locator("mjx-container").count() == page.locator(".math").count() > 20
    assert page.locator("[data-mjx-error], mjx-container [fill=red]").count() == 0
    assert page.evaluate(MISFITS) == []


def test_the_keys_and_the_addresses(page, built, decks):
    present(page, built / "_static/slides.html")
    for key, address in [
        *[("ArrowRight", "aims"), ("ArrowLeft", "title"), ("ArrowDown", "aims")],
        *[("ArrowUp", "title"), ("PageDown", "aims"), ("PageUp", "title"), ("Space", "aims")],
        *[("End", "summary"), ("Home", "title")],
    ]:
        page.keyboard.press(key)
        at(page, address)

    page.evaluate("location.hash = '#/derivation'")
    at(page, "derivation")
    step = page.locator("#derivation .fragment").first
    expect(step).to_be_hidden()
    page.keyboard.press("ArrowRight")
    expect(step).to_be_visible()

    alt_left = """() => document.dispatchEvent(new KeyboardEvent("keydown",
      { key: "ArrowLeft", keyCode: 37, altKey: true, cancelable: true }))"""
    assert page.evaluate(alt_left), "the deck kept Alt+Left from the browser"
    at(page, "derivation")

    page.evaluate("location.hash = '#20'")
    at(page, decks["lecture"][19].address)

    page.keyboard.press("f")
    page.wait_for_function("document.fullscreenElement")
    page.keyboard.press("End")
    page.wait_for_url("**#/summary")
    page.reload()
    at(page, "summary")


def test_the_notes_view_follows_and_leads_from_disk(page, away):
    present(page, away / "slides.html")
    expect(page.locator("#title aside")).to_be_hidden()
    with page.expect_popup() as opened:
        page.keyboard.press("s")
    view = opened.value
    notes = view.locator(".speaker-controls-notes .value")
    expect(notes).to_contain_text("until minute 1 of 90", timeout=30_000)
    assert sum(map(int, notes.locator("td:first-child").all_inner_texts())) == 90
    page.keyboard.press("End")
    expect(notes).to_contain_text("until minute 90 of 90", timeout=30_000)
    preview = view.frame_locator("#current-slide iframe")
    expect(preview.locator("section.present")).to_have_id("summary", timeout=30_000)
    view.keyboard.press("Home")
    expect(page.locator("section.present")).to_have_id("title", timeout=30_000)


def test_opening_the_notes_keeps_the_steps_that_were_shown(page, away):
    present(page, away / "slides.html", "#/derivation")
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    with page.expect_popup() as opened:
        page.keyboard.press("s")
    shown = "#derivation .fragment.visible"
    preview = opened.value.frame_locator("#current-slide iframe")
    expect(preview.locator("#derivation.present")).to_be_visible(timeout=30_000)
    page.wait_for_timeout(2000)
    assert page.locator(shown).count() == preview.locator(shown).count() == 2


@pytest.mark.parametrize("place", ["site", "away"])
def test_every_link_reaches_its_demonstration(page, built, away, place):
    folder = built / "_static" if place == "site" else away
    links = set()
    for name in slides.PAGES.values():
        deck = (folder / name).read_text("utf-8")
        links |= set(re.findall('href="(.+?)"', deck[: deck.index("<script")]))
    draw, playground = sorted({urldefrag(link).url for link in links})

    page.emulate_media(reduced_motion="reduce")  # Nothing trains until it is asked to.
    for setting in {urldefrag(link).fragment for link in links} - {""}:
        page.goto(f"{(folder / playground).resolve().as_uri()}#{setting}")
        expect(page.locator("#play nav [aria-current=true]")).to_have_attribute(
            "href", f"#{setting}"
        )
    page.goto((folder / draw).resolve().as_uri())
    page.locator("#samples button").nth(7).click()
    expect(page.locator("#answer")).to_have_text("The network reads 7.")
