"""One step of supervised Forward-Forward, as section 3.3.3 of the thesis lists it."""

import math
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from fflib.core.examples import Dataset
from fflib.core.labels import Encoding, overlay
from fflib.core.layers import Layer
from fflib.core.model import LayerSetting, layer_makers
from fflib.core.negatives import Negatives, hard_negatives
from fflib.core.network import Network
from fflib.core.objectives import Objective, threshold_loss
from fflib.core.optimisers import Momentum, Optimiser
from fflib.core.rule import Costs, local_backward, readout_backward
from fflib.errors import (
    InputError,
    as_widths,
    require_choice,
    require_count,
    require_finite,
    require_number,
)


@dataclass(frozen=True)
class ByGoodness:
    """The settings of any layers that learn by their own goodness.

    Attributes:
        widths: The number of units in each hidden layer.
        objective: What each layer wants of its goodness.
        layer: The class of the layers, or a list with a class for each.
        threshold: θ for each unit: a layer's threshold is this times its width.
    """

    widths: tuple[int, ...] = (1000, 1000, 1000)
    objective: Objective = threshold_loss
    layer: LayerSetting = field(default=Layer, kw_only=True)
    threshold: float = field(default=1.0, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "widths", as_widths(self.widths))
        layer_makers(self.layer, len(self.widths))
        require_finite("threshold", self.threshold)


@dataclass(frozen=True)
class LocalLearning(ByGoodness):
    """Such layers under a linear read-out.

    Attributes:
        peer: The strength of peer normalisation; 0 turns it off.
        first_read: The lowest layer that has a say in classifying, counting from 1.
        optimiser: For the hidden layers.
        readout_optimiser: For the read-out.
    """

    peer: float = 0.03
    first_read: int = 2
    optimiser: Optimiser = Momentum(rate=0.01, decay=0.001)  # noqa: RUF009 (it is frozen)
    readout_optimiser: Optimiser = Momentum(rate=0.1, decay=0.003)  # noqa: RUF009

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("first_read", self.first_read)
        require_number("peer", self.peer)

    def implied_by(self, changes: dict[str, Any], chosen: dict[str, Any]) -> dict[str, Any]:
        """The settings that follow from some changes, given those that were chosen before."""
        # Most losses are taken per unit. Beside their small gradients, the peer term would rule.
        leaving = self.objective is threshold_loss is not changes.get("objective", threshold_loss)
        return {"peer": 0.0} if leaving and self.peer == LocalLearning.peer else {}

    def optimisers(self, model: Any) -> list[torch.optim.Optimizer]:
        return [self.optimiser(model.layers.parameters()), self.readout_optimiser([model.readout])]


@dataclass(frozen=True)
class ForwardForward(LocalLearning):
    """Supervised Forward-Forward. The defaults are the thesis' settings.

    Attributes:
        encoding: How a label enters the input.
        negatives: How wrong labels are chosen.
        classify: The way to classify whose error is reported: "fast", "slow" or "hybrid".
    """

    encoding: Encoding = overlay
    negatives: Negatives = hard_negatives
    classify: str = "fast"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("method", self.classify, Network.methods)

    def build(
        self, data: Dataset, generator: torch.Generator, network: Any = Network, **more: Any
    ) -> Any:
        """A variant passes its own class of network, and what more that class takes."""
        if self.encoding is overlay:
            check_overlay(data)
        for name in ("widths", "encoding", "first_read", "classify", "layer"):
            more[name] = getattr(self, name)
        return network(data.shape, data.classes, generator=generator, **more)

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        with torch.no_grad():
            features = model.features(model.respond(images, None))  # The neutral pass.
        logits, readout_cost = readout_backward(model.readout, features, labels)

        # The positive and the negative pass use the same weights, so they can travel together.
        wrong = self.negatives(logits, labels, generator)
        responses = model.respond(images, labels, *wrong.reshape(-1, len(labels)))
        costs = local_backward(
            model.layers, responses, len(labels), self.objective, self.peer, self.threshold
        )
        return costs | {"readout": readout_cost}


def check_overlay(data: Dataset) -> None:
    inputs, classes = math.prod(data.shape), len(data.classes)
    if classes >= inputs:
        raise InputError(
            f"{classes} labels would cover all {inputs} inputs; to lose nothing, pass "
            "encoding=fflib.beside, or --set encoding=beside"
        )
