import pytest
import torch
from torch.nn.functional import one_hot, softplus

import fflib
from fflib.methods.recurrent import Recurrent, agreement


def norm(x):
    return x.detach() / x.detach().square().mean(1, True).sqrt().clamp_min(1e-12)


def sums_over_time(model, images, labels):
    """Each iteration's weighted sums, written out with nothing shared."""
    states = [images.flatten(1)]
    for layer in model.layers:
        states.append(torch.relu(norm(states[-1]) @ layer.weight + layer.bias))
    states.append(one_hot(labels, 10).double())
    for _ in range(8):
        sums = [
            norm(states[i]) @ layer.weight + norm(states[i + 2]) @ down + layer.bias
            for i, (layer, down) in enumerate(zip(model.layers, model.top_down))
        ]
        states[1:-1] = [0.3 * old + 0.7 * z.relu() for old, z in zip(states[1:], sums)]
        yield sums


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("widths", [(9,), (9, 8), (9, 8, 7)])
def test_updates_equal_autograd(widths, sign, build, batch, engine):
    method = Recurrent(widths, sign=sign, negatives=lambda _, labels, __: (labels + 1) % 10)
    model, (images, labels) = build(method), batch
    # Only the iterations count in which the label has reached every layer.
    real, fake = (
        list(sums_over_time(model, images, each))[len(widths) - 1 :]
        for each in (labels, (labels + 1) % 10)
    )
    loss = 0
    for i, layer in enumerate(model.layers):
        up, down = (torch.cat([sums[i] for sums in film]) for film in (real, fake))
        excess = [sign * (z.relu().square().sum(dim=1) - layer.width) for z in (up, down)]
        loss = loss + (softplus(-excess[0], 1, 99) + softplus(excess[1], 1, 99)).mean() / 2
        mean = 0.9 * layer.mean_activity + 0.1 * up.detach().relu().mean(dim=0)
        loss = loss + 0.03 * up.mean(dim=0) @ (mean - mean.mean())
    hidden = [*model.layers.parameters(), *model.top_down]
    expected = torch.autograd.grad(loss, hidden)
    engine(method, model, images, labels, torch.Generator())
    torch.testing.assert_close([each.grad for each in hidden], list(expected), rtol=0, atol=1e-11)


def test_it_classifies_by_iterations_three_to_five(build, batch):
    model, (images, labels) = build(Recurrent((9, 8))), batch
    film = list(sums_over_time(model, images.float().double(), labels))[2:5]
    expected = sum(z.relu().square().sum(dim=1) for sums in film for z in sums) / 3
    torch.testing.assert_close(model.scores(images)[range(12), labels], expected.detach())


def test_agreement_is_one_for_equal_inputs_and_minus_one_for_opposite():
    x = torch.randn(1, 50, 9, generator=torch.Generator().manual_seed(0))
    assert [round(agreement(x, y).item(), 5) for y in (x + 3, -x, 0 * x)] == [1, -1, 0]


@pytest.mark.parametrize("changes", [{"sign": 0}, {"widths": [5] * 9}])
def test_an_impossible_network_is_refused(changes):
    with pytest.raises(fflib.InputError, match=r"sign must|cannot cross"):
        fflib.recipe("recurrent", **changes)
