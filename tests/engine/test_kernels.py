"""Each numba kernel against torch, on shapes that do not fill its tiles."""

import sys

import pytest
import torch
from torch.nn.functional import cross_entropy

import fflib
from fflib.engine.cpu import load_kernels
from fflib.engine.processor import AVX2

pytestmark = pytest.mark.skipif(not AVX2 or sys.platform != "linux", reason="no kernels here")
SHAPES = [(1, 1, 1), (3, 97, 65), (20, 64, 128), (130, 200, 300)]


@pytest.fixture(scope="module")
def kernels():
    assert load_kernels()[0], "numba is not installed, or lacks OpenMP (libgomp1)"
    return load_kernels()[0]


def numbers(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("rows", "inputs", "width"), SHAPES)
def test_the_sparse_product(kernels, rows, inputs, width, precision):
    if precision not in kernels.SPARSE:
        pytest.skip("this processor leaves bfloat16 to torch")
    x, out = numbers(rows, inputs).relu(), torch.empty(rows, width)
    weight = numbers(inputs, width).to(precision)
    kernels.launch(kernels.sparse_product, x.numpy(), kernels.array(weight), out.numpy())
    torch.testing.assert_close(out, x.to(precision).float() @ weight.float(), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("written_out", [False, True])
@pytest.mark.parametrize(("rows", "inputs", "width"), SHAPES)
def test_the_fused_step(kernels, rows, inputs, width, written_out):
    # bfloat16 holds these exactly, so a kernel that multiplies in it must agree as well.
    x, deltas = (x.bfloat16().float() for x in (numbers(rows, inputs).relu(), numbers(rows, width)))
    (weight, velocity), gradient = numbers(2, inputs, width), x.T @ deltas
    gradient = gradient.bfloat16() if written_out else gradient
    new_velocity = 0.8 * velocity + 0.2 * gradient.float()
    new_weight = weight - 0.5 * (new_velocity + 0.1 * weight)
    matrices = weight, velocity, torch.empty_like(weight, dtype=torch.bfloat16)
    if written_out:
        kernels.step_by_gradient(*matrices, gradient, 0.8, 0.5, 0.1)
    else:
        kernels.step_by_rows(*matrices, x, deltas, 0.8, 0.5, 0.1)
    torch.testing.assert_close([weight, velocity], [new_weight, new_velocity], rtol=0, atol=1e-4)
    assert torch.equal(matrices[2], weight.bfloat16())


@pytest.mark.parametrize(("rows", "inputs", "width"), SHAPES)
def test_the_fused_step_keeps_all_of_float32(kernels, rows, inputs, width):
    x, deltas = numbers(rows, inputs).relu(), numbers(rows, width)
    weight, velocity = torch.zeros(2, inputs, width)
    kernels.step_by_rows(weight, velocity, None, x, deltas, 0, 1, 0)
    torch.testing.assert_close(-weight, x.T @ deltas, rtol=0, atol=1e-4)


def test_the_read_out(kernels):
    readout, features = numbers(5, 33).requires_grad_(), 10 * numbers(7, 33)
    labels = torch.tensor([0, 4, 2, 2, 1, 3, 0])
    cost = cross_entropy(logits := features @ readout.T, labels)
    expected = logits, cost, *torch.autograd.grad(cost, readout)
    found = kernels.readout_backward(readout, features, labels)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
    with pytest.raises(IndexError):
        kernels.readout_backward(readout, features, labels + 1)


def test_an_overflow_is_not_hidden(kernels, tiny):
    with pytest.raises(fflib.Diverged):
        tiny(widths=[200, 200], optimiser=fflib.Momentum(1e30))
