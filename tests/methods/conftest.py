import pytest
import torch
from support import by, plainly

from fflib.engine.cpu import SparseForm


@pytest.fixture(params=[plainly, by(SparseForm(torch.float64))], ids=["plain", "fast"])
def engine(request, monkeypatch):
    monkeypatch.setattr("fflib.engine.cpu.NEGLIGIBLE", 0)
    return request.param


@pytest.fixture
def batch(digits):
    return digits.train.images[:12].double(), digits.train.labels[:12]


@pytest.fixture
def build(digits):
    """A method's model in float64, with no parameter at its symmetric starting value."""

    def build(method):
        generator = torch.Generator().manual_seed(0)
        model = method.build(digits, generator).double()
        for parameter in model.parameters():
            parameter.data += 0.01 * torch.randn(parameter.shape, generator=generator)
        return model

    return build
