"""CIFAR-10's binary archive (Krizhevsky, 2009), read as its class folders would be."""

import tarfile
from pathlib import Path

import numpy as np

from fflib.data.parts import Part
from fflib.errors import InputError

CLASSES = "airplane automobile bird cat deer dog frog horse ship truck".split()  # noqa: SIM905
ROW = 1 + 3 * 32 * 32  # a label, and then the red, green and blue planes


def read_cifar(path: Path) -> dict[str, Part]:
    batches: dict[str, list[bytes]] = {"train": [], "test": []}
    with tarfile.open(path, "r:gz") as archive:
        for member in archive:
            is_batch = member.name.endswith(".bin") and member.size <= 10_000 * ROW
            if is_batch and (file := archive.extractfile(member)):
                batches["test" if "test" in Path(member.name).name else "train"].append(file.read())
    return {name: as_part(b"".join(each)) for name, each in batches.items()}


def as_part(content: bytes) -> Part:
    if not content or len(content) % ROW:
        raise InputError("the archive is not cifar-10-binary.tar.gz; pickles are never opened")
    rows = np.frombuffer(content, np.uint8).reshape(-1, ROW)
    labels = [CLASSES[number] for number in rows[:, 0]]
    return Part(rows[:, 1:].reshape(-1, 3, 32, 32), labels, folders=dict(zip(CLASSES, CLASSES)))
