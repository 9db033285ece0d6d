"""The plain engine: the places where a step may be computed in another way, and is not.

The engines of `fflib.engine` override these with quicker versions. This one is their judge.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor

from fflib.core import rule
from fflib.core.layers import Layer, Response, forward_pass

Forward = Callable[[Sequence[Tensor]], list[Any]]
Passes = Callable[..., list[Response]]
Step = Callable[[Tensor, Tensor, float, torch.Generator], dict[str, Tensor]]


class Engine:
    """It runs the layers as they are written, and leaves their gradients to autograd."""

    teach = staticmethod(rule.teach)
    teach_readout = staticmethod(rule.teach_readout)

    def passes(self, model: Any, images: Tensor) -> Passes:
        """A function that shows a network these images under any labels, until it changes."""
        return partial(model.respond, images)

    def forward(self, layers: Sequence[Layer], label_columns: int = 0) -> Forward:
        """A function that stacks some batches and runs them forward, until the weights change.

        `label_columns` promises that all batches will differ only in that many first columns.
        """
        return lambda batches: forward_pass(layers, torch.cat(list(batches)))

    def epoch(self, learner: Any) -> AbstractContextManager[Step]:
        """A context that gives the function for each step of one epoch."""
        return nullcontext(learner.step)

    def autocast(self) -> AbstractContextManager[object]:
        """A context that gives backpropagation's networks this engine's precision."""
        return nullcontext()


PLAIN = Engine()
