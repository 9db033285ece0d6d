import torch
from torch.nn.functional import softplus

from fflib.methods.depth import Depth


def test_a_raw_layers_update_equals_autograd_on_unnormalised_input(build, batch):
    method = Depth((9, 8), normalised=False, peer=0, negatives=lambda _, y, __: (y + 1) % 10)
    model, (images, labels) = build(method), batch
    top = model.layers[1]
    up, down = (
        (model.respond(images, each)[0].activities.detach() @ top.weight + top.bias)
        .relu()
        .square()
        .sum(dim=1)
        for each in (labels, (labels + 1) % 10)
    )
    [expected] = torch.autograd.grad((softplus(8 - up) + softplus(down - 8)).mean() / 2, top.weight)
    method.gradients(model, images, labels, torch.Generator())
    torch.testing.assert_close(top.weight.grad, expected)
