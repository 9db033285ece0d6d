"""The playground against fflib, against its own words, and in a reader's hands."""

import time

import pytest
import torch
from playwright.sync_api import expect

from fflib.core.layers import Layer, forward_pass
from fflib.core.objectives import SymBa, threshold_loss
from fflib.core.optimisers import Momentum
from fflib.core.rule import local_backward
from fflib.methods.depth import RawLayer
from fflib.methods.sleep import Phases, Sleeper, same_labels

PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True}
WEIGHTS = """Playground.training.layers.map(({weight, bias}) =>
  [weight.map((row) => [...row.value]), [...bias.value]])"""
TRAIN = """(updates) => {
  const { training } = Playground;
  while (updates--) training.update();
  const { uniform } = Points.generator(7);
  const anywhere = () => training.respond([2 * uniform() - 1, 2 * uniform() - 1]);
  const places = Array.from({ length: 500 }, anywhere);
  return training.scores().map((score, depth) =>
    ({ ...score, blue: Training.mean(places.map((x) => x[depth].goodness > score.divide)) }));
}"""


@pytest.fixture(scope="module")
def visit(browser, built):
    """Opens a page. Under reduced motion, the playground trains only when it is told to."""
    pages, errors = [], []

    def visit(anchor="", name="playground", reduced_motion="reduce", **device):
        pages.append(browser.new_page(offline=True, reduced_motion=reduced_motion, **device))
        pages[-1].on("pageerror", lambda error: errors.append(error.message))
        pages[-1].goto((built / f"book/{name}.html").as_uri() + anchor)
        return pages[-1]

    yield visit
    for page in pages:
        page.close()
    assert errors == []


@pytest.fixture(scope="module")
def page(visit):
    return visit()


def go(page, anchor):
    """Type a new anchor into the address bar."""
    script = """(anchor) => new Promise((done) => {
      history.replaceState(null, "", "#elsewhere");
      addEventListener("hashchange", () => done(), { once: true });
      location.hash = anchor;
    })"""
    page.evaluate(script, anchor)


def control(page, name):
    return page.locator(f"#play [name={name}]")


def slide(page, **values):
    for name, value in values.items():
        index = page.evaluate(f"Settings.CHOICES.{name}.indexOf({value})")
        control(page, name).fill(str(index))


def state(page, name):
    return page.evaluate(f"Playground.training.{name}")


def counts(page):
    return [len(kind) for kind in state(page, "points")]


def train(page, updates=2048):
    """Each layer's scores after more updates, and the share of its plane that is blue."""
    return page.evaluate(TRAIN, updates)


def on_plane(page, x, y):
    """The place on the screen of a point of the first layer's plane."""
    plane = page.locator("#play .plane canvas").first
    plane.scroll_into_view_if_needed()
    box = plane.bounding_box()
    return box["x"] + (1 + x) / 2 * box["width"], box["y"] + (1 - y) / 2 * box["height"]


def drag(page, tool, start, end):
    page.locator("#play .tools label", has_text=tool).click()
    page.mouse.move(*on_plane(page, *start))
    page.mouse.down()
    page.mouse.move(*on_plane(page, *end))
    page.mouse.up()


# The mathematics


def lifted(points):
    return torch.tensor([[x, y, 0.5] for x, y in points], dtype=torch.float64)


def copy_weights(page, layers):
    for layer, values in zip(layers, page.evaluate(WEIGHTS), strict=True):
        layer.weight.data, layer.bias.data = (torch.tensor(x, dtype=torch.float64) for x in values)


def assert_same_weights(page, layers):
    for layer, values in zip(layers, page.evaluate(WEIGHTS), strict=True):
        for ours, theirs in zip(values, (layer.weight, layer.bias)):
            torch.testing.assert_close(theirs.new_tensor(ours), theirs.data, rtol=0, atol=1e-9)


def twin(page):
    """fflib's layers with the page's weights, and a function that updates them as it says."""
    setting = state(page, "setting")
    layers = [
        Layer(3, 32).double(),
        (Layer if setting["normalised"] else RawLayer)(32, 32).double(),
    ]
    copy_weights(page, layers)
    layers[1].requires_grad_(setting["upper"])
    parameters = [each for layer in layers for each in layer.parameters()]
    optimiser = Momentum(setting["rate"], setting["momentum"], decay=0)(parameters)
    objective = SymBa(alpha=32) if setting["symba"] else threshold_loss

    def update(positive, negative):
        optimiser.zero_grad()
        responses = forward_pass(layers, lifted(positive + negative))
        local_backward(layers, responses, len(positive), objective, threshold=setting["threshold"])
        optimiser.step()
        return responses

    return layers, update


