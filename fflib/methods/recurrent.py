"""The recurrent network: every layer hears the layers below and above it (sections 2.3 and 2.4).

Tensors are pass × example × unit, with one pass for each label that is tried. Whatever the label
has not yet reached has a single pass, so it is computed once, and broadcasting shares it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from fflib.core.examples import Dataset
from fflib.core.labels import one_hot
from fflib.core.layers import Layer, Response, normalise, random_weights
from fflib.core.model import GoodnessModel, LayerSetting
from fflib.core.negatives import Negatives, hard_negatives
from fflib.core.objectives import Objective
from fflib.core.rule import Costs, local_backward, readout_backward
from fflib.core.step import LocalLearning
from fflib.errors import InputError

ITERATIONS = 8  # in training
SCORED = (3, 5)  # the first and the last iteration whose goodness classifies, counting from 1


def in_every_pass(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """Apply a function that takes one row for each example."""
    return function(x.flatten(0, 1)).unflatten(0, x.shape[:2])


def direction(x: Tensor) -> Tensor:
    """`normalise`, in every pass. It lets no gradient through, to a neighbour or to the past."""
    return in_every_pass(normalise, x.detach())


class State(NamedTuple):
    """One layer in one iteration."""

    below: Tensor  # the normalised states that it read
    above: Tensor
    bottom_up: Tensor  # their weighted sums, of which the first has the bias
    top_down: Tensor
    activities: Tensor
    goodness: Tensor


def answer(layer: Layer, z: Tensor) -> tuple[Tensor, Tensor]:
    """A layer's activities and goodness, from its sums."""
    a = in_every_pass(layer.activation, z)
    return a.flatten(2), in_every_pass(layer.goodness, a)


class RecurrentNetwork(GoodnessModel):
    """Hidden layers between an image at the bottom and a label at the top.

    `top_down[i]` leads into `layers[i]` from above, so the last of them carries the label. With a
    `sign` of -1, it is low goodness that marks real data.
    """

    methods, classify = ("fast", "slow"), "slow"
    damping = 0.3  # the share of its old state that a layer keeps

    def __init__(
        self,
        shape: Sequence[int],
        classes: Sequence[Any],
        widths: Sequence[int],
        first_read: int = 1,
        sign: int = 1,
        generator: torch.Generator | None = None,
        layer: LayerSetting = Layer,
    ) -> None:
        super().__init__(shape, classes, widths, first_read, layer, sign=sign)
        self.add_layers(math.prod(shape), generator)
        if any(type(each).forward is not Layer.forward for each in self.layers):
            raise InputError(
                "the recurrent network never calls a layer's forward; override sums, activation "
                "or goodness instead"
            )
        self.sign, self.readout = sign, self.blank_readout()
        self.top_down: Any = nn.ParameterList(
            random_weights(above, width, generator)
            for width, above in pairwise([*(each.width for each in self.layers), len(classes)])
        )

    def start(self, images: Tensor) -> tuple[list[Response], Tensor]:
        """One bottom-up pass with no label, and the image's sums, which will never change."""
        x, responses, sums = images.flatten(1), [], []
        for layer in self.layers:
            h = normalise(x.detach())
            sums.append(layer.sums(h))
            a = layer.activation(sums[-1])
            responses.append(Response(h, x := a.flatten(1), layer.goodness(a)))
        return responses, sums[0]

    def settle(
        self,
        responses: Sequence[Response],
        from_image: Tensor,
        codes: Tensor,
    ) -> Iterator[list[State]]:
        """From a `start`, iterate for ever under some label codes: pass × example × class."""
        upward = [layer.sums for layer in self.layers]
        downward = [partial(torch.matmul, other=weight) for weight in self.top_down]
        image, label = responses[0].inputs[None], direction(codes.to(self.readout.dtype))
        from_label = in_every_pass(downward[-1], label)
        states = [response.activities[None] for response in responses]
        while True:
            h = [direction(state) for state in states]  # All layers read before any changes.
            up = [from_image[None], *map(in_every_pass, upward[1:], h)]
            down = [*map(in_every_pass, downward, h[1:]), from_label]
            now = []
            for layer, below, above, u, v in zip(
                self.layers, [image, *h], [*h[1:], label], up, down
            ):
                a, goodness = answer(layer, u + v.unflatten(-1, u.shape[2:]))
                now.append(State(below, above, u.flatten(2), v, a, goodness))
            yield now
            states = [m.activities.lerp(state, self.damping) for m, state in zip(now, states)]

    def scored(self, images: Tensor, codes: Tensor) -> tuple[list[State], Tensor]:
        """The last scored iteration, and the mean goodness: layer × pass × example."""
        iterations, tables = self.settle(*self.start(images), codes), []
        for now in islice(iterations, SCORED[0] - 1, SCORED[1]):
            tables.append(torch.stack(torch.broadcast_tensors(*(m.goodness for m in now))))
        return now, torch.stack(tables).mean(dim=0)

    def respond(self, images: Tensor, labels: Tensor | None, /) -> list[Response]:
        """With no label, the bottom-up pass. With labels, the goodness that classifies."""
        if labels is None:
            return self.start(images)[0]
        now, table = self.scored(images, one_hot(labels[None], len(self.classes)))
        return [Response(m.below[0], m.activities[0], row[0]) for m, row in zip(now, table)]

    def layer_scores(self, images: Tensor) -> Tensor:
        every_label = torch.eye(len(self.classes), device=images.device)[:, None]
        return self.sign * self.scored(images, every_label)[1].mT

    def score_batch(self, images: Tensor, classify: str) -> Tensor:
        if classify == "fast":
            return self.features(self.start(images)[0]) @ self.readout.T
        return self.layer_scores(images)[self.read].sum(dim=0)


