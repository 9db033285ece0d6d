"""Three ways to teach a chip: by goodness, by an ideal chip's gradient, or by another chip."""

from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from fflib.core.classifier import Classifier
from fflib.core.examples import Dataset
from fflib.core.layers import normalise
from fflib.core.loop import random_stream
from fflib.core.rule import Costs
from fflib.core.step import ForwardForward
from fflib.errors import InputError, require_number
from fflib.methods.chip import ChipNetwork
from fflib.methods.sleep import own_guesses


@dataclass(frozen=True)
class OnChip(ForwardForward):
    """The usual step. It needs only what goes into a layer and what comes out.

    Attributes:
        mismatch: The size of the chip's flaws, from 0 for none.
    """

    mismatch: float = 0.5
    network: ClassVar[type[Any]] = ChipNetwork

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("mismatch", self.mismatch, below=10)

    def build(
        self, data: Dataset, generator: torch.Generator, network: Any = None, **more: Any
    ) -> Any:
        more["mismatch"] = self.mismatch
        return super().build(data, generator, network or self.network, **more)

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        model.plug_in(0, generator)
        return super().gradients(model, images, labels, generator)


class ReadOutChip(ChipNetwork):
    """The same network, where goodness means nothing."""

    methods = ("fast", "copied")


@dataclass(frozen=True)
class IdealGradient(OnChip):
    """Backpropagation's best chance: forward through the chip, and back through an ideal one."""

    network: ClassVar[type[Any]] = ReadOutChip

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("objective", "threshold", "negatives", "peer"):
            if getattr(self, name) != getattr(OnChip, name):
                raise InputError(f"backpropagation has no use for the setting {name}")

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        model.plug_in(0, generator)
        neutral = images.new_full((len(images), len(model.classes)), 1 / len(model.classes))
        x, features = model.encoding(images.flatten(1), neutral), []
        for layer in model.layers:
            measured, ideal = layer.measure(normalise(x)), layer.sums(normalise(x))
            x = measured + (measured > 0) * (ideal - ideal.detach())  # straight-through
            features.append(normalise(x))
        loss = cross_entropy(torch.cat(features[model.read], dim=1) @ model.readout.T, labels)
        loss.backward()
        return {"readout": loss.detach()}


class TwoChips(Classifier):
    """A teacher and a pupil. "copied" puts the teacher's weights on the pupil's chip."""

    methods, classify = ("pupil", "teacher", "copied"), "pupil"

    def __init__(
        self, shape: Any, classes: Any, generator: torch.Generator | None = None, **arguments: Any
    ) -> None:
        super().__init__(shape, classes, **arguments)
        chips = [ChipNetwork(shape, classes, generator=generator, **arguments) for _ in range(2)]
        self.teacher, self.pupil = chips
        self.depth = self.pupil.depth
        for theirs, ours in zip(self.teacher.layers, self.pupil.layers):
            ours.flaws = theirs.flaws.flip(0)

    def score_batch(self, images: Tensor, classify: str) -> Tensor:
        network = self.pupil if classify == "pupil" else self.teacher
        return network.score_batch(images, classify if classify == "copied" else "fast")

    def layer_scores(self, images: Tensor) -> Tensor:
        self.pupil.plug_in(0, random_stream(0, 0, images.device))
        return self.pupil.layer_scores(images)

    def goodness(self, images: Any, labels: Any = None) -> Tensor:
        return self.pupil.goodness(images, labels)

    def embed(self, images: Any) -> Tensor:
        return self.pupil.embed(images)


@dataclass(frozen=True)
class Distillation(OnChip):
    """One chip learns from the labels, and another from the first one's answers alone."""

    network: ClassVar[type[Any]] = TwoChips

    def optimisers(self, model: Any) -> list[torch.optim.Optimizer]:
        return super().optimisers(model.teacher) + super().optimisers(model.pupil)

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        super().gradients(model.teacher, images, labels, generator)
        with torch.no_grad():
            logits = model.teacher.fast(images)
        answers = own_guesses(logits, labels, generator)
        return super().gradients(model.pupil, images, answers, generator)