@pytest.mark.parametrize(
    "anchor",
    [
        "two-passes",
        "symba",
        "no-normalisation",
        "normalised=off&threshold=2&rate=0.05&momentum=0.5",
    ],
)
def test_its_updates_are_fflibs(page, anchor):
    go(page, anchor)
    layers, update = twin(page)
    for _ in range(8):
        update(*state(page, "update().batches"))
    assert_same_weights(page, layers)


@pytest.mark.parametrize(
    "anchor, awake, asleep", [("phases=on&awake=4&asleep=2", 4, 2), ("no-negative-pass", 1, 0)]
)
def test_its_phases_are_fflibs(page, anchor, awake, asleep):
    go(page, anchor)
    model = Sleeper([3], [0, 1], [32, 32], encoding=lambda points, labels: points).double()
    copy_weights(page, model.layers)
    optimiser = Momentum(0.02, decay=0)(model.layers.parameters())
    method = Phases((32, 32), peer=0, awake=awake, asleep=asleep, negatives=same_labels)
    labels = torch.zeros(64, dtype=torch.long)
    for _ in range(14):  # The page gives the batch, and fflib's own clock says which kind it is.
        positive, negative = state(page, "update().batches")
        optimiser.zero_grad()
        method.gradients(model, lifted(positive + negative), labels, torch.Generator())
        optimiser.step()
    assert_same_weights(page, model.layers)


@pytest.mark.parametrize("anchor", ["two-passes", "symba"])
def test_a_step_shows_fflibs_numbers(page, anchor):
    go(page, anchor)
    control(page, "step").click()
    page.keyboard.press("Enter")  # The second step has a velocity to start from.
    rows = page.locator("#play table").last.locator("tbody tr").all_inner_texts()
    shown = {
        label: [float(x.replace("−", "-")) for x in numbers]
        for label, *numbers in (row.split("\t") for row in rows)
    }
    page.locator("#play table").first.locator("tr").last.scroll_into_view_if_needed()
    expect(page.locator("#play .plane canvas").first).to_be_in_viewport(ratio=0.95)
    i, j = (
        int(word) - 1
        for word in next(row for row in rows if row.startswith("3.")).split()
        if word.isdigit()
    )

    go(page, anchor)
    layers, update = twin(page)
    update(*state(page, "update().batches"))
    weight, before = layers[1].weight, layers[1].weight[i, j].item()
    positive, negative = state(page, "update().batches")
    h, a, goodness = update(positive, negative)[1]
    wanted = {
        "goodness, G": goodness[::64],
        "input, h": h[::64, i],
        "activity, a": a[::64, j],
        "gradient, g: add the means": weight.grad[i, j],
        "weight, w": torch.tensor(before),
        "new w = w − 0.02 × new v": weight[i, j],
        "new goodness": forward_pass(layers, lifted([positive[0], negative[0]]))[1].goodness,
    }
    for label, values in wanted.items():
        assert shown[label] == pytest.approx(values.flatten().tolist(), rel=1e-4), label
    if anchor == "two-passes":
        p = (goodness[::64] - 32).sigmoid().tolist()
        assert shown["p = σ(G − θ)"] == pytest.approx(p, rel=1e-2)
        assert shown["slope in G: p − 1, p"] == pytest.approx([p[0] - 1, p[1]], rel=1e-2)
    assert sum(shown["its batch mean"]) == pytest.approx(weight.grad[i, j].item(), abs=1e-3)


# What the experiments say


def test_two_passes_learn_what_untrained_layers_do_not(page):
    go(page, "two-passes")
    assert all(layer["right"] < 0.6 and layer["ordered"] < 0.65 for layer in train(page, 0))
    first, second = train(page)
    for layer in (first, second):
        assert layer["right"] > 0.9 and layer["means"][0] > 32 > layer["means"][1]
    gaps = [layer["means"][0] - layer["means"][1] for layer in (first, second)]
    assert gaps[1] > 1.5 * gaps[0]

    control(page, "normalised").uncheck()  # "A leak need not lower the score."
    control(page, "restart").click()
    assert train(page)[1]["right"] >= second["right"]


