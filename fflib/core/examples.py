"""All that the algorithm knows of data. `fflib.data` reads it, and fits the preprocessor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from fflib.errors import InputError

Alteration = Callable[[Tensor, torch.Generator], Tensor]


def altered(setting: str, alter: Alteration, images: Tensor, generator: torch.Generator) -> Tensor:
    """A batch after a random change, such as an augmentation."""
    result = alter(images, generator)
    if (shape := getattr(result, "shape", None)) != images.shape:
        found = tuple(shape) if shape is not None else f"a {type(result).__name__}"
        raise InputError(
            f"{setting} must keep the batch's shape, {tuple(images.shape)}, not {found}"
        )
    return result


class Preprocessor:
    """Turns examples as the user has them into a network's inputs. This one changes nothing."""

    inputs: Any = None  # the range of the training examples

    def read(self, examples: Any, shape: Sequence[int]) -> Tensor:
        """One example or many as a batch, still in their own units, for a model of this shape."""
        batch = examples.images if isinstance(examples, Split) else examples
        return torch.as_tensor(batch, dtype=torch.float32).reshape(-1, *shape)

    def transform(self, batch: Tensor) -> Tensor:
        """The network's inputs, in torch operations alone."""
        return batch

    def warn_if_unlike(self, batch: Tensor) -> None:
        """Speak up if a batch is plainly on another scale than the training examples."""

    def targets(self, labels: Any, classes: Sequence[Any]) -> Tensor:
        """The place among the classes of each of some labels, or of a split's."""
        if isinstance(labels, Split):
            return labels.labels
        given = torch.as_tensor(labels).ravel().tolist()
        return torch.tensor([classes.index(label) for label in given])


class Examples(NamedTuple):
    images: Tensor
    labels: Tensor


class Split(Examples):
    """A pair: images or rows, and labels as indices into the `classes` of their data set."""

    classes: tuple[Any, ...] | None = None
    preprocessor = Preprocessor()  # It knows the names of the columns.

    def _replace(self, **changes: Tensor) -> Self:
        copy = super()._replace(**changes)
        vars(copy).update(vars(self))
        return copy


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What `fflib.dataset` returns. Printing it says what was read.

    Attributes:
        classes: The user's own labels, sorted.
        name: The name or the path that it was loaded by, if any.
        label: The label's column, if it is a table.
        rows: If the library did the splitting, where each split's examples stood in the source.
        notes: What was read, and what was left out.
    """

    classes: tuple[Any, ...]
    train: Split
    validation: Split | None = None
    test: Split | None = None
    name: str | None = None
    label: str | None = None
    rows: dict[str, Tensor] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one example."""
        return tuple(self.train.images.shape[1:])

    @property
    def held_out(self) -> dict[str, Split]:
        """The validation and test splits, as far as they exist, by name."""
        splits = {"validation": self.validation, "test": self.test}
        return {name: split for name, split in splits.items() if split is not None}

    @property
    def splits(self) -> dict[str, Split]:
        return {"train": self.train, **self.held_out}

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(split.labels)} {name}" for name, split in self.splits.items())
        headline = f"Dataset({sizes}; shape {self.shape}; {len(self.classes)} classes)"
        return "\n  ".join([headline, *self.notes])
