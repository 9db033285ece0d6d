"""The closed-form updates, against autograd on the whole loss."""

import pytest
import torch
from support import by, plainly
from torch.nn.functional import cross_entropy, one_hot, softplus

import fflib
from fflib.core.examples import Split
from fflib.core.labels import class_patterns, loud
from fflib.core.objectives import Softmax, SoftThreshold, SymBa
from fflib.engine.cpu import SparseForm
from fflib.methods.collaboration import collaborative_loss, cumulative_loss


def threshold(positive, negative, width):
    return torch.log1p(torch.exp(width - positive)) + torch.log1p(torch.exp(negative - width))


def mean_threshold(positive, negative, width):
    return threshold(positive[:, None], negative, width[:, None]).mean(dim=1)


def pairwise(positive, negative, width):
    return softplus(4 * (negative - positive) / width)


def several_labels(positive, negative, width):
    scores = torch.cat([positive[:, None], negative], dim=1) / 10
    return -scores.log_softmax(dim=1)[:, 0]


def soft_threshold(positive, negative, width):
    return softplus(3 * (1 - positive / width)) + softplus(3 * (negative / width - 1))


def smoothed_softmax(positive, negative, width):
    logits = 2 * torch.cat([positive[:, None], negative], dim=1) / width[:, None]
    first = torch.zeros(positive.shape, dtype=torch.long)
    return cross_entropy(logits, first, reduction="none", label_smoothing=0.1)


def with_help_from(others):
    """Eq. 2.10. `others[l][t]` is 1 if layer l counts the goodness of layer t."""
    others = torch.tensor(others, dtype=torch.float64)
    return lambda *tables: threshold(*(table + others @ table.detach() for table in tables))


def next_label(logits, labels, generator):
    return (labels + 1) % logits.shape[1]


def all_other_labels(logits, labels, generator):
    return torch.stack([(labels + k) % logits.shape[1] for k in range(1, logits.shape[1])])


def prepared(**changes):
    """A float64 network with nothing at its symmetric starting value, and a batch for it."""
    generator = torch.Generator().manual_seed(0)
    images = torch.rand(12, 20, generator=generator, dtype=torch.float64)
    images[:, :4] = 0
    data = fflib.Dataset((0, 1, 2, 3), Split(images, torch.arange(12) % 4))
    method = fflib.recipe(
        "thesis", **{"widths": [9, 8, 7], "negatives": next_label, "peer": 0.03} | changes
    ).method
    model = method.build(data, generator).double()
    for tensor in model.state_dict().values():
        tensor += 0.2 * torch.randn(tensor.shape, generator=generator, dtype=torch.float64)
    return method, model, *data.train


def stated_loss(method, model, objective, images, labels):
    def run(codes):
        x, sums = method.encoding(images, codes.double()), []
        for layer in model.layers:
            x = x.detach()
            sums.append(x / x.square().mean(1, True).sqrt() @ layer.weight + layer.bias)
            x = sums[-1].relu()
        return sums

    def table(sums):
        return torch.stack([z.relu().square().sum(dim=1) for z in sums])

    positive = run(one_hot(labels, 4))
    wrong = method.negatives(torch.zeros(12, 4), labels, None).reshape(-1, 12)
    negative = torch.stack([table(run(one_hot(each, 4))) for each in wrong], dim=1).squeeze(1)
    width = torch.tensor([[9.0], [8.0], [7.0]], dtype=torch.float64)
    loss = objective(table(positive), negative, width).mean(dim=1).sum() / 2
    for layer, z in zip(model.layers, positive):
        mean = 0.9 * layer.mean_activity + 0.1 * z.detach().relu().mean(dim=0)
        loss = loss + 0.03 * ((mean - mean.mean()) * z).sum(dim=1).mean()
    neutral = [z.detach().relu() for z in run(torch.full((12, 4), 0.25))[1:]]
    features = torch.cat([a / a.square().mean(1, True).sqrt() for a in neutral], dim=1)
    return loss + cross_entropy(features @ model.readout.T, labels)