def test_without_the_negative_pass_the_planes_flood(page):
    go(page, "no-negative-pass")
    assert all(layer["blue"] < 0.2 for layer in train(page, 0))
    assert all(layer["blue"] > 0.9 and layer["right"] < 0.6 for layer in train(page))
    control(page, "negative").check()
    assert all(layer["right"] > 0.85 for layer in train(page))


def test_without_normalisation_a_random_layer_repeats_the_one_below(page):
    go(page, "no-normalisation")
    untrained = page.evaluate(WEIGHTS)[1]
    assert train(page, 0)[1]["ordered"] < 0.6
    assert train(page)[1]["ordered"] > 0.8 and page.evaluate(WEIGHTS)[1] == untrained
    control(page, "normalised").check()
    assert abs(train(page, 0)[1]["ordered"] - 0.5) < 0.15
    control(page, "upper").check()
    assert train(page)[1]["ordered"] > 0.85


def test_symba_orders_the_points_and_drifts(page):
    go(page, "symba")
    assert all(layer["ordered"] < 0.65 for layer in train(page, 0))
    first, second = train(page)
    assert first["ordered"] > 0.95 and second["ordered"] > 0.95 and second["means"][1] > 64
    assert control(page, "threshold").is_disabled()


def test_long_phases_swing_and_short_ones_learn(page):
    go(page, "long-phases")
    for blue in 4 * [1, 0]:
        assert all(abs(x["blue"] - blue) < 0.1 and x["right"] < 0.6 for x in train(page, 256))
    slide(page, awake=1, asleep=1)
    control(page, "restart").click()
    assert all(layer["right"] > 0.9 for layer in train(page))


def test_high_momentum_rescues_phases_of_16_but_not_of_256(page):
    go(page, "high-momentum")
    assert all(layer["right"] > 0.85 for layer in train(page))
    for change in ({"momentum": 0.9, "rate": 0.02}, {"awake": 256, "asleep": 256}):
        go(page, "high-momentum")
        slide(page, **change)
        assert all(layer["right"] < 0.6 for layer in train(page))


def test_painted_crosses_carve_out_a_painted_shape(page):
    go(page, "your-own-points")
    assert counts(page) == [0, 0] and control(page, "play").is_disabled()
    drag(page, "Positive", (-0.5, 0), (0.5, 0))
    assert all(layer["blue"] > 0.7 for layer in train(page, 200))
    for y in (-0.5, 0.5):
        drag(page, "Negative", (-0.9, y), (0.9, y))
    assert all(layer["right"] > 0.95 and layer["blue"] < 0.6 for layer in train(page, 800))
    drag(page, "Erase", (-0.6, 0), (0.6, 0))
    assert counts(page)[0] == 0 and counts(page)[1] > 60


# The address


def test_a_painting_and_its_setting_travel_in_the_address(page):
    go(page, "two-passes")
    drag(page, "Positive", (-0.8, 0.8), (0.8, 0.8))
    control(page, "phases").check()
    slide(page, rate=0.05, asleep=4)
    control(page, "reseed").click()
    control(page, "share").click()
    assert control(page, "address").input_value() == page.url
    anchor = page.url.partition("#")[2]
    sent = state(page, "setting"), state(page, "points"), train(page, 20)
    go(page, "symba")
    go(page, anchor)
    assert (state(page, "setting"), state(page, "points"), train(page, 20)) == sent
    assert counts(page)[0] > 220


def test_painting_stops_at_the_limit_that_an_address_can_hold(page):
    go(page, "data=painted&plus=" + "000" * 299)
    planes = "document.querySelector('#play .layers').getBoundingClientRect().top + scrollY"
    top = page.evaluate(planes)
    drag(page, "Positive", (0, 0), (0.5, 0))
    assert counts(page) == [300, 0] and page.evaluate(planes) == top
    assert "room for 300 points" in page.locator("#play .message").inner_text()


