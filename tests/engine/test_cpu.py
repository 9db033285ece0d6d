"""The fast engine, judged by the plain one. book/manual/engine.md states these tolerances."""

import copy
import subprocess
import sys
from functools import partial

import pytest
import torch
from support import by, plainly

import fflib
from fflib.core.layers import goodness
from fflib.core.loop import Learner
from fflib.engine import precision_of, processor
from fflib.engine.cpu import SparseForm
from fflib.engine.fast import FastLearner


@pytest.fixture(scope="module", params=["untrained", "trained"])
def model(request, digits):
    if request.param == "trained":
        return fflib.pretrained("thesis")
    return fflib.Run("thesis", digits, device="cpu").model


def relative_error(fast, plain):
    return ((fast - plain).norm() / plain.norm()).item()


@pytest.mark.parametrize(
    ("precision", "on_goodness", "on_updates"),
    [(torch.float32, 1e-5, 1e-3), (torch.bfloat16, 2e-3, 1e-1)],
)
@pytest.mark.parametrize("compiled", [True, False], ids=["numba", "torch"])
def test_one_step_agrees_at_full_size(model, digits, compiled, precision, on_goodness, on_updates):
    images, labels = digits.validation
    wrong = model.scores(images).scatter(1, labels[:, None], -torch.inf).argmax(dim=1)
    method = fflib.recipe("thesis", negatives=lambda *_: wrong).method

    form, x = SparseForm(precision, compiled), model.labelled(images, labels, wrong)

    def outcome(engine, responses):
        engine(method, twin := copy.deepcopy(model), images, labels, torch.Generator())
        return goodness(responses).detach(), [parameter.grad for parameter in twin.parameters()]

    fast = outcome(by(form), form.forward(model.layers, 10)(x, len(labels)))
    plain = outcome(plainly, model.respond(images, labels, wrong))
    assert relative_error(fast[0], plain[0]) < on_goodness
    assert max(map(relative_error, fast[1], plain[1])) < on_updates


def test_both_engines_learn_equally_well(mnist):
    # Rounding soon sends two runs down different paths, so compare where they arrive.
    data = fflib.dataset([part[:20_000] for part in mnist.train], validation=mnist.validation)
    options = {"widths": [200, 200], "epochs": 4, "device": "cpu"}
    fast, plain = (
        fflib.train("thesis", data, engine=engine, **options).model.error(data.validation)
        for engine in ("fast", "plain")
    )
    assert plain < 8
    assert fast == pytest.approx(plain, abs=0.5)


@pytest.mark.parametrize("compiled", [True, False], ids=["numba", "torch"])
@pytest.mark.parametrize(("precision", "tolerance"), [(torch.float32, 2e-3), (torch.bfloat16, 0.1)])
@pytest.mark.parametrize(
    ("name", "batch_size"),
    [("thesis", 8), ("thesis", 100), ("masks", 50), ("recurrent", 20), ("sleep-heavy-16", 20)],
)
def test_fused_steps_move_the_weights_as_plain_ones_do(
    name, batch_size, precision, tolerance, compiled, digits
):
    recipe = fflib.recipe(name, widths=[210, 150], batch_size=batch_size)
    if name != "masks":
        recipe = recipe.but(negatives=lambda logits, labels, _: (labels + 1) % 10)
    start = recipe.method.build(digits, torch.Generator().manual_seed(0))

    def moves(engine):
        model = copy.deepcopy(start)
        engine(recipe, model).run_epoch(*(x[: 3 * batch_size] for x in digits.train))
        return [now - then for now, then in zip(model.parameters(), start.parameters())]

    fast, plain = moves(partial(FastLearner, form=SparseForm(precision, compiled))), moves(Learner)
    assert max(map(relative_error, fast, plain)) < tolerance


@pytest.mark.parametrize(
    ("instructions", "products", "picked"),
    [(True, True, torch.bfloat16), (False, True, torch.float32), (True, False, torch.float32)],
)
def test_bfloat16_needs_the_instructions_and_onednn(monkeypatch, instructions, products, picked):
    monkeypatch.setattr(processor, "CAPABILITIES", {"avx512_bf16": instructions})
    monkeypatch.setitem(processor.BY_ONEDNN, torch.bfloat16, products)
    assert precision_of("fast", torch.device("cpu")) == picked


@pytest.mark.parametrize("onednn", [False, processor.ONEDNN])
def test_it_works_with_and_without_onednn(monkeypatch, digits, onednn):
    monkeypatch.setitem(processor.BY_ONEDNN, torch.float32, onednn)
    model, images = fflib.pretrained(), digits.test.images[:10]
    fast = SparseForm(compiled=False).forward(model.layers)(model.labelled(images, None))
    assert relative_error(goodness(fast), model.goodness(images)) < 1e-5


def test_it_learns_with_torch_alone():
    program = """
import sys
sys.modules["numba"] = None
import fflib
run = fflib.train("thesis", widths=[100, 100], epochs=1, device="cpu")
assert run.history[0]["validation_error"] < 15 and "llvmlite" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_without_torchs_private_calls_it_imports_and_takes_the_same_steps():
    program = """
import types, torch, torch._dynamo
del torch._fused_sgd_
for name in [name for name in vars(torch.cpu) if name.startswith("_is_")]:
    delattr(torch.cpu, name)
torch.ops.mkldnn = types.SimpleNamespace()
import fflib
images = torch.rand(300, 8, 8, generator=torch.Generator().manual_seed(0))
def weights(engine, start=fflib.train):
    wrong = lambda logits, labels, _: 1 - labels
    options = {"widths": [20, 20], "epochs": 1, "device": "cpu", "negatives": wrong}
    run = start("thesis", (images, torch.arange(300) % 2), engine=engine, **options)
    return torch.cat([each.flatten() for each in run.model.parameters()])
start, fast, plain = weights("plain", fflib.Run), weights("fast"), weights("plain")
assert (fast - plain).norm() < 2e-3 * (plain - start).norm()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("coefficients", "kept"),
    [([1e-2, -1e-5, 1e-7], [0, 1]), ([1e-7, -1e-9, 1e-11], [0, 1]), ([1e-22] * 3, [])],
)
def test_only_negligible_rows_are_skipped(coefficients, kept):
    pick = SparseForm().rows(torch.tensor(coefficients))
    assert pick(torch.arange(3)).tolist() == kept
