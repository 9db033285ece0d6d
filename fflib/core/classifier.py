"""What every trained model can do, however it learned."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fflib.core.calibration import centred, fit_temperature
from fflib.core.examples import Preprocessor, Split
from fflib.errors import InputError, require_choice


class Classifier(nn.Module):
    """Scores images and names their classes.

    `model(images)` gives the scores of a tensor of floats in torch operations alone, so that
    `torch.export` can follow it. The other functions take images in any form. All of them
    take examples in their own units, and apply the `preprocessor`.

    A subclass sets `methods` and `classify`, and defines `score_batch`. It passes on its other
    arguments by name, so that `fflib.load` can make it again.

    Attributes:
        shape: The shape of one input to the network, after the preprocessor.
        classes: The user's own labels, in the order of the scores' columns.
        methods: The ways in which it can classify, such as the thesis' fast method,
            the cheapest first.
        classify: The one among them that is used unless another is named.
        preprocessor: What was fitted on the training examples. Its `transform` turns a batch into
            the network's inputs.
    """

    methods: tuple[str, ...]
    classify: str
    depth = 0  # how many layers can classify alone
    needs_labels = True
    temperature: float | None = None
    preprocessor = Preprocessor()
    origin: dict[str, Any] | None = None  # which data set it was trained on
    hashes: dict[str, Tensor] | None = None  # of its training and validation examples

    def __init__(self, shape: Sequence[int], classes: Sequence[Any], **arguments: Any) -> None:
        super().__init__()
        self.shape, self.classes = tuple(shape), tuple(classes)
        if self.needs_labels and not classes:
            raise InputError("this recipe needs labels; give a pair (images, labels), or try masks")
        self.arguments = {"shape": self.shape, "classes": self.classes, **arguments}  # to rebuild

    @property
    def inputs(self) -> Any:
        """The range of the training inputs, from `low` to `high`, and their `background`."""
        return self.preprocessor.inputs

    def score_batch(self, images: Tensor, classify: str) -> Tensor:
        """The scores of one batch that is already on the model's device."""
        raise NotImplementedError

    def layer_scores(self, images: Tensor) -> Tensor:
        """The same for each layer alone: layer × image × class."""
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        inputs = self.preprocessor.transform(images).to(next(self.parameters()).dtype)
        return self.score_batch(inputs.reshape(-1, *self.shape), self.classify)

    def prepare(self, images: Any) -> Tensor:
        """One example or many, in any form that `fflib.dataset` takes, as the network's inputs."""
        batch = self.preprocessor.read(images, self.shape)
        self.preprocessor.warn_if_unlike(batch)
        return self.preprocessor.transform(batch).float()

    @contextmanager
    def testing(self, images: Any) -> Iterator[Iterator[Tensor]]:
        """The images in batches on the model's device, with gradients and any dropout off."""
        like, modes = next(self.parameters()), {part: part.training for part in self.modules()}
        batches = self.prepare(images).split(250)  # Bounds the memory, and stays in the cache.
        self.eval()
        try:
            with torch.no_grad():
                yield (batch.to(like) for batch in batches)
        finally:
            for part, mode in modes.items():
                part.training = mode

    def scores(self, images: Any, method: str | None = None) -> Tensor:
        """A table, image × class, whose highest entry in each row is the prediction.

        `method` is one of `methods`; or "layer-2", say, for that layer's goodness alone.
        """
        if not self.classes:
            raise InputError("this model learned with no labels, so it has no classes; use embed")
        method, alone = method or self.classify, [f"layer-{n + 1}" for n in range(self.depth)]
        require_choice("method", method, list(dict.fromkeys([*self.methods, *alone])))
        with self.testing(images) as batches:
            if method in self.methods:
                return torch.cat([self.score_batch(x, method) for x in batches]).cpu()
            return torch.cat([self.layer_scores(x)[alone.index(method)] for x in batches]).cpu()

    def predict(self, images: Any, method: str | None = None) -> np.ndarray:
        """The label of each image, from among `classes`."""
        return np.asarray(self.classes)[self.scores(images, method).argmax(dim=1).numpy()]

    def predict_proba(self, images: Any) -> np.ndarray:
        """The probability of each of `classes` for each image, as `calibrate` last set them."""
        if self.temperature is None:
            raise InputError("this model is not calibrated; call model.calibrate(data.validation)")
        return (centred(self.scores(images)) / self.temperature).softmax(dim=1).numpy()

    def calibrate(self, split: Split) -> None:
        """Fit the `temperature` of its probabilities to some examples. A run does so at its end."""
        self.temperature = fit_temperature(self.scores(split), self.targets(split))

    def targets(self, split: Split) -> Tensor:
        if not isinstance(split, Split):
            raise InputError(f"expected a split, such as data.test, not {type(split).__name__}")
        return self.preprocessor.targets(split, self.classes)

    def mistakes(self, split: Split, method: str | None = None) -> Tensor:
        """The indices of the examples of a split that the model gets wrong."""
        return (self.targets(split) != self.scores(split, method).argmax(dim=1)).nonzero().flatten()

    def error(self, split: Split, method: str | None = None) -> float:
        """The percentage of a split that the model gets wrong."""
        return 100 * len(self.mistakes(split, method)) / len(split.labels)


def require_model(model: object) -> None:
    if isinstance(model, Classifier):
        return
    remedy = "such as fflib.train(...).model"
    if isinstance(getattr(model, "model", None), Classifier):
        remedy = "so pass its .model"
    elif isinstance(model, str | os.PathLike):
        remedy = "which fflib.load(path) or fflib.pretrained(name) gives"
    raise InputError(f"this is a {type(model).__name__}; expected a model, {remedy}")
