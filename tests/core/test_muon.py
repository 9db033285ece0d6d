import pytest
import torch

import fflib
from fflib.core.muon import newton_schulz


@pytest.mark.parametrize("shape", [(6, 15), (15, 6)])
def test_it_keeps_the_singular_vectors_and_evens_out_the_values(shape):
    noise = torch.randn(shape, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    u, _, v = torch.linalg.svd(noise, full_matrices=False)
    values = torch.tensor([100, 50, 30, 20, 10, 5], dtype=torch.float64)
    found = u.T @ newton_schulz(u * values @ v) @ v.T
    torch.testing.assert_close(found, found.diag().diag())
    assert found.diag().min() > 0.65 and found.diag().max() < 1.25


def test_its_steps_are_those_of_torchs_muon_but_for_rounding():
    generator = torch.Generator().manual_seed(0)
    start = torch.randn(20, 8, generator=generator)
    ours, theirs = (start.clone().requires_grad_() for _ in range(2))
    same = {"momentum": 0.9, "ns_steps": 3, "adjust_lr_fn": "match_rms_adamw"}
    optimisers = fflib.Muon(0.1, decay=0.2)([ours]), torch.optim.Muon([theirs], 0.1, 0.2, **same)
    for _ in range(5):
        ours.grad = torch.randn(20, 8, generator=generator)
        theirs.grad = ours.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.02 * (theirs - start).norm()


def test_a_bias_moves_against_its_gradient_and_no_gradient_moves_nothing():
    bias, still, frozen = (torch.ones(3, requires_grad=True) for _ in range(3))
    bias.grad, still.grad = torch.tensor([1.0, 0.0, -2.0]), torch.zeros(3)
    fflib.Muon(0.1)([bias, still, frozen]).step()
    assert torch.cosine_similarity(1 - bias, bias.grad, dim=0) > 0.999
    assert still.tolist() == frozen.tolist() == [1, 1, 1]