def agreement(bottom_up: Tensor, top_down: Tensor) -> Tensor:
    """For each pass: 1 if the two inputs are equal, 0 if unrelated, and -1 if they cancel.

    Each unit's mean over the examples is removed first, since a bias could stand in for it.
    """
    u, v = (x - x.mean(dim=1, keepdim=True) for x in (bottom_up, top_down))
    return 2 * (u * v).mean(dim=(1, 2)) / (u * u + v * v).mean(dim=(1, 2)).clamp_min(1e-12)


def signed(objective: Objective, sign: int) -> Objective:
    """With a sign of -1, the objective on each goodness reflected in the threshold."""

    def mirrored(positive: Tensor, negative: Tensor, width: Tensor) -> Tensor:
        mirror = 2 * width if negative.ndim == 2 else 2 * width[:, None]
        return objective(2 * width - positive, mirror - negative, width)

    return objective if sign > 0 else mirrored


def as_response(history: Sequence[State]) -> Response:
    """One layer's iterations as one large batch, with the positive pass first."""
    sums = [state.bottom_up + state.top_down for state in history]
    z, a, goodness = (
        torch.stack(parts, dim=1).flatten(0, 2)
        for parts in (sums, [m.activities for m in history], [m.goodness for m in history])
    )
    return Response(history[0].below, a, goodness, z)


@dataclass(frozen=True)
class Recurrent(LocalLearning):
    """Forward-Forward in time. Each iteration has its own loss, and their mean is lowered.

    Attributes:
        negatives: How wrong labels are chosen, from the read-out of the bottom-up pass.
        sign: 1 to want high goodness on real data, or -1 to want low.
    """

    widths: tuple[int, ...] = (2000, 2000)
    first_read: int = 1
    negatives: Negatives = hard_negatives
    sign: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.sign, bool) or self.sign not in (1, -1):
            raise InputError(f"sign must be 1 or -1, not {self.sign!r}")
        if len(self.widths) > ITERATIONS:
            raise InputError(
                f"in {ITERATIONS} iterations the label cannot cross {len(self.widths)} layers"
            )

    def build(self, data: Dataset, generator: torch.Generator) -> RecurrentNetwork:
        settings = self.widths, self.first_read, self.sign, generator, self.layer
        return RecurrentNetwork(data.shape, data.classes, *settings)

    def optimisers(self, model: Any) -> list[torch.optim.Optimizer]:
        hidden = [*model.layers.parameters(), *model.top_down]
        return [self.optimiser(hidden), self.readout_optimiser([model.readout])]

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        responses, from_image = model.start(images)
        logits, readout_cost = readout_backward(model.readout, model.features(responses), labels)
        iterations = model.settle(responses, from_image, self.codes(logits, labels, generator))
        # The label descends one layer in each iteration. Until it is down, there is no contrast.
        trajectory = list(islice(iterations, len(model.layers) - 1, ITERATIONS))
        responses, rows = list(map(as_response, zip(*trajectory))), len(trajectory) * len(labels)
        objective = signed(self.objective, self.sign)
        costs = local_backward(model.layers, responses, rows, objective, self.peer, self.threshold)
        last = torch.stack([agreement(each.bottom_up, each.top_down) for each in trajectory[-1]])
        return costs | {"readout": readout_cost, "agreement": last}

    def codes(self, logits: Tensor, labels: Tensor, generator: torch.Generator) -> Tensor:
        """The true labels and then the wrong ones: pass × example × class."""
        wrong = self.negatives(logits, labels, generator).reshape(-1, len(labels))
        return one_hot(torch.cat([labels[None], wrong]), logits.shape[1])
