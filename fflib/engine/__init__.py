"""Every shortcut: closed forms, fewer bits, fused updates, denormal guards, private torch calls.

Each engine adds to the one before: `guarded`, `closed`, then `cpu` or `cuda`.
"""

import torch

from fflib.core.plain import Engine
from fflib.engine.closed import ClosedForm
from fflib.engine.cpu import FastEngine
from fflib.engine.cuda import GraphEngine
from fflib.engine.devices import choose_device as choose_device
from fflib.engine.guarded import Guarded
from fflib.engine.processor import best_precision
from fflib.errors import InputError, require_choice


def choose_engine(name: str, device: torch.device) -> Engine:
    """The named engine, for this device."""
    require_choice("engine", name, ["fast", "fast-float32", "plain", "graph"])
    if name == "plain":
        return Guarded()
    if name == "graph":
        if device.type != "cuda":
            raise InputError(f"the engine 'graph' needs the device cuda, not {device.type}")
        return GraphEngine()
    # The CPU's further savings look at values, and a GPU would stall to hand them over.
    if device.type != "cpu":
        return ClosedForm()
    return FastEngine(best_precision() if name == "fast" else torch.float32)
