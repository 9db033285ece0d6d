import pytest
import torch
from torch import nn
from torch.nn.functional import softplus

import fflib


@pytest.fixture
def blocks():
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        convolution = nn.Sequential(nn.Conv2d(1, 3, 5, stride=3), nn.ReLU())
        return convolution, nn.Sequential(nn.Flatten(), nn.Linear(192, 9), nn.Tanh())


def test_each_block_gets_the_gradient_of_its_own_loss_and_no_other(blocks, digits):
    x = digits.train.images[:20, None]
    fflib.Stack(*blocks, threshold=0.1).loss(x[:10], x[10:]).backward()
    for block in blocks:
        a = block(x)
        up, down = (a.flatten(1).square().sum(dim=1) - 0.1 * a[0].numel()).chunk(2)
        expected = torch.autograd.grad((softplus(-up) + softplus(down)).mean(), block.parameters())
        torch.testing.assert_close([each.grad for each in block.parameters()], list(expected))
        x = (a / a.square().mean(dim=tuple(range(1, a.ndim)), keepdim=True).sqrt()).detach()


def test_a_block_may_bring_its_own_goodness():
    class Summed(nn.ReLU):
        def goodness(self, a):
            return a.sum(dim=1)

    layer, x = fflib.Layer(3, 4), torch.tensor([[1.0, -2.0, 3.0]])
    table = fflib.Stack(Summed(), layer).goodness(x)
    torch.testing.assert_close(table, torch.stack([torch.tensor([4.0]), layer(x.relu()).goodness]))


def test_mistakes_are_named(blocks):
    with pytest.raises(fflib.InputError, match="one or more modules"):
        fflib.Stack(list(blocks))
    with pytest.raises(fflib.InputError, match="same shape"):
        fflib.Stack(*blocks).loss(torch.ones(2, 1, 28, 28), torch.ones(3, 1, 28, 28))
