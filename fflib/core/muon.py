"""Muon: momentum, with each step orthogonalised by Newton-Schulz iteration (section 5.1)."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

from fflib.errors import require_number


def newton_schulz(matrix: Tensor) -> Tensor:
    """Orthogonalise a matrix: keep its singular vectors, and bring its singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:  # The products are cheaper on the shorter side.
        return newton_schulz(matrix.T).T
    x = matrix / matrix.norm().clamp_min(1e-20)
    for _ in range(3):  # Jordan's polynomial, which raises the small values and holds the large.
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class MuonDescent(torch.optim.Optimizer):
    """What `Muon` makes. torch's own takes no biases, and its 16 bits are slow on most CPUs."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (each for each in group["params"] if each.grad is not None):
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - group["momentum"])
                # Nesterov's look ahead. A bias is taken as a matrix of one column.
                ahead = weight.grad.lerp(velocity, group["momentum"]).reshape(len(weight), -1)
                # At this scale a weight moves about as far as it would under Adam.
                size = 0.2 * max(ahead.shape) ** 0.5 * group["lr"]
                weight.mul_(1 - group["lr"] * group["decay"])
                weight.sub_(newton_schulz(ahead).reshape_as(weight), alpha=size)


@dataclass(frozen=True)
class Muon:
    """The optimiser of Jordan and others. It looks at one matrix at a time, so it is local."""

    rate: float
    decay: float = 0.0
    momentum: float = 0.9

    def __post_init__(self) -> None:
        require_number("rate", self.rate)
        require_number("decay", self.decay)
        require_number("momentum", self.momentum, below=1)

    def __call__(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        settings = {"lr": self.rate, "momentum": self.momentum, "decay": self.decay}
        return MuonDescent(parameters, settings)
