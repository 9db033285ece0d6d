"""Choosing the device, and telling whether this build of torch can drive the card."""

import re
import warnings

import torch

from fflib.errors import InputError


def card_fault(device: torch.device) -> str | None:
    """Why the CUDA card cannot be used. torch calls it available even with no code for it."""
    card = torch.cuda.get_device_capability(device)
    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    for kind, major, minor in builds:
        # Machine code runs within its own generation. The driver compiles "compute" for any later.
        if (int(major), int(minor)) <= card and (kind == "compute" or int(major) == card[0]):
            return None
    if not builds:  # as on AMD's cards, which torch also calls cuda
        return None
    return (
        f"torch {torch.__version__} has no code for the {torch.cuda.get_device_name(device)} "
        f"(compute capability {card[0]}.{card[1]}); pytorch.org has builds for other cards"
    )


def fault_of(device: torch.device) -> str | None:
    if device.type == "mps" and torch.__version__ < "2.14":
        # https://github.com/pytorch/pytorch/issues/193487, which no other form of product avoids
        return f"torch {torch.__version__} can multiply matrices wrongly on mps; upgrade to 2.14"
    return card_fault(device) if device.type == "cuda" else None


def choose_device(name: str = "auto") -> torch.device:
    """The named device. "auto" is a GPU if there is one that torch can use."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    here = [device for device, found in present.items() if found]
    here += [f"cuda:{card}" for card in range(torch.cuda.device_count())]
    here += ["mps:0"] * present["mps"]  # as a tensor's device calls itself
    if name != "auto" and name not in here:
        raise InputError(f"there is no device {name!r} here; choose from auto, {', '.join(here)}")
    chosen = torch.device(here[0] if name == "auto" else name)
    if fault := fault_of(chosen):
        if name != "auto":
            raise InputError(fault)
        warnings.warn(f"using the CPU, because {fault}", stacklevel=1)  # Once, for all callers.
        return torch.device("cpu")
    return chosen
