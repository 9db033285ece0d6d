"""Files of tensors that carry a version, and can tell when they are damaged."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from fflib.disk import write_atomically
from fflib.errors import InputError

VERSION = 3
MAX_BYTES = 8_000_000_000  # room for the largest network, with Adam's two moments


def checksum(header: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(header.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def write_tensors(path: Path, header: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    """A safetensors file whose metadata holds a version, a JSON header and a checksum."""
    arrays = {name: tensor.contiguous().numpy(force=True) for name, tensor in tensors.items()}
    text = json.dumps(header | {"format": VERSION})  # Here the checksum covers it too.
    metadata = {"fflib": str(VERSION), "header": text, "sha256": checksum(text, arrays)}
    write_atomically(path, safetensors.numpy.save(arrays, metadata))


def read_tensors(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """What `write_tensors` was given, with the tensors on the CPU."""
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a file")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
        path.open("rb").close()  # safetensors would call a file that it may not read missing.
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            require_version(path, metadata.get("fflib"), VERSION)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (SafetensorError, TypeError, AttributeError):  # The last two: types that NumPy lacks.
        raise InputError(f"{path} is damaged, cut short, or not a safetensors file") from None
    text = metadata.get("header", "")
    if checksum(text, arrays) != metadata.get("sha256"):
        raise InputError(f"{path} is damaged: its checksum does not match")
    try:
        header = json.loads(text)
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict):
        raise InputError(f"{path} was not written by fflib")
    if str(header.pop("format", metadata["fflib"])) != metadata["fflib"]:
        raise InputError(f"{path} is damaged: it names two formats")
    return header, {name: torch.from_numpy(array) for name, array in arrays.items()}


def require_version(path: Path, found: object, known: int) -> None:
    if not re.fullmatch("[1-9][0-9]{0,8}", str(found)):
        raise InputError(f"{path} was not written by fflib")
    if int(str(found)) > known:
        raise InputError(f"{path} has format {found}, newer than this fflib's {known}; upgrade")
