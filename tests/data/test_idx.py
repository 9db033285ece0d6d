import gzip
import hashlib
import random
import shutil
import struct
import tracemalloc

import numpy as np
import pytest
import torch

import fflib
from fflib.data.idx import read_idx
from fflib.data.sources import BUNDLED
from fflib.data.splits import is_sorted

IMAGES, LABELS = "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"
OFFICIAL_MD5 = {
    "train-images-idx3-ubyte": "6bbc9ace898e44ae57da46a324031adb",
    "train-labels-idx1-ubyte": "a25bea736e30d166cdddb491f175f624",
    "t10k-images-idx3-ubyte": "2646ac647ad5339dbf082846283269ea",
    "t10k-labels-idx1-ubyte": "27ae3e4e09519cfbb04c329615203637",
}


def test_the_bundled_mnist_is_the_official_one(mnist):
    for name, md5 in OFFICIAL_MD5.items():
        content = gzip.decompress((BUNDLED["mnist"] / f"{name}.gz").read_bytes())
        assert hashlib.md5(content).hexdigest() == md5
    sizes = [len(split.labels) for split in (mnist.train, mnist.validation, mnist.test)]
    assert sizes == [50_000, 10_000, 10_000]
    assert mnist.train.labels[:5].tolist() == [5, 0, 4, 1, 9]
    labels = read_idx(BUNDLED["mnist"] / LABELS, "labels")
    assert np.array_equal(mnist.validation.labels, labels[50_000:])


