"""The errors that a user can cause, and put right."""

import inspect
import math
import os
import traceback
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import pairwise, takewhile
from numbers import Integral, Real
from pathlib import Path

MAX_WIDTH = 20_000  # Two such layers already take 5 GB to train.
MAX_LAYERS = 1_000
MAX_WEIGHTS = 500_000_000


class InputError(ValueError):
    """A setting, a file or some data cannot be used. The message is one line that says why."""


class Diverged(InputError):
    """Training overflowed, which nearly always means that the learning rate is too high."""


class OutOfMemory(InputError, RuntimeError):
    """It is a RuntimeError too, as torch's own is."""


class HealthWarning(UserWarning):
    """A result is probably worse than it should be. The message is one line that says why."""


def warn_of(fault: str) -> None:
    """The warning points at the user's own line, however deep in the library it arose."""
    frames = traceback.walk_stack(inspect.currentframe())
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in frames)
    ours = takewhile(lambda name: name.partition(".")[0] in ("fflib", "contextlib"), modules)
    warnings.warn(fault, HealthWarning, stacklevel=1 + len(list(ours)))


@contextmanager
def enough_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # On a CPU, torch has no class for it.
        said = any(words in str(error) for words in ("out of memory", "DefaultCPUAllocator"))
        if not (said or isinstance(error, MemoryError)):
            raise
        raise OutOfMemory(
            "out of memory; use narrower layers, smaller batches or less data"
        ) from None


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}")


def require_number(name: str, value: object, below: float = math.inf) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < below:
        limit = "" if below == math.inf else f" and below {below}"
        raise InputError(f"{name} must be a number, 0 or more{limit}, not {value!r}")


def require_finite(name: str, value: object) -> None:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")


def require_arguments(name: str, function: Callable[..., object], count: int) -> None:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        raise InputError(f"{name} must be a function of {count} arguments") from None
    except ValueError:  # Some of torch's functions do not say what they take.
        pass


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value in choices:
        return
    offer = ", ".join(choices)
    if len(choices) > 25:  # Too many to read in a line, so offer the likeliest.
        closest = get_close_matches(str(value), list(choices), n=4, cutoff=0)
        offer = f"{', '.join(closest)} and {len(choices) - len(closest)} others"
    raise InputError(f"unknown {name} {value!r}; choose from {offer}")


def as_widths(widths: object) -> tuple[int, ...]:
    widths = widths.tolist() if hasattr(widths, "tolist") else widths  # an array or a tensor
    if not isinstance(widths, list | tuple | range) or not widths:
        raise InputError(f"widths must list one or more layers, as in [500, 500], not {widths!r}")
    if len(widths) > MAX_LAYERS:
        raise InputError(f"{len(widths)} layers are past the limit of {MAX_LAYERS}")
    for width in widths:
        require_count("each width", width)
        if width > MAX_WIDTH:
            raise InputError(f"a width of {width} is past the limit of {MAX_WIDTH}")
    return tuple(map(int, widths))


def require_room(shape: Sequence[int], widths: Sequence[int]) -> None:
    """Refuse a network that would fill the memory, before any of it is made."""
    weights = sum(below * above for below, above in pairwise([math.prod(shape), *widths]))
    if weights > MAX_WEIGHTS:
        raise InputError(
            f"these layers on images of shape {tuple(shape)} need {weights:,} weights, past the "
            f"limit of {MAX_WEIGHTS:,}; use narrower layers or smaller images"
        )


def as_path(name: str, value: object) -> Path:
    """A path, with ~ expanded where there is such a home folder."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be a path, not {type(value).__name__}")
    return Path(os.path.expanduser(value))  # noqa: PTH111 (pathlib's raises on "~draft")


def parse_widths(text: str) -> tuple[int, ...]:
    """Widths as they are typed: "500,500"."""
    try:
        widths = [int(part) for part in text.strip("[]() ").split(",")]
    except ValueError:
        raise InputError(f"widths must be whole numbers, as in 500,500, not {text!r}") from None
    return as_widths(widths)
