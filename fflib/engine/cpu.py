"""The closed form on a CPU, with fewer rows, no zeros and fewer trips through memory."""

import importlib
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from fflib.core.layers import Layer
from fflib.core.objectives import Objective, threshold_loss
from fflib.engine.closed import ALL, ClosedForm, add_to_gradient
from fflib.engine.forward import FastForward, ForwardCache
from fflib.engine.fused import FusedMomentum
from fflib.engine.processor import AVX2

NEGLIGIBLE = 1e-4  # of the largest coefficient in the same layer and step
FEW_ROWS = 20  # Up to here memory limits a product, and bfloat16 would only add a copy.
LARGE = 30_000  # A matrix with fewer weights is not worth starting numba for.


@cache
def load_kernels() -> tuple[Any, int]:
    """The numba kernels if they can run here, and the process that started their threads."""
    try:
        kernels = (
            AVX2 and sys.platform == "linux" and importlib.import_module(f"{__package__}.kernels")
        )
    except (ImportError, RuntimeError):  # The last: numba has no folder to keep its work in.
        kernels = None
    return kernels if kernels and kernels.share_threads() else None, os.getpid()


@np.errstate(invalid="ignore")  # The loop reports a run that has overflowed.
def threshold_slopes(
    table: Tensor, widths: Sequence[int], threshold: float
) -> tuple[Tensor, Tensor]:
    """The thesis' objective has a closed form, eqs 3.2 and 3.6, which spares us autograd."""
    goodness = table.numpy()  # On so few numbers, NumPy is quicker than torch.
    sign = np.array([[-1], [1]], goodness.dtype)
    excess = sign * (goodness - threshold * np.array(widths, goodness.dtype)[:, None, None])
    excess = excess.clip(min=-46)  # The floor keeps out denormal numbers.
    losses = np.logaddexp(0, excess)
    slopes = (sign * np.exp(excess - losses)).reshape(len(widths), -1)
    return torch.from_numpy(losses.sum(axis=1)), torch.from_numpy(slopes)


@dataclass(frozen=True)
class SparseForm(ClosedForm):
    """It skips the rows that are learned already, and the inputs that are zero.

    Attributes:
        compiled: Whether to use the numba kernels, if numba is installed.
        fused: Within an epoch, the optimiser that takes each matrix's gradient as rows.
    """

    compiled: bool = True
    fused: dict[Tensor, FusedMomentum] = field(default_factory=dict, compare=False, repr=False)

    def kernels(self, weight: Tensor) -> Any:
        """The numba kernels if they serve this matrix, or else None."""
        single = weight.dtype == torch.float32 and self.precision in (weight.dtype, torch.bfloat16)
        if not (self.compiled and single and weight.numel() >= LARGE and weight.is_contiguous()):
            return None
        kernels, process = load_kernels()
        return kernels if process == os.getpid() else None  # Threads do not survive a fork.

    def forward(self, layers: Any, label_columns: int = 0, part: slice = ALL) -> FastForward:
        kernels = self.kernels(max((layer.weight for layer in layers), key=torch.numel))
        kind = kernels.CompiledForward if kernels else FastForward
        return kind(list(layers)[part], label_columns, self.precision, self.rounded)

    def rounded(self, weight: Tensor) -> Tensor:
        kept = self.fused[weight].rounded.get(weight) if weight in self.fused else None
        return weight.detach().to(self.precision) if kept is None else kept

    def readout_backward(
        self, readout: Tensor, features: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        # The kernel is for a thin matrix, and only within an epoch whose layers have started numba.
        kernels = next(filter(None, map(self.kernels, self.fused)), None)
        if not (kernels and readout.shape[0] <= FEW_ROWS):
            return super().readout_backward(readout, features, labels)
        logits, cost, gradient = kernels.readout_backward(readout, features, labels)
        add_to_gradient(readout, gradient)
        return logits, cost

    def slopes(
        self, objective: Objective, table: Tensor, widths: Sequence[int], threshold: float
    ) -> tuple[Tensor, Tensor]:
        if table.shape[1] == 2 and objective is threshold_loss:
            return threshold_slopes(table, widths, threshold)
        return super().slopes(objective, table, widths, threshold)

    def rows(self, coefficients: Tensor) -> Callable[[Tensor], Tensor]:
        """Skip the examples that the layer already gets right. Late in training, that is most."""
        kept = torch.from_numpy(unsettled(coefficients))
        return lambda x: x.index_select(0, kept)

    def gradient_factors(
        self, layer: Layer, cache: ForwardCache, c: Tensor, examples: int, peer: float
    ) -> tuple[Tensor, Tensor]:
        if not (kernels := self.kernels(layer.weight)):
            return super().gradient_factors(layer, cache, c, examples, peer)
        return kernels.gradient_factors(cache, c, unsettled(c), examples, layer.mean_activity, peer)

    def product_of_rows(self, inputs: Tensor, deltas: Tensor) -> Tensor:
        if self.precision == deltas.dtype or len(inputs) <= FEW_ROWS:
            return inputs.T @ deltas
        # Round the rows up to a multiple of 16: each new shape compiles and keeps a kernel.
        padding = (0, 0, 0, -len(inputs) % 16)
        inputs, deltas = (pad(x.to(self.precision), padding) for x in (inputs, deltas))
        return inputs.T @ deltas

    def add_product(self, weight: Tensor, inputs: Tensor, deltas: Tensor) -> None:
        if not (weight in self.fused and self.fused[weight].take(weight, inputs, deltas)):
            super().add_product(weight, inputs, deltas)


def unsettled(coefficients: Tensor) -> np.ndarray:
    """The places of the coefficients that are not negligible."""
    size = np.abs(coefficients.numpy())
    cutoff = NEGLIGIBLE * max(size.max(), 1e-6)  # If every row has settled, keep none.
    return np.flatnonzero(~(size <= cutoff))
