"""Forward-Forward with no labels: real digits against patchworks of two (section 3.1)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fflib.core.examples import Alteration, Dataset, altered
from fflib.core.layers import Layer, Response, forward_pass, normalise
from fflib.core.model import GoodnessModel, LayerSetting
from fflib.core.rule import Costs, local_backward, readout_backward
from fflib.core.step import LocalLearning
from fflib.data.augment import like, planes
from fflib.errors import InputError


def blur(images: Tensor, times: int) -> Tensor:
    """Filter with [1/4, 1/2, 1/4] down and across, so many times. Edge pixels are repeated."""

    def smoothing(size: int) -> Tensor:
        same = torch.eye(size, dtype=images.dtype, device=images.device)
        before, after = torch.cat([same[:1], same[:-1]]), torch.cat([same[1:], same[-1:]])
        return (before / 4 + same / 2 + after / 4).matrix_power(times)

    return smoothing(images.shape[-2]) @ images @ smoothing(images.shape[-1]).T


def hybrids(images: Tensor, generator: torch.Generator, blurs: int = 6) -> Tensor:
    """Each image through a random mask, and the one before it in the batch through the rest."""
    x = planes(images)
    bits = torch.rand(x[:, :1].shape, generator=generator, device=x.device) < 0.5
    mask = blur(bits.to(x.dtype), blurs) >= 0.5
    return like(images, x.where(mask, x.roll(1, dims=0)))


def noise(images: Tensor, generator: torch.Generator) -> Tensor:
    """Independent random pixels: the negatives that the thesis warns are too easy."""
    return torch.rand(images.shape, generator=generator, device=images.device).to(images.dtype)


class ProbedNetwork(GoodnessModel):
    """Hidden layers that never see a label, and a linear probe on their centred activities.

    With data that has no labels it has no probe, and `embed` is what it is for.
    """

    methods: tuple[str, ...] = ("fast",)
    classify, needs_labels = "fast", False
    centre: Tensor

    def __init__(
        self,
        shape: Sequence[int],
        classes: Sequence[Any],
        widths: Sequence[int],
        first_read: int = 2,
        generator: torch.Generator | None = None,
        layer: LayerSetting = Layer,
        **arguments: Any,
    ) -> None:
        super().__init__(shape, classes, widths, first_read, layer, **arguments)
        self.add_layers(math.prod(shape), generator)
        self.readout, self.methods = self.blank_readout(), self.methods if classes else ()
        self.register_buffer("centre", torch.zeros(self.readout.shape[1]))

    def respond(self, images: Tensor, labels: Tensor | None = None) -> list[Response]:
        return forward_pass(self.layers, images.flatten(1))

    def score_batch(self, images: Tensor, classify: str) -> Tensor:
        return self.features(self.respond(images)) @ self.readout.T

    def layer_scores(self, images: Tensor) -> Tensor:
        """A label has no effect on the goodness, so these are each layer's share of the probe's."""
        terms = [layer.width for layer in self.layers[self.read]]
        features, weights = self.features(self.respond(images)), self.readout.split(terms, dim=1)
        shares = [x @ each.T for x, each in zip(features.split(terms, dim=1), weights)]
        return torch.stack([torch.zeros_like(shares[0])] * self.read.start + shares)

    def scores(self, images: Any, method: str | None = None) -> Tensor:
        if method in [f"layer-{n + 1}" for n in range(self.read.start)]:
            raise InputError(f"the probe does not read {method}; train with first_read=1")
        return super().scores(images, method)

    def features(self, responses: Sequence[Any], examples: int | None = None) -> Tensor:
        """Of the first so many examples, or of all."""
        parts = [normalise(each.activities[:examples].detach()) for each in responses[self.read]]
        # The part that all images share is large, and would slow the probe's learning.
        return torch.cat(parts, dim=1).sub_(self.centre)

    def probe_backward(
        self, responses: Sequence[Any], labels: Tensor, backward: Any = readout_backward
    ) -> Costs:
        """Give the probe its gradient, from the first rows of a pass. The layers get none."""
        features = self.features(responses, len(labels))
        self.centre.add_(features.mean(dim=0), alpha=0.1)  # A running mean of the raw features.
        return {"readout": backward(self.readout, features, labels)[1]} if self.classes else {}


@dataclass(frozen=True)
class Unsupervised(LocalLearning):
    """Labels reach only the probe, which learns alongside the layers and has no effect on them.

    Attributes:
        corrupt: Makes negative images from a batch of real ones and a generator.
    """

    corrupt: Alteration = hybrids

    def build(self, data: Dataset, generator: torch.Generator) -> ProbedNetwork:
        settings = self.widths, self.first_read, generator, self.layer
        return ProbedNetwork(data.shape, data.classes, *settings)

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        n, responses = len(images), model.respond(self.real_and_fake(images, generator))
        costs = local_backward(
            model.layers, responses, n, self.objective, self.peer, self.threshold
        )
        return costs | model.probe_backward(responses, labels)

    def real_and_fake(self, images: Tensor, generator: torch.Generator) -> Tensor:
        return torch.cat([images, altered("corrupt", self.corrupt, images, generator)]).flatten(1)


class ProbeAlone(Unsupervised):
    """The control: the layers keep their random weights, and so need no negative pass."""

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        with torch.no_grad():
            responses = model.respond(images)
        return model.probe_backward(responses, labels)
