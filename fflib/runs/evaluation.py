"""A model's errors, on examples that it was never trained on."""

from typing import Any

import torch

from fflib.core.classifier import Classifier, require_model
from fflib.core.examples import Dataset, Split
from fflib.data.sources import NAMES
from fflib.errors import InputError, enough_memory
from fflib.runs.migration import trained_on
from fflib.runs.origins import data_for, hashes_for


@enough_memory()
def evaluate(model: Classifier, data: Any = None, label: str | None = None) -> dict[str, Any]:
    """Error rates in percent, computed in full precision.

    By default the data is the named data set or the file that the model was trained on. Of other
    data, every example is tested but those that the model was trained or validated on. If the
    data brings its own test part, that is used.

    Returns:
        `errors[method][split]` for every method, on the validation and the test split;
        `test_error`, that of the model's own method; `class_errors`, the same for each class;
        and the number of `examples` in each split, with those left out as `trained on`.
    """
    require_model(model)
    splits, left_out = unseen(model, data_for(model, data, label))
    wrong = {
        method: {name: model.mistakes(split, method) for name, split in splits.items()}
        for method in model.methods
    }
    sizes = {name: len(split.labels) for name, split in splits.items()}
    errors = {
        method: {name: 100 * len(each) / sizes[name] for name, each in found.items()}
        for method, found in wrong.items()
    }
    by_class = {}
    if "test" in splits:
        truth = model.preprocessor.targets(splits["test"], model.classes)
        missed = truth[wrong[model.classify]["test"]].bincount(minlength=len(model.classes))
        counts = zip(model.classes, missed.tolist(), truth.bincount().tolist())
        by_class = {label: 100 * misses / count for label, misses, count in counts if count}
    return {
        "test_error": errors[model.classify].get("test"),
        "errors": errors,
        "class_errors": by_class,
        "examples": sizes | {"trained on": left_out},
    }


def unseen(model: Classifier, data: Dataset) -> tuple[dict[str, Split], int]:
    """The splits to report on, and how many examples were left out for having been trained on."""
    splits, seen = data.held_out, model.hashes or {}
    # A named data set's splits are fixed, and figures on them must compare with published ones.
    fixed = data.name in NAMES and data.name == (model.origin or {}).get("name")
    if fixed or (splits and not seen and trained_on(model, data)):
        return splits, 0
    if pooled := not splits or "test" in data.rows:  # No test part came with the data.
        own = [data.splits[name] for name in data.rows or ["train"] if name in data.splits]
        images, labels = map(torch.cat, zip(*own))
        splits = {name: split for name, split in splits.items() if name not in data.rows}
        splits["test"] = data.train._replace(images=images, labels=labels)
    found, left_out, none = {}, 0, torch.zeros(0, dtype=torch.long)
    for name, split in splits.items():
        keys = hashes_for(model, split)
        fresh = ~torch.isin(keys, seen.get("train", none))
        left_out += int((~fresh).sum())
        masks = {name: fresh}
        if pooled and name == "test":
            validated = torch.isin(keys, seen.get("validation", none))
            masks = {"validation": fresh & validated, "test": fresh & ~validated}
        for part, mask in masks.items():
            if mask.any() and part not in found:
                found[part] = split._replace(images=split.images[mask], labels=split.labels[mask])
    if not found:
        raise InputError("the model was trained on all of these examples, so none is left to test")
    return found, left_out


def tested(model: Classifier, data: Dataset, every_method: bool) -> dict[str, Any]:
    """A seed's errors, and the test examples that it gets wrong, by which two arms are paired."""
    own, errors, mistakes = model.classify, dict[str, Any](), dict[str, Any]()
    for method in model.methods if every_method else [own]:
        wrong = {name: model.mistakes(split, method) for name, split in data.held_out.items()}
        errors[method] = {k: 100 * len(x) / len(data.splits[k].labels) for k, x in wrong.items()}
        # A poor method's list would be long, and no comparison with it is close.
        if data.test and (method == own or errors[method]["test"] < 10):
            mistakes[method] = wrong["test"].tolist()
    return {
        "classify": own,
        "test_error": errors[own].get("test"),
        "errors": errors,
        "test_examples": data.test and len(data.test.labels),
        "misclassified": mistakes.pop(own, None),
        "misclassified_by": mistakes,
    }
