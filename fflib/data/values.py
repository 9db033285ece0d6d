"""Whatever holds numbers, as a NumPy array, and the limits on its size."""

from typing import Any

import numpy as np
import torch

from fflib.errors import InputError

MAX_IMAGE = 4_000_000  # values in one image: 1024 x 1024 in colour fits
MAX_VALUES = 2_000_000_000  # in one split: forty times MNIST, and 8 GB as float32
MAX_CLASSES = 10_000


def is_frame(values: Any) -> bool:
    """Whether it is a pandas data frame, without the cost of importing pandas."""
    return hasattr(values, "columns") and hasattr(values, "iloc")


def as_array(values: Any, name: str) -> np.ndarray:
    if torch.is_tensor(values):
        return (values.float() if values.dtype == torch.bfloat16 else values).numpy(force=True)
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the {name} do not all have the same shape") from None
    if array.dtype == object and is_frame(values):  # Nullable columns, or Booleans among numbers.
        kinds = {each.kind for each in values.dtypes}
        if kinds <= set("biuf"):
            whole = kinds <= set("iu") and not values.isna().any(axis=None)
            return values.to_numpy(int) if whole else values.to_numpy(float, na_value=np.nan)
    return array


def require_size(examples: int, values: int) -> None:
    if values > MAX_IMAGE:
        raise InputError(f"an image of {values:,} values is past the limit of {MAX_IMAGE:,}")
    if examples * values > MAX_VALUES:
        raise InputError(
            f"{examples:,} images of {values:,} values are past the limit of {MAX_VALUES:,} in all"
        )


def require_few(classes: int) -> None:
    if classes > MAX_CLASSES:
        raise InputError(
            f"{classes:,} classes are past the limit of {MAX_CLASSES:,}; "
            "are the labels measurements?"
        )
