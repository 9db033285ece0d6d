import torch
from torch.nn.functional import cross_entropy

import fflib
from fflib.core.step import ForwardForward
from fflib.methods.analog import Distillation, IdealGradient, OnChip
from fflib.methods.chip import quantise


def digital_twin(chip, build, method):
    """An ordinary network with the same weights, once they are ones that the chip can hold."""
    for layer in chip.layers:
        layer.weight.data = quantise(layer.weight.data)
    twin = build(method)
    twin.load_state_dict(chip.state_dict(), strict=False)
    return twin


def assert_same_gradients(one, other):
    gradients = ([each.grad for each in model.parameters()] for model in (one, other))
    torch.testing.assert_close(*gradients, rtol=0, atol=1e-12)


def test_a_weight_has_five_bits():
    assert len(quantise(torch.linspace(-9, 9, 10_000).view(100, 100)).unique()) == 31


def test_autograd_cannot_see_into_a_chip(build, batch):
    assert not build(OnChip((9, 8))).respond(batch[0], batch[1])[0].activities.requires_grad


def test_on_a_flawless_chip_the_update_is_the_usual_one(build, batch):
    settings = {"widths": (9, 8), "negatives": lambda _, labels, __: (labels + 1) % 10}
    on_chip, usual = OnChip(**settings, mismatch=0), ForwardForward(**settings)
    chip = build(on_chip)
    twin = digital_twin(chip, build, usual)
    on_chip.gradients(chip, *batch, torch.Generator())
    usual.gradients(twin, *batch, torch.Generator())
    assert_same_gradients(chip, twin)


def test_on_a_flawless_chip_the_ideal_gradient_is_exact(build, batch):
    method, (images, labels) = IdealGradient((9, 8), mismatch=0), batch
    chip = build(method)
    twin = digital_twin(chip, build, ForwardForward((9, 8)))
    x = fflib.overlay(images.flatten(1), torch.full((12, 10), 0.1, dtype=torch.float64))
    for layer in twin.layers:
        x = layer(x).activities
    cross_entropy(x / x.square().mean(1, True).sqrt() @ twin.readout.T, labels).backward()
    method.gradients(chip, images, labels, torch.Generator())
    assert_same_gradients(chip, twin)


def test_the_pupil_never_sees_a_label(build, batch):
    method, (images, labels), gradients = (
        Distillation((9, 8), negatives=lambda _, y, __: 9 - y),
        batch,
        [],
    )
    for shown in (labels, labels.flip(0)):
        model = build(method)
        method.gradients(model, images, shown, torch.Generator().manual_seed(0))
        gradients.append([each.layers[0].weight.grad for each in (model.teacher, model.pupil)])
    assert [torch.equal(*pair) for pair in zip(*gradients)] == [False, True]


def test_the_copy_runs_on_the_pupils_chip(build, batch):
    model = build(Distillation((9, 8)))
    for theirs, ours in zip(model.teacher.parameters(), model.pupil.parameters()):
        ours.data = theirs.data
    pupil, teacher, copied = (model.scores(batch[0], method) for method in model.methods)
    assert torch.equal(copied, pupil) and not torch.allclose(copied, teacher)
