"""The one way from what was read to a data set: split it, and fit the preprocessor."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from fflib.core.classifier import Classifier
from fflib.core.examples import Dataset, Split
from fflib.data.parts import Part, read_pair
from fflib.data.preprocessor import Fitted, as_images, fit_features, fit_pictures, picture_shape
from fflib.data.splits import SEVENTHS, hashes, hold_out
from fflib.data.values import as_batch, as_labels, indices, require_few, some, spelling
from fflib.errors import InputError


def as_dataset(train: Any, validation: Any = None, test: Any = None) -> Dataset:
    """From pairs of images and labels, with nothing more held out."""
    pairs = {"train": train, "validation": validation, "test": test}
    return assemble({name: read_pair(x) for name, x in pairs.items() if x is not None})


def examples_in(part: Part) -> tuple[Tensor, Callable[[Tensor, Part], Fitted]]:
    """The examples as pictures or as rows of features, and the way to fit their preprocessor."""
    batch = as_batch(part.values)
    if shape := None if part.categories else picture_shape(batch):
        return as_images(batch.reshape(-1, *shape)), fit_pictures
    return batch.flatten(1), fit_features


def unlabelled(part: Part, model: Classifier | None) -> Dataset:
    """A data set with no classes. Its labels are all 0, and mean nothing."""
    batch, fit = examples_in(part)
    train = Split(batch, torch.zeros(len(batch), dtype=torch.long))
    train.classes, train.preprocessor = (), model.preprocessor if model else fit(batch, part)
    return Dataset((), train)


def assemble(
    parts: dict[str, Part],
    split: bool = False,
    model: Classifier | None = None,
    classes: tuple[Any, ...] | None = None,
) -> Dataset:
    """With `split`, what the parts lack is held out. A model brings its own preprocessor."""
    whole, fitted = parts.pop("train"), model and model.preprocessor
    if model and isinstance(fitted, Fitted):
        batch, classes = fitted.read(whole, model.shape), model.classes
        labels = fitted.relabel(
            as_labels(whole.labels, len(batch), "train"), whole.folders, classes
        )
    else:
        batch, fit = examples_in(whole)
        labels = as_labels(whole.labels, len(batch), "train")
        classes = classes or as_classes(labels)
        if split and len(classes) == len(labels):
            raise InputError("no label occurs twice; are the labels names or measurements?")
    whole.values = whole.values[:0].copy()  # A large file should not be in memory three times.
    targets = indices(labels, classes, "data set's")
    rows = hold_out(batch, targets, SEVENTHS.keys() - parts.keys()) if split else {}
    pairs = {name: (batch[each], targets[each]) for name, each in rows.items() if len(each)}
    pairs = pairs or {"train": (batch, targets)}
    batch = pairs["train"][0]
    if not isinstance(fitted, Fitted):
        fitted = fit(batch, whole)
    for name, part in parts.items():
        try:
            images = fitted.read(part, batch.shape[1:])
        except InputError as error:
            raise InputError(f"in the {name} split, {error}") from None
        theirs = fitted.relabel(as_labels(part.labels, len(images), name), part.folders, classes)
        pairs[name] = images, indices(theirs, classes, name)
        if split and part.folders:  # Files have no order, so every copy of them gets this one.
            order = torch.from_numpy(hashes(images).argsort(kind="stable"))
            pairs[name] = images[order], pairs[name][1][order]
    splits = {name: Split(*pair) for name, pair in pairs.items()}
    for each in splits.values():
        each.classes, each.preprocessor = classes, fitted
    notes = tuple(summary(whole, labels, classes, fitted, batch))
    given = splits.pop("train"), splits.get("validation"), splits.get("test")
    return Dataset(classes, *given, label=whole.label, rows=rows, notes=notes)


def as_classes(labels: Any) -> tuple[Any, ...]:
    """A word that is typed in several ways is one class, under its commonest spelling."""
    counts = Counter(as_labels(labels := list(labels), len(labels), "classes"))
    ranked = sorted(counts, key=lambda label: (counts[label], label))
    classes = tuple(sorted({spelling(label): label for label in ranked}.values()))
    if len(classes) < 2:
        raise InputError(
            "training needs at least two classes, and the labels have one class; if others are "
            "still to come, list them all with classes="
        )
    require_few(len(classes))
    return classes


def summary(
    whole: Part, labels: list[Any], classes: tuple[Any, ...], fitted: Fitted, train: Tensor
) -> list[str]:
    notes, counts = list(whole.notes), Counter(labels)
    if whole.label or whole.folders:
        notes.insert(bool(whole.label), f"Classes: {some(classes)}")
    if others := [label for label in counts if isinstance(label, str) and label not in classes]:
        notes.append(f"Read as other spellings of a class: {some(others)}")
    if len(labels) > 20 * len(classes) and (lone := [x for x in classes if counts[x] == 1]):
        notes.append(f"Classes with one example: {some(lone)}")
    if markers := sorted({f"{x:.0f}" for x in fitted.missing if x is not None}):
        notes.append(f"Read as gaps: {', '.join(markers)}")
    if fitted.width and (gaps := int(fitted.gaps(train).sum())):
        notes.append(f"Gaps in the training rows: {gaps}")
    return notes
