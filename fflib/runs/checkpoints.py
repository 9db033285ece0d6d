"""A model file that also holds all that is needed to go on training."""

from pathlib import Path
from typing import Any

from torch import Tensor

from fflib.core.loop import Learner
from fflib.core.optimisers import MomentumDescent
from fflib.errors import InputError
from fflib.runs.files import read_tensors, write_tensors
from fflib.runs.models import pack, section
from fflib.runs.signatures import Signature, changed

UNSTATED = {"layer": "Layer", "threshold": 1.0}  # Format 1 had these values, and no such settings.


def save_checkpoint(
    path: Path,
    learner: Learner,
    identity: dict[str, Any],
    history: list[dict[str, Any]],
    signature: Signature | None = None,
) -> None:
    header, tensors = pack(learner.model)
    for i, optimiser in enumerate(learner.optimisers):
        for j, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{i}/{j}/{name}": value for name, value in state.items()}
    header |= {"run": identity, "history": history, "signature": signature}
    write_tensors(path, header, tensors)


def restore_checkpoint(
    path: Path, learner: Learner, identity: dict[str, Any], signature: Signature | None = None
) -> list[dict[str, Any]]:
    """Put the learner back as it was, and return its history."""
    header, tensors = read_tensors(path)
    if not (isinstance(header.get("run"), dict) and isinstance(header.get("history"), list)):
        raise InputError(f"{path} is a model, not a checkpoint")
    then = {"starting model": None} | header["run"]
    causes = differences(then, identity) or [
        f"another {name}" for name in changed(header.get("signature"), signature or {})
    ]
    if causes:
        raise InputError(
            f"cannot resume {path}, whose run had {'; '.join(causes[:8])}. To train on from it, "
            "name a new folder and pass model=fflib.load(FILE), or --model FILE"
        )
    try:
        restore_tensors(learner, tensors)
    except (AttributeError, KeyError, RuntimeError, ValueError):
        raise InputError(f"cannot resume {path}, whose weights do not fit this model") from None
    learner.epoch = len(header["history"])
    return header["history"]


def restore_tensors(learner: Learner, tensors: dict[str, Tensor]) -> None:
    learner.model.load_state_dict(section(tensors, "model/"))
    for i, optimiser in enumerate(learner.optimisers):
        saved = section(tensors, f"optimiser/{i}/")
        state = {int(j): section(saved, f"{j}/") for j in {key.split("/")[0] for key in saved}}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    for name, faded in section(tensors, "gradient/").items():
        restore_old_momentum(learner, learner.model.get_parameter(name), faded)


def restore_old_momentum(learner: Learner, weight: Tensor, faded: Tensor) -> None:
    """Format 1 kept Hinton's velocity as a gradient, times momentum / (1 - momentum)."""
    for optimiser in learner.optimisers:
        for group in optimiser.param_groups:
            owns = any(each is weight for each in group["params"])
            if owns and isinstance(optimiser, MomentumDescent) and (share := group["momentum"]):
                velocity = faded.to(weight).reshape(weight.shape) * ((1 - share) / share)
                optimiser.state[weight]["velocity"] = velocity


def differences(stored: dict[str, Any], current: dict[str, Any]) -> list[str]:
    """The stored settings that have changed."""
    found, unstated = [], {name: UNSTATED[name] for name in current if name in UNSTATED}
    for name, then in (unstated | stored).items():
        now = current.get(name)
        if isinstance(then, dict) and isinstance(now, dict):
            found += differences(then, now)
        elif then != now:
            found.append(f"{name} {then}, not {now}")
    return found