@pytest.mark.parametrize(
    "anchor, problem",
    [
        ("rate=fast", "“rate” must be one of 0.001,"),
        ("seed=-1", "from 0 to 999"),
        ("constructor=on", "no setting called “constructor”"),
        ("<i id%3Dsmuggled>=1", "no setting called “<i id=smuggled>”"),
        ("symba=on&phases=on", "SymBa needs both passes"),
        ("data=painted&plus=abcd", "cut short"),
        ("data=painted&minus=" + "abc" * 301, "more than 300 points"),
        ("data=ring&plus=abc", "data=painted"),
        ("long-phrases", "no experiment of that name"),
        ("%", "no experiment of that name"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_address_is_explained_in_plain_text(page, anchor, problem):
    go(page, anchor)
    assert problem in page.locator("#play .message").inner_text()
    assert page.locator("#play .message *, #smuggled").count() == 0
    assert state(page, "setting") == page.evaluate("Settings.complete({}).setting")


def test_an_experiments_link_loads_it_and_another_heading_leaves_it(page):
    page.locator("#long-phases .play-link").click()
    expect(page.locator("#play .plane canvas").first).to_be_in_viewport(ratio=0.95)
    assert "awake for 256 updates" in page.locator("#play .task").inner_text()
    go(page, "what-is-running")
    assert state(page, "setting")["awake"] == 256


# In a reader's hands


def test_symba_and_the_phases_switch_each_other_off(page):
    go(page, "long-phases")
    control(page, "symba").check()
    assert not control(page, "phases").is_checked()
    control(page, "negative").uncheck()
    assert not control(page, "symba").is_checked()
    assert "SymBa needs both passes" in page.locator("#play .message").inner_text()


def test_weights_that_overflow_get_a_message(page):
    go(page, "two-passes")
    state(page, "layers[0].bias.value.fill(1e200).length")
    control(page, "step").click()
    assert "overflowed" in page.locator("#play .message").inner_text()


def test_the_keyboard_paints_and_every_control_shows_its_focus(page):
    go(page, "your-own-points")
    page.locator("#play .plane canvas").first.focus()
    for key in ("Space", "Shift+ArrowRight", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    wanted = torch.tensor([[0, 0], [0.05, 0], [0.05, 0.05]])
    torch.testing.assert_close(torch.tensor(state(page, "points")[0]), wanted, rtol=0, atol=0.01)
    assert "G = " in page.locator("#play .spoken").text_content()

    ring = """() => { const x = document.activeElement;
      if (x.closest("#play")) return getComputedStyle(x.closest(".tools label") ?? x).outline }"""
    page.locator("#play").focus()
    rings = []
    while page.keyboard.press("Tab") or (outline := page.evaluate(ring)):
        rings.append(outline)
    assert len(rings) > 25 and all("solid 3px" in outline for outline in rings)


def test_on_a_phone_an_anchor_shows_the_planes_and_a_finger_paints(visit):
    page = visit("#no-normalisation", **PHONE)
    assert not state(page, "setting")["normalised"]
    expect(page.locator("#play .plane canvas").last).to_be_in_viewport(ratio=0.95)
    page.touchscreen.tap(*on_plane(page, 0, 0))  # Until a brush is chosen, a finger only looks.
    assert counts(page) == [200, 200] and "G = " in page.locator("#play .here").first.inner_text()
    control(page, "step").tap()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    control(page, "clear").tap()
    assert "choose Negative" in page.locator("#play .task").inner_text()
    swipe(page, on_plane(page, 0, 0), on_plane(page, 0, 0.6), rest=0.3)
    page.wait_for_function("Playground.training.points[0].length >= 12")
    control(page, "undo").tap()
    assert counts(page) == [0, 0]
    control(page, "undo").tap()
    assert counts(page) == [200, 200]


def swipe(page, start, end, rest=0.0):
    """A finger's path. Its events carry their own times, so that a busy machine changes nothing."""
    screen, now = page.context.new_cdp_session(page), time.time()
    for n in range(7):
        x, y = (a + (b - a) * min(n, 5) / 5 for a, b in zip(start, end))
        kind = "touchEnd" if n == 6 else "touchMove" if n else "touchStart"
        event = {"type": kind, "touchPoints": [{"x": x, "y": y}] * (n < 6)}
        screen.send(
            "Input.dispatchTouchEvent", event | {"timestamp": now + n / 60 + rest * (n > 0)}
        )


def test_on_a_phone_scrolling_from_a_slider_or_a_plane_changes_nothing(visit):
    page = visit("#your-own-points", **PHONE)
    setting = state(page, "setting")
    for target in (page.locator("#play .plane canvas").first, control(page, "threshold")):
        target.evaluate("x => x.scrollIntoView({block: 'center', behavior: 'instant'})")
        box, top = target.bounding_box(), page.evaluate("scrollY")
        x, y = box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2
        swipe(page, (x, y), (x, y - 150), rest=0)
        page.wait_for_function(f"scrollY > {top} + 50")
        page.wait_for_timeout(600)
        assert counts(page) == [0, 0] and state(page, "setting") == setting
    assert target.input_value() == "4"
    expect(page.locator("#pst-back-to-top")).to_be_hidden()
    target.tap(position={"x": box["width"] - 5, "y": 10})
    page.wait_for_function("Playground.training.setting.threshold == 4")


def test_on_a_small_laptop_it_opens_with_the_planes_in_view(visit):
    page = visit(viewport={"width": 1366, "height": 650})
    expect(page.locator("#play .plane canvas").last).to_be_in_viewport(ratio=0.95)
    drag(page, "Positive", (-0.8, 0.8), (0.8, 0.8))
    painted, weights = counts(page), (train(page, 5), page.evaluate(WEIGHTS))[1]
    page.locator("nav.page-toc a[href='#symba']").click()  # The Contents only scroll.
    expect(page.locator("#symba h3")).to_be_in_viewport()
    assert (counts(page), page.evaluate(WEIGHTS)) == (painted, weights)


def test_the_picture_is_the_goodness_in_both_themes(page):
    pixel = """([x, y]) => [...document.querySelectorAll("#play .plane canvas")[1].getContext("2d")
      .getImageData(320 * (1 + x), 320 * (1 - y), 1, 1).data].slice(0, 3)"""
    go(page, "your-own-points")
    drag(page, "Positive", (-0.7, 0.7), (-0.3, 0.7))
    drag(page, "Negative", (-0.7, -0.7), (0.7, 0.7))
    train(page, 300)
    control(page, "step").click()
    for theme in ("dark", "light"):
        page.evaluate(f"document.documentElement.dataset.theme = '{theme}'")
        above, below = (page.evaluate(pixel, place) for place in ([-0.6, 0.85], [0.2, 0]))
        assert above[2] > above[0] + 30 and below[0] > below[2] + 30
        assert (sum(above) > 440) == (theme == "light")


def test_it_trains_by_itself_but_not_when_paused_or_off_the_screen(visit):
    page = visit("#phases=on&awake=8&asleep=4", reduced_motion="no-preference")
    frames = """async () => {
      const real = requestAnimationFrame, { updates } = Playground.training;
      let asked = 0;
      window.requestAnimationFrame = (callback) => (asked++, real(callback));
      await new Promise((done) => setTimeout(done, 300));
      window.requestAnimationFrame = real;
      return asked + Playground.training.updates - updates;
    }"""
    page.wait_for_function("Playground.training.updates > 20")
    control(page, "play").click()
    assert page.evaluate(frames) == 0
    assert state(page, "updates") % 12 == 0  # Short phases are drawn at dawn, and do not flash.
    control(page, "play").click()
    page.locator("#what-is-running").evaluate("x => x.scrollIntoView({behavior: 'instant'})")
    for _ in range(10):  # It takes the browser a frame or two to notice.
        if idle := page.evaluate(frames) == 0:
            break
    updates = state(page, "updates")
    assert idle and updates < 2048
    page.locator("#play .layers").scroll_into_view_if_needed()
    page.wait_for_function(f"Playground.training.updates > {updates}")
    control(page, "play").click()


def test_under_reduced_motion_it_waits_and_then_shows_only_the_result(page):
    go(page, "two-passes")
    page.wait_for_timeout(200)
    assert state(page, "updates") == 0
    control(page, "play").click()
    page.wait_for_function("Playground.training.updates > 0")
    clock = page.locator("#play .clock")
    assert clock.inner_text() in ("Update 0", "Update 2,048")
    expect(clock).to_have_text("Update 2,048", timeout=60_000)
    assert all(int(text[:-1]) > 90 for text in page.locator("#play .right").all_inner_texts())


def test_the_landing_picture_moves_unless_asked_not_to(visit):
    page = visit(name="index", reduced_motion="no-preference")
    moving = """document.getElementById("idea").getAnimations({ subtree: true })
      .some((x) => x.playState == "running")"""
    assert page.evaluate(moving)
    page.get_by_label("Pause").check()
    assert not page.evaluate(moving)
    page.get_by_label("Pause").uncheck()
    page.emulate_media(reduced_motion="reduce")
    assert not page.evaluate(moving)
    assert page.locator("script[src*=playground]").count() == 0
