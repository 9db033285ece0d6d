"""A model file that also holds all that is needed to go on training."""

from pathlib import Path
from typing import Any

from torch import Tensor

from fflib.core.loop import Learner
from fflib.errors import InputError
from fflib.runs import migration
from fflib.runs.files import read_tensors, write_tensors
from fflib.runs.fingerprint import alike, differences
from fflib.runs.models import pack, section

Fingerprints = dict[str, list[float]]  # by the kind of device, since each draws its own numbers


def save_checkpoint(
    path: Path,
    learner: Learner,
    identity: dict[str, Any],
    history: list[dict[str, Any]],
    fingerprints: Fingerprints,
) -> None:
    header, tensors = pack(learner.model)
    numbers: dict[str, Any] = {}
    for i, optimiser in enumerate(learner.optimisers):
        for j, state in optimiser.state_dict()["state"].items():
            for name, value in state.items():
                (tensors if isinstance(value, Tensor) else numbers)[f"optimiser/{i}/{j}/{name}"] = (
                    value
                )
    header |= {
        "run": identity,
        "history": history,
        "fingerprints": fingerprints,
        "numbers": numbers,
    }
    try:
        write_tensors(path, header, tensors)
    except TypeError:
        raise InputError("an optimiser's state may hold only tensors and plain numbers") from None


def restore_checkpoint(
    path: Path, learner: Learner, identity: dict[str, Any], fingerprints: Fingerprints
) -> list[dict[str, Any]]:
    """Put the learner back as it was, and return its history."""
    header, tensors = read_tensors(path)
    if not (isinstance(header.get("run"), dict) and isinstance(header.get("history"), list)):
        raise InputError(f"{path} is a model, not a checkpoint")
    causes = differences(migration.with_unstated(header["run"], identity), identity)
    stored = header.get("fingerprints", {})
    if not (causes or all(alike(stored.get(k, []), now) for k, now in fingerprints.items())):
        causes = ["the same settings, but other code or values inside a function or a class"]
    if causes:
        raise InputError(
            f"cannot resume {path}, whose run had {'; '.join(causes[:8])}. To train on from it, "
            "name a new folder and pass model=fflib.load(FILE), or --model FILE"
        )
    try:
        restore_state(learner, tensors | header.get("numbers", {}))
    except (AttributeError, KeyError, RuntimeError, ValueError):
        raise InputError(f"cannot resume {path}, whose weights do not fit this model") from None
    learner.epoch = len(header["history"])
    return header["history"]


def restore_state(learner: Learner, values: dict[str, Any]) -> None:
    learner.model.load_state_dict(section(values, "model/"))
    for i, optimiser in enumerate(learner.optimisers):
        saved = section(values, f"optimiser/{i}/")
        state = {int(j): section(saved, f"{j}/") for j in {key.split("/")[0] for key in saved}}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    for name, faded in section(values, "gradient/").items():
        migration.restore_momentum(learner, learner.model.get_parameter(name), faded)
