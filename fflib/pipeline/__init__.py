"""The layers in separate processes, between which activities flow one way (section 6.1)."""

from collections.abc import Callable
from functools import partial

import torch

from fflib.core.loop import Learner
from fflib.errors import InputError
from fflib.pipeline.leader import Leader as Leader
from fflib.pipeline.processes import is_follower as is_follower


def pipeline_of(stages: int, engine: str, device: torch.device) -> Callable[..., Learner]:
    """What makes the learner, as `choose_engine` gives for one process."""
    if device.type != "cpu":
        raise InputError(f"stages run on CPUs, and not on {device.type}")
    return partial(Leader, engine=engine, stages=stages)
