"""CIFAR-10, as made-up pictures in its two forms."""

import io
import tarfile

import numpy as np
import pytest
from PIL import Image

import fflib
from fflib.data import cifar, downloads
from fflib.experiments.records import of_any

DRAW = np.random.default_rng(0)
PARTS = {
    name: (DRAW.integers(256, size=(n, 3, 32, 32), dtype=np.uint8), np.arange(n) % 10)
    for name, n in {"train": 120, "test": 30}.items()
}


def archive(path, members):
    with tarfile.open(path, "w:gz") as file:
        for name, content in members.items():
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = len(content)
            file.addfile(member, io.BytesIO(content))
    return path


def batch(name):
    images, labels = PARTS[name]
    return np.column_stack([labels.astype(np.uint8), images.reshape(len(labels), -1)]).tobytes()


def test_the_archive_and_class_folders_give_one_order_split_and_checksum(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    downloads.cache("cifar-10").mkdir(parents=True)
    members = {"data_batch_1.bin": batch("train"), "test_batch.bin": batch("test")}
    archive(downloads.cache("cifar-10") / "cifar-10-binary.tar.gz", members)
    for name, (images, labels) in PARTS.items():
        for number, image, label in zip(DRAW.permutation(len(labels)), images, labels):
            (folder := tmp_path / "copy" / name / cifar.CLASSES[label]).mkdir(
                parents=True, exist_ok=True
            )
            Image.fromarray(image.transpose(1, 2, 0)).save(folder / f"{number}.png")
    data = fflib.dataset("cifar-10")
    assert (data.shape, data.classes[3], len(data.test.labels)) == ((3, 32, 32), "cat", 30)
    assert of_any("cifar-10") == of_any(str(tmp_path / "copy"))


@pytest.mark.parametrize("members", [{"data_batch_1": b"\x80\x02"}, {"test_batch.bin": b"short"}])
def test_another_archive_is_refused(members, tmp_path):
    with pytest.raises(fflib.InputError, match=r"not cifar-10-binary\.tar\.gz"):
        fflib.dataset(archive(tmp_path / "cifar-10-python.tar.gz", members))
