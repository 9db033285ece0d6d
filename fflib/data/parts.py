"""What every reader returns, and the reader of whatever is already in memory."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fflib.core.examples import Split
from fflib.data.columns import Columns, read_columns
from fflib.data.torch_sets import folders_of, is_torch_set, read_torch_set
from fflib.data.values import as_array, is_pandas
from fflib.errors import InputError


@dataclass
class Part:
    """Some examples as they were read: neither split nor scaled."""

    values: np.ndarray
    labels: Any = None
    columns: list[str] = field(default_factory=list)  # their names, in lower case
    categories: dict[str, list[str]] = field(default_factory=dict)  # the words, by column number
    folders: dict[str, Any] = field(default_factory=dict)  # for each class folder, its label
    notes: list[str] = field(default_factory=list)
    label: str | None = None  # the label's column

    @property
    def width(self) -> int:
        return self.values.shape[1] if self.values.ndim == 2 else 0


def read_pair(examples: Any, like: Columns | None = None) -> Part:
    if is_torch_set(examples) or isinstance(examples, Split):
        return read_examples(examples)
    if not isinstance(examples, tuple | list) or len(examples) != 2:
        raise InputError("examples must be a pair (images, labels) or a torch data set")
    return read_examples(examples[0], examples[1], like)


def read_examples(examples: Any, labels: Any = None, like: Columns | None = None) -> Part:
    """A table is read `like` the training table, if there was one."""
    if is_torch_set(examples):
        images, labels = read_torch_set(examples)
        return Part(as_array(images, "images"), labels, folders=folders_of(examples))
    if isinstance(examples, Split):
        labels = examples.labels.numpy(force=True)
        known = vars(examples.preprocessor)
        return Part(
            as_array(examples.images, "images"),
            np.asarray(examples.classes)[labels] if examples.classes else labels,
            **{name: known[name] for name in ("columns", "categories", "folders") if known},
        )
    if not is_pandas(examples):
        values = as_array(examples, "images")
        if values.dtype.kind not in "OU" or values.ndim not in (1, 2) or not values.size:
            return Part(values, labels)
        import pandas as pd  # These rows have words among their numbers.

        examples = pd.DataFrame(np.atleast_2d(np.asarray(examples, object)))
    frame = examples.to_frame().T if examples.ndim == 1 else examples
    values, columns, categories, notes = read_columns(frame, like, labels)
    return Part(values, labels, columns, categories, notes=notes)
