"""Every shortcut: closed forms, fewer bits, fused updates, CUDA graphs, private torch calls.

An engine is a kind of `Learner`. The plain one is the core's own, and is the judge of the others.
"""

from collections.abc import Callable
from functools import partial

import torch

from fflib.core.loop import Learner
from fflib.engine.closed import ClosedForm
from fflib.engine.cpu import SparseForm
from fflib.engine.cuda import GraphLearner
from fflib.engine.devices import choose_device as choose_device
from fflib.engine.fast import FastLearner
from fflib.engine.processor import best_precision
from fflib.errors import InputError, require_choice


def precision_of(name: str, device: torch.device) -> torch.dtype:
    """That of the named engine's large products, on this device."""
    if name == "fast" and device.type == "cpu":
        return best_precision()
    return torch.bfloat16 if name == "graph" else torch.float32


def choose_engine(name: str, device: torch.device) -> Callable[..., Learner]:
    """What makes the named engine's learner, from a recipe, a model and a seed."""
    require_choice("engine", name, ["fast", "fast-float32", "plain", "graph"])
    if name == "plain":
        return Learner
    if name == "graph" and device.type != "cuda":
        raise InputError(f"the engine 'graph' needs the device cuda, not {device.type}")
    # The CPU's further savings look at values, and a GPU would stall to hand them over.
    form = (SparseForm if device.type == "cpu" else ClosedForm)(precision_of(name, device))
    return partial(GraphLearner if name == "graph" else FastLearner, form=form)
