"""The engine "plain": the core's own arithmetic, kept clear of denormal numbers.

Processors are many times slower on numbers below 1e-38. They have a switch to flush them, but it
would change the user's whole process, and misses threads that are already running.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import hardshrink

from fflib.core import rule
from fflib.core.layers import Layer
from fflib.core.objectives import Objective
from fflib.core.plain import Engine, Step

LEAST_SLOPE, LEAST_MOMENTUM = 1e-20, 1e-25  # Below these, nothing changes but the speed.


def without_denormals(slopes: Tensor | None) -> Tensor | None:
    return None if slopes is None else hardshrink(slopes, LEAST_SLOPE)


class Guarded(Engine):
    def teach(
        self,
        layers: Sequence[Layer],
        responses: Sequence[Any],
        examples: int,
        objective: Objective,
        *settings: float,
    ) -> Tensor:
        def guarded(positive: Tensor, negative: Tensor, width: Tensor) -> Tensor:
            if positive.requires_grad:
                for table in (positive, negative):
                    table.register_hook(without_denormals)
            return objective(positive, negative, width)

        return rule.teach(layers, responses, examples, guarded, *settings)

    @contextmanager
    def epoch(self, learner: Any) -> Iterator[Step]:
        stepper, steps = self.stand_in(learner), count(1)

        def step(*arguments: Any) -> dict[str, Tensor]:
            costs = stepper.step(*arguments)
            if next(steps) % 100 == 0:
                clear_denormals(learner.optimisers)
            return costs

        yield step
        clear_denormals(learner.optimisers)

    def stand_in(self, learner: Any) -> Any:
        """The learner for one epoch's steps. An engine may give a copy with quicker parts."""
        return learner


def clear_denormals(optimisers: Sequence[torch.optim.Optimizer]) -> None:
    """Zero any momentum that has nearly died away."""
    for optimiser in optimisers:
        for state in optimiser.state.values():
            for value in state.values():
                if isinstance(value, Tensor) and value.ndim > 0 and value.is_floating_point():
                    torch.hardshrink(value, LEAST_MOMENTUM, out=value)
