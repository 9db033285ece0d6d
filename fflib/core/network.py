"""The thesis' network: hidden layers, a linear read-out, and three ways to classify."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from fflib.core.labels import Encoding, overlay
from fflib.core.layers import Layer, Response, forward_pass, goodness
from fflib.core.model import GoodnessModel, LayerSetting
from fflib.core.plain import PLAIN, Engine, Passes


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

    def respond(
        self, images: Tensor, *label_sets: Tensor | None, run: Callable[..., Any] = forward_pass
    ) -> list[Response]:
        """Show the images under each set of labels, where None is the neutral label.

        The sets' examples are stacked, and make a single pass.
        """
        flat, classes, inputs = images.flatten(1), len(self.classes), []
        blank = flat.new_zeros(flat.shape[0], classes)
        for labels in label_sets:
            if labels is None:
                codes = blank + 1 / classes
            else:  # One-hot.
                codes = blank + (labels[:, None] == torch.arange(classes, device=flat.device))
            inputs.append(self.encoding(flat, codes))
        return run(self.layers, torch.cat(inputs))

    def passes(self, images: Tensor, engine: Engine = PLAIN) -> Passes:
        """`respond`, as a function of the labels alone."""
        return engine.passes(self, images)

    def fast(self, present: Passes) -> Tensor:
        """One pass with the neutral label. The scores are the read-out's logits."""
        return self.features(present(None)) @ self.readout.T

    def slow(self, present: Passes, candidates: Tensor) -> Tensor:
        """One pass for each column of candidate labels. The scores are the summed goodness."""
        totals = [goodness(present(labels)[self.read]).sum(dim=0) for labels in candidates.T]
        return torch.stack(totals, dim=1)

    def hybrid(self, present: Passes) -> Tensor:
        """The slow method on the fast method's favourites. The other labels score -inf."""
        logits = self.fast(present)
        best = logits.topk(min(self.shortlist, len(self.classes))).indices
        return torch.full_like(logits, -torch.inf).scatter(1, best, self.slow(present, best))

    def every_label(self, images: Tensor) -> Tensor:
        """All the labels as candidates for each image: example × class."""
        return torch.arange(len(self.classes), device=images.device).expand(images.shape[0], -1)

    def score_batch(self, images: Tensor, classify: str, engine: Engine) -> Tensor:
        present = self.passes(images, engine)
        if classify == "slow":
            return self.slow(present, self.every_label(images))
        return self.fast(present) if classify == "fast" else self.hybrid(present)
