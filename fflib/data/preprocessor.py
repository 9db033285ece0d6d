"""The one preprocessor. It is fitted on the training examples, and stored in the model."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from fflib.core.examples import Preprocessor, Split
from fflib.data.columns import MAX_CATEGORIES, places
from fflib.data.inputs import Inputs, background_of, spread_out
from fflib.data.parts import Part, read_examples
from fflib.data.table_cells import code
from fflib.data.values import as_array, as_batch, indices
from fflib.errors import InputError, warn_of

NINES = {10**n - 1 for n in range(3, 10)}  # People write -999 or 9999 where a value is missing.


@dataclass
class Fitted(Preprocessor):
    """It standardises features, and gives pictures MNIST's form: ink up to 1 on paper of 0.

    Attributes:
        columns: The names of a table's columns, in lower case.
        categories: The words of each column that has them, by its number. Each gets an input.
        missing: For each column, a number such as -9999 that stands for a gap; or None.
        centre: What is subtracted from each column. Pictures have none.
        spread: What each is then divided by.
        paper: The value of a picture that becomes 0.
        ink: The value that becomes 1.
        folders: For each class folder's name, its label.
        inputs: The range of the training pictures as they came, or of the standardised features.
    """

    columns: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)
    missing: list[float | None] = field(default_factory=list)
    centre: list[float] = field(default_factory=list)
    spread: list[float] = field(default_factory=list)
    paper: float = 0.0
    ink: float = 1.0
    folders: dict[str, Any] = field(default_factory=dict)
    inputs: Inputs | None = None

    @property
    def width(self) -> int:
        return len(self.centre)

    def read(self, examples: Any, shape: Sequence[int]) -> Tensor:
        part = examples if isinstance(examples, Part) else read_examples(examples, like=self)
        values = part.values
        if part.columns != self.columns and (order := places(self, part.columns)):
            values = values.reshape(len(values), -1)[:, order]
        shape = (self.width,) if self.width else tuple(shape)
        if values.size == math.prod(shape) and (values.shape[:1] != (1,) or values.ndim == 1):
            values = values[None]
        batch = as_batch(
            values.reshape(len(values), -1) if self.width and values.ndim > 2 else values
        )
        if not self.width:
            batch = in_shape(as_images(batch, self.inputs.high if self.inputs else 1), shape)
        elif batch.shape[1:].numel() != shape[0]:
            raise InputError(
                f"expected rows of {shape[0]} values, as in the training table, "
                f"not the shape {values.shape}"
            )
        return batch.reshape(-1, *shape)

    def transform(self, batch: Tensor) -> Tensor:
        if not self.width:
            unchanged = (self.paper, self.ink) == (0, 1)
            return batch if unchanged else (batch - self.paper) / (self.ink - self.paper)
        x = batch.reshape(-1, self.width)
        z = (x - x.new_tensor(self.centre)).div_(x.new_tensor(self.spread))
        z = z.masked_fill_(self.gaps(x), 0)  # That is the mean of the training rows.
        if not self.categories:
            return z
        one_hot = [
            x[:, int(i), None] == x.new_tensor(list(map(code, words)))
            for i, words in self.categories.items()
        ]
        numeric = [i for i in range(self.width) if str(i) not in self.categories]
        return torch.cat([z[:, numeric], *one_hot], dim=1)

    def gaps(self, rows: Tensor) -> Tensor:
        missing = [math.nan if x is None else x for x in self.missing] or [math.nan]
        return rows.isnan() | (rows == rows.new_tensor(missing))

    def warn_if_unlike(self, batch: Tensor) -> None:
        some = spread_out(batch)
        if self.inputs and (
            fault := self.inputs.mismatch(self.transform(some) if self.width else some)
        ):
            warn_of(fault)

    def targets(self, labels: Any, classes: Sequence[Any]) -> Tensor:
        if not isinstance(labels, Split):
            return indices(as_array(labels, "labels").ravel().tolist(), classes, "given")
        theirs = getattr(labels.preprocessor, "folders", {})
        names = self.relabel(labels.classes or classes, theirs, classes)
        return indices(names, classes, "data set's")[labels.labels]

    def relabel(self, labels: Sequence[Any], folders: dict[str, Any], classes: Any) -> list[Any]:
        """Another split's labels as ours. Each `ImageFolder` numbers its own folders from 0."""
        name_of = {label: name for name, label in folders.items()}
        names = [name_of.get(label, label) for label in labels]
        if self.folders:
            return [self.folders.get(name, name) for name in names]
        return names if isinstance(classes[0], str) else list(labels)


