"""Telling a reader's functions and classes apart by more than their names.

Two lambdas may have the same name and text, and hold different values. A signature has a checksum
of the code of each such setting, and of each value that it holds or looks up. No code is run.
"""

import dis
import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from itertools import pairwise
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fflib.core.recipe import Recipe

CODE = f"code in Python {sys.version_info.major}.{sys.version_info.minor}"
DEEPEST = 8

Signature = dict[str, str]
Parts = Iterator[tuple[str, Any]]


def signature(recipe: Recipe) -> Signature:
    """It is empty for a recipe that is made of the library's own parts."""
    digests: dict[str, Any] = defaultdict(hashlib.sha256)
    settings = vars(recipe) | vars(recipe.method)
    settings["method"] = type(recipe.method)
    for name, value in settings.items():
        if not is_named(value):
            for path, token in tokens(value, name, (), set()):
                digests[path].update(repr(token).encode())
    return {path: digest.hexdigest()[:12] for path, digest in digests.items()}


def steady(before: Signature, after: Signature) -> Signature:
    """A value that training itself has changed, such as a counter, is no setting."""
    return {path: digest for path, digest in before.items() if after.get(path) == digest}


def changed(then: Signature | None, now: Signature) -> list[str]:
    """What differs. A file from before signatures has none, and goes by the names alone."""
    if then is None:
        return []
    new = [path for path in now if "." not in path and path not in then]
    # Each version of Python compiles the same text differently.
    comparable = [path for path in then if "code in Python" not in path or path.endswith(CODE)]
    return new + [path for path in comparable if then[path] != now.get(path)]


def package(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def is_installed(value: Any) -> bool:
    """Whether a function or a class is a library's. Its name then says enough about its code."""
    if package(value) in ("fflib", *sys.stdlib_module_names):
        return True
    file = getattr(sys.modules.get(package(value)), "__file__", None) or ""
    return package(value) != "__main__" and ("site-packages" in file or "dist-packages" in file)


def is_named(value: Any) -> bool:
    """Whether `Recipe.settings` says all there is to say about a value."""
    if is_dataclass(value) and not isinstance(value, type):
        parts = [getattr(value, field.name) for field in fields(value)]
        return is_named([type(value), *parts])
    if isinstance(value, partial):
        return is_named([value.func, *value.args, *value.keywords.values()])
    if isinstance(value, tuple | list):
        return all(map(is_named, value))
    if isinstance(value, type | FunctionType):
        return package(value) == "fflib" and "<locals>" not in value.__qualname__
    return not callable(value)


def tokens(value: Any, path: str, above: tuple[int, ...], read: set[Any]) -> Parts:
    """The plain facts that make up a value, each under the name of the variable that has it."""
    if isinstance(value, Tensor):
        value = value.to(torch.promote_types(value.dtype, torch.float32)).numpy(force=True)
    elif hasattr(type(value), "iloc"):  # pandas
        value = value.to_numpy()
    if isinstance(value, Number | str | bytes | range | PurePath | np.generic | None):
        yield path, value
    elif isinstance(value, np.ndarray):
        some = value.flat[:: 1 + value.size // 10**6]  # It may be a whole data set.
        yield path, (value.shape, some.tolist() if value.dtype == object else some.tobytes())
    elif id(value) not in above and len(above) < DEEPEST:
        yield path, getattr(value, "__qualname__", type(value).__qualname__)
        if isinstance(value, FunctionType | type):  # Each once, however many others use it.
            if value in read:
                return
            read.add(value)
        for name, part in parts_of(value):
            yield from tokens(part, f"{path}.{name}" if name else path, (*above, id(value)), read)


def parts_of(value: Any) -> Parts:
    if isinstance(value, dict):
        yield from (("", each) for item in value.items() for each in item)
    elif isinstance(value, set | frozenset):
        yield from (("", each) for each in sorted(value, key=repr))
    elif isinstance(value, tuple | list):
        yield from (("", each) for each in value)
    elif isinstance(value, partial):
        yield from [("", value.func), ("", value.args), *value.keywords.items()]
    elif isinstance(value, MethodType):
        yield from [("", value.__func__), ("self", value.__self__)]
    elif isinstance(value, FunctionType):
        yield from held_by(value)
    elif isinstance(value, type):
        for kind in (kind for kind in value.__mro__ if not is_installed(kind)):
            for name, part in vars(kind).items():
                part = getattr(part, "__func__", getattr(part, "fget", part))
                if name in ("__init__", "__call__") or not name.startswith(("__", "_abc")):
                    yield name, part
    elif hasattr(value, "__dict__"):
        kind, own = type(value), not is_installed(type(value))
        if own or callable(value) or is_dataclass(value) or kind.__name__.endswith("Namespace"):
            yield "", kind
            yield from ((k, v) for k, v in vars(value).items() if own or not k.startswith("_"))
        if isinstance(value, nn.Module):
            yield from [*value.named_children(), *value.named_parameters(recurse=False)]
            yield from value.named_buffers(recurse=False)


def held_by(function: FunctionType) -> Parts:
    """Its defaults and its closure; and if it is the reader's, its code and its globals."""
    code, steps = function.__code__, list(instructions(function.__code__))
    held: dict[str, Any] = {"defaults": [function.__defaults__, function.__kwdefaults__]}
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        try:
            held[name] = cell.cell_contents
        except ValueError:  # It has not been given a value yet.
            continue
    if not is_installed(function):
        held[CODE] = str([(step.opname, operand(step)) for step in steps])
        read = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
        held |= {name: function.__globals__[name] for name in read & function.__globals__.keys()}
    # A list that it fills or empties is a log, and no setting.
    logs = {one.argval for one, then in pairwise(steps) if then.argval in ("append", "pop")}
    yield from ((name, held[name]) for name in sorted(held.keys() - logs))


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        yield from instructions(step.argval) if isinstance(step.argval, CodeType) else [step]


def operand(step: dis.Instruction) -> Any:
    """A set's order differs from one process to the next."""
    return sorted(map(repr, step.argval)) if isinstance(step.argval, frozenset) else step.argval
