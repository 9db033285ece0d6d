"""A table's columns as numbers. Each holds measurements, categories, or nothing to learn from."""

import re
from typing import Any, Protocol

import numpy as np

from fflib.data.splits import is_sorted
from fflib.data.table_cells import code, number
from fflib.data.values import require_size, some, spelling
from fflib.errors import InputError

MAX_CATEGORIES = 100  # in a column. Rarer ones are read as gaps.
IDENTIFIER = re.compile(
    r"(?i:|idx|index|row|name|file.?(name)?|path|unnamed: \d+|(.*[ _.-])?(id|no\.?|nr\.?|number))"
    r"|.*[a-z]I[dD]"
)
MEASURED = re.compile(r"(?i).*(\(.+\)|(?<![a-z])(age|date|day|hour|month|time|week|year)).*")


class Columns(Protocol):
    """What is known of the training table."""

    columns: list[str]
    categories: dict[str, list[str]]

    @property
    def width(self) -> int:
        """The number of features. Pictures have none."""


def read_columns(
    frame: Any, like: Columns | None, labels: Any = None, decimal: str = "."
) -> tuple[np.ndarray, list[str], dict[str, list[str]], list[str]]:
    """The values, with NaN in the gaps; the columns' names; their categories; and a summary.

    `like` has already settled which columns count, so that a short table is read as a long one.
    """
    require_size(*frame.shape)
    named = all(isinstance(name, str) for name in frame.columns)
    names = [name.strip() if named else name for name in frame.columns]
    order = like and named and places(like, [name.casefold() for name in names])
    values = np.empty((len(frame), len(order or names)), order="F")
    kept, categories, left_out = list[Any](), dict[str, list[str]](), list[str]()
    for i in order or range(len(names)):
        column, place = frame.iloc[:, i], str(len(kept))
        x, words, worded = read_cells(column, decimal)
        if like and (order or len(names) == like.width):
            is_category = place in like.categories
        else:
            # Among 1, 2 and 3, "4+" is a category. Among measurements, a word is a slip.
            share = worded.sum() / max(1, (~np.isnan(x)).sum())
            is_category = share > 0.5 or (share > 0.05 and len(words) <= 12)
            if reason := why_useless(names[i], x, words if is_category else [], labels):
                left_out.append(f"{names[i]!r} ({reason})")
                continue
        if (bad := np.isinf(x) | (worded & (not is_category))).any():
            row = int(bad.argmax())
            raise InputError(
                f"row {column.index[row]}, column {names[i]!r} has {str(column.iloc[row])[:40]!r}, "
                f"where a number such as 1{decimal}5 should be"
            )
        if is_category:
            categories[place] = words
        values[:, len(kept)] = x
        kept.append(names[i])
    if not kept:
        raise InputError(
            f"there is no column of features: left out {', '.join(left_out) or 'none'}"
        )
    notes = [f"Features: {some(kept)}"]
    notes += [f"Categories in: {some([kept[int(i)] for i in categories])}"] * bool(categories)
    notes += [f"Left out: {', '.join(left_out)}"] * bool(left_out)
    return values[:, : len(kept)], [x.casefold() for x in kept] if named else [], categories, notes


def places(like: Columns, given: list[str]) -> list[int] | None:
    """Where each training column is among those given, or None to take them as they come."""
    place = {name: i for i, name in enumerate(given)}
    missing = [name for name in like.columns if name not in place]
    # Pixels go by many names, but features do not.
    if given and missing and like.width:
        raise InputError(f"the training table had a column {missing[0]!r}, and this has not")
    if missing or len(set(like.columns)) < len(like.columns):
        return None
    return [place[name] for name in like.columns]


def read_cells(column: Any, decimal: str) -> tuple[np.ndarray, list[str], np.ndarray]:
    """A number for each cell; the different cells as text; and which cells are words."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan), [], np.zeros(len(column), bool)
    which, cells = column.astype(object).factorize()  # A gap is -1, and so takes the last entry.
    found = [number(decimal if isinstance(x, str) else ".", str(x)) for x in cells] + [np.nan]
    words = [spelling(cell) if x is None else repr(x) for cell, x in zip(cells, found)]
    values = np.array([code(word) if x is None else x for word, x in zip([*words, ""], found)])
    return values[which], sorted({*words} - {"nan"}), np.array([x is None for x in found])[which]


def why_useless(name: Any, x: np.ndarray, words: list[str], labels: Any) -> str | None:
    filled = x[np.isfinite(x)]
    if not len(filled):
        return "empty"
    remarks = 2 * len(filled) < len(x) and any(" " in word for word in words)
    if remarks or len(words) > max(len(filled) / 2, 5):
        return "free text"
    if str(name).casefold() == "id":
        return "identifier"
    if words or (filled % 1).any() or len(np.unique(filled)) <= max(0.9 * len(x), 5):
        return None
    if IDENTIFIER.fullmatch(str(name)):
        return "identifier"
    if np.ptp(filled) > 2 * len(x) or MEASURED.fullmatch(str(name)):
        return None
    # It counts up. In a table that was sorted by class, that would give the class away.
    classes = np.unique(np.asarray(labels, str), return_inverse=True)[1]
    leaks = classes.shape == x.shape and is_sorted(classes[x.argsort()], 10)
    unnamed = not isinstance(name, str) and len(x) > 5 and (np.diff(x) == 1).all()
    return "row number" if leaks or unnamed else None
