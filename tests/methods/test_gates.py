import math

import pytest
import torch
from torch.nn.functional import cross_entropy

from fflib.methods.gates import Gates, random_gates


def losses(layers, x, labels):
    for layer in layers:
        x = x - 0.1 * x.mean(dim=0)  # The running mean, after its first batch.
        x = (x / x.square().mean(1, True).sqrt() @ layer.weight + layer.bias).relu()
        mean_goodness = x.square() @ layer.gates.T / math.ceil(layer.width / 2)
        yield cross_entropy(2 * mean_goodness, labels, label_smoothing=0.1)
        x = x.detach()


def test_updates_equal_autograd(build, batch, engine):
    method, (images, labels) = Gates((10, 7)), batch
    model = build(method)
    loss = sum(losses(model.layers, images.flatten(1), labels)) / 2
    expected = torch.autograd.grad(loss, list(model.parameters()))
    engine(method, model, images, labels, torch.Generator())
    found = [each.grad for each in model.parameters()]
    torch.testing.assert_close(found, list(expected), rtol=0, atol=1e-12)


@pytest.mark.parametrize("adversary", [0, 1])
def test_a_later_layer_has_no_effect_on_earlier_updates(adversary, build, batch, engine):
    def gradients(factor):
        method = Gates((10, 8), adversary=adversary)
        model = build(method)
        model.layers[1].weight.data *= factor
        engine(method, model, *batch, torch.Generator())
        return [layer.weight.grad for layer in model.layers]

    assert [torch.equal(*pair) for pair in zip(gradients(1), gradients(-2))] == [True, False]


def test_the_adversary_raises_the_first_layers_loss(build, batch, engine):
    calm, nudged = (
        engine(method, build(method), *batch, torch.Generator())["layers"][0]
        for method in (Gates((10, 8)), Gates((10, 8), adversary=0.5))
    )
    assert nudged > calm + 0.1


@pytest.mark.parametrize(("width", "classes"), [(2000, 10), (7, 2), (30, 3)])
def test_every_unit_takes_sides_and_every_label_gets_half_of_them(width, classes):
    gates = random_gates(classes, width, torch.Generator().manual_seed(0))
    assert gates.amin(dim=0).eq(0).all() and gates.amax(dim=0).eq(1).all()
    assert (gates.sum(dim=1) - width / 2).abs().max() <= 0.5