LAYOUTS = {
    "unpacked": lambda name: [name],
    "beside the archive": lambda name: [name, f"{name}.gz"],
    "dotted": lambda name: [name.replace("-idx", ".idx")],
    "prefixed": lambda name: [f"emnist-digits-{name.replace('t10k', 'test')}.gz"],
    "upper case": lambda name: [f"{name}.gz".upper()],
    "torchvision": lambda name: [f"MNIST/raw/{name}"],
    "own folders": lambda name: [f"{name}/{name}", name.replace("-idx", ".idx")],
    "macOS shadows": lambda name: [name, f"._{name}"],
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=list(LAYOUTS))
def test_every_layout_gives_the_same_data(layout, idx_folder, digits):
    for archive in list(idx_folder.iterdir()):
        packed = archive.read_bytes()
        archive.unlink()
        for path in map(idx_folder.joinpath, layout(archive.stem)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(packed if path.suffix.lower() == ".gz" else gzip.decompress(packed))
    data = fflib.dataset(idx_folder)
    assert torch.equal(torch.cat([data.train.images, data.validation.images]), digits.train.images)
    assert torch.equal(data.test.labels, digits.test.labels)


def header(*shape):
    return gzip.compress(struct.pack(">HBB3I", 0, 8, 3, *shape))


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        (IMAGES, lambda read: read(IMAGES)[:500], "cut short"),
        (IMAGES, lambda read: b"<html>Not found</html>", "a web page"),
        (IMAGES, lambda read: b"", "it is empty"),
        (IMAGES, lambda read: b"\0\0\x0d\x03", "not bytes"),
        (LABELS, lambda read: read(IMAGES), "swapped"),
        (IMAGES, lambda read: read(LABELS), "swapped"),
        (LABELS, lambda read: read("t10k-labels-idx1-ubyte.gz"), "200 labels"),
        (IMAGES, lambda read: header(2_000_000, 28, 28), "cut short"),
        (IMAGES, lambda read: header(2**31, 28, 28), "limits"),
        (IMAGES, lambda read: header(1, 40_000, 40_000), "limits"),
        (IMAGES, lambda read: header(0, 28, 28), "limits"),
        (IMAGES, lambda read: read(IMAGES) * 2, "too long"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(idx_folder, name, damage, cause):
    (idx_folder / name).write_bytes(damage(lambda other: (idx_folder / other).read_bytes()))
    with pytest.raises(fflib.InputError, match=f"{name}.*{cause}"):
        fflib.dataset(idx_folder)


def test_a_missing_file_or_a_second_set_is_named(idx_folder):
    shutil.copy(idx_folder / IMAGES, idx_folder / f"other-{IMAGES}")
    with pytest.raises(fflib.InputError, match=f"other-{IMAGES}, {IMAGES}"):
        fflib.dataset(idx_folder)
    (idx_folder / "empty").mkdir()
    with pytest.raises(fflib.InputError, match="no file like train-images"):
        fflib.dataset(idx_folder / "empty")


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def write_folder(folder, images, labels):
    for split in ("train", "test"):
        (folder / f"{split}-images-idx{images.ndim}-ubyte").write_bytes(idx(images))
        (folder / f"{split}-labels-idx1-ubyte").write_bytes(idx(np.uint8(labels)))


def test_content_decides_whether_a_file_is_unpacked_and_not_its_name(idx_folder):
    expected = fflib.dataset(idx_folder).train
    (idx_folder / IMAGES).write_bytes(gzip.decompress((idx_folder / IMAGES).read_bytes()))
    (idx_folder / LABELS).rename(idx_folder / LABELS.removesuffix(".gz"))
    assert all(map(torch.equal, fflib.dataset(idx_folder).train, expected))


@pytest.mark.parametrize("shape", [(5, 9), (6, 6, 3)])
def test_images_may_be_oblong_or_in_colour(shape, tmp_path):
    images = np.random.default_rng(0).integers(256, size=(12, *shape), dtype=np.uint8)
    write_folder(tmp_path, images, [1, 26] * 6)
    data = fflib.dataset(tmp_path)
    assert data.classes == (1, 26)
    assert torch.equal(data.test.images, torch.from_numpy(images) / 255)


@pytest.mark.parametrize(
    ("labels", "held_out"),
    [
        ([0] * 6 + [1] * 12, [5, 16, 17]),
        (np.repeat(range(7), 6), range(5, 42, 6)),
        ([0, 1] * 6 + [2], [10, 11]),
    ],
    ids=["sorted", "a whole class in the last sixth", "a rare class at the end"],
)
def test_validation_takes_a_fair_share_of_each_class(labels, held_out, tmp_path):
    numbered = np.arange(len(labels), dtype=np.uint8)[:, None] + np.uint8([0, 100])
    write_folder(tmp_path, numbered, labels)
    data = fflib.dataset(tmp_path)
    assert data.validation.images[:, 0].tolist() == list(held_out)
    assert len(data.train.labels) == len(labels) - len(held_out)


@pytest.mark.parametrize(
    "content",
    [header(2_000_000, 28, 28), header(1, 28, 28) + gzip.compress(bytes(10**6)) * 500],
    ids=["declares 1.5 GB and holds nothing", "declares one image and holds 500 MB"],
)
def test_a_false_header_costs_little_memory(content, tmp_path):
    (tmp_path / IMAGES).write_bytes(content)
    tracemalloc.start()
    try:
        with pytest.raises(fflib.InputError, match="its header declares"):
            read_idx(tmp_path / IMAGES, "images")
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


def test_any_bytes_give_the_right_data_or_a_message(tmp_path):
    draw, path, accepted = random.Random(0), tmp_path / "file", 0
    for _ in range(3000):
        shape = [draw.randint(1, 4) for _ in range(draw.randint(1, 4))]
        whole = idx(np.frombuffer(draw.randbytes(np.prod(shape).item()), np.uint8).reshape(shape))
        packed = draw.random() < 0.5
        content = bytearray(gzip.compress(whole, mtime=0) if packed else whole)
        for _ in range(draw.randint(0, 3)):  # Replace, insert or delete a few bytes.
            start = draw.randrange(len(content) + 1)
            content[start : start + draw.choice([0, 1, 1, 99])] = draw.randbytes(draw.randint(0, 2))
        path.write_bytes(content)
        try:
            array = read_idx(path, "labels" if len(shape) == 1 else "images")
        except fflib.InputError as error:
            assert str(path) in str(error)
            assert "\n" not in str(error)
            assert content not in (whole, gzip.compress(whole, mtime=0))
        else:  # gzip has a checksum. Bare IDX has none, so there the file is the truth.
            assert idx(array) == (whole if packed else content)
            accepted += 1
    assert 700 < accepted < 2000


ORDERS = {
    "two sorted collections": lambda y: np.r_[y[:300].argsort(), 300 + y[300:].argsort()],
    "one out of place": lambda y: np.roll(y.argsort(), 1),
    "five classes, then the others": lambda y: (y > 4).argsort(kind="stable"),
}


@pytest.mark.parametrize("order", ORDERS.values(), ids=list(ORDERS))
def test_nearly_sorted_data_gets_a_fair_split_and_is_mixed(order, digits, tiny, tmp_path):
    images, labels = (digits.train.images * 255).round().byte().numpy(), digits.train.labels.numpy()
    write_folder(tmp_path, images[order(labels)], labels[order(labels)])
    run = tiny(data=tmp_path, start=fflib.Run)
    assert np.array_equal(run.data.validation.labels.bincount(), np.bincount(labels) // 6)
    assert run.recipe.shuffle


@pytest.mark.parametrize(("examples", "classes"), [(40, 2), (150, 3), (200, 100), (3000, 1000)])
def test_shuffled_labels_are_not_taken_for_sorted(examples, classes):
    draws = np.random.default_rng(0).integers(classes, size=(100, examples))
    assert not any(is_sorted(labels, 20) or is_sorted(labels, 100) for labels in draws)