@pytest.mark.parametrize("engine", [plainly, by(SparseForm(torch.float64))], ids=["plain", "fast"])
@pytest.mark.parametrize(
    ("changes", "objective"),
    [
        ({}, threshold),
        ({"encoding": fflib.beside}, threshold),
        ({"encoding": lambda images, codes: images + codes.repeat(1, 5)}, threshold),
        ({"objective": pairwise}, pairwise),
        ({"objective": several_labels, "negatives": all_other_labels}, several_labels),
        ({"negatives": all_other_labels}, mean_threshold),
        ({"encoding": loud}, threshold),
        ({"encoding": class_patterns}, threshold),
        ({"objective": SymBa(4)}, pairwise),
        ({"objective": SoftThreshold(3)}, soft_threshold),
        ({"objective": Softmax(2, 0.1), "negatives": all_other_labels}, smoothed_softmax),
        ({"objective": collaborative_loss}, with_help_from([[0, 1, 1], [1, 0, 1], [1, 1, 0]])),
        ({"objective": cumulative_loss}, with_help_from([[0, 0, 0], [1, 0, 0], [1, 1, 0]])),
    ],
    ids=[
        "thesis",
        "beside",
        "own encoding",
        "own objective",
        "several labels",
        "several negatives",
        "loud",
        "class patterns",
        "SymBa",
        "soft threshold",
        "softmax",
        "collaborative",
        "cumulative",
    ],
)
def test_updates_equal_autograd(changes, objective, engine, monkeypatch):
    monkeypatch.setattr("fflib.engine.cpu.NEGLIGIBLE", 0)
    method, model, images, labels = prepared(**changes)
    loss = stated_loss(method, model, objective, images, labels)
    expected = torch.autograd.grad(loss, list(model.parameters()))
    engine(method, model, images, labels, torch.Generator())
    for parameter, gradient in zip(model.parameters(), expected):
        torch.testing.assert_close(parameter.grad, gradient, rtol=0, atol=1e-12)


@pytest.mark.parametrize("engine", [plainly, by(SparseForm(torch.float64))], ids=["plain", "fast"])
def test_a_later_layer_has_no_effect_on_earlier_updates(engine):
    def gradients(factor):
        method, model, images, labels = prepared()
        model.layers[2].weight.data *= factor
        engine(method, model, images, labels, torch.Generator())
        return [layer.weight.grad for layer in model.layers]

    assert [torch.equal(*pair) for pair in zip(gradients(1), gradients(-2))] == [True, True, False]


@pytest.mark.parametrize("engine", [plainly, by(SparseForm(torch.bfloat16))], ids=["plain", "fast"])
@pytest.mark.parametrize("extreme", ["goodness of 1e6", "blank image", "every unit off"])
def test_extremes_leave_losses_and_updates_finite(extreme, engine):
    method, model, images, labels = prepared()
    model, images = model.float(), images.float()
    if extreme == "blank image":
        images.zero_()
    else:
        model.layers[1].bias.data.fill_(-1000 if extreme == "every unit off" else 1000)
    costs = engine(method, model, images, labels, torch.Generator())
    assert all(x.isfinite().all() for x in [*costs.values(), *(p.grad for p in model.parameters())])


def test_an_update_from_one_example_leaves_its_normalised_output_unchanged():
    """Hinton's observation: the update scales every active unit by the same factor."""
    method, model, images, labels = prepared(peer=0, objective=lambda up, down, width: -up)
    before = model.respond(images[:1], labels[:1])
    method.gradients(model, images[:1], labels[:1], torch.Generator())
    for parameter in model.layers.parameters():
        parameter.data -= 0.01 * parameter.grad
    for old, new in zip(before, model.respond(images[:1], labels[:1])):
        assert new.goodness > 1.05 * old.goodness
        directions = (each.activities / each.goodness.sqrt() for each in (old, new))
        torch.testing.assert_close(*directions, rtol=0, atol=1e-12)


def test_class_patterns_differ_by_class_and_never_change():
    patterns = class_patterns(torch.zeros(10, 784), torch.eye(10))[:, :784]
    assert abs(patterns.mean() - 0.1) < 0.01
    shared = patterns @ patterns.T / patterns.sum(dim=1)
    assert shared.fill_diagonal_(0).max() < 0.5  # Most of a class's dots are not another's.
    first_dots = patterns[0].nonzero().flatten()[:5].tolist()
    assert first_dots == [0, 20, 24, 26, 45]  # Saved models rely on them.


def test_an_objective_that_returns_one_number_is_refused(tiny):
    with pytest.raises(fflib.InputError, match="one loss for each layer and example"):
        tiny(objective=lambda positive, negative, width: (negative - positive).mean())
