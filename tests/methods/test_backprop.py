import pytest
import torch
from torch import nn

import fflib
from fflib.methods.backprop import Backprop


def gradients(method, digits):
    model = method.build(digits, torch.Generator().manual_seed(0)).double()
    images, labels = digits.train.images[:20].double(), digits.train.labels[:20]
    method.gradients(model, images, labels, torch.Generator().manual_seed(0))
    return model, images, labels


def dense(model, i):
    layer = nn.Linear(*model.weights[i].shape)
    layer.weight.data, layer.bias.data = model.weights[i].data.T, model.biases[i].data
    return layer


def test_the_twin_has_the_exact_gradient_through_its_normalisation(digits):
    model, images, labels = gradients(Backprop((9,), normalised=True), digits)
    first, norms = dense(model, 0), [nn.RMSNorm(n, 0, False) for n in (784, 9)]
    stock = nn.Sequential(nn.Flatten(), norms[0], first, nn.ReLU(), norms[1], dense(model, 1))
    nn.CrossEntropyLoss()(stock(images), labels).backward()
    torch.testing.assert_close(model.weights[0].grad, first.weight.grad.T)


def test_convolution_and_smoothing_match_torchs_modules(digits):
    model, images, labels = gradients(Backprop((9,), channels=(3,), smoothing=0.1), digits)
    first = nn.Conv2d(1, 3, 5, padding=2)
    first.weight.data, first.bias.data = model.kernels[0].data, model.kernel_biases[0].data
    top = [nn.Flatten(), dense(model, 0), nn.ReLU(), dense(model, 1)]
    stock = nn.Sequential(first, nn.ReLU(), nn.MaxPool2d(2), *top)
    nn.CrossEntropyLoss(label_smoothing=0.1)(stock(images[:, None]), labels).backward()
    torch.testing.assert_close(model.kernels[0].grad, first.weight.grad)


def test_dropout_acts_in_training_only(digits):
    (plain, images, _), (thinned, *_) = (
        gradients(Backprop((9,), dropout=p), digits) for p in (0, 0.5)
    )
    assert not torch.equal(plain.weights[0].grad, thinned.weights[0].grad)
    assert torch.equal(plain.scores(images), thinned.scores(images))
    with pytest.raises(fflib.InputError, match="dropout"):
        Backprop(dropout=1)
