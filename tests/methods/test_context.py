import pytest
import torch
from torch.nn.functional import softplus

from fflib.methods.context import Context


def norm(x):
    return x.detach() / x.detach().square().mean(1, True).sqrt()


@pytest.mark.parametrize("sign", [1, -1])
def test_updates_equal_autograd(sign, build, batch):
    method, (images, labels) = Context((9, 8), sign=sign), batch
    model, surround = build(method), images.clone()
    surround[:, 9:19, 9:19] = 0
    (first, second), (into_first, into_second) = model.layers, model.top_down
    loss = 0
    for wanted, patches in [(sign, images), (-sign, images.roll(1, dims=0))]:
        u1 = norm(patches[:, 9:19, 9:19].flatten(1)) @ first.weight + first.bias
        u2 = norm(u1.relu()) @ second.weight + second.bias
        v2 = norm(surround.flatten(1)) @ into_second
        for z in (u1 + norm(v2.relu()) @ into_first, u2 + v2):
            excess = z.relu().square().sum(dim=1) - z.shape[1]
            loss = loss + softplus(-wanted * excess, threshold=99).mean() / 2
    hidden = [*model.layers.parameters(), *model.top_down]
    expected = torch.autograd.grad(loss, hidden)
    method.gradients(model, images, labels, torch.Generator())
    torch.testing.assert_close([each.grad for each in hidden], list(expected))


def test_the_probe_learns_from_the_real_images_under_either_sign(build, batch):
    models = [build(Context((9, 8))) for _ in range(2)]
    for sign, model in zip((1, -1), models):
        Context((9, 8), sign=sign).gradients(model, *batch, torch.Generator())
    torch.testing.assert_close(*(model.readout.grad for model in models))
