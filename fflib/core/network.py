"""The thesis' network: hidden layers, a linear read-out, and three ways to classify."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from fflib.core.labels import Encoding, one_hot, overlay
from fflib.core.layers import Layer, Response, forward_pass, goodness
from fflib.core.model import GoodnessModel, LayerSetting


class Network(GoodnessModel):
    """Hidden layers that read an image together with a label."""

    methods: tuple[str, ...] = ("fast", "slow", "hybrid")
    shortlist = 3  # how many labels the hybrid method tries

    def __init__(
        self,
        shape: Sequence[int],
        classes: Sequence[Any],
        widths: Sequence[int],
        encoding: Encoding = overlay,
        first_read: int = 2,
        classify: str = "fast",
        generator: torch.Generator | None = None,
        layer: LayerSetting = Layer,
        **arguments: Any,
    ) -> None:
        arguments |= {"encoding": encoding, "classify": classify}
        super().__init__(shape, classes, widths, first_read, layer, **arguments)
        self.encoding, self.classify = encoding, classify
        blank = encoding(torch.zeros(1, math.prod(shape)), torch.zeros(1, len(classes)))
        self.add_layers(blank.shape[1], generator)
        self.readout = self.blank_readout()

    def labelled(self, images: Tensor, *label_sets: Tensor | None) -> Tensor:
        """The images under each set of labels, one set below another. None is the neutral label."""
        flat, classes, inputs = images.flatten(1), len(self.classes), []
        blank = flat.new_zeros(flat.shape[0], classes)
        for labels in label_sets:
            codes = blank + (1 / classes if labels is None else one_hot(labels, classes))
            inputs.append(self.encoding(flat, codes))
        return torch.cat(inputs)

    def respond(self, images: Tensor, *label_sets: Tensor | None) -> list[Response]:
        """Show the images under each set of labels, in a single pass."""
        return forward_pass(self.layers, self.labelled(images, *label_sets))

    def fast(self, images: Tensor) -> Tensor:
        """One pass with the neutral label. The scores are the read-out's logits."""
        return self.features(self.respond(images, None)) @ self.readout.T

    def slow(self, images: Tensor, candidates: Tensor) -> Tensor:
        """One pass for each column of candidate labels. The scores are the summed goodness."""
        tables = [goodness(self.respond(images, labels)[self.read]) for labels in candidates.T]
        return torch.stack(tables, dim=2).sum(dim=0)

    def hybrid(self, images: Tensor) -> Tensor:
        """The slow method on the fast method's favourites. The other labels score -inf."""
        logits = self.fast(images)
        best = logits.topk(min(self.shortlist, len(self.classes))).indices
        return torch.full_like(logits, -torch.inf).scatter(1, best, self.slow(images, best))

    def score_batch(self, images: Tensor, classify: str) -> Tensor:
        if classify == "slow":
            return self.slow(images, self.every_label(images))
        return self.fast(images) if classify == "fast" else self.hybrid(images)
