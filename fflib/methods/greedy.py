"""Algorithm 4: one layer learns at a time, and the others stand still (section 2.6)."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fflib.core.examples import Dataset
from fflib.core.network import Network
from fflib.core.optimisers import hold_then_fall
from fflib.core.rule import Costs
from fflib.core.step import ForwardForward
from fflib.errors import InputError, as_widths, require_count, require_number


def require_turn(turn: float) -> None:
    require_number("turn", turn)
    if not turn:
        raise InputError("turn must be more than 0")


class GreedyNetwork(Network):
    """A network that counts the examples it has learned from, and so knows whose turn it is.

    The count is a Python number, so that a step reads nothing back from the device. It joins the
    weights in `state_dict`, as a number of epochs, so that a resumed run has it too.
    """

    def __init__(self, *arguments: Any, epoch_size: int, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.arguments["epoch_size"] = self.epoch_size = epoch_size
        self.seen = 0

    def get_extra_state(self) -> Tensor:
        return torch.tensor([self.seen / self.epoch_size], dtype=torch.float64)

    def set_extra_state(self, epochs: Tensor) -> None:
        self.seen = round(epochs.item() * self.epoch_size)


@dataclass(frozen=True)
class Greedy(ForwardForward):
    """The layers learn in turn, from the bottom up. The read-out learns throughout.

    Attributes:
        turn: The epochs that each layer gets. It follows the run's epochs, or they follow it.
    """

    turn: float = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_turn(self.turn)

    def implied_by(self, changes: dict[str, Any], chosen: dict[str, Any]) -> dict[str, Any]:
        """Every layer gets one turn, however many layers and epochs there are."""
        implied, given = super().implied_by(changes, chosen), chosen | changes
        if not changes.keys() & {"widths", "epochs", "turn"}:
            return implied
        layers, turn = (
            len(as_widths(given.get("widths", self.widths))),
            given.get("turn", self.turn),
        )
        if "epochs" in given and "turn" not in given:
            require_count("epochs", given["epochs"])
            turn = given["epochs"] / layers
        require_turn(turn)
        return implied | {
            "turn": turn,
            "epochs": math.ceil(turn * layers),
            "schedule": Restart(turn),
        }

    def build(
        self, data: Dataset, generator: torch.Generator, network: Any = GreedyNetwork, **more: Any
    ) -> Any:
        return super().build(data, generator, network, epoch_size=len(data.train.labels), **more)

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        turn = model.seen // (self.turn * model.epoch_size) % len(model.layers)
        model.seen += len(labels)
        others = [layer for i, layer in enumerate(model.layers) if i != turn]
        waiting = [each for layer in others for each in layer.parameters() if each.requires_grad]
        # A gradient of zero would still let decay and momentum move them. Frozen, they get none.
        for parameter in waiting:
            parameter.requires_grad_(False)
        try:
            return super().gradients(model, images, labels, generator)
        finally:
            for parameter in waiting:
                parameter.requires_grad_(True)


@dataclass(frozen=True)
class Restart:
    """Hinton's schedule, begun afresh every `turn` epochs so that each layer gets all of it."""

    turn: float

    def __post_init__(self) -> None:
        require_turn(self.turn)

    def __call__(self, elapsed: float, epochs: int) -> float:
        return hold_then_fall(elapsed % self.turn or self.turn, math.ceil(self.turn))