def fit_pictures(images: Tensor, part: Part) -> Fitted:
    low, high, *_, paper = inputs = Inputs.of(images)
    if paper is None:  # Photographs are only scaled, and stay centred if they came so.
        paper, ink = (0.0 if high <= 1 else max(0.0, low)), max(high, -low)
    else:
        ink = high if inputs.light_on_dark else low
    if ink == paper or (abs(paper) < 0.05 and 0.5 < ink < 1.5):
        paper, ink = 0.0, 1.0  # They have MNIST's form already.
    return Fitted(part.columns, paper=paper, ink=ink, folders=part.folders, inputs=inputs)


def fit_features(rows: Tensor, part: Part) -> Fitted:
    fitted = Fitted(part.columns)
    for i, column in enumerate(rows.T):
        x = column[~column.isnan()].double()
        if words := part.categories.get(str(i)):
            counts = Counter(x.tolist())
            known = sorted(filter(lambda w: counts[code(w)], words), key=lambda w: -counts[code(w)])
            fitted.categories[str(i)] = sorted(known[:MAX_CATEGORIES])
        fitted.missing.append(missing := None if words or not len(x) else gap_marker(x))
        x = x if missing is None else x[x != missing]
        spread, centre = torch.std_mean(x if len(x) else x.new_zeros(1), correction=0)
        fitted.centre.append(centre.item())
        fitted.spread.append(spread.item() or 1.0)
    fitted.inputs = Inputs.of(fitted.transform(rows))
    return fitted


def gap_marker(column: Tensor) -> float | None:
    """A number of nines alone, if it lies far outside all the others."""
    for end in (column.min().item(), column.max().item()):
        rest = column[column != end] if abs(end) in NINES else column
        if len(rest) and (rest - end).abs().min() > 3 * (rest.max() - rest.min()) > 0:
            return end
    return None


def picture_shape(batch: Tensor) -> tuple[int, ...] | None:
    """The shape of an example if it is a picture, even in a flat row. Features have none."""
    shape = tuple(length for length in batch.shape[1:] if length > 1)
    if len(shape) > 1:
        return shape
    some = spread_out(batch.flatten(1), 2000)
    width = some.shape[1]
    side = next((s for n in (1, 3) if n * (s := math.isqrt(width // n)) ** 2 == width), 0)
    low, high = some.aminmax()
    # Pixels share one range, which many of them span. Features of one range have no border.
    if side < 8 or not (some.amax(0) - some.amin(0) > (high - low) / 2).float().mean() > 0.25:
        return None
    photographs = side >= 16 and low >= 0 and any(0.75 * x <= high <= x for x in (1, 255))
    if not (photographs or background_of(some.view(len(some), -1, side, side)) is not None):
        return None
    return (side, side) if width == side**2 else (width,)


def as_images(batch: Tensor, high: float = 1) -> Tensor:
    """Whole numbers up to 255 are bytes, if they are far above the `high` that is expected."""
    least, most = batch.aminmax()
    if most.isnan():
        raise InputError("the images contain NaN")
    if least >= 0 and 2 * high < most <= 255 and not spread_out(batch).float().frac().any():
        return batch / 255
    return batch.float()


def in_shape(batch: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Flat images fit any shape of their size, and colour channels may come first or last."""
    given = tuple(length for length in batch.shape[1:] if length > 1)
    batch = batch.reshape(-1, *given or [1])
    flat = 1 in (len(given), len(shape)) and math.prod(given) == math.prod(shape)
    if flat or given == tuple(length for length in shape if length > 1):
        return batch
    for here, there in [(3, 1), (1, 3)] if batch.ndim == 4 else []:
        if batch.shape[here] <= 4 and batch.movedim(here, there).shape[1:] == shape:
            return batch.movedim(here, there).contiguous()
    raise InputError(f"expected images of shape {shape}, not {given}")
