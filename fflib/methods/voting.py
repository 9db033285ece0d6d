"""Forward-Forward that is judged by goodness alone, in every epoch (section 2.5)."""

from dataclasses import dataclass
from typing import Any

import torch

from fflib.core.examples import Dataset
from fflib.core.network import Network
from fflib.core.step import ForwardForward


class VotingNetwork(Network):
    """A run's history follows a model's first method, which here is the slow one."""

    methods = ("slow", "fast", "hybrid")


@dataclass(frozen=True)
class Voting(ForwardForward):
    """The usual step. To compare two objectives' pace, watch the goodness that they shape."""

    first_read: int = 1
    classify: str = "slow"

    def build(
        self, data: Dataset, generator: torch.Generator, network: Any = VotingNetwork, **more: Any
    ) -> Any:
        return super().build(data, generator, network, **more)
